package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// prediction is what a program's rules say that it will do.
type prediction struct {
	Program
	rules *manifest.Software
	needs *manifest.Needs
	// plan and fit are the resolver's answer for its needs alone.
	plan *resolver.Plan
	fit  resolver.Plugin
	// listing is what it is shown, and pick what it makes of that.
	listing selection.Listing
	pick    selection.Pick
}

func predict(p Program) *prediction {
	needs := p.Needs()
	j := &prediction{Program: p, rules: p.Profile.Software, needs: needs.OpenCL, listing: selection.Plain(p.Machine, needs.OpenCL)}
	if p.Launch != nil {
		j.User = p.User.With(p.Launch.Variables)
		if p.Launch.Positions != nil {
			j.listing = selection.Measured(p.Machine, p.Launch.Positions)
		}
	}
	j.pick = j.User.Takes(j.listing)
	j.plan = resolver.Fit(p.Machine, needs, "", p.Launch == nil)
	// If it gets nothing as things are, the device to aim for may be one that only a launch shows.
	if p.Launch == nil && j.plan.Status == resolver.Ready && !slices.ContainsFunc(j.pick.Devices, j.works) {
		j.plan = resolver.Fit(p.Machine, needs, "", false)
	}
	j.fit = j.plan.Plugins[0]
	return j
}

// judgeProgram makes the verdict on one program. What its proof showed outranks what was predicted.
func judgeProgram(p Program) resolver.Software {
	j := predict(p)
	o, pick := j.firstObstacle(), j.pick
	if o != nil {
		pick = o.pick
	}
	// Software that falls back from a stale selector computes, and still not where it was meant to.
	overruled := p.Proof.passed() && o != nil && o.code != manifest.CodeSelectorStale
	if p.Proof.passed() {
		pick = j.observed(pick)
	}

	v := resolver.Software{Basis: resolver.Predicted, Profile: p.Profile, Version: p.Version, Installed: p.Installed, Program: p.Program, Machine: p.Machine}
	v.Device, v.Candidates = devicesOf(pick)
	if !p.Loader.Own && !p.Loader.Unopenable && !p.Machine.Loader.Absent() {
		v.Loader = cmp.Or(p.Loader.Path, p.Machine.Loader.Path)
	}
	switch {
	case overruled:
		v.Status = resolver.Ready
	case o == nil:
		v.Status, v.Findings = resolver.Ready, j.warnings(pick)
	default:
		v.Status, v.Reason, v.Findings = o.status, o.reason, j.findingsOf(o)
		if o.machine == isToBlame {
			v.Diagnosis = j.fit.Diagnosis
		}
	}
	v.Findings = append(v.Findings, j.caveats()...)

	switch run := p.Proof; {
	case run == nil:
	case run.Skipped != "":
		v.Findings = append(v.Findings, j.finding(manifest.SeverityWarning, manifest.CodeNeedUnknown, nil, "%s was not proved: %s.", j.title(), run.Skipped))
	case run.passed():
		v.Proved = new(true)
	case v.Status == resolver.Ready || v.Status == resolver.Unknown:
		v.Proved, v.Status, v.Reason = new(false), resolver.Failed, "its proof failed"
		v.Findings = slices.Insert(v.Findings, 0, j.proofFailure())
	default:
		v.Proved, v.Findings = new(false), append(v.Findings, j.proofFailure())
	}
	return v
}

// devicesOf returns the ids of a pick. Of several devices that are all used, the first GPU stands for them.
func devicesOf(pick selection.Pick) (device string, candidates []string) {
	for _, d := range pick.Devices {
		candidates = append(candidates, d.ID)
	}
	if len(pick.Devices) == 1 || pick.All {
		device = pick.Devices[max(0, slices.IndexFunc(pick.Devices, isGPU))].ID
	}
	return device, candidates
}

// observed returns the devices of the name that the proof printed, where the predicted ones disagree with that.
func (j *prediction) observed(predicted selection.Pick) selection.Pick {
	var named []*platforms.Device
	for i := range j.Machine.Devices {
		d := &j.Machine.Devices[i]
		if j.Proof.Device != "" && strings.TrimSpace(d.Name) == j.Proof.Device && (j.Launch != nil || j.Machine.Sees(d, j.needs)) {
			named = append(named, d)
		}
	}
	device, _ := devicesOf(predicted)
	if named == nil || device != "" && slices.ContainsFunc(named, func(d *platforms.Device) bool { return slices.Contains(predicted.Devices, d) }) {
		return predicted
	}
	return selection.Pick{Devices: named}
}

func (j *prediction) proofFailure() manifest.Finding {
	f := j.finding(manifest.SeverityError, manifest.CodeProofFailed, nil, "%s failed its proof: %s.", j.title(), j.Proof.Failure)
	f.Evidence = j.Proof.LastLines
	return f
}

func (j *prediction) title() string { return strings.TrimSpace(j.Profile.Name + " " + j.Version) }

func (j *prediction) finding(severity manifest.Severity, code manifest.Code, remedies []manifest.Fix, format string, args ...any) manifest.Finding {
	return manifest.Finding{Code: code, Severity: severity, Plugin: j.Profile.Name, Fixes: remedies, Summary: fmt.Sprintf(format, args...)}
}

// findingsOf words an obstacle, and adds what is wrong with the machine if that matters to it.
func (j *prediction) findingsOf(o *obstacle) []manifest.Finding {
	will, severity := "will", manifest.SeverityError
	if !j.Installed {
		will = "would"
	}
	outcome := will + " not use OpenCL"
	switch {
	case o.status == resolver.Degraded:
		outcome, severity = will+" run without OpenCL", manifest.SeverityWarning
	case o.status == resolver.NeedsRun:
		outcome = will + " use OpenCL only under `clresolve run`"
	case o.status == resolver.Unknown:
		outcome = "may or may not run here"
	case o.code == manifest.CodeSelectorStale && j.pick.Off == nil:
		outcome = will + " not use OpenCL as meant"
	case j.rules.Without == manifest.WithoutFails:
		outcome = "cannot run here"
	}
	first := j.finding(severity, o.code, o.fixes, "%s", cmp.Or(o.summary, j.title()+" "+outcome+": "+o.reason+"."+o.note))
	first.Evidence = o.evidence
	switch {
	case o.machine == isBeside:
		return []manifest.Finding{first}
	case o.machine == isToBlame && o.status != resolver.Degraded:
		return append([]manifest.Finding{first}, j.machineFindings()...)
	}
	return append([]manifest.Finding{first}, manifest.AsWarnings(j.machineFindings())...)
}

// machineFindings returns the plan's findings, less the resolver's own verdict.
func (j *prediction) machineFindings() []manifest.Finding {
	return slices.DeleteFunc(slices.Clone(j.plan.Findings), func(f manifest.Finding) bool {
		return f.Plugin != "" && f.IsError() && f.Code != manifest.CodeKernelFailed
	})
}

func isGPU(d *platforms.Device) bool { return d.Type() == manifest.GPU && !d.Simulator() }

// works reports whether the software computes on a device that it is shown.
func (j *prediction) works(d *platforms.Device) bool {
	fit := d.Meets(j.needs)
	return d.Usable() && fit.OK() && (!fit.Switched || j.Launch != nil)
}

// best returns the best device for the software's needs, visible or not, or nil.
func (j *prediction) best() *platforms.Device { return j.Machine.Device(j.fit.Device) }
