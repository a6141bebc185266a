package main

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

const hostTarget = runtime.GOOS + "/" + runtime.GOARCH

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is not in:\n%s", want, got)
	}
}

// checkouts commits the working tree to a new repository, so that edits not yet committed are tested too,
// and returns that and a clone of its URL.
func checkouts(t *testing.T) (origin, clone string) {
	t.Helper()
	rig.Long(t, "release builds")
	top := filepath.Dir(rig.Testdata())
	if runtime.GOOS != "linux" {
		rig.Skip(t, "Linux")
	}
	rig.File(t, filepath.Join(top, ".git"))
	origin, clone = t.TempDir(), filepath.Join(t.TempDir(), "another place")
	for name := range strings.SplitSeq(rig.Run(t, "git", "-C", top, "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if data, err := os.ReadFile(filepath.Join(top, name)); err == nil {
			rig.Write(t, filepath.Join(origin, name), string(data))
		}
	}
	rig.Run(t, "git", "-C", origin, "init", "-q")
	rig.Run(t, "git", "-C", origin, "add", ".")
	rig.Run(t, "git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false", "commit", "-qm", "Test")
	rig.Run(t, "git", "clone", "-q", "file://"+origin, clone)
	return origin, clone
}

func TestRelease(t *testing.T) {
	origin, clone := checkouts(t)
	first := release{version: "1.2.3-rc.1", source: origin, output: t.TempDir(), targets: []string{hostTarget}, sizeLimit: maxBinarySize}
	if err := first.run(io.Discard); err != nil {
		t.Fatal(err)
	}
	folder := "clresolve-1.2.3-rc.1-linux-" + runtime.GOARCH
	archive := filepath.Join(first.output, folder+".tar.gz")

	t.Run("another checkout with other settings gives the same bytes", func(t *testing.T) {
		t.Setenv("GOFLAGS", "-tags=purego")
		t.Setenv("GOAMD64", "v2")
		t.Setenv("CGO_ENABLED", "1")
		second := first
		second.source, second.output = clone, t.TempDir()
		must(0, second.run(io.Discard))
		sums := string(must(os.ReadFile(filepath.Join(first.output, "SHA256SUMS"))))
		wantText(t, sums, "  clresolve-1.2.3rc1-py3-none-manylinux_2_17_")
		wantText(t, string(must(os.ReadFile(filepath.Join(second.output, "SHA256SUMS")))), sums)
	})

	t.Run("a binary that is too large leaves no release", func(t *testing.T) {
		large := first
		large.output, large.sizeLimit = t.TempDir(), 1000
		if err := large.run(io.Discard); err == nil || !strings.Contains(err.Error(), "must stay under 1000") || len(must(os.ReadDir(large.output))) > 0 {
			t.Errorf("got %v", err)
		}
	})

	t.Run("archive", func(t *testing.T) {
		t.Chdir(first.output)
		wantText(t, rig.Run(t, "sha256sum", "--check", "SHA256SUMS"), folder+".tar.gz: OK")
		rig.Run(t, "tar", "-xzf", archive)
		for name, want := range map[string]string{
			"docs/contributing/releasing.md":              "SHA256SUMS",
			"man/man1/clresolve.1":                        `"Jan 2026" "clresolve 1.2.3-rc.1"`,
			"man/man1/clresolve-install.1":                "--prefix",
			"completions/clresolve.bash":                  "__start_clresolve",
			"licenses/github.com/spf13/cobra/LICENSE.txt": "Apache",
		} {
			wantText(t, string(must(os.ReadFile(filepath.Join(folder, name)))), want)
		}
		program := filepath.Join(first.output, folder, "clresolve")
		for _, example := range []string{"hello", "sum"} {
			wantText(t, rig.Run(t, program, "validate", "--artifacts", "--strict", filepath.Join(folder, "testdata", "examples", example)), "is valid ("+example)
		}
		wantText(t, rig.Run(t, program, "--version"), "clresolve 1.2.3-rc.1\n")
		if bytes.Contains(must(os.ReadFile(program)), []byte("go-md2man")) {
			t.Error("the generator of man pages is linked into the product")
		}
		doesTheMainJob(t, program)
	})

	t.Run("after patchelf, as conda-build and Nix use it", func(t *testing.T) {
		program, patchelf := filepath.Join(first.output, folder, "clresolve"), rig.Tool(t, "patchelf")
		interpreter := strings.TrimSpace(rig.Run(t, patchelf, "--print-interpreter", program))
		for _, args := range [][]string{
			{"--set-rpath", "$ORIGIN/../lib"},
			{"--remove-rpath"},
			{"--force-rpath", "--set-rpath", "/" + strings.Repeat("long", 50)},
			{"--set-interpreter", strings.Repeat("/.", 40) + interpreter},
		} {
			rig.Run(t, patchelf, append(args, program)...)
			wantText(t, rig.Run(t, program, "--version"), "clresolve 1.2.3-rc.1\n")
		}
		doesTheMainJob(t, program)
	})

	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		rig.Run(t, "git", "-C", clone, "-c", "tag.gpgsign=false", "tag", "v0.7.0")
		install := exec.Command("go", "install", "./cmd/clresolve")
		install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=", "GOFLAGS=-buildvcs=true")
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		must(0, os.RemoveAll(clone))
		wantText(t, rig.Run(t, filepath.Join(bin, "clresolve"), "--version"), "clresolve 0.7.0\n")
		doesTheMainJob(t, filepath.Join(bin, "clresolve"))
	})
}

