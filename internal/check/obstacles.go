package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// obstacle is a reason why a program will not simply compute.
type obstacle struct {
	status resolver.Status
	code   manifest.Code
	// reason is a clause. note is a sentence to follow it, and summary one to stand in place of both.
	reason, note, summary string
	evidence              []string
	fixes                 []manifest.Fix
	// pick is what the program would take once the obstacle is gone, if that is known.
	pick    selection.Pick
	machine machineRole
	// seen is whether it was observed, and log holds the errors of a failed build.
	seen bool
	log  []string
}

// machineRole says what the machine's own faults have to do with an obstacle.
type machineRole int

const (
	isBeside machineRole = iota
	isWorthAWarning
	isToBlame
)

// obstacles are tried in this order, and the first that applies gives the verdict.
var obstacles = []func(*prediction) *obstacle{
	missingImport, declaresNoOpenCL, unknownBase, unfollowedLoader, builtWithoutOpenCL, missingBinding, switchedOffByChoice,
	switchedOff, otherWordSize, emulated, fatalLoader, nothingFits, unopenableLoader, oldLoader, spoiltVendors, hiddenDevice, staleSelector, takesNothing, takesUnfit,
}

func (j *prediction) firstObstacle() *obstacle {
	for _, find := range obstacles {
		if o := find(j); o != nil {
			return o
		}
	}
	return nil
}

func newObstacle(status resolver.Status, code manifest.Code, remedies []manifest.Fix, format string, args ...any) *obstacle {
	return &obstacle{status: status, code: code, fixes: remedies, reason: fmt.Sprintf(format, args...)}
}

// withoutOpenCL is an obstacle that leaves the software with no device.
func (j *prediction) withoutOpenCL(code manifest.Code, remedies []manifest.Fix, format string, args ...any) *obstacle {
	o := newObstacle(resolver.Failed, code, remedies, format, args...)
	if j.rules.Without == manifest.WithoutFallback {
		o.status = resolver.Degraded
	}
	if j.rules.WithoutNote != "" {
		o.note = " Without OpenCL, " + j.rules.WithoutNote + "."
		if o.status == resolver.Degraded {
			o.note = " So " + j.rules.WithoutNote + "."
		}
	}
	return o
}

// needsSteering is the obstacle of software that would do well on another device than its own choice.
func (j *prediction) needsSteering(format string, args ...any) *obstacle {
	o := newObstacle(resolver.NeedsRun, manifest.CodeNeedUnmet, j.selectFixes(j.best()), format, args...)
	o.pick.Devices = []*platforms.Device{j.best()}
	return o
}

func (o *obstacle) where(role machineRole) *obstacle {
	o.machine = role
	return o
}

// missingImport applies to a script, whose question is not whether the software would run once it was installed.
func missingImport(j *prediction) *obstacle {
	if j.ImportedBy == "" || j.Installed {
		return nil
	}
	o := newObstacle(resolver.Failed, manifest.CodeNeedUnmet, j.installFix(j.Profile.Name), "it is not installed")
	o.summary = fmt.Sprintf("%s imports %s, which is not installed for %s.", j.ImportedBy, j.Profile.Name, cmp.Or(j.Env.Python, "any Python on PATH"))
	return o
}

func declaresNoOpenCL(j *prediction) *obstacle {
	if !j.Profile.OpenCL.None {
		return nil
	}
	return newObstacle(resolver.Degraded, manifest.CodeNeedUnmet, nil, "its manifest says `opencl: none`")
}

// unknownBase applies where a profile leans on another that is mistyped, or newer than this program.
func unknownBase(j *prediction) *obstacle {
	for _, name := range []string{j.rules.BasedOn, j.rules.Loader.Through} {
		if name != "" && !slices.Contains(profiles.Names(), name) {
			return newObstacle(resolver.Unknown, manifest.CodeNeedUnknown,
				fixes(manifest.FixEditSettings, "name a built-in profile there", manifest.Own("profiles")),
				"its profile relies on %s, which is no built-in profile", name)
		}
	}
	return nil
}

func unfollowedLoader(j *prediction) *obstacle {
	if j.Loader.Unfollowed == nil {
		return nil
	}
	return newObstacle(resolver.Unknown, manifest.CodeNeedUnknown, fixes(manifest.FixInvestigate, "if you trust its manifest, check it again with --prove"),
		"its manifest says that %s names its loader, and that library was not loaded", j.Loader.Unfollowed)
}

