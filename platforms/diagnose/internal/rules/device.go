package rules

import (
	"cmp"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// listedUnit examines each of a unit's devices. The one that comes closest to the needs explains the unit.
func listedUnit(v *facts.View, u *facts.Unit) []*problem.Problem {
	best := u.Devices[0]
	if facts.IsLastResort(best) && !v.SoftwareFits {
		return nil // llvmpipe is switched off and would not fit, so it is not worth a line.
	}
	cause, found := examine(v, u, best)
	for _, d := range u.Devices[1:] {
		_, more := examine(v, u, d)
		found = append(found, more...)
	}
	if cause == nil {
		cause = statusRemark(v, u, best)
		found = append(found, cause)
	}
	cause.Explains = u
	return found
}

// statusRemark is the remark on a device for which no problem was found.
func statusRemark(v *facts.View, u *facts.Unit, d *platforms.Device) *problem.Problem {
	p := ofCard(problem.Works, u)
	switch fit, stops := d.Meets(v.Needs), loaderFailures(v); {
	case d.Simulator():
		p.Kind = problem.IsSimulator
	case len(fit.Unmet) > 0:
		p.Kind, p.Shortfalls = problem.FallsShort, shortfalls(fit.Unmet)
	case !fit.OK():
		p.Kind, p.Shortfalls = problem.MayFallShort, fit.Unknown
	case !v.Sees(d) && len(stops) > 0:
		p.Kind, p.Because = problem.OutOfReach, stops[0]
	case v.Stated:
		p.Kind = problem.MeetsNeeds
	}
	return p
}

// shortfalls drops "cannot be reached" if the device fails another need too, and all else if it is of the wrong type.
func shortfalls(unmet []manifest.Shortfall) []manifest.Shortfall {
	if i := slices.IndexFunc(unmet, func(s manifest.Shortfall) bool { return s.Need == "device" }); i >= 0 {
		return unmet[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(unmet), func(s manifest.Shortfall) bool { return s.Need == platforms.NeedReach && len(unmet) > 1 })
}

// examine returns every problem of a device, and the one that best explains its state, or nil.
func examine(v *facts.View, u *facts.Unit, d *platforms.Device) (cause *problem.Problem, found []*problem.Problem) {
	broken := brokenDevice(v, u, d)
	if d.Simulator() {
		return nil, nonNil(broken)
	}
	fit := d.Meets(v.Needs)
	var blockers []*problem.Problem
	if d.Usable() {
		blockers = obstacles(v, d, fit.Switched)
	}
	// If a device only cannot be reached, the problems that hide it are the explanation.
	if len(blockers) > 0 && len(fit.Unmet) == 1 && fit.Unmet[0].Need == platforms.NeedReach {
		fit.Unmet = nil
	}
	for _, p := range blockers {
		setHiddenDevice(p, d, fit)
	}
	short := fallsShort(v, u, d, fit)
	found = nonNil(slices.Concat([]*problem.Problem{broken, knownBadDriver(v, u, d)}, blockers, []*problem.Problem{short})...)
	switch {
	case len(fit.Unmet) > 0 && d == u.Devices[0]:
		limit := limitingFactor(v, u, d, fit)
		return cmp.Or(limit, short), append(found, nonNil(limit)...)
	case len(fit.Unmet) > 0:
		return short, found
	case broken != nil:
		return broken.WithImpact(problem.Suspect), found
	case len(blockers) > 0:
		return blockers[0], found
	}
	return short, found
}

// setHiddenDevice records which device a problem hides, and sets the impact by whether that device fits.
func setHiddenDevice(p *problem.Problem, d *platforms.Device, fit manifest.Fit) {
	p.Device = d.ID
	if facts.IsLastResort(d) {
		p.WithImpact(problem.HidesLastResort)
	} else if len(fit.Unmet) == 0 {
		p.WithImpact(problem.HidesFit)
	}
	// A hidden CPU driver does not matter if another device meets the needs.
	if code := p.Code(); d.Type() == manifest.CPU && (code == manifest.CodeDriverHidden || code == manifest.CodeDriverUnregistered) {
		p.Harm = max(p.Harm, problem.HarmlessIfMet)
	}
}

// fallsShort names the needs that a device fails or cannot be judged on, where no device fits.
func fallsShort(v *facts.View, u *facts.Unit, d *platforms.Device, fit manifest.Fit) *problem.Problem {
	if fit.OK() || v.Fits {
		return nil
	}
	p := &problem.Problem{Kind: problem.NeedUnmet, Unit: u, Shortfalls: shortfalls(fit.Unmet), Device: d.ID, Impact: problem.Suspect, Secondary: true}
	if len(fit.Unmet) == 0 {
		p.Kind, p.Shortfalls = problem.NeedUnknown, fit.Unknown
		p.Try(remedy.MoreFacts{})
	}
	return p.Cite("platform", d.Platform)
}

// knownBadDriver finds a driver that is known to misbehave, though it lists the device.
func knownBadDriver(v *facts.View, u *facts.Unit, d *platforms.Device) *problem.Problem {
	fault := facts.KnownBadFault(v.Machine, d)
	if fault == nil {
		return nil
	}
	p := ofPair(v, problem.KnownBad, u, v.DriverOf(d)).Cite("driver version", d.DriverVersion)
	p.Fault, p.Device = fault, d.ID
	switch line := otherLine(v, u, d); {
	case d != u.Devices[0] || !d.Visible || fitsUnderOtherDriver(v, u, d):
		p.Harm = problem.Harmless
	case fault.Fix != "":
		p.Try(remedy.KnownFix{Fault: fault})
	case line != nil:
		p.Try(remedy.MoveTo(v, u, line))
	case fault.Release != "":
		p.Try(remedy.RepairDriver{Driver: p.Driver})
	}
	return p
}

// otherLine returns the best driver that might meet the needs and shows no device for the card yet, or nil.
func otherLine(v *facts.View, u *facts.Unit, d *platforms.Device) *drivertable.Line {
	if u.Generation == nil || lacksDoubles(v, u) != nil {
		return nil
	}
	// A device with no card may be the same GPU as any other such device, under another driver.
	sameGPU := func(other *platforms.Device) bool {
		return slices.Contains(u.Devices, other) || u.Card.Address == "" && other.Type() == manifest.GPU && u.Generation.Is(drivertable.OfDevice(other))
	}
	lines := slices.DeleteFunc(v.LinesThatOffer(u), func(line *drivertable.Line) bool {
		return line.Family == d.Family || v.HasDevice(func(other *platforms.Device) bool { return other.Family == line.Family && sameGPU(other) })
	})
	if len(lines) == 0 {
		return nil
	}
	// Setting a variable is less trouble than installing a driver.
	return lines[max(0, slices.IndexFunc(lines, func(line *drivertable.Line) bool {
		driver := v.InstalledFor(u, line)
		return driver != nil && v.SwitchUntried(u, line, driver)
	}))]
}

// fitsUnderOtherDriver reports whether a device with no card may be the same GPU as one that fits under another driver.
func fitsUnderOtherDriver(v *facts.View, u *facts.Unit, d *platforms.Device) bool {
	return u.Card.Address == "" && v.HasDevice(func(other *platforms.Device) bool {
		return other.Family != d.Family && other.Type() == manifest.GPU && drivertable.VendorOf(other) == drivertable.VendorOf(d) &&
			other.Usable() && other.Meets(v.Needs).OK() && facts.KnownBadFault(v.Machine, other) == nil
	})
}
