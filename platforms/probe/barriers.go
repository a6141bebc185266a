package probe

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/platforms"
)

// tryAddingDrivers tests a launch where the loader takes no vendors folder, and may ignore both added drivers and the
// filter. A device that stays hidden even so gets a Barrier, so that `clresolve run` is not advised for it.
func (p *prober) tryAddingDrivers() {
	m := p.machine
	hidden := func(d platforms.Device) bool { return !d.Visible && d.Usable() }
	if p.loader.takesFolder() || !slices.ContainsFunc(m.Devices, hidden) {
		return
	}
	barrier, t := platforms.BarrierLoader, &childResult{}
	switch {
	case slices.ContainsFunc(m.Drivers, p.breaksLoader) && !p.canFilter():
		barrier = platforms.BarrierFault
	case m.Loader.Outcome.State == platforms.StateMissing:
		return // A driver package or a build may bring a loader that can show the device.
	case !isFramework(p.loader.path):
		t = p.listWithAdded(m.HealthyDrivers())
		if crashedOrHung(t.Outcome) {
			barrier = platforms.BarrierFault
		} else if m.System.Elevated && p.loader.windows.Variable && p.loader.windows.Guarded {
			barrier = platforms.BarrierElevated
		}
	}
	for s, device := range devicesByKey(m) {
		if hidden(*device) && !slices.ContainsFunc(t.Devices, func(d listedDevice) bool { return d.Key == s }) {
			device.Barrier = barrier
		}
	}
}

// listWithAdded returns what the loader shows in the environment that a launch with these drivers would have.
func (p *prober) listWithAdded(drivers []*platforms.Driver) *childResult {
	f := p.filter
	if scratch, err := os.MkdirTemp("", "clresolve-filter-"); err == nil {
		defer os.RemoveAll(scratch)
		f = p.filterLeavingOut(drivers, filepath.Join(scratch, "vendors"))
	}
	env, _ := p.expose(f, drivers, "") // Only writing a folder can fail.
	t := p.run(p.ctx, p.loaderJob(env), p.loaderDeadline(len(drivers)))
	if works := !t.Outcome.Broken() && p.showsAll(t, drivers); works || t.Outcome.Broken() {
		p.record(platforms.GuessTogether, librariesOf(drivers), nil, t, works)
	}
	return t
}

// breaksLoader reports whether the driver crashes or hangs the loader, and only the filter could exclude it.
func (p *prober) breaksLoader(driver platforms.Driver) bool {
	return crashedOrHung(driver.Outcome) && p.alwaysLoads(driver.Library) && p.machine.Loader.Outcome.Broken()
}

// alwaysLoads reports whether the loader loads the library whatever the variables say.
func (s *driverScan) alwaysLoads(library string) bool {
	return slices.ContainsFunc(s.entries, func(e platforms.Entry) bool {
		return e.Library == library && e.Read && e.Defect == "" && e.Route != platforms.RouteVariable
	})
}
