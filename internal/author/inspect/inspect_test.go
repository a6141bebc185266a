package inspect

import (
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/testdata/binaries"
	"github.com/clresolve/clresolve/testdata/rig"
)

// buildTrees returns unpacked artifacts by name.
func buildTrees(t *testing.T) map[string]*Summary {
	root, loader := t.TempDir(), binaries.Loader(t)
	in := func(file string) string { return filepath.Join(root, file) }
	binaries.Library(t, in("cl21/lib/libp.so"), binaries.Calling("clCloneKernel"), loader)
	binaries.Library(t, in("cl12/lib/libp.so"), binaries.Calling("clCreateImage"), loader)
	binaries.Library(t, in("weak/libp.so"), "#pragma weak clCreatePipe\n"+binaries.Calling("clFinish", "clCreatePipe"), loader)
	binaries.Library(t, in("glibc/libp.so"), binaries.Calling("gettid")) // New in glibc 2.30.
	binaries.Library(t, in("plain/libp.so"), binaries.Calling())

	fft := binaries.Library(t, in("shipped/lib/libfft.so.3"), binaries.Defining("fft"))
	binaries.Library(t, in("shipped/libp.so"), binaries.Calling("fft"), fft)
	binaries.Library(t, in("unshipped/libp.so"), binaries.Calling("fft"), fft)
	binaries.Library(t, in("runpath/libp.so"), binaries.Calling("fft"), fft, "-Wl,-rpath,"+filepath.Dir(fft))
	binaries.Library(t, in("linked/lib/libfft.so.3.1"), binaries.Defining("fft"))
	binaries.Library(t, in("linked/libp.so"), binaries.Calling("fft"), fft, "-Wl,-rpath,$ORIGIN/lib")
	if err := os.Symlink("libfft.so.3.1", in("linked/lib/libfft.so.3")); err != nil {
		t.Fatal(err)
	}
	for tree, function := range map[string]string{"bundled": "clCloneKernel", "oldbundled": "clCreatePipe"} {
		own := binaries.Library(t, in(tree+"/libOpenCL.so.1"), binaries.Defining("clGetPlatformIDs", "clCloneKernel"))
		binaries.Library(t, in(tree+"/libp.so"), binaries.Calling("clGetPlatformIDs", function), own, "-Wl,-rpath,$ORIGIN")
	}
	renamed := binaries.Library(t, filepath.Join(t.TempDir(), "libOpenCL-0a1b.so.1"), binaries.Defining("clFinish"))
	binaries.Library(t, in("renamed/libp.so"), binaries.Calling("clFinish"), renamed)
	binaries.Patch(t, binaries.Library(t, in("arm/libp.so"), binaries.Calling()), binaries.ELFMachine, byte(elf.EM_AARCH64))
	dll := binaries.DLL(t, in("both/p.dll"), binaries.Calling("clCloneKernel"), binaries.ImportLibrary(t, "OpenCL.dll", false, "clCloneKernel"))
	binaries.Library(t, in("both/libp.so"), binaries.Calling())
	data, _ := os.ReadFile(dll)
	rig.Write(t, in("windows/p.dll"), string(data))
	rig.Write(t, in("cut/p.dll"), string(data[:2000]))
	rig.Write(t, in("data/site/distlib/t64.exe"), string(data))
	rig.Write(t, in("data/kernel.cl"), "kernel void k() {}\n")

	trees := map[string]*Summary{}
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		summary, err := Tree(in(entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		trees[entry.Name()] = summary
	}
	return trees
}

// parse reads a manifest whose line 4 is top and whose artifact's own keys are on line 9.
func parse(t *testing.T, top, keys string) *manifest.Manifest {
	t.Helper()
	text := fmt.Sprintf("schema: 1\nname: p\nversion: 1.0.0\n%s\nartifacts:\n- {id: a,\n  url: p.zip,\n  sha256: %s,\n  %s}\n",
		top, strings.Repeat("ab", 32), cmp.Or(keys, "size: 1"))
	m, err := manifest.Parse([]byte(text), filepath.Join(t.TempDir(), "clresolve.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// expect wants no finding for "", or else just one, given as "severity:line: words in its summary".
func expect(t *testing.T, findings []manifest.Finding, want string) {
	t.Helper()
	if want == "" && len(findings) == 0 {
		return
	}
	place, words, _ := strings.Cut(want, ": ")
	if len(findings) != 1 || fmt.Sprintf("%s:%d", findings[0].Severity, findings[0].Line) != place ||
		!strings.Contains(findings[0].Summary, words) || findings[0].Code != manifest.CodeArtifactMismatch {
		t.Errorf("got %+v, want %q", findings, want)
	}
}

const linux = "os: linux, arch: amd64, glibc: '2.31', "

func TestRealBuilds(t *testing.T) {
	trees := buildTrees(t)
	t.Run("Compare", func(t *testing.T) { testCompare(t, trees) })
	t.Run("Loadable", func(t *testing.T) { testLoadable(t, trees) })
}

func testCompare(t *testing.T, trees map[string]*Summary) {
	for _, c := range []struct{ name, tree, top, keys, want string }{
		{"honest", "cl21", "opencl: {loader: '2.1'}", linux + "paths: {lib: [lib]}", ""},
		{"overstated loader", "cl12", "opencl: {loader: '3.0'}", linux, ""},
		{"understated loader", "cl21", "opencl: {loader: '1.2'}", linux, "error:4: clCloneKernel"},
		{"understated in the artifact", "cl21", "opencl: {loader: '3.0'}", linux + "opencl: {loader: '2.0'}", "error:9: clCloneKernel"},
		{"undeclared above 1.2", "cl21", "opencl: {}", linux, "error:6: states no loader"},
		{"undeclared at 1.2", "cl12", "opencl: {}", linux, ""},
		{"weak import", "weak", "opencl: {}", linux, ""},
		{"linked under none", "cl12", "opencl: {}", linux + "opencl: none", "error:9: opencl: none, but lib/libp.so links libOpenCL.so.1"},
		{"linked with no block", "cl12", "", linux, "error:6: has no opencl block"},
		{"may load OpenCL at run time", "plain", "opencl: {loader: '3.0'}", linux, ""},
		{"bundled", "bundled", "opencl: {loader: bundled}", linux, ""},
		{"bundled but absent", "cl12", "opencl: {loader: bundled}", linux, "error:4: does not ship libOpenCL.so.1"},
		{"bundled but too old", "oldbundled", "opencl: {loader: bundled}", linux, "error:4: without clCreatePipe"},
		{"perhaps bundled statically", "plain", "opencl: {loader: bundled}", linux, "warning:4: none of its files"},
		{"understated glibc", "glibc", "", "os: linux, arch: amd64, glibc: '2.29'", "error:9: gettid"},
		{"exact glibc", "glibc", "", "os: linux, arch: amd64, glibc: '2.30'", ""},
		{"no glibc", "glibc", "", "os: linux, arch: amd64", "warning:6: glibc 2.30"},
		{"wrong os", "windows", "", linux, "error:9: windows/amd64"},
		{"wrong arch", "arm", "", linux, "error:9: linux/arm64"},
		{"foreign beside native", "both", "", linux, ""},
		{"several systems", "both", "opencl: {loader: '2.1'}", "glibc: '2.31'", ""},
		{"one system offered to all", "windows", "opencl: {loader: '2.1'}", "", "warning:6: all for windows"},
		{"absent folder", "plain", "", linux + "paths: {bin: [libp.so]}", "error:9: no folder libp.so"},
		{"absent driver", "plain", "provides: {icd: libx.so, version: '3.0', device: cpu}", linux, "error:4: no file libx.so"},
		{"unshipped library", "unshipped", "", linux, "warning:6: libfft.so.3"},
		{"library of a dependency", "unshipped", "requires: {fft: '*'}", linux, "note:6: libfft.so.3"},
		{"shipped library", "shipped", "", linux + "paths: {lib: [lib]}", ""},
		{"shipped as a link", "linked", "", linux, ""},
		{"shipped off the path", "shipped", "", linux, "warning:6: will not find it"},
		{"cut short", "cut", "", linux, "warning:6: cut short"},
		{"no programs", "data", "opencl: {}", linux, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := parse(t, c.top, c.keys)
			expect(t, Compare(trees[c.tree], m, &m.Artifacts[0]), c.want)
		})
	}
}

func testLoadable(t *testing.T, trees map[string]*Summary) {
	machine := func(goos string, major, minor int) *platforms.Machine {
		m := &platforms.Machine{OS: goos, Arch: "amd64", System: platforms.System{Glibc: "2.28"}}
		m.Loader.API = manifest.APIVersion{Major: major, Minor: minor}
		return m
	}
	old, recent, unknown, bare := machine("linux", 1, 2), machine("linux", 3, 0), machine("linux", 0, 0), machine("linux", 0, 0)
	bare.Loader.Outcome.State = platforms.StateMissing
	nothing, everything := func(string) bool { return false }, func(string) bool { return true }
	for _, c := range []struct {
		name, tree, top, keys string
		machine               *platforms.Machine
		provided              func(string) bool
		want                  string
	}{
		{"loads", "cl21", "opencl: {loader: '2.1'}", "", recent, nothing, ""},
		{"loader too old", "cl21", "opencl: {loader: '1.2'}", "", old, nothing, "error:4: clCloneKernel"},
		{"understated but fine here", "cl21", "opencl: {loader: '1.2'}", "", recent, nothing, "warning:4: clCloneKernel"},
		{"loader unknown", "cl21", "opencl: {loader: '2.1'}", "", unknown, nil, ""},
		{"no loader", "cl12", "", "opencl: none", bare, nothing, "error:9: libOpenCL.so.1"},
		{"loader from a dependency", "cl12", "opencl: {}", "", bare, everything, ""},
		{"renamed loader left behind", "renamed", "opencl: {}", "", recent, nothing, "error:6: libOpenCL-0a1b.so.1"},
		{"own loader", "bundled", "opencl: {loader: bundled}", "", bare, nothing, ""},
		{"weak import with a version", "weak", "opencl: {}", "", old, nothing, "warning:6: OPENCL_2.0"},
		{"glibc too old", "glibc", "", "", recent, nothing, "error:6: gettid"},
		{"glibc unknown", "glibc", "", "", &platforms.Machine{}, nil, ""},
		{"wrong os", "windows", "", "", recent, nothing, "error:6: windows/amd64"},
		{"wrong arch", "arm", "", "", recent, nothing, "error:6: linux/arm64"},
		{"only native programs count", "both", "", "", bare, nothing, ""},
		{"an old loader on Windows", "both", "opencl: {}", "", machine("windows", 1, 2), nothing, "error:6: clCloneKernel"},
		{"library missing", "unshipped", "", "", recent, nothing, "error:6: libfft.so.3"},
		{"library unknown", "unshipped", "", "", recent, nil, "warning:6: libfft.so.3"},
		{"library provided", "unshipped", "", "", recent, everything, ""},
		{"library on an absolute run path", "runpath", "", "", recent, nothing, ""},
		{"absent folder", "data", "", "paths: {python: [src]}", recent, nil, "error:9: no folder src"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := parse(t, c.top, c.keys)
			expect(t, Loadable(trees[c.tree], m, &m.Artifacts[0], c.machine, c.provided), c.want)
		})
	}
}

func BenchmarkTreeOf2000DataFiles(b *testing.B) {
	dir := b.TempDir()
	for i := range 2000 {
		rig.Write(b, filepath.Join(dir, fmt.Sprint(i%20), fmt.Sprint(i)), strings.Repeat("x", 10_000))
	}
	for b.Loop() {
		if _, err := Tree(dir); err != nil {
			b.Fatal(err)
		}
	}
}
