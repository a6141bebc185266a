package installer

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/launch/repair"
	"github.com/clresolve/clresolve/internal/prefix/manager"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// KindManager is the event for the start of a package manager, which can take minutes. Its Name is the tool's.
const KindManager = "package-manager"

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

// installSoftware refuses what the machine cannot run, before anything changes. It then installs any plugins and
// driver package in the prefix, has the package manager install the software, makes the repairs of fix, and proves it.
func (in *installation) installSoftware(ctx context.Context, wanted []*wantedSoftware) error {
	in.result.Software = []resolver.Software{}
	if err := in.checkNamedEnvironment(wanted[0].Name); err != nil {
		return err
	}
	rest := in.args
	rest.plugins = slices.Compact(slices.Sorted(slices.Values(rest.plugins)))
	hasPlugins := len(rest.plugins) > len(wanted) || rest.lock != ""
	for _, w := range wanted {
		driver, err := in.prepareSoftware(ctx, w)
		if err != nil {
			return withPluginName(w.profile.Name, err)
		}
		if rest.except = append(rest.except, w.Name); driver != "" && !slices.Contains(rest.plugins, driver) {
			rest.plugins = append(rest.plugins, driver)
		}
	}
	if hasPlugins || len(rest.plugins) > len(wanted) {
		if err := in.installInPrefix(ctx, rest, hasPlugins); err != nil {
			return err
		}
	}
	for _, w := range wanted {
		if err := in.runManager(ctx, w); err != nil {
			return withPluginName(w.profile.Name, err)
		}
	}
	return in.finishSoftware(ctx, wanted)
}

// checkNamedEnvironment refuses to write to an environment that is only active, or only remembered.
func (in *installation) checkNamedEnvironment(name string) error {
	if in.isImage() {
		return manifest.Errorf(manifest.CodeUsage, "%s is installed by a package manager on the machine itself, so it takes no --machine", name).
			WithFix("ask whether it would run there with `clresolve check " + name + " --machine FILE`")
	}
	if appFolder(in.options.App) != "" {
		return nil
	}
	dir := "DIR"
	if active := probe.ActiveApp(); active != "" {
		dir = shell.Quote(runtime.GOOS, active)
	}
	return manifest.Errorf(manifest.CodeUsage, "%s goes into a conda environment or a venv, and none was named", name).
		WithFix("name one", manifest.Own("install", name+" --app "+dir))
}

// prepareSoftware chooses the command for some software, and returns the driver package that it needs, if any.
func (in *installation) prepareSoftware(ctx context.Context, w *wantedSoftware) (driver string, err error) {
	described, err := probe.DescribeApp(in.settings.App)
	if err != nil {
		return "", err
	}
	present := in.appEnvironment().Find(w.profile)
	if build := present.PlainBuild(runtime.GOOS); build != nil && build.Unless != "" {
		present = present.Env.Absent(w.profile) // conda replaces one of its builds with another.
	} else if build != nil {
		// Another tool's copy would overwrite this one's files, and leave both tools' records wrong.
		return "", manifest.Errorf(manifest.CodeNeedUnmet, "%s holds the %s build of %s, which has no OpenCL", described.Dir, build.From, w.profile.Name).
			WithFix("remove that build with the tool that installed it, and try again")
	}
	future := inRange(present, w.Range)
	if !future.Installed {
		w.command, err = manager.Choose(described, w.profile, w.Range, in.options.Fetch.Offline)
	} else if i := slices.IndexFunc(future.Chain(), func(c *app.Copy) bool { return !c.Installed }); i > 0 {
		w.command, err = manager.Choose(described, future.Chain()[i].Profile, manifest.Range{}, in.options.Fetch.Offline)
	}
	if err != nil {
		return "", err
	}
	here := check.Here(future, true)
	if here.Machine, err = in.lookThrough(ctx, in.probeOptionsFor(&here)); err != nil {
		return "", err
	}
	driver, err = in.driverFor(ctx, here.Plugin().Manifest, here.Machine)
	if _, refused := errors.AsType[*resolver.Failure](err); refused && w.profile.Software.Without == manifest.WithoutFallback {
		return "", nil // Like a plugin's plain build, it is of use without a device.
	} else if refused {
		in.result.Software = append(in.result.Software, check.Judge(here))
	}
	return driver, err
}

