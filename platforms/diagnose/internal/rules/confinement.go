package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// These rules are for a driver that a unit or a sandbox keeps from something it needs.

// movedFolders finds a driver that was seen to work once a variable had moved a closed folder.
func movedFolders(v *facts.View, driver *platforms.Driver) *problem.Problem {
	p := ofDriver(v, problem.NeedsFolder, driver)
	for _, w := range v.System.Withheld {
		// An account with no home of its own is not confined, and PoCL's want of a cache then has its own rule.
		if driver.Env[w.What.Variable()] != "" || w.What == platforms.ResourceCache && w.ReadOnly && driver.Env["POCL_CACHE_DIR"] != "" {
			p.Withheld = append(p.Withheld, w)
		}
	}
	if p.Withheld == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(driver.Env)) {
		p.Cite("worked with", name+"="+driver.Env[name])
	}
	return citeSettings(p).Try(remedy.SetVariables{Env: driver.Env, Why: remedy.ToMoveFolder}, remedy.Allow{Withheld: p.Withheld, Service: v.Service()})
}

// likelyConfined finds a driver that fails, for no known reason, where something that drivers need is withheld.
func likelyConfined(v *facts.View, driver *platforms.Driver, outcome platforms.Outcome) *problem.Problem {
	// Drivers find their caches only through variables, so one that fails with another cache does not fail for want of one.
	// Nor is any known to crash for that as it lists.
	cacheTried := slices.ContainsFunc(v.Experiments, func(e platforms.Experiment) bool {
		return slices.Contains(e.Drivers, driver.Library) && e.Env[platforms.ResourceCache.Variable()] != ""
	})
	suspects := slices.DeleteFunc(slices.Clone(v.System.Withheld), func(w platforms.Withheld) bool {
		return w.What == platforms.ResourceDevice || w.What == platforms.ResourceCache && (cacheTried || !w.ReadOnly || driver.Outcome.Broken())
	})
	wrongResult := outcome.State == platforms.StateFailed && outcome.Call == ""
	if len(suspects) == 0 || wrongResult {
		return nil
	}
	p := ofDriver(v, problem.IdleUnderConfinement, driver).CiteOutcome(outcome)
	if p.Outcome, p.Withheld = outcome, suspects; outcome.Broken() {
		p.Kind = problem.FailsUnderConfinement
	}
	return citeSettings(p).Try(remedy.Allow{Withheld: suspects, Service: v.Service()})
}

// confinedCPUDrivers finds the idle drivers that no card's rules have looked at.
func confinedCPUDrivers(v *facts.View) (found []*problem.Problem) {
	for _, driver := range v.LoadedDrivers() {
		family := families.Of(driver.Family)
		isMasked := slices.ContainsFunc(family.HiddenBy, func(name string) bool { return v.Env[name] != "" })
		isIdle := !v.HasDevice(func(d *platforms.Device) bool { return d.Driver == driver.Library })
		if isIdle && !isMasked && family.Serves == families.CPU && v.MightServe(driver.Family) {
			found = append(found, likelyConfined(v, driver, driver.Outcome).WithImpact(problem.Suspect))
		}
	}
	return found
}

// confinedServices finds services whose units withhold what a working device needs. A service that can have a GPU
// is not judged on the CPU.
func confinedServices(v *facts.View) (found []*problem.Problem) {
	for i := range v.Services {
		s, hasGPU := &v.Services[i], false
		for u, d := range workingGPUs(v) {
			found, hasGPU = append(found, confinedService(v, s, u, d)), true
		}
		for _, u := range v.Others {
			if d := u.Devices[0]; (!hasGPU || d.Type() == manifest.GPU) && d.Usable() && v.Sees(d) && !d.Simulator() {
				found = append(found, confinedService(v, s, u, d))
			}
		}
	}
	return found
}

func confinedService(v *facts.View, s *platforms.Service, u *facts.Unit, d *platforms.Device) *problem.Problem {
	p := ofPair(v, problem.ServiceConfined, u, v.DriverOf(d)).HarmlessIf(irrelevant(v, s.OfApp))
	p.Name, p.Device = s.Unit, d.ID
	var untried []platforms.Withheld
	for _, w := range s.Withheld {
		trial := v.TrialWithout(w.What, d.Driver)
		switch {
		case w.What == platforms.ResourceDevice:
			if d.Type() == manifest.GPU && slices.ContainsFunc(v.NodesOf(u, d.Family), func(n platforms.Node) bool { return n.Path == w.Path }) {
				p.Withheld = append(p.Withheld, w)
			}
		case trial == nil:
			untried = append(untried, w)
		case trial.Needed:
			p.Withheld = append(p.Withheld, w)
			p.Cite("tried without it", cmp.Or(trial.Outcome.Detail, "no device")).Cite("call", trial.Outcome.Call)
		}
	}
	if p.Withheld == nil && untried != nil {
		p.Kind, p.Withheld = problem.ServiceMayBeConfined, untried
		return citeSettings(p).Try(remedy.CheckService{Service: s}, remedy.Allow{Withheld: untried, Service: s})
	} else if p.Withheld == nil {
		return nil
	}
	return citeSettings(p).Try(remedy.Allow{Withheld: p.Withheld, Service: s})
}

func citeSettings(p *problem.Problem) *problem.Problem {
	for _, w := range p.Withheld {
		if w.Value != "" {
			p.Cite("its unit has", w.Setting+"="+w.Value)
		} else {
			p.Cite("its unit has", w.Setting)
		}
	}
	return p
}
