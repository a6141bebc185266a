package inspect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
)

// Compare returns the ways in which an artifact's files contradict its manifest.
func Compare(s *Summary, m *manifest.Manifest, a *manifest.Artifact) []manifest.Finding {
	r := &report{Summary: s, m: m, a: a}
	r.checkFiles()
	programs := s.For(a.OS, a.Arch)
	r.checkSystem(programs)
	needs := NeedsOf(programs)
	r.checkLoader(needs, len(programs) > 0, manifest.SeverityError)
	r.checkBundledLoader(needs)
	r.checkGlibc(needs, manifest.SeverityError)
	r.checkLibstdcxx(needs, manifest.SeverityError)
	r.checkCPU(needs, manifest.SeverityError)
	r.checkLibrarySearch(needs)
	// In an artifact for several systems, these keys would rule out all but Linux.
	systems, _ := Systems(programs)
	if needs.Glibc != nil && a.Glibc.IsZero() && len(systems) == 1 {
		r.add(manifest.SeverityWarning, "states no glibc, but %s", glibcNeed(needs.Glibc)).
			at("glibc").fix(`add glibc: ">=%s" to the artifact`, GlibcRelease(needs.Glibc))
	}
	if needs.NeedsLibstdcxxKey() && a.Libstdcxx.IsZero() && len(systems) == 1 {
		r.add(manifest.SeverityWarning, "states no libstdcxx, but %s", libstdcxxNeed(needs.GlibCXX)).
			at("libstdcxx").fix(`add libstdcxx: ">=%s" to the artifact`, needs.GlibCXX.Libstdcxx().Version)
	}
	for _, link := range needs.Outside {
		if link.Standard() {
			continue
		}
		severity := manifest.SeverityWarning
		if len(m.Requires) > 0 {
			severity = manifest.SeverityNote // A dependency may well ship it.
		}
		r.add(severity, "does not ship %s, which %s needs and which is not a standard library", link.Library, link.From.Path).
			fix("ship the library, link it statically, or require a package that has it")
	}
	return r.findings
}

// checkFiles looks for the folders and files that the manifest names, and reports damaged programs.
func (r *report) checkFiles() {
	for _, list := range []struct {
		key     string
		folders []string
	}{{"bin", r.a.Paths.Bin}, {"lib", r.a.Paths.Lib}, {"python", r.a.Paths.Python}} {
		for i, folder := range list.folders {
			if !r.has(folder, true) {
				r.add(manifest.SeverityError, "has no folder %s, which paths.%s names", folder, list.key).
					at("paths", list.key, strconv.Itoa(i)).fix("name the folder from the archive's root, with any top-level folder")
			}
		}
	}
	if provides := r.m.Provides; provides != nil {
		for _, named := range [][2]string{{"icd", provides.ICD}, {"loader", provides.Loader}} {
			if key, file := named[0], named[1]; file != "" && !r.has(file, false) {
				r.add(manifest.SeverityError, "has no file %s, which provides.%s names", file, key).atTop("provides", key)
			}
		}
	}
	for _, file := range r.damaged {
		r.add(manifest.SeverityWarning, "holds %s, which starts like a program, but %v", file.path, file.cause)
	}
}

func (r *report) checkSystem(native []*Program) {
	if len(r.Programs) == 0 {
		return
	}
	sameOS := r.For(r.a.OS, "")
	switch systems, archs := Systems(native); {
	case len(sameOS) == 0:
		p := r.Programs[0]
		r.add(manifest.SeverityError, "says os: %s, but has no program for it: %s is built for %s", r.a.OS, p.Path, p.system()).
			at("os").fix("write os: %s, or publish the right file", p.OS)
	case len(native) == 0:
		p := sameOS[0]
		r.add(manifest.SeverityError, "says arch: %s, but has no program for it: %s is built for %s", r.a.Arch, p.Path, p.system()).
			at("arch").fix("write arch: %s, or publish the right file", p.Arch[0])
	case r.a.OS == "" && len(systems) == 1:
		r.add(manifest.SeverityWarning, "is offered to every system, but its programs are all for %s, such as %s", systems[0], native[0].Path).
			fix("add os: %s to the artifact", systems[0])
	case r.a.Arch == "" && len(archs) == 1 && len(systems) == 1:
		r.add(manifest.SeverityWarning, "is offered to every architecture, but its programs are all for %s, such as %s", archs[0], native[0].Path).
			fix("add arch: %s to the artifact", archs[0])
	}
}

