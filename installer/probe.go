package installer

import (
	"cmp"
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/check/kernels"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// Probe returns, in Result.Machine, the facts as Check sees them, and in Result.Findings what is amiss. It changes nothing.
func (p *Prefix) Probe(ctx context.Context, options Options) (*Result, error) {
	options.stayInLaunch = true
	return p.do(ctx, options, func(j *job) error {
		if j.isImage() {
			j.result.Machine = options.Machine
		} else if err := j.probe(ctx, probes.ReadOnly); err != nil {
			return err
		}
		j.result.Hooked = j.isHooked(j.target.Env, j.result.Machine)
		// Gathering the facts has succeeded, whatever they are.
		j.result.Findings = manifest.AsWarnings(diagnose.Explain(j.result.Machine, nil).Findings)
		return nil
	})
}

// VirtualPackages returns this machine's [resolver.VirtualPackages], through the system's loader. conda asks at every
// solve, so no kernel is run, and the answer is reused until the drivers, their variables or the boot change.
func VirtualPackages(ctx context.Context, options probe.Options) ([]resolver.VirtualPackage, error) {
	options.Quick, options.Env = true, originals.Outside(options.Env)
	machine, err := new(probes.Cache).For(ctx, options, probes.Stored)
	if err != nil {
		return nil, err
	}
	return resolver.VirtualPackages(machine), nil
}

// probeOptions returns the options for seeing the machine through a loader, with the live driver packages.
func (j *job) probeOptions(loader app.Loader) probe.Options {
	options := j.options.Probe
	options.App, options.Loader, options.Packages, options.Env = loader.App, loader.Path, j.result.State.drivers(), j.target.Variables
	options.CacheDir = cmp.Or(options.CacheDir, j.options.Fetch.CacheDir)
	return options
}

// probe sets result.Machine, as the target's loader shows it.
func (j *job) probe(ctx context.Context, policy probes.Policy) error {
	return j.probeWith(ctx, j.probeOptions(j.target.Loader()), policy)
}

func (j *job) probeWith(ctx context.Context, options probe.Options, policy probes.Policy) (err error) {
	var m platforms.Machine
	if j.isImage() {
		// The application that is named here is the one that will be shipped with the image.
		if m = *j.options.Machine; options.App != "" {
			m.App, err = probe.DescribeApp(options.App)
		}
	} else {
		probed, err := j.probes.For(ctx, options, policy)
		if err != nil {
			return err
		}
		m = *probed
	}
	j.result.Machine, j.probed = &m, options
	return cmp.Or(err, j.refuseTranslated(&m))
}

// refuseTranslated keeps arm64's drivers and builds from an x86-64 environment, which could load neither.
func (j *job) refuseTranslated(m *platforms.Machine) error {
	if j.options.isLaunch || !m.Translates("amd64") {
		return nil
	}
	if python, err := binary.Inspect(j.target.Env.Python); err != nil || python.OS != m.OS || !slices.Equal(python.Arch, []string{"amd64"}) {
		return nil
	}
	return manifest.Errorf(manifest.CodeNeedUnknown, "%s is an x86-64 environment, and the facts are about arm64 programs", j.target.Env.Dir).
		WithFix(platforms.UseTranslatedBuild)
}

// forPrefix returns result.Machine with the Python that the prefix's wheels go to. That is the one of the environment
// that it names or remembers, and never one that is merely active.
func (j *job) forPrefix() *platforms.Machine {
	m := *j.result.Machine
	if m.App == nil || j.isImage() || locate.SameFile(m.App.Dir, j.settings.App) {
		return &m
	}
	facts := *m.App
	m.App, facts.Python = &facts, nil
	if owner, err := probe.DescribeApp(j.settings.App); j.settings.App != "" && err == nil {
		facts.Python = owner.Python
	}
	return &m
}

// choice returns the choice of device that holds for the application, on a machine as it sees it.
func (j *job) choice(m *platforms.Machine) string {
	choice, _, _ := j.target.ChoiceOn(m) // Only a launch must refuse a --device that fits nothing.
	// A launch has applied its choice already, and twins may have other ids there.
	if j.target.InLaunch && m.Device(choice) == nil {
		return ""
	}
	return choice
}

// withKernels calls resolve, and again each time that trying the chosen builds' kernels on result.Machine
// has changed the facts. For an image nothing can be tried.
func (j *job) withKernels(ctx context.Context, resolve func() (*resolver.Plan, error)) (*resolver.Plan, error) {
	if j.isImage() {
		return resolve()
	}
	options := kernels.Options{Probe: j.probed, Test: j.testKernels, Progress: func(plugin string) { j.report(KindKernels, plugin) }}
	options.Probe.Quick = j.options.Probe.Quick && !j.buildKernels
	return kernels.Resolve(ctx, j.result.Machine, options, resolve)
}
