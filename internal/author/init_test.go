package author

import (
	"debug/macho"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/binaries"
	"github.com/clresolve/clresolve/testdata/rig"
)

// initClean runs Init, stores the manifest in dir, and wants Validate to find nothing in it.
func initClean(t *testing.T, dir string, options InitOptions) *manifest.Manifest {
	t.Helper()
	options.Dest, options.Client = filepath.Join(dir, locate.ManifestName), newClient(t)
	text, err := Init(t.Context(), options)
	m := parsed(t, dir, text, err)
	t.Logf("\n%s", text)
	rig.Write(t, options.Dest, string(text))
	equal(t, verdict(t, Options{Paths: []string{options.Dest}, Artifacts: true, Client: options.Client}), "")
	return m
}

func TestInitDescribesRealBuilds(t *testing.T) {
	dir, loader := t.TempDir(), binaries.Loader(t)
	var files []string
	pack := func(name string, fill func(in func(string) string)) {
		tree, file := t.TempDir(), filepath.Join(dir, "denoise_3d-1.4.0-"+name)
		fill(func(path string) string { return filepath.Join(tree, path) })
		binaries.Run(t, tree, "tar", "-caf", file, ".")
		files = append(files, file)
	}
	pack("cpu.tar.gz", func(in func(string) string) {
		binaries.Library(t, in("libdenoise.so"), binaries.Calling("gettid"))
	})
	pack("own.tar", func(in func(string) string) {
		own := binaries.Library(t, in("lib/private/libOpenCL.so.1"), binaries.Defining("clGetPlatformIDs"))
		binaries.Library(t, in("lib/libdenoise.so"), binaries.Calling("clGetPlatformIDs"), own)
	})
	pack("old.tar.gz", func(in func(string) string) {
		binaries.Library(t, in("lib/libdenoise.so"), binaries.Calling("clCreateImage"), loader)
		rig.Write(t, in("bin/denoise"), "#!/bin/sh\n")
	})
	pack("new.tar.gz", func(in func(string) string) {
		library := binaries.Library(t, in("denoise 1.4/lib64/libdenoise.so"), binaries.Calling("clCloneKernel")+binaries.Defining("denoise"), loader)
		binaries.Executable(t, in("denoise 1.4/bin/denoise"), binaries.Calling("denoise"), library)
		for _, file := range []string{"site/denoise/__init__.py", "site/denoise/filters/median.py", "tests/test_it.py"} {
			rig.Write(t, in("denoise 1.4/"+file), "\n")
		}
	})
	pack("win.tar.gz", func(in func(string) string) {
		binaries.DLL(t, in("bin/denoise.dll"), binaries.Calling("clFinish"), binaries.ImportLibrary(t, "OpenCL.dll", false, "clFinish"))
	})
	pack("mac.tar.gz", func(in func(string) string) {
		rig.Write(t, in("lib/libdenoise.dylib"), string(binaries.Fat(binaries.MachO{CPU: macho.CpuAmd64}, binaries.MachO{CPU: macho.CpuArm64})))
	})

	m := initClean(t, dir, InitOptions{Artifacts: append(files, files[0])})
	equal(t, m.Name+" "+m.Version.String(), "denoise-3d 1.4.0")
	var got []string
	for _, a := range m.Artifacts {
		loader := "none"
		if needs := m.NeedsOf(&a); needs != nil {
			loader = fmt.Sprintf("%s %t", needs.Loader.Level, needs.Loader.Bundled)
		}
		got = append(got, fmt.Sprintf("%s %s/%s %s %s %v", a.ID, a.OS, a.Arch, a.Glibc, loader, a.Paths))
	}
	equal(t, strings.Join(got, "\n"), `darwin darwin/ * * false {[] [lib] []}
linux-amd64-cl21 linux/amd64 >=2.34 >=2.1 false {[denoise 1.4/bin] [denoise 1.4/lib64] [denoise 1.4/site]}
linux-amd64-cl12 linux/amd64 * >=1.2 false {[bin] [lib] []}
linux-amd64-bundled linux/amd64 * * true {[] [lib lib/private] []}
windows-amd64-cl10 windows/amd64 * >=1.0 false {[bin] [bin] []}
linux-amd64-plain linux/amd64 >=2.30 none {[] [.] []}`)
}

