package installer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/prefix/wheel"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// The kinds of event that the installer adds to those of package fetch. An event's Name is the package, if any.
const (
	KindProbe    = "probe"
	KindResolve  = "resolve"
	KindLock     = "lock"
	KindUnpack   = "unpack"
	KindSelftest = "selftest"
	KindInspect  = "inspect"
	KindSwitch   = "switch"
	KindKernels  = "kernels"
	KindProve    = "prove"
	// KindTrial is for a fix that is being tried, and KindStall for an OpenCL call that has not returned. Its Name is that fix or call.
	KindTrial = "trial"
	KindStall = "stall"
	// KindWait is for a wait on the drivers that has lasted some seconds. Its Name says for what.
	KindWait = "wait"
	// KindManager is for the start of a package manager, which can take minutes. Its Name is the tool's.
	KindManager = "package-manager"
)

// job is one call, on the prefix of its target.
type job struct {
	// asked is the prefix that the call was made on. Another may answer.
	asked *Prefix
	*Prefix
	options Options
	request app.Request
	target  *app.Target
	client  *download.Client
	probes  probes.Cache
	result  *Result

	// live and settings were read from the prefix. Another process can change the prefix until tx holds its lock.
	live     *store.Generation
	settings Settings
	tx       *store.Tx

	// probed holds the options with which result.Machine was probed.
	probed probe.Options
	// testKernels runs the tests of authors' kernels too. buildKernels builds them even if the probe is quick.
	testKernels, buildKernels bool

	// launched is the last launch that was asked for.
	launched launch.Request
	// python and solvedPoCL cache results that take another program to get.
	python     *wheel.Environment
	solvedPoCL *manifest.Manifest
	// condaApp, if set, is the environment whose conda tool to use in place of the target's.
	condaApp string
}

