package remedy

import (
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// Install gets a line of drivers for a card or, with Update, a release that is better for it than the installed one.
// The advice includes any further step that the application needs in order to see the card.
type Install struct {
	Unit   *facts.Unit
	Line   *drivertable.Line
	Update bool
}

func (r Install) advise(v *facts.View) *Advice {
	var a *Advice
	switch family := r.Line.Family; {
	case v.System.Sandbox != "":
		return openSandbox(v)
	case family == platforms.FamilyNvidia && v.InContainer() && !v.System.WSL2:
		return r.throughHost(v)
	case family == platforms.FamilyNvidia:
		a = r.nvidia(v)
	default:
		a = r.userSpace(v)
	}
	if a == nil {
		return otherSystem(r.Line)
	}
	if r.Update {
		a.Kind = manifest.FixUpdateDriver
	}
	if r.Line.Family == platforms.FamilyRusticl {
		a = switchOn(v, r.Unit, a.saying(" and switch it on"))
		if v.OS == "" {
			a.Summary = "on Linux, " + a.Summary
		}
	}
	if generation, id := r.Unit.Generation, r.Unit.Card.DeviceID; generation.Other && id != 0 {
		a.markDoubt("; that is unconfirmed, as this card is not in clresolve's table")
	} else if generation.IDUnconfirmed(id) {
		a.markDoubt("; that is unconfirmed, as clresolve is not sure which generation this card is of")
	}
	if v.OS == "windows" && families.Of(r.Line.Family).Vendor != 0 && !r.Unit.Card.BasicDisplay {
		a.caution("This replaces the display driver; to go back, use Roll Back Driver in Device Manager.")
	}
	if v.CondaHidesSystem() {
		return a.And(Bridge{}.advise(v))
	} else if v.System.WSL2 {
		return a
	}
	return a.And(unhideInstalled(v, r.Line.Family))
}

// order returns the requirements that any way of installing the driver must meet, given the needs and the installed
// drivers.
func order(v *facts.View, u *facts.Unit, line *drivertable.Line) drivertable.Order {
	o := drivertable.Order{Doubles: v.WantsDoubles(), OpenCL: v.Needs.Version, Have: v.ReleaseOf(&platforms.Driver{Family: line.Family})}
	for _, driver := range v.Drivers {
		if driver.Family != "" {
			o.Present = append(o.Present, driver.Family)
		}
	}
	if u != nil {
		o.Generation = u.Generation
		if driver := v.InstalledFor(u, line); driver != nil {
			o.Have = v.ReleaseOf(driver)
		}
	}
	return o
}

// userSpace gets a driver that has no kernel module of its own. A new release may drop another card that works
// through the old one; that card then gets its legacy line too or, if it has none, the route is not taken.
func (r Install) userSpace(v *facts.View) *Advice {
	o := order(v, r.Unit, r.Line)
	o.Update = r.Update
	var dropped *facts.Unit
	var legacy *drivertable.Line
	for _, u := range v.SharingDriver(r.Unit, r.Line) {
		if line := u.LineOf(r.Line.Family, v.OS); line != nil && line.Library != "" {
			dropped, legacy = u, line
		} else {
			o.Keep = append(o.Keep, u.Generation)
		}
	}
	route := r.Line.Advise(v.Place(), o)
	a := fromTable(manifest.FixInstallDriver, route)
	if route == nil || dropped == nil || dropped.Generation.Covers(legacy.Family, route.Release) {
		return a
	}
	beside := fromTable(manifest.FixInstallDriver, legacy.Advise(v.Place(), order(v, dropped, legacy)))
	if beside == nil {
		return nil
	}
	return a.And(beside.saying(", or " + dropped.Name + " will lose its driver"))
}

func fromTable(kind manifest.FixKind, route *drivertable.Advice) *Advice {
	if route == nil {
		return nil
	}
	a := &Advice{Fix: route.Fix}
	a.Kind = kind
	return a.caution(route.Note)
}

// otherSystem is for a driver that cannot be had here in a release that would do.
func otherSystem(line *drivertable.Line) *Advice {
	a := documented(manifest.FixOtherHardware, "use another distribution or release, as this one cannot get "+line.Title+" in a form that suits this computer")
	a.lastResort = true
	return a.unconfirmed()
}

// Replace gets a release of an installed driver that does cover a card.
func Replace(u *facts.Unit, line *drivertable.Line) Remedy {
	// A legacy line is a different package. Any other line is an update of the installed one.
	return Install{Unit: u, Line: line, Update: line.Library == ""}
}

// MoveTo returns the remedy that puts a card on another driver: it installs, enables or replaces that driver as needed.
func MoveTo(v *facts.View, u *facts.Unit, line *drivertable.Line) Remedy {
	switch driver := v.InstalledFor(u, line); {
	case driver == nil:
		return Install{Unit: u, Line: line}
	case v.SwitchUntried(u, line, driver):
		return SwitchOn{Unit: u, What: AsSecondDriver}
	}
	return Replace(u, line)
}

// LegacyFromMaker gets a legacy line from its maker, where a driver from the maker may be too new for the card.
type LegacyFromMaker struct {
	Unit *facts.Unit
	Line *drivertable.Line
}

func (r LegacyFromMaker) advise(v *facts.View) *Advice {
	anyLinux := drivertable.PlaceOf(&platforms.Machine{OS: v.OS})
	a := fromTable(manifest.FixInstallDriver, r.Line.Advise(anyLinux, drivertable.Order{Generation: r.Unit.Generation}))
	return a.unconfirmed().change(func() {
		a.Summary = "this is not your distribution's own driver, and may be too new for the card; " + a.Summary
	})
}

// CPURuntime gets a CPU driver, unless the needs rule one out or it is there already: the system's or, with Own,
// the one that clresolve installs.
type CPURuntime struct{ Own bool }

func (r CPURuntime) advise(v *facts.View) *Advice {
	line := v.CPULine()
	if !v.CPUDriverMightMeet() || len(v.Installed(line.Family)) > 0 ||
		v.InSystemFolder(line.Family) || v.System.Sandbox != "" || v.OS == "windows" && v.Arch == "arm64" {
		return nil
	}
	// A conda environment's loader would not see the system's, and neither a service nor Apple's framework would see ours.
	inConda := v.InConda() && (v.Loader.Own || v.OS != "linux")
	switch {
	case !r.Own && !inConda:
		return fromTable(manifest.FixInstallDriver, line.Advise(v.Place(), order(v, nil, line))).And(unhideInstalled(v, line.Family))
	case !r.Own || (v.Process != nil || v.OS == "darwin") && !inConda:
		return nil
	}
	command := manifest.Own("install", "--with-runtime")
	if v.App != nil {
		command = manifest.Own("install", "--with-runtime --app", shell.Quote(v.OS, v.App.Dir))
	}
	return &Advice{Fix: manifest.Fix{
		Kind: manifest.FixWithRuntime, Summary: "install a driver that computes on the CPU, which needs no administrator",
		Commands: []manifest.Command{command}, Confidence: manifest.Documented,
	}}
}