func builtWithoutOpenCL(j *prediction) *obstacle {
	build := j.PlainBuild(j.Machine.OS)
	if build == nil {
		return nil
	}
	return j.withoutOpenCL(manifest.CodeNeedUnmet, fixes(manifest.FixOtherBuild, build.Instead), "this %s build has no OpenCL, whatever the driver", j.Origin)
}

func missingBinding(j *prediction) *obstacle {
	if !j.Installed || j.Missing() == nil || j.System != nil {
		return nil
	}
	name := j.Missing().Profile.Name
	return j.withoutOpenCL(manifest.CodeNeedUnmet, j.installFix(name), "it reaches OpenCL through %s, which is not installed", name)
}

func switchedOffByChoice(j *prediction) *obstacle {
	if j.Launch == nil || j.Choice != resolver.ChoiceNone || j.ignoresOff() {
		return nil
	}
	return j.withoutOpenCL(manifest.CodeNeedUnmet, fixes(manifest.FixChooseDevice, "let it use a device", manifest.Own("use", "auto")),
		"the stored choice has switched OpenCL off")
}

func switchedOff(j *prediction) *obstacle {
	if j.pick.Off == nil || len(j.pick.Devices) > 0 {
		return nil
	}
	return newObstacle(resolver.Failed, manifest.CodeSelectorStale, j.removalFixes(j.pick.Off), "%s switches it off", settingWords(j.pick.Off)).where(isToBlame)
}

// fatalLoader applies where listing the drivers takes the program down, so that it cannot fall back.
func fatalLoader(j *prediction) *obstacle {
	verb := map[platforms.State]string{platforms.StateCrashed: "crash", platforms.StateHung: "hang"}[j.Machine.Loader.Outcome.State]
	if verb == "" || j.Launch != nil || j.fit.Status != resolver.Failed {
		return nil
	}
	o := newObstacle(resolver.Failed, manifest.CodeNeedUnmet, j.fit.Diagnosis.Fixes, "listing the drivers makes it %s", verb)
	o.summary = fmt.Sprintf("%s will %s as soon as it lists the OpenCL drivers.", j.title(), verb)
	return o.where(isToBlame)
}

func nothingFits(j *prediction) (o *obstacle) {
	switch j.fit.Status {
	case resolver.Unknown:
		o = newObstacle(resolver.Unknown, manifest.CodeNeedUnknown, j.fit.Diagnosis.Fixes, "%s", j.fit.Reason)
	case resolver.Failed:
		remedies, reason, wanted := slices.Clone(j.fit.Diagnosis.Fixes), j.fit.Reason, j.Profile.OpenCL.String()
		// Where no device is even of the right type, the finer needs would only confuse.
		if types := j.needs.Device; types != nil && !slices.ContainsFunc(j.Machine.Devices, func(d platforms.Device) bool { return slices.Contains(types, d.Type()) }) &&
			len(j.Machine.Devices) > 0 {
			reason, wanted = "it needs "+types[0].Noun(), types[0].Noun()
		}
		if len(remedies) > 0 && remedies[0].Kind == manifest.FixOtherHardware {
			remedies[0].Summary = "use a computer that has " + wanted // It has no other builds to try.
		}
		o = j.withoutOpenCL(manifest.CodeNeedUnmet, remedies, "%s", reason)
	default:
		return nil
	}
	o.evidence = j.plan.Findings[0].Evidence
	return o.where(isToBlame)
}

func unopenableLoader(j *prediction) *obstacle {
	if !j.Loader.Unopenable {
		return nil
	}
	names := j.Binding().Profile.Software.Loader.Opens
	return j.withoutOpenCL(manifest.CodeLoaderMissing, linkFixes(j.Loader.Path, names[0]),
		"it looks for the loader only as %s, and here that is named %s", wordlist.Join(names, "or"), filepath.Base(j.Loader.Path))
}

func oldLoader(j *prediction) *obstacle {
	if j.stuck == nil {
		return nil
	}
	o := j.withoutOpenCL(manifest.CodeLoaderTooOld, nil, "it calls functions of OpenCL %s, and its loader has only those of %s", j.stuck.API, j.stuck.LoaderAPI)
	findings := j.machineFindings()
	if i := slices.IndexFunc(findings, func(f manifest.Finding) bool { return f.Code == manifest.CodeLoaderTooOld }); i >= 0 {
		o.evidence, o.fixes = findings[i].Evidence, findings[i].Fixes
	}
	return o
}

