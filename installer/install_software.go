package installer

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/prefix/manager"
	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// wantedSoftware is a name in an install that stands for a profile, and so goes into the application's environment.
type wantedSoftware struct {
	manifest.Requirement
	profile *manifest.Manifest
	// command installs what the environment lacks of it. It is nil if that is nothing.
	command *manager.Command
}

// softwareInQuery returns the software among the names and manifests that were asked for.
func (in *installation) softwareInQuery() (wanted []*wantedSoftware) {
	for _, w := range in.query.wanted {
		profile := w.given
		if releases := in.query.index.Releases(w.Name); profile == nil && len(releases) > 0 {
			profile, _ = releases[0].Manifest() // The resolver reports an invalid one.
		} else if profile == nil {
			profile = profiles.Named(w.Name)
		}
		if profile != nil && profile.IsProfile() && in.live.Entry(w.Name) == nil {
			if profile != profiles.Named(w.Name) {
				profile = profiles.Complete(profile)
			}
			wanted = append(wanted, &wantedSoftware{Requirement: w.Requirement, profile: profile})
		}
	}
	return wanted
}

// installSoftware puts software into the application's environment, and makes sure that it computes there.
func (in *installation) installSoftware(ctx context.Context, wanted []*wantedSoftware) error {
	in.result.Software, in.testKernels = []resolver.Software{}, true
	if err := in.checkNamedEnvironment(wanted[0].Name); err != nil {
		return err
	}

	// Refuse what the machine cannot run, before anything changes.
	var drivers []string
	for _, w := range wanted {
		driver, err := in.prepareSoftware(ctx, w)
		if err != nil {
			return stage.WithPluginName(w.profile.Name, err)
		}
		if driver != "" {
			drivers = append(drivers, driver)
		}
	}

	// The prefix gets any plugins and driver packages, and then the package manager does its part.
	if err := in.installInPrefix(ctx, wanted, drivers); err != nil {
		return err
	}
	for _, w := range wanted {
		if err := in.runManager(ctx, w); err != nil {
			return stage.WithPluginName(w.profile.Name, err)
		}
	}
	in.probes.Forget()
	if err := in.reload(); err != nil {
		return err
	}

	// Repair the environment for each one's loader.
	var installed []*app.Software
	for _, w := range wanted {
		s := in.target.Env.Find(w.profile)
		if !s.Installed {
			return manifest.Errorf(manifest.CodePackageManager, "%s is not in %s, though its package manager reported success", w.profile.Name, s.Env.Dir).
				WithFix("see whether that tool's settings send packages elsewhere", manifest.Shell(w.command.String())...)
		}
		if err := in.repairFor(ctx, s); err != nil {
			return err
		}
		installed = append(installed, s)
	}

	in.warnIfClosedToOthers()

	// Prove those that should now compute.
	in.result.Machine = nil
	programs, err := in.examinePrograms(ctx, installed)
	for i := 0; err == nil && i < len(programs); i++ {
		if programs[i].LooksReady() && programs[i].Profile.Software.Proof != nil {
			err = in.prove(ctx, &programs[i], true)
		}
	}
	if err != nil {
		return err
	}
	evidence := check.Evidence{Programs: programs, JustInstalled: true}
	if in.result.Plan != nil {
		evidence.Plugins = &check.Plugins{Plan: in.result.Plan}
	}
	verdict := check.Judge(evidence)
	in.result.Plan, in.result.Software = verdict.Plan, verdict.Software
	if status := verdict.Plan.Status; status == resolver.Failed && in.awaitsOrdinaryUser(programs) {
		verdict.Plan.Status, verdict.Plan.Findings = resolver.NeedsRun, nil
	} else if status == resolver.Failed || status == resolver.Unknown {
		return &manifest.Error{Findings: verdict.Plan.Findings}
	}
	return nil
}

