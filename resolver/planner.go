package resolver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// findings is a list of findings without duplicates.
type findings struct {
	list  []manifest.Finding
	index map[[5]string]int
}

// add appends findings. Unless they explain a failure, their errors become warnings.
func (fs *findings) add(failing bool, more ...manifest.Finding) {
	if fs.index == nil {
		fs.index = map[[5]string]int{}
	}
	for _, f := range more {
		if !failing && f.Severity == manifest.SeverityError {
			f.Severity = manifest.SeverityWarning
		}
		key := [5]string{string(f.Code), f.Plugin, f.Device, f.ICD, f.Summary}
		if i, seen := fs.index[key]; !seen {
			fs.index[key], fs.list = len(fs.list), append(fs.list, f)
		} else if severityRank(f) < severityRank(fs.list[i]) {
			fs.list[i] = f
		}
	}
}

// sorted returns the list, most severe first.
func (fs *findings) sorted() []manifest.Finding {
	slices.SortStableFunc(fs.list, func(a, b manifest.Finding) int { return severityRank(a) - severityRank(b) })
	return fs.list
}

func severityRank(f manifest.Finding) int {
	return slices.Index([]manifest.Severity{manifest.SeverityError, manifest.SeverityWarning, manifest.SeverityNote}, f.Severity)
}

// planner builds the Plan and its findings for a set of members.
type planner struct {
	catalog *catalog
	judge   *judge
	// offer is the attempt with a driver package that was not allowed, or nil.
	offer *attempt
	findings
}

func (c *catalog) plan(a *attempt, offer *attempt) *Plan {
	p := &planner{catalog: c, judge: a.judge, offer: offer}
	plan := p.plan(a.members)
	p.olderVersions(a)
	plan.Findings = p.sorted()
	return plan
}

func (p *planner) plan(members []*member) *Plan {
	share(members)
	plan := &Plan{Status: Ready, Plugins: make([]Plugin, len(members))}
	var devices []string
	for i, m := range members {
		plugin := p.describe(m)
		plan.Plugins[i], plan.Status = plugin, worse(plan.Status, plugin.Status)
		if m.usesDevice() {
			devices = append(devices, plugin.Device)
			if m.pairs[m.pick].virtual {
				plan.Runtime = p.judge.runtime.manifest.Name
			}
		}
	}
	if devices = slices.Compact(devices); len(devices) == 1 {
		plan.Device = devices[0]
	}
	return plan
}

// degraded reports whether the member falls back from builds with OpenCL to one without.
func (m *member) degraded() bool {
	return len(m.pairs) > 0 && m.pairs[0].tier == tierPlain &&
		slices.ContainsFunc(m.verdict.builds, func(b *build) bool { return b.opencl })
}

// describe returns a member as a Plugin, and records its findings.
func (p *planner) describe(m *member) Plugin {
	plugin := Plugin{Manifest: m.manifest, Status: Ready, Wanted: m.wanted}
	p.warnIfYanked(m)
	switch {
	case m.verdict == nil:
		return plugin
	case m.verdict.grade != suits:
		refusal, finding := p.refuse(m.verdict, title(m.manifest), "it "+p.judge.reason(m.verdict))
		p.add(true, finding)
		p.add(true, refusal.Report.Findings...)
		plugin.Status, plugin.Diagnosis, plugin.Reason = Failed, &refusal.Report, refusal.Reason
		if m.verdict.grade == doubtful {
			plugin.Status = Unknown
		}
		if b := m.verdict.closest(); b != nil && b.fit != nil {
			plugin.Needs = b.fit.needs
		}
		return plugin
	}
	chosen := m.pairs[m.pick]
	plugin.Artifact = chosen.artifact
	for _, assumption := range []check{chosen.system, chosen.loader} {
		if assumption.grade == assumed {
			p.addFinding(m, manifest.CodeNeedUnknown, manifest.SeverityWarning, fixesOf(assumption), "%s %s.", title(m.manifest), assumption.text)
		}
	}
	if m.degraded() {
		plugin.Status = Degraded
		report := p.diagnosis(m.verdict)
		plugin.Diagnosis = &report
		p.add(false, report.Findings...)
	}
	if chosen.device != nil {
		p.describeDevice(m, &plugin)
	}
	p.describeKernels(m, &plugin)
	plugin.Fallback = p.skippedBuilds(m, plugin)
	return plugin
}

