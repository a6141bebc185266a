package remedy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// RepairDriver is for a driver that misbehaves. It gives the table's fix, or else advises an update or a reinstall.
type RepairDriver struct{ Driver *platforms.Driver }

func (r RepairDriver) advise(v *facts.View) *Advice {
	family, name := r.Driver.Family, v.DriverName(r.Driver)
	switch fault := drivertable.FaultOf(drivertable.Observation{Family: family, Symptom: drivertable.Broken}); {
	case fault != nil:
		return KnownFix{Fault: fault}.advise(v)
	case family == platforms.FamilyApple:
		return documented(manifest.FixUpdateDriver, "update macOS, which holds the driver").unconfirmed()
	case family == platforms.FamilyNvidia && v.InContainer():
		return documented(manifest.FixContainer, "start the container afresh and, if that does not help, have the host's NVIDIA driver updated").unconfirmed()
	case families.Of(family).Abandoned:
		return documented(manifest.FixRemoveDriver, "remove "+name+", which is no longer maintained").asRoot()
	}
	return documented(manifest.FixUpdateDriver, "update or reinstall "+name+", or remove it if you do not need it").asRoot()
}

// ForCrash returns the remedies for a driver that crashes or hangs: the way forward, then the way back.
func ForCrash(driver *platforms.Driver) []Remedy {
	return []Remedy{RepairDriver{Driver: driver}, RollBack{Driver: driver}}
}

// RollBack returns to the release of a driver that was installed before, as the newest may be the one at fault.
type RollBack struct{ Driver *platforms.Driver }

func (r RollBack) advise(v *facts.View) *Advice {
	const kind = manifest.FixRollBackDriver
	driver, family := r.Driver, families.Of(r.Driver.Family)
	back := "if this began with an update, go back to the earlier release of " + v.DriverName(driver)
	// Only the path of one of the distribution's files leads to a package.
	packaged := facts.Folder(driver.Library) != "" && facts.IsSystemLibrary(driver.Library)
	switch {
	case family.Abandoned, driver.Family == platforms.FamilyApple, driver.Family == platforms.FamilyOn12, v.System.Sandbox != "":
		return nil // There is no earlier release to be had.
	case driver.Origin == platforms.OriginPrefix:
		return own(kind, back, manifest.Own("rollback"))
	case v.InConda() && driver.Origin == platforms.OriginEnv:
		return documented(kind, back, v.CondaPlace().DowngradeCommands("")...)
	case v.OS == "windows" && family.Vendor != 0:
		return rollBackCard(v, family.Vendor, back)
	case driver.Family == platforms.FamilyNvidia && v.InContainer():
		return documented(kind, back+" on the host").asRoot()
	case driver.Family == platforms.FamilyNvidia:
		return documented(kind, back+", its kernel module and its libraries together, then restart").asRoot()
	case packaged:
		return documented(kind, back, v.Place().DowngradeCommands(v.Quote(driver.Library))...).asRoot()
	}
	return documented(kind, back)
}

// rollBackCard adds what Windows knows of the update: its day, and the release before it.
func rollBackCard(v *facts.View, vendor uint32, back string) *Advice {
	var card platforms.Card
	if i := slices.IndexFunc(v.Hardware.Cards, func(c platforms.Card) bool { return c.VendorID == vendor && c.DriverVersion != "" }); i >= 0 {
		card = v.Hardware.Cards[i]
	}
	dated := func(version, date string) string { return strings.TrimSuffix(version+" of "+date, " of ") }
	a := documented(manifest.FixRollBackDriver, back+": use Roll Back Driver on the card's Driver tab in Device Manager or, if that is greyed out, "+
		"install an earlier release from the maker's site").asRoot()
	if card.DriverInstalled != "" {
		a.caution("Release " + dated(card.DriverVersion, card.DriverDate) + " was installed on " + card.DriverInstalled + ".")
	}
	if earlier := card.EarlierDriver; earlier.Version != "" {
		a.caution("Windows still has " + dated(earlier.Version, earlier.Date) + `, which Update Driver offers under "Let me pick".`)
	}
	return a
}

// KnownFix is the remedy that the table gives for a known fault.
type KnownFix struct{ Fault *drivertable.Fault }

func (r KnownFix) advise(v *facts.View) *Advice {
	switch f := r.Fault; {
	case f.Install != "":
		return fromTable(manifest.FixInstallLibrary, drivertable.LineOf(f.Install).Advise(v.Place(), drivertable.Order{}))
	case f.Fix == "":
		return nil
	default:
		a := documented(cmp.Or(f.Kind, manifest.FixOther), f.Fix).withEnv(f.Env)
		a.Root = f.Kind == manifest.FixKernelModule || f.Kind == manifest.FixGrantAccess
		return a
	}
}

// UpdateDriver gets a newer release of a driver whose compiler does not know the hardware.
type UpdateDriver struct {
	Unit   *facts.Unit
	Driver *platforms.Driver
}

func (r UpdateDriver) advise(v *facts.View) *Advice {
	if line := r.Unit.LineOf(r.Driver.Family, v.OS); line != nil {
		return Install{Unit: r.Unit, Line: line, Update: true}.advise(v)
	}
	pocl := drivertable.LineOf(drivertable.LinePoCL)
	switch {
	case r.Driver.Family != pocl.Family:
		return documented(manifest.FixUpdateDriver, "update "+v.DriverName(r.Driver)+" to a release that is newer than the hardware").asRoot()
	case v.InConda():
		// The distribution's PoCL is tied to its LLVM, so only conda-forge has a newer one.
		own := strings.HasPrefix(r.Driver.Library, v.App.Dir+"/")
		return fromTable(manifest.FixUpdateDriver, pocl.Advise(v.CondaPlace(), drivertable.Order{Update: own}))
	}
	return documented(manifest.FixUpdateDriver,
		"use a PoCL that is built with a newer LLVM: conda-forge's package pocl, or that of a newer release of your distribution")
}

// ReadLog is for a failed build whose log no known fault explains.
type ReadLog struct{ Driver *platforms.Driver }

func (r ReadLog) advise(v *facts.View) *Advice {
	return documented(manifest.FixInvestigate,
		"go by the log above, as clresolve does not know this failure; take it to the makers or packagers of "+v.DriverName(r.Driver))
}

// Uninstall removes a driver that nothing needs.
type Uninstall struct{ Driver *platforms.Driver }

func (r Uninstall) advise(v *facts.View) *Advice {
	if r.Driver.Family == platforms.FamilyOn12 {
		return documented(manifest.FixRemoveDriver, "if a program crashes or picks the wrong device, uninstall the OpenCL, OpenGL and Vulkan Compatibility Pack in Settings")
	}
	return documented(manifest.FixRemoveDriver, "remove the package that holds "+v.DriverName(r.Driver)).asRoot()
}
