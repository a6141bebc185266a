package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Probe returns, in Result.Machine, the facts as Check sees them. It changes nothing.
func (p *Prefix) Probe(ctx context.Context, options Options) (*Result, error) {
	p, options = p.forApplication(options)
	options.insideLaunch = true
	return p.do(ctx, options, func(j *job) error {
		if j.isImage() {
			j.result.Machine = options.Machine
			return nil
		}
		return j.probeReadOnly(ctx)
	})
}

// probeWith finds out about the machine as it is with those driver packages, unless that is known already.
func (j *job) probeWith(ctx context.Context, drivers []probe.Package, quick bool) error {
	asked := j.options.Probe
	asked.App, asked.Loader, asked.Packages, asked.Quick = j.settings.App, j.settings.Loader, drivers, quick
	if j.result.Machine != nil && asked.App == j.probed.App && asked.Loader == j.probed.Loader &&
		slices.Equal(drivers, j.probed.Packages) && (quick || !j.probed.Quick) {
		return nil
	}
	machine, err := j.runProbe(ctx, asked)
	if err == nil {
		j.result.Machine, j.probed = machine, asked
	}
	return err
}

func (j *job) runProbe(ctx context.Context, asked probe.Options) (_ *platforms.Machine, err error) {
	if !j.isImage() {
		j.report(KindProbe, "")
		return launch.Probe(ctx, asked)
	}
	// The application that is named here is the one that will be shipped with the image.
	machine := *j.options.Machine
	if asked.App != "" {
		machine.App, err = probe.DescribeApp(asked.App)
	}
	return &machine, err
}

// probeReadOnly is look for a call that creates nothing. It only corrects a probe that launches have cached already.
func (j *job) probeReadOnly(ctx context.Context) (err error) {
	if j.isImage() {
		return j.probeWith(ctx, nil, true)
	}
	j.report(KindProbe, "")
	j.probed = j.result.State.ProbeOptions(j.options)
	j.result.Machine, err = launch.Reprobe(ctx, j.probed)
	return err
}

// ProbeOptions returns the options for a probe that sees the machine as this prefix's application does.
func (s *State) ProbeOptions(options Options) probe.Options {
	asked, settings := options.Probe, options.withDefaults(s.Settings)
	asked.App, asked.Loader, asked.Packages = absolutePath(settings.App), absolutePath(settings.Loader), s.drivers()
	return asked
}
