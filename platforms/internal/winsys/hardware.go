package winsys

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// System describes the release of Windows.
func (f *Facts) System() platforms.System {
	const firstBuildOf11 = 22000
	major, minor, build := f.Version[0], f.Version[1], f.Version[2]
	name := "Windows"
	switch {
	case f.Server:
		name += " Server"
	case major == 10 && build >= firstBuildOf11:
		name += " 11"
	case major == 10:
		name += " 10"
	}
	return platforms.System{Name: name, Kernel: fmt.Sprintf("%d.%d.%d", major, minor, build), Elevated: f.Elevated}
}

// Hardware returns the graphics cards. Remote, virtual and USB displays are in the same class, and are left out.
func (f *Facts) Hardware() platforms.Hardware {
	if f.DevicesError != "" {
		return platforms.Hardware{Unreadable: []string{"the list of cards: " + f.DevicesError}}
	}
	hardware := platforms.Hardware{Scanned: true}
	for _, device := range f.Devices {
		if card, isCard := device.card(); isCard {
			hardware.Cards = append(hardware.Cards, card)
		}
	}
	slices.SortStableFunc(hardware.Cards, func(a, b platforms.Card) int { return cmp.Compare(a.Address, b.Address) })
	return hardware
}

func (d Device) card() (card platforms.Card, isCard bool) {
	card = platforms.Card{
		Address: d.ID, Name: d.Name, KernelDriver: d.Service, DriverVersion: d.DriverVersion, DriverDate: day(d.DriverDate), DriverInstalled: d.Installed,
		BasicDisplay: strings.EqualFold(d.Service, "BasicDisplay"),
		AwaitsReboot: d.awaitsReboot() || slices.ContainsFunc(d.Components, Device.awaitsReboot),
	}
	if !card.AwaitsReboot {
		card.Problem = d.Problem
	}
	id := strings.ToUpper(d.ID)
	if _, err := fmt.Sscanf(id, `PCI\VEN_%4X&DEV_%4X`, &card.VendorID, &card.DeviceID); err != nil {
		card.VendorID = 0
		return card, strings.HasPrefix(id, `ACPI\`) // A GPU that is part of an Arm chip.
	}
	card.PCI = true
	if d.Bus != nil && d.Slot != nil {
		card.Address = fmt.Sprintf("%04x:%02x:%02x.%x", *d.Bus>>8, *d.Bus&0xff, *d.Slot>>16, *d.Slot&0xffff)
	}
	if card.BasicDisplay || d.Service == "" {
		// The name and the version are those of Microsoft's fallback driver, and say nothing of the card.
		card.DriverVersion, card.DriverDate, card.DriverInstalled = "", "", ""
		card.Name = cmp.Or(drivertable.CardName(card.VendorID, card.DeviceID), fmt.Sprintf("Display device %04x:%04x", card.VendorID, card.DeviceID))
	}
	return card, card.VendorID != 0
}
