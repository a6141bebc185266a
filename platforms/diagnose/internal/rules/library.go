package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

func badLibraries(v *facts.View) (found []*problem.Problem) {
	for i := range v.Drivers {
		driver := &v.Drivers[i]
		p := failingLibrary(v, driver)
		if v.EntryOf(driver).Source != "" && v.MightServe(driver.Family) {
			p.WithImpact(problem.Suspect)
		}
		found = append(found, p, conflict(v, driver), onlyWithOwnCXX(v, driver))
	}
	return found
}

func brokenLibrary(v *facts.View, c cardDriver) *problem.Problem { return failingLibrary(v, c.driver) }

// missingPart finds a library that a driver opens for itself, and without which it shows no device.
func missingPart(v *facts.View, c cardDriver) *problem.Problem {
	p := unsuitable(v, problem.PartMissing, c.unit, c.driver)
	if p.Outcome = withNeeds(c.driver.Outcome); p.Outcome.Needs == "" {
		return nil
	}
	return p.Try(libraryRemedy(p))
}

// withNeeds takes the missing library from what the driver printed, if the probe found none.
func withNeeds(o platforms.Outcome) platforms.Outcome {
	o.Needs = cmp.Or(o.Needs, drivertable.MissingLibrary(o.Output))
	return o
}

// libraryRemedy returns the remedy for the library that a problem's outcome needs.
func libraryRemedy(p *problem.Problem) remedy.Remedy {
	switch o := p.Outcome; {
	case o.Refusal != "":
		return remedy.MatchParts{Driver: p.Driver, Part: o.Needs}
	case o.FoundAt != "":
		return remedy.ExtendPath{Folder: facts.Folder(o.FoundAt)}
	}
	return remedy.InstallLibrary{Name: p.Outcome.Needs, For: p.Driver}
}

// failingLibrary finds a driver that does not load, crashes or hangs when it is alone.
func failingLibrary(v *facts.View, driver *platforms.Driver) *problem.Problem {
	entry := v.EntryOf(driver)
	if !driver.Outcome.Broken() || entry.Defect == platforms.DefectOtherBits {
		return nil
	}
	p := ofDriver(v, problem.DriverFails, driver).CiteOutcome(driver.Outcome)
	p.Outcome = driver.Outcome
	p.HarmlessIf(!entry.Read && !v.Loader.Absent() && entry.Route != platforms.RoutePrefix && !v.Works(driver.Library)) // Nothing loads it.
	if tightLimit(v) && driver.Outcome.Needs == "" {
		p.Kind, p.Have = problem.DriverUnderLimit, v.System.AddressLimit.String()
		return p.Try(remedy.LiftLimit)
	}
	if p.Code() == manifest.CodeDriverUnloadable {
		return whyUnloadable(v, p)
	}
	if confined := likelyConfined(v, driver, driver.Outcome); confined != nil {
		confined.Harm = p.Harm
		return confined.Try(remedy.ForCrash(driver)...)
	}
	if slices.Contains(v.FatalDrivers(v.Needs), driver) {
		p.Kind = problem.DriverFatal
		if v.Fits || v.SoftwareFits {
			p.Try(remedy.Run{Effect: remedy.LeavesDriverOut})
		}
	}
	p.Try(remedy.ForCrash(driver)...)
	if v.IsRead(driver) {
		p.Try(remedy.Disable{Driver: driver})
	}
	return p
}

// whyUnloadable narrows a problem down by the dynamic linker's message.
func whyUnloadable(v *facts.View, p *problem.Problem) *problem.Problem {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(p.Outcome.Detail, word) })
	}
	oldRuntime := p.Outcome.NeedsNewerCXX()
	if env := p.Driver.Env; len(env) > 0 && oldRuntime {
		p.Try(remedy.SetVariables{Env: env, Why: remedy.ToPreload})
	} else if len(env) > 0 {
		p.Try(remedy.SetVariables{Env: env, Why: remedy.ToLoad})
	}
	switch own := ownLibstdcxx(v); {
	case oldRuntime && own != "":
		p.Kind = problem.OldAppLibstdcxx
		return p.Try(remedy.NewerLibstdcxx{Copy: own})
	case oldRuntime:
		p.Kind = problem.OldLibstdcxx
		return p.Try(remedy.NewerLibstdcxx{})
	case p.Outcome.Needs != "":
		return p.Try(libraryRemedy(p))
	case says("ELF class", "valid Win32"):
		p.Kind = problem.OtherWordSize
		return p.Try(remedy.MatchWordSize)
	}
	return p.Try(remedy.RepairDriver{Driver: p.Driver})
}

