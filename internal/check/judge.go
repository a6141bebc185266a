// Package check says how a copy of some software will fare on a machine, and runs its proof.
package check

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Case is a copy of some software, and what it meets when it starts.
type Case struct {
	*app.Copy
	// User holds the user's variables and settings.
	User   selection.Software
	Loader app.Loader
	// Machine is as the software's loader shows it.
	Machine *platforms.Machine
	// Launch is the environment that the software is started in, or nil if it is started plainly.
	Launch *launch.Environment
	// Choice is the stored choice of device.
	Choice string
	// unfollowed is a setting that names a loader which was not loaded.
	unfollowed *selection.Setting
}

// Here returns the case of a copy on this computer, with its Machine still to be probed. Only with trusted
// does it follow an author's manifest to a library.
func Here(c *app.Copy, trusted bool) Case {
	rules := c.Profile.Software
	user := selection.Software{Profile: c.Profile, Getenv: c.Env.Variables.Get, Settings: selection.ReadSettings(rules.Settings), Versions: c.Versions()}
	named := user.Setting(rules.Loader.Variable, rules.Loader.Key)
	switch {
	case named.Value == "" || user.Takes(nil).Off != nil: // It may be the word that switches OpenCL off.
		return Case{Copy: c, User: user, Loader: c.Loader("")}
	case !trusted && !profiles.IsBuiltIn(c.Profile):
		return Case{Copy: c, User: user, Loader: c.Loader(""), unfollowed: &named}
	}
	return Case{Copy: c, User: user, Loader: c.Loader(named.Value)}
}

// Elsewhere returns the case of a profile's software on another computer, where it is not installed yet.
func Elsewhere(c *app.Copy, m *platforms.Machine) Case {
	if c.System == nil { // A file is the same anywhere.
		c = c.Env.Absent(c.Profile)
	}
	chain := c.Chain()
	bringsLoader := m.OS == "linux" && (c.BundlesLoader || chain[len(chain)-1].Profile.Software.Loader.Wheel != "")
	return Case{
		Copy: c, Machine: m, Loader: app.Loader{Own: bringsLoader},
		User: selection.Software{Profile: c.Profile, Getenv: func(string) string { return "" }},
	}
}

// Plugin returns the software as the resolver takes it.
func (c Case) Plugin() resolver.Plugin {
	m := manifest.Manifest{Name: c.Profile.Name, Version: c.Profile.Version, OpenCL: c.needs()}
	if c.System == nil {
		return resolver.Plugin{Manifest: &m}
	}
	m.Artifacts = []manifest.Artifact{*c.System}
	if app := c.Machine.App; app == nil || app.Python == nil {
		m.Artifacts[0].URL, m.Artifacts[0].Format = "", "" // With no Python to compare a wheel with, its system is all that counts.
	}
	return resolver.Plugin{Manifest: &m, Artifact: &m.Artifacts[0]}
}

// Plan returns the resolver's answer for the software's needs alone, whatever device it would take.
func (c Case) Plan() *resolver.Plan {
	if c.Launch != nil {
		return resolver.Assign(c.Machine, []resolver.Plugin{c.Plugin()}, "")
	}
	return resolver.AssignNow(c.Machine, []resolver.Plugin{c.Plugin()}, "")
}

func (c Case) needs() *manifest.Needs {
	needs := *c.Profile.OpenCL
	if c.Loader.Own {
		needs.Loader = manifest.LoaderNeed{Bundled: true}
	}
	return &needs
}

// judge is one verdict being reached.
type judge struct {
	Case
	verdict resolver.Software
	rules   *manifest.Software
	// plan and fit are the resolver's answer for the software's needs alone.
	plan *resolver.Plan
	fit  resolver.Plugin
	// listing is what the software is shown, and pick what it makes of that.
	listing selection.Listing
	pick    selection.Pick
}

