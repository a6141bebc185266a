package installer

import (
	"cmp"
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/check/kernels"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// examinePrograms gathers the evidence on each piece of software, as it is when started plainly.
func (j *job) examinePrograms(ctx context.Context, software []*app.Software) (programs []check.Program, _ error) {
	for _, s := range software {
		if j.isImage() {
			j.result.Machine = j.options.Machine
			programs = append(programs, check.OnAnother(s, j.options.Machine))
			continue
		}
		loader := j.target.LoaderOf(s, j.testKernels)
		options := j.probeOptions(loader)
		m, err := j.probeAs(ctx, s, &options)
		if err != nil {
			return nil, err
		}
		j.result.Machine = cmp.Or(j.result.Machine, m)
		program := check.OnThisMachine(s, loader, m, j.choice(m))
		if s.Installed && s.Profile.Software.Distributions != nil && j.isHooked(s.Env, m) {
			if program.Launch, err = launch.Prepare(ctx, j.importRequest(s, loader)); err != nil {
				return nil, err
			} else if refusal := program.Launch.Refusal; refusal != nil {
				failure := *refusal
				failure.Severity = manifest.SeverityError
				return nil, &manifest.Error{Findings: []manifest.Finding{failure}}
			}
		}
		if err := program.BuildKernels(ctx, kernels.Options{Probe: options, Test: j.testKernels}); err != nil {
			return nil, err
		}
		programs = append(programs, program)
	}
	return programs, nil
}

// examineRequest gathers the evidence on plugins that need not be installed.
func (j *job) examineRequest(ctx context.Context, request resolver.Request) (*check.Plugins, error) {
	if err := j.probe(ctx, probes.ReadOnly); err != nil {
		return nil, err
	}
	j.setMachine(&request, j.result.Machine, j.choice(j.result.Machine))
	plugins, err := j.planPlainStart(func(now bool) (*resolver.Plan, error) {
		request.Now = now
		return j.resolveWithRuntime(ctx, &request)
	})
	if err == nil && !j.isImage() && namesPlugins(request) {
		plugins.Installed = j.examineFiles(ctx, plugins.Plan, true)
	}
	return plugins, err
}

// examineInstalled gathers the evidence on the builds that are there, and says when installing again would choose others.
func (j *job) examineInstalled(ctx context.Context) (*check.Plugins, error) {
	if err := j.probe(ctx, probes.ReadOnly); err != nil {
		return nil, err
	}
	m := j.forPrefix()
	plugins, err := j.planPlainStart(func(now bool) (*resolver.Plan, error) {
		assign := resolver.Assign
		if now {
			assign = resolver.AssignNow
		}
		return j.withKernels(ctx, func() (*resolver.Plan, error) { return assign(m, j.result.State.Plugins(), j.choice(m)), nil })
	})
	if err != nil {
		return nil, err
	}
	again := &installation{job: j, policy: probes.ReadOnly}
	isAdvised := slices.ContainsFunc(plugins.Plan.Findings, func(f manifest.Finding) bool {
		return slices.ContainsFunc(f.Fixes, func(fix manifest.Fix) bool { return fix.Kind == manifest.FixReinstall })
	})
	if !isAdvised && again.plan(ctx) == nil && again.changesBuilds() {
		stale := withReinstall(finding(manifest.SeverityWarning, manifest.CodeFallbackChosen, "",
			"The installed builds are no longer the best for this machine."), "choose the builds again")
		if slices.ContainsFunc(again.chosen.Plugins, hasUnrunTests) {
			stale.Summary = "Other builds may suit this machine better, if their kernels pass their tests."
		}
		j.addFinding(stale)
	}
	for _, e := range j.live.Entries {
		j.warnIfYanked(again.query.published, e.Manifest)
	}
	plugins.Installed = j.examineFiles(ctx, plugins.Plan, true)
	return plugins, nil
}

// hasUnrunTests reports whether a plugin's chosen build has a test that has not been run on its device.
func hasUnrunTests(p resolver.Plugin) bool {
	return p.Kernels != "" && p.Kernels != resolver.KernelsTested &&
		slices.ContainsFunc(p.Needs.Kernels, func(k manifest.Kernel) bool { return len(k.Tests) > 0 })
}

// planPlainStart returns the plan for an application that is started plainly. That is a launch's plan if its hook
// brings all that the plugins need. The argument of plan is [resolver.Request.Now].
func (j *job) planPlainStart(plan func(now bool) (*resolver.Plan, error)) (*check.Plugins, error) {
	if j.isHooked(j.target.Env, j.result.Machine) {
		if launched, err := plan(false); err == nil && check.HookSuffices(launched) {
			return &check.Plugins{Plan: launched, Hooked: true}, nil
		}
	}
	plain, err := plan(true)
	if err != nil {
		return nil, err
	}
	return &check.Plugins{Plan: plain}, nil
}
