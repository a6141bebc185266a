package check

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/manifest"
)

// evidenceLines is how much of the end of a failed proof's output is kept.
const evidenceLines = 6

// ProofRun is what came of asking for a program's proof.
type ProofRun struct {
	// Skipped is why it was not run, and Failure why it did not pass. Each is a clause, or "".
	Skipped, Failure string
	// Device is the name that it printed, if any.
	Device    string
	LastLines []string
}

func (r *ProofRun) passed() bool { return r != nil && r.Skipped+r.Failure == "" }

// Prove runs the software's own proof. Only cancellation is an error.
func (p Program) Prove(ctx context.Context, deadline time.Duration) (*ProofRun, error) {
	if why := p.whyNoProof(); why != "" {
		return &ProofRun{Skipped: why}, nil
	}
	limited, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	output, err := p.runProof(limited)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	device, missing := readProof(p.Profile.Software.Proof, output)
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	run := &ProofRun{Device: device, LastLines: slices.Clone(lines[max(0, len(lines)-evidenceLines):])}
	switch {
	case err != nil && limited.Err() != nil:
		run.Failure = "it had not finished after " + deadline.String()
	case err != nil:
		run.Failure = err.Error()
	case missing != "":
		run.Failure = "it did not print " + missing
	}
	return run, nil
}

func (p Program) whyNoProof() string {
	proof, device := p.Profile.Software.Proof, p.Machine.Device(judgeProgram(p).Device)
	switch {
	case !p.Installed:
		return "it is not installed"
	case proof == nil:
		return "it has no proof"
	case proof.Command == nil && p.Env.Python == "":
		return "its proof is in Python, and its environment has none"
	case proof.Platform != "" && device != nil && !strings.Contains(device.Platform, proof.Platform):
		return "its proof can tell only under " + proof.Platform
	}
	return ""
}

// runProof gives the proof the user's variables and caches, and a home of its own with a copy of the user's settings.
func (p Program) runProof(ctx context.Context) (string, error) {
	proof := p.Profile.Software.Proof
	home, err := os.MkdirTemp("", "clresolve-proof-")
	if err != nil {
		return "", fmt.Errorf("there is no folder to run it in: %w", err)
	}
	defer os.RemoveAll(home)
	if settings := p.User.Settings; settings.Path != "" {
		_, name, _ := strings.Cut(settings.Name, "/")
		if err := os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700); err == nil {
			_ = os.WriteFile(filepath.Join(home, name), settings.Content, 0o600) // Without it the defaults are proved.
		}
	}
	env := child.WithHome(p.Env.Variables.List(), home)
	if cache, err := os.UserCacheDir(); err == nil {
		env = append(env, "XDG_CACHE_HOME="+cache)
	}
	if own, err := os.UserHomeDir(); err == nil && p.Env.Variables.Get("PYTHONUSERBASE") == "" {
		env = append(env, "PYTHONUSERBASE="+userBase(own))
	}
	if p.Launch != nil {
		env = environ.Env(env).With(p.Launch.Variables)
	}
	env = environ.Env(env).With(proof.Env)
	command := []string{p.Env.Python, "-c", proof.Python}
	if proof.Command != nil {
		command = slices.Clone(proof.Command)
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(p.Program), command[0])); err == nil {
			command[0] = beside
		}
	}
	output, err := child.Run(ctx, child.Command{Args: command, Dir: home, Env: env, Combined: true})
	return string(output), err
}

// userBase is where `pip install --user` puts packages, which Python would otherwise look for in the proof's home.
func userBase(home string) string {
	if roaming := os.Getenv("APPDATA"); roaming != "" {
		return filepath.Join(roaming, "Python")
	}
	return filepath.Join(home, ".local")
}

// readProof returns the name of the device in a proof's output, and the first expectation that the output does not meet.
func readProof(proof *manifest.Proof, output string) (device, missing string) {
	for _, pattern := range proof.Expect {
		expression := regexp.MustCompile(pattern) // The manifest's reader has compiled it.
		match := expression.FindStringSubmatch(output)
		if match == nil {
			return "", "/" + pattern + "/"
		} else if i := expression.SubexpIndex("device"); i > 0 {
			device = strings.TrimSpace(match[i])
		}
	}
	return device, ""
}
