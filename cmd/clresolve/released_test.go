package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// firstRelease is the commit of the oldest program that must go on reading what this one writes.
const firstRelease = "abd06b4"

// buildFirstRelease skips the test, even in CI, in a checkout without that commit.
func buildFirstRelease(t *testing.T) string {
	t.Helper()
	rig.Long(t, "a build of the first release")
	dir := t.TempDir()
	archive, released := filepath.Join(dir, "source.tar"), filepath.Join(dir, "clresolve")
	if exec.Command("git", "-C", rig.Testdata(".."), "archive", "-o", archive, firstRelease).Run() != nil {
		rig.SkipEvenInCI(t, "the project's history")
	}
	rig.Run(t, "tar", "-C", dir, "-xf", archive)
	t.Setenv("CGO_ENABLED", "0")
	rig.Run(t, "go", "build", "-C", dir, "-trimpath", "-buildvcs=false", "-o", released, "./cmd/clresolve")
	return released
}

func TestTheFirstReleaseReadsWhatWeWrite(t *testing.T) {
	rig.Loader(t)
	released := buildFirstRelease(t)
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")

	rig.Write(t, "plugins/build-1.0.0.cl", "kernel void f(void) {}")
	rig.Write(t, "plugins/large.cl", strings.Repeat("// a line of a large kernel\n", 100_000))
	rig.Run(t, program(), "init", "plugins/build-1.0.0.cl", "-o", "plugins/build.yaml")
	newKeys := map[string]string{
		"license": "license: MIT", "homepage": "homepage: 'https://example.org'", "yanked": "yanked: wrong",
		"work-group": "opencl: {work_group: 1}", "local-memory": "opencl: {local_memory: 1KiB}", "allocation": "opencl: {allocation: 1MiB}",
		"any": "opencl: {any: [{double: true}]}", "deny-version": "opencl: {deny: {version: mesa}}",
		"kernel": "opencl: {kernels: {file: build-1.0.0.cl, test: {kernel: f, global: 1}}}", "large-kernel": "opencl: {kernels: large.cl}",
		"cpu": "artifacts: {id: a, cpu: x86-64-v2, FILE}", "libstdcxx": "artifacts: {id: a, libstdcxx: 3.4.21, FILE}",
	}
	for name, keys := range newKeys {
		keys = strings.ReplaceAll(keys, "FILE", "url: 'https://example.org/a.zip', sha256: "+strings.Repeat("ab", 32))
		rig.Write(t, "plugins/"+name+"-1.yaml", "{schema: 1, name: "+name+", version: 1.0.0, opencl: {double: true, memory: 1GiB}}")
		rig.Write(t, "plugins/"+name+"-2.yaml", "{schema: 1, name: "+name+", version: 2.0.0, "+keys+"}")
	}
	rig.Run(t, program(), "index", "plugins")

	t.Run("with none of the new keys", func(t *testing.T) {
		rig.Run(t, released, "validate", "--artifacts", "--strict", "plugins/build.yaml")
		rig.Run(t, program(), "resolve", "build", "any@1", "--index", "plugins/index.json", "-o", "new.lock")
		rig.Run(t, released, "resolve", "build", "any@1", "--index", "plugins/index.json", "-o", "old.lock")
		ours, _ := os.ReadFile("new.lock")
		ours = regexp.MustCompile(`  "origins": \{[^}]*\},\n`).ReplaceAll(ours, nil) // The first release passes over this key.
		if theirs, err := os.ReadFile("old.lock"); err != nil || string(ours) != string(theirs) {
			t.Errorf("the locks differ (%v):\n%s\n%s", err, ours, theirs)
		}
		rig.Run(t, released, "install", "--lock", "new.lock", "--machine", "pocl-only", "--prefix", "prefix")
	})
	for name := range newKeys {
		t.Run(name, func(t *testing.T) {
			var report struct {
				Plugins  []struct{ Version string }
				Findings []manifest.Finding
			}
			output := rig.Run(t, released, "check", name, "--index", "plugins/index.json", "--machine", "pocl-only", "--json")
			if json.Unmarshal([]byte(output), &report) != nil || report.Plugins[0].Version != "1.0.0" ||
				!slices.ContainsFunc(report.Findings, func(f manifest.Finding) bool { return f.Code == manifest.CodeSchemaUnsupported }) {
				t.Errorf("want the older version, and schema-unsupported for the newer:\n%s", output)
			}
		})
	}
}
