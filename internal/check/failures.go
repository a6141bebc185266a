package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/resolver"
)

// seenObstacle says why a watched program did not compute. Where no call failed, its profile may know better, and
// predicted is that profile's obstacle, or nil.
func (j *prediction) seenObstacle(predicted *obstacle) *obstacle {
	if predicted != nil && predicted.status == resolver.Unknown {
		predicted = nil
	}
	t, f := j.Seen.Trace, j.failure
	// A driver that only this process could not load is a better reason than any that a profile has.
	lostDriver := j.unloadableDriver() != "" && len(j.process.Offered()) == 0
	switch {
	case f == nil && j.process != nil && j.process.Crash() != nil && (lackedFunction(j.process, j.Machine) != nil || j.Proof == nil && !j.process.IsThwarted()):
		return j.ownCrash()
	case predicted != nil && j.Proof != nil && (f == nil || f.State == platforms.StateUnloadable) && !lostDriver,
		// A call that fails on a broken device only bears out that it should have taken another.
		predicted != nil && predicted.status == resolver.NeedsRun && j.Proof != nil && j.isKnownBroken() && f.State == platforms.StateFailed:
		return predicted
	case f == nil && j.Proof != nil:
		return j.failedProof()
	case j.process == nil && predicted != nil && t.CouldNotLink() && j.Profile.OpenCL.Loader.Level.String() != "" && (j.Machine.Loader.Absent() || j.hasOldLoader()):
		return j.reworded(predicted)
	case j.process == nil:
		return j.noUse(predicted)
	case f == nil && predicted != nil && predicted.machine == isToBlame && (predicted.code == manifest.CodeSelectorStale || j.hasOwnRules() && len(j.process.Offered()) > 0) && !lostDriver:
		return j.reworded(predicted)
	case j.process.Forked && !j.isKnownBroken() && (f != nil && f.Call != trace.CallBuild || f == nil && j.process.Kernels > 0):
		return j.forked()
	case f == nil && (j.process.Kernels > 0 || t.Unseen != ""):
		return j.unfinished()
	case f == nil:
		return j.noKernel()
	case f.State == platforms.StateUnloadable:
		return j.unopenedLoader()
	case f.State != platforms.StateFailed:
		return j.crashOrHang()
	case f.Call == trace.CallBuild:
		return j.failedBuild()
	}
	return j.failedCall()
}

// forked applies where a child used the driver that its parent had started.
func (j *prediction) forked() *obstacle {
	then := "got no result"
	if f := j.failure; f != nil {
		then = fmt.Sprintf("failed in %s (%s)", cmp.Or(f.Call, "the driver"), f.Detail)
	}
	return j.observed(manifest.CodeCallFailed,
		fixes(manifest.FixInvestigate, "have it start its workers afresh (in Python, multiprocessing's \"spawn\"), or first use OpenCL after the fork"),
		"it forked after it had started OpenCL, which no driver survives, and the child then %s", then)
}

// observed makes the obstacle of a program that was seen not to compute. If it went on without OpenCL, it is degraded.
func (j *prediction) observed(code manifest.Code, remedies []manifest.Fix, format string, args ...any) *obstacle {
	o := newObstacle(resolver.Failed, code, remedies, format, args...)
	outcome := "did not compute with OpenCL"
	switch isFatal := code == manifest.CodeProgramCrashed || code == manifest.CodeProgramHung || code == manifest.CodeProofFailed; {
	case j.Proof != nil && j.rules.Without == manifest.WithoutFallback && !isFatal:
		o.status, outcome = resolver.Degraded, "runs without OpenCL"
	case j.Proof != nil:
		outcome = "failed its proof"
	case j.Seen.Trace.Succeeded() && !isFatal:
		o.status = resolver.Degraded
	}
	if j.process != nil && j.process.Kernels > 0 && j.Proof == nil {
		outcome = "began to compute, and failed"
	}
	o.summary, o.seen = j.title()+" "+outcome+": "+o.reason+".", true
	if d := j.failedDevice(); d != nil {
		o.pick.Devices = []*platforms.Device{d}
	}
	return o
}

// reworded turns a predicted obstacle into one that has been met.
func (j *prediction) reworded(predicted *obstacle) *obstacle {
	o := j.observed(predicted.code, predicted.fixes, "%s", predicted.reason)
	o.evidence = predicted.evidence
	return o.where(predicted.machine)
}

