// Package rules finds a machine's problems. A rule is a function of the facts alone. Each link of the chain from the
// hardware to the kernel has a file, and the lists below put the rules in order.
//
// To add a rule, write its function, name it in one of these lists, and give its kind a row in package problem.
package rules

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// machineRules each look at the whole machine.
var machineRules = []func(*facts.View) []*problem.Problem{
	PastedMessages, loaderFailures, oldLoader, stuckCallers, badEntries, repeatedEntries, badLibraries, eachUnit,
	narrowLaunch, replacedFolder, maskedDrivers, confinedCPUDrivers, secondDrivers, pastCrashes, blockedServices, confinedServices, staleFlatpak, sandboxesWithoutGPU,
}

// cardRules say why a card could have no device whatever was installed. The first to find a problem decides.
var cardRules = []func(*facts.View, *facts.Unit) *problem.Problem{
	withheldCard, reservedForVM, unknownCard, lacksDoubles, notOnMacOS, tooOld,
}

// systemRules say why the system lets no driver use a card, given the best driver for it.
var systemRules = []func(*facts.View, *facts.Unit, *drivertable.Line) *problem.Problem{
	stoppedByWindows, nvidiaUnderWSL, conflictingCard,
}

// idleRules say why an installed driver shows no device for a card. The first to find a problem decides.
var idleRules = []func(*facts.View, cardDriver) *problem.Problem{
	brokenLibrary, wrongRelease, noKernelDriver, wrongNvidiaModule, absentNode, maskedCard, missingPart,
	notEnabled, movedToLegacy, knownIdleFault,
}

// cardDriver is a card with an installed driver of a line that could serve it.
type cardDriver struct {
	unit   *facts.Unit
	line   *drivertable.Line
	driver *platforms.Driver
}

// Find applies the rules. Several may find the same problem, each with its own impact.
func Find(v *facts.View) (found []*problem.Problem) {
	for _, rule := range machineRules {
		found = append(found, nonNil(rule(v)...)...)
	}
	found = withLoss(v, found)
	return append(found, unexplained(v, found)...)
}

// eachUnit follows the chain for each card and each other device.
func eachUnit(v *facts.View) (found []*problem.Problem) {
	for _, u := range slices.Concat(v.GPUs, v.Others) {
		if len(u.Devices) > 0 {
			found = append(found, listedUnit(v, u)...)
			continue
		}
		cause, related := cardWithoutDevice(v, u)
		cause.Cite("card", u.Describe()).Explains = u
		if v.Accepts(manifest.GPU) {
			cause.WithImpact(problem.Suspect)
		}
		found = append(append(found, cause), related...)
	}
	return found
}

// cardWithoutDevice returns why a card has no OpenCL device at all, and what else stands in the way of one.
func cardWithoutDevice(v *facts.View, u *facts.Unit) (cause *problem.Problem, related []*problem.Problem) {
	for _, rule := range cardRules {
		if p := rule(v, u); p != nil {
			return p, nil
		}
	}
	if lines := v.LinesThatOffer(u); len(lines) > 0 {
		return firstBrokenLink(v, u, lines)
	}
	cause, related = firstBrokenLink(v, u, maintainedLines(v, u))
	cause.MayFallShort = cause.Unit == u
	return cause, related
}

// firstBrokenLink returns why none of some drivers, given best first, shows a device for a card.
func firstBrokenLink(v *facts.View, u *facts.Unit, lines []*drivertable.Line) (cause *problem.Problem, related []*problem.Problem) {
	best := lines[0]
	for _, rule := range systemRules {
		if p := rule(v, u, best); p != nil {
			return p, nil
		}
	}
	for _, line := range lines {
		driver := v.InstalledFor(u, line)
		if driver == nil {
			continue
		}
		if p := closedNode(v, u, line.Family); p != nil {
			return p, nil
		}
		// Mesa is preinstalled on most desktops, so its presence does not mean that the user wants it for OpenCL.
		if line != best && line.Family == platforms.FamilyRusticl && (best.Family == platforms.FamilyIntel || !v.SwitchUntried(u, line, driver)) {
			continue
		}
		for _, rule := range idleRules {
			if p := rule(v, cardDriver{u, line, driver}); p != nil {
				return p, nil
			}
		}
	}
	if driver := v.InstalledFor(u, best); driver != nil {
		return silentDriver(v, cardDriver{u, best, driver}, lines[1:]), nil
	}
	return missingDriver(v, u, lines)
}

// nonNil leaves out the nils of rules that found nothing.
func nonNil(problems ...*problem.Problem) []*problem.Problem {
	return slices.DeleteFunc(problems, func(p *problem.Problem) bool { return p == nil })
}

func ofCard(kind *problem.Kind, u *facts.Unit) *problem.Problem {
	return &problem.Problem{Kind: kind, Unit: u}
}

func ofDriver(v *facts.View, kind *problem.Kind, driver *platforms.Driver) *problem.Problem {
	p := &problem.Problem{Kind: kind, Driver: driver, Entry: v.EntryOf(driver)}
	return p.Cite("library", driver.Library).Cite("entry", p.Entry.Source)
}

// ofPair returns a problem of a card under one driver.
func ofPair(v *facts.View, kind *problem.Kind, u *facts.Unit, driver *platforms.Driver) *problem.Problem {
	return &problem.Problem{Kind: kind, Unit: u, Driver: driver, Entry: v.EntryOf(driver)}
}