// checkLoader holds the opencl block against the imports. Its findings have the given severity at most.
func (r *report) checkLoader(needs Needs, hasPrograms bool, severity manifest.Severity) {
	declared, p := r.m.NeedsOf(r.a), needs.Loader
	switch {
	case declared == nil:
		// With a loader of its own a build starts anywhere, and a driver package's tools may link one.
		if p == nil || r.m.Provides != nil {
			return
		}
		claim := "has no opencl block"
		if r.a.OpenCL != nil || r.m.OpenCL != nil {
			claim = "says opencl: none"
		}
		r.add(severity, "%s, but %s links %s and does not load without OpenCL", claim, p.Path, cmp.Or(p.OpenCLLibrary, p.APISymbol)).
			at("opencl").fix(`write opencl: {loader: ">=%s"}, or build it without OpenCL`, p.API)
	case declared.Loader.Bundled && p != nil:
		r.add(severity, "says loader: bundled, but does not ship %s, which %s needs", cmp.Or(p.OpenCLLibrary, "a loader"), p.Path).
			atLoader().fix(`ship the loader, or write loader: ">=%s"`, p.API)
	case declared.Loader.Bundled && needs.Bundled == nil && needs.OpenCL == nil:
		if hasPrograms {
			severity = manifest.SeverityWarning // One that is linked in statically need not show.
		}
		r.add(severity, "says loader: bundled, but none of its files exports OpenCL's functions").
			atLoader().fix("ship the loader, unless it is linked in statically")
	case p == nil:
	case declared.Loader.Level.IsZero():
		if p.API.Compare(universalLevel) > 0 {
			r.add(severity, "states no loader, but %s", apiNeed(p)).atLoader().fix(`add loader: ">=%s" to its opencl block`, p.API)
		}
	case understates(declared.Loader.Level, p.API):
		r.add(severity, "says loader: %s, but %s", declared.Loader.Level, apiNeed(p)).atLoader().fix(`write loader: ">=%s"`, p.API)
	}
}

func understates(declared manifest.Range, needed manifest.APIVersion) bool {
	oldest := declared.OldestAPI()
	return !oldest.IsZero() && oldest.Compare(needed) < 0
}

// checkBundledLoader finds functions that the artifact's own loader lacks.
func (r *report) checkBundledLoader(needs Needs) {
	for _, link := range needs.Inside {
		if link.Library != link.From.OpenCLLibrary || len(link.To.Exports) == 0 {
			continue
		}
		for _, symbol := range link.From.Imports {
			if !slices.Contains(link.To.Exports, symbol) {
				r.add(manifest.SeverityError, "ships the loader %s without %s, which %s imports", link.To.Path, symbol, link.From.Path).
					atLoader().fix("ship a loader for OpenCL %s or later", link.From.API)
				return
			}
		}
	}
}

func (r *report) checkGlibc(needs Needs, severity manifest.Severity) {
	if needs.Glibc == nil || r.a.Glibc.IsZero() {
		return
	}
	const lastPlausibleMinor = 200
	floor := append(manifest.VersionNumbers(needs.Glibc.Glibc.Version), 0, 0)
	for minor := range min(floor[1], lastPlausibleMinor) {
		if r.a.Glibc.Contains(semver.New(2, uint64(minor), 0, "", "")) {
			r.add(severity, "says glibc: %s, but %s", r.a.Glibc, glibcNeed(needs.Glibc)).
				at("glibc").fix(`write glibc: ">=%s", or build on an older system`, GlibcRelease(needs.Glibc))
			return
		}
	}
}

// checkLibrarySearch finds shipped libraries that the linker would miss. They are only warnings, as a host may load
// them by path first. Wheels and conda packages have their own ways.
func (r *report) checkLibrarySearch(needs Needs) {
	if len(r.a.Conda) > 0 || r.a.Packing() == manifest.FormatWheel {
		return
	}
	for _, link := range r.OffPath(needs, r.a.Paths.Lib) {
		r.add(manifest.SeverityWarning, "ships %s, but %s will not find it as %s in paths.lib or on a run path", link.To.Path, link.From.Path, link.Library).
			at("paths", "lib").fix("list the library's folder in paths.lib, with a file or link of that name in it")
	}
}

// GlibcRelease returns the glibc release that a program needs, as major.minor.
func GlibcRelease(p *Program) string {
	parts := strings.Split(p.Glibc.Version, ".")
	return strings.Join(parts[:min(2, len(parts))], ".")
}

func apiNeed(p *Program) string {
	return p.Path + " imports " + p.APISymbol + ", which needs a loader for OpenCL " + p.API.String()
}

func glibcNeed(p *Program) string {
	return p.Path + " imports " + p.Glibc.Symbol + ", which needs glibc " + p.Glibc.Version
}
