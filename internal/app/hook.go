package app

import (
	"path/filepath"

	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/source/locate"
)

// IsHooked reports whether an environment's Python, when it is started plainly, applies the target's launch by itself.
func (t *Target) IsHooked(env *Environment) bool {
	facts := env.Facts()
	if facts == nil || facts.Python == nil || t.InLaunch || t.Variables.Get(pyhook.OffVariable) != "" {
		return false
	}
	if followed := env.Followed(); followed != nil {
		return locate.SameFile(followed.Dir(), t.Store.Dir()) && (t.Store.HookWorks(t.Live) || env.HasWheel())
	}
	// The wheel's hook follows the default prefix unasked.
	return env.HasWheel() && (t.IsDefaultPrefix || t.Live.Number == 0 && t.Stored.Device == "")
}

// HasWheel reports whether clresolve's own wheel is installed in the environment.
func (e *Environment) HasWheel() bool {
	facts := e.Facts()
	return facts != nil && facts.Python != nil && locate.IsFile(filepath.Join(facts.Python.SitePackages, pyhook.Hook{}.PathFile())) &&
		hasAny(e.Dir, []string{"bin/clresolve", "Scripts/clresolve.exe"})
}
