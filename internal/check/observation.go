package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Observation is a run under watch, and what came of trying to mend it.
type Observation struct {
	Trace *trace.Trace
	// Command is the user's own, or nil for a proof.
	Command []string
	Trials  []Trial
}

// Computed reports whether the program, which has been watched, computed with OpenCL.
func (p Program) Computed() bool {
	if p.Proof != nil {
		return p.Proof.Passed()
	}
	return p.Seen.Trace.Computed()
}

// addNeeds adds what a program that did not compute was seen to want.
func (s *Observation) addNeeds(needs *manifest.Needs, m *platforms.Machine) {
	process := s.Trace.Main()
	if process == nil || process.Computed() {
		return
	}
	if needs.Device == nil {
		needs.Device = process.Wanted()
	}
	if f := process.Fatal(); f != nil && f.Call == trace.CallBuild && m.Device(f.Device) != nil {
		addNeedsOfBuild(needs, f, m.Device(f.Device))
	}
	if level := lackedLevel(process.Fatal()); level != "" {
		needs.Loader.Level, _ = manifest.ParseFloor(level)
	}
	if lackedFunction(process, m) != nil {
		// Naming no features lets in a 3.0 device that lacks 2.0's optional ones.
		needs.Version, _ = manifest.ParseFloor("2.0")
		needs.Features = append([]string{}, needs.Features...)
	}
}

// recordObservation puts the facts of the run in place of the predicted ones.
func (j *prediction) recordObservation(v *resolver.Software, o *obstacle) {
	if j.Proof != nil {
		v.Proved, v.Remembered = new(j.Proof.Passed()), j.Proof.Remembered
	}
	if j.Proof != nil || !j.Seen.Trace.Blind {
		v.Basis = resolver.Observed
	}
	for _, process := range j.Seen.Trace.Processes {
		v.Kernels += process.Kernels
	}
	if o != nil {
		v.Log = o.log
	}
	if j.process != nil {
		v.Loader = cmp.Or(j.Machine.Loader.Path, j.process.Loader)
		if j.process.Loader == "" && lackedLevel(j.failure) == "" || j.process.HasLinkedLoader() {
			v.Loader = j.process.Loader
		}
	} else if j.Proof == nil {
		v.Loader = ""
	}
	if j.process != nil && j.Proof == nil {
		v.Program = j.process.Program
	}
}

// devicesUsed returns those on which the program computed. Where its calls could not be seen, they are those of the
// name that its proof printed, unless the predicted ones agree with that.
func (j *prediction) devicesUsed(predicted selection.Pick) selection.Pick {
	var used []*platforms.Device
	if j.process != nil {
		for _, process := range append([]*trace.Process{j.process}, j.Seen.Trace.Processes...) {
			for _, id := range process.Used() {
				if d := j.Machine.Device(id); d != nil && (process == j.process || process.Computed()) && !slices.Contains(used, d) {
					used = append(used, d)
				}
			}
		}
		predicted.Devices, predicted.All = used, true
		return predicted
	}
	for i := range j.Machine.Devices {
		d := &j.Machine.Devices[i]
		if j.Proof.Device != "" && strings.TrimSpace(d.Name) == j.Proof.Device && (j.Launch != nil || j.Machine.Sees(d, j.needs)) {
			used = append(used, d)
		}
	}
	device, _ := devicesOf(predicted)
	if used == nil || device != "" && slices.ContainsFunc(used, func(d *platforms.Device) bool { return slices.Contains(predicted.Devices, d) }) {
		return predicted
	}
	return selection.Pick{Devices: used}
}

// incidents returns what else happened in a run: each device that was given up, a crash outside OpenCL, and what was not seen.
func (j *prediction) incidents(o *obstacle) (found []manifest.Finding) {
	t := j.Seen.Trace
	add := func(severity manifest.Severity, code manifest.Code, device, format string, args ...any) {
		f := j.finding(severity, code, nil, format, args...)
		if f.Device = device; !slices.ContainsFunc(found, func(told manifest.Finding) bool { return told.Code == code && told.Device == device }) {
			found = append(found, f)
		}
	}
	for _, process := range t.Processes {
		for _, f := range process.Failures {
			switch d := j.Machine.Device(f.Device); {
			case process == j.process && o != nil && o.code == manifest.CodeProgramCrashed && j.failure == nil: // The verdict says so.
			case f.State == platforms.StateCrashed && !f.IsOpenCLs():
				add(manifest.SeverityWarning, manifest.CodeProgramCrashed, "", "%s crashed outside the OpenCL calls that are watched: %s%s.",
					filepath.Base(process.Program), f.Detail, inModule(f.Module))
			case o == nil && f.State == "" && f.Waited > 2*time.Second:
				add(manifest.SeverityWarning, manifest.CodeProgramHung, f.Device, "When it was ended, %s had been in %s for %s.", j.title(), f.Call, f.Waited)
			case o == nil && d != nil && f.IsOpenCLs() && !slices.Contains(j.process.Used(), d.ID):
				add(manifest.SeverityNote, manifest.CodeFallbackChosen, d.ID, "%s tried %s too, and gave it up: %s in %s.", j.title(), deviceWords(d), f.Detail, f.Call)
			}
		}
	}
	if o == nil && !t.Succeeded() && len(found) == 0 {
		add(manifest.SeverityWarning, manifest.CodeNeedUnknown, "", "%s ended with %s after it had computed.", j.title(), t.Ending())
	}
	if t.Unseen != "" && !t.Blind && (o == nil || o.reason != t.Unseen) {
		add(manifest.SeverityWarning, manifest.CodeNeedUnknown, "", "Not all was seen: %s.", t.Unseen)
	}
	return found
}

// gaveUp reports whether a call had failed for a watched program on a device.
func (j *prediction) gaveUp(id string) bool {
	return j.Seen != nil && slices.ContainsFunc(j.Seen.Trace.Processes, func(p *trace.Process) bool {
		return slices.ContainsFunc(p.Failures, func(f trace.Failure) bool { return f.Device == id })
	})
}

// wasLaunched reports whether the program was seen inside a launch, whose variables are none of the user's doing.
func (p Program) wasLaunched() bool {
	if p.Seen == nil || p.Proof != nil {
		return false
	}
	main := p.Seen.Trace.Main()
	return main != nil && main.Variables != nil && originals.Read(main.Variables).Version != 0
}

func inModule(module string) string {
	if module == "" {
		return ""
	}
	return ", in " + filepath.Base(module)
}

// account says in a few lines what a process met.
func account(p *trace.Process) (lines []string) {
	for _, driver := range p.Drivers {
		var devices, asked []string
		for _, d := range p.Devices {
			if d.Driver == driver.Library {
				devices = append(devices, d.ID)
			}
		}
		for _, t := range driver.Asked {
			asked = append(asked, t.Noun())
		}
		switch name := filepath.Base(driver.Library); {
		case driver.Error != "":
			lines = append(lines, fmt.Sprintf("%s did not load: %s", name, driver.Error))
		case driver.Platforms == 0:
			lines = append(lines, name+" offered no platform.")
		case asked == nil:
			lines = append(lines, name+" was not asked for a device.")
		default:
			lines = append(lines, fmt.Sprintf("%s was asked for %s, and has %s.", name, wordlist.Join(asked, "or"), cmp.Or(wordlist.Join(devices, "and"), "no device")))
		}
	}
	return lines
}
