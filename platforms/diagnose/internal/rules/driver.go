package rules

import (
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/buildlog"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// unsuitable returns a problem of a driver that is the wrong one for a card.
func unsuitable(v *facts.View, kind *problem.Kind, u *facts.Unit, driver *platforms.Driver) *problem.Problem {
	return ofPair(v, kind, u, driver).Cite("library", driver.Library).CiteOutcome(driver.Outcome)
}

// wrongRelease finds a driver that is older than the card, has dropped it, or has no doubles yet.
func wrongRelease(v *facts.View, c cardDriver) *problem.Problem {
	release, generation := v.ReleaseOf(c.driver), c.unit.Generation
	if c.line.Suits(release, generation, v.WantsDoubles()) {
		return nil
	}
	kind, replace := problem.ReleaseLacksCard, remedy.Replace(c.unit, c.line)
	if generation.Covers(c.line.Family, release) {
		kind = problem.ReleaseLacksFP64
	} else if generation.ExclusionUnconfirmed(c.line.Family, release) {
		kind, replace = problem.ReleaseMayLackCard, remedy.Guess{Remedy: replace}
	}
	p := unsuitable(v, kind, c.unit, c.driver).Try(replace)
	for _, line := range v.LinesThatOffer(c.unit) {
		if line.Family != c.line.Family && v.InstalledFor(c.unit, line) == nil {
			p.Try(remedy.Install{Unit: c.unit, Line: line})
		}
	}
	p.Have, p.Want = release, generation.ReleaseWords(c.line.Family)
	return p
}

func movedToLegacy(v *facts.View, c cardDriver) *problem.Problem {
	if c.line.Library == "" || strings.Contains(c.driver.Library, c.line.Library) || c.line.IsRegular(v.Place()) {
		return nil
	}
	return unsuitable(v, problem.MovedToLegacy, c.unit, c.driver).Try(remedy.Install{Unit: c.unit, Line: c.line})
}

func knownIdleFault(v *facts.View, c cardDriver) *problem.Problem {
	fault := drivertable.FaultOf(drivertable.Observation{
		Family: c.line.Family, Symptom: drivertable.Idle, Release: v.ReleaseOf(c.driver), Kernel: v.System.Kernel, Output: c.driver.Outcome.Output,
	})
	if fault == nil {
		return nil
	}
	p := unsuitable(v, problem.KnownFault, c.unit, c.driver).Try(remedy.KnownFix{Fault: fault})
	p.Fault, p.Log = fault, buildlog.ErrorLines(fault.LineIn(c.driver.Outcome.Output))
	return p
}

// silentDriver is the answer where the right driver is there and no rule explains its silence.
func silentDriver(v *facts.View, c cardDriver, otherLines []*drivertable.Line) *problem.Problem {
	u, driver := c.unit, c.driver
	if v.InContainer() && v.Works(driver.Library) {
		return ofCard(problem.CardNotPassed, u).Try(remedy.ProvideNodes{Family: driver.Family})
	}
	if confined := likelyConfined(v, driver, driver.Outcome); confined != nil && !v.Works(driver.Library) {
		return confined
	}
	p := unsuitable(v, problem.Silent, u, driver)
	if p.Log = buildlog.ErrorLines(driver.Outcome.Output); len(p.Log) > 0 {
		p.Kind = problem.NoDeviceWithLog
	}
	// The distribution's own package covers the card, but a newer one from the maker may have taken its place.
	mayBeTooNew := c.line.Library != "" && !strings.Contains(driver.Library, c.line.Library) &&
		v.ReleaseOf(driver) == "" && !facts.IsSystemLibrary(driver.Library)
	// The table's releases are those of Linux.
	mayBeOlder := u.Generation.Other && u.Card.DeviceID != 0 || v.OS == "linux" && u.Generation.HasMinimum(driver.Family) && v.ReleaseOf(driver) == ""
	update := remedy.Guess{Remedy: remedy.Install{Unit: u, Line: c.line, Update: true}}
	switch {
	case driver.Family == platforms.FamilyNvidia:
		p.Try(remedy.RestartAfterSleep)
	case mayBeTooNew:
		p.Try(remedy.LegacyFromMaker{Unit: u, Line: c.line})
	case mayBeOlder:
		p.Kind, p.Want = problem.MayBeOlder, u.Generation.ReleaseWords(driver.Family)
		p.Try(update)
	}
	for _, line := range otherLines {
		if other := v.InstalledFor(u, line); other == nil || v.SwitchUntried(u, line, other) {
			p.Try(remedy.MoveTo(v, u, line))
		}
	}
	if driver.Family != platforms.FamilyNvidia && !mayBeTooNew && !mayBeOlder {
		p.Try(update)
	}
	if u.Card.KernelDriver == "radeon" && u.Generation.Mesa == "radeonsi" && !v.InContainer() {
		p.Try(remedy.MoveToAmdgpu)
	}
	return p
}

// missingDriver is the answer for a card whose best driver is not installed.
func missingDriver(v *facts.View, u *facts.Unit, lines []*drivertable.Line) (cause *problem.Problem, related []*problem.Problem) {
	best := lines[0]
	var remedies []remedy.Remedy
	for _, line := range lines {
		if v.InstalledFor(u, line) == nil {
			remedies = append(remedies, remedy.Install{Unit: u, Line: line})
		}
	}
	// The driver will be no use while the device file is out of reach.
	access := closedNode(v, u, best.Family)
	if access == nil && v.InContainer() && best.Family != platforms.FamilyNvidia {
		access = absentNode(v, cardDriver{unit: u, line: best})
	}
	if access != nil {
		access.Secondary, related = true, append(related, access)
		remedies[0] = remedy.Both{First: remedies[0], Second: access.Remedies[0]}
	}
	for _, family := range drivertable.Families(u.Card) {
		row := families.Of(family)
		if drivers := v.Installed(family); len(drivers) > 0 && family != best.Family && row.Vendor != 0 && !row.Abandoned {
			return unsuitable(v, problem.WrongDriver, u, drivers[0]).Try(remedies...), related
		}
	}
	for _, e := range v.Entries {
		if !facts.ValidEntry(e) && facts.FamilyOfEntry(e) == best.Family && v.Accepts(manifest.GPU) {
			related = append(related, badEntry(v, e).WithImpact(problem.Suspect))
		}
	}
	cause = whatIsMissing(v, u, lines).HarmlessIf(v.InContainer() && v.HasGPU())
	if cause.Kind == problem.OnlyInSystemFolder {
		return cause.Try(unsetFolder(v)), related
	}
	return cause.Try(remedies...), related
}

func whatIsMissing(v *facts.View, u *facts.Unit, lines []*drivertable.Line) *problem.Problem {
	p, best := ofCard(problem.DriverMissing, u), lines[0]
	switch nvidia := best.Family == platforms.FamilyNvidia; {
	case v.InSystemFolder(best.Family):
		p.Kind, p.Name = problem.OnlyInSystemFolder, v.FolderVariable()
	case v.FolderVariable() != "":
		p.Kind, p.Name = problem.NotInFolder, v.FolderVariable()
	case v.OS == "windows" && u.Card.DriverVersion != "":
		p.Kind, p.Have = problem.OnlyDisplayDriver, u.Card.DriverVersion
	case nvidia && v.InContainer():
		p.Kind = problem.NotInContainer
	case nvidia && u.Card.KernelDriver == "nouveau":
		p.Kind = problem.OnlyNouveau
	case nvidia && v.NvidiaModuleServes(u):
		p.Kind = problem.OnlyModule
	case slices.ContainsFunc(lines, func(l *drivertable.Line) bool { return v.InstalledFor(u, l) != nil }):
		p.Kind, p.Want = problem.BestDriverMissing, best.Title
	}
	return p
}