func TestInitDescribesWheelsAndSingleFiles(t *testing.T) {
	dir, tree := t.TempDir(), t.TempDir()
	binaries.Library(t, filepath.Join(tree, "blur", "_core.abi3.so"), binaries.Calling("clSVMAlloc"), binaries.Loader(t))
	var wheels []string
	for _, python := range []string{"cp311", "cp312"} {
		wheels = append(wheels, filepath.Join(dir, "gpu_blur-2.0rc1-"+python+"-"+python+"-linux_x86_64.whl"))
		binaries.Run(t, tree, "python3", "-m", "zipfile", "--create", wheels[len(wheels)-1], "blur")
	}
	m := initClean(t, dir, InitOptions{Artifacts: wheels})
	a := m.Artifacts[1]
	equal(t, []any{m.Name, m.Version, a.ID, a.OpenCL.Loader.Level, a.Paths}, "[gpu-blur 2.0.0-rc.1 linux-amd64-cp312-cl20 >=2.0 {[] [] []}]")

	m = initClean(t, dir, InitOptions{Artifacts: []string{rig.File(t, "/usr/bin/clinfo")}})
	equal(t, []any{m.Name, m.Version, m.Artifacts[0].Paths}, "[clinfo 0.1.0 {[.] [] []}]")
	m = initClean(t, dir, InitOptions{Artifacts: []string{rig.File(t, "/usr/lib/*/libclblast.so.1")}, Version: "v1.5"})
	equal(t, []any{m.Name, m.Version, m.Artifacts[0].Paths}, "[clblast 1.5.0 {[] [.] []}]")
}

func TestInitQuotesFileNames(t *testing.T) {
	names := []string{"true", "1.5", "100% #1.cl", "a%20b.cl", "[é], {x} 'y'.cl", "&a !b @c.cl", "-"}
	if runtime.GOOS != "windows" {
		names = append(names, `a: "b" ?*.cl`, "two\nlines.cl")
	}
	for _, name := range names {
		dir := t.TempDir()
		file := rig.Write(t, filepath.Join(dir, name), name)
		equal(t, initClean(t, dir, InitOptions{Artifacts: []string{file}}).Artifacts[0].SHA256, digest(name))
		initClean(t, t.TempDir(), InitOptions{Artifacts: []string{file}, BaseURL: serve(t, dir)})
	}
}

func TestInitFromAURLKeepsNoCredentials(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, filepath.Join(dir, "k-1.0.cl"), "kernel")
	url := serve(t, dir) + "/k-1.0.cl"
	a := initClean(t, dir, InitOptions{Artifacts: []string{strings.Replace(url, "://", "://me:secret@", 1)}}).Artifacts[0]
	equal(t, []any{a.URL, a.SHA256, a.Size}, "["+url+"#credentials-not-stored "+digest("kernel")+" 6]")
}

func TestInitWithNoArtifactsStatesNeeds(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "My Plugin")
	m := initClean(t, dir, InitOptions{})
	equal(t, []any{m.Name, len(m.Artifacts), m.NeedsOf(nil)}, "[my-plugin 0 a working OpenCL device]")
}

func TestInitRefusals(t *testing.T) {
	dir := t.TempDir()
	file := func(name string) string { return rig.Write(t, filepath.Join(dir, name), name) }
	for words, options := range map[string]InitOptions{
		"cannot be read":   {Artifacts: []string{filepath.Join(dir, "absent.zip")}},
		"is not a file":    {Artifacts: []string{dir}},
		"does not unpack":  {Artifacts: []string{file("a.conda")}},
		"several versions": {Artifacts: []string{file("a-1.0.cl"), file("a-1.1.cl")}},
		"would have":       {Artifacts: []string{file("x/a.cl"), file("y/a.cl")}, BaseURL: "https://example.org"},
		"base URL":         {Artifacts: []string{file("a.cl")}, BaseURL: "example.org"},
		"name":             {Name: "two\nlines: x"},
		"version":          {Version: "latest"},
	} {
		_, err := Init(t.Context(), options)
		refused(t, err, manifest.CodeUsage, words)
	}
	_, err := Init(t.Context(), InitOptions{Artifacts: []string{file("broken.zip")}})
	refused(t, err, manifest.CodeArchiveUnsafe, "broken.zip")
	if _, err := os.Stat(locate.ManifestName); err == nil {
		t.Error("Init wrote a file")
	}
}

func TestGuessIdentity(t *testing.T) {
	for files, want := range map[string]string{
		"denoise3d-cl21.tar.gz denoise3d-plain.zip": "denoise3d 0.1.0",
		"Blur_v2.1_linux-x86_64.tar.xz":             "blur 2.1.0",
		"blur-linux-amd64-1.2.3.zip":                "blur 1.2.3",
		"libfft.so.3.6.10":                          "fft 3.6.10",
		"a_b-1.0.dev3+cl-py3-none-any.whl":          "a-b 1.0.0-dev.3",
		"linux.zip windows.zip":                     "folder 0.1.0",
	} {
		id, err := guessIdentity(strings.Fields(files), "Folder", "", "")
		equal(t, []any{id.name, id.version, err}, "["+want+" <nil>]")
	}
}
