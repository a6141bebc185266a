package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/platforms"
)

const (
	// standInMark is the value of childVariable that makes a process a stand-in.
	standInMark = "stand-in"
	// standInDeadlines is how many of a driver's deadlines a stand-in gets. It keeps its own, unless it has been frozen.
	standInDeadlines = 20
)

// isContained passes over a unit with a root folder of its own, which is still mended in the unit.
func (s *subject) isContained() bool  { return s.service == nil && s.HasOwnSystem() }
func (s *subject) hasOwnMounts() bool { return s.HasOwnMounts() }

// hasOwnDevices reports whether a control group may close a GPU to the process.
func (s *subject) hasOwnDevices() bool { return len(s.hardware.Nodes) > 0 && s.DeviceGroup() != "" }

// standIn probes in a copy of this program that has the process's account.
func (s *subject) standIn(ctx context.Context, g guise) (*platforms.Machine, error) {
	isRoot := os.Geteuid() == 0
	if !s.Ours && !isRoot {
		return nil, errOtherAccount
	}
	ctx, cancel := context.WithTimeout(ctx, standInDeadlines*cmp.Or(g.Options.Timeout, DefaultTimeout))
	defer cancel()
	complaints := child.Output{Tail: outputKept}
	cmd := &exec.Cmd{Env: []string{childVariable + "=" + standInMark}, Stderr: &complaints, WaitDelay: killTimeout}
	jobs, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.StartCopy(cmd, g.mounts); err != nil {
		return nil, err
	}
	var unmatched []platforms.Difference
	if g.devices && s.hasOwnDevices() && !procs.Join(s.DeviceGroup(), cmd.Process.Pid) {
		unmatched = append(unmatched, platforms.DiffersInDevices)
	}
	if !isRoot && len(s.hardware.Nodes) > 0 && !s.HasOurGroups() {
		unmatched = append(unmatched, platforms.DiffersInAccount)
	}
	// The stand-in ends its children and itself when its input closes.
	stop := context.AfterFunc(ctx, func() {
		jobs.Close()
		time.Sleep(killTimeout)
		answers.Close()
		_ = cmd.Process.Kill()
	})
	defer stop()
	go func() { _ = json.NewEncoder(jobs).Encode(g) }() // A stand-in that is gone already gives no answer.
	var m platforms.Machine
	err = json.NewDecoder(io.LimitReader(answers, maxEvent)).Decode(&m)
	if ending := cmd.Wait(); err != nil || m.Process == nil {
		return nil, errors.New(cmp.Or(strings.TrimSpace(complaints.String()), fmt.Sprint(cmp.Or(ending, err))))
	}
	m.Process.Unmatched = append(m.Process.Unmatched, unmatched...)
	return &m, nil
}

// serveIfStandIn does a stand-in's work and exits, if this process is one.
func serveIfStandIn() {
	if os.Getenv(childVariable) != standInMark {
		return
	}
	if err := serveStandIn(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

func serveStandIn() error {
	var g guise
	if err := procs.FinishEntering(); err != nil {
		return err
	}
	if err := json.NewDecoder(os.Stdin).Decode(&g); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	ownProgram = func() (string, error) { return "/proc/self/exe", nil } // It has no file.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)      // If memory runs out, the process is not the one to go.
	_ = os.Chdir(g.Dir)                                                  // Few variables hold a relative path.
	if g.NewHome {
		home, err := os.MkdirTemp("", "clresolve-home-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(home)
		g.Options.Env = append(g.Options.Env, "HOME="+home)
	}
	os.Clearenv()
	for _, entry := range g.Options.Env {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // An entry with no name is no variable.
	}
	canRunCode := g.NoCode && !giveUp(platforms.ResourceCode)
	m, err := g.probe(ctx)
	if err != nil {
		return err
	}
	if canRunCode {
		m.Process.Unmatched = []platforms.Difference{platforms.DiffersInMemory}
	}
	return json.NewEncoder(os.Stdout).Encode(m)
}