func (p *planner) describeDevice(m *member, plugin *Plugin) {
	chosen, name := m.pairs[m.pick], title(m.manifest)
	plugin.Needs, plugin.Device = chosen.fit.needs, chosen.device.ID
	for _, other := range m.pairs {
		if other.device != nil && !other.virtual && !slices.Contains(plugin.Candidates, other.device.ID) {
			plugin.Candidates = append(plugin.Candidates, other.device.ID)
		}
	}
	report := p.judge.diagnosis(m.manifest, chosen.build)
	if chosen.loader.grade == assumed { // An earlier finding says so, and names the plugin.
		report.Findings = slices.DeleteFunc(slices.Clone(report.Findings), func(f manifest.Finding) bool {
			return f.Code == manifest.CodeNeedUnknown && f.Device == ""
		})
	}
	failing := chosen.needsRun && p.judge.now
	p.add(failing, report.Findings...)
	if chosen.needsRun {
		plugin.Status, plugin.Diagnosis = NeedsRun, &report
		run := adviceOf(manifest.FixRun, "start the application through clresolve", manifest.Own("run", "-- COMMAND"))
		if len(report.Fixes) == 0 {
			report.Fixes = []manifest.Fix{run}
		}
		if failing && !slices.ContainsFunc(report.Findings, func(f manifest.Finding) bool { return f.Severity == manifest.SeverityError }) {
			p.addFinding(m, manifest.CodeDriverHidden, manifest.SeverityError, []manifest.Fix{run},
				"%s suits %s, but only under `clresolve run`.", chosen.device.Name, name)
		}
	}
	if chosen.virtual {
		p.addFinding(m, manifest.CodeFallbackChosen, manifest.SeverityNote, nil,
			"%s will use the driver package %s, as no device here fits.", name, chosen.device.Name)
	}
	if best := m.pairs[0].device; best != chosen.device {
		p.addFinding(m, manifest.CodeFallbackChosen, manifest.SeverityNote, nil,
			"%s uses %s rather than %s, so as to share one device with the other plugins.", name, chosen.device.ID, best.ID)
	}
	if p.judge.choice == ChoiceNone {
		p.addFinding(m, manifest.CodeChoiceUnenforced, manifest.SeverityWarning, []manifest.Fix{adviceOf(manifest.FixChooseDevice, "let it use a device", manifest.Own("use", "auto"))},
			"OpenCL is switched off, but %s cannot work without it.", name)
	}
}

func (p *planner) addFinding(m *member, code manifest.Code, severity manifest.Severity, fixes []manifest.Fix, format string, args ...any) {
	p.add(true, manifest.Finding{
		Code: code, Severity: severity, Plugin: m.manifest.Name, Fixes: fixes, Summary: fmt.Sprintf(format, args...),
	})
}

func fixesOf(c check) []manifest.Fix {
	if c.fix == "" {
		return nil
	}
	return []manifest.Fix{advice(c.fix)}
}

// skippedBuilds notes why a plugin does not get its best build for this system, and returns the reason or "".
func (p *planner) skippedBuilds(m *member, plugin Plugin) string {
	chosen := m.pairs[m.pick]
	if chosen.tier == tierPlainByChoice || chosen.artifact == nil {
		return ""
	}
	finding := manifest.Finding{Code: manifest.CodeFallbackChosen, Severity: manifest.SeverityNote, Plugin: m.manifest.Name}
	var reasons []string
	for _, b := range m.verdict.builds {
		better := b.position < chosen.position && b.opencl == chosen.opencl || b.opencl && !chosen.opencl
		if !better || b.grade == foreign {
			continue
		}
		reasons = append(reasons, fmt.Sprintf("%q %s", b.artifact.ID, m.whySkipped(b)))
		finding.Evidence = append(finding.Evidence, b.evidence(false)...)
		if b.grade > assumed && plugin.Status != Degraded {
			finding.Fixes = addFixes(finding.Fixes, withoutOffer(p.judge.diagnosis(m.manifest, b).Fixes))
		}
	}
	used := fmt.Sprintf("its build %q", chosen.artifact.ID)
	if plugin.Status == Degraded {
		used += ", which has no OpenCL"
		finding.Severity, finding.Fixes = manifest.SeverityWarning, plugin.Diagnosis.Fixes
		if reasons == nil {
			reasons = []string{"there is no OpenCL build for " + p.judge.systemOf(m.verdict)}
		}
	}
	reason := strings.Join(reasons, "; and ")
	if reason != "" {
		finding.Summary = fmt.Sprintf("%s uses %s, because %s.", title(m.manifest), used, reason)
		p.add(false, finding)
	}
	return reason
}

func (m *member) whySkipped(b *build) string {
	i := slices.IndexFunc(m.pairs, func(p pair) bool { return p.build == b })
	if i < 0 {
		return b.text
	}
	switch own, chosen := m.pairs[i], m.pairs[m.pick]; {
	case i < m.pick:
		return "does not fit the device that the plugins share"
	case own.virtual:
		return "fits no device here"
	case own.tier > chosen.tier:
		return "works only under `clresolve run`"
	case own.knownBad && !chosen.knownBad:
		return "fits only " + own.device.ID + ", whose driver has a bad record"
	default:
		return "fits only a less suitable type of device, " + own.device.ID
	}
}
