//go:build linux

package installer

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
	"github.com/clresolve/clresolve/testdata/rig"
)

const squaresModule = `
import numpy, pyopencl as cl

def squares():
    context = cl.create_some_context(interactive=False)
    queue, values = cl.CommandQueue(context), numpy.arange(4.0)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    source = "__kernel void square(__global double *v) { v[get_global_id(0)] *= v[get_global_id(0)]; }"
    cl.Program(context, source).build().square(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()
`

func (w *world) publishWheel(name, tags string, content files, metadata string, lines ...string) {
	info := name + "-1.0.0.dist-info/"
	content[info+"METADATA"] = "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0.0\n" + metadata
	content[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tags + "\n"
	content[info+"RECORD"] = strings.Join(slices.Sorted(maps.Keys(content)), ",,\n") + ",,\n" + info + "RECORD,,\n"
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for file, text := range content {
		entry, _ := archive.Create(file)
		_, _ = entry.Write([]byte(text))
	}
	noError(w.T, archive.Close())
	w.manifest(name+" 1.0.0", append(lines, "artifacts: [{id: wheel, "+w.file(name+"-1.0.0-"+tags+".whl", packed.String())+"}]")...)
}

// venv makes a real one the application. With the system's packages it has pip and pyopencl, and otherwise neither.
func (w *world) venv(options ...string) {
	w.App = filepath.Join(w.root, "the app's énv")
	rig.Run(w, rig.File(w, "/usr/bin/python3"), slices.Concat([]string{"-m", "venv", "--without-pip"}, options, []string{w.App})...)
}

// python returns the last line that the application's Python prints, errors included.
func (w *world) python(code string) string {
	cmd := exec.Command(filepath.Join(w.App, "bin", "python"), "-c", code)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "PYTHONDONTWRITEBYTECODE=1")
	output, _ := cmd.CombinedOutput()
	text := strings.TrimSpace(string(output))
	if strings.Contains(text, "Error processing line") {
		w.Fatal(text)
	}
	return text[strings.LastIndex(text, "\n")+1:]
}

func (w *world) prints(code, want string) {
	w.Helper()
	if got := w.python(code); !strings.Contains(got, want) {
		w.Fatalf("%s printed %q, want %q", code, got, want)
	}
}

func TestWheelComputesInARealVenv(t *testing.T) {
	w := newWorld(t)
	rig.File(t, "/usr/lib/python3/dist-packages/pyopencl")
	rig.File(t, "/usr/lib/python3/dist-packages/pip")
	w.realMachine(rig.RealDriver(t, "pocl"))
	w.venv("--system-site-packages")
	t.Setenv("PIP_USER", "1")
	t.Setenv("PIP_CONFIG_FILE", rig.Write(t, filepath.Join(w.root, "pip.conf"), "[install]\nrequire-hashes = true\n"))
	w.publishWheel("squares", "py3-none-any", files{"squares.py": squaresModule}, `Requires-Dist: PyOpenCL (>=2020.1)
Requires-Dist: numpy>=99
Requires-Dist: absent-here; python_version >= "3"
Requires-Dist: for-windows; sys_platform == "win32"
Requires-Dist: for-tests; extra == "test"
`, "opencl: {double: true}")
	app := snapshot(t, w.App)

	result := w.must("install", "squares")
	if got := summaries(result.Plan.Findings); len(result.Plan.Findings) != 2 || !strings.Contains(got, "package numpy>=99, but") ||
		!strings.Contains(got, "need-unmet: squares needs the Python package absent-here, which") {
		t.Errorf("got\n%s", got)
	}
	if result.Plan.Status != resolver.Incomplete {
		t.Errorf("the status is %s", result.Plan.Status)
	}
	w.prints("import squares; print(squares.squares())", "[0.0, 1.0, 4.0, 9.0]")
	w.must("verify")
	w.must("remove", "squares")
	w.prints("import squares", "No module named 'squares'")
	w.unchanged(app, w.App)
	w.must("rollback")
	w.prints("import squares; print('back')", "back")

	w.must("remove", "squares")
	w.must("gc")
	if left, _ := os.ReadDir(filepath.Join(w.Prefix, "packages")); len(left) > 0 {
		t.Errorf("gc left %v", left)
	}
}

