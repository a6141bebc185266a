package check

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/check/kernels"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Program is the evidence on one piece of software: what it is, and what it meets when it starts.
type Program struct {
	*app.Software
	// User holds its rules, with the user's variables and settings.
	User   selection.Chooser
	Loader app.Loader
	// Machine is as its loader shows it.
	Machine *platforms.Machine
	// Arch is that of its program, if that is known.
	Arch string
	// Choice is the user's choice of device.
	Choice string
	// Launch is the environment that it is started in, or nil if it is started plainly.
	Launch *launch.Environment
	// Proof is nil unless one was asked for.
	Proof *ProofRun
	// Seen is nil unless it, or its proof, was run under watch.
	Seen *Observation

	// stuck is a file of its binding that imports functions which its loader lacks, or nil.
	stuck *platforms.Caller
	// condaHasEntries is whether the active conda environment's vendors folder holds anything.
	condaHasEntries bool
}

// OnThisMachine returns the evidence on software of this computer. The machine is as the loader shows it.
func OnThisMachine(s *app.Software, loader app.Loader, m *platforms.Machine, choice string) Program {
	p := Program{Software: s, User: s.Chooser(), Loader: loader, Machine: m, Choice: choice}
	if m.OS != "linux" { // There a program runs only on its own processor.
		p.Arch = binary.ArchOf(s.Program)
	}
	if m.App != nil {
		if i := slices.IndexFunc(m.App.Callers, func(c platforms.Caller) bool { return c.Loader != "" && c.Stuck() && s.Binding().Owns(c.File) }); i >= 0 {
			p.stuck = &m.App.Callers[i]
		}
	}
	if conda := p.User.Getenv("CONDA_PREFIX"); conda != "" && s.JoinsVendors() {
		entries, _ := os.ReadDir(filepath.Join(conda, "etc", "OpenCL", "vendors"))
		p.condaHasEntries = len(entries) > 0
	}
	return p
}

// OnAnother returns the evidence on software for another computer, where it is not installed yet.
func OnAnother(s *app.Software, m *platforms.Machine) Program {
	arch := ""
	if s.System == nil { // A file is the same anywhere.
		s = s.Env.Absent(s.Profile)
	} else if s.System.OS == m.OS {
		arch = s.System.Arch
	}
	bringsLoader := m.OS == "linux" && (s.BundlesLoader || s.Binding().Profile.Software.Loader.Wheel != "")
	return Program{
		Software: s, Machine: m, Arch: arch, Loader: app.Loader{Own: bringsLoader},
		User: selection.Chooser{Profile: s.Profile, Getenv: func(string) string { return "" }},
	}
}

// Needs returns what the software needs of the machine, whatever device it would take.
func (p Program) Needs() *manifest.Manifest {
	needs := *p.Profile.OpenCL
	if p.Loader.Own {
		needs.Loader = manifest.LoaderNeed{Bundled: true}
	}
	if p.Seen != nil {
		p.Seen.addNeeds(&needs, p.Machine)
	}
	m := &manifest.Manifest{Name: p.Profile.Name, Version: p.Profile.Version, OpenCL: &needs}
	if p.System != nil {
		build := *p.System
		if app := p.Machine.App; app == nil || app.Python == nil {
			build.URL, build.Format = "", "" // With no Python to compare a wheel with, its system is all that counts.
		}
		m.Artifacts = []manifest.Artifact{build}
	}
	return m
}

// BuildKernels builds the software's own kernels, if it names any, on the best device and on the one that it takes.
// The results go into its Machine.
func (p Program) BuildKernels(ctx context.Context, options kernels.Options) error {
	if len(p.Profile.OpenCL.Kernels) == 0 {
		return nil
	}
	_, err := kernels.Resolve(ctx, p.Machine, options, func() (*resolver.Plan, error) {
		return resolver.Fit(p.Machine, p.Needs(), "", p.Launch == nil), nil
	})
	if taken := judgeProgram(p).Device; err == nil && taken != "" {
		_, err = kernels.Resolve(ctx, p.Machine, options, func() (*resolver.Plan, error) { return resolver.Fit(p.Machine, p.Needs(), taken, false), nil })
	}
	return err
}

// LooksReady reports whether the software is predicted to compute.
func (p Program) LooksReady() bool { return judgeProgram(p).Status == resolver.Ready }

// ImportWarning tells, before Python software is imported under its Launch, that it will find no device that fits.
// Software that is of use without OpenCL gets none.
func (p Program) ImportWarning() []manifest.Finding {
	if p.ignoresOff() {
		return p.launchWarnings()
	}
	if p.Profile.Software.Without != manifest.WithoutFails {
		return nil
	}
	verdict := judgeProgram(p)
	if verdict.Status == resolver.Ready || verdict.Status == resolver.Unknown {
		return nil
	}
	warning, rest := verdict.Findings[0], verdict.Findings[1:]
	if i := slices.IndexFunc(rest, manifest.Finding.IsError); i >= 0 {
		warning.Code, warning.Summary = rest[i].Code, warning.Summary+" "+rest[i].Summary
	}
	return manifest.AsWarnings([]manifest.Finding{warning})
}

// ignoresOff reports whether the program's launch switches OpenCL off, and yet the program will find the devices.
func (p Program) ignoresOff() bool {
	return p.Launch != nil && p.Choice == resolver.ChoiceNone && !p.Launch.HidesFrom(p.Software) &&
		!slices.ContainsFunc(p.Profile.Software.Off, func(off manifest.OffSwitch) bool { return off.Variable != "" && off.Value != "" })
}

// launchWarnings returns the launch's findings, as this program's unless they are a plugin's.
func (p Program) launchWarnings() []manifest.Finding {
	found := slices.Clone(p.Launch.Findings)
	for i := range found {
		found[i].Plugin = cmp.Or(found[i].Plugin, p.Profile.Name)
	}
	return found
}
