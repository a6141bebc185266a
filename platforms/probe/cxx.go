package probe

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

// A process has one libstdc++: the first that is loaded. A driver that needs a newer one then fails to load, in silence.

// newerCXXRuntime preloads another libstdc++ for a driver that needs a newer one than the process has.
func newerCXXRuntime(p *prober, driver *platforms.Driver) (settings []map[string]string) {
	if !driver.Outcome.NeedsNewerCXX() {
		return nil
	}
	for _, path := range slices.Compact([]string{p.linker.findInSystem(libstdcxxName), ownCXXRuntime(driver)}) {
		if setting := p.preloading(path); setting != nil {
			settings = append(settings, setting)
		}
	}
	return settings
}

// ownCXXRuntime returns the libstdc++ in a driver's folder or in the one above, or "".
func ownCXXRuntime(driver *platforms.Driver) string {
	folder := filepath.Dir(driver.Library)
	return findIn([]string{folder, filepath.Dir(folder)}, libstdcxxName)
}

// preloading returns the variable that loads a library before all others, or nil if none can.
func (p *prober) preloading(library string) map[string]string {
	if library == "" || strings.ContainsAny(library, " :") { // LD_PRELOAD has no way to quote its separators.
		return nil
	}
	return map[string]string{"LD_PRELOAD": strings.TrimSpace(library + " " + p.env.Get("LD_PRELOAD"))}
}

// tryAsCXXProgram finds the drivers that work only because the probe's children have no libstdc++ of their own.
func (p *prober) tryAsCXXProgram() {
	if slices.ContainsFunc(p.preloaded(), func(library string) bool { return strings.HasPrefix(filepath.Base(library), libstdcxxName) }) {
		return
	}
	for i := range p.machine.Drivers {
		driver := &p.machine.Drivers[i]
		if driver.Outcome.Broken() || len(p.devicesOf(driver.Library)) == 0 {
			continue
		}
		own, usual := ownCXXRuntime(driver), p.linker.find(libstdcxxName)
		if own == "" || usual == "" || realPath(own) == realPath(usual) {
			continue
		}
		j := p.directJob(driver.Library, driver.Env)
		j.Preload = []string{usual}
		if !p.runDirect(j).Outcome.NeedsNewerCXX() {
			continue
		}
		driver.OwnCXX = own
		if j.env = p.preloading(own); j.env == nil {
			continue
		}
		maps.Copy(j.env, driver.Env)
		t := p.runDirect(j)
		mended := p.showsAll(t, []*platforms.Driver{driver})
		if p.record(platforms.GuessVariables, []string{driver.Library}, j.env, t, mended); mended {
			driver.Env = j.env
		}
	}
}
