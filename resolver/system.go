package resolver

import (
	"cmp"
	"fmt"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// grade says how well something suits the machine, best first.
type grade int

const (
	suits grade = iota
	// assumed means that a fact is unreported but likely to be fine, so the build is chosen with a warning.
	assumed
	doubtful
	refused
	// foreign marks a build for another system, which is not worth a mention while another build fits.
	foreign
)

// check is a grade with its reason, as a clause to follow the build's name, and perhaps a remedy.
type check struct {
	grade grade
	text  string
	fix   string
}

// and returns the worse of two checks.
func (c check) and(other check) check {
	if other.grade > c.grade {
		return other
	}
	return c
}

const (
	fixSystem = "say which system the machine has, with --os and --arch"
	fixProbe  = "run `clresolve probe --json` on that machine, and pass its output to --machine"
	fixApp    = "name the application's Python environment with --app DIR"
)

// checkSystem compares an artifact with all of the machine but its OpenCL.
func (j *judge) checkSystem(a *manifest.Artifact) check {
	if a == nil {
		return check{}
	}
	os, arch := a.OS, a.Arch
	if !a.Glibc.IsZero() || !a.Libstdcxx.IsZero() {
		os = cmp.Or(os, "linux")
	}
	if a.CPU != "" {
		arch = cmp.Or(arch, "amd64")
	}
	result := checkPlatform(j.machine, os, arch)
	if result.grade == foreign {
		return result
	}
	if !a.Glibc.IsZero() {
		text := a.Glibc.String()
		if _, ok := j.glibc[text]; !ok {
			j.glibc[text] = checkGlibc(j.machine, a.Glibc.Words(), a.Glibc.Contains)
		}
		result = result.and(j.glibc[text])
	}
	result = result.and(checkCPU(j.machine, a.CPU))
	if os == "linux" {
		result = result.and(checkLibstdcxx(j.machine, a))
	}
	// A wheel was matched with its Python when it was installed, so a launch need not know the application.
	if a.Packing() == manifest.FormatWheel && (!j.installed || pythonOf(j.machine) != nil) {
		result = result.and(checkWheel(j.machine, a.FileName()))
	}
	return result
}

func checkPlatform(m *platforms.Machine, os, arch string) check {
	switch {
	case os != "" && m.OS != "" && os != m.OS, arch != "" && m.Arch != "" && arch != m.Arch:
		return check{grade: foreign, text: "is built for " + systemName(os, arch)}
	case os != "" && m.OS == "":
		return check{doubtful, "is built for " + systemName(os, arch) + ", and the facts do not say which system this is", fixSystem}
	case arch != "" && m.Arch == "":
		return check{doubtful, "is built for " + systemName(os, arch) + ", and the facts do not say which architecture this is", fixSystem}
	}
	return check{}
}

func systemName(os, arch string) string {
	if os != "" && arch != "" {
		return os + "/" + arch
	}
	return cmp.Or(os, arch, "this system")
}

func checkGlibc(m *platforms.Machine, words string, admits func(*semver.Version) bool) check {
	switch version := releaseOf(m.System.Glibc); {
	case version != nil && admits(version):
		return check{}
	case version != nil:
		return check{grade: refused, text: fmt.Sprintf("needs glibc %s, and this system has %s", words, m.System.Glibc)}
	case usesMusl(m):
		return check{grade: refused, text: fmt.Sprintf("needs glibc %s, and this system has musl instead", words)}
	}
	return unreported(m, fmt.Sprintf("needs glibc %s, and the facts do not say which this system has", words))
}

// checkCPU compares a build with the processor's level. It never assumes a level: a wrong guess would end in an illegal
// instruction.
func checkCPU(m *platforms.Machine, needed manifest.CPULevel) check {
	switch have := m.System.CPU; {
	case needed <= max(have, manifest.CPUv1):
		return check{}
	case have == "":
		return check{doubtful, fmt.Sprintf("needs an %s processor, and the facts do not say which this machine has", needed), fixProbe}
	default:
		return check{refused, fmt.Sprintf("needs an %s processor, and this one is %s", needed, have), "ask the plugin's author for a build for " + string(have)}
	}
}

func checkLibstdcxx(m *platforms.Machine, a *manifest.Artifact) check {
	if a.Libstdcxx.IsZero() {
		return check{}
	}
	wanted := "needs libstdc++ with GLIBCXX " + a.Libstdcxx.Words()
	onlyPrograms := len(a.Paths.Bin) > 0 && len(a.Paths.Lib)+len(a.Paths.Python) == 0
	have, ofApp := m.Libstdcxx(!onlyPrograms)
	switch version, _ := semver.NewVersion(have); {
	case have == platforms.NoLibstdcxx:
		return check{refused, wanted + ", and this system has none", "install the system's libstdc++ package"}
	case version == nil:
		return unreported(m, wanted+", and the facts do not say which this system has")
	case a.Libstdcxx.Contains(version):
		return check{}
	case ofApp:
		return check{refused, wanted + ", and the application's own copy has " + have, "update the application's libstdc++; in conda that is the package libstdcxx"}
	}
	return check{refused, wanted + ", and this system has " + have,
		"use a newer system, or ask the plugin's author for a build that ships its libstdc++"}
}

// unreported grades a missing fact: assumed for clinfo's output, which never has it, and otherwise doubtful.
func unreported(m *platforms.Machine, text string) check {
	if m.Source == platforms.SourceClinfo {
		return check{assumed, text, fixProbe}
	}
	return check{grade: doubtful, text: text}
}

func usesMusl(m *platforms.Machine) bool { return m.System.Glibc == "" && m.System.Distro == "alpine" }

// releaseOf returns the first two numbers of a system's version, or nil.
func releaseOf(text string) *semver.Version {
	numbers := manifest.VersionNumbers(text)
	if numbers == nil {
		return nil
	}
	numbers = append(numbers, 0)
	return semver.New(uint64(numbers[0]), uint64(numbers[1]), 0, "", "")
}

// commonLoaderLevel is what a loader of unknown age is assumed to offer. Apple's framework stops there.
var commonLoaderLevel = manifest.APIVersion{Major: 1, Minor: 2}

// checkLoader says whether a build could reach a device through a loader.
func (j *judge) checkLoader(need manifest.LoaderNeed, d *platforms.Device) check {
	level := j.machine.Loader.API
	switch {
	case need.Bundled:
		return check{}
	case j.machine.App.Stuck() && !j.machine.Loader.Absent():
		return check{grade: refused, text: "needs an OpenCL loader that its programs can use, and they find none"}
	case j.machine.Source == platforms.SourceClinfo && j.machine.Loader.Outcome.State == platforms.StateCrashed:
		return check{grade: refused, text: "would crash as clinfo did"}
	case j.machine.Loader.Absent() && j.runtime.providesLoader(j.machine, d):
		level = j.runtime.manifest.Provides.Version
	case j.machine.Loader.Absent() && !j.machine.Loader.LentAPI.IsZero():
		level = j.machine.Loader.LentAPI
	case j.machine.Loader.Absent():
		return check{grade: refused, text: "needs an OpenCL loader, and this machine has none that works"}
	}
	switch wanted := "needs a loader for OpenCL " + need.Level.Words(); {
	case need.Level.IsZero():
	case level.IsZero():
		result := unreported(j.machine, wanted+", and the facts do not say how new this machine's is")
		if !need.Level.ContainsAPI(commonLoaderLevel) {
			result.grade = doubtful
		}
		return result
	case !need.Level.ContainsAPI(level):
		return check{grade: refused, text: wanted + ", and this one is for " + level.String()}
	}
	return check{}
}
