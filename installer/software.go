package installer

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/check/kernels"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// proofDeadlines is how many of a driver's deadlines a proof gets. Real programs build many kernels on their first run.
const proofDeadlines = 12

// KindProve is the event for the start of some software's proof.
const KindProve = "prove"

// checkSoftware judges the software that a question names. Its status and its findings join those of the plan.
func (j *job) checkSoftware(ctx context.Context, s subjects) error {
	plan := cmp.Or(j.result.Plan, &resolver.Plan{Status: resolver.Ready})
	for _, c := range s.software {
		verdict, err := j.judge(ctx, c)
		if err != nil {
			return err
		}
		j.result.Software, plan.Status = append(j.result.Software, verdict), plan.Status.Worse(verdict.Status)
		if verdict.Status == resolver.Degraded && verdict.Proved != nil {
			plan.Status = resolver.Failed
		}
		plan.Findings = append(plan.Findings, verdict.Findings...)
	}
	for _, file := range s.idle {
		plan.Status = plan.Status.Worse(resolver.Unknown)
		plan.Findings = append(plan.Findings, withFix(finding(manifest.SeverityError, manifest.CodeNeedUnknown, "",
			"%s shows no sign of OpenCL: it links no loader, names none, and needs no software that is known to.", file),
			"if it starts another program, check that one; or ask about the machine", manifest.Own("check")))
	}
	others := slices.DeleteFunc(slices.Clone(plan.Findings), isError)
	plan.Findings = append(slices.DeleteFunc(plan.Findings, func(f manifest.Finding) bool { return !isError(f) }), others...)
	j.result.Plan = plan
	return nil
}

// judge says how one copy of some software will fare when it is started plainly, and proves it if that was asked for.
func (j *job) judge(ctx context.Context, c *app.Copy) (verdict resolver.Software, err error) {
	if j.isImage() {
		j.result.Machine = j.options.Machine
		return check.Judge(check.Elsewhere(c, j.options.Machine)), nil
	}
	here := check.Here(c, j.options.Prove || j.result.Changed)
	asked := j.probeOptionsFor(&here)
	if here.Machine, err = j.lookThrough(ctx, asked); err != nil {
		return verdict, err
	}
	here.Choice = j.choice
	if c.Installed && c.Profile.Software.Distributions != nil && j.hookAppliesOn(here.Machine) {
		request := j.launchRequest(asked, append(c.Env.Modules(), c))
		request.IfNeeded = true
		if here.Launch, err = launch.Prepare(ctx, request); err != nil {
			return verdict, err
		}
	}
	if verdict, err = j.judgeHere(ctx, here, asked); err == nil && j.options.Prove {
		j.report(KindProve, c.Profile.Name)
		err = check.Prove(ctx, here, &verdict, proofDeadlines*cmp.Or(asked.Timeout, probe.DefaultTimeout))
	}
	return verdict, err
}

// judgeHere builds the software's own kernels, if it names any, on the best device and on the one that it takes.
func (j *job) judgeHere(ctx context.Context, c check.Case, asked probe.Options) (verdict resolver.Software, err error) {
	options := kernels.Options{Probe: asked, Test: j.options.Prove}
	if _, err = kernels.Resolve(ctx, c.Machine, options, func() (*resolver.Plan, error) { return c.Plan(), nil }); err != nil {
		return verdict, err
	}
	if verdict = check.Judge(c); verdict.Device == "" || len(c.Profile.OpenCL.Kernels) == 0 {
		return verdict, nil
	}
	_, err = kernels.Assign(ctx, c.Machine, options, []resolver.Plugin{c.Plugin()}, verdict.Device)
	return check.Judge(c), err
}

// probeOptionsFor returns the options for a probe through the software's own loader, unless the user named another.
func (j *job) probeOptionsFor(c *check.Case) probe.Options {
	asked := j.result.State.ProbeOptions(j.options)
	if j.options.Loader != "" || asked.Loader != "" && asked.App == c.Env.Dir {
		c.Loader = app.Loader{App: asked.App, Path: asked.Loader}
	}
	asked.App, asked.Loader = c.Loader.App, c.Loader.Path
	return asked
}

// lookThrough returns the machine as one loader shows it. It probes once for each.
func (j *job) lookThrough(ctx context.Context, asked probe.Options) (*platforms.Machine, error) {
	for _, m := range append(j.views, j.result.Machine) {
		if m == nil || m.App == nil && asked.App != "" || m.App != nil && m.App.Dir != asked.App {
			continue
		}
		if m.Loader.Path == asked.Loader || sameFile(m.Loader.Path, asked.Loader) {
			return m, nil
		}
	}
	j.report(KindProbe, "")
	m, err := launch.Reprobe(ctx, asked)
	j.views, j.result.Machine = append(j.views, m), cmp.Or(j.result.Machine, m)
	return m, err
}

// startListing looks for the OpenCL users of the application's environment, or of the system, while the probe runs.
// The function that it returns judges them. Their faults are warnings.
func (j *job) startListing() func(context.Context) error {
	env := j.appEnvironment()
	var users []*app.Copy
	var problems error
	search := sync.OnceFunc(func() {
		places := []*app.Environment{env}
		if env == nil {
			places = slices.DeleteFunc(j.places(), func(e *app.Environment) bool { return e.Dir != "" })
		}
		for _, place := range places {
			found, err := place.Users()
			users, problems = append(users, found...), errors.Join(problems, err)
		}
		// A distribution keeps a program apart from the folder that bears its name.
		if profile := profiles.Named(filepath.Base(j.settings.App)); users == nil && profile != nil && profile.Software.Programs != nil {
			if c := j.findCopy(profile, j.places()); c.Installed && strings.HasPrefix(env.Dir, "/usr/") {
				users = append(users, c)
			}
		}
	})
	// The probe's children start first. Everything waits for them, and on two cores the search would hold them up.
	const headStart = 12 * time.Millisecond
	timer := time.AfterFunc(headStart, search)
	return func(ctx context.Context) error {
		timer.Stop()
		if search(); j.result.Machine == nil {
			return nil
		}
		if problems != nil {
			j.addFinding(finding(manifest.SeverityWarning, manifest.CodeManifestInvalid, "", "An installed package was left out: %v", problems))
		}
		j.result.Software = []resolver.Software{}
		for _, c := range users {
			verdict, err := j.judge(ctx, c)
			if err != nil {
				return err
			}
			j.result.Software = append(j.result.Software, verdict)
			for _, f := range verdict.Findings {
				// Much that is on a system is not there for OpenCL, so only the user's own slips are pointed out.
				if f.Plugin != "" && f.Severity != manifest.SeverityNote && (env != nil || f.Code == manifest.CodeSelectorStale || f.Code == manifest.CodeProofFailed) {
					f.Severity = manifest.SeverityWarning
					j.addFinding(f)
				}
			}
		}
		passed := j.result.Plan != nil && j.result.Plan.Status == resolver.Ready
		if m := j.result.Machine; passed && len(users) == 0 && len(j.live.Entries) == 0 && m.App != nil && m.App.Loader == "" && m.App.Callers == nil && !env.HoldsOpenCLProgram() {
			j.result.NoUsers = true
			j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeNeedUnknown, "",
				"Nothing in %s was seen to use OpenCL, so this is the system's answer and not an application's.", m.App.Dir),
				"name the program itself", manifest.Own("check", "NAME-OR-PATH")))
		}
		return nil
	}
}
