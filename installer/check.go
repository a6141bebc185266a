package installer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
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
// If plugins would not work, the error is a *resolver.Failure. Installed plugins and software are judged one by one
// instead, so look at Result.Plan.Status too. Inside a launch, it judges that launch.
func (p *Prefix) Check(ctx context.Context, question Question, options Options) (*Result, error) {
	if options.PID != 0 {
		return checkProcess(ctx, question, options)
	}
	options.stayInLaunch = true
	if len(question.Plugins) == 1 && app.IsSoftwareFile(question.Plugins[0]) {
		options.command = []string{absolutePath(question.Plugins[0])}
	}
	result, err := p.do(ctx, options, func(j *job) error {
		// Under a sysroot the facts are another system's, whose software is not on this one's PATH.
		listsOthers := len(question.Plugins) == 0 && question.Needs == nil && !j.isImage() && (options.Probe.Sysroot == "" || j.target.Env.Dir != "")
		var installed func() []*app.Software
		if listsOthers {
			installed = j.startListing()
		}
		if question.isAboutInstalled() && len(j.live.Entries) == 0 {
			j.addFinding(finding(manifest.SeverityWarning, manifest.CodeNotFound, "", "Nothing is installed in %s, so only the machine was checked.", j.Dir()))
		}
		asked, err := j.readQuestion(ctx, question)
		if err != nil {
			return err
		}

		evidence := check.Evidence{Idle: asked.idle}
		var refusal error
		if question.isAboutInstalled() && len(j.live.Entries) > 0 {
			evidence.Plugins, refusal = j.examineInstalled(ctx)
		} else if asked.hasPlugins() {
			evidence.Plugins, refusal = j.examineRequest(ctx, asked.Request)
		}
		if refusal != nil && (!listsOthers || j.result.Machine == nil) {
			return j.withSuggestions(refusal, asked.Index, question.Plugins...)
		}
		if evidence.Programs, err = j.examinePrograms(ctx, asked.software); err != nil {
			return err
		}
		if listsOthers {
			if evidence.Others, err = j.examinePrograms(ctx, installed()); err != nil {
				return err
			}
		}
		if err := j.proveAll(ctx, question, evidence); err != nil {
			return err
		}

		j.result.Hooked = j.result.Machine != nil && j.isHooked(j.target.Env, j.result.Machine)
		verdict := check.Judge(evidence)
		j.result.Software = verdict.Software
		j.result.Findings = append(j.result.Findings, verdict.Asides...)
		if refusal == nil {
			j.result.Plan = verdict.Plan
		}
		if listsOthers {
			j.noteIfNoUsers()
		}
		return refusal
	})
	if options.Machine != nil && result.Machine != nil {
		err = heedFailures(result, err)
	}
	return result, err
}

// heedFailures puts what went wrong on another computer before a prediction that finds no fault there, and returns the
// check's error. It does so too where that computer showed no device, as it may have shown none only to that program.
func heedFailures(result *Result, refusal error) error {
	m := result.Machine
	asked := slices.DeleteFunc(slices.Clone(m.Failures), func(f manifest.Finding) bool {
		return f.Plugin != "" && !slices.ContainsFunc(result.Software, func(s resolver.Software) bool { return s.Profile.Name == f.Plugin })
	})
	failure, refused := errors.AsType[*resolver.Failure](refusal)
	hasNoCause := refused && failure.Kind == resolver.KindUnknown || refusal == nil && result.Plan.Status != resolver.Failed
	if len(asked) > 0 && (hasNoCause || m.Source == platforms.SourceClinfo && len(m.Devices) == 0) {
		result.Plan, result.Software = nil, nil
		return &manifest.Error{Findings: asked}
	}
	result.Findings = append(result.Findings, manifest.AsWarnings(m.Failures)...)
	return refusal
}

// startListing looks for the installed software while the probe runs. The function that it returns waits for that.
func (j *job) startListing() func() []*app.Software {
	search := sync.OnceValues(j.target.Installed)
	// The probe's children start first. Everything waits for them, and on two cores the search would hold them up.
	const headStart = 12 * time.Millisecond
	timer := time.AfterFunc(headStart, func() { _, _ = search() })
	return func() []*app.Software {
		timer.Stop()
		found, problems := search()
		if problems != nil {
			j.addFinding(finding(manifest.SeverityWarning, manifest.CodeManifestInvalid, "", "An installed package was left out: %v", problems))
		}
		return found
	}
}

// noteIfNoUsers warns where a question about an application could be answered only for the machine.
func (j *job) noteIfNoUsers() {
	result := j.result
	if result.Software == nil {
		result.Software = []resolver.Software{}
	}
	passed, facts := result.Plan != nil && result.Plan.Status == resolver.Ready, result.Machine.App
	if passed && len(result.Software)+len(j.live.Entries) == 0 && facts != nil && facts.Loader == "" && facts.Callers == nil && !j.target.Env.HoldsOpenCLProgram() {
		result.NoUsers = true
		j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeNeedUnknown, "",
			"Nothing in %s was seen to use OpenCL, so this is the system's answer and not an application's.", facts.Dir),
			"name the program itself", manifest.Own("check", "NAME-OR-PATH")))
	}
}
