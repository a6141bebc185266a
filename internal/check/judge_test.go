package check

import (
	"slices"
	"testing"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// programOn returns the evidence on built-in software on a built-in machine.
func programOn(t *testing.T, name, machine string, variables ...string) Program {
	m, err := machinefile.Load(machine, "", "")
	if err != nil {
		t.Fatal(err)
	}
	p := OnAnother(app.System(environ.Env{}).Absent(profiles.Named(name)), m)
	p.User.Getenv = append(environ.Env{}, variables...).Get
	return p
}

func TestJudgePrograms(t *testing.T) {
	passed, failed := &ProofRun{}, &ProofRun{Asked: true, Failure: "exit status 1"}
	for name, c := range map[string]struct {
		Program
		proof *ProofRun
		// status is the program's, and overall the question's.
		status, overall resolver.Status
		code            manifest.Code
	}{
		"ready":                   {programOn(t, "pyopencl", "nvidia-rtx4070"), nil, resolver.Ready, resolver.Ready, ""},
		"no driver":               {programOn(t, "pyopencl", "no-driver"), nil, resolver.Failed, resolver.Failed, manifest.CodeDriverMissing},
		"of use without":          {programOn(t, "sasmodels", "no-driver"), nil, resolver.Degraded, resolver.Degraded, manifest.CodeDriverMissing},
		"a stale selector":        {programOn(t, "pyopencl", "nvidia-rtx4070", "PYOPENCL_CTX=9:9"), nil, resolver.Failed, resolver.Failed, manifest.CodeSelectorStale},
		"a proof outranks a no":   {programOn(t, "pyopencl", "no-driver"), passed, resolver.Ready, resolver.Ready, ""},
		"a proof outranks a yes":  {programOn(t, "pyopencl", "nvidia-rtx4070"), failed, resolver.Failed, resolver.Failed, manifest.CodeProofFailed},
		"a proof must use OpenCL": {programOn(t, "sasmodels", "no-driver"), failed, resolver.Degraded, resolver.Failed, manifest.CodeProofFailed},
	} {
		if c.Proof = c.proof; c.proof != nil {
			c.Seen = &Observation{Trace: &trace.Trace{Blind: true}}
		}
		v := Judge(Evidence{Programs: []Program{c.Program}})
		hasCode := slices.ContainsFunc(v.Plan.Findings, func(f manifest.Finding) bool { return f.Code == c.code })
		if v.Software[0].Status != c.status || v.Plan.Status != c.overall || hasCode != (c.code != "") {
			t.Errorf("%s: it is %s, and all is %s, with %v", name, v.Software[0].Status, v.Plan.Status, v.Plan.Findings)
		}
	}
}

func TestJudgeCountsOnlyWhatWasAsked(t *testing.T) {
	broken := []Program{programOn(t, "pyopencl", "no-driver")}
	plugins := func(status resolver.Status, files Files) *Plugins {
		plan := &resolver.Plan{Status: status, Plugins: []resolver.Plugin{{Manifest: &manifest.Manifest{Name: "blur"}, Status: status, Device: "gpu"}}}
		return &Plugins{Plan: plan, Installed: map[string]Files{"blur": files}}
	}
	hooked := plugins(resolver.NeedsRun, Files{})
	hooked.Hooked = true
	for name, c := range map[string]struct {
		Evidence
		want resolver.Status
	}{
		"software that is merely there": {Evidence{Others: broken}, resolver.Ready},
		"a file with no sign of OpenCL": {Evidence{Idle: []string{"ls"}}, resolver.Unknown},
		"a plugin beside a program":     {Evidence{Plugins: plugins(resolver.Ready, Files{}), Programs: broken}, resolver.Failed},
		"a plugin with a lost file":     {Evidence{Plugins: plugins(resolver.Ready, Files{Unusable: &manifest.Finding{}})}, resolver.Failed},
		"a wheel that lacks a package":  {Evidence{Plugins: plugins(resolver.Ready, Files{Lacks: []manifest.Finding{{}}})}, resolver.Incomplete},
		"a plugin that needs a launch":  {Evidence{Plugins: plugins(resolver.NeedsRun, Files{})}, resolver.NeedsRun},
		"and gets it from the hook":     {Evidence{Plugins: hooked}, resolver.Ready},
	} {
		if first, again := Judge(c.Evidence).Plan.Status, Judge(c.Evidence).Plan.Status; first != c.want || again != c.want {
			t.Errorf("%s: it is %s and then %s, want %s", name, first, again, c.want)
		}
	}
}

// onWindows returns the evidence on darktable on a Windows machine, after a change to that machine.
func onWindows(t *testing.T, change func(*platforms.Machine)) Verdict {
	p := programOn(t, "darktable", "windows-rtx3050")
	change(p.Machine)
	p.Machine.Identify()
	return Judge(Evidence{Programs: []Program{p}})
}

func TestNamingAProgramKeepsTheMachinesWarnings(t *testing.T) {
	v := onWindows(t, func(m *platforms.Machine) {
		pack := m.Devices[0]
		pack.ID, pack.Platform, pack.Family, pack.Driver = "", "OpenCLOn12", platforms.FamilyOn12, `C:\Apps\OpenCLOn12.dll`
		m.Devices = append([]platforms.Device{pack}, m.Devices...)
		m.Drivers = append(m.Drivers, platforms.Driver{Library: pack.Driver, Family: pack.Family, Visible: true})
	})
	if !slices.ContainsFunc(v.Plan.Findings, func(f manifest.Finding) bool {
		return f.Code == manifest.CodeDriverConflict && f.Severity == manifest.SeverityWarning
	}) {
		t.Errorf("nothing warns of the Compatibility Pack: %v", v.Plan.Findings)
	}
	if s := v.Software[0]; s.Basis != resolver.Predicted || s.Machine.Device(s.Device).Layered() {
		t.Errorf("it is %s to take %s", s.Basis, s.Device)
	}
}

func TestAProgramThatADriverTakesDownIsNotDegraded(t *testing.T) {
	v := onWindows(t, func(m *platforms.Machine) {
		crash := platforms.Outcome{State: platforms.StateCrashed, Detail: "exception 0xC0000005"}
		m.Loader.Outcome, m.Drivers, m.Devices, m.Platforms = crash, m.Drivers[:1], nil, nil
		m.Drivers[0].Outcome, m.Drivers[0].Visible = crash, false
	})
	hasWayBack := slices.ContainsFunc(v.Plan.Findings[0].Fixes, func(fix manifest.Fix) bool { return fix.Kind == manifest.FixRollBackDriver })
	if v.Plan.Status != resolver.Failed || !hasWayBack {
		t.Errorf("it is %s, with %v", v.Plan.Status, v.Plan.Findings)
	}
}

func TestHashcatSkipsPoCLBesideAnotherCPUDriver(t *testing.T) {
	p := programOn(t, "hashcat", "pocl-only")
	m := p.Machine
	intel := m.Devices[0]
	intel.ID, intel.Platform, intel.Family, intel.Driver = "", "Intel(R) OpenCL", "", "/opt/intel/libintelocl.so"
	m.Devices, m.Drivers = append(m.Devices, intel), append(m.Drivers, platforms.Driver{Library: intel.Driver, Visible: true})
	m.Platforms = append(m.Platforms, platforms.Platform{Name: intel.Platform, Vendor: "Intel(R) Corporation", Driver: intel.Driver, Visible: true})
	m.Identify()
	if s := Judge(Evidence{Programs: []Program{p}}).Software[0]; len(s.Candidates) != 1 || m.Device(s.Device).Driver != intel.Driver {
		t.Errorf("it would take %v", s.Candidates)
	}
}

func TestATranslatedProgramIsNotJudgedByNativeDrivers(t *testing.T) {
	for arch, want := range map[string]resolver.Status{"amd64": resolver.Unknown, "arm64": resolver.Ready} {
		p := programOn(t, "pyopencl", "mac-m1")
		if p.Arch = arch; judgeProgram(p).Status != want {
			t.Errorf("%s: got %+v", arch, judgeProgram(p).Findings)
		}
	}
}
