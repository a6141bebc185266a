package check

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/clvalue"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// noKernel applies where no call failed, and none launched a kernel.
func (j *prediction) noKernel() (o *obstacle) {
	p, wanted := j.process, "no device"
	if types := p.Wanted(); types != nil {
		wanted = "no " + wordlist.Join(mapped(types, func(t manifest.DeviceType) string { _, noun, _ := strings.Cut(t.Noun(), " "); return noun }), "or")
	}
	hasPlatform := slices.ContainsFunc(p.Drivers, func(d trace.Driver) bool { return d.Platforms > 0 })
	asked := slices.IndexFunc(p.Drivers, func(d trace.Driver) bool { return len(d.Asked) > 0 })
	switch offered := p.Offered(); {
	case j.Choice == resolver.ChoiceNone && !hasPlatform:
		return j.observed(manifest.CodeNeedUnmet, fixes(manifest.FixChooseDevice, "let it use a device", manifest.Own("use", "auto")), "the stored choice has switched OpenCL off")
	case p.Variables != nil && p.Variables.Get(probe.DeviceVariable) == resolver.ChoiceNone && !hasPlatform:
		return j.observed(manifest.CodeNeedUnmet, fixes(manifest.FixRun, "start it with every device", manifest.Own("run", "--device", "auto", "--", "COMMAND")),
			"its launch has switched OpenCL off")
	case p.Refused != nil && p.Refused.Call == trace.CallDevices && len(offered) > 0 && len(p.Builds) == 0 && !j.Seen.Trace.Succeeded():
		o = j.observed(manifest.CodeCallFailed, j.runFixes(j.Machine.Device(offered[0].ID)),
			"it stopped when %s had no device for it, though %s would do", filepath.Base(p.Refused.Driver), offered[0].ID)
	case p.Refused != nil && p.Refused.Call != trace.CallDevices && len(p.Builds) == 0 && (p.Refused.Needed > p.Refused.Room || !j.Seen.Trace.Succeeded()):
		return j.refusedQuery()
	case len(offered) > 0 && len(p.Builds) > 0:
		o = j.observed(manifest.CodeNeedUnmet, nil, "it built its kernels, and launched none")
	case len(offered) > 0:
		o = j.observed(manifest.CodeNeedUnmet, fixes(manifest.FixChooseDevice, cmp.Or(j.rules.Choosing, "if it is meant to compute, look in its own settings and log for the device that it wants")),
			"it was offered %s, and built no kernel", wordlist.Join(mapped(offered, func(d trace.Device) string { return d.ID }), "and"))
	case j.unloadableDriver() != "" && (!hasPlatform || j.fit.Diagnosis != nil):
		o = j.observed(manifest.CodeDriverUnloadable, nil, "it could not load the driver %s", filepath.Base(j.unloadableDriver()))
	case !hasPlatform:
		o = j.observed(manifest.CodeNeedUnmet, nil, "its loader found no driver that works")
	case asked < 0:
		o = j.observed(manifest.CodeNeedUnmet, nil, "it asked none of the platforms for a device, so it may want another vendor's")
	case p.AskedFirstOnly() && j.best() != nil:
		o = j.observed(manifest.CodeNeedUnmet, nil, "it asked only %s, which has %s", filepath.Base(p.Drivers[asked].Library), wanted)
	default:
		o = j.observed(manifest.CodeNeedUnmet, nil, "it was offered %s", wanted)
	}
	if t := j.Seen.Trace; !t.Succeeded() && j.Proof == nil && j.fit.Diagnosis == nil {
		o.summary += " It ended with " + t.Ending() + "."
	}
	if o.evidence = account(p); j.fit.Diagnosis == nil && len(p.Builds) == 0 && o.code == manifest.CodeNeedUnmet {
		o = j.withLikelyReason(o)
	}
	return j.orMachine(o)
}

// withLikelyReason adds why a program may have taken none of its devices: what it looked for is out of its loader's
// sight, or its only device is older than most programs need.
func (j *prediction) withLikelyReason(o *obstacle) *obstacle {
	findings := j.machineFindings()
	if i := slices.IndexFunc(findings, func(f manifest.Finding) bool { return isOutOfSight(f) && len(f.Fixes) > 0 }); i >= 0 {
		o.summary, o.fixes = o.summary+" "+findings[i].Summary, append(slices.Clone(findings[i].Fixes), o.fixes...)
	} else if offered := j.process.Offered(); len(offered) == 1 {
		if d := j.Machine.Device(offered[0].ID); d != nil && d.Version.Major == 1 && d.Version.Minor < 2 {
			usual, _ := manifest.ParseFloor("1.2")
			o.summary += " That device has only OpenCL " + d.Version.String() + ", and most programs need 1.2."
			o.fixes = slices.Concat(diagnose.Explain(j.Machine, &manifest.Needs{Version: usual}).Fixes, o.fixes)
		}
	}
	return o
}

func isOutOfSight(f manifest.Finding) bool {
	return f.Code == manifest.CodeDriverHidden || f.Code == manifest.CodeDriverUnregistered || f.Code == manifest.CodeDriverDisabled
}

// refusedQuery applies where the last thing that the program did was to have a query refused.
func (j *prediction) refusedQuery() *obstacle {
	q := j.process.Refused
	if q.Needed > q.Room {
		return j.observed(manifest.CodeCallFailed, fixes(manifest.FixInvestigate, "send this to its authors, who must make that buffer larger"),
			"it gave %s %d bytes of room for an answer (query 0x%X) that takes %d from %s, and stopped there", q.Call, q.Room, q.Query, q.Needed, filepath.Base(q.Driver))
	}
	return j.observed(manifest.CodeCallFailed, fixes(manifest.FixInvestigate, "it may need another vendor's driver, or a newer one; its authors can tell from that number"),
		"%s refused its last call, %s with the query 0x%X (%s)", filepath.Base(q.Driver), q.Call, q.Query, clvalue.ErrorText(q.Code)).where(isWorthAWarning)
}

// lackedFunction returns the device whose driver probably lacks a function that the program called, or nil. A loader
// calls the address 0 for a function that is newer than the driver.
func lackedFunction(p *trace.Process, m *platforms.Machine) *platforms.Device {
	if crash := p.Crash(); crash != nil && crash.CalledNull {
		if d := m.Device(crash.Device); d != nil && d.Version.Major == 1 {
			return d
		}
	}
	return nil
}

// ownCrash applies where the program crashed before it had a result, and in no call that is watched.
func (j *prediction) ownCrash() *obstacle {
	crash := j.process.Crash()
	if d := lackedFunction(j.process, j.Machine); d != nil {
		o := j.observed(manifest.CodeProgramCrashed, nil, "it crashed by calling a function that is not there, most likely one of OpenCL 2.0, as %s has only OpenCL %s", deviceWords(d), d.Version)
		o.pick.Devices = []*platforms.Device{d}
		o = j.orMachine(o)
		o.fixes = append(o.fixes, fixes(manifest.FixInvestigate, "give it a newer driver or another device, or have it built for OpenCL "+d.Version.String())...)
		return o
	}
	return j.observed(manifest.CodeProgramCrashed, fixes(manifest.FixInvestigate, "go by its own messages, or send this to its authors"),
		"it crashed outside the OpenCL calls that are watched (%s%s), none of which had failed", crash.Detail, inModule(crash.Module)).where(isWorthAWarning)
}
