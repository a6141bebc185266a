package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// Unit is a card with its devices under each driver, or a device that has no card.
type Unit struct {
	// Name is its name alone, and Title adds its PCI address if it has one.
	Name, Title string
	// Card is the zero Card for a device that has none.
	Card platforms.Card
	// Generation is nil for unknown hardware, and for devices that are not GPUs.
	Generation *drivertable.Generation
	// Devices has the one that comes closest to the needs first.
	Devices []*platforms.Device
}

// Integrated reports whether the card is known to be the one in the processor.
func (u *Unit) Integrated() bool {
	return u.Card.VendorID == platforms.VendorIntel && strings.HasSuffix(u.Card.Address, "00:02.0")
}

func (u *Unit) hasAddress() bool { return u.Card.PCI && strings.Count(u.Card.Address, ":") == 2 }

// Describe lists a card's ids, generation and kernel driver, as evidence.
func (u *Unit) Describe() string {
	var parts []string
	if u.Card.DeviceID != 0 {
		parts = append(parts, fmt.Sprintf("%04x:%04x", u.Card.VendorID, u.Card.DeviceID))
	}
	if u.Generation != nil && !u.Generation.Other {
		parts = append(parts, u.Generation.Name)
	}
	if u.Card.KernelDriver != "" {
		parts = append(parts, "on "+strings.TrimSpace(u.Card.KernelDriver+" "+u.Card.DriverVersion))
	}
	return strings.Join(parts, ", ")
}

func unitOfCard(card platforms.Card) *Unit {
	u := &Unit{Card: card, Generation: drivertable.OfCard(card), Name: card.Name}
	if u.Name == "" && u.Generation != nil {
		u.Name = u.Generation.Name
	}
	u.Name = cmp.Or(u.Name, card.Compatible, fmt.Sprintf("Display adapter %04x:%04x", card.VendorID, card.DeviceID))
	u.Title = u.Name
	return u
}

func (v *View) units() (gpus, others []*Unit) {
	for _, card := range v.Hardware.Cards {
		if u := unitOfCard(card); u.Generation == nil || !u.Generation.Ignore {
			gpus = append(gpus, u)
		}
	}
	// Devices that name their card go first, so that the rest can have the cards that are left.
	var unmatched []*platforms.Device
	for i := range v.Devices {
		d := &v.Devices[i]
		if at := slices.IndexFunc(gpus, func(u *Unit) bool { return d.Card != "" && u.Card.Address == d.Card }); at >= 0 {
			gpus[at].Devices = append(gpus[at].Devices, d)
		} else {
			unmatched = append(unmatched, d)
		}
	}
	for _, d := range unmatched {
		if u := likeliestCard(gpus, d); u != nil {
			u.Devices = append(u.Devices, d)
		} else {
			others = append(others, v.unitOfDevice(d))
		}
	}
	var discrete, integrated []*Unit
	for _, u := range gpus {
		if len(u.Devices) > 0 && (u.Card.Name == "" || u.Generation != nil && u.Name == u.Generation.Name) {
			u.Name = deviceName(u.Devices[0])
		}
		if u.Title = u.Name; u.hasAddress() {
			u.Title += " (PCI " + u.Card.Address + ")"
		}
		slices.SortStableFunc(u.Devices, func(a, b *platforms.Device) int { return cmp.Compare(v.distance(a), v.distance(b)) })
		if u.Integrated() {
			integrated = append(integrated, u)
		} else {
			discrete = append(discrete, u)
		}
	}
	return slices.Concat(discrete, integrated, v.impliedGPUs(gpus)), others
}

// distance ranks a device by its flaws, the worst flaw weighing most. Zero is best.
func (v *View) distance(d *platforms.Device) (distance int) {
	fit := d.Meets(v.Needs)
	for _, flaw := range []bool{len(fit.Unmet) > 0, !d.Usable(), !fit.OK(), !v.Sees(d) || fit.Switched, KnownBadFault(v.Machine, d) != nil} {
		if distance *= 2; flaw {
			distance++
		}
	}
	return distance
}

// likeliestCard finds a card for a GPU that no address ties to one, so that neither of two identical cards is said to
// lack a driver.
func likeliestCard(gpus []*Unit, d *platforms.Device) (found *Unit) {
	if d.Type() != manifest.GPU || d.Simulator() || len(gpus) == 0 {
		return nil
	}
	vendor, generation := cmp.Or(drivertable.VendorOf(d), families.Of(d.Family).Vendor), drivertable.OfDevice(d)
	for _, u := range gpus {
		taken := slices.ContainsFunc(u.Devices, func(other *platforms.Device) bool { return other.Driver == d.Driver })
		if d.PCI != "" && u.hasAddress() && !d.MayBeAt(u.Card) {
			continue
		}
		if vendor != 0 && u.Card.VendorID == vendor && !taken && (found == nil || u.Generation.Is(generation) && !found.Generation.Is(generation)) {
			found = u
		}
	}
	return found
}