// installInPrefix runs an ordinary install beside this one. Unless that has plugins of its own, the prefix does
// not take on the application: its other plugins may belong to another, and it may outlive this one.
func (in *installation) installInPrefix(ctx context.Context, o installArgs, forApp bool) error {
	options := in.options
	if !forApp {
		options.App, options.Loader = "", ""
	}
	result, err := in.do(ctx, options, func(j *job) error {
		j.solvedPoCL, j.condaApp = in.solvedPoCL, in.settings.App
		other := &installation{job: j, args: o}
		return other.run(ctx)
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
	err := w.command.Run(ctx)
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

// finishSoftware repairs the environment for the software that is now in it, and proves that.
func (in *installation) finishSoftware(ctx context.Context, wanted []*wantedSoftware) error {
	if err := in.reload(); err != nil {
		return err
	}
	env := in.appEnvironment()
	var copies []*app.Copy
	for _, w := range wanted {
		c := env.Find(w.profile)
		if !c.Installed {
			return manifest.Errorf(manifest.CodePackageManager, "%s is not in %s, though its package manager reported success", w.profile.Name, env.Dir).
				WithFix("see whether that tool's settings send packages elsewhere", manifest.Command{Text: w.command.String()})
		}
		if err := in.repairFor(ctx, c); err != nil {
			return err
		}
		copies = append(copies, c)
	}
	in.views, in.result.Machine = nil, nil
	if in.result.Plan == nil {
		in.result.Plan = &resolver.Plan{Status: resolver.Ready}
	}
	var failures []manifest.Finding
	for _, c := range copies {
		in.options.Prove = false
		verdict, err := in.judge(ctx, c)
		if in.options.Prove = true; err == nil && verdict.Status == resolver.Ready {
			verdict, err = in.judge(ctx, c)
		}
		if err != nil {
			return err
		}
		in.result.Software, in.result.Plan.Status = append(in.result.Software, verdict), in.result.Plan.Status.Worse(verdict.Status)
		if verdict.Status == resolver.Failed || verdict.Status == resolver.Unknown {
			failures = append(failures, verdict.Findings...)
			continue
		}
		for _, f := range verdict.Findings {
			if isError(f) {
				f.Severity = manifest.SeverityWarning // It works under `clresolve run`, which is no failure of an install.
			}
			in.addFinding(f)
		}
	}
	if failures != nil {
		return &manifest.Error{Findings: failures}
	}
	return nil
}

// repairFor makes the repairs of fix, for the loader that some software uses.
func (in *installation) repairFor(ctx context.Context, c *app.Copy) error {
	here := check.Here(c, true)
	asked := in.probeOptionsFor(&here)
	in.report(KindProbe, "")
	m, err := probe.Run(ctx, asked)
	if err != nil {
		return err
	}
	made, err := repair.Apply(ctx, m, asked)
	for _, r := range made.Repairs {
		if r.Applied {
			in.result.Repairs, in.result.Changed = append(in.result.Repairs, r), true
		}
	}
	for _, f := range made.Findings {
		f.Severity = manifest.SeverityWarning // The verdict says whether it matters.
		in.addFinding(f)
	}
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

// wantAnyDevice adds a driver package to the order if the machine has no device that works.
func (in *installation) wantAnyDevice(ctx context.Context) error {
	if err := in.probeWith(ctx, in.result.State.drivers(), in.options.Probe.Quick); err != nil {
		return err
	}
	driver, err := in.driverFor(ctx, &manifest.Manifest{OpenCL: &manifest.Needs{}}, in.result.Machine)
	if driver != "" {
		in.args.plugins = []string{driver}
	}
	if _, refused := errors.AsType[*resolver.Failure](err); refused {
		return nil
	}
	return err
}

// driverFor returns the driver package that must be in the prefix, as wanted, for some needs to be met, or "".
func (in *installation) driverFor(ctx context.Context, needs *manifest.Manifest, m *platforms.Machine) (string, error) {
	request := resolver.Request{Given: []*manifest.Manifest{needs}, Index: in.query.index, Machine: m, WithRuntime: in.options.WithRuntime}
	if in.choice != resolver.ChoiceNone {
		request.Choice = in.choice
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