// checkNamedEnvironment refuses to write to an environment that is only active, or only remembered.
func (in *installation) checkNamedEnvironment(name string) error {
	if in.isImage() {
		return manifest.Errorf(manifest.CodeUsage, "%s is installed by a package manager on the machine itself, so it takes no --machine", name).
			WithFix("ask whether it would run there with `clresolve check " + name + " --machine FILE`")
	}
	env, dir := in.target.Env, "DIR"
	if env.Dir != "" && in.options.App != "" {
		return nil
	} else if likely := cmp.Or(in.target.Variables.ActiveApp(), env.Dir); likely != "" {
		dir = shell.Quote(runtime.GOOS, likely)
	}
	return manifest.Errorf(manifest.CodeUsage, "%s goes into a conda environment or a venv, and none was named", name).
		WithFix("name one", manifest.Own("install", name+" --app "+dir))
}

// prepareSoftware chooses the command for some software, and returns the driver package that it needs, if any.
func (in *installation) prepareSoftware(ctx context.Context, w *wantedSoftware) (driver string, err error) {
	env := in.target.Env
	if _, err := probe.DescribeApp(env.Dir); err != nil {
		return "", err
	}
	present := env.Find(w.profile)
	if build := present.PlainBuild(runtime.GOOS); build != nil && build.Unless != "" {
		present = env.Absent(w.profile) // conda replaces one of its builds with another.
	} else if build != nil {
		// Another tool's copy would overwrite this one's files, and leave both tools' records wrong.
		return "", manifest.Errorf(manifest.CodeNeedUnmet, "%s holds the %s build of %s, which has no OpenCL", env.Dir, build.From, w.profile.Name).
			WithFix("remove that build with the tool that installed it, and try again")
	}
	future := present.InRange(w.Range)
	if missing := future.Missing(); missing == future {
		w.command, err = manager.Choose(ctx, env, w.profile, w.Range, in.options.Fetch.Offline)
	} else if missing != nil {
		w.command, err = manager.Choose(ctx, env, missing.Profile, manifest.Range{}, in.options.Fetch.Offline)
	}
	if err != nil {
		return "", err
	}
	loader := in.target.LoaderOf(future, true)
	if err := in.probeWith(ctx, in.probeOptions(loader), probes.ReadOnly); err != nil {
		return "", err
	}
	in.discountElevation()
	program := check.OnThisMachine(future, loader, in.result.Machine, "")
	driver, err = in.driverFor(ctx, program.Needs())
	if _, refused := errors.AsType[*resolver.Failure](err); refused && w.profile.Software.Without == manifest.WithoutFallback {
		return "", nil // Like a plugin's plain build, it is of use without a device.
	} else if refused {
		in.result.Software = check.Judge(check.Evidence{Programs: []check.Program{program}}).Software
	}
	return driver, err
}

// installInPrefix runs an ordinary install of the driver packages, and of the arguments that are no software. For
// drivers alone the prefix does not take on the application: its other plugins may belong to another, and it may
// outlive this one. On Windows only a hook leads to the drivers, so there a named prefix does take it on, if it is free.
func (in *installation) installInPrefix(ctx context.Context, software []*wantedSoftware, drivers []string) error {
	args, options := in.args, in.options
	args.except = mapped(software, func(w *wantedSoftware) string { return w.Name })
	if len(slices.Compact(slices.Sorted(slices.Values(args.plugins)))) == len(software) && args.lock == "" {
		if drivers == nil {
			return nil
		}
		if runtime.GOOS != "windows" || in.target.IsDefaultPrefix || in.target.OtherOwner() != "" {
			options.App, options.Loader = "", ""
		}
	}
	args.plugins = slices.Compact(slices.Sorted(slices.Values(slices.Concat(args.plugins, drivers))))
	result, err := in.do(ctx, options, func(j *job) error {
		j.solvedPoCL, j.condaApp = in.solvedPoCL, in.target.Env.Dir
		return (&installation{job: j, args: args}).run(ctx)
	})
	result.Findings, result.Software = append(in.result.Findings, result.Findings...), in.result.Software
	*in.result = *result
	return err
}

