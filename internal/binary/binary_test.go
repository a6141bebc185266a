package binary

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/binaries"
	"github.com/clresolve/clresolve/testdata/rig"
)

func inspect(t *testing.T, path string) *Info {
	t.Helper()
	info, err := Inspect(path)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func readBytes(data []byte) (*Info, error) {
	return read(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func newest(versions []string) string {
	return slices.MaxFunc(append(versions, ""), func(a, b string) int {
		return slices.Compare(manifest.VersionNumbers(a), manifest.VersionNumbers(b))
	})
}

func same(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestAgreesWithReadelf(t *testing.T) {
	for name, pattern := range map[string]string{
		"pyopencl": "/usr/lib/python3/dist-packages/pyopencl/_cl*.so",
		"clinfo":   "/usr/bin/clinfo",
		"clblast":  "/usr/lib/*/libclblast.so.1",
	} {
		t.Run(name, func(t *testing.T) {
			file := rig.File(t, pattern)
			info, dump := inspect(t, file), binaries.Run(t, "", "readelf", "-W", "--dynamic", "--dyn-syms", "--version-info", file)
			same(t, "needed", info.Needed, captures(`\(NEEDED\).*\[(.*)\]`, dump)...)
			same(t, "imports", info.Imports, slices.Sorted(slices.Values(captures(`GLOBAL +DEFAULT +UND (cl[A-Z]\w+)`, dump)))...)
			for family, got := range map[string]string{
				"OPENCL": info.API.String(), "GLIBC": info.Glibc.Version, "GLIBCXX": info.GlibCXX.Version, "CXXABI": info.CXXABI.Version,
			} {
				same(t, family, []string{got}, newest(captures(`Name: `+family+`_([\d.]+)`, dump)))
			}
			for _, symbol := range []string{info.APISymbol + "@OPENCL_" + info.API.String(), info.Glibc.Symbol + "@GLIBC_" + info.Glibc.Version} {
				if !strings.Contains(dump, symbol) {
					t.Errorf("readelf shows no %s", symbol)
				}
			}
			if info.OS != "linux" || !info.LinksOpenCL || info.OpenCLLibrary != "libOpenCL.so.1" || info.Executable != (name == "clinfo") {
				t.Errorf("got %+v", info)
			}
		})
	}
}

// The system's loader gives each function the symbol version that introduced it.
func TestFunctionTableAgreesWithTheSystemLoader(t *testing.T) {
	loader := binaries.Loader(t)
	info, dump := inspect(t, loader), binaries.Run(t, "", "readelf", "-W", "--dyn-syms", loader)
	for _, symbol := range captures(`(cl\w+@@OPENCL_[\d.]+)`, dump) {
		name, version, _ := strings.Cut(symbol, "@@OPENCL_")
		if got := functionLevels()[name].String(); got != version && !strings.HasSuffix(name, "KHR") && !strings.HasSuffix(name, "EXT") {
			t.Errorf("%s is listed under %s, and the loader says %s", name, got, version)
		}
	}
	want := newest(captures(`@@OPENCL_([\d.]+)`, dump))
	if info.LoaderAPI.String() != want || !slices.Contains(info.Defines, "OPENCL_"+want) || info.LinksOpenCL || info.Soname != "libOpenCL.so.1" {
		t.Errorf("got %+v, want a loader of level %s", info, want)
	}
}

func TestLoaderLevel(t *testing.T) {
	for _, level := range apiLevels {
		got := LoaderLevel(func(symbol string) bool { return functionLevels()[symbol].Compare(level.version) <= 0 })
		if got != level.version {
			t.Errorf("got %s, want %s", got, level.version)
		}
	}
	if got := LoaderLevel(func(string) bool { return false }); !got.IsZero() {
		t.Errorf("a library with no functions has level %s", got)
	}
}

func TestELFImports(t *testing.T) {
	dir := t.TempDir()
	unversioned := binaries.Library(t, filepath.Join(dir, "libOpenCL-0a1b2c3d.so.1"), binaries.Defining("clFinish", "clCloneKernel"))
	weak := "#pragma weak clCreateBufferWithProperties\n" + binaries.Calling("clCreateImage", "clCreateBufferWithProperties")
	for name, c := range map[string]struct {
		source, library string
		want            []string // Level, symbol, weak level.
	}{
		"no symbol versions": {binaries.Calling("clFinish", "clCloneKernel"), unversioned, []string{"2.1", "clCloneKernel", "0.0"}},
		"weak import":        {weak, binaries.Loader(t), []string{"1.2", "clCreateImage", "3.0"}},
		"only a version":     {binaries.Calling("clGetKernelSubGroupInfoKHR"), binaries.Loader(t), []string{"2.0", "clGetKernelSubGroupInfoKHR", "0.0"}},
		"no library named":   {binaries.Calling("clSVMAlloc"), "-lc", []string{"2.0", "clSVMAlloc", "0.0"}},
		"similar names":      {binaries.Calling("clock", "clearerr", "clFoo"), "-lc", []string{"0.0", "", "0.0"}},
	} {
		info := inspect(t, binaries.Library(t, filepath.Join(dir, "libplugin.so"), c.source, c.library, "-Wl,-rpath,$ORIGIN/../lib:/opt/x"))
		same(t, name, []string{info.API.String(), info.APISymbol, info.WeakAPI.String()}, c.want...)
		same(t, name, info.RunPaths, "$ORIGIN/../lib", "/opt/x")
		if info.LinksOpenCL != (c.want[1] != "") {
			t.Errorf("%s: LinksOpenCL is %v", name, info.LinksOpenCL)
		}
	}
}

func TestAgreesWithObjdump(t *testing.T) {
	file := binaries.DLL(t, filepath.Join(t.TempDir(), "plugin.dll"), binaries.Calling("clFinish", "clCreatePipe", "byOrdinal"),
		binaries.ImportLibrary(t, "OpenCL.dll", false, "clFinish", "clCreatePipe"), binaries.ImportLibrary(t, "helper.dll", false, "byOrdinal @7 NONAME"))
	info, dump := inspect(t, file), binaries.Run(t, "", "x86_64-w64-mingw32-objdump", "-p", file)
	same(t, "needed", info.Needed, captures(`DLL Name: (\S+)`, dump)...)
	same(t, "imports", info.Imports, captures(`\s(cl[A-Z]\w+)`, dump)...)
	same(t, "summary", []string{info.OS, info.Arch[0], info.API.String(), info.APISymbol, info.OpenCLLibrary}, "windows", "amd64", "2.0", "clCreatePipe", "OpenCL.dll")
	if !slices.Contains(info.Needed, "helper.dll") || info.Executable {
		t.Errorf("got %+v", info)
	}
}

func TestDelayLoadedImportsAndExportsOfADLL(t *testing.T) {
	source := binaries.Calling("clCreatePipe") + binaries.Defining("clGetPlatformIDs")
	info := inspect(t, binaries.DLL(t, filepath.Join(t.TempDir(), "plugin.dll"), source, binaries.ImportLibrary(t, "OpenCL.dll", true, "clCreatePipe")))
	if info.LinksOpenCL || info.LoaderAPI.String() != "1.0" {
		t.Errorf("got %+v", info)
	}
}

const framework = "/System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL"

var macLibrary = binaries.MachO{
	CPU: macho.CpuArm64, Dylibs: []string{framework, "@rpath/libfft.dylib"}, WeakDylibs: []string{"@rpath/libextra.dylib"},
	RunPaths: []string{"@loader_path"}, Imports: []string{"clFinish", "clCreateImage"}, WeakImports: []string{"clSVMAlloc"},
}

func TestMachO(t *testing.T) {
	intel := macLibrary
	intel.CPU = macho.CpuAmd64
	for archs, data := range map[string][]byte{"arm64": macLibrary.Bytes(), "amd64 arm64": binaries.Fat(intel, macLibrary)} {
		info, err := readBytes(data)
		if err != nil {
			t.Fatal(err)
		}
		same(t, "arch", info.Arch, strings.Fields(archs)...)
		same(t, "needed", info.Needed, macLibrary.Dylibs...)
		same(t, "run paths", info.RunPaths, "@loader_path")
		same(t, "summary", []string{info.OS, info.API.String(), info.APISymbol, info.OpenCLLibrary}, "darwin", "1.2", "clCreateImage", framework)
	}
}

// Go's distribution carries programs that Apple's linker made.
func TestMachOFromApplesLinker(t *testing.T) {
	root := strings.TrimSpace(binaries.Run(t, "", "go", "env", "GOROOT"))
	for name, archs := range map[string]string{"clang-amd64-darwin-exec-with-rpath": "amd64", "fat-gcc-386-amd64-darwin-exec": "386 amd64"} {
		encoded := rig.File(t, filepath.Join(root, "src", "debug", "macho", "testdata", name+".base64"))
		info, err := readBytes([]byte(binaries.Run(t, "", "base64", "--decode", encoded)))
		if err != nil {
			t.Fatal(err)
		}
		same(t, name, info.Arch, strings.Fields(archs)...)
		if !info.Executable || !slices.Contains(info.Needed, "/usr/lib/libSystem.B.dylib") || info.LinksOpenCL {
			t.Errorf("%s: got %+v", name, info)
		}
	}
}

func TestOtherFilesAreNotPrograms(t *testing.T) {
	dir, padding := t.TempDir(), strings.Repeat("\x00", 200)
	library := func(name string) string {
		return binaries.Library(t, filepath.Join(dir, name), binaries.Calling("clFinish"))
	}
	cubin, amdgpu, debug := library("kernel.cubin"), library("kernel.hsaco"), library("plugin.debug")
	binaries.Patch(t, cubin, binaries.ELFMachine, byte(elf.EM_CUDA))
	binaries.Patch(t, amdgpu, binaries.ELFMachine, byte(elf.EM_AMDGPU))
	binaries.Run(t, "", "objcopy", "--only-keep-debug", debug)
	for _, file := range []string{
		dir, cubin, amdgpu, debug,
		binaries.Executable(t, filepath.Join(dir, "plugin.o"), binaries.Calling("clFinish"), "-c"),
		rig.Write(t, filepath.Join(dir, "empty"), ""),
		rig.Write(t, filepath.Join(dir, "masses.csv"), "MZ,intensity\n"+strings.Repeat("101.5,3\n", 50)),
		rig.Write(t, filepath.Join(dir, "Main.class"), "\xca\xfe\xba\xbe\x00\x00\x00\x34"+padding),
	} {
		if _, err := Inspect(file); !errors.Is(err, ErrNotBinary) {
			t.Errorf("%s: got %v", filepath.Base(file), err)
		}
	}
}

func samples(t testing.TB) (all [][]byte) {
	dir := t.TempDir()
	for _, file := range []string{
		binaries.Library(t, filepath.Join(dir, "plugin.so"), binaries.Calling("clFinish", "getpid"), binaries.Loader(t), "-s"),
		binaries.DLL(t, filepath.Join(dir, "plugin.dll"), binaries.Calling("clFinish"), binaries.ImportLibrary(t, "OpenCL.dll", false, "clFinish"), "-s"),
	} {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, data)
	}
	return append(all, macLibrary.Bytes(), binaries.Fat(macLibrary))
}

func TestDamagedPrograms(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, sample := range samples(t) {
		if _, err := readBytes(sample[:len(sample)/2]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("half of sample %d: got %v", i, err)
		}
		for _, length := range []int{4, 20, 63, 70} {
			if _, err := readBytes(sample[:length]); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Errorf("%d bytes of sample %d: got %v", length, i, err)
			}
		}
		for range 1000 {
			data := slices.Clone(sample)
			for range 1 + random.IntN(20) {
				data[random.IntN(len(data))] = byte(random.Uint32())
			}
			checkAnyInput(t, data)
		}
	}
}

func checkAnyInput(t *testing.T, data []byte) {
	info, err := readBytes(data)
	if err == nil && (info.OS == "" || len(info.Arch) == 0 || info.LinksOpenCL == (info.APISymbol == "")) || err != nil && info != nil {
		t.Fatalf("got %+v and %v", info, err)
	}
}

func FuzzInspect(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(sample)
	}
	f.Fuzz(checkAnyInput)
}

func TestLoadersNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\x7fELFlibOpenCL.so.1\x00":                                    "libOpenCL.so.1",
		"\x7fELFlibOpenCL.solibOpenCL.so.1clFinish":                    "libOpenCL.so libOpenCL.so.1",
		"MZ\x90\x00opencl.DLL\x00":                                     "OpenCL.dll",
		"MZ\x90\x00O\x00p\x00e\x00n\x00C\x00L\x00.\x00d\x00l\x00l\x00": "OpenCL.dll",
		"\xcf\xfa\xed\xfe/OpenCL.framework/OpenCL\x00":                 "OpenCL.framework",
		"\x7fELFlibopencl-clang.so without OpenCL.dll":                 "",
	} {
		// A name counts wherever it lies in relation to the end of a read.
		for padding := 256<<10 - 80; padding < 256<<10+4; padding += 3 {
			program := text[:4] + strings.Repeat("\x00", padding) + text[4:]
			if got := strings.Join(LoadersNamed(strings.NewReader(program)), " "); got != want {
				t.Fatalf("%q after %d bytes: got %q", text, padding, got)
			}
		}
		if got := LoadersNamed(strings.NewReader("A README that names " + text)); got != nil {
			t.Errorf("got %v for text", got)
		}
	}
}
