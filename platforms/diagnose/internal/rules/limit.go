package rules

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
)

// gap records whether a GPU lacks doubles or an OpenCL version, the two limits that the driver table knows about.
type gap struct {
	device           *platforms.Device
	unmet            []manifest.Shortfall
	doubles, version bool
}

// limitingFactor says whether the hardware or the driver keeps a GPU from meeting the needs. It returns nil if that is
// not known.
func limitingFactor(v *facts.View, u *facts.Unit, d *platforms.Device, fit manifest.Fit) *problem.Problem {
	if u.Generation == nil || !v.Accepts(manifest.GPU) {
		return nil
	}
	has, known := d.HasExtension("cl_khr_fp64")
	g := gap{
		device: d, unmet: fit.Unmet,
		doubles: v.WantsDoubles() && known && !has && !slices.Contains(d.Switchable, "cl_khr_fp64"),
		version: !d.Version.IsZero() && d.Version.Compare(v.Needs.Version.OldestAPI()) < 0,
	}
	var p *problem.Problem
	switch {
	case g.doubles && facts.IsFalse(u.Generation.Doubles):
		p = ofCard(problem.NoDoubles, u)
	case d.Family == platforms.FamilyApple && (g.doubles || g.version):
		p = &problem.Problem{Kind: problem.LimitOnMacOS, Unit: u, Shortfalls: fit.Unmet[:1]}
	case g.version && !versionLimit(v, u).IsZero():
		p = &problem.Problem{Kind: problem.NoBetterOffer, Unit: u, Shortfalls: fit.Unmet[:1]}
	case g.doubles && u.Generation.Doubles == nil, fitsUnderOtherDriver(v, u, d):
	case !slices.ContainsFunc(fit.Unmet, func(s manifest.Shortfall) bool { return !driverCanFix(v, g, s) }):
		p = driverLimit(v, u, g)
	}
	if p == nil {
		return nil
	}
	p.Device = d.ID
	return p.WithImpact(problem.Suspect).Cite("card", u.Describe()).Cite("platform", d.Platform).Cite("driver version", d.DriverVersion)
}

// driverCanFix reports whether a shortfall is of a kind that another driver is known to make up.
func driverCanFix(v *facts.View, g gap, s manifest.Shortfall) bool {
	switch s.Need {
	case manifest.NeedVersion, manifest.NeedDouble:
		return true
	case manifest.NeedDeny:
		return v.Denies(g.device.Family)
	case manifest.NeedExtension:
		return g.doubles && len(v.Needs.Extensions) == 1
	case manifest.NeedFeature:
		return g.doubles && len(v.Needs.Features) == 1
	}
	return false
}

// driverLimit finds a newer release, a switch or another driver that closes the gap.
func driverLimit(v *facts.View, u *facts.Unit, g gap) *problem.Problem {
	driver := v.DriverOf(g.device)
	p := unsuitable(v, problem.DriverIsLimit, u, driver)
	if p.Shortfalls = g.unmet[:1]; g.unmet[0].Need == manifest.NeedDeny {
		p.Kind = problem.DriverDenied
	}
	for _, line := range v.LinesThatOffer(u) {
		switchable := g.doubles && line.DoublesFrom != ""
		switch {
		case line.Family != g.device.Family:
		case switchable && !line.Suits(v.ReleaseOf(driver), u.Generation, true), g.version && line.Version().Major >= 3:
			return p.Try(remedy.Replace(u, line))
		case switchable && v.Source != platforms.SourceProbe: // The probe has tried the switch.
			return (&problem.Problem{Kind: problem.CardDoublesOff, Unit: u, Driver: driver}).Try(remedy.SwitchOn{Unit: u, What: remedy.ForDoubles})
		}
	}
	line := otherLine(v, u, g.device)
	if line == nil {
		return nil
	}
	if closed := closedNode(v, u, line.Family); closed != nil && v.InstalledFor(u, line) != nil {
		return closed
	}
	return p.Try(remedy.MoveTo(v, u, line))
}