// doesTheMainJob installs and runs a plugin with no driver, and then one on PoCL beside broken drivers.
// The latter matters for `go install`, which uses cgo where there is a C compiler, as no other test does.
func doesTheMainJob(t *testing.T, program string) {
	t.Chdir(t.TempDir())
	vendors := t.TempDir()
	t.Setenv("OCL_ICD_VENDORS", vendors)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	wantText(t, rig.Run(t, program, "install", rig.Testdata("examples", "hello"), "--prefix", "first"), "build plain")
	wantText(t, rig.Run(t, program, "run", "--prefix", "first", "--", "hello"), "Hello")

	t.Run("on PoCL", func(t *testing.T) {
		rig.File(t, "/usr/include/CL/cl.h")
		rig.Write(t, filepath.Join(vendors, "pocl.icd"), rig.RealDriver(t, "pocl")+"\n")
		rig.Write(t, filepath.Join(vendors, "crash.icd"), rig.FakeDriver(t, filepath.Join(t.TempDir(), "crash.so"), "fault=segv")+"\n")
		rig.Run(t, "sh", rig.Testdata("compute", "pack.sh"), "compute/compute.tar.gz")
		digest, _, _ := strings.Cut(rig.Run(t, "sha256sum", "compute/compute.tar.gz"), " ")
		rig.Write(t, "compute/clresolve.yaml", "schema: 1\nname: compute\nversion: 1.0.0\nopencl: {double: true}\n"+
			"artifacts: [{id: cl, url: compute.tar.gz, sha256: '"+digest+"', paths: {bin: [bin], lib: [lib]}}]\n")
		wantText(t, rig.Run(t, program, "install", "./compute", "--prefix", "second", "--json"), "driver-crashed")
		wantText(t, rig.Run(t, program, "run", "--prefix", "second", "--", "compute"), "0.33333333333333331 on ")
	})
}

func TestWindowsGetsAZipInAFixedOrder(t *testing.T) {
	files := []file{{name: "docs/a.md", data: []byte("a")}, {name: "clresolve.exe", data: []byte("MZ"), executable: true}}
	one := must(pack("top", "windows", slices.Clone(files)))
	slices.Reverse(files)
	if other := must(pack("top", "windows", files)); one.name != "top.zip" || !bytes.Equal(one.data, other.data) {
		t.Errorf("%s depends on the order of its files", one.name)
	}
	archive := must(zip.NewReader(bytes.NewReader(one.data), int64(len(one.data))))
	wantText(t, string(must(fs.ReadFile(archive, "top/clresolve.exe"))), "MZ")
	if date := archive.File[0].Modified; !date.Equal(fixedTime) {
		t.Errorf("dated %v", date)
	}
}

func TestEveryTargetGetsAWheel(t *testing.T) {
	r := release{version: "1.0.0-dev", source: filepath.Dir(rig.Testdata())}
	for _, target := range allTargets {
		wheel := must(r.wheel(target, file{name: "program", data: []byte(target), executable: true}, nil))
		if !regexp.MustCompile(`^clresolve-1\.0\.0\.dev0-py3-none-(manylinux|macosx|win)_\w+\.whl$`).MatchString(wheel.name) {
			t.Errorf("%s is named %s", target, wheel.name)
		}
		archive := must(zip.NewReader(bytes.NewReader(wheel.data), int64(len(wheel.data))))
		if mode := must(fs.Stat(archive, "clresolve-1.0.0.dev0.data/scripts/program")).Mode(); mode != 0o755 {
			t.Errorf("the program has mode %v", mode)
		}
		record := string(must(fs.ReadFile(archive, "clresolve-1.0.0.dev0.dist-info/RECORD")))
		for _, name := range []string{"clresolve/py.typed", "clresolve.pth", "clresolve.start", "clresolve/napari/napari.yaml", "clresolve_conda.py"} {
			wantText(t, record, "\n"+name+",sha256=")
		}
		if strings.Count(record, "\n") != len(archive.File) {
			t.Errorf("%d files, and this record:\n%s", len(archive.File), record)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for want, r := range map[string]release{
		"a number such as 0.1.0":  {version: "v1 -X a=b"},
		"no form that pip takes":  {version: "1.0.0-nightly"},
		"is not one of the":       {version: "1.0.0", targets: []string{"linux"}},
		"at the top of a clresol": {version: "1.0.0", source: t.TempDir()},
	} {
		if err := r.run(io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
