package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// mask finds a variable that hides devices from a family of drivers. Where the driver shows others,
// someone has chosen among them, which is no fault.
func mask(v *facts.View, p *problem.Problem, family families.Family, showsOthers bool) *problem.Problem {
	for _, name := range family.HiddenBy {
		value, set := v.Env[name]
		if !set || slices.Contains(family.HidesNone[name], value) || !showsOthers && strings.HasPrefix(value, "0") {
			continue
		}
		unset := remedy.Unset{Name: name}
		if family.Serves == families.GPU {
			unset.Why = remedy.ToUnmaskGPU
		}
		p.Name, p.Have = name, v.Quote(value)
		return p.Try(unset).HarmlessIf(showsOthers)
	}
	return nil
}

func maskedCard(v *facts.View, c cardDriver) *problem.Problem {
	return mask(v, ofCard(problem.CardMasked, c.unit), families.Of(c.line.Family), v.HasGPU())
}

// maskedDrivers finds the masks of drivers that no card's rules have looked at.
func maskedDrivers(v *facts.View) (found []*problem.Problem) {
	if v.Fits {
		return nil
	}
	for _, family := range families.All() {
		id := platforms.Family(family.ID)
		drivers := v.Installed(id)
		if len(drivers) > 0 && !v.Works(drivers[0].Library) && (len(v.GPUs) == 0 || family.Serves != families.GPU) && v.MightServe(id) {
			found = append(found, mask(v, &problem.Problem{Kind: problem.DriverMasked, Driver: drivers[0]}, family, false).WithImpact(problem.Suspect))
		}
	}
	return found
}

// notEnabled finds a rusticl that nobody has asked to show the card.
func notEnabled(v *facts.View, c cardDriver) *problem.Problem {
	if !v.SwitchUntried(c.unit, c.line, c.driver) {
		return nil
	}
	return ofPair(v, problem.CardNotEnabled, c.unit, c.driver).Try(remedy.SwitchOn{Unit: c.unit, What: remedy.AsOnlyDriver})
}

// switchedOff is the problem of a driver that needs variables: for the device itself or, with switched, for a feature.
func switchedOff(v *facts.View, driver *platforms.Driver, d *platforms.Device, switched bool) *problem.Problem {
	if p := cmp.Or(movedFolders(v, driver), onlyWithOwnCXX(v, driver)); p != nil {
		return p
	}
	p := ofDriver(v, problem.NeedsVariables, driver)
	switch names := driver.Switches(); {
	case len(names) == 0 || d.Visible:
		p.Kind, p.Names = problem.FeaturesOff, d.Switchable
		if slices.Contains(d.Switchable, "cl_khr_fp64") {
			p.Names = []string{"double precision"}
		} else if len(d.Switchable) == 0 {
			p.Names = []string{"some features"}
		}
	case names[0] == "POCL_CACHE_DIR":
		p.Kind = problem.NoCache
	case v.Env[names[0]] != "":
		p.Kind, p.Name, p.Have = problem.WronglyEnabled, names[0], v.Env[names[0]]
	case names[0] == "RUSTICL_ENABLE":
		p.Kind = problem.NotEnabled
	default:
		p.Names = names
	}
	for _, name := range slices.Sorted(maps.Keys(driver.Env)) {
		p.Cite("worked with", name+"="+driver.Env[name])
	}
	env := maps.Clone(driver.Env)
	if !switched {
		delete(env, "RUSTICL_FEATURES") // Mesa calls these unfinished, so they are advised only if needed.
	}
	return p.Try(remedy.SetVariables{Env: env, Why: remedy.ToSwitchOn})
}

// narrowLaunch finds the user's choice of one device or none, where that leaves nothing that fits.
func narrowLaunch(v *facts.View) []*problem.Problem {
	if !v.Narrowed || v.Fits {
		return nil
	}
	p := &problem.Problem{Kind: problem.LaunchNarrows, Have: "no device"}
	if len(v.Devices) > 0 {
		p.Have = v.Devices[0].ID + " and no other device"
	}
	return nonNil(p.Try(remedy.Widen{}).WithImpact(problem.Suspect))
}

// withheldCard keeps a card from being blamed on its driver, of which nothing can be learnt inside such a launch.
func withheldCard(v *facts.View, u *facts.Unit) *problem.Problem {
	if !v.Narrowed {
		return nil
	}
	return ofCard(problem.CardWithheld, u)
}

// replacedFolder finds drivers that the user's own variable keeps out of sight.
func replacedFolder(v *facts.View) []*problem.Problem {
	name, trial := v.FolderVariable(), v.SystemFolderTrial()
	if v.Fits || name == "" || trial == nil {
		return nil
	}
	p := &problem.Problem{Kind: problem.FolderReplaced, Name: name, Names: trial.Devices}
	if !v.CPUDriverMightMeet() && !slices.ContainsFunc(trial.Devices, func(name string) bool { return !facts.NamesCPU(name) }) {
		p.Kind = problem.FolderUnneeded
	}
	p.Try(unsetFolder(v)).Cite(name, v.Env[name])
	for _, library := range trial.Drivers {
		p.Cite("hidden library", library)
	}
	return nonNil(p)
}

func unsetFolder(v *facts.View) remedy.Remedy {
	return remedy.Unset{Name: v.FolderVariable(), Why: remedy.ToSeeSystem}
}
