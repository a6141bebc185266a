package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// List returns the installed plugins, with what has plainly changed since the last install: a plugin whose files have
// gone is failed, one that a repair has cured no longer needs `run`, and a chosen device replaces the automatic one.
// Only those last two cases look at the drivers.
func (p *Prefix) List(ctx context.Context, options Options) (*Result, error) {
	options.Probe.Quick = true
	return p.do(ctx, options, func(j *job) error {
		plan := &resolver.Plan{Status: resolver.Ready, Plugins: j.currentPlugins(ctx)}
		verdict := check.Judge(check.Evidence{Plugins: &check.Plugins{Plan: plan, Installed: j.examineFiles(ctx, plan, false)}})
		for i, plugin := range verdict.Plan.Plugins {
			pkg := &j.result.State.Packages[i]
			pkg.Status, pkg.Device = plugin.Status, plugin.Device
		}
		j.result.Findings = manifest.AsWarnings(append(verdict.Plan.Findings, j.result.Findings...))
		return nil
	})
}

// currentPlugins returns the recorded plugins, brought up to date. Unless a device is chosen it takes only good news
// from a probe, since the prefix may be an image for another machine.
func (j *job) currentPlugins(ctx context.Context) []resolver.Plugin {
	plugins, choice := j.result.State.Plugins(), j.target.Stored.Device
	if choice == resolver.ChoiceNone {
		for i := range plugins {
			plugins[i].Device = ""
		}
		return plugins
	}
	isStale := slices.ContainsFunc(j.live.Entries, func(e store.Entry) bool {
		return e.Status == string(resolver.NeedsRun) && e.Driver == "" || choice != "" && e.Device != "" && (e.Device != choice && j.target.Stored.Type() == "" || j.target.Stored.HasOldID())
	})
	if !isStale || j.probe(ctx, probes.ReadOnly) != nil {
		return plugins
	}
	m := j.forPrefix()
	now := resolver.Assign(m, plugins, j.target.Stored.On(m))
	judged := check.Judge(check.Evidence{Plugins: &check.Plugins{Plan: now, Hooked: j.isHooked(j.target.Env, m)}}).Plan
	for i, current := range judged.Plugins {
		recorded := plugins[i]
		isCured := recorded.Status == resolver.NeedsRun && current.Status == resolver.Ready && recorded.Device == current.Device
		if isCured || choice != "" && recorded.Device != current.Device && recorded.Status != resolver.Incomplete {
			plugins[i] = current
		}
	}
	return plugins
}
