package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clresolve/clresolve/testdata/rig"
)

// scratch holds what all tests share: the built program, and PoCL's kernel cache.
var scratch string

func program() string { return filepath.Join(scratch, "bin", "clresolve") }

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

// buildAndRun tests the program as it is released, not a test binary that stands in for it.
func buildAndRun(m *testing.M) int {
	var err error
	if scratch, err = os.MkdirTemp("", "clresolve-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	_ = os.Chmod(scratch, 0o755) // Some scripts run it as another user.
	build := exec.Command("go", "build", "-o", filepath.Dir(program())+"/", ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building clresolve: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

// TestScripts runs the stories in testdata/scripts. The README there lists the commands that they can use.
func TestScripts(t *testing.T) {
	if runtime.GOOS != "linux" {
		rig.Skip(t, "Linux")
	}
	topics, err := os.ReadDir(rig.Testdata("scripts"))
	if err != nil {
		t.Fatal(err)
	}
	for _, topic := range topics {
		if topic.IsDir() {
			t.Run(topic.Name(), func(t *testing.T) {
				testscript.Run(t, testscript.Params{
					Dir: rig.Testdata("scripts", topic.Name()), Setup: setUpScript, Cmds: scriptCommands,
					UpdateScripts: os.Getenv("CLRESOLVE_TEST_UPDATE") != "", RequireUniqueNames: true,
				})
			})
		}
	}
}

type testKey struct{}

// setUpScript gives a script a home of its own and an empty vendors folder, so that it sees only the drivers it adds.
func setUpScript(env *testscript.Env) error {
	env.Values[testKey{}] = env.T()
	env.Setenv("PATH", filepath.Dir(program())+string(filepath.ListSeparator)+env.Getenv("PATH"))
	env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
	env.Setenv("OCL_ICD_VENDORS", filepath.Join(env.WorkDir, "vendors"))
	env.Setenv("POCL_CACHE_DIR", filepath.Join(scratch, "pocl"))
	env.Setenv("CLRESOLVE_QUIET", "1") // On a busy machine, any probe may take long enough to be told of.
	// An environment that other users can reach is a shared one, so only a script that wants that opens its folder.
	if err := os.Chmod(env.WorkDir, 0o700); err != nil {
		return err
	}
	env.Setenv("TESTDATA", rig.Testdata())
	env.Setenv("ARCH", runtime.GOARCH)
	for _, dir := range []string{"home", "vendors"} {
		if err := os.MkdirAll(filepath.Join(env.WorkDir, dir), 0o755); err != nil {
			return err
		}
	}
	return nil
}

func testOf(ts *testscript.TestScript) testing.TB { return ts.Value(testKey{}).(testing.TB) }