func TestWheelsThroughUV(t *testing.T) {
	w := newWorld(t)
	rig.Tool(t, "uv")
	w.venv()
	w.publishWheel("base", "py3-none-any", files{"base.py": "def main(): print('from base')"}, "")
	w.publishWheel("top", "py3-none-any", files{
		"top.py": "from base import main", "top-1.0.0.dist-info/entry_points.txt": "[console_scripts]\ntop = top:main\n",
	}, "Requires-Dist: Base==1.*\n", "requires: {base: '*'}")
	w.publishWheel("escape", "py3-none-any", files{"../escape.py": ""}, "")
	w.manifest("hollow 1.0.0", "artifacts: [{id: wheel, "+w.file("hollow-1.0.0-py3-none-any.whl", read(t, w.index, "dist", "base-1.0.0-py3-none-any.whl"))+"}]")
	w.refuses(manifest.CodeArchiveUnsafe, "escape.py", "install", "escape")
	w.refuses(manifest.CodeArtifactMismatch, "cannot be installed", "install", "hollow")

	if result := w.must("install", "top"); len(result.Findings) > 0 {
		t.Errorf("got %s", summaries(result.Findings))
	}
	if got := rig.Run(t, filepath.Join(w.pkg("top").Paths.Bin[0], "top")); got != "from base\n" {
		t.Errorf("the script printed %q", got)
	}
	rig.Write(t, filepath.Join(w.pkg("base").Path, "base.py"), "broken(")
	w.must("repair")
	w.prints("import top; top.main()", "from base")

	t.Setenv("PATH", "")
	w.publishWheel("third", "py3-none-any", files{"third.py": ""}, "")
	w.refuses(manifest.CodeNeedUnmet, "has no pip", "install", "third")
}

func TestImageTakesAWheelForAnotherSystem(t *testing.T) {
	w := newWorld(t)
	rig.File(t, "/usr/lib/python3/dist-packages/pip")
	w.venv("--system-site-packages")
	w.Machine.OS, w.Machine.Arch = "windows", "amd64"
	w.publishWheel("native", "cp37-abi3-win_amd64", files{"native.py": "# for Windows"}, "")
	w.must("install", "native")
	if got := read(t, w.pkg("native").Path, "native.py"); got != "# for Windows" {
		t.Errorf("got %q", got)
	}
}

func TestPthFileFollowsThePointer(t *testing.T) {
	w := newWorld(t)
	w.venv()
	for _, version := range []string{"1.0.0", "2.0.0"} {
		w.publishFiles("alpha "+version, files{"bin/tool": "", "site/module.py": "print('" + version + "')"})
	}
	w.must("install", "alpha@1")
	app := snapshot(t, w.App)
	w.must("install", "alpha@2")
	w.prints("import module", "2.0.0")
	w.must("rollback")
	w.prints("import module", "1.0.0")
	w.unchanged(app, w.App)

	noError(t, os.Remove(rig.File(t, filepath.Join(w.App, "lib", "*", "site-packages", "clresolve-*.pth"))))
	w.refuses(manifest.CodeFileModified, "does not find its plugins", "verify")
	w.must("repair")
	w.unchanged(app, w.App)

	// A copy of the prefix has no say over the original's file.
	original := w.Prefix
	w.Prefix = original + " copy"
	noError(t, os.CopyFS(w.Prefix, os.DirFS(original)))
	w.must("remove", "alpha")
	w.prints("import module", "1.0.0")
	noError(t, os.RemoveAll(original))
	w.prints("import module", "No module named 'module'")

	// A prefix inside the application moves with it.
	w.Prefix = filepath.Join(w.App, "plugins")
	w.must("install", "alpha")
	noError(t, os.Rename(w.App, w.App+" moved"))
	w.App += " moved"
	w.prints("import module", "2.0.0")
}

func TestAPathsOnlyHookIsWholeUntilTheNextInstallReplacesIt(t *testing.T) {
	w := newWorld(t)
	w.venv()
	w.publishFiles("alpha 1.0.0", files{"bin/tool": "", "site/module.py": "print('found')"})
	w.must("install", "alpha")
	app := snapshot(t, w.App)

	// Release 0.1 wrote one file, and a record with no digests.
	pth := rig.File(t, filepath.Join(w.App, "lib", "*", "site-packages", "clresolve-*.pth"))
	site, err := filepath.Rel(w.App, filepath.Dir(pth))
	noError(t, err)
	noError(t, os.RemoveAll(filepath.Dir(pth)))
	rig.Write(t, pth, "# Written by clresolve, which removes it with the last plugin.\nimport sys; exec(\"pass\")\n")
	rig.Write(t, rig.File(t, filepath.Join(w.Prefix, "clresolve-state", "hook-*.json")), fmt.Sprintf(`{"format": 1, "app": %q, "site": %q}`, w.App, site))

	w.must("verify")
	if w.must("install").Changed {
		t.Error("a new hook was taken for a new set")
	}
	w.unchanged(app, w.App)
	w.prints("import module", "found")
}
