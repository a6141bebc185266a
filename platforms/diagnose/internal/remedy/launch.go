package remedy

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
)

// Effect is what `clresolve run` does for a problem.
type Effect string

// The effects, as clauses of the advice.
const (
	ShowsDriver     Effect = "which shows it this driver"
	LendsLoader     Effect = "which lends it the driver package's loader"
	LeavesDriverOut Effect = "which leaves this driver out"
	ShowsHealthy    Effect = "which shows it only the drivers that work"
	ShowsCompatible Effect = "which shows it only drivers that can share a process"
	ShowsOneOfTwo   Effect = "which shows it only one of the two"
)

// Run starts the application through clresolve. Driver is the one that it is to show, if there is just one.
type Run struct {
	Effect Effect
	Driver *platforms.Driver
}

func (r Run) advise(v *facts.View) *Advice {
	// Not every loader on Windows lets a driver be hidden.
	if r.Driver == nil && v.OS == "windows" && r.Effect != LendsLoader && !v.TriedLaunch(nil) || r.Driver != nil && v.BarrierOf(r.Driver) != "" {
		return nil
	}
	return own(manifest.FixRun, "start the application through clresolve, "+string(r.Effect), runCommand(v)).verifiedIf(v.TriedLaunch(r.Driver))
}

// Widen leaves the launch that allows one device or none.
type Widen struct{}

func (Widen) advise(v *facts.View) *Advice {
	return own(manifest.FixRun, "start the application with every device", runCommand(v, "--device", "auto"))
}

func runCommand(v *facts.View, flags ...string) manifest.Command {
	return manifest.Own("run", slices.Concat(appFlag(v), flags, []string{"--", "COMMAND"})...)
}

func fixCommand(v *facts.View) manifest.Command {
	return manifest.Own("fix", append(appFlag(v), "--yes")...)
}

func appFlag(v *facts.View) []string {
	if v.App == nil {
		return nil
	}
	return []string{"--app", v.Quote(v.App.Dir)}
}

// Repair runs `clresolve fix`, where the application has a vendors folder of its own that its loader reads or, on
// Windows, a Python to give the start-up hook.
type Repair struct{ Driver *platforms.Driver }

func (r Repair) advise(v *facts.View) *Advice {
	if v.OS == "windows" {
		if v.App == nil || v.App.Python == nil || v.BarrierOf(r.Driver) != "" {
			return nil
		}
		return own(manifest.FixRepair, "have the environment's Python find the working drivers by itself; nothing needs installing", fixCommand(v))
	}
	if v.App == nil || v.App.Vendors == "" || v.FolderVariable() != "" || v.CondaMoved() {
		return nil
	}
	return own(manifest.FixRepair, "register the working drivers in the application's environment; nothing needs installing",
		fixCommand(v)).withEnv(r.Driver.Env).verifiedIf(v.TriedEntry(r.Driver))
}

// Unregister runs `clresolve fix`, which removes the entry that it once made for a driver that is now in the way.
type Unregister struct{ Driver *platforms.Driver }

func (r Unregister) advise(v *facts.View) *Advice {
	name := facts.Base(v.EntryOf(r.Driver).Source)
	return own(manifest.FixRepair, "remove "+name+", which clresolve added and is no longer needed", fixCommand(v))
}

// RunOn starts the application with one device's driver and no other.
type RunOn struct{ Device *platforms.Device }

func (r RunOn) advise(v *facts.View) *Advice {
	if v.OS == "windows" || v.Pasted() { // Not every loader on Windows lets a driver be hidden.
		return nil
	}
	return own(manifest.FixRun, "if a program crashes or picks the wrong device, start it with only "+v.DriverName(v.DriverOf(r.Device)),
		runCommand(v, "--device", v.Quote(r.Device.ID)))
}
