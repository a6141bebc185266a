// Package rig finds the real drivers and tools that tests use, and builds the fake ones.
package rig

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Testdata returns the absolute path of something in the repository's testdata folder.
func Testdata(elements ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(filepath.Dir(thisFile))}, elements...)...)
}

// Golden compares text with a file. With CLRESOLVE_TEST_UPDATE set, it writes the file instead.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if os.Getenv("CLRESOLVE_TEST_UPDATE") != "" {
		Write(t, path, got)
		return
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("%s differs (set CLRESOLVE_TEST_UPDATE=1 to accept).\n--- got\n%s\n--- want\n%s", path, got, want)
	}
}

// Write writes a file, and any folders above it, and returns its path.
func Write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}
