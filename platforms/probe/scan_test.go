package probe

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/testdata/rig"
)

var icdSamples = []struct {
	content         string
	oclICD, khronos platforms.Defect
}{
	{"libx.so", "", ""},
	{"libx.so\n", "", ""},
	{"libx.so\n\n", "", platforms.DefectExtraLines},
	{"libx.so\nsecond\n", "", platforms.DefectExtraLines},
	{"\nlibx.so\n", platforms.DefectExtraLines, platforms.DefectExtraLines},
	{"libx.so\r\n", platforms.DefectCR, platforms.DefectCR},
	{" libx.so \n", platforms.DefectBlank, platforms.DefectBlank},
	{"\ufefflibx.so\n", platforms.DefectBOM, platforms.DefectBOM},
	{"\xff\xfel\x00i\x00b\x00x\x00.\x00s\x00o\x00", platforms.DefectBOM, platforms.DefectBOM},
}

func TestParseICD(t *testing.T) {
	for _, sample := range icdSamples {
		for firstLineOnly, want := range map[bool]platforms.Defect{true: sample.oclICD, false: sample.khronos} {
			if name, defect := parseICD(sample.content, firstLineOnly); name != "libx.so" || defect != want {
				t.Errorf("parseICD(%q, %v) = %q, %q", sample.content, firstLineOnly, name, defect)
			}
		}
	}
	if _, defect := parseICD(" \n", true); defect != platforms.DefectEmpty {
		t.Errorf("a blank file is %q", defect)
	}
}

// The rules above are only worth having if the real loader follows them.
func TestDefectsAreThoseOfTheRealLoader(t *testing.T) {
	t.Setenv("LD_LIBRARY_PATH", filepath.Dir(rig.FakeDriver(t, filepath.Join(t.TempDir(), "libx.so"))))
	dir := useVendors(t)
	for _, sample := range icdSamples {
		rig.Write(t, filepath.Join(dir, "x.icd"), sample.content)
		m := probe(t, Options{Quick: true})
		if device(t, m, "fake-gpu").Visible != (m.Entries[0].Defect == "") {
			t.Errorf("%q: the defect is %q, but the loader disagrees", sample.content, m.Entries[0].Defect)
		}
	}
}

func TestVendorsVariableMayNameAFileOrALibrary(t *testing.T) {
	library := fake(t)
	dir := useVendors(t, library)
	for _, value := range []string{filepath.Join(dir, "0.icd"), library} {
		t.Setenv("OCL_ICD_VENDORS", value)
		if m := probe(t, Options{Quick: true}); len(m.Entries) != 1 || m.Entries[0].Library != library || !m.Devices[0].Visible {
			t.Errorf("OCL_ICD_VENDORS=%s was not followed", value)
		}
	}
}

func TestFilenamesThatTheLoaderIgnores(t *testing.T) {
	useVendors(t)
	t.Setenv("OCL_ICD_FILENAMES", fake(t))
	if m := probe(t, Options{}); m.Entries[0].Read || device(t, m, "fake-gpu").Visible {
		t.Error("ocl-icd does not read OCL_ICD_FILENAMES")
	}
}

func TestFindLibraryAgreesWithTheLinker(t *testing.T) {
	want := realPath(rig.Loader(t))
	if got := (Options{}).FindLibrary("libOpenCL.so.1"); realPath(got) != want {
		t.Errorf("found %q, want %q", got, want)
	}
	if got := (Options{}).FindLibrary("libnothing-like-it.so"); got != "" {
		t.Errorf("found %q", got)
	}
}

func TestDescribeApp(t *testing.T) {
	rig.Loader(t)
	dir := filepath.Join(t.TempDir(), "my [env]")
	for _, file := range []string{"pyvenv.cfg", "bin/python", "lib/python3.13t/site-packages/pyopencl/.libs/libOpenCL-1a2b.so.1.0.0"} {
		rig.Write(t, filepath.Join(dir, file), "")
	}
	app, err := DescribeApp(dir)
	if err != nil {
		t.Fatal(err)
	}
	if app.Kind != platforms.AppVenv || !app.ReadsSystem || filepath.Dir(app.Loader) != app.Vendors ||
		app.Python.Version != "3.13" || !app.Python.FreeThreaded {
		t.Errorf("app = %+v with %+v", app, app.Python)
	}
}

func FuzzParseICD(f *testing.F) {
	for _, sample := range icdSamples {
		f.Add(sample.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		name, defect := parseICD(content, true)
		if strings.ContainsAny(name, "\r\n\x00") || (name == "") != (defect == platforms.DefectEmpty) {
			t.Errorf("parseICD(%q) = %q, %q", content, name, defect)
		}
		if defect == "" && !strings.HasPrefix(content, name) {
			t.Errorf("%q passes for a clean entry for %q", content, name)
		}
		cachedPaths([]byte("glibc-ld.so.cache1.1"+content), "libx.so")
	})
}
