package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/resolver"
)

// Failure writes why a request has no plan: the proof, each verdict with its causes, then what to do.
func (p *Printer) Failure(failure *resolver.Failure) {
	mark := Bad
	if failure.Kind == resolver.KindUnknown {
		mark = Unsure
	}
	if len(failure.Proof) > 0 {
		last := len(failure.Proof) - 1
		p.Marked(mark, "%s", strings.TrimPrefix(failure.Proof[last].Text, "So "))
		p.Gap()
		for _, step := range failure.Proof[:last] {
			p.Line("  %s", step.Text)
			p.markTold(withSummary(failure.Findings, step.Text))
		}
		if code := failure.Findings[0].Code; code == manifest.CodeVersionConflict || len(failure.Refusals) == 0 && code == manifest.CodeNeedUnmet {
			p.markTold(failure.Findings[:1])
		}
	}
	for _, refusal := range failure.Refusals {
		p.Gap()
		if slices.ContainsFunc(failure.Proof, func(step resolver.Step) bool { return step.Text == refusal.Verdict }) {
			p.Marked(mark, "Why %s cannot run here:", strings.TrimSpace(refusal.Plugin+" "+refusal.Versions))
		} else {
			p.Marked(mark, "%s", refusal.Verdict)
		}
		p.causes(refusal.Report)
		p.markTold(withSummary(failure.Findings, refusal.Verdict))
		if len(failure.Refusals) > 1 {
			p.Fixes(refusal.Report.Fixes)
		}
	}
	if len(failure.Proof)+len(failure.Refusals) > 0 {
		p.Gap()
		p.Fixes(failure.Fixes)
	}
	p.Findings(failure.Findings)
}

func withSummary(findings []manifest.Finding, summary string) []manifest.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f manifest.Finding) bool { return f.Summary != summary })
}

// markTold records findings that have been given in other words, so that they are not repeated. Verbose still shows them whole.
func (p *Printer) markTold(findings []manifest.Finding) {
	if !p.Verbose {
		p.told = append(p.told, findings...)
	}
}

// widestSubject is the most that a column of causes makes room for, so that one long path does not push the rest off the screen.
const widestSubject = 56

// causes writes one line for each piece of hardware.
func (p *Printer) causes(diagnosis diagnose.Report) {
	var rows [][]string
	for _, cause := range diagnosis.Causes {
		row := []string{cause.Subject, cause.Text}
		if len(cause.Subject) > widestSubject {
			row = []string{cause.Subject + "   " + cause.Text}
		}
		rows = append(rows, row)
	}
	p.Gap()
	p.Table("  ", rows)
	p.Gap()
	var logs []string
	for _, cause := range diagnosis.Causes {
		if cause.Log == "" || slices.Contains(logs, cause.Log) {
			continue
		}
		logs = append(logs, cause.Log)
		p.Line("  %s, from the log:", cause.Subject)
		for line := range strings.SplitSeq(cause.Log, "\n") {
			p.Verbatim("      %s", line)
		}
		p.Gap()
	}
	for _, f := range diagnosis.Findings {
		isCause := slices.ContainsFunc(diagnosis.Causes, func(c diagnose.Cause) bool {
			return c.Code == f.Code || c.Code != "" && c.Device != "" && c.Device == f.Device
		})
		// No row has a kernel's log.
		if f.Code != manifest.CodeKernelFailed && (isCause || f.Severity == manifest.SeverityError && len(rows) > 0) {
			p.markTold([]manifest.Finding{f})
		}
	}
}

// Plan writes a verdict for each plugin. verb says what has become of a plugin, as in "can run here".
func (p *Printer) Plan(plan *resolver.Plan, m *platforms.Machine, verb func(resolver.Plugin) string) {
	findingsOf := map[string][]manifest.Finding{}
	for _, f := range plan.Findings {
		findingsOf[f.Plugin] = append(findingsOf[f.Plugin], f)
	}
	for _, plugin := range plan.Plugins {
		if plugin.Manifest.Name == "" {
			p.machineVerdict(plugin, m)
		} else {
			p.pluginVerdict(plugin, findingsOf[plugin.Manifest.Name], m, verb(plugin))
		}
		if plugin.Diagnosis != nil {
			p.causes(*plugin.Diagnosis)
			p.Fixes(plugin.Diagnosis.Fixes)
			p.Gap()
		}
	}
}

