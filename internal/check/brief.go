package check

import (
	"cmp"
	"errors"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/resolver"
)

// Brief is a verdict that fits one cell of a table, as in a fleet or a search.
type Brief struct {
	Name   string
	Status resolver.Status
	// Reason says in a clause why it is not simply ready.
	Reason string
	// Version, Artifact and Device are what was chosen. Each may be empty.
	Version, Artifact, Device string
	Candidates                []string
	Kernels                   resolver.KernelStatus
	Yanked                    string
	// Fix is the best one, or nil.
	Fix *manifest.Fix
}

// Runs reports whether it would run at all.
func (b Brief) Runs() bool { return b.Status != resolver.Failed && b.Status != resolver.Unknown }

// BriefOfPlugin sums up the resolver's answer for one plugin: a plan, or the reason why there is none.
func BriefOfPlugin(name string, plan *resolver.Plan, err error) Brief {
	b := Brief{Name: name, Status: resolver.Failed}
	var plugins []resolver.Plugin
	failure, refused := errors.AsType[*resolver.Failure](err)
	if refused {
		plugins = failure.Plugins
	} else if plan != nil {
		plugins = plan.Plugins
	}
	var cause, fallback string
	for _, p := range plugins {
		if p.Manifest.Name == name {
			b.Version, b.Device, b.Candidates, b.Kernels, b.Yanked = versionOf(p.Manifest), p.Device, p.Candidates, p.Kernels, p.Manifest.Yanked
		}
		if p.Manifest.Name == name && p.Artifact != nil {
			b.Artifact = p.Artifact.ID
		}
		cause = cmp.Or(firstCause(p.Diagnosis), cause)
		if p.Status == resolver.Degraded {
			fallback = cmp.Or(fallback, p.Fallback)
		}
	}
	switch {
	case refused && len(failure.Refusals) > 0:
		refusal := failure.Refusals[0]
		b.Status, b.Reason = failure.Status, cmp.Or(firstCause(&refusal.Report), refusal.Reason, refusal.Verdict)
		if refusal.Plugin != name {
			b.Reason = "for " + refusal.Plugin + ": " + b.Reason
		}
	case err != nil:
		b.Reason, _, _ = strings.Cut(err.Error(), "\n")
	default:
		b.Status, b.Reason = plan.Status, cmp.Or(cause, fallback)
	}
	if explained, ok := errors.AsType[*manifest.Error](err); ok {
		b.Fix = firstFix(explained.Findings)
	} else if refused && len(failure.Fixes) > 0 {
		b.Fix = new(failure.Fixes[0])
	} else if plan != nil && b.Status != resolver.Ready {
		b.Fix = firstFix(plan.Findings)
	}
	return b
}

// Brief sums up the verdict on the program.
func (p Program) Brief() Brief { return BriefOfSoftware(judgeProgram(p)) }

// BriefOfSoftware sums up a verdict.
func BriefOfSoftware(s resolver.Software) Brief {
	b := Brief{
		Name: s.Profile.Name, Status: s.Status, Reason: cmp.Or(firstCause(s.Diagnosis), s.Reason),
		Version: versionOf(s.Profile), Device: s.Device, Candidates: s.Candidates,
	}
	if s.Status != resolver.Ready {
		b.Fix = firstFix(s.Findings)
	}
	return b
}

func firstFix(findings []manifest.Finding) *manifest.Fix {
	for _, f := range findings {
		if len(f.Fixes) > 0 {
			return new(f.Fixes[0])
		}
	}
	return nil
}

func versionOf(m *manifest.Manifest) string {
	if m.Version == nil {
		return ""
	}
	return m.Version.String()
}

// firstCause returns the first thing that is wrong, or "".
func firstCause(diagnosis *diagnose.Report) string {
	if diagnosis == nil {
		return ""
	}
	for _, cause := range diagnosis.Causes {
		if cause.Code != "" {
			return cause.Brief
		}
	}
	return ""
}
