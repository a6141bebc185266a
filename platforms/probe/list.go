package probe

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/clresolve/clresolve/platforms"
)

// listThroughLoader learns what the application sees, and tests those devices in the same child.
func (p *prober) listThroughLoader() {
	m := p.machine
	m.Loader = platforms.Loader{Path: p.loader.path, Own: p.loader.own, LinkedIn: p.loader.linkedIn, Vendors: p.vendors}
	if p.loader.own {
		m.Loader.SystemAPI = exportedLevel(systemLoader(p.linker))
	}
	if !p.loader.present() {
		m.Loader.Outcome.State = platforms.StateMissing
		if i := slices.IndexFunc(p.options.Packages, func(pkg Package) bool { return pkg.Loader != "" }); i >= 0 {
			m.Loader.LentAPI = exportedLevel(p.options.Packages[i].Loader)
		}
		return
	}
	t := p.raceLoader()
	m.Loader.Outcome, m.Loader.API = withMissingLibrary(t.Outcome, p.loader.path), t.loader.API
	m.Loader.Name, m.Loader.Vendor, m.Loader.Version = t.loader.Name, t.loader.Vendor, t.loader.Version
	if m.Loader.Outcome.State == platforms.StateDeclined {
		m.Loader.Outcome.State = platforms.StateOK // It works, and has nothing to show.
	}
	for _, platform := range t.Platforms {
		if platform.Driver == "" {
			continue
		}
		if m.Driver(platform.Driver) == nil {
			p.addUnscannedDriver(platform.Driver)
		}
		driver := m.Driver(platform.Driver)
		driver.Visible, driver.Outcome = true, platforms.Outcome{State: platforms.StateOK}
	}
	p.addListing(t, true)
}

// raceLoader runs the loader's child. Drivers that it will probably leave out are started alone at once, and all
// the others when it stalls, so that a hung driver costs one deadline and not two.
func (p *prober) raceLoader() *childResult {
	ctx, giveUp := context.WithCancel(p.ctx)
	defer giveUp()
	listed := make(chan struct{})
	markListed := sync.OnceFunc(func() { close(listed) })
	defer markListed()
	for _, driver := range p.machine.Drivers {
		alone, loaded, delay := p.alone[driver.Library], p.loads(driver.Library), min(time.Second, p.options.Timeout/4)
		// Clover lists its platform even with no card, and loading it twice would be costly.
		if !loaded || p.lacksHardware(driver.Family) && driver.Family != platforms.FamilyClover && !p.passesOver(driver.Family) {
			p.children.Go(func() { alone() })
		}
		p.children.Go(func() {
			select {
			case <-listed:
			case <-time.After(delay):
				if loaded && alone().Outcome.State == platforms.StateHung && !isClosed(listed) {
					giveUp()
				}
			}
		})
	}
	j, limits := p.loaderJob(nil), p.loaderDeadline(len(p.machine.Drivers))
	j.Test, limits.onListed = !p.options.Quick, markListed
	t := p.run(ctx, j, limits)
	if ctx.Err() != nil && t.Outcome.State == platforms.StateHung {
		t.Outcome.Detail = "no answer within " + p.options.Timeout.String()
	}
	return t
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// addUnscannedDriver records a driver that the loader found and the scan did not, as through the loader's run path.
func (p *prober) addUnscannedDriver(library string) {
	p.addDriver(p.addLibraryPath(library))
	for i, entry := range p.entries {
		if entry.Read && entry.Library == "" && realPath(filepath.Join(filepath.Dir(library), entry.Name)) == library {
			p.entries[i].Library, p.entries[i].FoundAt, p.entries[i].Detail = library, "", ""
		}
	}
}

// passesOver reports whether to leave unasked why a driver showed nothing. A quick look does, where it has no card to drive.
func (p *prober) passesOver(family platforms.Family) bool {
	return p.options.Quick && p.machine.Hardware.Scanned && p.lacksHardware(family)
}

// listRemainingAlone loads, without the loader, each driver that the loader did not list.
func (p *prober) listRemainingAlone() {
	var rest []*platforms.Driver
	for i := range p.machine.Drivers {
		driver := &p.machine.Drivers[i]
		if !driver.Visible && len(p.machine.Devices) > 0 && p.loads(driver.Library) && p.passesOver(driver.Family) {
			driver.Outcome.State = platforms.StateDeclined
		} else if !driver.Visible {
			alone := p.alone[driver.Library]
			p.children.Go(func() { alone() })
			rest = append(rest, driver)
		}
	}
	for _, driver := range rest {
		t := p.alone[driver.Library]()
		driver.Outcome = withMissingLibrary(t.Outcome, driver.Library)
		p.addListing(t, false)
	}
}

// addListing adds a child's platforms and devices to the machine.
func (p *prober) addListing(t *childResult, visible bool) {
	m := p.machine
	for _, platform := range t.Platforms {
		platform.Visible = visible
		m.Platforms = append(m.Platforms, platform)
		if driver := m.Driver(platform.Driver); driver != nil {
			driver.Family = platforms.FamilyOf(platform.Name, platform.Driver)
		}
	}
	for _, listed := range t.Devices {
		listed.Facts.Visible, listed.Facts.Selftest = visible, t.tests[listed.Key]
		m.Devices = append(m.Devices, listed.Facts)
	}
}
