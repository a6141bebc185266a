package installer

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// Install adds plugins, and those that a lock file wants, to what the prefix has. A plugin is a manifest's path or
// URL, or name[@range]. Installed versions are kept where they can be; builds are always picked afresh, so a call
// with no plugins brings the prefix up to date with the machine, and puts back files that have gone.
// After an error the live set is as it was.
//
// A name or a manifest that is a profile stands for software. Unless the machine cannot run that, the package
// manager of the environment Options.App installs it, and it is then repaired and proved. This comes after any
// change to the prefix, and a failure takes back neither that change nor what the package manager has done.
func (p *Prefix) Install(ctx context.Context, plugins []string, lock string, options Options) (*Result, error) {
	options.forOwner, options.mayCreate = true, true
	return p.do(ctx, options, func(j *job) error {
		in := &installation{job: j, args: installArgs{plugins: plugins, lock: lock}}
		if err := in.buildQuery(ctx); err != nil {
			return err
		}
		if wanted := in.softwareInQuery(); wanted != nil {
			return in.installSoftware(ctx, wanted)
		}
		in.queryIsCurrent = !in.asksForDriverAlone()
		if in.asksForDriverAlone() {
			if err := in.wantAnyDevice(ctx); err != nil {
				return err
			}
		}
		return j.withSuggestions(in.run(ctx), in.query.index)
	})
}

// Upgrade moves the named packages, or all if none is named, to the newest versions that their remembered ranges
// and the machine allow. A manifest that was given by path or URL is read from there again.
func (p *Prefix) Upgrade(ctx context.Context, names []string, options Options) (*Result, error) {
	options.forOwner = true
	return p.do(ctx, options, func(j *job) error {
		return (&installation{job: j, args: installArgs{upgrade: true, upgradeOnly: names}}).run(ctx)
	})
}

// installation is an Install or an Upgrade on its way.
type installation struct {
	*job
	args  installArgs
	query query
	// queryIsCurrent is set while query is up to date, so that the next decision need not read the indexes again.
	queryIsCurrent bool
	// policy says how its probes use the cache. Only a dry run, such as Check's, sets it.
	policy probes.Policy
	// chosen is the resolver's plan, and next the generation that it stands for.
	chosen *resolver.Plan
	next   *store.Generation
	// packages are the packages of next that have files.
	packages []*stage.Package
	// drivers maps each plugin that computes on a driver package's device to that package.
	drivers map[string]string
	// barred are the ids of the devices that only an ordinary user's programs can be shown.
	barred []string
}

// run decides without the lock, so that a refusal or a repeat touches nothing and works on a read-only prefix.
func (in *installation) run(ctx context.Context) error {
	in.testKernels = true
	if err := in.plan(ctx); err != nil {
		return err
	}
	if err := in.checkSearchPaths(); err != nil {
		return err
	}
	if !in.hasWork() {
		in.refreshHook(ctx)
		return in.conclude(ctx)
	}
	before, choice := serialize(in.live), in.target.Stored
	if err := in.lock(ctx); err != nil {
		return err
	}
	var err error
	if serialize(in.live) != before || in.target.Stored != choice {
		err = in.plan(ctx)
	} else {
		err = in.buildNextGeneration() // Which folders are free or ready is certain only under the lock.
	}
	if err != nil {
		return err
	}
	restored, err := in.restore(ctx)
	if restored && err == nil {
		in.probes.Forget() // A driver may have been among what was lost.
		err = in.plan(ctx)
	}
	if err != nil {
		return err
	}
	// This cannot wait for the switch: the next step resolves with the new drivers in sight.
	if err := in.migrateChoice(ctx); err != nil {
		return err
	}
	if err := in.installAndTestDrivers(ctx); err != nil {
		return err
	}
	if err := in.stager().Add(ctx, in.packages); err != nil {
		return err
	}
	if err := in.checkLoadable(); err != nil {
		return err
	}
	if err := in.publish(ctx); err != nil {
		return err
	}
	return in.conclude(ctx)
}

