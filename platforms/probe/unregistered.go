package probe

import (
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// findUnregistered loads the well-known drivers that are on disk, that no entry leads to, and that could help.
func (p *prober) findUnregistered() {
	m := p.machine
	if slices.ContainsFunc(m.Hardware.Cards, func(card platforms.Card) bool { return card.AwaitsReboot }) {
		return // Windows is between two drivers, and will register the new one itself.
	}
	for _, known := range families.All() {
		family, name := platforms.Family(known.ID), known.Files[runtime.GOOS]
		if name == "" {
			continue
		}
		registered := slices.ContainsFunc(m.Drivers, func(d platforms.Driver) bool { return d.Family == family })
		wanted := p.couldHelp(family)
		if registered || !wanted && !known.VendorOnly {
			continue
		}
		library := p.addLibraryPath(p.findAnywhere(name))
		if library == "" || m.Driver(library) != nil || p.filter.hides(library) {
			continue
		}
		p.addDriver(library)
		t := p.alone[library]()
		// Keep a library with no device only if it is meant for a card here, so that the user is not told to install
		// it. If the user chose the vendors folder, it may have been left out on purpose.
		if len(t.Devices) == 0 && (!wanted || p.vendorsOverridden && !known.VendorOnly) {
			m.Drivers = m.Drivers[:len(m.Drivers)-1]
			continue
		}
		m.Driver(library).Outcome = withMissingLibrary(t.Outcome, library)
		p.addListing(t, false)
		p.record(platforms.GuessUnregistered, []string{library}, nil, t, len(t.Devices) > 0)
	}
}

// couldHelp reports whether a driver of the family could add a device: for a card that has none or, for a CPU driver,
// on a machine with no device at all, unless the user chose the vendors folder.
func (p *prober) couldHelp(family platforms.Family) bool {
	if families.Of(family).Serves == families.CPU {
		return !p.vendorsOverridden && !p.anyUsable()
	}
	return slices.ContainsFunc(p.unservedCards(), func(card platforms.Card) bool {
		return slices.Contains(drivertable.Families(card), family)
	})
}

// unservedCards returns the cards that no driver serves, or only an abandoned one.
func (p *prober) unservedCards() []platforms.Card {
	return p.cardsWhere(false, func(d platforms.Device) bool {
		return d.Usable() && !families.Of(d.Family).Abandoned
	})
}

// cardsWhere returns the cards that have, or that lack, a device of some kind.
func (p *prober) cardsWhere(have bool, kind func(platforms.Device) bool) (cards []platforms.Card) {
	// Identify a copy, as the real ids cannot be assigned until every device is known.
	joined := platforms.Machine{Hardware: p.machine.Hardware, Devices: slices.Clone(p.machine.Devices)}
	joined.Identify()
	for _, card := range joined.Hardware.Cards {
		if have == slices.ContainsFunc(joined.Devices, func(d platforms.Device) bool { return d.Card == card.Address && kind(d) }) {
			cards = append(cards, card)
		}
	}
	return cards
}

func (p *prober) anyUsable() bool {
	return slices.ContainsFunc(p.machine.Devices, func(d platforms.Device) bool { return d.Usable() && !d.Simulator() })
}

// lacksHardware reports whether the family is one vendor's, and that vendor has no card here.
func (p *prober) lacksHardware(family platforms.Family) bool {
	vendor := families.Of(family).Vendor
	return vendor != 0 && !slices.ContainsFunc(p.machine.Hardware.Cards, func(c platforms.Card) bool { return c.VendorID == vendor })
}

// record keeps an experiment, so that a diagnosis can be made from the machine's facts alone.
func (p *prober) record(guess platforms.Guess, drivers []string, env map[string]string, t *childResult, helped bool) {
	experiment := platforms.Experiment{Guess: guess, Drivers: drivers, Env: env, Outcome: t.Outcome, Helped: helped}
	for _, device := range t.Devices {
		experiment.Devices = append(experiment.Devices, device.Facts.Name)
		if test := t.tests[device.Key]; test.Broken() {
			experiment.Outcome = test
		}
	}
	p.machine.Experiments = append(p.machine.Experiments, experiment)
}
