package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Run runs a program that must succeed, and returns what it printed on standard output.
// A bare name is a Tool. A path is a program that the test has built or found.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	if filepath.Base(name) == name {
		name = Tool(t, name)
	}
	cmd := exec.Command(name, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", name, args, err, output, &stderr)
	}
	return string(output)
}

// Loader returns the system's libOpenCL, or skips the test.
func Loader(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		Skip(t, "Linux")
	}
	return File(t, "/usr/lib/*/libOpenCL.so.1")
}

// RealDriver returns the library of an installed driver, as an ICD file would name it, or skips the test.
// The name is that of its ICD file, such as "pocl" or "rusticl", or else "oclgrind".
func RealDriver(t testing.TB, name string) string {
	t.Helper()
	Loader(t)
	if name == "oclgrind" {
		return File(t, "/usr/lib/oclgrind/liboclgrind-rt-icd.so")
	}
	content, err := os.ReadFile(File(t, "/etc/OpenCL/vendors/"+name+".icd"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(content))
}

var fakeDriverImages sync.Map

// FakeDriver puts a copy of the fake driver at path, which it returns. A path that ends in .dll gets the
// Windows build. The settings are listed at the top of testdata/fakedriver/driver.c.
func FakeDriver(t testing.TB, path string, settings ...string) string {
	t.Helper()
	compiler := "gcc"
	if strings.HasSuffix(path, ".dll") {
		compiler = "x86_64-w64-mingw32-gcc"
	} else {
		Loader(t)
	}
	image, built := fakeDriverImages.Load(compiler)
	if !built {
		library := filepath.Join(t.TempDir(), "fake"+filepath.Ext(path))
		Run(t, compiler, "-shared", "-fPIC", "-o", library, Testdata("fakedriver", "driver.c"))
		content, err := os.ReadFile(library)
		if err != nil {
			t.Fatal(err)
		}
		image = string(content)
		fakeDriverImages.Store(compiler, image)
	}
	Write(t, path+".conf", strings.Join(settings, "\n")+"\n")
	return Write(t, path, image.(string))
}

// FakeDriverNeeding is FakeDriver for a Linux driver that also links to a library. The library's name is a SONAME,
// and version a symbol version that the driver needs of it, or "". No such library is left behind.
func FakeDriverNeeding(t testing.TB, path, library, version string, settings ...string) string {
	t.Helper()
	Loader(t)
	dir := t.TempDir()
	args := []string{"-shared", "-fPIC", "-Wl,-soname," + library, "-o", filepath.Join(dir, library),
		Write(t, filepath.Join(dir, "needed.c"), "void _ZSt9terminatev(void) {}")}
	if version != "" {
		args = append(args, "-Wl,--version-script,"+Write(t, filepath.Join(dir, "versions"), version+" { global: *; };"))
	}
	Run(t, "gcc", args...)
	// The symbol is one that a real libstdc++ has too.
	user := Write(t, filepath.Join(dir, "user.c"), "void _ZSt9terminatev(void); void use(void) { _ZSt9terminatev(); }")
	Write(t, path+".conf", strings.Join(settings, "\n")+"\n")
	Run(t, "gcc", "-shared", "-fPIC", "-o", path, Testdata("fakedriver", "driver.c"), user, filepath.Join(dir, library))
	return path
}
