package installer

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// diagnose gives a watched program the machine as it met it and, if it did not compute, tries fixes until one works.
// start holds the variables that it was started with. rerun, if not nil, runs it again with changes to them, and
// reports whether it then computes.
func (j *job) diagnose(ctx context.Context, p *check.Program, start environ.Env, rerun func(map[string]string) (bool, error)) error {
	process := p.Seen.Trace.Main()
	options := j.optionsOf(process, p.Loader, start)
	if err := j.meet(ctx, p, options); err != nil || p.Computed() {
		return err
	}

	step, canReplay := p.Step()
	replay := func(options probe.Options, step probe.Step) (check.Result, error) {
		outcome, err := probe.Replay(ctx, options, p.Machine, step)
		return check.ResultOf(outcome.State == platforms.StateOK), err
	}
	trials := p.Trials(probe.Options{Env: j.target.Variables.With(map[string]string{probe.LibraryPathVariable(): ""})}.FindLibrary("libOpenCL.so.1"))
	var reproduced bool
	if canReplay && len(trials) > 0 {
		// A change that passes shows nothing unless the replay fails without it.
		control, err := replay(options, step)
		if reproduced = control == check.Failed; err != nil {
			return err
		}
	}
	for i := range trials {
		t := &trials[i]
		p.Seen.Trials = trials[:i+1]
		replays := reproduced && !t.NeedsRerun
		if !replays && (rerun == nil || t.IsOwn) {
			continue
		}
		j.report(KindTrial, t.Fix.Summary)
		changes, undo, err := j.changesOf(ctx, p, *t)
		if err != nil {
			continue // A launch that is refused is no fix.
		}
		defer undo()
		if replays {
			onDevice := step
			if t.Launch {
				onDevice.Device = "" // A launch shows it only what works.
			}
			if t.Replay, err = replay(j.changed(options, process, *t, changes), onDevice); err != nil {
				return err
			}
		}
		if t.Replay != check.Failed && rerun != nil && !t.IsOwn {
			computed, err := rerun(changes)
			if t.Rerun = check.ResultOf(computed); err != nil {
				return err
			}
		}
		if t.Works() {
			break
		}
	}
	return ctx.Err()
}

// optionsOf returns the options for a child that has a process's loader, libraries and variables. With no process,
// they are those that the program was expected to have.
func (j *job) optionsOf(process *trace.Process, expected app.Loader, start environ.Env) probe.Options {
	options := j.probeOptions(expected)
	if options.Env = start; process == nil {
		return options
	}
	options.Env, options.Libraries = start.With(process.Changes), process.SharedLibraries()
	if options.App = probe.AppOf(process.Program); locate.Within(expected.App, process.Loader) {
		options.App = expected.App // A venv's interpreter lies elsewhere.
	}
	switch {
	case process.HasLinkedLoader() && !probe.HoldsLoader(process.Loader):
		options.Loader = cmp.Or(expected.Path, options.Loader)
	case process.Loader != "" && !locate.SameFile(process.Loader, expected.Path):
		options.Loader = process.Loader
	}
	return options
}

// meet gives a program the machine in which what its processes met has replaced what the probe did.
func (j *job) meet(ctx context.Context, p *check.Program, options probe.Options) (err error) {
	m, policy := p.Machine, probes.ReadOnly
	if p.Computed() { // The probe then only names the devices.
		options.Quick, policy = true, probes.Stored
	}
	process := p.Seen.Trace.Main()
	if m == nil || process != nil && p.Launch == nil && (!p.Computed() || options.Loader != p.Loader.Path) {
		if m, err = j.probes.For(ctx, options, policy); err != nil {
			return err
		}
	}
	met := m
	for _, each := range p.Seen.Trace.Processes {
		if own := each.Identify(m); each == process {
			met = own
		}
	}
	if p.Proof != nil {
		p.Machine = met
		return nil
	}
	seen, choice := p.Seen, j.choice(met)
	if originals.Read(options.Env).Version == 0 && choice == resolver.ChoiceNone {
		choice = "" // Nothing switched it off for this start.
	}
	*p = check.OnThisMachine(p.Software, p.Loader, met, choice)
	p.Seen = seen
	return nil
}

// changesOf returns what a trial does to the user's variables. undo removes any files that it made.
func (j *job) changesOf(ctx context.Context, p *check.Program, t check.Trial) (changes map[string]string, undo func(), err error) {
	undo = func() {}
	switch {
	case t.Launch:
		options := j.options
		options.stayInLaunch, options.Prove, options.Device, options.command = false, false, "", p.Seen.Command
		if options.command == nil && p.Program != "" {
			options.command = []string{p.Program}
		}
		if t.Device != nil {
			options.Device = t.Device.ID
		}
		launched, err := j.asked.prepare(ctx, "", options, nil)
		if err != nil {
			return nil, undo, err
		}
		return launched.Environment.Variables, undo, nil
	case t.LoaderName != "":
		dir, err := os.MkdirTemp("", "clresolve-loader-")
		if err != nil {
			return nil, undo, err
		}
		path := strings.Trim(dir+":"+j.target.Variables.Get("LD_LIBRARY_PATH"), ":")
		return map[string]string{"LD_LIBRARY_PATH": path}, func() { _ = os.RemoveAll(dir) }, os.Symlink(t.Loader, filepath.Join(dir, t.LoaderName))
	}
	return t.Variables, undo, nil
}

// changed returns a replay's options under a trial. What the command does to its variables it would do again.
func (j *job) changed(options probe.Options, process *trace.Process, t check.Trial, changes map[string]string) probe.Options {
	before := environ.Env(options.Env)
	after := before.With(changes)
	if t.Launch {
		own := maps.Clone(process.Changes)
		for name := range originals.Undo(before) {
			delete(own, name) // The hook's launch gives way to the user's.
		}
		after = environ.Env(j.options.Env).With(changes).With(own)
	}
	// A library that came through a variable goes with it.
	isLost := func(library string) bool {
		leadsTo := func(env environ.Env) bool {
			return slices.ContainsFunc(slices.Concat(filepath.SplitList(env.Get(probe.LibraryPathVariable())), filepath.SplitList(env.Get("LD_PRELOAD"))),
				func(path string) bool {
					return locate.SameFile(path, library) || locate.SameFile(path, filepath.Dir(library))
				})
		}
		return leadsTo(before) && !leadsTo(after)
	}
	options.Env, options.Libraries = after, slices.DeleteFunc(slices.Clone(options.Libraries), isLost)
	if isLost(options.Loader) {
		options.Loader = ""
	}
	options.Loader = cmp.Or(t.Loader, options.Loader)
	return options
}
