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
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/manifest"
)

// evidenceLines is how much of the end of a failed proof's output is kept.
const evidenceLines = 6

// ProofRun is what came of a program's proof.
type ProofRun struct {
	// Asked is whether the user asked for it, so that running without OpenCL is a failure.
	Asked bool
	// Remembered is whether it passed in an earlier call.
	Remembered bool
	// Skipped is why it was not run, and Failure why it did not pass. Each is a clause, or "".
	Skipped, Failure string
	// Device is the name that it printed, if any.
	Device    string
	LastLines []string
}

// Passed reports whether the proof computed the right answer with OpenCL.
func (r *ProofRun) Passed() bool { return r != nil && r.Skipped+r.Failure == "" }

// HasBuiltInProof reports whether the software is installed, and has a proof that is clresolve's own code.
func (p Program) HasBuiltInProof() bool {
	return profiles.IsBuiltIn(p.Profile) && p.whyNoProof() == ""
}

// Prove runs the software's own proof under watch, with changes to its variables. The trace is nil if the proof was
// skipped. Only cancellation is an error.
func (p Program) Prove(ctx context.Context, changes map[string]string, watch trace.Options) (*ProofRun, *trace.Trace, error) {
	if why := p.whyNoProof(); why != "" {
		return &ProofRun{Skipped: why}, nil, nil
	}
	proof := p.Profile.Software.Proof
	t, output, err := p.runProof(ctx, changes, watch)
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case err != nil:
		return &ProofRun{Skipped: err.Error()}, nil, nil
	case t.Blind && proof.Silent:
		return &ProofRun{Skipped: "it prints the same without OpenCL, and " + t.Unseen}, nil, nil
	}
	device, missing := readProof(proof, output)
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	run := &ProofRun{Device: device, LastLines: slices.Clone(lines[max(0, len(lines)-evidenceLines):])}
	switch process := t.Main(); {
	case t.Stopped:
		run.Failure = "it had not finished after " + t.Duration.Round(time.Second).String()
	case !t.Succeeded():
		run.Failure = "it ended with " + t.Ending()
	case missing != "":
		run.Failure = "it did not print " + missing
	case process != nil && process.Fatal() != nil:
		run.Failure = process.Fatal().Call + " failed"
	case process != nil && len(process.Builds) == 0 && !profiles.IsBuiltIn(p.Profile) && p.Profile.Software.Without != manifest.WithoutFallback:
		return &ProofRun{Skipped: "its proof built no kernel"}, nil, nil // It only lists the devices.
	case process != nil && len(process.Builds) == 0 && process.Kernels == 0, process == nil && (proof.Silent || len(t.Idle) > 0):
		run.Failure = "it got the answer without OpenCL"
	}
	return run, t, nil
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
func (p Program) runProof(ctx context.Context, changes map[string]string, watch trace.Options) (t *trace.Trace, output string, _ error) {
	proof := p.Profile.Software.Proof
	home, err := os.MkdirTemp("", "clresolve-proof-")
	if err != nil {
		return nil, "", fmt.Errorf("there is no folder to run it in: %w", err)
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
	env = environ.Env(env).With(changes).With(proof.Env)
	command := []string{p.Env.Python, "-c", proof.Python}
	if proof.Command != nil {
		command = slices.Clone(proof.Command)
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(p.Program), command[0])); err == nil {
			command[0] = beside
		}
	}
	t, err = trace.Watch(ctx, env, watch, func(ctx context.Context, env environ.Env) error {
		printed, err := child.Run(ctx, child.Command{Args: command, Dir: home, Env: env, Combined: true})
		output = string(printed)
		return err
	})
	return t, output, err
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
