package resolver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/buildlog"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// KernelStatus says how far a build's own kernels are known to work on its device.
// It is empty for a build that names none.
type KernelStatus string

// The statuses, weakest first. With KernelsTested, at least one kernel has a test and all tests have passed.
const (
	KernelsUnbuilt KernelStatus = "unbuilt"
	KernelsBuilt   KernelStatus = "built"
	KernelsTested  KernelStatus = "tested"
)

// kernelStatus returns how far a build's kernels are known to work on a device, and whether a build or a test is still
// to be tried.
func kernelStatus(needs *manifest.Needs, d *platforms.Device) (status KernelStatus, untried bool) {
	if len(needs.Kernels) == 0 {
		return "", false
	}
	status = KernelsBuilt
	for i := range needs.Kernels {
		k := &needs.Kernels[i]
		switch result, known := d.Kernels[k.Digest()]; {
		case !known:
			return KernelsUnbuilt, true
		case result.Ran:
			status = KernelsTested
		case len(k.Tests) > 0:
			untried = true
		}
	}
	if untried {
		return KernelsBuilt, true
	}
	return status, false
}

// untried reports whether the pair counts on a kernel or a test that has no result.
func (p pair) untried() bool {
	if p.device == nil {
		return false
	}
	_, untried := kernelStatus(p.fit.needs, p.device)
	return untried
}

// kernelFailure is the kernel that rules out a device which meets every other need.
type kernelFailure struct {
	device *platforms.Device
	kernel *manifest.Kernel
	result platforms.KernelResult
}

// failedKernel returns the kernel that rules a device out. The device must fail one.
func failedKernel(needs *manifest.Needs, d *platforms.Device) kernelFailure {
	i := slices.IndexFunc(needs.Kernels, func(k manifest.Kernel) bool { return d.Kernels[k.Digest()].Outcome.Broken() })
	return kernelFailure{d, &needs.Kernels[i], d.Kernels[needs.Kernels[i].Digest()]}
}

// kernelsText says why a build fits no device, as a clause to follow its name.
func kernelsText(failures []kernelFailure) string {
	var parts []string
	for i, f := range failures {
		part := f.result.Fault() + " on " + f.device.ID
		if i > 0 && f.kernel != failures[i-1].kernel {
			part = "another, " + f.kernel.Name() + ", that " + part
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("has a kernel, %s, that %s", failures[0].kernel.Name(), wordlist.Join(parts, "and"))
}

func (f kernelFailure) finding(m *manifest.Manifest, severity manifest.Severity) manifest.Finding {
	outcome := f.result.Outcome
	finding := manifest.Finding{
		Code: manifest.CodeKernelFailed, Severity: severity, Plugin: m.Name, Device: f.device.ID,
		Summary:  fmt.Sprintf("The kernel %s of %s %s on %s (%s).", f.kernel.Name(), title(m), f.result.Fault(), f.device.Name, f.device.ID),
		Evidence: append(buildlog.ErrorLines(outcome.Output), strings.TrimPrefix(outcome.Call+": "+outcome.Detail, ": ")),
		Fixes:    f.fixes(),
	}
	finding.Evidence = append(finding.Evidence, "driver: "+strings.TrimSpace(f.device.Platform+" "+f.device.DriverVersion))
	return finding
}

func (f kernelFailure) fixes() []manifest.Fix {
	fixes := []manifest.Fix{adviceOf(manifest.FixOtherBuild, "send this report to the plugin's author; if the driver is at fault, a newer one may help")}
	if f.result.Outcome.State == platforms.StateHung {
		fixes = append(fixes, adviceOf(manifest.FixInvestigate, "if the machine was merely slow, try again with a longer --timeout"))
	}
	return fixes
}

// kernelFindings returns a finding for each device that a kernel of some builds has ruled out.
func kernelFindings(m *manifest.Manifest, severity manifest.Severity, builds ...*build) (findings []manifest.Finding) {
	for _, b := range builds {
		if b.fit != nil && b.system.grade < refused {
			for _, failure := range b.fit.kernelFailures {
				findings = append(findings, failure.finding(m, severity))
			}
		}
	}
	return findings
}

// describeKernels says what became of the kernels of a plugin that can run.
func (p *planner) describeKernels(m *member, plugin *Plugin) {
	chosen, severity := m.pairs[m.pick], manifest.SeverityWarning
	if p.judge.installed {
		severity = manifest.SeverityNote // The install has reported it already.
	}
	findings := kernelFindings(m.manifest, severity, m.verdict.builds...)
	if chosen.device == nil {
		p.add(false, findings...)
		return
	}
	for _, f := range findings {
		f.Fixes = slices.DeleteFunc(f.Fixes, func(fix manifest.Fix) bool { return fix.Kind == manifest.FixOtherBuild }) // Another build or device was found.
		p.add(false, f)
	}
	switch plugin.Kernels, _ = kernelStatus(chosen.fit.needs, chosen.device); {
	case plugin.Kernels != KernelsUnbuilt:
	case chosen.virtual:
		p.addFinding(m, manifest.CodeNeedUnknown, manifest.SeverityWarning, nil,
			"The kernels of %s can be built only once %s is installed.", title(m.manifest), chosen.device.Name)
	default:
		p.addFinding(m, manifest.CodeNeedUnknown, manifest.SeverityWarning,
			[]manifest.Fix{adviceOf(manifest.FixInvestigate, "check it on the machine itself, with neither --machine nor --quick")},
			"The kernels of %s were not built, so only its stated needs were compared with %s.", title(m.manifest), chosen.device.Name)
	}
}

// keepTestedDevice puts the device that a plugin was installed for first, unless the best device has passed the
// plugin's tests. A launch runs no tests, so it cannot tell whether the install rejected the best device for a wrong
// result.
func (m *member) keepTestedDevice(id string) {
	if len(m.pairs) == 0 || !m.pairs[0].untried() ||
		!slices.ContainsFunc(m.pairs[0].fit.needs.Kernels, func(k manifest.Kernel) bool { return len(k.Tests) > 0 }) {
		return
	}
	slices.SortStableFunc(m.pairs, func(a, b pair) int { return compareBool(a.device.ID != id, b.device.ID != id) })
}
