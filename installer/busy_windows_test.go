package installer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Go opens files without leave to delete them, so an open one is held as a loaded DLL or a scanner holds it.
func TestFileInUseOnlyDelaysItsRemoval(t *testing.T) {
	w := newWorld(t)
	w.publish("alpha 1.0.0")
	w.must("install", "alpha")
	dir := w.pkg("alpha").Path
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
	noError(t, held.Close())
	w.must("gc")
	w.unchanged("", dir)
}
