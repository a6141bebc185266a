package rig

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// basics lists the programs that short tests may run: Go, the shells and their utilities. .ci/short puts only these on PATH.
//
//go:embed basics.txt
var basics string

// NeedsKey is the test attribute that holds what a skipped test lacks. cmd/internal/fulltest groups skips by it.
const NeedsKey = "needs"

// Skip skips a test that cannot run here, and says what it lacks.
// With CLRESOLVE_TEST_STRICT set, as in CI, it fails the test instead, except under -short.
func Skip(t testing.TB, lacking string) {
	t.Helper()
	if os.Getenv("CLRESOLVE_TEST_STRICT") != "" && !testing.Short() {
		t.Fatalf("needs %s", lacking)
	}
	SkipEvenInCI(t, lacking)
}

// SkipEvenInCI skips a test for want of something that .ci/setup cannot install.
func SkipEvenInCI(t testing.TB, lacking string) {
	t.Helper()
	t.Attr(NeedsKey, lacking)
	t.Skipf("needs %s", lacking)
}

// Long skips the test under -short, which is for quick tests that need only the basics.
// The argument names what the test needs beyond that. Whatever here finds a tool, a driver or a file calls Long,
// so a test calls it only if it is slow, kills a process or changes the system.
func Long(t testing.TB, need string) {
	t.Helper()
	if testing.Short() {
		Skip(t, need+" (not under -short)")
	}
}

// Tool returns the path of a program, or skips the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if !slices.Contains(strings.Fields(basics), name) {
		Long(t, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, name)
	}
	return path
}

// File returns the first file that matches a glob pattern, or skips the test.
func File(t testing.TB, pattern string) string {
	t.Helper()
	Long(t, pattern)
	matches, _ := filepath.Glob(pattern)
	if len(matches) == 0 {
		Skip(t, pattern)
	}
	return matches[0]
}

// Shared returns the path of public sample files kept beside the checkout. With no such folder at all it skips the test,
// even in CI. A sample that is missing from the folder is a need like any other.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	folder := Testdata("..", "..", "shared")
	if _, err := os.Stat(folder); err != nil {
		SkipEvenInCI(t, "the sample files in ../shared")
	}
	return File(t, filepath.Join(append([]string{folder}, elements...)...))
}
