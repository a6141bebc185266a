// Package selection foretells which device some software takes, by the rules in its profile, and writes the
// selectors that give it another.
package selection

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Listing is what a loader shows: its platforms in order, with those that have no device.
type Listing []Platform

// Platform is one platform of a Listing.
type Platform struct {
	Name, Vendor string
	Devices      []*platforms.Device
}

// Plain returns what software with these needs is shown when it is started with no help.
func Plain(m *platforms.Machine, needs *manifest.Needs) Listing {
	return listWhere(m, func(d *platforms.Device) bool { return m.Sees(d, needs) }, true)
}

// Healthy returns, in no sure order, what a launch would show.
func Healthy(m *platforms.Machine) Listing {
	return listWhere(m, func(d *platforms.Device) bool { return d.Usable() && !d.Simulator() && d.Barrier == "" }, false)
}

func listWhere(m *platforms.Machine, shown func(*platforms.Device) bool, withEmpty bool) (l Listing) {
	var rest []*platforms.Device
	for i := range m.Devices {
		if shown(&m.Devices[i]) {
			rest = append(rest, &m.Devices[i])
		}
	}
	add := func(p platforms.Platform) {
		listed := Platform{Name: p.Name, Vendor: p.Vendor}
		rest = slices.DeleteFunc(rest, func(d *platforms.Device) bool {
			if belongs(d, p) {
				listed.Devices = append(listed.Devices, d)
			}
			return belongs(d, p)
		})
		if listed.Devices != nil || p.Visible && withEmpty {
			l = append(l, listed)
		}
	}
	for _, p := range m.Platforms {
		add(p)
	}
	for len(rest) > 0 { // A machine file need not list platforms.
		add(platformOf(m, rest[0]))
	}
	return l
}

// Measured returns the listing in which a loader was seen to give the devices these positions.
func Measured(m *platforms.Machine, positions map[string]probe.Position) (l Listing) {
	for id, at := range positions {
		d := m.Device(id)
		if d == nil {
			continue
		}
		for len(l) <= at.Platform {
			l = append(l, Platform{})
		}
		p := &l[at.Platform]
		p.Name, p.Vendor, p.Devices = d.Platform, platformOf(m, d).Vendor, append(p.Devices, d)
		slices.SortFunc(p.Devices, func(a, b *platforms.Device) int { return positions[a.ID].Device - positions[b.ID].Device })
	}
	return l
}

func belongs(d *platforms.Device, p platforms.Platform) bool {
	return d.Platform == p.Name && d.Driver == p.Driver
}

func platformOf(m *platforms.Machine, d *platforms.Device) platforms.Platform {
	if i := slices.IndexFunc(m.Platforms, func(p platforms.Platform) bool { return belongs(d, p) }); i >= 0 {
		return m.Platforms[i]
	}
	return platforms.Platform{Name: d.Platform, Vendor: d.Vendor, Driver: d.Driver}
}

// Devices returns every device, in order.
func (l Listing) Devices() (all []*platforms.Device) {
	for _, p := range l {
		all = append(all, p.Devices...)
	}
	return all
}

// platformIndex returns the number of a device's platform, or -1.
func (l Listing) platformIndex(d *platforms.Device) int {
	return slices.IndexFunc(l, func(p Platform) bool { return slices.Contains(p.Devices, d) })
}

func where(devices []*platforms.Device, keep func(*platforms.Device) bool) []*platforms.Device {
	return slices.DeleteFunc(slices.Clone(devices), func(d *platforms.Device) bool { return !keep(d) })
}
