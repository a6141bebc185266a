package installer

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
)

// Go opens files without leave to delete them, so an open one is held as a loaded DLL or a scanner holds it.
func TestFileInUseOnlyDelaysItsRemoval(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.must("install", "alpha")
	dir := w.pkg("alpha").Path
	before := filesIn(dir)
	held, err := os.Open(filepath.Join(dir, "bin", "tool"))
	noError(t, err)
	defer held.Close()

	pointer, err := os.Open(filepath.Join(w.Prefix, "clresolve-state", "current"))
	noError(t, err)
	time.AfterFunc(300*time.Millisecond, func() { _ = pointer.Close() })
	w.must("remove", "alpha")
	if result := w.must("gc"); !strings.Contains(summaries(result.Findings), "in use") {
		t.Errorf("got %+v", result)
	}
	if after := filesIn(dir); !slices.Equal(after, before) {
		t.Errorf("of %q, gc left %q", before, after)
	}
	noError(t, held.Close())
	w.must("gc")
	w.unchanged("", dir)
}

func filesIn(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		files = append(files, path)
		return err
	})
	return files
}

func TestLoadedProgramIsHeld(t *testing.T) {
	self, err := os.Executable()
	noError(t, err)
	idle := filepath.Join(newWorld(t).root, "idle.dll")
	noError(t, os.WriteFile(idle, nil, 0o644))
	if !durable.IsHeld(self) || durable.IsHeld(idle) {
		t.Errorf("the running program is held: %t; an idle file: %t", durable.IsHeld(self), durable.IsHeld(idle))
	}
}
