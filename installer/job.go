package installer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/prefix/wheel"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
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
)

// job is one call on a prefix.
type job struct {
	*Prefix
	options Options
	client  *download.Client
	result  *Result

	// live, choice and settings are as last read. They hold still only once tx is set.
	live     *store.Generation
	choice   string
	settings Settings
	tx       *store.Tx
	// choiceDamaged is whether the record of the choice is damaged.
	choiceDamaged bool
	// damageCache caches quickDamage.
	damageCache map[string][]store.Damage

	// probed is the question to which result.Machine is the answer.
	probed  probe.Options
	kernels kernelPolicy
	// views holds the machine as the loaders of some software show it.
	views  []*platforms.Machine
	python *wheel.Environment
	// solvedPoCL is conda-forge's PoCL, once the conda tool has been asked for it.
	solvedPoCL *manifest.Manifest
	// condaApp, if set, is the environment whose conda tool to use in place of that of settings.App.
	condaApp string
}

// do runs one call: it reads the prefix first, and clears up and frees the lock last.
func (p *Prefix) do(ctx context.Context, options Options, work func(*job) error) (*Result, error) {
	j := &job{Prefix: p, options: options.withProbeDefaults(), result: &Result{Prefix: p.Dir()}}
	var err error
	if j.client, err = download.New(options.Fetch); err != nil {
		return j.result, err
	}
	defer j.client.Close()
	defer func() {
		if j.tx != nil {
			j.tx.End()
		}
	}()
	if err = j.reload(); err == nil {
		err = work(j)
		j.warnOfDamagedRecords()
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return j.result, j.wrapDiskError(err)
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

func (j *job) reload() (err error) {
	if j.live, err = j.store.Live(); err != nil {
		return err
	}
	if j.choice, j.choiceDamaged, err = j.store.Choice(); err != nil {
		return err
	}
	j.damageCache = map[string][]store.Damage{}
	j.result.State = j.stateOf(j.live, j.choice)
	j.result.State.Only = j.choice != "" && j.store.ChoiceIsOnly()
	stored, err := j.result.State.without(j.options.Forget)
	if err != nil {
		return err
	}
	j.settings = j.options.withDefaults(stored)
	j.settings.App, j.settings.Loader = absolutePath(j.settings.App), absolutePath(j.settings.Loader)
	return nil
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

// isUnused reports whether there is nothing here to lock, so that a call need not create the prefix to find that out.
func (j *job) isUnused() bool { return j.live.Number == 0 && !j.store.NeedsCleanup() }

func (j *job) isImage() bool { return j.options.Machine != nil }

// recordSwitch records in the result that next has taken the live generation's place.
func (j *job) recordSwitch(next *store.Generation) {
	j.result.State, j.result.Changed = j.stateOf(next, j.choice), true
	j.result.Added, j.result.Removed = j.missingFrom(j.live, next), j.missingFrom(next, j.live)
}

// commit makes next a new, live generation.
func (j *job) commit(ctx context.Context, next *store.Generation) error {
	j.report(KindSwitch, "")
	if err := j.tx.Commit(ctx, next); err != nil {
		return err
	}
	j.recordSwitch(next)
	return nil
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

// variables returns those that the call's application is taken to start with.
func (j *job) variables() environ.Env { return j.options.Probe.Env }
