package remedy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// Purpose is why variables are set or unset.
type Purpose string

// The purposes of SetVariables, as the advice words them.
const (
	ToSwitchOn   Purpose = "set these variables where the application starts, as `clresolve run` does"
	ToLoad       Purpose = "start the application with these variables, as `clresolve run` does"
	ToMoveFolder Purpose = "give the driver a folder that it can write"
	ToPreload    Purpose = "start the application with a newer libstdc++ loaded first, as `clresolve run` does"
)

// The purposes of SwitchOn.
const (
	AsOnlyDriver   Purpose = "switch rusticl on where the application starts"
	AsSecondDriver Purpose = "switch on Mesa's rusticl driver, which is installed already"
	ForDoubles     Purpose = "switch rusticl's double precision on"
)

// The purposes of Unset, which follow the variable's name.
const (
	ToUnmaskGPU       Purpose = "; on a cluster, ask the scheduler for a GPU instead"
	ToSeeSystem       Purpose = ", so that the system's drivers are seen"
	ToReadUsualFolder Purpose = ", which replaces the usual folder"
)

// SetVariables sets variables with which the probe saw a driver work.
type SetVariables struct {
	Env map[string]string
	Why Purpose
}

func (r SetVariables) advise(v *facts.View) *Advice {
	return documented(manifest.FixSetVariables, string(r.Why)).withEnv(r.Env).verifiedIf(v.TriedVariables(r.Env))
}

// SwitchOn sets the variables without which rusticl hides a card, or its doubles.
type SwitchOn struct {
	Unit *facts.Unit
	What Purpose
}

func (r SwitchOn) advise(v *facts.View) *Advice {
	return switchOn(v, r.Unit, documented(manifest.FixSetVariables, string(r.What)))
}

func switchOn(v *facts.View, u *facts.Unit, a *Advice) *Advice {
	// The variable replaces the list of drivers that are on, so it must name those too.
	drivers := strings.FieldsFunc(v.Env["RUSTICL_ENABLE"], func(r rune) bool { return r == ',' })
	for _, other := range append(slices.Clone(v.GPUs), u) {
		on := other == u || slices.ContainsFunc(other.Devices, func(d *platforms.Device) bool { return d.Family == platforms.FamilyRusticl && d.Visible })
		if on && other.Generation != nil && !slices.Contains(drivers, other.Generation.Mesa) {
			drivers = append(drivers, other.Generation.Mesa)
		}
	}
	env := map[string]string{"RUSTICL_ENABLE": strings.Join(drivers, ",")}
	if v.WantsDoubles() {
		env["RUSTICL_FEATURES"] = "fp64"
		a.markDoubt(" (its doubles are unconfirmed on this card)")
	}
	return a.withEnv(env)
}

// Unset unsets one of the user's variables. Driver is the one that this is to show, if there is just one.
type Unset struct {
	Name   string
	Why    Purpose
	Driver *platforms.Driver
}

func (r Unset) advise(v *facts.View) *Advice {
	if a := askScheduler(v, r.Name); a != nil {
		return a
	}
	if r.Name == v.FolderVariable() && v.OnlyInOwnFolder() && keepsFolder(v) {
		return copyEntries(v, "the system's ICD files", "*.icd")
	}
	return unset(v, r.Name, "unset "+r.Name+string(r.Why)).verifiedIf(v.TriedUnset(r.Name, r.Driver))
}

// askScheduler returns the advice that takes the place of any change to a job's mask, or nil for another variable.
// The cards that a mask hides are other people's.
func askScheduler(v *facts.View, variable string) *Advice {
	scheduler := v.System.Scheduler
	if scheduler == "" || !environ.IsMask(variable) {
		return nil
	}
	option := map[string]string{"Slurm": " with --gres=gpu:1", "PBS": " with -l select=1:ngpus=1", "LSF": " with -gpu num=1"}[scheduler]
	a := documented(manifest.FixOther, "ask the scheduler for a GPU when you submit the job, usually"+cmp.Or(option, " with an option")+
		", and leave "+variable+" as the scheduler sets it")
	a.inNewJob = true
	return a
}

// DropLayers tries the loader without the user's layers.
type DropLayers struct{}

func (DropLayers) advise(v *facts.View) *Advice {
	if v.Env["OPENCL_LAYERS"] == "" {
		return nil
	}
	return unset(v, "OPENCL_LAYERS", "try without the layers that OPENCL_LAYERS adds to every call").unconfirmed()
}

func unset(v *facts.View, name, summary string) *Advice {
	if v.Process != nil { // Deliver decides where.
		return documented(manifest.FixUnsetVariable, summary).withEnv(map[string]string{name: ""})
	}
	return documented(manifest.FixUnsetVariable, summary, shell.For(v.OS).Set(name, ""))
}

// PointLoader sends the loader to the folder that holds a driver's ICD file.
type PointLoader struct {
	Folder string
	Driver *platforms.Driver
}

func (r PointLoader) advise(v *facts.View) *Advice {
	if v.OnlyInOwnFolder() {
		return nil
	}
	return documented(manifest.FixSetVariables, "point the loader at that folder, in place of its own").
		withEnv(map[string]string{"OCL_ICD_VENDORS": r.Folder}).verifiedIf(v.TriedFolder(r.Folder, r.Driver))
}

// unhideInstalled returns the extra step that an install needs if the user's variable would hide the new driver, or
// nil.
func unhideInstalled(v *facts.View, family platforms.Family) *Advice {
	name := v.FolderVariable()
	switch {
	case name == "":
		return nil
	case v.OnlyInOwnFolder() && keepsFolder(v):
		return copyEntries(v, "its ICD file", cmp.Or(families.Of(family).ICD, "*.icd"))
	}
	a := unset(v, name, "unset "+name+", which hides the system's drivers")
	if !slices.ContainsFunc(v.Experiments, func(e platforms.Experiment) bool { return e.Guess == platforms.GuessSystemFolder }) {
		a.saying(" (that alone may be enough)")
	}
	return a
}

// keepsFolder reports whether the user's variable names a folder, and not one ICD file or library.
func keepsFolder(v *facts.View) bool {
	folder := strings.TrimRight(v.Env[v.FolderVariable()], "/")
	return slices.ContainsFunc(v.Entries, func(e platforms.Entry) bool { return e.Read && facts.Folder(e.Source) == folder })
}

// copyEntries shows system drivers to a loader whose own folder has a working driver that unsetting would lose.
func copyEntries(v *facts.View, what, pattern string) *Advice {
	name := v.FolderVariable()
	return onFile(v, v.Env[name]+"/", documented(manifest.FixRegisterDriver, "copy "+what+" into the folder that "+name+" names",
		"cp -n "+platforms.SystemVendors+"/"+pattern+" "+v.Quote(v.Env[name])))
}