// onlyWithOwnCXX finds a driver that clinfo shows and a C++ program does not get.
func onlyWithOwnCXX(v *facts.View, driver *platforms.Driver) *problem.Problem {
	if driver.OwnCXX == "" {
		return nil
	}
	p := ofDriver(v, problem.NeedsOwnCXX, driver).Cite("its own", driver.OwnCXX).HarmlessIf(!v.IsRead(driver))
	if driver.Env["LD_PRELOAD"] != "" {
		p.Try(remedy.SetVariables{Env: driver.Env, Why: remedy.ToPreload})
	}
	return p.Try(remedy.NewerLibstdcxx{})
}

func ownLibstdcxx(v *facts.View) string {
	if v.App != nil {
		for _, library := range v.App.Libraries {
			if strings.HasPrefix(facts.Base(library), "libstdc++") {
				return library
			}
		}
	}
	return ""
}

// conflict finds a driver that fails only beside others, or that `clresolve fix` would keep apart from another. The
// whole group has the same problem.
func conflict(v *facts.View, driver *platforms.Driver) *problem.Problem {
	p := &problem.Problem{Kind: problem.Conflict}
	for i := range v.Drivers {
		other := &v.Drivers[i]
		if other == driver || slices.Contains(driver.Conflicts, other.Library) || v.SupersededBy(driver) == other || v.SupersededBy(other) == driver {
			p.Drivers = append(p.Drivers, other)
			p.Cite("library", other.Library)
		}
	}
	if len(p.Drivers) < 2 {
		return nil
	}
	if len(driver.Conflicts) == 0 {
		p.Kind = problem.LikelyConflict
	}
	for _, e := range v.Experiments {
		if e.Guess == platforms.GuessTogether && e.Outcome.Broken() && slices.Contains(e.Drivers, driver.Library) {
			p.CiteOutcome(e.Outcome)
		}
	}
	for _, member := range p.Drivers {
		if v.SupersededBy(member) != nil && !v.CondaMoved() {
			p.Entry = v.EntryOf(member)
			return p.Try(remedy.Unregister{Driver: member})
		}
	}
	toDisable := whichToDisable(v, p.Drivers)
	p.Entry = v.EntryOf(toDisable)
	p.Try(remedy.Run{Effect: remedy.ShowsCompatible}, remedy.Disable{Driver: toDisable, Named: true})
	if v.OS == "windows" {
		p.Try(remedy.RepairDriver{Driver: toDisable})
	}
	return p
}

// whichToDisable picks from drivers that cannot share a process. It is the one whose entry the fewest programs read, then
// one with no device that fits, then the last.
func whichToDisable(v *facts.View, drivers []*platforms.Driver) *platforms.Driver {
	cost := func(driver *platforms.Driver) int {
		cost := 2 * int(v.ReachOf(v.EntryOf(driver)))
		if v.HasDevice(func(d *platforms.Device) bool { return d.Driver == driver.Library && d.Meets(v.Needs).OK() }) {
			cost++
		}
		return cost
	}
	drivers = slices.Clone(drivers)
	slices.Reverse(drivers)
	return slices.MinFunc(drivers, func(a, b *platforms.Driver) int { return cost(a) - cost(b) })
}

// tightAddressLimit is the limit on a process's address space below which a healthy driver may fail: the probe's
// child takes over 1 GiB of it before any driver loads.
const tightAddressLimit = 4 << 30

func tightLimit(v *facts.View) bool {
	return v.System.AddressLimit > 0 && v.System.AddressLimit < tightAddressLimit
}
