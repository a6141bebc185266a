package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// DriverName names a driver so that a user can find it: "PoCL (pocl.icd)".
func (v *View) DriverName(driver *platforms.Driver) string {
	name, file := families.Of(driver.Family).Name, Base(driver.Library)
	if e := v.EntryOf(driver); e.Route == platforms.RouteFile {
		name, file = cmp.Or(name, "the driver "+file), Base(e.Source)
	}
	switch {
	case name == "":
		return strings.TrimSpace("the driver " + file)
	case file == "":
		return name
	}
	return name + " (" + file + ")"
}

// DriverOf returns a device's driver or, where the source names no library, a placeholder with its family.
func (v *View) DriverOf(d *platforms.Device) *platforms.Driver {
	return cmp.Or(v.Driver(d.Driver), &platforms.Driver{Family: d.Family})
}

// ValidEntry reports whether an entry has no defect and names a library that exists.
func ValidEntry(e platforms.Entry) bool { return e.Library != "" && e.Defect == "" }

// FamilyOfEntry returns the family of the library that an entry names, whether or not that exists.
func FamilyOfEntry(e platforms.Entry) platforms.Family { return platforms.FamilyOf("", e.Name) }

// EntryOf returns a driver's most relevant entry, or the zero entry.
func (v *View) EntryOf(driver *platforms.Driver) platforms.Entry {
	entries := v.EntriesOf(driver.Library)
	for _, preferred := range []func(platforms.Entry) bool{
		func(e platforms.Entry) bool { return e.Read && ValidEntry(e) },
		func(e platforms.Entry) bool { return e.Read },
		func(e platforms.Entry) bool { return e.Route == platforms.RouteFile },
		func(platforms.Entry) bool { return true },
	} {
		if i := slices.IndexFunc(entries, preferred); i >= 0 {
			return entries[i]
		}
	}
	return platforms.Entry{}
}

// IsRead reports whether the application's loader reads a valid entry for a driver.
func (v *View) IsRead(driver *platforms.Driver) bool {
	return slices.ContainsFunc(v.EntriesOf(driver.Library), func(e platforms.Entry) bool { return e.Read && ValidEntry(e) })
}

// Works reports whether a library has a usable device that is no simulator.
func (v *View) Works(library string) bool {
	return library != "" && v.HasDevice(func(d *platforms.Device) bool { return d.Driver == library && d.Usable() && !d.Simulator() })
}

// MightServe reports whether a driver that cannot be asked might have had a device of a wanted type here.
// Where the cards are known, each card's own rules find its driver.
func (v *View) MightServe(family platforms.Family) bool {
	switch families.Of(family).Serves {
	case families.CPU:
		return v.Accepts(manifest.CPU)
	case families.GPU:
		return v.Accepts(manifest.GPU) && (!v.CardsKnown() || len(v.Devices) == 0 && len(v.Hardware.Cards) == 0)
	case families.Simulator:
		return false
	}
	return true
}

// Installed returns a family's drivers. If the source lists only platforms, it returns one placeholder.
func (v *View) Installed(family platforms.Family) (drivers []*platforms.Driver) {
	for i := range v.Drivers {
		if d := &v.Drivers[i]; d.Family == family && v.EntryOf(d).Defect != platforms.DefectOtherBits {
			drivers = append(drivers, d)
		}
	}
	if drivers == nil && (slices.ContainsFunc(v.Platforms, func(p platforms.Platform) bool { return p.Family == family }) ||
		v.HasDevice(func(d *platforms.Device) bool { return d.Family == family })) {
		return []*platforms.Driver{{Family: family}}
	}
	return drivers
}

// InstalledFor returns the installed driver of a line's family that is likeliest to serve a card, or nil.
func (v *View) InstalledFor(u *Unit, line *drivertable.Line) *platforms.Driver {
	drivers := v.Installed(line.Family)
	if len(drivers) == 0 {
		return nil
	}
	return drivers[max(0, slices.IndexFunc(drivers, func(d *platforms.Driver) bool {
		return strings.Contains(d.Library, line.Library) && u.Generation.Covers(d.Family, v.ReleaseOf(d))
	}))]
}