// orMachine has the machine's own diagnosis follow, if it finds fault with what the program wanted.
func (j *prediction) orMachine(o *obstacle) *obstacle {
	if j.fit.Diagnosis == nil {
		return o.where(isWorthAWarning)
	}
	o.fixes = append(slices.Clone(j.fit.Diagnosis.Fixes), o.fixes...)
	return o.where(isToBlame)
}

func (j *prediction) failedDevice() *platforms.Device {
	if j.failure == nil {
		return nil
	}
	return j.Machine.Device(j.failure.Device)
}

// unloadableDriver returns a driver that the process could not load, and that may have what it wanted, or "".
func (j *prediction) unloadableDriver() string {
	for _, driver := range cmp.Or(j.process, &trace.Process{}).Drivers {
		devices := slices.DeleteFunc(slices.Clone(j.Machine.Devices), func(d platforms.Device) bool { return d.Driver != driver.Library })
		mayFit := len(devices) == 0 || slices.ContainsFunc(devices, func(d platforms.Device) bool { return j.works(&d) })
		if driver.Error != "" && j.Machine.Driver(driver.Library) != nil && mayFit {
			return driver.Library
		}
	}
	return ""
}

// hasOwnRules reports whether its choice of device is known. A script may choose otherwise than its binding would.
func (j *prediction) hasOwnRules() bool { return j.rules.Takes != nil && j.rules.BasedOn == "" }

func (j *prediction) hasOldLoader() bool {
	return slices.ContainsFunc(j.plan.Findings, func(f manifest.Finding) bool { return f.Code == manifest.CodeLoaderTooOld })
}

// failedProof applies where no OpenCL call is to blame.
func (j *prediction) failedProof() *obstacle {
	if p := j.process; p != nil && (p.IsThwarted() || len(p.Builds) == 0 && j.rules.Without == manifest.WithoutFallback && j.Seen.Trace.ExitCode != nil) {
		return j.noKernel()
	}
	o := j.observed(manifest.CodeProofFailed, nil, "%s", j.Proof.Failure)
	if o.evidence = j.Proof.LastLines; j.process != nil && len(j.process.Used()) > 0 {
		o.pick = j.devicesUsed(o.pick)
	}
	// The proof itself may not suit this release, or the machine may be busy.
	if t := j.Seen.Trace; !j.Proof.Asked && (t.Stopped || j.process == nil && !t.Blind) {
		o.status, o.summary = resolver.Unknown, fmt.Sprintf("Whether %s computes is not known. Its proof met no OpenCL error, but %s.", j.title(), o.reason)
	}
	return o.where(isWorthAWarning)
}

// unfinished applies where nothing failed, and too little was seen.
func (j *prediction) unfinished() *obstacle {
	o := newObstacle(resolver.Unknown, manifest.CodeNeedUnknown, nil, "%s", j.Seen.Trace.Unseen)
	if j.process.Kernels > 0 {
		o.reason = "it launched a kernel, and was not seen to get a result"
	}
	for _, f := range j.process.Failures {
		if f.State == "" && j.process.Kernels > 0 {
			o.reason = fmt.Sprintf("it was ended after %s in %s, while it waited for its first kernel", f.Waited, f.Call)
			o.fixes = fixes(manifest.FixInvestigate, "give it longer; a call that outlasts --timeout counts as hung")
		}
	}
	o.summary = fmt.Sprintf("Whether %s computes is not known: %s.", j.title(), o.reason)
	return o
}