// Judge returns the verdict.
func Judge(c Case) resolver.Software {
	plan := c.Plan()
	j := &judge{Case: c, rules: c.Profile.Software, plan: plan, fit: plan.Plugins[0], listing: selection.Plain(c.Machine, c.needs())}
	j.verdict = resolver.Software{Profile: c.Profile, Version: c.Version, Installed: c.Installed, Program: c.Program(), Machine: c.Machine, Status: resolver.Ready}
	if !c.Loader.Own && !c.Machine.Loader.Absent() {
		j.verdict.Loader = cmp.Or(c.Loader.Path, c.Machine.Loader.Path)
	}
	if c.Launch != nil {
		j.User = c.User.With(c.Launch.Variables)
		if c.Launch.Positions != nil {
			j.listing = selection.Measured(c.Machine, c.Launch.Positions)
		}
	}
	j.pick = j.User.Takes(j.listing)
	// If it gets nothing as things are, the device to aim for may be one that only a launch shows.
	if c.Launch == nil && j.fit.Status == resolver.Ready && !slices.ContainsFunc(j.pick.Devices, j.works) {
		j.plan = resolver.Assign(c.Machine, []resolver.Plugin{c.Plugin()}, "")
		j.fit = j.plan.Plugins[0]
	}
	// The first obstacle that applies gives the verdict.
	for _, obstacle := range []func() bool{
		j.importIsMissing, j.declaresNoOpenCL, j.hasUnknownBase, j.hasUnseenLoader,
		j.builtWithoutOpenCL, j.lacksItsBinding, j.switchedOffByChoice, j.switchedOff, j.nothingFits, j.cannotOpenLoader,
		j.loaderTooOld, j.spoilsVendors, j.deviceHidden, j.selectorStale, j.takesNothing, j.takesUnfit,
	} {
		if obstacle() {
			return j.finish()
		}
	}
	j.takes(j.pick)
	j.warnOfSlowDevice()
	j.warnOfLosses()
	j.warnOfChoice()
	return j.finish()
}

func (j *judge) finish() resolver.Software {
	if j.verdict.Status == resolver.Ready && j.Launch == nil {
		j.add(false, j.machineFindings()...)
	}
	if j.OtherVersion != "" {
		j.tell(manifest.SeverityWarning, manifest.CodeNotFound, nil, "%s %s is installed, but you asked about another version.", j.Profile.Name, j.OtherVersion)
	}
	if j.rules.Untried {
		j.tell(manifest.SeverityNote, manifest.CodeNeedUnknown, nil,
			"The rules for %s were read in its source, and have not been tried with the program itself.", j.Profile.Name)
	}
	return j.verdict
}

// takes records a pick. Of several devices that are all used, the first GPU stands for them.
func (j *judge) takes(pick selection.Pick) {
	for _, d := range pick.Devices {
		j.verdict.Candidates = append(j.verdict.Candidates, d.ID)
	}
	if len(pick.Devices) == 1 || pick.All {
		j.verdict.Device = pick.Devices[max(0, slices.IndexFunc(pick.Devices, isGPU))].ID
	}
}

func isGPU(d *platforms.Device) bool { return d.Type() == manifest.GPU && !d.Simulator() }

// works reports whether the software computes on a device that it is shown.
func (j *judge) works(d *platforms.Device) bool {
	fit := d.Meets(j.needs())
	return d.Usable() && fit.OK() && (!fit.Switched || j.Launch != nil)
}

// best returns the best device for the software's needs, visible or not, or nil.
func (j *judge) best() *platforms.Device { return j.Machine.Device(j.fit.Device) }

// importIsMissing applies to a script, whose question is not whether the software would run once it was installed.
func (j *judge) importIsMissing() bool {
	if j.ImportedBy == "" || j.Installed {
		return false
	}
	j.verdict.Status, j.verdict.Reason = resolver.Failed, "it is not installed"
	j.tell(manifest.SeverityError, manifest.CodeNeedUnmet, j.installFix(j.Profile.Name),
		"%s imports %s, which is not installed for %s.", j.ImportedBy, j.Profile.Name, cmp.Or(j.Env.Python, "any Python on PATH"))
	return true
}

func (j *judge) declaresNoOpenCL() bool {
	if j.Profile.OpenCL.None {
		j.conclude(resolver.Degraded, manifest.CodeNeedUnmet, nil, "its manifest says `opencl: none`")
	}
	return j.Profile.OpenCL.None
}

// hasUnknownBase applies where a profile leans on another that is mistyped, or newer than this program.
func (j *judge) hasUnknownBase() bool {
	for _, name := range []string{j.rules.BasedOn, j.rules.Loader.Through} {
		if name != "" && !slices.Contains(profiles.Names(), name) {
			j.conclude(resolver.Unknown, manifest.CodeNeedUnknown, fixes(manifest.FixEditSettings, "name a built-in profile there", manifest.Own("profiles")),
				"its profile relies on %s, which is no built-in profile", name)
			return true
		}
	}
	return false
}

func (j *judge) hasUnseenLoader() bool {
	if j.unfollowed != nil {
		j.conclude(resolver.Unknown, manifest.CodeNeedUnknown, fixes(manifest.FixInvestigate, "if you trust its manifest, check it again with --prove"),
			"its manifest says that %s names its loader, and that library was not loaded", j.unfollowed)
	}
	return j.unfollowed != nil
}

