package installer

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestInstallAddsAndUpgradeMoves(t *testing.T) {
	w := newWorld(t)
	w.publish("core 1.0.0")
	w.publish("alpha 1.0.0", "requires: {core: '^1'}")
	w.publish("beta 1.0.0", "requires: {core: '^1'}")
	result := w.must("install", "alpha@^1")
	if first := result.State.Packages[0]; !result.Changed || first.Manifest.Name != "core" || first.Wanted || names(result.Added) != "alpha 1.0.0, core 1.0.0" {
		t.Fatalf("got %+v", result)
	}
	if got := read(t, w.pkg("alpha").Paths.Bin[0], "tool"); got != "alpha 1.0.0" {
		t.Errorf("the tool holds %q", got)
	}

	w.publish("core 1.1.0")
	w.publish("alpha 1.2.0")
	w.publish("alpha 2.0.0")
	w.Indexes = nil // It is remembered from here on.
	w.must("install", "beta")
	w.has("alpha 1.0.0, beta 1.0.0, core 1.0.0")
	w.must("upgrade", "Alpha")
	w.has("alpha 1.2.0, beta 1.0.0, core 1.0.0")
	if result := w.must("upgrade"); names(result.Added) != "core 1.1.0" || names(result.Removed) != "core 1.0.0" {
		t.Errorf("added %s, removed %s", names(result.Added), names(result.Removed))
	}
	w.refuses(manifest.CodeNotFound, "alhpa is not installed", "upgrade", "alhpa")
	w.must("install", "alpha@2")
	w.has("alpha 2.0.0, beta 1.0.0, core 1.1.0")
	w.publish("alpha 3.0.0")
	w.must("install", "alpha") // This keeps the version and forgets the range.
	w.has("alpha 2.0.0, beta 1.0.0, core 1.1.0")
	w.must("upgrade")
	w.has("alpha 3.0.0, beta 1.0.0, core 1.1.0")

	// A release that is withdrawn from the index stays until an upgrade finds a newer one.
	noError(t, os.Remove(filepath.Join(w.index, "core-1.1.0.yaml")))
	if w.must("install").Changed || w.must("upgrade").Changed {
		t.Error("a withdrawn release was replaced by an older one")
	}
}

func TestRepeatChangesAndDownloadsNothing(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".gz") && r.Method == http.MethodGet {
			downloads.Add(1)
		}
		http.FileServer(http.Dir(w.index)).ServeHTTP(out, r)
	}))
	defer server.Close()
	w.Indexes = nil
	url := strings.Replace(server.URL, "//", "//user:hunter2@", 1) + "/alpha-1.0.0.yaml"
	w.must("install", url)
	noError(t, durable.RemoveAll(w.Cache))
	before := snapshot(t, w.Prefix)
	if result := w.must("install", url); result.Changed || result.State.Generation != 1 || downloads.Load() != 1 {
		t.Errorf("got %+v after %d downloads", result, downloads.Load())
	}
	w.unchanged(before, w.Prefix)
	if strings.Contains(read(t, w.Prefix, "clresolve-state", "generation-1.json"), "hunter2") {
		t.Error("the password was stored")
	}
}

func TestGivenManifestsAreRemembered(t *testing.T) {
	w := newWorld(t)
	w.Indexes = nil
	path := w.publishFiles("alpha 1.0.0", files{"data": "first"})
	w.must("install", path)
	w.publishFiles("alpha 1.0.0", files{"data": "rebuilt"})
	if !w.must("install", path).Changed || read(t, w.pkg("alpha").Path, "data") != "rebuilt" {
		t.Error("the same version with a new digest was not installed")
	}
	noError(t, os.Rename(w.publish("alpha 1.1.0"), path))
	w.must("upgrade")
	w.has("alpha 1.1.0")

	noError(t, durable.RemoveAll(w.index))
	w.must("install", w.manifest("needs 1.0.0", "requires: {alpha: '^1'}"))
	w.has("alpha 1.1.0, needs 1.0.0")
	if pkg := w.pkg("needs"); pkg.Path != "" || pkg.Artifact != nil {
		t.Errorf("a manifest that only states needs became %+v", pkg)
	}
	if result := w.must("upgrade"); result.Changed || !strings.Contains(summaries(result.Findings), "alpha stays as it is") {
		t.Errorf("got %+v", result)
	}
}

