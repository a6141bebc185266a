package probe

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
	"github.com/clresolve/clresolve/platforms/internal/hardware"
)

// ownFolderVariables name folders that a service or a user may be able to write when the usual ones are closed.
var ownFolderVariables = []string{"CACHE_DIRECTORY", "STATE_DIRECTORY", "RUNTIME_DIRECTORY", "HOME", "XDG_RUNTIME_DIR"}

// recordWithheld notes what this process lacks, if a driver has failed. Otherwise it does not matter.
func (p *prober) recordWithheld() {
	if slices.ContainsFunc(p.machine.Drivers, func(d platforms.Driver) bool { return p.mayBeConfined(&d) || d.Env != nil }) {
		p.machine.System.Withheld = hardware.Withheld(p.env.Get)
	}
}

// mayBeConfined reports whether a driver fails in a way that a closed folder could explain.
func (p *prober) mayBeConfined(driver *platforms.Driver) bool {
	devices := p.devicesOf(driver.Library)
	if len(devices) == 0 {
		isIdle := !driver.Outcome.Broken() && (families.Of(driver.Family).Serves != families.GPU || p.couldHelp(driver.Family))
		return isIdle || crashedOrHung(driver.Outcome)
	}
	return slices.ContainsFunc(devices, func(d *platforms.Device) bool { return d.Selftest.Broken() })
}

// writableFolders moves each folder that cannot be written, and then all of them, to one that can.
func writableFolders(p *prober, driver *platforms.Driver) (settings []map[string]string) {
	if !p.mayBeConfined(driver) {
		return nil
	}
	all := map[string]string{}
	for _, closed := range hardware.Withheld(p.env.Get) {
		if name := closed.What.Variable(); name != "" {
			if spare := p.spareFolder(closed.What); spare != "" {
				setting := map[string]string{name: spare}
				settings = append(settings, setting)
				maps.Copy(all, setting)
			}
		}
	}
	if len(all) > 1 {
		settings = append(settings, all)
	}
	return settings
}

// spareFolder returns a folder that can take the place of a closed one, or "".
func (p *prober) spareFolder(what platforms.Resource) string {
	var parents []string
	for _, name := range ownFolderVariables {
		parents = append(parents, filepath.SplitList(p.env.Get(name))...)
	}
	shared := []string{"/tmp", "/var/tmp"}
	if what == platforms.ResourceTemp {
		// No driver makes its temporary folder, so the advice must name one that is still there after a restart.
		return first(slices.DeleteFunc(slices.Concat(shared, parents, []string{"/dev/shm"}), func(dir string) bool { return !canWrite(dir) }))
	}
	// Code is loaded from a cache, so it must be nobody else's.
	for _, parent := range slices.DeleteFunc(slices.Concat(parents, shared, []string{"/dev/shm"}), func(dir string) bool { return !canWrite(dir) }) {
		if dir, err := privateDirIn(parent); err == nil {
			return dir
		}
	}
	return ""
}

// tryServices runs the test kernel without each thing that a service's unit withholds, as no table can say which
// release of a driver needs what.
func (p *prober) tryServices() {
	var resources []platforms.Resource
	for _, service := range p.machine.Services {
		for _, withheld := range service.Withheld {
			if withheld.What != platforms.ResourceDevice && !slices.Contains(resources, withheld.What) {
				resources = append(resources, withheld.What)
			}
		}
	}
	if p.options.Quick || resources == nil {
		return
	}
	for _, driver := range p.machine.HealthyDrivers() {
		for _, what := range resources {
			p.tryWithout(driver, what)
		}
	}
}

func (p *prober) tryWithout(driver *platforms.Driver, what platforms.Resource) {
	const closedToAll = "/proc/none"
	env := map[string]string{}
	maps.Copy(env, driver.Env)
	if name := what.Variable(); name != "" {
		env[name] = closedToAll
	}
	if what == platforms.ResourceCache {
		env["HOME"], env["POCL_CACHE_DIR"] = closedToAll, ""
	}
	j := p.directJob(driver.Library, env)
	j.Test, j.Without = true, what
	for key, device := range devicesByKey(p.machine) {
		if !device.Usable() {
			j.Skip = append(j.Skip, key)
		}
	}
	t := p.runDirect(j)
	needed := !p.showsAll(t, []*platforms.Driver{driver})
	if !needed && !t.withheld {
		return // A driver that ignores the variable has shown nothing.
	}
	for _, test := range t.tests {
		if test.Broken() {
			t.Outcome = test
		}
	}
	p.machine.Experiments = append(p.machine.Experiments, platforms.Experiment{
		Guess: platforms.GuessWithout, Drivers: []string{driver.Library}, Without: what, Outcome: t.Outcome, Needed: needed,
	})
}
