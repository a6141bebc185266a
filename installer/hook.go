package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/platforms"
)

// refreshHook updates the hook of a prefix that has nothing else to change. The prefix may be read-only.
func (j *job) refreshHook(ctx context.Context) {
	if j.store.HookOutdated(j.live) && j.lock(ctx) == nil {
		_ = j.tx.UpdateHook(j.live)
	}
}

// isHooked reports whether an environment's Python gets the launch by itself, on a machine as it sees it.
func (j *job) isHooked(env *app.Environment, m *platforms.Machine) bool {
	// By the time of an import, the library that was to be replaced may be loaded. Under a choice, only the chosen driver's counts.
	choice := j.choice(m)
	needsPreload := slices.ContainsFunc(m.Drivers, func(d platforms.Driver) bool {
		chosen := m.Device(choice)
		return d.Env["LD_PRELOAD"] != "" && (choice == "" || chosen != nil && chosen.Driver == d.Library)
	})
	return !j.isImage() && !needsPreload && j.target.IsHooked(env)
}

// afterChange reads the prefix and the environment as this call has left them.
func (j *job) afterChange() error {
	err := j.reload()
	j.result.Hooked = !j.isImage() && j.target.IsHooked(j.target.Env)
	j.warnIfClosedToOthers()
	return err
}
