package resolver

import (
	"fmt"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// diagnosis returns the report on the closest of a release's builds that do not fit.
func (p *planner) diagnosis(v *verdict) diagnose.Report {
	closest := v.closest()
	report := p.judge.diagnosis(v.manifest, closest)
	if closest != nil && closest.fit != nil && closest.fit.kernelFailures != nil {
		// The device works, so the advice to find another computer would mislead.
		report.Fixes = slices.DeleteFunc(report.Fixes, func(fix manifest.Fix) bool { return fix.Kind == manifest.FixOtherHardware })
		report.Fixes = addFixes(report.Fixes, closest.fit.kernelFailures[0].fixes())
	}
	for _, b := range v.builds {
		if b != closest && b.grade == refused {
			report.Fixes = addFixes(report.Fixes, fixesOf(b.system))
		}
	}
	// For the machine alone, the diagnosis has given the whole command.
	if p.catalog != nil && (v.manifest.Name != "" || p.offer != nil || p.catalog.WithRuntime) {
		offer := p.offer
		if offer != nil && !offer.onRuntime(v.manifest.Name) {
			offer = nil
		}
		report.Fixes = p.catalog.withOffer(report.Fixes, p.judge, closest, offer)
	}
	return report
}

func addFixes(fixes, more []manifest.Fix) []manifest.Fix {
	for _, fix := range more {
		if !slices.ContainsFunc(fixes, func(f manifest.Fix) bool { return f.Summary == fix.Summary }) {
			fixes = append(fixes, fix)
		}
	}
	return fixes
}

// refuse explains why a release does not suit the machine. The subject may name several versions.
func (p *planner) refuse(v *verdict, subject, why string) (Refusal, manifest.Finding) {
	refusal := Refusal{Plugin: v.manifest.Name, Report: p.diagnosis(v)}
	refusal.Report.Findings = slices.Concat(kernelFindings(v.manifest, manifest.SeverityError, v.builds...), refusal.Report.Findings)
	if v.manifest.Version != nil {
		refusal.Versions = v.manifest.Version.String()
	}
	code, closest := manifest.CodeNeedUnmet, v.closest()
	switch aboutMachine := v.manifest.Name == "" && closest != nil && closest.fit != nil; {
	case aboutMachine && v.grade == doubtful:
		code, refusal.Verdict = manifest.CodeNeedUnknown, "This machine may or may not have "+closest.fit.needs.String()+": the facts do not say."
	case aboutMachine && closest.fit.distance == 0 && p.judge.machine.Loader.Absent():
		refusal.Verdict = "This machine has a device that fits, but no working OpenCL loader through which to reach it."
	case aboutMachine && closest.fit.distance == 0:
		refusal.Verdict = "This machine has a device that fits, but an application " + closest.text + "."
	case aboutMachine && p.judge.pinned():
		refusal.Verdict = "This machine's chosen device, " + p.judge.choice + ", is not " + closest.fit.needs.String() + "."
	case aboutMachine && p.judge.machine.Narrowed:
		refusal.Verdict = "This launch does not show " + closest.fit.needs.String() + "."
	case aboutMachine:
		refusal.Verdict = "This machine does not have " + closest.fit.needs.String() + "."
	case v.grade == doubtful:
		code, refusal.Verdict = manifest.CodeNeedUnknown, subject+" may or may not run here: "+why+"."
	default:
		refusal.Verdict = subject + " cannot run here: " + why + "."
	}
	if v.manifest.Name != "" {
		refusal.Reason = why
	}
	finding := manifest.Finding{
		Code: code, Severity: manifest.SeverityError, Plugin: v.manifest.Name, Summary: refusal.Verdict, Fixes: refusal.Report.Fixes,
	}
	for _, b := range v.builds {
		if b.grade > assumed && (b.grade != foreign || closest == nil) {
			finding.Evidence = append(finding.Evidence, b.evidence(len(v.builds) > 1 || closest == nil)...)
		}
	}
	return refusal, finding
}

// evidence says why a build does not fit, device by device.
func (b *build) evidence(named bool) (lines []string) {
	if named {
		lines = append(lines, fmt.Sprintf("The build %q %s.", b.artifact.ID, b.text))
	}
	if b.fit != nil && b.fit.grade > assumed {
		lines = append(lines, b.fit.evidence...)
	}
	return lines
}
