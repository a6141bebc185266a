package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// prediction is what a program's rules say that it will do, beside what it was seen to do.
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
	// process is the one that tells how a watched run went, and failure what kept it from computing. Either may be nil.
	process *trace.Process
	failure *trace.Failure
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
	if p.Seen != nil && p.Seen.Trace.Main() != nil {
		j.process = p.Seen.Trace.Main()
		j.failure = j.process.Fatal()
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

// judgeProgram makes the verdict on one program. What was seen outranks what was predicted.
func judgeProgram(p Program) resolver.Software {
	j := predict(p)
	v := resolver.Software{Basis: resolver.Predicted, Profile: p.Profile, Version: p.Version, Installed: p.Installed, Program: p.Program, Machine: p.Machine}
	if !p.Loader.Own && !p.Loader.Unopenable && !p.Machine.Loader.Absent() {
		v.Loader = cmp.Or(p.Loader.Path, p.Machine.Loader.Path)
	}
	o, pick := j.obstacleAndPick()
	if p.Seen != nil {
		j.recordObservation(&v, o)
	}
	v.Device, v.Candidates = devicesOf(pick)
	if o == nil {
		v.Status, v.Findings = resolver.Ready, j.warnings(pick)
	} else {
		v.Status, v.Reason, v.Findings = o.status, o.reason, j.findingsOf(o)
		if o.machine == isToBlame {
			v.Diagnosis = j.fit.Diagnosis
		}
	}
	v.Findings = append(v.Findings, j.caveats(o)...)
	return v
}

// obstacleAndPick returns what keeps the program from computing, or nil, and the devices that it takes.
func (j *prediction) obstacleAndPick() (*obstacle, selection.Pick) {
	o, pick := j.firstObstacle(), j.pick
	if o != nil {
		pick = o.pick
	}
	switch {
	case j.Seen == nil:
		return o, pick
	// Software that falls back from a stale selector computes, and still not where it was meant to.
	case j.Computed() && o != nil && o.code == manifest.CodeSelectorStale && j.Proof != nil:
		return o, j.devicesUsed(pick)
	case j.Computed():
		return nil, j.devicesUsed(pick)
	}
	o = j.seenObstacle(o)
	o.fixes = j.Seen.withTrials(o.fixes)
	return o, o.pick
}

// devicesOf returns the ids of a pick. Of several devices that are all used, the first GPU with a
// driver of its own stands for them.
func devicesOf(pick selection.Pick) (device string, candidates []string) {
	for _, d := range pick.Devices {
		candidates = append(candidates, d.ID)
	}
	if len(pick.Devices) == 1 || pick.All {
		device = pick.Devices[max(0, slices.IndexFunc(pick.Devices, isGPU), slices.IndexFunc(pick.Devices, func(d *platforms.Device) bool { return isGPU(d) && !d.Layered() }))].ID
	}
	return device, candidates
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
	if first.Evidence = o.evidence; j.Seen != nil && j.Proof == nil {
		first.Severity = manifest.SeverityError // The question was whether it computes.
	}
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