func (j *judge) builtWithoutOpenCL() bool {
	build := j.PlainBuild(j.Machine.OS)
	if build != nil {
		j.withoutOpenCL(manifest.CodeNeedUnmet, fixes(manifest.FixOtherBuild, build.Instead), "this %s build has no OpenCL, whatever the driver", j.Origin)
	}
	return build != nil
}

func (j *judge) lacksItsBinding() bool {
	chain := j.Chain()
	i := slices.IndexFunc(chain, func(c *app.Copy) bool { return !c.Installed })
	if i > 0 && j.System == nil {
		name := chain[i].Profile.Name
		j.withoutOpenCL(manifest.CodeNeedUnmet, j.installFix(name), "it reaches OpenCL through %s, which is not installed", name)
	}
	return j.verdict.Findings != nil
}

func (j *judge) switchedOffByChoice() bool {
	isOff := j.Launch != nil && j.Choice == resolver.ChoiceNone
	if isOff {
		j.withoutOpenCL(manifest.CodeNeedUnmet, fixes(manifest.FixChooseDevice, "let it use a device", manifest.Own("use", "auto")),
			"you have switched OpenCL off")
	}
	return isOff
}

func (j *judge) switchedOff() bool {
	if j.pick.Off == nil || len(j.pick.Devices) > 0 {
		return false
	}
	j.conclude(resolver.Failed, manifest.CodeSelectorStale, j.removalFixes(j.pick.Off), "%s switches it off", settingWords(j.pick.Off))
	j.blameMachine()
	return true
}

func (j *judge) nothingFits() bool {
	switch j.fit.Status {
	case resolver.Unknown:
		j.conclude(resolver.Unknown, manifest.CodeNeedUnknown, j.fit.Diagnosis.Fixes, "%s", j.fit.Reason)
	case resolver.Failed:
		remedies := slices.Clone(j.fit.Diagnosis.Fixes)
		if len(remedies) > 0 && remedies[0].Kind == manifest.FixOtherHardware {
			remedies[0].Summary = "use a computer that has " + j.Profile.OpenCL.String() // It has no other builds to try.
		}
		j.withoutOpenCL(manifest.CodeNeedUnmet, remedies, "%s", j.fit.Reason)
	default:
		return false
	}
	j.verdict.Findings[0].Evidence = j.plan.Findings[0].Evidence
	j.blameMachine()
	return true
}

func (j *judge) cannotOpenLoader() bool {
	if j.Loader.Unopenable {
		names := j.Chain()[len(j.Chain())-1].Profile.Software.Loader.Opens
		j.verdict.Loader = ""
		j.withoutOpenCL(manifest.CodeLoaderMissing, linkFixes(j.Loader.Path, names[0]),
			"it looks for the loader only as %s, and here that is named %s", wordlist.Join(names, "or"), filepath.Base(j.Loader.Path))
	}
	return j.Loader.Unopenable
}

// loaderTooOld applies where the program, or its Python binding, imports functions that its loader lacks.
func (j *judge) loaderTooOld() bool {
	if j.Machine.App == nil {
		return false
	}
	binding := j.Chain()[len(j.Chain())-1]
	i := slices.IndexFunc(j.Machine.App.Callers, func(c platforms.Caller) bool { return c.Loader != "" && c.Stuck() && binding.Owns(c.File) })
	if i < 0 {
		return false
	}
	caller := j.Machine.App.Callers[i]
	j.withoutOpenCL(manifest.CodeLoaderTooOld, nil, "it calls functions of OpenCL %s, and its loader has only those of %s", caller.API, caller.LoaderAPI)
	for _, f := range j.machineFindings() {
		if f.Code == manifest.CodeLoaderTooOld {
			j.verdict.Findings[0].Evidence, j.verdict.Findings[0].Fixes = f.Evidence, f.Fixes
			break
		}
	}
	return true
}

// spoilsVendors follows pyclesperanto, which joins OCL_ICD_VENDORS, a conda environment's vendors folder
// if that has anything in it, and the system's.
func (j *judge) spoilsVendors() bool {
	versions, conda := j.rules.Loader.JoinsVendors, j.User.Getenv("CONDA_PREFIX")
	if versions.IsZero() || j.Profile.Version == nil || !versions.Contains(j.Profile.Version) || conda == "" || j.Machine.OS == "windows" {
		return false
	}
	if files, _ := os.ReadDir(filepath.Join(conda, "etc", "OpenCL", "vendors")); len(files) == 0 && j.User.Getenv("OCL_ICD_VENDORS") == "" {
		return false
	}
	j.takes(j.User.Takes(selection.Healthy(j.Machine)))
	unset := fixes(manifest.FixUnsetVariable, "start it without CONDA_PREFIX")
	unset[0].Env = map[string]string{"CONDA_PREFIX": ""}
	j.conclude(resolver.NeedsRun, manifest.CodeDriverHidden, append(j.runFixes(nil), unset...),
		"in an active conda environment it turns OCL_ICD_VENDORS into a list that no loader reads")
	return true
}

