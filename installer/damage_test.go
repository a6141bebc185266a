//go:build unix

package installer

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestCheckNoticesLostFilesAndInstallRestoresThem(t *testing.T) {
	for name, harm := range map[string]func(dir string) error{
		"program": func(dir string) error { return os.Remove(dir + "/bin/tool") },
		"folder":  os.RemoveAll,
		"mode":    func(dir string) error { return os.Chmod(dir+"/bin/tool", 0o644) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.publish("core 1.0.0")
			w.publish("alpha 1.0.0", "requires: {core: '*'}")
			w.must("install", "alpha")
			edited := rig.Write(t, filepath.Join(w.pkg("alpha").Path, "share", "data"), "my own work")
			noError(t, harm(w.pkg("core").Path))
			for _, plugin := range w.must("check").Plan.Plugins {
				if plugin.Status != resolver.Failed {
					t.Errorf("%s is %s", plugin.Manifest.Name, plugin.Status)
				}
			}
			if !w.must("install").Changed || w.must("install").Changed {
				t.Error("only the first install should change anything")
			}
			if status := w.must("check").Plan.Status; status != resolver.Ready || read(t, edited) != "my own work" {
				t.Errorf("the status is %s, and the edited file has %q", status, read(t, edited))
			}
		})
	}
}

func TestALostPointerIsRecovered(t *testing.T) {
	for _, installs := range [][]string{{"alpha"}, {"alpha@1", "alpha@2"}} {
		for _, harm := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 0) }} {
			for _, mend := range [][]string{{"repair"}, {"install"}, {"gc"}, {"use", "none"}} {
				w := newWorld(t)
				w.publish("alpha 1.0.0")
				w.publish("alpha 2.0.0")
				for _, want := range installs {
					w.must("install", want)
				}
				noError(t, harm(filepath.Join(w.Prefix, "clresolve-state", "current")))
				w.has("alpha 2.0.0")
				w.refuses(manifest.CodeFileModified, "current is missing or damaged", "verify")
				if said := summaries(w.must(mend[0], mend[1:]...).Findings); !strings.Contains(said, "now names the newest set") {
					t.Errorf("%s said %q", mend, said)
				}
				w.has("alpha 2.0.0")
				w.must("verify")
			}
		}
	}
}

func TestADamagedChoiceBlocksNothing(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.must("use", "none")
	rig.Write(t, filepath.Join(w.Prefix, "clresolve-state", "choice.json"), "")
	if said := summaries(w.must("install", "alpha").Findings); !strings.Contains(said, "choice of device") {
		t.Errorf("install said %q", said)
	}
	if result := w.must("use", "auto"); !result.Changed || len(result.Findings)+len(w.must("install").Findings) > 0 {
		t.Errorf("use auto did not mend it: %+v", result)
	}
}

func TestGCKeepsALeasedGeneration(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	old := w.must("install", "alpha").Added[0].Path
	lease, err := w.open().store.Lease(1)
	noError(t, err)
	w.must("remove", "alpha")
	if said := summaries(w.must("gc").Findings); !strings.Contains(said, "still running") || read(t, old, "bin", "tool") == "" {
		t.Errorf("gc said %q", said)
	}
	noError(t, lease.Close())
	if removed := names(w.must("gc").Removed); removed != "alpha 1.0.0" {
		t.Errorf("gc removed %q", removed)
	}
	if _, err := w.open().store.Lease(1); !errors.Is(err, store.ErrCollected) {
		t.Errorf("got %v", err)
	}
}
