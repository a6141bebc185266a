package installer

import (
	"context"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// checkProcess is Check for Options.PID. The process says what its environment and its loader are, so no prefix has a
// part, and nothing that is learnt of it is stored.
func checkProcess(ctx context.Context, question Question, options Options) (*Result, error) {
	result := &Result{}
	switch {
	case options.PID < 0:
		return result, manifest.Errorf(manifest.CodeUsage, "%d is not the id of a process", options.PID)
	case len(question.Plugins) > 0 || options.App != "" || options.Loader != "" || options.Machine != nil || options.Prove:
		return result, manifest.Errorf(manifest.CodeUsage, "--pid judges a process as it runs, so it takes no name, --app, --loader, --machine or --prove")
	}
	if options.Fetch.Progress != nil {
		options.Fetch.Progress(fetch.Event{Kind: KindProbe})
	}
	options.Probe.Env = originals.Outside(options.Env)
	m, err := probe.RunAs(ctx, options.PID, question.Needs, options.Probe)
	if err != nil {
		return result, err
	}
	verdict := check.JudgeProcess(m, question.Needs)
	result.Machine, result.Loader, result.Software = m, m.Process.Loader, []resolver.Software{verdict}
	result.Plan = &resolver.Plan{Status: verdict.Status, Findings: verdict.Findings}
	if m.App != nil {
		result.App = m.App.Dir
	}
	return result, nil
}
