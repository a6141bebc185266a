package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/resolver"
)

// runningProgram is a process on its way to a verdict.
type runningProgram struct {
	*platforms.Process
	m           *platforms.Machine
	name, title string
	diagnosis   diagnose.Report
	// offered holds the devices that fit, as its stand-in found them. held are those whose driver it has loaded as it is now.
	offered, held []*platforms.Device
}

// JudgeProcess makes the verdict on the process of a machine. Nil needs are those of its profile, if it has one.
// The process was not seen to compute, so the verdict is a prediction, but what it has loaded outranks its stand-in.
func JudgeProcess(m *platforms.Machine, needs *manifest.Needs) resolver.Software {
	name := strings.TrimSuffix(filepath.Base(m.Process.Program), ".exe")
	if profile := profiles.Named(name); needs == nil && profile != nil && slices.Contains(profile.Software.Programs, name) {
		needs = profile.OpenCL
	}
	r := &runningProgram{Process: m.Process, m: m, name: name, title: ProcessTitle(m.Process)}
	v := resolver.Software{
		Basis: resolver.Predicted, Installed: true, Program: r.Program, Loader: r.Loader, Machine: m,
		Profile: &manifest.Manifest{Name: name, OpenCL: cmp.Or(needs, &manifest.Needs{}), Software: &manifest.Software{}},
	}
	if r.Unprobed == "" {
		r.diagnosis = diagnose.Explain(m, needs)
	}
	for i := range m.Devices {
		d := &m.Devices[i]
		if fit := d.Meets(v.Profile.OpenCL); m.Sees(d, v.Profile.OpenCL) && d.Usable() && !d.Simulator() && fit.OK() && !fit.Switched {
			if r.offered = append(r.offered, d); r.holds(d) {
				r.held, v.Candidates = append(r.held, d), append(v.Candidates, d.ID)
			}
		}
	}

	o := r.obstacle()
	if o == nil {
		v.Status, v.Findings = resolver.Ready, slices.Concat(r.warnings(), manifest.AsWarnings(r.diagnosis.Findings))
		return v
	}
	v.Status, v.Reason = o.status, o.reason
	outcome := map[resolver.Status]string{resolver.Failed: "cannot use OpenCL", resolver.Unknown: "may or may not be able to use OpenCL"}[o.status]
	v.Findings = []manifest.Finding{{Code: o.code, Severity: manifest.SeverityError, Plugin: name, Fixes: o.fixes, Summary: r.title + " " + outcome + ": " + o.reason + "." + o.note}}
	if o.status == resolver.Failed && r.offered == nil {
		v.Diagnosis, v.Findings = &r.diagnosis, append(v.Findings, r.diagnosis.Findings...)
	} else {
		v.Findings = append(v.Findings, manifest.AsWarnings(r.diagnosis.Findings)...)
	}
	return v
}

func (r *runningProgram) holds(d *platforms.Device) bool {
	return slices.Contains(r.Drivers, d.Driver) && !slices.Contains(r.Replaced, d.Driver) && !slices.Contains(r.Unopened, d.Driver)
}

// ProcessTitle names a process, as in "boinc (process 812 of boinc-client.service)".
func ProcessTitle(p *platforms.Process) string {
	of := p.SandboxApp
	if p.Service != nil {
		of = p.Service.Unit
	}
	if of != "" {
		of = " of " + of
	}
	return fmt.Sprintf("%s (process %d%s)", filepath.Base(p.Program), p.PID, of)
}

// processObstacle is why a process is not ready. The reason is a clause, and the note any further sentences.
type processObstacle struct {
	status       resolver.Status
	code         manifest.Code
	reason, note string
	fixes        []manifest.Fix
}

var (
	unprobedWords = map[platforms.Unprobed]string{
		platforms.UnprobedClosed:    "this account may not read it",
		platforms.UnprobedMounts:    "it has mounts of its own, which this account may not enter",
		platforms.UnprobedAccount:   "it runs under another account, as which clresolve cannot test",
		platforms.UnprobedOtherBits: "it is a 32-bit program, whose drivers clresolve cannot load",
		platforms.UnprobedFailed:    "no test could be started in its place",
	}
	unmatchedWords = map[platforms.Difference]string{
		platforms.DiffersInMemory: "its ban on compiled code", platforms.DiffersInVariables: "its variables",
		platforms.DiffersInDevices: "its control group, which may close devices", platforms.DiffersInAccount: "its groups",
	}
)

const unopenedWords = "it has loaded a GPU's driver and has no device file open, so it may have started before the GPU was ready"

