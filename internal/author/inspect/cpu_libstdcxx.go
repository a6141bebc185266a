package inspect

import (
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// commonLibstdcxx is the newest GLIBCXX version that a manifest need not state: manylinux2014 wheels may assume it.
const commonLibstdcxx = "3.4.19"

// higherCPU passes over a library under glibc-hwcaps, which the linker takes only on a processor that can run it.
func higherCPU(best, p *Program) *Program {
	if p.CPU != "" && !strings.Contains(p.Path, "glibc-hwcaps/") && (best == nil || p.CPU > best.CPU) {
		return p
	}
	return best
}

// NeedsLibstdcxxKey reports whether a manifest for these programs should have the key libstdcxx.
func (n Needs) NeedsLibstdcxxKey() bool {
	return n.GlibCXX != nil && n.GlibCXX.Libstdcxx().Exceeds(commonLibstdcxx)
}

// checkCPU holds the cpu key against the programs' marks. An absent key is a warning at most.
func (r *report) checkCPU(needs Needs, severity manifest.Severity) {
	switch p := needs.CPU; {
	case p == nil || p.CPU <= r.a.CPU:
	case r.a.CPU == "":
		r.add(manifest.SeverityWarning, "states no cpu, but %s", cpuNeed(p)).at("cpu").fix("add cpu: %s to the artifact", p.CPU)
	default:
		r.add(severity, "says cpu: %s, but %s", r.a.CPU, cpuNeed(p)).at("cpu").fix("write cpu: %s, or build for a lower level", p.CPU)
	}
}

// checkLibstdcxx holds the libstdcxx key, if there is one, against the imports.
func (r *report) checkLibstdcxx(needs Needs, severity manifest.Severity) {
	if needs.GlibCXX == nil || r.a.Libstdcxx.IsZero() {
		return
	}
	const lastPlausiblePatch = 200
	floor := needs.GlibCXX.Libstdcxx().Version
	for patch := range min(append(manifest.VersionNumbers(floor), 0, 0)[2], lastPlausiblePatch) {
		if r.a.Libstdcxx.Contains(semver.New(3, 4, uint64(patch), "", "")) {
			r.add(severity, "says libstdcxx: %s, but %s", r.a.Libstdcxx, libstdcxxNeed(needs.GlibCXX)).
				at("libstdcxx").fix(`write libstdcxx: ">=%s", or build with an older compiler`, floor)
			return
		}
	}
}

// checkCPUAndLibstdcxx refuses programs that this processor or this libstdc++ would not load.
func (r *report) checkCPUAndLibstdcxx(needs Needs, programs []*Program, machine *platforms.Machine) {
	if p, have := needs.CPU, machine.System.CPU; p != nil && have != "" && p.CPU > have {
		r.add(manifest.SeverityError, "cannot load here: %s, and this one is %s", cpuNeed(p), have).
			at("cpu").fix("ask the plugin's author for a build for %s", have)
	} else {
		r.checkCPU(needs, manifest.SeverityWarning)
	}
	if needs.GlibCXX == nil {
		return
	}
	for _, p := range programs {
		have, ofApp := machine.Libstdcxx(!p.Executable)
		if !p.Libstdcxx().Exceeds(have) {
			continue
		}
		holder, fix := "this system's", "ask the plugin's author for a build made with an older compiler, or one that ships its libstdc++"
		if ofApp {
			holder, fix = "the application's own", "update the application's libstdc++; in conda that is the package libstdcxx"
		}
		r.add(errorIf(!anyFolderHas(r.runPaths(p), "libstdc++.so.6")), "cannot load here: %s, and %s stops at %s", libstdcxxNeed(p), holder, have).
			at("libstdcxx").fix("%s", fix)
		return
	}
	r.checkLibstdcxx(needs, manifest.SeverityWarning)
}

func cpuNeed(p *Program) string { return p.Path + " is built for an " + string(p.CPU) + " processor" }

func libstdcxxNeed(p *Program) string {
	floor := p.Libstdcxx()
	return p.Path + " imports " + floor.Symbol + ", which needs libstdc++ with GLIBCXX_" + floor.Version
}
