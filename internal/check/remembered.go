package check

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/trace"
)

const (
	// proofsFolder carries the version of what lies in it.
	proofsFolder = "proofs-v1"
	proofLife    = 30 * 24 * time.Hour
)

var sessionVariables = strings.Fields(`_= PWD= OLDPWD= SHLVL= COLUMNS= LINES= TERM COLORTERM NO_COLOR= WINDOWID= SSH_ TMUX STY= XDG_SESSION_
	DBUS_ GNOME_ KONSOLE_ VSCODE_ WT_SESSION= SESSIONNAME= SLURM_ SRUN_ CLRESOLVE_QUIET= =`)

// Memory is the place of one proof's last pass. A failure is never kept: its cause may be anywhere, and may be mended.
type Memory struct{ file string }

type remembered struct {
	Device    string           `json:"device"`
	Blind     bool             `json:"blind"`
	Processes []*trace.Process `json:"processes"`
}

// Memory names a proof's pass after all that it depends on, so that a stale one is never found. The fingerprint is
// that of the drivers and their variables.
func (p Program) Memory(cacheDir, fingerprint string) Memory {
	if cacheDir == "" {
		return Memory{}
	}
	j := predict(p)
	o, pick := j.obstacleAndPick()
	_, takes := devicesOf(pick)
	facts := []any{fingerprint, p.Choice, p.Profile.Software.Proof, p.User.Settings.Content, takes, o == nil, pick.By, pick.Off, pick.Stale}
	// Any variable may matter to the program, but those that differ from one terminal to the next.
	for _, variable := range slices.Sorted(slices.Values(p.Env.Variables.List())) {
		if !slices.ContainsFunc(sessionVariables, func(start string) bool { return strings.HasPrefix(variable, start) }) {
			facts = append(facts, variable)
		}
	}
	if p.Launch != nil {
		facts = append(facts, p.Launch.Variables)
	}
	for _, d := range p.Machine.Devices {
		facts = append(facts, d.ID, d.DriverVersion, d.Usable(), d.Visible)
	}
	// Installing any package touches a folder that Python imports from, and conda's list.
	files := append(p.Env.Sites(), p.Program, filepath.Join(p.Env.Dir, "conda-meta"))
	for _, s := range p.Chain() {
		files, facts = append(files, s.Path), append(facts, s.Version)
		for _, module := range s.Profile.Software.Modules {
			files = append(files, filepath.Join(s.Path, module), filepath.Join(s.Path, module, "__init__.py"))
		}
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			facts = append(facts, file, info.Size(), info.ModTime())
		}
	}
	data, _ := json.Marshal(facts) // It is plain data.
	return Memory{filepath.Join(cacheDir, proofsFolder, fmt.Sprintf("%.16x.json", sha256.Sum256(data)))}
}

// Recall gives a program its earlier pass, and reports whether there is one.
func (m Memory) Recall(p *Program) bool {
	var r remembered
	data, err := durable.ReadFile(m.file)
	if err != nil || json.Unmarshal(data, &r) != nil {
		return false
	}
	t := &trace.Trace{ExitCode: new(0), Blind: r.Blind, Processes: r.Processes}
	for _, process := range t.Processes {
		if process == nil || slices.ContainsFunc(process.Used(), func(id string) bool { return p.Machine.Device(id) == nil }) {
			return false
		}
	}
	p.Proof, p.Seen = &ProofRun{Remembered: true, Device: r.Device}, &Observation{Trace: t}
	return true
}

// Keep stores a program's pass, or forgets it after a failure. It is best effort: without it the proof runs again.
func (m Memory) Keep(p Program) {
	if m.file == "" {
		return
	}
	if !p.Proof.Passed() {
		_ = os.Remove(m.file)
		return
	}
	dir := filepath.Dir(m.file)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > proofLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	data, _ := json.Marshal(remembered{p.Proof.Device, p.Seen.Trace.Blind, p.Seen.Trace.Processes}) // It is plain data.
	if os.MkdirAll(dir, 0o700) == nil {
		_ = durable.WriteFile(m.file, data, 0o600)
	}
}