func (in *installation) runManager(ctx context.Context, w *wantedSoftware) error {
	if w.command == nil {
		return nil
	}
	tool := w.command.Tool
	in.report(KindManager, tool)
	restore := func() {}
	if in.store.IsShared(in.target.Env.Dir) {
		restore = procs.ShareLike(in.target.Env.Dir)
	}
	err := w.command.Run(ctx)
	restore()
	if err == nil {
		note := finding(manifest.SeverityNote, manifest.CodePackageManager, w.profile.Name,
			"%s has installed %s in %s. That step is %[1]s's own, and clresolve does not roll it back.", tool, w.profile.Name, in.settings.App)
		note.Evidence = []string{w.command.String()}
		in.addFinding(note)
		in.result.Changed = true
		return nil
	}
	code := manifest.CodePackageManager
	if errors.Is(err, child.ErrDiskFull) {
		code = manifest.CodePrefixUnavailable
	}
	return manifest.Errorf(code, "%s was not installed: %w", w.profile.Name, err).
		WithFix("run it yourself for the whole message; clresolve does not roll back what "+tool+" has done", manifest.Command{Text: w.command.String()})
}

// repairFor makes the repairs of fix, for the loader that some software uses.
func (in *installation) repairFor(ctx context.Context, s *app.Software) error {
	loader := in.target.LoaderOf(s, true)
	if !in.mayChange(loader.App) {
		return nil // The loader is another environment's, and the verdict says how to repair that.
	}
	made, err := in.repair(ctx, in.probeOptions(loader), FixApply)
	for _, r := range made.Repairs {
		if r.Applied {
			in.result.Repairs, in.result.Changed = append(in.result.Repairs, r), true
		}
	}
	in.result.Findings = append(in.result.Findings, manifest.AsWarnings(made.Findings)...) // The verdict says whether they matter.
	return err
}

// asksForDriverAlone reports whether WithRuntime was given with no plugin to serve. It then asks for any device.
func (in *installation) asksForDriverAlone() bool {
	return in.options.WithRuntime && !in.isImage() && len(in.args.plugins) == 0 && in.args.lock == "" &&
		!slices.ContainsFunc(in.live.Entries, func(e store.Entry) bool { return usesOpenCL(e.Manifest) })
}

func usesOpenCL(m *manifest.Manifest) bool {
	return m.NeedsOf(nil) != nil || slices.ContainsFunc(m.Artifacts, func(a manifest.Artifact) bool { return m.NeedsOf(&a) != nil })
}

// wantAnyDevice adds a driver package to the arguments if the machine has no device that works.
func (in *installation) wantAnyDevice(ctx context.Context) error {
	if err := in.probe(ctx, probes.Fresh); err != nil {
		return err
	}
	driver, err := in.driverFor(ctx, &manifest.Manifest{OpenCL: &manifest.Needs{}})
	if driver != "" {
		in.args.plugins = []string{driver}
	}
	if _, refused := errors.AsType[*resolver.Failure](err); refused {
		return nil
	}
	return err
}

// driverFor returns the driver package that must be in the prefix, as wanted, for some needs to be met, or "".
func (in *installation) driverFor(ctx context.Context, needs *manifest.Manifest) (string, error) {
	m := in.result.Machine
	request := resolver.Request{Given: []*manifest.Manifest{needs}, Index: in.query.index, Machine: m, WithRuntime: in.options.WithRuntime}
	if choice := in.target.Stored.On(m); choice != resolver.ChoiceNone {
		request.Choice = choice
	}
	plan, err := in.resolveWithRuntime(ctx, &request)
	if err != nil {
		return "", err
	}
	// A package that came for a plugin would otherwise go with that plugin.
	for _, pkg := range in.result.State.Packages {
		if !pkg.Wanted && slices.ContainsFunc(in.devicesOf(pkg), func(d platforms.Device) bool { return d.ID == plan.Device }) {
			return pkg.Manifest.Name, nil
		}
	}
	return plan.Runtime, nil
}