func (in *installation) hasWork() bool {
	if in.live.Number == 0 && !in.needsNewGeneration() {
		return in.store.NeedsCleanup()
	}
	return serialize(in.next) != serialize(in.live) || in.reliesOnUntestedDriver() || in.store.NeedsCleanup() ||
		in.live.Recovered || slices.ContainsFunc(in.packages, in.needsRestoring) ||
		in.store.DamagedHookFile(in.live) != "" || slices.ContainsFunc(in.packages, (*stage.Package).IsPending)
}

func (in *installation) needsNewGeneration() bool {
	if in.live.Number == 0 {
		return len(in.next.Entries) > 0 || in.store.IsShared(in.next.App) // Other nodes may need the hook, though this one does not.
	}
	return serializeContent(in.next) != serializeContent(in.live) || slices.ContainsFunc(in.packages, (*stage.Package).IsPending)
}

// publish makes next live. News that a rollback has no reason to take back, such as another device or a
// moved index, goes into the live record instead of a new generation.
func (in *installation) publish(ctx context.Context) error {
	switch {
	case in.needsNewGeneration():
		return in.commit(ctx, in.next)
	case in.live.Number == 0:
		return nil
	case serialize(in.next) != serialize(in.live):
		if err := in.tx.UpdateRecord(in.next); err != nil {
			return err
		}
		in.result.State = in.stateOf(in.next, in.target.Stored)
	}
	return in.tx.UpdateHook(in.next)
}

// conclude judges the set that is now live, and warns of what would keep it from working.
func (in *installation) conclude(ctx context.Context) error {
	if err := in.afterChange(); err != nil {
		return err
	}
	in.reportWarnings()
	plugins := &check.Plugins{Plan: in.chosen, Hooked: in.isHooked(in.target.Env, in.result.Machine), Installed: in.examineFiles(ctx, in.chosen, true)}
	for name, files := range plugins.Installed {
		plugins.Installed[name] = check.Files{Lacks: files.Lacks} // What was lost has been restored, and an image may yet be moved.
	}
	in.result.Plan = check.Judge(check.Evidence{Plugins: plugins}).Plan
	in.recordOutcomes(ctx)
	if in.isImage() || len(in.live.Entries) == 0 {
		return nil
	}
	// This warms the first launch's cache, and tells now what would stop that launch.
	_, err := in.launch(ctx, "")
	if obstacle, explained := errors.AsType[*manifest.Error](err); explained {
		in.result.Findings = append(in.result.Findings, manifest.AsWarnings(obstacle.Findings)...)
	}
	return nil
}

// reportWarnings warns of what is not the installer's to change unasked.
func (in *installation) reportWarnings() {
	for _, e := range in.next.Entries {
		if e.Manifest.Yanked == "" { // Otherwise the plan says so.
			in.warnIfYanked(in.query.published, e.Manifest)
		}
	}
	// The plugins at hand may need no loader, but a mistyped one would be remembered for those that do.
	if _, err := os.Stat(in.settings.Loader); err != nil && in.options.Loader != "" && !in.isImage() {
		in.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeLoaderMissing, "",
			"there is no loader at %s, where this prefix will look for one from now on", in.settings.Loader),
			"install again with the right --loader, or with --forget loader"))
	}
	in.warnOfUnlistedPrograms()
	in.warnOfElevation(slices.ContainsFunc(in.chosen.Plugins, func(p resolver.Plugin) bool { return slices.Contains(in.barred, p.Device) }))
}

// recordOutcomes stores the plan's final statuses for `list`. The prefix may be read-only.
func (j *job) recordOutcomes(ctx context.Context) {
	state, plan := j.result.State, j.result.Plan
	differs := func(p resolver.Plugin) bool {
		return slices.ContainsFunc(state.Packages, func(pkg Package) bool { return pkg.Manifest.Name == p.Manifest.Name && pkg.Status != p.Status })
	}
	if !slices.ContainsFunc(plan.Plugins, differs) || j.tx == nil && j.lock(ctx) != nil {
		return
	}
	live, err := j.store.Live()
	if err != nil || live.Number != state.Generation {
		return
	}
	for _, p := range plan.Plugins {
		if e := live.Entry(p.Manifest.Name); e != nil {
			e.Outcome = string(p.Status)
		}
	}
	if j.tx.UpdateRecord(live) == nil {
		j.result.State = j.stateOf(live, j.target.Stored)
	}
}
