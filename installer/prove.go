package installer

import (
	"cmp"
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/platforms/probe"
)

// proofDeadlines is how many of a driver's deadlines a proof gets. Real programs build many kernels on their first run.
const proofDeadlines = 12

// proveAll runs every proof if that was asked for, and otherwise the built-in ones of the programs that were named.
// A file may come from anywhere, so it is not run unasked.
func (j *job) proveAll(ctx context.Context, question Question, evidence check.Evidence) (err error) {
	byDefault := !j.options.Probe.Quick && !j.isImage() && j.options.Probe.Sysroot == "" && !slices.ContainsFunc(question.Plugins, app.IsSoftwareFile)
	for i := 0; err == nil && i < len(evidence.Programs); i++ {
		if p := &evidence.Programs[i]; j.options.Prove || byDefault && p.HasBuiltInProof() {
			err = j.prove(ctx, p, j.options.Prove)
		}
	}
	for i := 0; err == nil && j.options.Prove && i < len(evidence.Others); i++ {
		err = j.prove(ctx, &evidence.Others[i], true)
	}
	return err
}

// prove runs a program's proof under watch, and looks for the fix if it fails. Unless it was asked for, an earlier pass will do.
func (j *job) prove(ctx context.Context, p *check.Program, asked bool) error {
	options := j.probeOptions(p.Loader)
	fingerprint, err := probe.Fingerprint(options)
	if err != nil {
		return err
	}
	memory := p.Memory(cmp.Or(options.CacheDir, download.CacheDir()), fingerprint)
	if !asked && memory.Recall(p) {
		return nil
	}

	j.report(KindProve, p.Profile.Name)
	watch, unwatched := j.watchOptions(true), *p
	watch.For = proofDeadlines * watch.Patience
	var hooked map[string]string
	if p.Launch != nil {
		hooked = p.Launch.Variables
	}
	run, t, err := p.Prove(ctx, hooked, watch)
	if err != nil {
		return err
	}
	if run.Asked = asked; t == nil {
		if asked {
			p.Proof = run
		}
		return nil
	}
	p.Proof, p.Seen = run, &check.Observation{Trace: t}
	err = j.diagnose(ctx, p, j.target.Variables.With(hooked), func(changes map[string]string) (bool, error) {
		again, _, err := unwatched.Prove(ctx, changes, watch)
		return again.Passed(), err
	})
	memory.Keep(*p)
	return err
}

// watchOptions says how to watch a program. One that nobody attends is ended when a single call outlasts several deadlines.
func (j *job) watchOptions(unattended bool) trace.Options {
	const deadlines = 4
	options := trace.Options{CacheDir: cmp.Or(j.options.Probe.CacheDir, j.options.Fetch.CacheDir), Patience: cmp.Or(j.options.Probe.Timeout, probe.DefaultTimeout)}
	if unattended {
		options.GiveUp = deadlines * options.Patience
	} else {
		options.OnStall = func(call string) { j.report(KindStall, call) }
	}
	return options
}
