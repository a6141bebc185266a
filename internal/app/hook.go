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
	// The wheel's hook follows the default prefix unasked, and so does that of `fix`.
	return (env.HasWheel() || pyhook.HasRepair(facts.Python.SitePackages)) && (t.IsDefaultPrefix || t.Live.Number == 0 && t.Stored.Device == "")
}

// OtherOwner returns the environment that has the prefix's hook and Python plugins, if the target's is a different
// Python environment. Otherwise it returns "".
func (t *Target) OtherOwner() string {
	owner, facts := t.Store.Absolute(t.Live.App), t.Env.Facts()
	if owner == "" || facts == nil || facts.Python == nil || locate.SameFile(owner, t.Env.Dir) {
		return ""
	}
	if followed := t.Env.Followed(); followed != nil && locate.SameFile(followed.Dir(), t.Store.Dir()) {
		return "" // It is the owner, and has been moved.
	}
	return owner
}

// HasWheel reports whether clresolve's own wheel is installed in the environment.
func (e *Environment) HasWheel() bool {
	facts := e.Facts()
	return facts != nil && facts.Python != nil && locate.IsFile(filepath.Join(facts.Python.SitePackages, pyhook.Hook{}.PathFile())) &&
		hasAny(e.Dir, []string{"bin/clresolve", "Scripts/clresolve.exe"})
}
