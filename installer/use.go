package installer

import (
	"cmp"
	"context"
	"runtime"
	"strings"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// Use stores the choice of device: "auto", "none" or "off"; "gpu" or "cpu", for the best of that type on whichever machine;
// or a device that a probe now finds, by its id or by a piece of its id or name. For a device, Result.Plan says how the
// installed plugins fare on it. Result.Findings tell where the choice cannot be held.
func (p *Prefix) Use(ctx context.Context, choice string, options Options) (*Result, error) {
	options.mayCreate = true
	return p.do(ctx, options, func(j *job) (err error) {
		stored, isWord := app.ChoiceWord(choice)
		only := options.Only && !isWord
		if !isWord {
			if stored, err = j.chooseDevice(ctx, choice); err != nil {
				return err
			}
		}
		if err := j.storeChoice(ctx, stored, only); err != nil {
			return err
		}
		if err := j.afterChange(); err != nil || stored == "" || j.isImage() {
			return err
		}
		j.warnIfChoiceMisses()
		j.target.Flags.Device = "" // Try the new choice, not a --device inherited from an enclosing launch.
		if trial, err := j.launch(ctx, ""); err == nil {
			j.result.Findings = append(trial.Findings, j.result.Findings...)
		}
		return nil
	})
}

// warnIfChoiceMisses warns if the target's Python will ignore a choice, because the prefix's one hook is elsewhere.
func (j *job) warnIfChoiceMisses() {
	owner, env := j.target.OtherOwner(), j.target.Env.Dir
	if owner == "" || j.result.Hooked {
		return
	}
	f := finding(manifest.SeverityWarning, manifest.CodeChoiceUnenforced, "",
		"Python in %s gets this choice only under `clresolve run`. The prefix's start-up hook is in %s, and applies it there.", env, owner)
	j.addFinding(withFix(f, "give it a prefix of its own, by choosing again with "+ownPrefixFlags(env)))
}

// ownPrefixFlags returns the flags that give an environment a new prefix inside it.
func ownPrefixFlags(env string) string {
	return shell.Join(runtime.GOOS, "--app", env, "--prefix", (&app.Environment{Dir: env}).InnerPrefix())
}

// chooseDevice returns what to store for a word: a type, or the id of the device that it names. It sets result.Plan
// if the device is here.
func (j *job) chooseDevice(ctx context.Context, word string) (stored string, err error) {
	if err := j.probe(ctx, probes.Fresh); err != nil {
		return "", err
	}
	kind, _ := manifest.ParseDeviceType(strings.ToLower(strings.TrimSpace(word)))
	device, err := selection.Find(j.result.Machine, word)
	if err != nil && (kind == manifest.GPU || kind == manifest.CPU) {
		return string(kind), nil // This may be a cluster's login node.
	} else if err != nil {
		return "", err
	}
	if !device.Usable() {
		f := finding(manifest.SeverityWarning, manifest.CodeSelftestFailed, "", "%s cannot run kernels at present", device.ID)
		f.Device = device.ID
		j.addFinding(withFix(f, "ask why", manifest.Own("check")))
	}
	j.result.Plan, err = j.withKernels(ctx, func() (*resolver.Plan, error) {
		return resolver.Assign(j.forPrefix(), j.result.State.Plugins(), device.ID), nil
	})
	if err == nil {
		j.result.Plan.Device = device.ID
	}
	return cmp.Or(string(kind), device.ID), err
}

// storeChoice writes the choice, and gives the application the hook through which it arrives.
func (j *job) storeChoice(ctx context.Context, choice string, only bool) error {
	before := j.target.Stored
	isSame := choice == before.Device && only == before.Only && !before.Damaged && (j.result.Machine == nil || !before.HasOldID() || before.On(j.result.Machine) == choice)
	// Only a user who names the environment or the prefix, and may change that, means to choose for everybody.
	state := j.store.StateDir()
	isForAll := j.target.Flags.Prefix != "" && procs.MayWriteIn(state) || (j.target.Flags.Prefix != "" || j.options.App != "") && procs.IsOwn(state)
	if j.target.Personal != nil && !isForAll {
		return j.storePersonalChoice(ctx, choice, only)
	}
	if j.target.Chooser == app.ByUser {
		if err := j.target.Personal.ForgetChoice(); err != nil {
			return err
		}
		isSame = false
	}
	if isSame && !j.choiceNeedsApp(choice) {
		j.refreshHook(ctx)
		return nil
	}
	if err := j.lock(ctx); err != nil {
		return err
	}
	if err := j.tx.SetChoice(choice, only); err != nil {
		return err
	}
	j.result.Changed = true
	if !j.choiceNeedsApp(choice) {
		_ = j.tx.UpdateHook(j.live) // The choice is stored in any case, and `verify` reports a damaged hook.
		return nil
	}
	next := *j.live
	next.App = j.store.Portable(j.settings.App)
	return j.commit(ctx, &next)
}

// storePersonalChoice keeps the choice of one user of a prefix that serves others too.
func (j *job) storePersonalChoice(ctx context.Context, choice string, only bool) error {
	alone := finding(manifest.SeverityWarning, manifest.CodePrefixUnavailable, "", "The choice holds for you alone, as %s is not yours to change.", j.Dir())
	if procs.IsOwn(j.store.StateDir()) {
		alone.Summary = "The choice holds for you alone. To make it the default for every user, give --app " + shell.Quote(runtime.GOOS, j.target.Env.Dir) + "."
	}
	j.addFinding(alone)
	tx, err := j.target.Personal.Begin(ctx, j.options.LockWait, j.onStep)
	if err != nil {
		return err
	}
	defer tx.End()
	j.result.Changed = choice != j.target.Stored.Device || only != j.target.Stored.Only
	return tx.SetChoice(choice, only)
}

// choiceNeedsApp reports whether the prefix must record --app as its application. That gives the environment the
// start-up hook, without which a plainly started Python would ignore the choice.
func (j *job) choiceNeedsApp(choice string) bool {
	env := j.target.Env
	if choice == "" || j.options.App == "" || j.live.App != "" || j.isImage() || env.Facts() == nil || env.Facts().Python == nil {
		return false
	}
	// The wheel's hook follows the default prefix unasked, in any number of environments.
	return !j.target.IsDefaultPrefix || !env.HasWheel()
}

// storedChoice returns the stored choice, with an id of version 1 translated if its device is there.
func (j *job) storedChoice(ctx context.Context) string {
	id, _ := j.translateOldID(ctx, probes.Stored) // The id is only shown, so a failed probe must not fail the call.
	return cmp.Or(id, j.target.Stored.Device)
}

// migrateChoice replaces a stored id of version 1 with the device's present id. It must come before any change to
// the prefix's drivers, which would make the old id name another device.
func (j *job) migrateChoice(ctx context.Context) error {
	id, err := j.translateOldID(ctx, probes.ReadOnly)
	if id == "" || j.target.Chooser != app.ByOwner {
		return err
	}
	if err := j.tx.SetChoice(id, j.target.Stored.Only); err != nil {
		return err
	}
	j.target.Stored, err = j.store.Choice()
	return err
}

// translateOldID returns the present id of the device that a stored id of version 1 names. It returns "" if there is
// no such id or no such device.
func (j *job) translateOldID(ctx context.Context, policy probes.Policy) (string, error) {
	if !j.target.Stored.HasOldID() || j.isImage() || j.options.Probe.Sysroot != "" {
		return "", nil
	}
	options := j.probeOptions(j.target.Loader())
	options.Quick, options.Env = true, originals.Outside(options.Env) // A launch may hide drivers that the id counted.
	m, err := j.probes.For(ctx, options, policy)
	if err != nil {
		return "", err
	}
	if d := m.DeviceByVersion1ID(j.target.Stored.Device); d != nil {
		return d.ID, nil
	}
	return "", nil
}