// spoiltVendors follows pyclesperanto, which joins OCL_ICD_VENDORS, a conda environment's vendors folder
// if that has anything in it, and the system's.
func spoiltVendors(j *prediction) *obstacle {
	hasList := j.condaHasEntries || j.User.Getenv("OCL_ICD_VENDORS") != ""
	if !j.JoinsVendors() || j.User.Getenv("CONDA_PREFIX") == "" || j.Machine.OS == "windows" || !hasList {
		return nil
	}
	unset := fixes(manifest.FixUnsetVariable, "start it without CONDA_PREFIX")
	unset[0].Env = map[string]string{"CONDA_PREFIX": ""}
	o := newObstacle(resolver.NeedsRun, manifest.CodeDriverHidden, append(j.runFixes(nil), unset...),
		"in an active conda environment it turns OCL_ICD_VENDORS into a list that no loader reads")
	o.pick = j.User.Takes(selection.Healthy(j.Machine))
	return o
}

// hiddenDevice applies where the software gets no device that works, and would from a launch.
func hiddenDevice(j *prediction) *obstacle {
	if j.Launch != nil || j.fit.Diagnosis == nil || slices.ContainsFunc(j.pick.Devices, j.works) {
		return nil
	}
	launched := j.User.Takes(selection.Healthy(j.Machine))
	if len(launched.Devices) == 0 {
		return nil
	}
	o := newObstacle(resolver.NeedsRun, manifest.CodeDriverHidden, j.fit.Diagnosis.Fixes, "started plainly, it does not get %s", deviceWords(j.best()))
	if o.pick = launched; j.User.Steerable() && launched.By == nil {
		o.pick = selection.Pick{Devices: []*platforms.Device{j.best()}}
	}
	return o.where(isToBlame)
}

func staleSelector(j *prediction) *obstacle {
	settings, problem := j.pick.Stale, "names no device here"
	anyRelease := j.User
	anyRelease.Versions = nil
	switch {
	case settings != nil && anyRelease.Takes(j.listing).Stale == nil:
		problem = "gives a number for a platform's only device, which this release refuses"
	case settings != nil:
	case j.pick.By != nil && j.Launch == nil && !slices.ContainsFunc(j.pick.Devices, j.works):
		settings, problem = j.pick.By, "names a device that it cannot use"
	default:
		return nil
	}
	o := newObstacle(resolver.Failed, manifest.CodeSelectorStale, j.reselectFixes(settings), "%s %s", settingWords(settings), problem)
	o.evidence = listingLines(j.listing)
	return o.where(isToBlame)
}

func takesNothing(j *prediction) *obstacle {
	switch takes := j.rules.Takes; {
	case len(j.pick.Devices) > 0:
		return nil
	case takes != nil && len(takes) == 0:
		return j.withoutOpenCL(manifest.CodeDriverDisabled, j.selectFixes(j.best()), "it uses OpenCL only when told to").where(isToBlame)
	case len(j.listing) > 0 && len(j.listing[0].Devices) == 0 && slices.ContainsFunc(takes, func(r manifest.DeviceRule) bool { return r.FirstPlatform }):
		return j.needsSteering("it takes the first platform, %s, which has no device", j.listing[0].Name).where(isToBlame)
	}
	return j.withoutOpenCL(manifest.CodeNeedUnmet, j.selectFixes(j.best()), "left to itself, it does not take %s", deviceWords(j.best())).where(isToBlame)
}

func takesUnfit(j *prediction) *obstacle {
	unfit := slices.DeleteFunc(slices.Clone(j.pick.Devices), j.works)
	if len(unfit) == 0 {
		return nil
	}
	if len(unfit) == len(j.pick.Devices) || j.pick.All {
		return j.needsSteering("it takes %s, which %s", deviceWords(unfit[0]), j.fault(unfit[0])).where(isWorthAWarning)
	}
	o := newObstacle(resolver.Unknown, manifest.CodeNeedUnknown, j.runFixes(j.best()), "it may take %s, which %s", deviceWords(unfit[0]), j.fault(unfit[0]))
	o.pick = j.pick
	return o.where(isWorthAWarning)
}

// fault says why the software cannot use a device, as a clause to follow its name.
func (j *prediction) fault(d *platforms.Device) string {
	fit := d.Meets(j.needs)
	if shortfalls := slices.Concat(fit.Unmet, fit.Unknown); d.Usable() && len(shortfalls) > 0 {
		return shortfalls[0].Text
	} else if d.Usable() {
		return "meets its needs only with its driver's variables set"
	}
	return "cannot run kernels"
}