// impliedGPUs returns an NVIDIA GPU that no scan shows but whose driver is there, as in WSL2 and gVisor.
func (v *View) impliedGPUs(gpus []*Unit) []*Unit {
	traces := v.Hardware.NvidiaModule != "" || v.Node("/dev/nvidiactl") != nil ||
		slices.ContainsFunc(v.Hardware.WSLLibraries, func(name string) bool { return strings.HasPrefix(name, "libcuda.so") })
	if !traces || slices.ContainsFunc(gpus, func(u *Unit) bool { return u.Card.VendorID == platforms.VendorNvidia }) ||
		v.HasDevice(func(d *platforms.Device) bool { return drivertable.VendorOf(d) == platforms.VendorNvidia }) {
		return nil
	}
	return []*Unit{unitOfCard(platforms.Card{VendorID: platforms.VendorNvidia, KernelDriverUnknown: true})}
}

func (v *View) unitOfDevice(d *platforms.Device) *Unit {
	u := &Unit{Name: deviceName(d), Devices: []*platforms.Device{d}}
	if d.Type() == manifest.GPU && !d.Simulator() {
		u.Generation = drivertable.OfDevice(d)
	}
	address := ""
	switch {
	case v.HasDevice(func(other *platforms.Device) bool { return other.ID != d.ID && deviceName(other) == u.Name }):
		u.Name += " (" + d.ID + ")"
	case d.PCI != "":
		address = " (PCI " + d.PCI + ")"
	case d.Family == platforms.FamilyPoCL:
		u.Name += " (PoCL)"
	}
	u.Title = u.Name + address
	return u
}

// deviceName returns a device's name without trade marks and Mesa's list of versions.
func deviceName(d *platforms.Device) string {
	name := strings.NewReplacer("(R)", "", "(TM)", "", "(tm)", "").Replace(cmp.Or(d.Board, d.Name, d.ID))
	name, _, _ = strings.Cut(name, " (")
	return strings.Join(strings.Fields(name), " ")
}

// KnownBadFault returns what is known to be wrong with a device's driver even when it works, or nil.
func KnownBadFault(m *platforms.Machine, d *platforms.Device) *drivertable.Fault {
	return drivertable.FaultOf(drivertable.Observation{
		Family: d.Family, Release: d.DriverVersion, Kernel: m.System.Kernel,
		Generation: func() *drivertable.Generation {
			if i := slices.IndexFunc(m.Hardware.Cards, func(c platforms.Card) bool { return c.Address == d.Card }); i >= 0 {
				return drivertable.OfCard(m.Hardware.Cards[i])
			}
			return drivertable.OfDevice(d)
		},
	})
}

// LinesThatOffer returns the drivers with which a card might meet the needs, best first.
func (v *View) LinesThatOffer(u *Unit) []*drivertable.Line {
	return slices.DeleteFunc(u.Generation.Lines(v.OS), func(l *drivertable.Line) bool { return !v.MightMeet(l) })
}

// MightMeet reports whether a driver is still maintained, and could meet the needs on the right hardware.
func (v *View) MightMeet(line *drivertable.Line) bool {
	needs := *v.Needs
	needs.Double = new(v.WantsDoubles())
	return !families.Of(line.Family).Abandoned && line.Offers(&needs) && !v.Denies(line.Family)
}

// CPULine returns the CPU driver that is advised on this system.
func (v *View) CPULine() *drivertable.Line {
	if v.OS == "windows" {
		return drivertable.LineOf(drivertable.LineIntelCPU)
	}
	return drivertable.LineOf(drivertable.LinePoCL)
}

// CPUDriverMightMeet reports whether the needs allow a CPU, and ask nothing that its driver is known to lack.
func (v *View) CPUDriverMightMeet() bool { return v.Accepts(manifest.CPU) && v.MightMeet(v.CPULine()) }

// ReservedForVM reports whether the card is reserved for a virtual machine.
func (u *Unit) ReservedForVM() bool {
	return u.Card.KernelDriver == "vfio-pci" || u.Card.KernelDriver == "pci-stub"
}

// LineOf returns the line through which a family of drivers serves the card on a system, or nil.
func (u *Unit) LineOf(family platforms.Family, os string) *drivertable.Line {
	if u.Generation != nil {
		for _, line := range u.Generation.Lines(os) {
			if line.Family == family {
				return line
			}
		}
	}
	return nil
}

// MayBeOn reports whether a device is one of a unit's or, having no card, may be the same GPU under another driver.
func (v *View) MayBeOn(u *Unit, d *platforms.Device) bool {
	unmatched := slices.ContainsFunc(v.Others, func(other *Unit) bool { return other.Devices[0] == d })
	return slices.Contains(u.Devices, d) || unmatched && len(u.Devices) > 0 && drivertable.VendorOf(d) == drivertable.VendorOf(u.Devices[0])
}

// SharingDriver returns the other cards that depend on what installing a line for a card would replace.
// NVIDIA's driver has one kernel module for all its cards, and keeps nouveau from loading.
func (v *View) SharingDriver(u *Unit, line *drivertable.Line) []*Unit {
	return slices.DeleteFunc(slices.Clone(v.GPUs), func(other *Unit) bool {
		onModule := line.Family == platforms.FamilyNvidia && (other.Card.KernelDriver == "nvidia" || other.Card.KernelDriver == "nouveau")
		served := slices.ContainsFunc(other.Devices, func(d *platforms.Device) bool {
			own := other.LineOf(d.Family, v.OS)
			apart := own != nil && own.Library != "" && strings.Contains(d.Driver, own.Library)
			return d.Family == line.Family && d.Usable() && !apart
		})
		return other == u || other.Generation == nil || line.Library != "" || !onModule && !served
	})
}