// do runs one call: it finds the target first, and clears up and frees the lock last.
func (p *Prefix) do(ctx context.Context, options Options, work func(*job) error) (*Result, error) {
	j := &job{asked: p, options: options, request: p.request(options), result: &Result{Prefix: p.Dir()}, testKernels: options.Prove}
	target, err := app.Find(j.request)
	if err != nil {
		return j.result, err
	}
	j.Prefix = &Prefix{store: target.Store, explicit: true, onStep: p.onStep}
	if j.client, err = download.New(options.Fetch); err != nil {
		return j.result, err
	}
	defer j.client.Close()
	j.probes.OnProbe = func() { j.report(KindProbe, "") }
	j.probes.OnWait = func(what string) { j.report(KindWait, what) }
	defer func() {
		if j.tx != nil {
			j.compileSharedHook(ctx)
			j.tx.Share(j.live)
			j.tx.End()
			j.rememberShared(ctx)
		}
	}()
	if err = j.adopt(target); err == nil {
		err = work(j)
		j.warnOfDamagedRecords()
		j.result.State.Choice = j.storedChoice(ctx)
	}
	if m := j.result.Machine; m != nil && !j.isImage() { // What was loaded outranks what was expected.
		if j.result.Loader = m.Loader.Path; m.Loader.Absent() {
			j.result.Loader = ""
		}
	}
	if p.isStandIn && j.result.Prefix == p.Dir() {
		j.result.Prefix = ""
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return j.result, j.wrapDiskError(err)
}

func (p *Prefix) request(o Options) app.Request {
	r := app.Request{
		Flags: originals.Flags{App: o.App, Loader: o.Loader, Device: o.Device}, DefaultPrefix: p.Dir(), Command: o.command,
		Variables: o.Env, StayInLaunch: o.stayInLaunch, OtherMachine: o.Machine != nil, ForOwner: o.forOwner, IsLaunch: o.isLaunch, MayCreate: o.mayCreate,
		ForgetApp: slices.Contains(o.Forget, "app"), ForgetLoader: slices.Contains(o.Forget, "loader"),
	}
	if p.explicit {
		r.Prefix = p.Dir()
		r.DefaultPrefix, _ = DefaultDir() // A user with no home has none.
	}
	return r
}

// wrapDiskError turns a bare error from the disk into one that users can act on.
func (j *job) wrapDiskError(err error) error {
	_, explained := errors.AsType[*manifest.Error](err)
	_, refused := errors.AsType[*resolver.Failure](err)
	if err == nil || explained || refused || j.tx == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return manifest.Errorf(manifest.CodePrefixUnavailable, "cannot change %s, so its plugins are as they were: %w", j.Dir(), err).
		WithFix("check that the disk has room and that you may write there; `clresolve gc` frees what old versions hold")
}

// adopt makes a target the job's, and describes it in the result.
func (j *job) adopt(t *app.Target) error {
	j.target, j.live = t, t.Live
	j.result.State = j.stateOf(t.Live, t.Stored)
	j.result.Prefix, j.result.App = t.Store.Dir(), t.Env.Dir
	j.result.IsPersonalChoice, j.result.IsSharedChoice = t.Chooser == app.ByUser, t.Personal != nil && t.Chooser != app.ByUser
	if !j.isImage() {
		j.result.Loader = t.Loader().Path
	}
	if unreadable, ok := errors.AsType[*manifest.Error](t.Unreadable); ok {
		j.addFinding(manifest.AsWarnings(unreadable.Findings)[0])
	}
	stored, err := j.result.State.without(j.options.Forget)
	given := j.options.Settings
	given.Loader = absolutePath(given.Loader)
	if given.App != "" {
		given.App = t.Flags.App
	}
	j.settings = given.withDefaults(stored)
	return err
}

// reload finds the target again, after this process or another has changed the prefix or the environment.
func (j *job) reload() error {
	t, err := app.Find(j.request)
	if err == nil && t.Store.Dir() != j.Dir() { // A call stays with the prefix that it began on.
		err = t.Open(j.store)
	}
	if err != nil {
		return err
	}
	return j.adopt(t)
}

// lock waits for the right to change the prefix, and reads it again, as another process may have had it meanwhile.
func (j *job) lock(ctx context.Context) (err error) {
	j.report(KindLock, "")
	before := j.live
	if j.tx, err = j.store.Begin(ctx, j.options.LockWait, j.onStep); err != nil {
		return err
	}
	if err = j.reload(); err == nil && before.Recovered && before.Number == j.live.Number {
		j.result.Changed = true
		j.addFinding(finding(manifest.SeverityWarning, manifest.CodeFileModified, "",
			"%s was missing or damaged, and now names the newest set of plugins, generation %d.", j.store.PointerFile(), before.Number))
	}
	return err
}

// isUnused reports whether the prefix has never been written to. Callers then skip the lock, as taking it creates the prefix.
func (j *job) isUnused() bool { return j.live.Number == 0 && !j.store.NeedsCleanup() }

func (j *job) isImage() bool { return j.options.Machine != nil }

// switchTo has write make next the live generation, and records that in the result.
func (j *job) switchTo(ctx context.Context, next *store.Generation, write func(context.Context, *store.Generation) error) error {
	state := j.stateOf(next, j.target.Stored)
	if !slices.Equal(state.drivers(), j.stateOf(j.live, j.target.Stored).drivers()) {
		if err := j.migrateChoice(ctx); err != nil {
			return err
		}
	}
	j.report(KindSwitch, "")
	if err := write(ctx, next); err != nil {
		return err
	}
	j.result.State, j.result.Changed = state, true
	j.result.Added, j.result.Removed = j.missingFrom(j.live, next), j.missingFrom(next, j.live)
	return nil
}

// commit makes next a new, live generation.
func (j *job) commit(ctx context.Context, next *store.Generation) error {
	return j.switchTo(ctx, next, j.tx.Commit)
}

func (j *job) report(kind, name string) { j.client.Report(fetch.Event{Kind: kind, Name: name}) }

// installedNames returns the names as the prefix spells them, or an error for the first that it does not have.
func (j *job) installedNames(names []string) ([]string, error) {
	known := mapped(j.live.Entries, func(e store.Entry) string { return e.Manifest.Name })
	var found []string
	for _, name := range names {
		i := slices.IndexFunc(known, func(other string) bool { return strings.EqualFold(other, name) })
		if i < 0 {
			err := manifest.Errorf(manifest.CodeNotFound, "%s is not installed in %s", name, j.Dir())
			if near := wordlist.Nearest(name, known); len(near) > 0 {
				return nil, err.WithFix("check the name: " + wordlist.Join(near, "or") + " is installed")
			}
			return nil, err.WithFix("give a name that `clresolve list` shows, with no version")
		}
		found = append(found, known[i])
	}
	return found, nil
}
