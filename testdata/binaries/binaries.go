// Package binaries builds small real programs and archives for the tests that inspect them.
package binaries

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

// Run runs a tool in a folder and returns its output. It skips the test where the tool is absent.
func Run(t testing.TB, dir, tool string, args ...string) string {
	t.Helper()
	command := exec.Command(rig.Tool(t, tool), args...)
	command.Dir, command.Env = dir, append(os.Environ(), "LC_ALL=C")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", tool, strings.Join(args, " "), err, output)
	}
	return string(output)
}

// Calling returns C source whose main calls the functions.
func Calling(functions ...string) string {
	var declarations, calls strings.Builder
	for _, name := range functions {
		fmt.Fprintf(&declarations, "int %s(void);\n", name)
		fmt.Fprintf(&calls, "%s(); ", name)
	}
	return fmt.Sprintf("%sint main(void) { %sreturn 0; }\n", &declarations, &calls)
}

// Defining returns C source that defines the functions.
func Defining(functions ...string) string {
	var source strings.Builder
	for _, name := range functions {
		fmt.Fprintf(&source, "int %s(void) { return 0; }\n", name)
	}
	return source.String()
}

// Executable compiles C source for linux/amd64 and returns the output's path.
func Executable(t testing.TB, output, source string, flags ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		rig.SkipEvenInCI(t, "linux/amd64")
	}
	return compile(t, "gcc", output, source, flags)
}

// Library compiles C source into a shared library for linux/amd64, whose soname is its file name.
func Library(t testing.TB, output, source string, flags ...string) string {
	t.Helper()
	return Executable(t, output, source, append([]string{"-shared", "-fPIC", "-Wl,-soname," + filepath.Base(output)}, flags...)...)
}

// Loader returns the system's OpenCL loader, to link against.
func Loader(t testing.TB) string {
	t.Helper()
	return rig.File(t, "/usr/lib/x86_64-linux-gnu/libOpenCL.so.1")
}

// DLL compiles C source into a DLL for windows/amd64.
func DLL(t testing.TB, output, source string, flags ...string) string {
	t.Helper()
	return compile(t, "x86_64-w64-mingw32-gcc", output, source, append([]string{"-shared"}, flags...))
}

// ImportLibrary makes the library through which a DLL imports from another. Each export is a line of a .def file.
func ImportLibrary(t testing.TB, dll string, delayed bool, exports ...string) string {
	t.Helper()
	dir, flag := t.TempDir(), "--output-lib"
	if delayed {
		flag = "--output-delaylib"
	}
	rig.Write(t, filepath.Join(dir, "import.def"), "LIBRARY "+dll+"\nEXPORTS\n"+strings.Join(exports, "\n")+"\n")
	Run(t, dir, "x86_64-w64-mingw32-dlltool", "--input-def", "import.def", flag, dll+".a") // Its name goes into its symbols, so it must differ for each DLL.
	return filepath.Join(dir, dll+".a")
}

func compile(t testing.TB, compiler, output, source string, flags []string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		t.Fatal(err)
	}
	file := rig.Write(t, filepath.Join(t.TempDir(), "source.c"), source)
	Run(t, "", compiler, append([]string{"-w", "-fno-builtin", "-o", output, file}, flags...)...)
	return output
}

// Patch overwrites bytes of a file.
func Patch(t testing.TB, file string, offset int, content ...byte) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	copy(data[offset:], content)
	rig.Write(t, file, string(data))
}

// ELFMachine is the offset of the machine's number in an ELF header.
const ELFMachine = 18
