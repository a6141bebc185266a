// Package kernels builds authors' kernels on the devices that a plan counts on, and caches the results.
//
// The resolver takes a kernel that has no result to work. So only the winners' kernels are built: if one fails,
// the failure goes into the Machine and the resolver is asked again.
package kernels

import (
	"context"
	"errors"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// Options say how far kernels are tried.
type Options struct {
	// Probe holds the options that gave the machine. With Quick, only cached results are used.
	Probe probe.Options
	// Test runs the kernels' tests as well. On a CPU device that is native code.
	Test bool
	// Progress, if set, hears the name of each plugin whose kernels are about to be built.
	Progress func(plugin string)
}

// Resolve calls resolve until its answer rests on no kernel that is still to be tried.
// The machine must be this one, and it gains the results.
func Resolve(ctx context.Context, m *platforms.Machine, options Options, resolve func() (*resolver.Plan, error)) (*resolver.Plan, error) {
	t := &runner{Options: options, machine: m, cache: newCache(m, options), attempted: map[attempt]bool{}}
	for {
		plan, err := resolve()
		var plugins []resolver.Plugin
		if failure, refused := errors.AsType[*resolver.Failure](err); refused {
			plugins = failure.Plugins
		} else if err == nil {
			plugins = plan.Plugins
		}
		if t.loadCached(plugins) {
			continue
		}
		switch tried, tryErr := t.tryChosen(ctx, plugins); {
		case tryErr != nil:
			return nil, tryErr
		case !tried:
			return plan, err
		}
	}
}

// runner is one call of Resolve.
type runner struct {
	Options
	machine *platforms.Machine
	cache   *cache
	// attempted keeps a kernel that gave no result, as on a device that has just gone, from being tried for ever.
	attempted map[attempt]bool
}

type attempt struct{ device, digest string }

// loadCached gives the machine the cached results for every build of the plugins, and reports whether there were any new ones.
func (t *runner) loadCached(plugins []resolver.Plugin) (loaded bool) {
	for _, plugin := range plugins {
		for _, k := range kernelsOf(plugin.Manifest) {
			for i := range t.machine.Devices {
				d := &t.machine.Devices[i]
				if _, known := d.Kernels[k.Digest()]; known {
					continue
				}
				if result, ok := t.cache.load(d, &k); ok {
					record(d, &k, result)
					loaded = true
				}
			}
		}
	}
	return loaded
}

func kernelsOf(m *manifest.Manifest) (kernels []manifest.Kernel) {
	if needs := m.NeedsOf(nil); needs != nil {
		kernels = slices.Clone(needs.Kernels)
	}
	for i, a := range m.Artifacts {
		if a.OpenCL != nil && a.OpenCL.Kernels != nil {
			kernels = append(kernels, m.NeedsOf(&m.Artifacts[i]).Kernels...)
		}
	}
	return kernels
}

func record(d *platforms.Device, k *manifest.Kernel, result platforms.KernelResult) {
	if d.Kernels == nil {
		d.Kernels = map[string]platforms.KernelResult{}
	}
	d.Kernels[k.Digest()] = result
}

// tryChosen tries each plugin's kernels on its chosen device, and reports whether there were any to try.
// It stops at a failure, which may change the choice for the other plugins too.
func (t *runner) tryChosen(ctx context.Context, plugins []resolver.Plugin) (tried bool, err error) {
	for _, plugin := range plugins {
		d := t.machine.Device(plugin.Device)
		if d == nil || plugin.Needs == nil || t.Probe.Quick {
			continue
		}
		pending := slices.DeleteFunc(slices.Clone(plugin.Needs.Kernels), func(k manifest.Kernel) bool {
			result, known := d.Kernels[k.Digest()]
			return known && (result.Ran || !t.Test || len(k.Tests) == 0) || t.attempted[attempt{d.ID, k.Digest()}]
		})
		if len(pending) == 0 {
			continue
		}
		if tried = true; t.Progress != nil {
			t.Progress(plugin.Manifest.Name)
		}
		results, err := probe.TryKernels(ctx, t.Probe, t.machine, d, pending, t.Test)
		if err != nil {
			return true, err
		}
		for i, result := range results {
			if result.Outcome.Output != "" && !t.Test && mayReadOtherFiles(&pending[i]) {
				result.Outcome.Output = withheldLog // It is not cached, so that --prove gets the real one.
			} else {
				t.cache.save(d, &pending[i], result)
			}
			record(d, &pending[i], result)
			if result.Outcome.Broken() {
				return true, nil
			}
		}
		for i := range pending {
			t.attempted[attempt{d.ID, pending[i].Digest()}] = true
		}
	}
	return tried, nil
}
