package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// obstacles returns what stands between the application and a device that was seen to work, first link first.
// switched is whether the device meets a need only under its driver's variables.
func obstacles(v *facts.View, d *platforms.Device, switched bool) (found []*problem.Problem) {
	driver, seen := v.Driver(d.Driver), v.Sees(d)
	if !seen && driver != nil {
		found = nonNil(failingLibrary(v, driver), unreadDriver(v, driver))
	}
	if driver != nil && !driver.Outcome.Broken() && (switched || !seen && len(driver.Switches()) > 0) {
		found = append(found, switchedOff(v, driver, d, switched))
	}
	switch {
	case len(found) > 0 || seen || len(loaderFailures(v)) > 0:
		return found
	case driver == nil:
		return nonNil(hiddenPlatform(v, d))
	}
	return nonNil(cmp.Or(conflict(v, driver), leftOut(v, driver)))
}

// unreadDriver says why no entry leads the application's loader to a driver. It returns nil if one does.
func unreadDriver(v *facts.View, driver *platforms.Driver) *problem.Problem {
	entry, conflicting := v.EntryOf(driver), v.ConflictingDriver(driver)
	run := remedy.Run{Effect: remedy.ShowsDriver, Driver: driver}
	register := []remedy.Remedy{remedy.Repair{Driver: driver}, remedy.BindVendors{}, remedy.Register{Driver: driver}, run}
	if v.OS == "windows" {
		register = register[1:]
	}
	hidden := func(kind *problem.Kind, name string, remedies ...remedy.Remedy) *problem.Problem {
		p := ofDriver(v, kind, driver).Try(remedies...)
		p.Name = name
		return p
	}
	switch {
	case v.IsRead(driver):
		return nil
	case conflicting != nil:
		return hidden(problem.UnregisteredConflict, conflicting.Library, remedy.Run{Effect: remedy.ShowsOneOfTwo, Driver: driver}).
			HarmlessIf(driver.Family == conflicting.Family)
	case entry.Source == "":
		return hidden(problem.Unregistered, "", register...)
	case !facts.ValidEntry(entry):
		return badEntry(v, entry)
	case entry.Route == platforms.RoutePrefix:
		return inPrefix(v, driver).Try(run)
	case v.Loader.Absent():
		return nil
	case entry.Route == platforms.RouteRegistry && entry.Detail != "":
		return hidden(problem.RegistryCutShort, entry.Detail, remedy.RepairRegistryKey{Entry: entry})
	case v.OS == "windows" && entry.Route == platforms.RouteFile:
		return hidden(problem.CondaInactive, "", remedy.Repair{Driver: driver}, run, remedy.ActivateConda)
	case entry.Route == platforms.RouteAdapter || entry.Route == platforms.RoutePackage:
		return hidden(problem.RouteTooNew, "", remedy.InstallLoader{Update: true}).Try(register...).Cite("loader", v.Loader.Path)
	case v.OS == "darwin" && !v.Loader.Own:
		return hidden(problem.BehindFramework, "", remedy.UseICDBuild)
	case entry.Route == platforms.RouteVariable && v.System.Elevated:
		return hidden(problem.VariableElevated, entry.Source, remedy.DropElevation, remedy.Register{Driver: driver})
	case entry.Route == platforms.RouteVariable:
		return hidden(problem.VariableIgnored, entry.Source, register...).Cite("loader", v.Loader.Path)
	}
	return inOtherFolder(v, driver, run)
}

// inPrefix is the problem of a driver package, which no loader finds by itself.
func inPrefix(v *facts.View, driver *platforms.Driver) *problem.Problem {
	switch barrier := v.BarrierOf(driver); {
	case barrier == platforms.BarrierElevated:
		return ofDriver(v, problem.PrefixElevated, driver).Try(remedy.DropElevation)
	case barrier == platforms.BarrierLoader && v.OS == "darwin":
		return ofDriver(v, problem.PrefixUnreachable, driver).Try(remedy.UseICDBuild)
	case barrier == platforms.BarrierLoader:
		return ofDriver(v, problem.PrefixUnreachable, driver).Try(remedy.InstallLoader{Update: true})
	}
	return ofDriver(v, problem.PrefixNeedsRun, driver)
}

// inOtherFolder is the problem of a driver that is registered where the loader does not look.
func inOtherFolder(v *facts.View, driver *platforms.Driver, run remedy.Run) *problem.Problem {
	p := ofDriver(v, problem.OtherFolder, driver)
	folder := facts.Folder(p.Entry.Source)
	p.Name = folder
	p.Try(remedy.Repair{Driver: driver})
	if v.CondaMoved() {
		p.Kind, p.Name = problem.CondaMoved, v.Loader.Vendors[0]
		p.Try(run, remedy.ReinstallCondaLoader{})
	} else if v.InConda() && v.Loader.Own {
		p.Kind = problem.CondaHides
		// The bridge shows every system driver at once, and two that clash would then crash the application.
		if v.CondaHidesSystem() && !slices.ContainsFunc(v.Drivers, func(other platforms.Driver) bool { return driver.ClashesWith(&other) }) {
			p.Try(remedy.Bridge{})
		}
	}
	if name := v.FolderVariable(); name != "" {
		p.Try(remedy.Unset{Name: name, Why: remedy.ToReadUsualFolder, Driver: driver})
	} else if v.OS != "windows" && p.Entry.Route == platforms.RouteFile {
		p.Try(remedy.PointLoader{Folder: folder, Driver: driver})
	}
	return p.Try(run).Cite("loader", v.Loader.Path).Cite("it reads", strings.Join(v.Loader.Vendors, ", "))
}

// leftOut is the problem of a driver that works alone, and that the loader reads and yet does not show.
func leftOut(v *facts.View, driver *platforms.Driver) *problem.Problem {
	for i := range v.Drivers {
		if other := &v.Drivers[i]; driver.ClashesWith(other) && v.IsRead(other) {
			return ofDriver(v, problem.SecondCopy, driver).Cite("the other copy", other.Library).
				Try(remedy.Run{Effect: remedy.ShowsOneOfTwo, Driver: driver}, remedy.Disable{Driver: whichToDisable(v, []*platforms.Driver{driver, other}), Named: true})
		}
	}
	return ofDriver(v, problem.LeftOut, driver).Cite("loader", v.Loader.Path).
		Try(remedy.Guess{Remedy: remedy.InstallLoader{Update: true}}, remedy.Run{Effect: remedy.ShowsHealthy, Driver: driver})
}

// hiddenPlatform is the problem of an unseen device that has no library: Apple's, behind an ICD loader.
func hiddenPlatform(v *facts.View, d *platforms.Device) *problem.Problem {
	p := &problem.Problem{Kind: problem.PlatformHidden, Name: cmp.Or(families.Of(d.Family).Name, "the driver of "+d.Platform)}
	p.Cite("loader", v.Loader.Path)
	if v.InConda() {
		return p.Try(remedy.Bridge{})
	}
	return p.Try(remedy.UseSystemOpenCL)
}
