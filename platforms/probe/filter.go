package probe

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/platforms"
)

// DeviceVariable is where a launch gives its program the id of the selected device.
const DeviceVariable = "CLRESOLVE_DEVICE"

// filter is the native library at work between a loader and its drivers. The zero value hides nothing.
type filter struct {
	// path is the library's. It is "" where a vendors folder alone holds the loader to the rule.
	path string
	rule native.Rule
	// driver is the real path of the rule's driver, and id the name that its device has outside the launch.
	driver, id string
}

// ExposeOnly shows the application's loader one device of m or, if d is nil, none, and returns what the loader then
// lists. Where the others cannot be hidden, View.Positions holds them too. The filter is written beside dir.
func ExposeOnly(ctx context.Context, options Options, m *platforms.Machine, d *platforms.Device, dir string) (*View, error) {
	p, err := newProberFor(ctx, options, m)
	if err != nil {
		return nil, err
	}
	defer p.cancel(nil)
	var view *View
	if d == nil {
		view, err = p.viewOfNone(dir)
	} else {
		view, err = p.viewOfOne(d, dir)
	}
	return view, cmp.Or(err, p.close())
}

func (p *prober) viewOfNone(dir string) (*View, error) {
	f := filter{rule: native.Rule{Exclusive: true}}
	if runtime.GOOS != "windows" {
		return p.view(f, nil, dir)
	}
	// Even if this loader ignores the filter, one that is linked into a library may not.
	f.path, f.rule.Hidden = placeFilter(dir), slices.Concat(p.filter.rule.Hidden, p.registeredBut(nil))
	if f.path != "" && p.canFilter() && p.loader.present() {
		return p.view(f, nil, dir)
	}
	// No driver is loaded to see whether it shows, as one of them may be the reason for switching OpenCL off.
	env, err := p.expose(f, nil, dir)
	view := p.unseenView(env, f, platforms.Outcome{})
	view.Confined = !p.loader.present() && (len(f.rule.Hidden) == 0 || f.path != "" && p.readsFilenames)
	return view, err
}

func (p *prober) viewOfOne(d *platforms.Device, dir string) (*View, error) {
	m := p.machine
	driver := m.Driver(d.Driver)
	if driver == nil {
		return p.view(p.filter, nil, dir)
	}
	drivers, siblings := []*platforms.Driver{driver}, p.devicesOf(d.Driver)
	// The filter of an enclosing launch may be all that makes this device the only one.
	if p.filter.path != "" && p.filter.rule.Exclusive {
		return p.view(p.filter, drivers, dir)
	}
	f := filter{driver: d.Driver, rule: native.Rule{Exclusive: true, Device: native.Device{
		Driver: p.paths[d.Driver], Bus: native.BusOf(d.PCI),
		Ordinal: slices.IndexFunc(siblings, func(sibling *platforms.Device) bool { return sibling.ID == d.ID }),
	}}}
	if runtime.GOOS == "windows" {
		f.rule.Hidden = slices.Concat(p.filter.rule.Hidden, p.registeredBut(drivers))
	}
	if len(siblings) > 1 || len(f.rule.Hidden) > 0 {
		if view := p.viewThroughFilter(f, d, dir); view != nil {
			return view, nil
		}
	}
	if len(siblings) > 1 || !p.loader.takesFolder() {
		return p.viewLeavingOut(drivers, dir)
	}
	return p.view(f, drivers, dir)
}

// viewThroughFilter returns nil unless the filter is seen to leave d as its driver's only device, and in working order.
func (p *prober) viewThroughFilter(f filter, d *platforms.Device, dir string) *View {
	if !p.canFilter() {
		return nil
	}
	if f.path = placeFilter(dir); f.path == "" {
		return nil
	}
	env, err := p.expose(f, []*platforms.Driver{p.machine.Driver(d.Driver)}, f.folder(dir))
	if err != nil || !p.findLoader() {
		return nil
	}
	j := p.loaderJob(env)
	j.Test = d.Selftest.State == platforms.StateOK
	t := p.run(p.ctx, j, p.loaderDeadline(1))
	own := slices.DeleteFunc(slices.Clone(t.Devices), func(listed listedDevice) bool { return listed.Facts.Driver != d.Driver })
	if t.Outcome.Broken() || len(own) != 1 || own[0].Facts.Name != d.Name || own[0].Facts.PCI != d.PCI || t.tests[own[0].Key].Broken() {
		return nil
	}
	view := p.viewOf(t, env, f, []string{d.Driver})
	// Being alone, it has the key of its driver's first device.
	maps.DeleteFunc(view.Positions, func(id string, _ Position) bool { return p.machine.Device(id).Driver == d.Driver })
	view.Positions[d.ID] = own[0].Position
	return view
}

// viewLeavingOut is the view of just these drivers. On Windows it takes the filter only if another is in the way.
func (p *prober) viewLeavingOut(drivers []*platforms.Driver, dir string) (*View, error) {
	if f := p.filterLeavingOut(drivers, dir); len(f.rule.Hidden) > len(p.filter.rule.Hidden) {
		if view, err := p.view(f, drivers, dir); err != nil || view.Confined {
			return view, err
		}
	}
	return p.view(p.filter, drivers, dir)
}