// kernelProof says how far a plugin's kernels were tried, or returns "" if none was built.
func kernelProof(plugin resolver.Plugin) string {
	switch {
	case plugin.Kernels == resolver.KernelsTested:
		return "Its kernels build there, and pass their tests."
	case plugin.Kernels != resolver.KernelsBuilt:
		return ""
	case slices.ContainsFunc(plugin.Needs.Kernels, func(k manifest.Kernel) bool { return len(k.Tests) > 0 }):
		return "Its kernels build there. Their tests run under `install` and `check --prove`."
	}
	return "Its kernels build there."
}

func (p *Printer) pluginVerdict(plugin resolver.Plugin, own []manifest.Finding, m *platforms.Machine, verb string) {
	title, how := Title(plugin.Manifest), ""
	if plugin.Artifact != nil {
		how = "build " + plugin.Artifact.ID
	}
	if device := m.Device(plugin.Device); device != nil {
		how += fmt.Sprintf(" on %s (%s)", deviceName(device), device.ID)
	}
	if how != "" && (plugin.Artifact != nil || plugin.Status != resolver.Ready) {
		how = ": " + strings.TrimSpace(how)
	}
	switch plugin.Status {
	case resolver.Ready:
		p.Marked(Good, "%s %s%s.", title, verb, how)
	case resolver.Degraded:
		p.Marked(Caution, "%s %s, but without OpenCL%s.", title, verb, how)
	case resolver.Incomplete:
		p.Marked(Bad, "%s is installed, but lacks a Python package%s.", title, how)
	case resolver.NeedsRun:
		only := "works only"
		if strings.HasPrefix(verb, "can ") {
			only = "only"
		}
		p.Marked(Caution, "%s %s, but %s under `clresolve run`%s.", title, verb, only, how)
	default:
		if i := slices.IndexFunc(own, func(f manifest.Finding) bool { return f.Severity == manifest.SeverityError }); i >= 0 {
			p.Marked(Bad, "%s", own[i].Summary)
			p.markTold(own[i : i+1])
		} else {
			p.Marked(Bad, "%s cannot run here.", title)
		}
	}
	if proof := kernelProof(plugin); proof != "" {
		p.Line("  %s", proof)
	}
	// Why a better build was passed over belongs with the verdict, even when it is only a note.
	for _, f := range own {
		if f.Code == manifest.CodeFallbackChosen && (f.Severity == manifest.SeverityNote || plugin.Diagnosis != nil) && plugin.Status != resolver.Failed {
			p.Line("  %s", f.Summary)
			p.markTold([]manifest.Finding{f})
		}
	}
}

func (p *Printer) machineVerdict(plugin resolver.Plugin, m *platforms.Machine) {
	verdict := "OpenCL works on this machine"
	if needs := plugin.Needs.String(); needs != (&manifest.Needs{}).String() {
		verdict = "This machine has " + needs
	}
	if plugin.Status == resolver.NeedsRun {
		p.Marked(Caution, "%s, but only under `clresolve run`.", verdict)
		return
	}
	if p.NoUsers {
		p.Marked(Caution, "%s, but nothing in the application's folder was seen to use it.", verdict)
	} else {
		p.Marked(Good, "%s.", verdict)
	}
	var fitting []platforms.Device
	for _, id := range plugin.Candidates {
		fitting = append(fitting, *m.Device(id))
	}
	p.Gap()
	p.Devices(fitting)
	p.Gap()
}

// Title returns a plugin's name and version.
func Title(m *manifest.Manifest) string {
	if m.Version == nil {
		return m.Name
	}
	return m.Name + " " + m.Version.String()
}

func deviceName(d *platforms.Device) string { return cmp.Or(d.Board, d.Name) }

// Devices writes a line for each device.
func (p *Printer) Devices(devices []platforms.Device) {
	var rows [][]string
	for _, d := range devices {
		var facts []string
		add := func(holds bool, fact string) {
			if holds {
				facts = append(facts, fact)
			}
		}
		_, noun, _ := strings.Cut(d.Type().Noun(), " ")
		add(d.Simulator(), "simulator")
		add(d.Type() != "" && !d.Simulator(), noun)
		add(!d.Version.IsZero(), "OpenCL "+d.Version.String())
		add(d.Double != nil && *d.Double, "doubles")
		add(d.Double != nil && !*d.Double, "no doubles")
		add(d.Memory > 0, d.Memory.String())
		add(d.Selftest.State == platforms.StateOK, "passed the test kernel")
		add(!d.Usable(), "not usable")
		isShownByHook := p.Hooked && d.Usable() && d.Barrier == ""
		add(!d.Visible && !isShownByHook, "hidden from the application")
		rows = append(rows, []string{d.ID, deviceName(&d), strings.Join(facts, ", ")})
	}
	p.Table("  ", rows)
}
