//go:build unix

package installer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestVerifyFindsAndRepairMends(t *testing.T) {
	for problem, harm := range map[string]func(dir string) error{
		"lib/a.so.1 has been changed":      func(dir string) error { return os.WriteFile(dir+"/lib/a.so.1", []byte("LIBRARY"), 0o644) },
		"lib/a.so.1 is missing":            func(dir string) error { return os.RemoveAll(dir + "/lib") },
		"bin/tool is missing":              os.RemoveAll,
		"bin/tool is no longer executable": func(dir string) error { return os.Chmod(dir+"/bin/tool", 0o644) },
		"lib/a.so now links to ../bin/tool": func(dir string) error {
			_ = os.Remove(dir + "/lib/a.so")
			return os.Symlink("../bin/tool", dir+"/lib/a.so")
		},
		"cannot be checked": func(dir string) error {
			return os.Remove(filepath.Join(dir, "..", "..", "clresolve-state", "receipt-"+filepath.Base(dir)+".json"))
		},
	} {
		t.Run(problem, func(t *testing.T) {
			w := newWorld(t)
			w.publishFiles("alpha 1.0.0", files{"bin/tool": "tool", "lib/a.so.1": "library", "lib/a.so": "-> a.so.1"})
			w.must("install", "alpha")
			w.Indexes = nil
			before := snapshot(t, w.Prefix)
			noError(t, harm(w.pkg("alpha").Path))
			w.refuses(manifest.CodeFileModified, problem, "verify")
			noError(t, os.RemoveAll(w.Cache))
			if !w.must("repair").Changed || w.must("repair").Changed {
				t.Error("only the first repair should change anything")
			}
			w.unchanged(before, w.Prefix)
		})
	}
}

func TestRepairFromAMovedIndex(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.must("install", "alpha")
	rig.Write(t, filepath.Join(w.pkg("alpha").Path, "bin", "tool"), "edited")
	if result := w.must("install", "alpha"); !strings.Contains(summaries(result.Findings), "file-modified") {
		t.Errorf("install said nothing of the edited file: %+v", result)
	}
	noError(t, os.RemoveAll(w.Cache))
	w.Indexes = []string{filepath.Join(w.root, "moved")}
	noError(t, os.Rename(w.index, w.Indexes[0]))
	w.must("repair")
	w.must("verify")
}

func TestOtherPeoplesFilesStay(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	taken := w.must("install", "alpha").Added[0].Path
	noError(t, os.RemoveAll(w.Prefix))
	var theirs []string
	own := func(elements ...string) { theirs = append(theirs, rig.Write(t, filepath.Join(elements...), "mine")) }
	own(taken, "bin", "tool")
	own(w.Prefix, "packages", "notes.txt")
	own(w.Prefix, "current")
	own(w.Prefix, "clresolve-state", "generation-notes.json")

	w.must("install", "alpha")
	dir := w.pkg("alpha").Path
	own(dir, "bin", "extra")
	own(dir, "site", "__pycache__", "mine.cpython-311.pyc")
	compiled := rig.Write(t, filepath.Join(dir, "site", "__pycache__", "module.cpython-311.pyc"), "compiled")
	w.must("verify")

	// A link to the user's own folder takes the place of one of ours, and a folder that of a file.
	own(w.root, "elsewhere", "data")
	noError(t, os.RemoveAll(filepath.Join(dir, "share")))
	noError(t, os.Symlink(filepath.Join(w.root, "elsewhere"), filepath.Join(dir, "share")))
	noError(t, os.Remove(filepath.Join(dir, "bin", "tool")))
	own(dir, "bin", "tool", "inside")
	w.refuses(manifest.CodeFileModified, "has become a folder", "repair")
	own(dir, "site", "module.py")

	w.must("remove", "alpha")
	if result := w.must("gc"); !strings.Contains(summaries(result.Findings), dir+" stays") {
		t.Errorf("got %+v", result)
	}
	w.must("install", "alpha")
	w.must("verify")
	for _, path := range theirs {
		if read(t, path) != "mine" {
			t.Errorf("%s was overwritten", path)
		}
	}
	if _, err := os.Stat(compiled); err == nil {
		t.Error("the bytecode of a recorded file stayed")
	}
}

func TestChangedOldCopyIsNotReused(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.must("install", "alpha")
	first := w.pkg("alpha").Path
	w.must("remove", "alpha")
	w.must("install", "alpha")
	if w.pkg("alpha").Path != first {
		t.Error("an intact copy was not reused")
	}
	w.must("remove", "alpha")
	rig.Write(t, filepath.Join(first, "share", "data"), "ALPHA 1.0.0")
	w.must("install", "alpha")
	w.must("verify")
}

func TestImageCanBeMoved(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.standInApp(filepath.Join(w.root, "bundle"))
	w.Prefix = filepath.Join(w.App, "plugins")
	w.must("install", "alpha")
	moved := filepath.Join(w.root, "moved")
	noError(t, os.Rename(w.App, moved))
	w.App, w.Prefix = "", filepath.Join(moved, "plugins")
	w.must("verify")
	if state := w.state(); state.App != moved || !strings.HasPrefix(state.Packages[0].Path, moved) || w.must("install").Changed {
		t.Errorf("got %+v", state)
	}
}

func TestFormat1PrefixStillOpens(t *testing.T) {
	w := newWorld(t)
	noError(t, os.CopyFS(w.Prefix, os.DirFS(rig.Testdata("prefixes", "format-1"))))
	state := w.state()
	if state.Generation != 2 || state.Choice != "none" || len(state.Hosts) != 1 || state.Hosts[0].String() != "napari@0.6.0" {
		t.Errorf("got %+v", state)
	}
	w.has("alpha 1.0.0, core 1.0.0")
	w.must("verify")
	w.must("rollback")
	w.has("core 1.0.0")
	if result := w.must("gc"); names(result.Removed) != "alpha 1.0.0" {
		t.Errorf("got %+v", result)
	}
}

func TestNewerOrDamagedRecordsAreRefused(t *testing.T) {
	for _, c := range []struct {
		file, content string
		code          manifest.Code
	}{
		{"current", "clresolve-prefix 2\nsomething new\n", manifest.CodeSchemaUnsupported},
		{"generation-2.json", `{"format": 2, "packages": "new"}`, manifest.CodeSchemaUnsupported},
		{"choice.json", `{"format": 2}`, manifest.CodeSchemaUnsupported},
		{"generation-2.json", `{"format": 1, "packages": [{"folder": "../.."}]}`, manifest.CodePrefixUnavailable},
		{"generation-2.json", `{"form`, manifest.CodePrefixUnavailable},
	} {
		w := newWorld(t)
		w.publish("beta 1.0.0")
		noError(t, os.CopyFS(w.Prefix, os.DirFS(rig.Testdata("prefixes", "format-1"))))
		rig.Write(t, filepath.Join(w.Prefix, "clresolve-state", c.file), c.content)
		w.refuses(c.code, c.file, "install", "beta")
	}
}