// filterLeavingOut adds to an enclosing launch's filter the registered drivers, other than these, that would show a
// platform or take the program down. A loader that takes a folder needs no such help.
func (p *prober) filterLeavingOut(drivers []*platforms.Driver, dir string) filter {
	f := p.filter
	if p.loader.takesFolder() || !p.canFilter() {
		return f
	}
	var hidden []string
	for _, driver := range p.machine.Drivers {
		inTheWay := driver.Outcome.State == platforms.StateOK || crashedOrHung(driver.Outcome)
		if inTheWay && p.alwaysLoads(driver.Library) && !slices.Contains(librariesOf(drivers), driver.Library) {
			hidden = append(hidden, p.paths[driver.Library])
		}
	}
	if hidden == nil {
		return f
	}
	if path := placeFilter(dir); path != "" {
		f.path, f.rule.Hidden = path, slices.Concat(f.rule.Hidden, hidden)
	}
	return f
}

// registeredBut returns the paths of the other drivers that some loader on Windows would open whatever the variables say.
func (p *prober) registeredBut(drivers []*platforms.Driver) (paths []string) {
	for _, e := range p.entries {
		registered := e.Library != "" && e.Defect == "" && !slices.Contains([]platforms.Route{platforms.RouteVariable, platforms.RouteFile, platforms.RoutePrefix}, e.Route)
		if registered && !slices.Contains(librariesOf(drivers), e.Library) && !slices.Contains(paths, p.paths[e.Library]) {
			paths = append(paths, p.paths[e.Library])
		}
	}
	return paths
}

// canFilter reports whether the loader may take the filter. One that is still to be lent to the application may.
func (s *driverScan) canFilter() bool {
	return native.Filter.Exists() && (s.loader.takesFolder() || s.readsFilenames || !s.loader.present())
}

// placeFilter returns the filter's path beside a vendors folder or, if no code may run from there, in the scratch
// folder. It returns "" if neither will do.
func placeFilter(dir string) string {
	path, err := native.Filter.Place(filepath.Dir(dir))
	if err != nil {
		if scratch, err := ScratchDir(); err == nil {
			path, _ = native.Filter.Place(scratch)
		}
	}
	return path
}

// seeThroughFilter has the entries tell what an enclosing launch lets the loader have. The filter itself is no driver.
// A rule counts only while it holds, since the user may have pointed the loader elsewhere.
func (s *driverScan) seeThroughFilter() {
	isOurs := func(e platforms.Entry) bool { return native.IsOurs(e.Name) }
	f := filter{rule: native.RuleIn(s.env), id: s.env.Get(DeviceVariable)}
	f.driver = realPath(f.rule.Device.Driver)
	isOther := func(e platforms.Entry) bool { return e.Read && !sameName(e.Library, f.driver) }
	i := slices.IndexFunc(s.entries, func(e platforms.Entry) bool { return isOurs(e) && e.Read && e.Library != "" })
	switch {
	case f.rule.IsZero():
	case i >= 0:
		f.path, f.driver = s.entries[i].Name, s.addLibraryPath(f.rule.Device.Driver)
		if s.filter = f; s.loader.takesFolder() {
			s.entries[i].Name, s.entries[i].Library = f.rule.Device.Driver, f.driver
		} else { // It sees only the drivers that the loader opens after it.
			s.entries = append(s.entries[:i], slices.DeleteFunc(s.entries[i:], func(e platforms.Entry) bool { return f.hides(e.Library) })...)
		}
	case s.loader.takesFolder() && s.vendorsOverridden && !slices.ContainsFunc(s.entries, isOther):
		s.filter = f
	}
	s.entries = slices.DeleteFunc(s.entries, isOurs)
	maps.DeleteFunc(s.paths, func(library, _ string) bool { return native.IsOurs(library) })
}

// hides reports whether the filter keeps a driver, given by its real path, from the program.
func (f filter) hides(library string) bool {
	return f.rule.Exclusive && (f.driver == "" || !sameName(library, f.driver)) ||
		slices.ContainsFunc(f.rule.Hidden, func(hidden string) bool { return sameName(realPath(hidden), library) })
}

// folder gives a vendors folder that names the filter a name of its own, as launches without it may be running.
func (f filter) folder(dir string) string {
	if f.path != "" {
		return dir + "-filtered"
	}
	return dir
}

// narrows reports whether the filter shows just one of a driver's devices.
func (f filter) narrows(library string) bool {
	return f.path != "" && f.driver != "" && library == f.driver
}

// recordFilter notes that an enclosing launch is why there are so few devices, and keeps the id that a twin has outside.
func (p *prober) recordFilter() {
	m := p.machine
	m.Narrowed = p.filter.rule.Exclusive && len(m.Devices) <= 1 &&
		!slices.ContainsFunc(m.Drivers, func(d platforms.Driver) bool { return d.Outcome.Broken() })
	if m.Narrowed && len(m.Devices) == 1 && p.filter.narrows(m.Devices[0].Driver) {
		m.Devices[0].ID = p.filter.id
	}
}
