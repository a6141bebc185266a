package platforms

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// PCI vendor ids.
const (
	VendorNvidia uint32 = 0x10de
	VendorAMD    uint32 = 0x1002
	VendorIntel  uint32 = 0x8086
)

// FamilyOf recognises a driver by its platform's name or, failing that, by its library. Either may be empty.
func FamilyOf(platform, library string) Family {
	file := library[strings.LastIndexAny(library, `/\`)+1:]
	return Family(cmp.Or(families.Recognise(platform, file), slug(platform, 2)))
}

// Title returns a known family's name for people, such as "Intel's GPU driver", or "".
func (f Family) Title() string { return families.Of(f).Name }

// Identify fills in what follows from the gathered facts: each driver's family, and each device's family,
// card and id. It keeps values that are already set, and drops variables that the driver table does not name.
//
// An id is the family and the PCI address, as in nvidia-01:00.0. A device with no address has its name in that place.
// A driver that is not the system's adds its origin, as in pocl-cpu-env, and twins are numbered from 2: pocl-cpu-2.
func (m *Machine) Identify() {
	// Earlier releases recorded variables by the beginnings of their names, and so some that hold secrets.
	maps.DeleteFunc(m.Env, func(name, _ string) bool { return !families.IsRecorded(name) })
	for i := range m.Platforms {
		p := &m.Platforms[i]
		p.Family = cmp.Or(p.Family, FamilyOf(p.Name, p.Driver))
		if driver := m.Driver(p.Driver); driver != nil {
			driver.Family = cmp.Or(driver.Family, p.Family)
		}
	}
	for i := range m.Drivers {
		m.Drivers[i].Family = cmp.Or(m.Drivers[i].Family, FamilyOf("", m.Drivers[i].Library))
	}
	taken := map[string]bool{}
	for i := range m.Devices {
		d := &m.Devices[i]
		d.Family = cmp.Or(d.Family, FamilyOf(d.Platform, d.Driver))
		if d.Family == FamilyIntelCPU && d.Type() == manifest.GPU {
			d.Family = FamilyIntel // Intel's older drivers had one platform for both.
		}
		taken[d.ID] = true
	}
	m.matchCards()
	for _, d := range m.devicesByLibrary() {
		if d.ID != "" {
			continue
		}
		stem := d.baseID()
		if driver := m.Driver(d.Driver); driver != nil && driver.Origin != "" {
			stem += "-" + string(driver.Origin)
		}
		d.ID = freeID(stem, taken)
	}
}

// DeviceByVersion1ID returns the device that an id of version 1 names, or nil. Such ids had no origin in them, and
// numbered the devices of all drivers together.
func (m *Machine) DeviceByVersion1ID(id string) *Device {
	taken := map[string]bool{}
	for _, d := range m.devicesByLibrary() {
		if freeID(d.baseID(), taken) == id {
			return d
		}
	}
	return nil
}

// devicesByLibrary returns the devices in an order that does not depend on the loader.
func (m *Machine) devicesByLibrary() []*Device {
	devices := make([]*Device, len(m.Devices))
	for i := range m.Devices {
		devices[i] = &m.Devices[i]
	}
	slices.SortStableFunc(devices, func(a, b *Device) int { return cmp.Compare(a.Driver, b.Driver) })
	return devices
}

// freeID numbers an id if it is taken, and takes the result.
func freeID(stem string, taken map[string]bool) string {
	id := stem
	for ordinal := 2; taken[id]; ordinal++ {
		id = fmt.Sprintf("%s-%d", stem, ordinal)
	}
	taken[id] = true
	return id
}

func (d *Device) baseID() string { return cmp.Or(string(d.Family), "opencl") + "-" + d.idStem() }

func (d *Device) idStem() string {
	// A newer driver may start to report the address that was only inferred before; the id must not change then.
	if address := cmp.Or(d.PCI, d.Card); isPCIAddress(address) {
		return strings.TrimPrefix(address, "0000:")
	}
	if d.Type() == manifest.CPU {
		return "cpu" // PoCL renames its CPU device from release to release.
	}
	// Mesa adds its LLVM and kernel versions in brackets.
	name, _, _ := strings.Cut(d.Name, " (")
	name = strings.TrimPrefix(slug(name, 8), string(d.Family)+"-")
	return cmp.Or(name, "device")
}

func isPCIAddress(address string) bool {
	return strings.Count(address, ":") == 2 && strings.Trim(address, "0123456789abcdef:.") == ""
}

// slug returns the first words of a name in lower case, joined by hyphens.
func slug(name string, most int) string {
	name = strings.NewReplacer("(r)", " ", "(tm)", " ").Replace(strings.ToLower(name))
	words := strings.FieldsFunc(name, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.Join(words[:min(most, len(words))], "-")
}

// matchCards sets each GPU's Card: by PCI address or, if the driver reports none, when only one card matches.
func (m *Machine) matchCards() {
	for i := range m.Devices {
		d := &m.Devices[i]
		if d.Card != "" || d.Type() != manifest.GPU || d.Simulator() {
			continue
		}
		matches := slices.DeleteFunc(slices.Clone(m.Hardware.Cards), func(card Card) bool { return !d.couldBe(card) })
		if len(matches) == 0 {
			matches = slices.DeleteFunc(slices.Clone(m.Hardware.Cards), func(card Card) bool { return !d.MayBeAt(card) })
		}
		if len(matches) == 1 {
			d.Card = matches[0].Address
		}
	}
}

// MayBeAt reports whether the device's address could be a card's in another PCI domain. Older drivers, and AMD's,
// tell no domain, and 0 is assumed.
func (d *Device) MayBeAt(card Card) bool {
	_, place, _ := strings.Cut(card.Address, ":")
	return d.PCI == "0000:"+place && (d.VendorID == 0 || d.VendorID == card.VendorID)
}

func (d *Device) couldBe(card Card) bool {
	switch {
	case d.PCI != "" && isPCIAddress(card.Address):
		return d.PCI == card.Address
	case card.PCI:
		return card.VendorID == d.VendorID && (d.DeviceID == 0 || d.DeviceID == card.DeviceID)
	}
	return d.PCI == "" && d.VendorID != VendorNvidia && d.VendorID != VendorAMD && d.VendorID != VendorIntel
}

// IsDriverVariable reports whether a variable may change what loaders and drivers do.
func IsDriverVariable(name string) bool { return families.IsWatched(name) }