func (r *runningProgram) obstacle() *processObstacle {
	unknown := func(reason string, fixes []manifest.Fix) *processObstacle {
		return &processObstacle{status: resolver.Unknown, code: manifest.CodeNeedUnknown, reason: reason, fixes: fixes}
	}
	replaced := slices.DeleteFunc(slices.Clone(r.Replaced), func(file string) bool { return file == r.Loader })
	unlisted := slices.DeleteFunc(slices.Clone(r.Drivers), r.wouldLoad)
	switch {
	case r.Unprobed == platforms.UnprobedOtherBits:
		return unknown(unprobedWords[r.Unprobed], nil)
	case r.Unprobed == platforms.UnprobedFailed:
		return unknown(unprobedWords[r.Unprobed]+" ("+r.Detail+")", r.asRoot())
	case r.Unprobed != "":
		return unknown(unprobedWords[r.Unprobed], r.asRoot())
	case r.held == nil && len(replaced) > 0:
		o := unknown("it still runs "+wordlist.Join(replaced, "and")+", which has been replaced or removed since and cannot be tested", diagnose.RestartFixes(r.m))
		o.code, o.note = manifest.CodeRestartNeeded, r.standInNote("After a restart it")
		return o
	case r.held == nil && len(unlisted) > 0:
		o := unknown("it has loaded "+wordlist.Join(unlisted, "and")+", which its loader would not give it now", nil)
		o.note = r.standInNote("After a restart it")
		return o
	case r.Unmatched != nil && (r.offered != nil || !slices.Equal(r.Unmatched, []platforms.Difference{platforms.DiffersInDevices})):
		var words []string
		for _, difference := range r.Unmatched {
			words = append(words, unmatchedWords[difference])
		}
		o := unknown("the test could not take on "+wordlist.Join(words, "or"), r.asRoot())
		o.note = r.standInNote("Apart from that it")
		return o
	case r.offered == nil:
		o := &processObstacle{status: resolver.Failed, code: manifest.CodeNeedUnmet, reason: "no device that fits works with its account, variables and mounts", fixes: r.diagnosis.Fixes}
		if i := slices.IndexFunc(r.diagnosis.Findings, manifest.Finding.IsError); i >= 0 {
			o.code = r.diagnosis.Findings[i].Code
		}
		return o
	case r.held != nil:
		return nil
	case slices.ContainsFunc(r.offered, func(d *platforms.Device) bool { return slices.Contains(r.Unopened, d.Driver) }):
		o := unknown(unopenedWords, diagnose.RestartFixes(r.m))
		o.note = r.standInNote("After a restart it")
		return o
	case r.Loader != "" && r.Drivers != nil:
		code, reason := r.lacks(r.offered[0])
		return &processObstacle{status: resolver.Failed, code: code, reason: reason, fixes: diagnose.RestartFixes(r.m)}
	case r.Loader != "" && slices.Contains(r.Newer, r.offered[0].Driver):
		o := unknown("it has loaded no driver, and "+r.offered[0].Driver+" came after it had started", diagnose.RestartFixes(r.m))
		o.code, o.note = manifest.CodeRestartNeeded, " A loader looks for drivers only once."+r.standInNote("After a restart it")
		return o
	}
	o := unknown("it has loaded no driver, so it has not asked for a device yet or found none when it did", nil)
	if r.Loader == "" {
		o.reason = "it has not loaded OpenCL"
	}
	o.note = r.standInNote("When it asks, it or a program that it starts")
	return o
}

// wouldLoad reports whether the stand-in says anything about a driver that the process has loaded.
func (r *runningProgram) wouldLoad(library string) bool {
	driver := r.m.Driver(library)
	return driver != nil && (driver.Visible || driver.Env != nil || !slices.Contains(r.m.HealthyDrivers(), driver))
}

func (r *runningProgram) standInNote(who string) string {
	if r.offered == nil {
		return " " + who + " would find no device that fits."
	}
	return " " + who + " should find " + deviceWords(r.offered[0]) + "."
}

// asRoot advises a second check, unless this one had all the rights.
func (r *runningProgram) asRoot() []manifest.Fix {
	if r.m.System.Rights == platforms.RightsRoot {
		return nil
	}
	return diagnose.AsRootFixes(r.m)
}

// lacks says why the process has not got a device that its stand-in has.
func (r *runningProgram) lacks(d *platforms.Device) (manifest.Code, string) {
	if slices.Contains(r.Newer, d.Driver) {
		return manifest.CodeRestartNeeded, "the driver of " + deviceWords(d) + " was installed after it had started"
	}
	return manifest.CodeDriverHidden, "it has loaded other drivers and not that of " + deviceWords(d) + ", which loads in its place now"
}

// warnings returns what qualifies the verdict on a process that has a device.
func (r *runningProgram) warnings() (found []manifest.Finding) {
	warn := func(code manifest.Code, fixes []manifest.Fix, summary string) {
		found = append(found, manifest.Finding{Code: code, Severity: manifest.SeverityWarning, Plugin: r.name, Fixes: fixes, Summary: summary})
	}
	if r.Replaced != nil {
		warn(manifest.CodeRestartNeeded, diagnose.RestartFixes(r.m),
			r.title+" still runs "+wordlist.Join(r.Replaced, "and")+", which has been replaced or removed since.")
	}
	for _, d := range r.offered {
		if !slices.Contains(r.Drivers, d.Driver) {
			code, reason := r.lacks(d)
			warn(code, diagnose.RestartFixes(r.m), r.title+" lacks a device: "+reason+".")
		}
	}
	if r.Unopened != nil {
		warn(manifest.CodeNeedUnknown, diagnose.RestartFixes(r.m), r.title+" may lack a device: "+unopenedWords+".")
	}
	if len(r.SetLater) > 0 {
		warn(manifest.CodeNeedUnknown, nil,
			r.title+" has changed "+wordlist.Join(r.SetLater, "and")+" itself. The test had the new value, which counts only if it was set before the first OpenCL call.")
	}
	if r.Filtered {
		warn(manifest.CodeNeedUnknown, nil, r.title+" has a filter on system calls or a security profile, which the test did not have.")
	}
	return found
}
