package probe

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/platforms"
)

// tryTogether finds drivers that fail only when loaded together, and checks that the healthy ones work in the vendors
// folder that a launch would give them. It does neither if the loader already lists every healthy driver.
func (p *prober) tryTogether() {
	m := p.machine
	if !p.loader.takesFolder() || m.Loader.API.IsZero() {
		return
	}
	var loaded []*platforms.Driver
	blamed := false
	for i := range m.Drivers {
		if driver := &m.Drivers[i]; p.loads(driver.Library) && !driver.Outcome.Broken() {
			loaded = append(loaded, driver)
		} else if p.loads(driver.Library) && driver.Outcome.State != platforms.StateUnloadable {
			blamed = true
		}
	}
	if p.failedWithOthers || m.Loader.Outcome.Broken() && !blamed {
		p.findConflicts(loaded)
	}

	healthy := m.HealthyDrivers()
	needsHelp := func(d *platforms.Driver) bool { return !d.Visible || d.Env != nil || d.Conflicts != nil }
	if !slices.ContainsFunc(healthy, needsHelp) || p.worksTogether(healthy) {
		return
	}
	for _, driver := range healthy {
		// A driver that the loader already lists is known to work with it.
		if !driver.Visible && (len(healthy) == 1 || !p.worksTogether([]*platforms.Driver{driver})) {
			p.reject(driver)
		}
	}
	p.findConflicts(m.HealthyDrivers())
	// Fewer drivers are left for a launch. Try that set too, so that the advice to use it can be verified.
	if rest := m.HealthyDrivers(); len(rest) > 0 && len(rest) < len(healthy) {
		p.worksTogether(rest)
	}
}

// findConflicts tries every pair, in both orders: which driver loads first can decide whether they clash.
func (p *prober) findConflicts(drivers []*platforms.Driver) {
	for i, a := range drivers {
		for _, b := range drivers[:i] {
			if slices.Contains(a.Conflicts, b.Library) {
				continue
			}
			if !p.worksTogether([]*platforms.Driver{a, b}) || !p.worksTogether([]*platforms.Driver{b, a}) {
				a.Conflicts, b.Conflicts = append(a.Conflicts, b.Library), append(b.Conflicts, a.Library)
			}
		}
	}
}

// worksTogether reports whether the loader, given just these drivers, shows all their working devices.
func (p *prober) worksTogether(drivers []*platforms.Driver) bool {
	scratch, err := os.MkdirTemp("", "clresolve-vendors-")
	if err != nil {
		return true // Do not report a failure that was never seen.
	}
	defer os.RemoveAll(scratch)
	env, err := p.expose(p.filter, drivers, scratch)
	if err != nil {
		return true
	}
	j := p.loaderJob(env)
	// Drivers that share a compiler can list well together, and clash when it first runs.
	j.Test = !p.options.Quick && (p.failedWithOthers || len(drivers) > 1)
	for s, device := range devicesByKey(p.machine) {
		if !device.Usable() {
			j.Skip = append(j.Skip, s)
		}
	}
	t := p.run(p.ctx, j, p.loaderDeadline(len(drivers)))
	works := !t.Outcome.Broken() && p.showsAll(t, drivers)
	p.record(platforms.GuessTogether, librariesOf(drivers), nil, t, works)
	return works
}

func (p *prober) showsAll(t *childResult, drivers []*platforms.Driver) bool {
	libraries := librariesOf(drivers)
	for s, device := range devicesByKey(p.machine) {
		shown := slices.ContainsFunc(t.Devices, func(d listedDevice) bool { return d.Key == s }) && !t.tests[s].Broken()
		if !shown && device.Usable() && slices.Contains(libraries, device.Driver) {
			return false
		}
	}
	return true
}

func librariesOf(drivers []*platforms.Driver) []string {
	libraries := make([]string, len(drivers))
	for i, driver := range drivers {
		libraries[i] = driver.Library
	}
	return libraries
}

// reject removes the devices of a driver that works alone but not under the application's loader. The last recorded
// experiment must be the one that showed this.
func (p *prober) reject(driver *platforms.Driver) {
	m := p.machine
	if driver.Outcome = m.Experiments[len(m.Experiments)-1].Outcome; !driver.Outcome.Broken() {
		driver.Outcome = platforms.Outcome{
			State:  platforms.StateUnloadable,
			Detail: "it works when loaded directly, but the loader " + p.loader.path + " does not accept it",
		}
	}
	m.Devices = slices.DeleteFunc(m.Devices, func(d platforms.Device) bool { return d.Driver == driver.Library })
}

// trySystemFolder points the loader at the system's vendors folder, where it reads another and that may be
// what keeps devices from the application.
func (p *prober) trySystemFolder() {
	m, folder := p.machine, systemVendors()
	hidden := slices.ContainsFunc(m.HealthyDrivers(), func(d *platforms.Driver) bool {
		inSystemFolder := func(e platforms.Entry) bool { return e.Library == d.Library && filepath.Dir(e.Source) == folder }
		return !p.loads(d.Library) && slices.ContainsFunc(p.entries, inSystemFolder)
	})
	readsIt := slices.ContainsFunc(p.vendors, func(place string) bool { return realPath(filepath.Clean(place)) == realPath(folder) })
	if !p.loader.takesFolder() || p.filter.rule.Exclusive || m.Loader.API.IsZero() || readsIt || !hidden && (!p.vendorsOverridden || p.anyUsable()) || len(glob(folder, "*.icd")) == 0 {
		return
	}
	env := map[string]string{"OCL_ICD_VENDORS": folder}
	if !p.loader.oclICD {
		env["OCL_ICD_VENDORS"] += "/" // As in expose.
	}
	t := p.run(p.ctx, p.loaderJob(env), p.loaderDeadline(1))
	var libraries []string
	showsMore := false
	for _, listed := range t.Devices {
		library := listed.Facts.Driver
		if driver := m.Driver(library); !listed.Facts.Simulator() && (driver == nil || !driver.Visible) {
			showsMore = true
		}
		if !slices.Contains(libraries, library) {
			libraries = append(libraries, library)
		}
	}
	p.record(platforms.GuessSystemFolder, libraries, env, t, showsMore)
}
