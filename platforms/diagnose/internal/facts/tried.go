package facts

import (
	"maps"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

// A fix counts as tried only if the probe recorded an experiment that did the same. Each Tried method looks for one.

// helped reports whether an experiment of some kind succeeded and passes a test.
func (v *View) helped(guess platforms.Guess, test func(platforms.Experiment) bool) bool {
	return slices.ContainsFunc(v.Experiments, func(e platforms.Experiment) bool { return e.Guess == guess && e.Helped && test(e) })
}

// TriedLaunch reports whether the loader worked with just the drivers that `clresolve run` shows. If driver is not nil,
// it must be one of them.
func (v *View) TriedLaunch(driver *platforms.Driver) bool {
	healthy := v.HealthyDrivers()
	return (driver == nil || slices.Contains(healthy, driver)) && v.helped(platforms.GuessTogether, func(e platforms.Experiment) bool {
		return len(e.Drivers) == len(healthy) && includesAll(e, healthy)
	})
}

// TriedEntry reports whether the loader worked with an ICD file for a driver, beside all the drivers that it loads now.
// On Windows the probe can try neither such a file nor a registry entry.
func (v *View) TriedEntry(driver *platforms.Driver) bool {
	if driver == nil || v.OS == "windows" || v.Loader.Outcome.Broken() {
		return false
	}
	drivers := append(v.LoadedDrivers(), driver)
	return v.helped(platforms.GuessTogether, func(e platforms.Experiment) bool { return includesAll(e, drivers) })
}

// TriedVariables reports whether just these variables made a driver show more than it does without them.
func (v *View) TriedVariables(env map[string]string) bool {
	return v.helped(platforms.GuessVariables, func(e platforms.Experiment) bool { return maps.Equal(e.Env, env) })
}

// TriedFolder reports whether the loader showed more when it was sent to a folder. If driver is not nil, it must have
// been shown.
func (v *View) TriedFolder(folder string, driver *platforms.Driver) bool {
	return v.helped(platforms.GuessSystemFolder, func(e platforms.Experiment) bool {
		return strings.TrimRight(e.Env["OCL_ICD_VENDORS"], "/") == folder && (driver == nil || slices.Contains(e.Drivers, driver.Library))
	})
}

// TriedUnset reports whether the loader showed more in the folder that it would read without a variable. That is the
// system's folder, unless the loader is the application's own or a second variable names another.
func (v *View) TriedUnset(name string, driver *platforms.Driver) bool {
	bothSet := v.Env["OCL_ICD_VENDORS"] != "" && v.Env["OPENCL_VENDOR_PATH"] != ""
	return name == v.FolderVariable() && !v.Loader.Own && !bothSet && v.TriedFolder(platforms.SystemVendors, driver)
}

func includesAll(e platforms.Experiment, drivers []*platforms.Driver) bool {
	return !slices.ContainsFunc(drivers, func(d *platforms.Driver) bool { return !slices.Contains(e.Drivers, d.Library) })
}
