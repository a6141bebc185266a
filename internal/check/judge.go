// Package check makes the verdicts, on plugins and programs alike. Callers gather the evidence, and [Judge] is pure.
package check

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/resolver"
)

// Evidence is all that was gathered for one question. Any part may be missing.
type Evidence struct {
	Plugins *Plugins
	// Programs are those that were asked about, and Idle the files among them that show no sign of OpenCL.
	Programs []Program
	Idle     []string
	// JustInstalled is whether the programs have been installed by this call. Needing a launch is then no failure.
	JustInstalled bool
	// Others are the programs that are merely there. Their faults are warnings.
	Others []Program
}

// Verdict is the answer. Nothing in it is changed once it is made.
type Verdict struct {
	// Plan has the status and the findings of all that was asked about, errors first.
	Plan *resolver.Plan
	// Software holds the verdict on each program, and Asides the findings on those that were not asked about.
	Software []resolver.Software
	Asides   []manifest.Finding
}

// Judge gives each plugin and each program its status.
func Judge(e Evidence) Verdict {
	plan := &resolver.Plan{Status: resolver.Ready}
	if e.Plugins != nil {
		plan = judgePlugins(*e.Plugins)
	}
	verdict := Verdict{Plan: plan}
	for _, program := range e.Programs {
		s := judgeProgram(program)
		verdict.Software = append(verdict.Software, s)
		plan.Status = plan.Status.Worse(s.Status)
		// Under --prove and trace, the question is whether it computes.
		switch run := program.Proof; {
		case run != nil && run.Skipped != "" && !e.JustInstalled:
			plan.Status = plan.Status.Worse(resolver.Unknown)
		case s.Status == resolver.Degraded && program.Seen != nil && (run == nil || run.Asked):
			plan.Status = resolver.Failed
		}
		if e.JustInstalled && s.Status == resolver.NeedsRun {
			plan.Findings = append(plan.Findings, manifest.AsWarnings(s.Findings)...)
		} else {
			plan.Findings = append(plan.Findings, s.Findings...)
		}
	}
	if len(e.Programs) > 0 && !e.JustInstalled && !e.Programs[0].wasLaunched() {
		plan.Findings = withMachineWarnings(plan.Findings, e.Programs[0].Machine, e.Programs[0].Launch != nil)
	}
	for _, file := range e.Idle {
		plan.Status = plan.Status.Worse(resolver.Unknown)
		plan.Findings = append(plan.Findings, manifest.Errorf(manifest.CodeNeedUnknown,
			"%s shows no sign of OpenCL: it links no loader, names none, and needs no software that is known to.", file).
			WithFix("if it starts another program, check that one; or ask about the machine", manifest.Own("check")).Findings...)
	}
	for _, program := range e.Others {
		s := judgeProgram(program)
		verdict.Software = append(verdict.Software, s)
		verdict.Asides = append(verdict.Asides, asides(program, s)...)
	}
	others := slices.DeleteFunc(slices.Clone(plan.Findings), manifest.Finding.IsError)
	plan.Findings = append(slices.DeleteFunc(plan.Findings, func(f manifest.Finding) bool { return !f.IsError() }), others...)
	return verdict
}

// asides returns what is worth saying of a program that nobody asked about. Much that is on a system is not there for
// OpenCL, so outside an environment only the user's own slips are pointed out.
func asides(p Program, s resolver.Software) []manifest.Finding {
	return manifest.AsWarnings(slices.DeleteFunc(slices.Clone(s.Findings), func(f manifest.Finding) bool {
		isSlip := f.Code == manifest.CodeSelectorStale || f.Code == manifest.CodeProofFailed
		return f.Plugin == "" || f.Severity == manifest.SeverityNote || p.Env.Dir == "" && !isSlip
	}))
}

// withMachineWarnings adds what a question about the machine alone would warn of. A fault that a program's needs do
// not touch may still get in its way.
func withMachineWarnings(findings []manifest.Finding, m *platforms.Machine, isLaunched bool) []manifest.Finding {
	for _, f := range manifest.AsWarnings(diagnose.Explain(m, nil).Findings) {
		i := slices.IndexFunc(findings, func(told manifest.Finding) bool {
			return told.Plugin == "" && told.Code == f.Code && told.Device == f.Device && told.ICD == f.ICD
		})
		switch {
		case f.Severity != manifest.SeverityWarning || m.Loader.Absent():
		case isLaunched && isOutOfSight(f):
		case i < 0:
			findings = append(findings, f)
		case findings[i].Severity == manifest.SeverityNote:
			findings[i] = f
		}
	}
	return findings
}
