package installer

import (
	"cmp"
	"context"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// Question is what to check or resolve. The zero value asks whether any device works.
type Question struct {
	// Plugins are manifests' paths or URLs, or name[@range]. Check and Survey also take software: the name of a
	// profile or of an installed package, or the path of a program, a script or a wheel.
	Plugins []string
	// Needs, if not nil, are needs stated without a manifest.
	Needs *manifest.Needs
	// Installed asks about the prefix's own plugins, if nothing else is asked. Having none is a warning.
	Installed bool
}

func (q Question) isAboutInstalled() bool {
	return q.Installed && len(q.Plugins) == 0 && q.Needs == nil
}

// Check says whether things would work if the application started now, with no help. It installs and repairs nothing.
// It takes the prefix's settings, driver packages and choice of device. If plugins would not work, the error is
// a *resolver.Failure. Installed plugins and software are judged one by one instead, so look at Result.Plan.Status too.
//
// Unless an application is named or remembered, Check looks through the active conda environment or venv, and the
// default prefix gives way to the one that this follows. Inside a launch, it judges that launch.
func (p *Prefix) Check(ctx context.Context, question Question, options Options) (*Result, error) {
	p, options = p.forApplication(options)
	options.insideLaunch = true
	return p.do(ctx, options, func(j *job) error {
		// Under a sysroot the facts are another system's, whose software is not on this one's PATH.
		if len(question.Plugins) > 0 || question.Needs != nil || j.isImage() || j.options.Probe.Sysroot != "" && j.settings.App == "" {
			return j.check(ctx, question)
		}
		finishListing := j.startListing()
		err := j.check(ctx, question)
		return cmp.Or(finishListing(ctx), err)
	})
}

func (j *job) check(ctx context.Context, question Question) error {
	if question.isAboutInstalled() {
		if len(j.live.Entries) > 0 {
			return j.checkInstalled(ctx)
		}
		j.addFinding(finding(manifest.SeverityWarning, manifest.CodeNotFound, "",
			"Nothing is installed in %s, so only the machine was checked.", j.Dir()))
	}
	s, err := j.sortSubjects(ctx, question)
	if err == nil && s.hasPlugins() {
		err = j.resolveRequest(ctx, s.Request, true)
		j.suggestSoftware(err, s.Index)
	}
	if err != nil {
		return err
	}
	return j.checkSoftware(ctx, s)
}

// checkInstalled judges the builds that are there, and says when installing again would choose others.
func (j *job) checkInstalled(ctx context.Context) error {
	if err := j.probeReadOnly(ctx); err != nil {
		return err
	}
	plan, err := j.planForPlainStart(func(now bool) (*resolver.Plan, error) {
		assign := resolver.Assign
		if now {
			assign = resolver.AssignNow
		}
		return j.withKernels(ctx, func() (*resolver.Plan, error) {
			return assign(j.result.Machine, j.result.State.Plugins(), j.choice), nil
		})
	})
	if err != nil {
		return err
	}
	advised := func(f manifest.Finding) bool {
		return slices.ContainsFunc(f.Fixes, func(fix manifest.Fix) bool { return fix.Kind == manifest.FixReinstall })
	}
	again := &installation{job: j}
	if !slices.ContainsFunc(plan.Findings, advised) && again.plan(ctx) == nil && again.changesBuilds() {
		stale := withFix(finding(manifest.SeverityWarning, manifest.CodeFallbackChosen, "",
			"The installed builds are no longer the best for this machine."), "choose the builds again", manifest.Own("install"))
		stale.Fixes[0].Kind = manifest.FixReinstall
		if slices.ContainsFunc(j.result.Plan.Plugins, hasUnrunTests) {
			stale.Summary = "Other builds may suit this machine better, if their kernels pass their tests."
		}
		j.addFinding(stale)
	}
	for _, e := range j.live.Entries {
		j.warnIfYanked(again.query.published, e.Manifest)
	}
	j.failDamaged(plan)
	j.result.Plan = plan
	j.warnOfUnmetPythonRequirements(ctx)
	return nil
}