func TestNapariManifestIsRecorded(t *testing.T) {
	w := newWorld(t)
	w.Indexes, w.Machine = nil, machineWith(manifest.GPU)
	w.must("install", rig.Write(t, filepath.Join(w.root, "napari.yaml"), "name: viewer\ncontributions: {}\nopencl: {double: true}\n"))
	if w.must("install").Changed || w.pkg("viewer").Device != "some-gpu" {
		t.Errorf("got %+v", w.state())
	}
}

func TestRememberedIndexOutOfReach(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.must("install", "alpha")
	w.Indexes = nil
	noError(t, durable.RemoveAll(w.index))
	if result := w.must("install"); result.Changed || !strings.Contains(summaries(result.Findings), "index was left out") {
		t.Errorf("got %+v", result)
	}
	w.refuses("", w.index, "install", "beta")
	w.refuses("", w.index, "upgrade")
	w.must("remove", "alpha")
	w.has("")
}

func TestRefusalsLeaveNoTrace(t *testing.T) {
	w := newWorld(t)
	w.publish("good 1.0.0")
	w.publish("other 1.0.0")
	w.publish("gpu 1.0.0", "opencl: {device: gpu}")
	w.publish("swapped 1.0.0")
	w.file("swapped-1.0.0.tar.gz", "something else")
	w.publishFiles("unsafe 1.0.0", files{"../outside": "x"}, "requires: {other: '*'}")
	for range 2 { // First with no prefix, then with one.
		w.refuses("", "GPU", "install", "other", "gpu")
		w.refuses("", "absent", "install", "absent")
		w.refuses(manifest.CodeDigestMismatch, "", "install", "other", "swapped")
		w.refuses(manifest.CodeArchiveUnsafe, "outside", "install", "unsafe")
		w.refuses(manifest.CodeNotFound, "not installed", "remove", "other")
		w.refuses(manifest.CodeNotFound, "nothing to go back to", "rollback")
		w.must("install", "good")
	}
	w.Machine = machineWith(manifest.CPU)
	result, err := w.try("install", "gpu")
	if _, refused := errors.AsType[*resolver.Failure](err); !refused || result.Machine == nil || names(result.State.Packages) != "good 1.0.0" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestIdleCallsCreateNothing(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	for _, args := range [][]string{{"install"}, {"upgrade"}, {"gc"}, {"repair"}, {"use", "auto"}, {"check", "alpha"}} {
		w.must(args[0], args[1:]...)
		w.unchanged("", filepath.Dir(w.Prefix))
	}
	w.Prefix = rig.Write(t, w.Prefix, "a file")
	w.refuses(manifest.CodePrefixUnavailable, "", "install", "alpha")
}

func (w *world) publishTwoBuilds(release string) {
	w.manifest(release, "artifacts:",
		"- {id: gpu, opencl: {device: gpu}, "+w.file(release+"-gpu.bin", "gpu")+"}",
		"- {id: plain, opencl: none, "+w.file(release+"-plain.bin", "plain")+"}")
}

func TestBuildsFollowTheMachineAndTheChoice(t *testing.T) {
	w := newWorld(t)
	w.publishTwoBuilds("alpha 1.0.0")
	w.must("install", "alpha")
	advisesInstall := func() bool {
		result := w.must("check")
		return slices.ContainsFunc(append(result.Findings, result.Plan.Findings...), func(f manifest.Finding) bool {
			return len(f.Fixes) > 0 && slices.Contains(f.Fixes[0].Commands, manifest.Own("install"))
		})
	}
	if pkg := w.pkg("alpha"); pkg.Status != resolver.Degraded || advisesInstall() {
		t.Fatalf("got %+v", pkg)
	}
	w.Machine = machineWith(manifest.GPU, manifest.CPU)
	before := snapshot(t, w.Prefix)
	if !advisesInstall() {
		t.Error("Check did not notice the new card")
	}
	w.unchanged(before, w.Prefix)
	w.must("install")
	if pkg := w.pkg("alpha"); pkg.Artifact.ID != "gpu" || pkg.Device != "some-gpu" || read(t, pkg.Path, pkg.Artifact.FileName()) != "gpu" {
		t.Errorf("got %+v", pkg)
	}

	// The same build on another device is news for the record, and no new generation.
	w.Machine.Devices[0].ID = "other-gpu"
	if result := w.must("install"); result.Changed || w.state().Generation != 2 || w.pkg("alpha").Device != "other-gpu" {
		t.Errorf("got %+v", w.state())
	}

	w.refuses(manifest.CodeUsage, "other-gpu, some-cpu, auto or none", "use", "absent")
	w.must("use", "Other-GPU")
	w.must("rollback")
	if got := w.state().Choice; got != "other-gpu" {
		t.Errorf("after a rollback the choice is %q", got)
	}
	w.must("use", "none")
	if w.must("install").Changed || w.must("use", "none").Changed {
		t.Error("with none, the plain build should stay")
	}
	if !w.must("use", "auto").Changed || w.state().Choice != "" {
		t.Error("auto did not clear the choice")
	}
}

func TestLockPinsVersionsAndTakesAMirror(t *testing.T) {
	w := newWorld(t)
	w.publish("core 1.0.0")
	w.publish("alpha 1.0.0-rc.1", "requires: {core: '^1'}")
	index, err := manifest.ReadIndexDir(w.index)
	noError(t, err)
	lock, err := resolver.Lock(resolver.Request{Index: index, Prereleases: true, Wants: []manifest.Requirement{{Name: "alpha"}}}, nil)
	noError(t, err)
	path := filepath.Join(w.root, "set.lock")
	text, err := lock.Marshal(path)
	noError(t, err)
	rig.Write(t, path, string(text))
	w.publish("core 1.1.0")
	w.must("install", "core")

	// The lock's own locations are gone, and the same files are elsewhere.
	w.Indexes = []string{filepath.Join(w.root, "moved")}
	noError(t, os.Rename(w.index, w.Indexes[0]))
	w.must("lock", path)
	w.has("alpha 1.0.0-rc.1, core 1.0.0")
	if w.must("lock", path).Changed || w.must("install").Changed {
		t.Error("a repeat changed the prefix")
	}
}

func TestRemoveAndRollback(t *testing.T) {
	w := newWorld(t)
	w.publish("core 1.0.0")
	w.publish("middle 1.0.0", "requires: {core: '*', alpha: '*'}")
	w.publish("alpha 1.0.0", "requires: {middle: '*'}")
	w.publish("beta 1.0.0", "requires: {core: '*'}")
	w.must("install", "alpha")
	w.must("install", "beta")
	w.refuses(manifest.CodeVersionConflict, "needed by alpha and beta", "remove", "core")
	if result := w.must("remove", "alpha"); names(result.Removed) != "alpha 1.0.0, middle 1.0.0" || result.Machine != nil {
		t.Errorf("got %+v", result)
	}
	w.must("remove", "beta", "core")
	for _, want := range []string{"beta 1.0.0, core 1.0.0", "alpha 1.0.0, beta 1.0.0, core 1.0.0, middle 1.0.0", "alpha 1.0.0, core 1.0.0, middle 1.0.0"} {
		w.must("rollback")
		w.has(want)
		w.must("verify")
	}
	w.refuses(manifest.CodeNotFound, "first set", "rollback")

	// A change after a rollback goes back to where it started, not to the set that was undone.
	w.must("remove", "alpha")
	w.must("rollback")
	w.has("alpha 1.0.0, core 1.0.0, middle 1.0.0")
	w.must("remove", "alpha")
	if result := w.must("gc"); result.Freed == 0 || names(result.Removed) != "alpha 1.0.0, beta 1.0.0, core 1.0.0, middle 1.0.0" {
		t.Errorf("got %+v", result)
	}
	w.refuses(manifest.CodeNotFound, "gc", "rollback")
	if left, _ := os.ReadDir(filepath.Join(w.Prefix, "packages")); len(left) > 0 {
		t.Errorf("gc left %v", left)
	}
}

func TestCancelAtEveryStep(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.publish("beta 1.0.0")
	w.must("install", "alpha")
	before := snapshot(t, w.Prefix)
	for stopAt := 1; ; stopAt++ {
		ctx, cancel := context.WithCancel(t.Context())
		p, steps := w.open(), 0
		p.onStep = func(string) {
			if steps++; steps == stopAt {
				cancel()
			}
		}
		_, err := p.Install(ctx, []string{"beta"}, "", Options{Machine: w.Machine, Fetch: fetch.Options{CacheDir: w.Cache}})
		cancel()
		if err == nil && stopAt > 5 {
			break
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("step %d: %v", stopAt, err)
		}
		w.unchanged(before, w.Prefix)
	}
	w.has("alpha 1.0.0, beta 1.0.0")
}
