//go:build linux

package installer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// withFakeGPU returns options whose Env, and not this process's, registers a fake GPU alone.
func (w *world) withFakeGPU(name string) Options {
	rig.Loader(w)
	vendors := filepath.Join(w.root, name)
	rig.Write(w, filepath.Join(vendors, "fake.icd"), rig.FakeDriver(w, filepath.Join(vendors, "libfake.so"), "device="+name)+"\n")
	return Options{
		Settings: Settings{Indexes: w.Indexes}, Fetch: fetch.Options{CacheDir: w.Cache},
		Env: []string{"PATH=/usr/bin:/bin", "OCL_ICD_VENDORS=" + vendors, "WHO=" + name},
	}
}

func TestConcurrentCommandsHaveTheirOwnEnvironments(t *testing.T) {
	w := newWorld(t)
	usualCache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", usualCache)
	w.publishFiles("alpha 1.0.0", files{"bin/tool": "#!/bin/sh\necho $WHO $CLRESOLVE_DEVICE", "site/module.py": ""})
	w.must("install", "alpha")
	before, prefix := os.Environ(), w.open()
	var hosts sync.WaitGroup
	for _, name := range []string{"one", "two"} {
		options := w.withFakeGPU(name)
		hosts.Go(func() {
			cmd, err := prefix.Command(t.Context(), options, "tool")
			var output []byte
			if err == nil {
				output, err = cmd.Output()
			}
			if want := name + " fake-" + name + "\n"; err != nil || string(output) != want {
				t.Errorf("got %q, %v; want %q", output, err, want)
			}
		})
	}
	hosts.Wait()
	if !slices.Equal(before, os.Environ()) {
		t.Error("the host's own environment changed")
	}
	if stray, _ := os.ReadDir(usualCache); len(stray) > 0 || !strings.Contains(snapshot(t, w.Cache), "machine-v1-") {
		t.Errorf("the launch cache is not in Fetch.CacheDir; the usual folder has %v", stray)
	}
}

func TestInstallLooksOutsideALaunchAndCheckInsideIt(t *testing.T) {
	w := newWorld(t)
	keys := w.file("build", "")
	w.manifest("alpha 1.0.0", "artifacts: [{id: gpu, opencl: {device: gpu}, "+keys+"}, {id: plain, "+keys+"}]")
	options := w.withFakeGPU("gpu")
	off := options
	off.Device = "off"
	cmd, err := w.open().Command(t.Context(), off, "true")
	noError(t, err)
	options.Env = cmd.Env
	checked, err := w.open().Check(t.Context(), Question{Plugins: []string{"alpha"}}, options)
	noError(t, err)
	installed, err := w.open().Install(t.Context(), []string{"alpha"}, "", options)
	noError(t, err)
	if inside, outside := checked.Plan.Plugins[0].Artifact.ID, installed.Added[0].Artifact.ID; inside != "plain" || outside != "gpu" {
		t.Errorf("Check took %s, and Install %s", inside, outside)
	}
}

func TestFixWritesOnlyWhereItIsTold(t *testing.T) {
	w := newWorld(t)
	options := w.withFakeGPU("gpu")
	app := filepath.Join(w.root, "app")
	rig.Write(t, filepath.Join(app, "conda-meta", "history"), "")
	icd := filepath.Join(w.root, "gpu", "fake.icd")
	rig.Write(t, icd, strings.TrimSpace(read(t, icd))+"\r\n")
	for _, mode := range []FixMode{FixShow, FixApply, FixUndo} {
		fixed, err := w.open().Fix(t.Context(), mode, options)
		if mended := !strings.Contains(read(t, icd), "\r"); err != nil || len(fixed.Repairs) != 1 || mended != (mode == FixApply) {
			t.Fatalf("mode %d: got %+v, %v", mode, fixed, err)
		}
	}
	// An active environment is looked at, and its repairs are left alone until it is named.
	rig.Write(t, filepath.Join(app, ".clresolve-fix.json"), "")
	options.Env = append(options.Env, "CONDA_PREFIX="+app)
	if fixed, err := w.open().Fix(t.Context(), FixUndo, options); codeOf(err) != manifest.CodeUsage || fixed.Target.App != app {
		t.Errorf("got %+v, %v", fixed, err)
	}
}