// deviceHidden applies where the software gets no device that works, and would from a launch.
func (j *judge) deviceHidden() bool {
	if j.Launch != nil || j.fit.Diagnosis == nil || slices.ContainsFunc(j.pick.Devices, j.works) {
		return false
	}
	launched := j.User.Takes(selection.Healthy(j.Machine))
	if len(launched.Devices) == 0 {
		return false
	}
	if j.User.Steerable() && launched.By == nil {
		launched = selection.Pick{Devices: []*platforms.Device{j.best()}}
	}
	j.takes(launched)
	j.conclude(resolver.NeedsRun, manifest.CodeDriverHidden, j.fit.Diagnosis.Fixes, "started plainly, it does not get %s", deviceWords(j.best()))
	j.blameMachine()
	return true
}

func (j *judge) selectorStale() bool {
	switch {
	case j.pick.Stale != nil:
		problem, anyVersion := "names no device here", j.User
		if anyVersion.Versions = nil; anyVersion.Takes(j.listing).Stale == nil {
			problem = "gives a number for a platform's only device, which this release refuses"
		}
		j.conclude(resolver.Failed, manifest.CodeSelectorStale, j.reselectFixes(j.pick.Stale), "%s %s", settingWords(j.pick.Stale), problem)
	case j.pick.By != nil && j.Launch == nil && !slices.ContainsFunc(j.pick.Devices, j.works):
		j.conclude(resolver.Failed, manifest.CodeSelectorStale, j.reselectFixes(j.pick.By), "%s names a device that it cannot use", settingWords(j.pick.By))
	default:
		return false
	}
	j.verdict.Findings[0].Evidence = listingLines(j.listing)
	j.blameMachine()
	return true
}

func (j *judge) takesNothing() bool {
	if len(j.pick.Devices) > 0 {
		return false
	}
	switch takes := j.rules.Takes; {
	case takes != nil && len(takes) == 0:
		j.withoutOpenCL(manifest.CodeDriverDisabled, j.selectFixes(j.best()), "it uses OpenCL only when told to")
	case len(j.listing) > 0 && len(j.listing[0].Devices) == 0 && slices.ContainsFunc(takes, func(r manifest.DeviceRule) bool { return r.FirstPlatform }):
		j.needsSteering("it takes the first platform, %s, which has no device", j.listing[0].Name)
	default:
		j.withoutOpenCL(manifest.CodeNeedUnmet, j.selectFixes(j.best()), "left to itself, it does not take %s", deviceWords(j.best()))
	}
	j.blameMachine()
	return true
}

func (j *judge) takesUnfit() bool {
	unfit := slices.DeleteFunc(slices.Clone(j.pick.Devices), j.works)
	switch {
	case len(unfit) == 0:
		return false
	case len(unfit) < len(j.pick.Devices) && !j.pick.All:
		j.takes(j.pick)
		j.conclude(resolver.Unknown, manifest.CodeNeedUnknown, j.runFixes(j.best()), "it may take %s, which %s", deviceWords(unfit[0]), j.fault(unfit[0]))
	default:
		j.needsSteering("it takes %s, which %s", deviceWords(unfit[0]), j.fault(unfit[0]))
	}
	j.add(false, j.machineFindings()...)
	return true
}

// needsSteering is the verdict on software that would do well on another device than its own choice.
func (j *judge) needsSteering(format string, args ...any) {
	j.takes(selection.Pick{Devices: []*platforms.Device{j.best()}})
	j.conclude(resolver.NeedsRun, manifest.CodeNeedUnmet, j.selectFixes(j.best()), format, args...)
}

// fault says why the software cannot use a device, as a clause to follow its name.
func (j *judge) fault(d *platforms.Device) string {
	fit := d.Meets(j.needs())
	if shortfalls := slices.Concat(fit.Unmet, fit.Unknown); d.Usable() && len(shortfalls) > 0 {
		return shortfalls[0].Text
	} else if d.Usable() {
		return "meets its needs only with its driver's variables set"
	}
	return "cannot run kernels"
}
