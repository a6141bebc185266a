package check

import (
	"maps"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// maxTrials bounds the search for a fix, and maxOwnVariables its share that goes to the program's own variables.
const (
	maxTrials       = 16
	maxOwnVariables = 6
)

// Trial is one change to how a program starts, and what came of it.
type Trial struct {
	// Fix tells the user how to make the change.
	Fix manifest.Fix
	// Variables are set or, with no value, removed. IsOwn is whether the command set them itself, so that only
	// a replay can do without.
	Variables map[string]string
	IsOwn     bool
	// Launch starts it as `run` does, on Device alone if that is not nil.
	Launch bool
	Device *platforms.Device
	// Loader takes the place of its own. With LoaderName it is found under that name.
	Loader, LoaderName string
	// NeedsRerun is true of a change that a replay cannot judge, such as a device of a type that it did not ask for.
	NeedsRerun bool

	Replay, Rerun Result
}

// Result is what came of one attempt.
type Result int

// The results.
const (
	Untried Result = iota
	Passed
	Failed
)

// ResultOf returns Passed or Failed.
func ResultOf(passed bool) Result {
	if passed {
		return Passed
	}
	return Failed
}

// Works reports whether the change mended the program or, if that was not run again, the replay.
func (t Trial) Works() bool { return t.Rerun == Passed || t.Rerun == Untried && t.Replay == Passed }

// Step returns what the program was doing when it failed, and whether a replay could fail in the same way.
func (p Program) Step() (step probe.Step, canReplay bool) {
	process := p.Seen.Trace.Main()
	if process == nil || !process.IsThwarted() {
		return step, false
	}
	step = probe.Step{Types: p.Needs().OpenCL.Device, FirstPlatform: process.AskedFirstOnly() && len(process.Offered()) == 0, Dir: process.Folder}
	if f := process.Fatal(); f != nil {
		step.Device, step.Source, step.Options = f.Device, f.Source, f.Options
		return step, f.Call != trace.CallBuild || f.Source != ""
	}
	return step, true
}

// Trials returns the changes that may mend a program which did not compute, in the order in which to try them:
// those that remove a cause, then those that keep its device, then the other devices.
func (p Program) Trials(systemLoader string) (trials []Trial) {
	j := predict(p)
	o, _ := j.obstacleAndPick()
	if j.process == nil && j.Proof == nil || o.status == resolver.Unknown || j.Choice == resolver.ChoiceNone || j.process != nil && j.process.Forked {
		return nil
	}
	if j.failure != nil && j.failure.State == platforms.StateUnloadable {
		if name := j.wantedLoaderName(); name != "" {
			return []Trial{{Fix: o.fixes[0], Loader: j.Machine.Loader.Path, LoaderName: name}}
		}
	}
	for _, fix := range o.fixes {
		if len(fix.Env) > 0 && len(fix.Commands) == 0 {
			trials = append(trials, Trial{Fix: fix, Variables: fix.Env, NeedsRerun: j.hasDecimalCommas() || j.setsSelector(fix.Env)})
		}
	}
	devices := j.deviceTrials()
	switch {
	case j.process == nil && o.machine != isToBlame:
	case j.process == nil: // It may turn to OpenCL only when a launch tells it to.
		trials = append(trials, devices...)
	case j.failure != nil && j.failure.State == platforms.StateHung: // Each try on the same device costs a deadline.
		trials = append(trials, slices.DeleteFunc(devices, func(t Trial) bool { return t.Device == j.failedDevice() })...)
	default:
		variables, lists := j.variableTrials()
		trials = slices.Concat(trials, variables, []Trial{{Fix: j.runFixes(nil)[0], Launch: true}}, devices, lists, j.loaderTrials(systemLoader))
	}
	var distinct []Trial
	for _, t := range trials {
		isRepeat := t.Variables != nil && slices.ContainsFunc(distinct, func(other Trial) bool { return maps.Equal(t.Variables, other.Variables) })
		if t.IsOwn = j.process != nil && slices.ContainsFunc(slices.Collect(maps.Keys(t.Variables)), j.setsItself); t.IsOwn {
			t.Fix = j.ownVariableFix(t.Variables)
		}
		if !isRepeat && len(distinct) < maxTrials {
			distinct = append(distinct, t)
		}
	}
	return distinct
}

// setsSelector reports whether the variables steer the program's choice of device, which a replay does not make.
func (j *prediction) setsSelector(variables map[string]string) bool {
	return slices.ContainsFunc(j.rules.Selectors, func(selector manifest.Selector) bool {
		return slices.ContainsFunc(selector.Parts, func(part manifest.SelectorPart) bool { _, isSet := variables[part.Variable]; return isSet })
	})
}

func (j *prediction) setsItself(name string) bool {
	_, changed := j.process.Changes[name]
	return changed
}

// ownVariableFix is for variables that no shell can set for the program. Their values may be secrets, and are left out.
func (j *prediction) ownVariableFix(variables map[string]string) manifest.Fix {
	names := strings.Join(slices.Sorted(maps.Keys(variables)), " and ")
	return fixes(manifest.FixEditSettings, "the program, or the script that starts it, changes "+names+": have it leave that alone")[0]
}

// variableTrials undo, one at a time, the variables that bear on drivers, and those that the command changed.
// Those that list the drivers come apart, since doing without them may take away a driver that works.
func (j *prediction) variableTrials() (trials, lists []Trial) {
	launched := originals.Undo(j.process.Variables)
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(j.process.Changes)), func(name string) bool { return j.Machine.Env[name] != "" })
	for _, name := range append(slices.Sorted(maps.Keys(j.Machine.Env)), own[:min(len(own), maxOwnVariables)]...) {
		if _, isOurs := launched[name]; isOurs || environ.IsMask(name) {
			continue
		}
		fix := fixes(manifest.FixUnsetVariable, "start it without "+name)[0]
		if fix.Env = map[string]string{name: ""}; j.setsItself(name) {
			fix.Env[name] = j.Env.Variables.Get(name)
		}
		if t := (Trial{Fix: fix, Variables: fix.Env}); strings.HasPrefix(name, "OCL_ICD_") {
			lists = append(lists, t)
		} else {
			trials = append(trials, t)
		}
	}
	return trials, lists
}

