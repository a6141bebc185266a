package inspect

import (
	"cmp"
	"path"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Loadable returns the reasons why an artifact's programs would not load on a machine. Only what is certain is
// an error; where the manifest is wrong but this machine does not suffer, the finding is a warning.
//
// alsoProvided reports whether a dependency, the application or the system has a library, given its file name.
// Nil means that this cannot be known, as for a machine other than this one.
func Loadable(s *Summary, m *manifest.Manifest, a *manifest.Artifact, machine *platforms.Machine, alsoProvided func(soname string) bool) []manifest.Finding {
	if machine == nil {
		machine = &platforms.Machine{}
	}
	r := &report{Summary: s, m: m, a: a}
	r.checkFiles()
	goos, arch := cmp.Or(machine.OS, a.OS), cmp.Or(machine.Arch, a.Arch)
	programs := s.For(goos, arch)
	if len(programs) == 0 && len(s.Programs) > 0 {
		r.refuseSystem(goos, arch)
		return r.findings
	}
	needs := NeedsOf(programs)
	if !r.loaderFails(needs, programs, machine.Loader, alsoProvided) {
		r.checkLoader(needs, len(programs) > 0, manifest.SeverityWarning)
	}
	r.checkBundledLoader(needs)
	if p := needs.Glibc; p != nil && p.Glibc.Exceeds(machine.System.Glibc) {
		r.add(manifest.SeverityError, "cannot load here: %s, and this machine has glibc %s", glibcNeed(p), machine.System.Glibc).
			at("glibc").fix("ask the plugin's author for a build made on an older system")
	} else {
		r.checkGlibc(needs, manifest.SeverityWarning)
	}
	r.checkCPUAndLibstdcxx(needs, programs, machine)
	for _, link := range needs.Outside {
		r.checkLibrary(link, alsoProvided)
	}
	return r.findings
}

func (r *report) refuseSystem(goos, arch string) {
	p, key, sameOS := r.Programs[0], "os", r.For(goos, "")
	if len(sameOS) > 0 {
		p, key = sameOS[0], "arch"
	}
	// Windows and macOS run executables for some other CPUs, though they load no such library into a native host.
	emulated := slices.ContainsFunc(sameOS, func(p *Program) bool {
		return p.Executable && (goos == "windows" && slices.Contains(p.Arch, "386") ||
			(goos == "windows" || goos == "darwin") && arch == "arm64" && slices.Contains(p.Arch, "amd64"))
	})
	r.add(errorIf(!emulated), "has no program for %s: %s is built for %s", path.Join(goos, arch), p.Path, p.system()).
		at(key).fix("ask the plugin's author to correct the artifact's os and arch")
}

// loaderFails reports whether the machine's loader is absent or too old, and adds a finding if so.
func (r *report) loaderFails(needs Needs, programs []*Program, loader platforms.Loader, alsoProvided func(string) bool) bool {
	p := needs.Loader
	if p == nil || r.m.Provides != nil {
		return false
	}
	// A program that names no loader may get its functions from a library that is unknown here.
	named := p.OpenCLLibrary != ""
	switch {
	case loader.Outcome.State == platforms.StateMissing:
		if named && r.provided(Link{From: p, Library: p.OpenCLLibrary}, alsoProvided) {
			return false
		}
		r.add(errorIf(named), "cannot load here: %s links %s, and this machine has no OpenCL loader", p.Path, cmp.Or(p.OpenCLLibrary, p.APISymbol)).
			at("opencl").fix("install an OpenCL loader and driver: clresolve check says which")
		return true
	case loader.API.IsZero():
		return false
	case p.API.Compare(loader.API) > 0:
		// An executable starts outside the application, and so may get the system's newer loader.
		escapes := p.Executable && p.API.Compare(loader.SystemAPI) <= 0
		r.add(errorIf(!escapes), "cannot load here: %s, and the loader here stops at %s", apiNeed(p), loader.API).
			atLoader().fix("update the OpenCL loader, or ask the plugin's author for an OpenCL %s build", loader.API)
		return true
	}
	for _, p := range programs {
		if p.WeakAPI.Compare(loader.API) > 0 {
			r.add(manifest.SeverityWarning, "may not load here: %s asks for the symbol version OPENCL_%s, and the loader here stops at %s", p.Path, p.WeakAPI, loader.API).
				atLoader().fix("update the OpenCL loader")
			return true
		}
	}
	return false
}

func (r *report) checkLibrary(link Link, alsoProvided func(string) bool) {
	switch {
	case link.partOfSystem():
	case alsoProvided == nil:
		if !link.Standard() {
			r.add(manifest.SeverityWarning, "does not ship %s, which %s needs, and it is not known whether the machine has it", link.Library, link.From.Path).
				fix("make sure that %s is installed there", path.Base(link.Library))
		}
	case !r.provided(link, alsoProvided):
		// A driver has optional parts, and the test kernel is its proof.
		r.add(errorIf(r.m.Provides == nil), "cannot load here: %s needs %s, which it does not ship and this machine lacks", link.From.Path, link.Library).
			fix("install %s, or ask the plugin's author to ship it", path.Base(link.Library))
	}
}

// provided adds to alsoProvided what only the program knows: its run paths, and a library's absolute name.
func (r *report) provided(link Link, alsoProvided func(string) bool) bool {
	if alsoProvided == nil {
		return false
	}
	folders := r.runPaths(link.From)
	if path.IsAbs(link.Library) {
		folders = append(folders, path.Dir(link.Library))
	}
	return alsoProvided(path.Base(link.Library)) || anyFolderHas(folders, path.Base(link.Library))
}