func (j *prediction) noUse(predicted *obstacle) *obstacle {
	t := j.Seen.Trace
	o := newObstacle(resolver.Unknown, manifest.CodeNeedUnknown, nil, "no call of OpenCL was seen")
	if t.Blind {
		o.reason = t.Unseen
		o.summary = fmt.Sprintf("Whether %s computed was not seen: %s.", j.title(), o.reason)
		for _, process := range t.Processes {
			o.evidence = append(o.evidence, process.Program+" mapped "+process.Loader)
		}
		return o.where(isWorthAWarning)
	}
	o.summary = fmt.Sprintf("%s was not seen to use OpenCL, and ended with %s.", j.title(), t.Ending())
	switch {
	case t.LeftRunning:
		o.fixes = fixes(manifest.FixInvestigate, "it left other processes running, so watch those too",
			manifest.Own("trace", "--for 1m -- "+shell.Join(runtime.GOOS, j.Seen.Command...)))
	case len(t.Idle) > 0:
		o.summary = fmt.Sprintf("%s did not use OpenCL: it had the loader %s, never called it, and ended with %s.", j.title(), t.Idle[0].Loader, t.Ending())
		o.fixes = fixes(manifest.FixChooseDevice, cmp.Or(j.rules.Choosing, "go by its own messages, or switch OpenCL on and choose a device in its own settings"))
	case t.Succeeded():
		o.evidence = []string{"A process is not seen if it is 32-bit or static, runs as another user or in a sandbox, or calls a driver with no loader."}
		o.fixes = fixes(manifest.FixInvestigate, "give it the option or the work that makes it use OpenCL; or, if a process that is running already does that work, check that",
			manifest.Own("check", "--pid PID"))
	default:
		o.fixes = fixes(manifest.FixInvestigate, "go by its own messages, as it may have failed before it came to OpenCL")
	}
	if predicted != nil && j.hasOwnRules() && t.Succeeded() {
		o.summary, o.fixes = o.summary+" By its profile, "+predicted.reason+".", predicted.fixes
	}
	return o
}

func mapped[T, U any](list []T, f func(T) U) (out []U) {
	for _, item := range list {
		out = append(out, f(item))
	}
	return out
}

// unopenedLoader applies where the linker refused the loader, or a library that needs it.
func (j *prediction) unopenedLoader() (o *obstacle) {
	var names []string
	for _, f := range j.process.Failures {
		names = append(names, filepath.Base(f.Module))
	}
	level := lackedLevel(j.failure)
	switch name := j.wantedLoaderName(); {
	case level != "":
		o = j.orMachine(j.observed(manifest.CodeLoaderTooOld, nil, "%s calls functions of OpenCL %s, which its loader lacks", names[0], level))
	case name != "":
		o = j.observed(manifest.CodeLoaderMissing, linkFixes(j.Machine.Loader.Path, name),
			"it looked for the loader only as %s, and here that is named %s", wordlist.Join(slices.Compact(names), "and"), filepath.Base(j.Machine.Loader.Path))
	default:
		o = j.orMachine(j.observed(manifest.CodeLoaderMissing, nil, "it could not open an OpenCL loader"))
	}
	o.evidence = []string{j.failure.Detail}
	return o
}

// lackedLevel returns the version of OpenCL whose functions the linker missed in a loader, or "". f may be nil.
func lackedLevel(f *trace.Failure) string {
	if f == nil || f.State != platforms.StateUnloadable {
		return ""
	}
	return strings.TrimPrefix(regexp.MustCompile(`OPENCL_\d\.\d`).FindString(f.Detail), "OPENCL_")
}

// wantedLoaderName returns a bare name under which the process sought a loader that the machine has, or "".
func (j *prediction) wantedLoaderName() string {
	for _, f := range j.process.Failures {
		if f.State == platforms.StateUnloadable && !j.Machine.Loader.Absent() && f.Module == filepath.Base(f.Module) && f.Module != filepath.Base(j.Machine.Loader.Path) {
			return f.Module
		}
	}
	return ""
}

// place names the device of the failure, or else its driver.
func (j *prediction) place() string {
	if d := j.failedDevice(); d != nil {
		return " on " + deviceWords(d)
	} else if j.failure.Driver != "" {
		return " of " + filepath.Base(j.failure.Driver)
	}
	return ""
}

// isKnownBroken reports whether the probe, too, found fault with the device or the driver of the failure.
func (j *prediction) isKnownBroken() bool {
	if j.failure == nil {
		return false
	}
	d, driver := j.failedDevice(), j.Machine.Driver(j.failure.Driver)
	return d != nil && !d.Usable() || driver != nil && (driver.Outcome.Broken() || len(driver.Conflicts) > 0)
}

// blameDriver gives an obstacle the machine's advice on the driver of the failure or, with none, the ways to another release.
func (j *prediction) blameDriver(o *obstacle) *obstacle {
	if !j.isKnownBroken() {
		driver := cmp.Or(j.Machine.Driver(j.failure.Driver), &platforms.Driver{Library: j.failure.Driver})
		o.fixes = append(o.fixes, diagnose.CrashFixes(j.Machine, driver)...)
		return o.where(isWorthAWarning)
	}
	if j.fit.Diagnosis == nil { // Another device would do, which is no help with this one.
		j.fit.Diagnosis = new(diagnose.Explain(j.Machine, nil))
	}
	return j.orMachine(o)
}

