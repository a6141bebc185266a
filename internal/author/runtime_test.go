package author

import (
	"crypto/md5"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// listOf returns an explicit list of packages given as subdir/name-version, each with a digest.
func listOf(packages string) string {
	text := "# platform: any\n@EXPLICIT\n"
	for p := range strings.FieldsSeq(packages) {
		text += "https://example.org/channel/" + p + "-h0_1.conda#" + digest(p) + "\n"
	}
	return text
}

func initRuntime(t *testing.T, dir, list string, options RuntimeOptions) ([]byte, error) {
	options.Dest = filepath.Join(dir, locate.ManifestName)
	return InitRuntime(t.Context(), newClient(t), rig.Write(t, filepath.Join(dir, "list.txt"), list), options)
}

func TestInitRuntimeRecognisesDrivers(t *testing.T) {
	for _, c := range []struct {
		packages, icd, want string
		warns               bool
	}{
		{"noarch/tzdata-2026a linux-64/pocl-core-7.1 linux-64/pocl-cpu-7.1 linux-64/ocl-icd-2.3.4 linux-64/ld_impl_linux-64-2.46", "",
			"[pocl-cpu 7.1.0 linux amd64 lib/libpocl.so.2 lib/libOpenCL.so.1 3.0 true]", false},
		{"linux-aarch64/pocl-1.8", "", "[pocl 1.8.0 linux arm64 lib/libpocl.so.2  1.2 true]", true},
		{"osx-arm64/pocl-6.0", "", "[pocl 6.0.0 darwin arm64 lib/libpocl.2.dylib  3.0 true]", false},
		{"linux-64/intel-opencl-rt-2026.2.0", "", "[intel-opencl-rt 2026.2.0 linux amd64 lib/intel-ocl-cpu/libintelocl.so  3.0 true]", false},
		{"win-64/pocl-cpu-7.1 win-64/khronos-opencl-icd-loader-2024.10.24", "",
			"[pocl-cpu 7.1.0 windows amd64 Library/bin/pocl.dll Library/bin/OpenCL.dll 3.0 true]", false},
		{"win-64/other-1.0", "Library/bin/other.dll", "[opencl-runtime 0.1.0 windows amd64 Library/bin/other.dll  1.2 false]", false},
	} {
		dir := t.TempDir()
		text, err := initRuntime(t, dir, listOf(c.packages), RuntimeOptions{ICD: c.icd})
		m := parsed(t, dir, text, err)
		a, p := m.Artifacts[0], m.Provides
		equal(t, []any{m.Name, m.Version, a.OS, a.Arch, p.ICD, p.Loader, p.Version, p.Double}, c.want)
		equal(t, []any{len(a.Conda), manifest.Lint(m), strings.Contains(string(text), "no linker")}, fmt.Sprint([]any{len(strings.Fields(c.packages)), "[]", c.warns}))
	}
}

func TestInitRuntimeReadsEveryKindOfLine(t *testing.T) {
	dir := t.TempDir()
	url := serve(t, dir)
	for _, name := range []string{"pocl-7.1-0.conda", "a-1-0.tar.bz2", "b-1-0.conda", "c-1-0.conda"} {
		rig.Write(t, filepath.Join(dir, "linux-64", name), name)
	}
	list := fmt.Sprintf("\ufeffList of packages in environment: \"/x\"\r\n\r\n%s/t/secret/linux-64/pocl-7.1-0.conda#sha256:%s\r\n%[1]s/linux-64/a-1-0.tar.bz2#%[3]x\r\n%[1]s/linux-64/b-1-0.conda\r\n%[4]s\r\n",
		url, strings.ToUpper(digest("pocl-7.1-0.conda")), md5.Sum([]byte("a-1-0.tar.bz2")), locate.URL(filepath.Join(dir, "linux-64", "c-1-0.conda")))
	text, err := initRuntime(t, dir, list, RuntimeOptions{})
	equal(t, parsed(t, dir, text, err).Artifacts[0].Conda[3], "{linux-64/c-1-0.conda "+digest("c-1-0.conda")+"}")
	options := Options{Paths: []string{rig.Write(t, filepath.Join(dir, locate.ManifestName), string(text))}, Artifacts: true, Client: newClient(t)}
	equal(t, verdict(t, options), "")

	rig.Write(t, filepath.Join(dir, "linux-64", "a-1-0.tar.bz2"), "swapped")
	if got := verdict(t, options); !strings.HasPrefix(got, "error artifact-mismatch") {
		t.Errorf("a swapped package gives %q", got)
	}
	_, err = initRuntime(t, dir, list, RuntimeOptions{})
	refused(t, err, manifest.CodeDigestMismatch, "a-1-0.tar.bz2")
}

func TestInitRuntimeRefusals(t *testing.T) {
	for words, list := range map[string]string{
		"no OpenCL driver":    listOf("linux-64/zlib-1.3"),
		"ocl-icd-system":      listOf("linux-64/pocl-7.1 linux-64/ocl-icd-system-1.0"),
		"two drivers":         listOf("linux-64/pocl-7.1 linux-64/intel-opencl-rt-2026.2"),
		"two packages":        listOf("linux-64/pocl-7.1 linux-64/pocl-6.0"),
		"mixes":               listOf("linux-64/pocl-7.1 osx-64/zlib-1.3"),
		"system is unknown":   listOf("noarch/pocl-7.1"),
		"on windows":          listOf("win-64/intel-opencl-rt-2026.2"),
		"lists no conda":      listOf(""),
		"list.txt:1:1: This ": "pocl-cpu=7.1=hb02930b_2\n",
		"line 2 is not UTF-8": "@EXPLICIT\n/home/jos\xe9/linux-64/pocl-7.1-0.conda\n",
	} {
		_, err := initRuntime(t, t.TempDir(), list, RuntimeOptions{})
		refused(t, err, manifest.CodeUsage, words)
	}
}
