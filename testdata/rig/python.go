package rig

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Pytest runs the Python tests that match a marker expression, against a wheel built from this checkout.
// The Python is that of CLRESOLVE_TEST_PYTHON, or else python3. Each Python test that skips becomes a skipped subtest.
func Pytest(t *testing.T, markers string) {
	t.Helper()
	python := Tool(t, cmp.Or(os.Getenv("CLRESOLVE_TEST_PYTHON"), "python3"))
	if runtime.GOOS != "linux" || exec.Command(python, "-c", "import pip, pytest, venv").Run() != nil {
		Skip(t, "Linux, and a Python with pip and pytest")
	}
	// go test reuses a result until a file that the test itself has looked at changes.
	top := filepath.Dir(Testdata())
	_ = filepath.WalkDir(top, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	skips := filepath.Join(t.TempDir(), "skips.json")
	cmd := exec.CommandContext(t.Context(), python, "-B", filepath.Join(top, "python", "run_tests.py"), "-q", "--skips="+skips, "-m", markers)
	output, err := cmd.CombinedOutput()
	if t.Log(strings.TrimSpace(string(output))); err != nil {
		t.Fatal(err)
	}
	var needs map[string]string
	content, err := os.ReadFile(skips)
	if err == nil {
		err = json.Unmarshal(content, &needs)
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, need := range needs {
		t.Run(name, func(t *testing.T) { Skip(t, need) })
	}
}
