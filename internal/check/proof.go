package check

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// evidenceLines is how much of the end of a failed proof's output is kept.
const evidenceLines = 6

// Prove runs the software's own proof, and corrects the verdict by it. Only cancellation is an error.
func Prove(ctx context.Context, c Case, verdict *resolver.Software, deadline time.Duration) error {
	proof := c.Profile.Software.Proof
	say := func(severity manifest.Severity, code manifest.Code, format string, args ...any) manifest.Finding {
		return manifest.Finding{Code: code, Severity: severity, Plugin: c.Profile.Name, Summary: fmt.Sprintf(format, args...)}
	}
	if why := c.whyNoProof(verdict); why != "" {
		verdict.Findings = append(verdict.Findings, say(manifest.SeverityWarning, manifest.CodeNeedUnknown, "%s was not proved: %s.", verdict.Title(), why))
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	output, err := c.runProof(limited)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	device, missing := readProof(proof, output)
	verdict.Proved = new(err == nil && missing == "")
	if *verdict.Proved {
		c.acceptProof(verdict, device)
		return nil
	}

	why := "it did not print " + missing
	if limited.Err() != nil {
		why = "it had not finished after " + deadline.String()
	} else if err != nil {
		why = err.Error()
	}
	failure := say(manifest.SeverityError, manifest.CodeProofFailed, "%s failed its proof: %s.", verdict.Title(), why)
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	failure.Evidence = slices.Clone(lines[max(0, len(lines)-evidenceLines):])
	if verdict.Status == resolver.Ready || verdict.Status == resolver.Unknown {
		verdict.Status, verdict.Reason = resolver.Failed, "its proof failed"
		verdict.Findings = slices.Insert(verdict.Findings, 0, failure)
	} else {
		verdict.Findings = append(verdict.Findings, failure)
	}
	return nil
}

func (c Case) whyNoProof(verdict *resolver.Software) string {
	proof, device := c.Profile.Software.Proof, c.Machine.Device(verdict.Device)
	switch {
	case !c.Installed:
		return "it is not installed"
	case proof == nil:
		return "it has no proof"
	case proof.Command == nil && c.Env.Python == "":
		return "its proof is in Python, and its environment has none"
	case proof.Platform != "" && device != nil && !strings.Contains(device.Platform, proof.Platform):
		return "its proof can tell only under " + proof.Platform
	}
	return ""
}

// runProof gives the proof the user's variables and caches, and a home of its own with a copy of the user's settings.
func (c Case) runProof(ctx context.Context) (string, error) {
	proof := c.Profile.Software.Proof
	home, err := os.MkdirTemp("", "clresolve-proof-")
	if err != nil {
		return "", fmt.Errorf("there is no folder to run it in: %w", err)
	}
	defer os.RemoveAll(home)
	if settings := c.User.Settings; settings.Path != "" {
		_, name, _ := strings.Cut(settings.Name, "/")
		if err := os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700); err == nil {
			_ = os.WriteFile(filepath.Join(home, name), settings.Content, 0o600) // Without it the defaults are proved.
		}
	}
	env := child.WithHome(c.Env.Variables.List(), home)
	if cache, err := os.UserCacheDir(); err == nil {
		env = append(env, "XDG_CACHE_HOME="+cache)
	}
	if own, err := os.UserHomeDir(); err == nil && c.Env.Variables.Get("PYTHONUSERBASE") == "" {
		env = append(env, "PYTHONUSERBASE="+userBase(own))
	}
	variables := maps.Clone(proof.Env)
	if c.Launch != nil {
		variables = maps.Clone(c.Launch.Variables)
		maps.Copy(variables, proof.Env)
	}
	for name, value := range variables {
		env = slices.DeleteFunc(env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
		if value != "" {
			env = append(env, name+"="+value)
		}
	}

	command := []string{c.Env.Python, "-c", proof.Python}
	if proof.Command != nil {
		command = slices.Clone(proof.Command)
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(c.Program()), command[0])); err == nil {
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

// acceptProof puts what was seen in place of what was foretold.
func (c Case) acceptProof(verdict *resolver.Software, deviceName string) {
	var named []string
	for _, d := range c.Machine.Devices {
		if deviceName != "" && strings.TrimSpace(d.Name) == deviceName && (c.Launch != nil || c.Machine.Sees(&d, c.needs())) {
			named = append(named, d.ID)
		}
	}
	otherDevice := named != nil && (verdict.Device == "" || !slices.ContainsFunc(named, func(id string) bool { return slices.Contains(verdict.Candidates, id) }))
	// Software that falls back from a stale selector computes, and still not where it was meant to.
	isStale := len(verdict.Findings) > 0 && verdict.Findings[0].Code == manifest.CodeSelectorStale
	if verdict.Status != resolver.Ready && !isStale {
		verdict.Status, verdict.Reason, verdict.Diagnosis, verdict.Findings = resolver.Ready, "", nil, nil
	}
	if otherDevice {
		if verdict.Device != "" {
			verdict.Findings = slices.DeleteFunc(verdict.Findings, func(f manifest.Finding) bool { return f.Plugin != "" && f.Code != manifest.CodeSelectorStale })
		}
		if verdict.Device, verdict.Candidates = "", named; len(named) == 1 {
			verdict.Device = named[0]
		}
	}
}
