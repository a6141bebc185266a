package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/check/kernels"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// KindKernels is the event for building a plugin's own kernels, and running their tests.
const KindKernels = "kernels"

// kernelPolicy says how far a call goes with plugins' kernels. The zero value builds them unless the probe is quick.
type kernelPolicy struct {
	// test runs their tests too, as Options.Prove does.
	test bool
	// evenIfQuick is for a call whose whole answer is the choice of builds.
	evenIfQuick bool
}

// withKernels calls resolve, and again each time that trying the chosen builds' kernels on result.Machine
// has changed the facts. For an image nothing can be tried.
func (j *job) withKernels(ctx context.Context, resolve func() (*resolver.Plan, error)) (*resolver.Plan, error) {
	if j.isImage() {
		return resolve()
	}
	options := kernels.Options{
		Probe: j.probed, Test: j.kernels.test || j.options.Prove,
		Progress: func(plugin string) { j.report(KindKernels, plugin) },
	}
	options.Probe.Quick = j.options.Probe.Quick && !j.kernels.evenIfQuick
	return kernels.Resolve(ctx, j.result.Machine, options, resolve)
}

// hasUnrunTests reports whether a plugin's chosen build has a test that has not been run on its device.
func hasUnrunTests(p resolver.Plugin) bool {
	return p.Kernels != "" && p.Kernels != resolver.KernelsTested &&
		slices.ContainsFunc(p.Needs.Kernels, func(k manifest.Kernel) bool { return len(k.Tests) > 0 })
}