func (j *prediction) crashOrHang() (o *obstacle) {
	f, d := j.failure, j.failedDevice()
	driver, call := filepath.Base(f.Driver), ""
	if f.Call == trace.CallOpen {
		call = " as it was loaded"
	} else if f.Call != "" {
		call = " in " + f.Call
	}
	if d != nil {
		call += j.place()
	}
	// On a CPU a kernel is part of the process, in a module that is made for it or in none.
	inKernel := f.Faulted && d != nil && d.Type() == manifest.CPU && d.Usable() && j.process.Kernels > 0 && f.Call != trace.CallBuild &&
		(f.Module == "" || f.Module != f.Driver && !strings.HasPrefix(filepath.Base(f.Module), "lib") && filepath.Dir(f.Module) != filepath.Dir(f.Driver))
	switch {
	case inKernel:
		o = j.observed(manifest.CodeProgramCrashed, authorFixes(), "its own kernel crashed%s (%s%s), most likely by going past the end of a buffer", j.place(), f.Detail, inModule(f.Module))
		return o
	case f.State == platforms.StateHung:
		o = j.observed(manifest.CodeProgramHung, nil, "the driver %s stalled%s (%s)", driver, call, f.Detail)
		if j.process.Kernels > 0 && !j.isKnownBroken() {
			o.evidence = []string{"A kernel that simply runs for that long, or never ends, looks the same."}
		}
	default:
		o = j.observed(manifest.CodeProgramCrashed, nil, "the driver %s crashed%s (%s%s)", driver, call, f.Detail, inModule(f.Module))
	}
	return j.blameDriver(o)
}

func authorFixes() []manifest.Fix {
	return fixes(manifest.FixInvestigate, "mend the program, or send this to its authors")
}

// culprit is who is to blame for a call's error.
type culprit int

const (
	theDriver culprit = iota
	theProgram
	theDevice
)

// callErrors gives the meaning of the errors that have one. Any other error of an invalid argument is the program's.
var callErrors = map[int32]struct {
	culprit      culprit
	meaning, fix string
}{
	-2:    {theDevice, "the device is in use, or may be used by one process alone", "close the other programs that use it"},
	-3:    {theDriver, "the driver has no compiler", ""},
	-4:    {theDevice, "the device ran out of memory", "give it less data at a time, or close the other programs that use the device"},
	-5:    {theDevice, "the device ran out of resources, or a kernel went past the end of a buffer", "give it less data at a time, or close the other programs that use the device"},
	-10:   {theDevice, "the device lacks that image format", ""},
	-14:   {theProgram, "an earlier command, probably a kernel, had failed", ""},
	-35:   {theDevice, "the device lacks that kind of queue", ""},
	-40:   {theDevice, "the image is larger than the device allows", "give it smaller images"},
	-42:   {theDevice, "it brought kernels that were compiled for another device or driver", "delete its cache of compiled kernels"},
	-54:   {theDevice, "its work-group size does not suit the device, or does not divide the work", "give it a smaller work-group size, if it has a setting for that"},
	-55:   {theDevice, "its work-group is larger than the device allows", "give it a smaller work-group size, if it has a setting for that"},
	-59:   {theDevice, "the device lacks something that the call needs, such as images", ""},
	-61:   {theDevice, "the buffer is empty, or larger than the device allows", "give it less data at a time"},
	-1000: {theDevice, "the device is not the one that draws its window", ""},
	-9999: {theProgram, "a kernel went past the end of a buffer", ""},
}

func (j *prediction) failedCall() *obstacle {
	const firstInvalid, lastInvalid = -30, -72
	f := j.failure
	row, known := callErrors[f.Code]
	if !known && f.Code <= firstInvalid && f.Code >= lastInvalid {
		row.culprit, row.meaning = theProgram, "the program passed an invalid argument"
	}
	o := j.observed(manifest.CodeCallFailed, nil, "%s%s gave %s", f.Call, j.place(), f.Detail)
	if j.isKnownBroken() || row.culprit == theDriver {
		return j.blameDriver(o)
	}
	if o.summary += " It means that " + row.meaning + "."; row.culprit == theProgram {
		o.fixes = authorFixes()
		return o
	}
	o.fixes = fixes(manifest.FixInvestigate, row.fix)
	return o.where(isWorthAWarning)
}
