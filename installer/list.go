package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/resolver"
)

// List is State, with what has plainly changed since the last install: a plugin whose files have gone is failed, and
// one that a repair has cured no longer needs `run`. Only that last case loads drivers.
func (p *Prefix) List(ctx context.Context, options Options) (*Result, error) {
	return p.do(ctx, options, func(j *job) error {
		state := j.result.State
		if slices.ContainsFunc(j.live.Entries, func(e store.Entry) bool { return e.Status == string(resolver.NeedsRun) && e.Driver == "" }) {
			j.updateRepairedStatuses(ctx)
		}
		plan := &resolver.Plan{Plugins: state.Plugins()}
		j.failDamaged(plan)
		for i, plugin := range plan.Plugins {
			state.Packages[i].Status = plugin.Status
		}
		j.result.Findings = append(plan.Findings, j.result.Findings...)
		return nil
	})
}

// updateRepairedStatuses takes only good news from a probe, since the prefix may be an image for another machine.
func (j *job) updateRepairedStatuses(ctx context.Context) {
	state := j.result.State
	asked := state.ProbeOptions(j.options)
	asked.Quick = true
	machine, err := launch.Reprobe(ctx, asked)
	if err != nil {
		return
	}
	for _, plugin := range resolver.Assign(machine, state.Plugins(), j.choice).Plugins {
		for i := range state.Packages {
			pkg := &state.Packages[i]
			if pkg.Manifest.Name == plugin.Manifest.Name && pkg.Status == resolver.NeedsRun && plugin.Status == resolver.Ready && pkg.Device == plugin.Device {
				pkg.Status = resolver.Ready
			}
		}
	}
}