// ReleaseOf returns a driver's release as far as the machine or its distribution tells, or "".
func (v *View) ReleaseOf(driver *platforms.Driver) string {
	// A small number is the library's ABI version, not a release.
	if numbers := manifest.VersionNumbers(driver.Version); len(numbers) > 1 && numbers[0] > 2 {
		return driver.Version
	}
	if driver.Family != platforms.FamilyRusticl {
		return families.Of(driver.Family).ReleaseIn(driver.Library)
	}
	for _, d := range v.Devices {
		if (d.Family == platforms.FamilyRusticl || d.Family == platforms.FamilyClover) && d.DriverVersion != "" {
			return d.DriverVersion // Both come from one Mesa.
		}
	}
	return drivertable.LineOf("rusticl").Shipped(v.Place())
}

// SwitchUntried reports whether rusticl might show a card if RUSTICL_ENABLE named it, which nobody has tried.
func (v *View) SwitchUntried(u *Unit, line *drivertable.Line, driver *platforms.Driver) bool {
	names := func(env map[string]string) bool { return strings.Contains(env["RUSTICL_ENABLE"], u.Generation.Mesa) }
	tried := names(v.Env) || slices.ContainsFunc(v.Experiments, func(e platforms.Experiment) bool { return names(e.Env) })
	return line.Family == platforms.FamilyRusticl && !tried && !driver.Outcome.Broken() &&
		line.Suits(v.ReleaseOf(driver), u.Generation, v.WantsDoubles())
}

// ConflictingDriver returns a driver that the application loads, and that cannot share a process with this one, or nil.
func (v *View) ConflictingDriver(driver *platforms.Driver) *platforms.Driver {
	for i := range v.Drivers {
		if other := &v.Drivers[i]; other.Visible && driver.ClashesWith(other) {
			return other
		}
	}
	return nil
}

// BarrierOf returns why no launch can show a driver's devices, or "".
func (v *View) BarrierOf(driver *platforms.Driver) platforms.Barrier {
	for _, d := range v.Devices {
		if d.Driver == driver.Library && d.Barrier != "" {
			return d.Barrier
		}
	}
	return ""
}

// SupersededBy returns the working driver for whose sake `clresolve fix` removes the entries that it once made for
// this one, or nil.
func (v *View) SupersededBy(driver *platforms.Driver) *platforms.Driver {
	if !v.onlyOurs(driver) {
		return nil
	}
	for i := range v.Drivers {
		other := &v.Drivers[i]
		if driver.ClashesWith(other) && v.IsRead(other) && !v.onlyOurs(other) && v.Works(other.Library) {
			return other
		}
	}
	return nil
}

// onlyOurs reports whether the loader finds a driver, and only through entries that `clresolve fix` made.
func (v *View) onlyOurs(driver *platforms.Driver) bool {
	return v.IsRead(driver) && !slices.ContainsFunc(v.EntriesOf(driver.Library), func(e platforms.Entry) bool {
		return e.Read && v.ReachOf(e) != platforms.ReachOurs
	})
}

// IsSystemLibrary reports whether a library lies where a distribution would put it, or is not known to lie elsewhere.
func IsSystemLibrary(path string) bool {
	return path == "" || HasAnyPrefix(path, "/usr/lib", "/lib", "/nix/") || Folder(path) == ""
}

// LoadedDrivers returns the drivers that the application loads. If the source lists only devices, it returns a
// placeholder for each family.
func (v *View) LoadedDrivers() (drivers []*platforms.Driver) {
	for i := range v.Drivers {
		if driver := &v.Drivers[i]; driver.Visible || v.IsRead(driver) && !driver.Outcome.Broken() {
			drivers = append(drivers, driver)
		}
	}
	for _, d := range v.Devices {
		if d.Visible && d.Driver == "" && !slices.ContainsFunc(drivers, func(driver *platforms.Driver) bool { return driver.Family == d.Family }) {
			drivers = append(drivers, &platforms.Driver{Family: d.Family})
		}
	}
	return drivers
}