// deviceTrials show it one device at a time: its own, without the other drivers, and then the others, best first.
func (j *prediction) deviceTrials() (trials []Trial) {
	needs := j.Needs()
	needs.OpenCL.Device = j.Profile.OpenCL.Device
	ids := resolver.Fit(j.Machine, needs, "", false).Plugins[0].Candidates
	if d := j.failedDevice(); d != nil && slices.Contains(ids, d.ID) {
		ids = append([]string{d.ID}, slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == d.ID })...)
	}
	for _, id := range ids {
		d := j.Machine.Device(id)
		isOtherType := j.needs.Device != nil && !slices.Contains(j.needs.Device, d.Type())
		if (len(j.Machine.Devices) > 1 || len(j.Machine.Drivers) > 1) && (!isOtherType || j.failedDevice() != nil) {
			trials = append(trials, Trial{Fix: j.runFixes(d)[0], Launch: true, Device: d, NeedsRerun: isOtherType})
		}
	}
	return trials
}

// loaderTrials put the system's loader ahead of the program's own.
func (j *prediction) loaderTrials(system string) []Trial {
	if real, _ := filepath.EvalSymlinks(system); j.Machine.OS != "linux" || system == "" || real == j.process.Loader || j.process.HasLinkedLoader() {
		return nil
	}
	fix := fixes(manifest.FixSetVariables, "give it the system's loader, "+shell.Quote("linux", system))[0]
	fix.Env = map[string]string{"LD_PRELOAD": strings.Trim(j.Env.Variables.Get("LD_PRELOAD")+":"+system, ":")}
	return []Trial{{Fix: fix, Variables: fix.Env, Loader: system}}
}

// withTrials puts the fix that was seen to work first, and drops those that were seen not to. If none worked they
// stay, and say so: each may be one of several that are needed.
func (s *Observation) withTrials(remedies []manifest.Fix) []manifest.Fix {
	remedies, mended := slices.Clone(remedies), slices.ContainsFunc(s.Trials, Trial.Works)
	for _, t := range s.Trials {
		isTried := func(fix manifest.Fix) bool {
			return len(fix.Env)+len(fix.Commands) > 0 && reflect.DeepEqual(fix.Commands, t.Fix.Commands) && maps.Equal(fix.Env, t.Fix.Env) ||
				t.IsOwn && maps.Equal(fix.Env, t.Variables) || t.Launch && t.Device == nil && isPlainRun(fix)
		}
		switch i := slices.IndexFunc(remedies, isTried); {
		case i < 0 || t.Replay == Untried && t.Rerun == Untried:
		case mended:
			remedies = slices.DeleteFunc(remedies, isTried)
		default:
			remedies[i].Confidence = manifest.Unconfirmed
			remedies[i].Summary = strings.TrimSuffix(remedies[i].Summary, ".") + " (tried here, and not enough by itself)"
		}
		if t.Works() {
			if t.Fix.Confidence, t.Fix.TriedOn = manifest.Verified, manifest.OnReplay; t.Rerun == Passed {
				t.Fix.TriedOn = manifest.OnProgram
			}
			// A repair that the probe has seen to work also lasts, so it stays ahead.
			at := 0
			if len(remedies) > 0 && remedies[0].Kind == manifest.FixRepair && remedies[0].Confidence == manifest.Verified {
				at = 1
			}
			remedies = slices.Insert(remedies, at, t.Fix)
		}
	}
	if s.Command != nil && !mended && slices.ContainsFunc(s.Trials, func(t Trial) bool { return t.Device != nil && t.Replay == Untried && t.Rerun == Untried }) {
		remedies = append(remedies, fixes(manifest.FixInvestigate, "if it is safe to run it again, have each other device tried",
			manifest.Own("trace", "--rerun -- "+shell.Join(runtime.GOOS, s.Command...)))...)
	}
	return remedies
}

func isPlainRun(fix manifest.Fix) bool {
	return fix.Kind == manifest.FixRun && len(fix.Commands) == 1 && strings.HasPrefix(fix.Commands[0].Text, "-- ")
}
