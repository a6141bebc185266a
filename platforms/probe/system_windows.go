package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/winsys"
)

// ScratchDir returns a lasting folder that only this user can write, for when the home folder will not do.
func ScratchDir() (string, error) {
	dir := filepath.Join(os.TempDir(), "clresolve")
	return dir, os.MkdirAll(dir, 0o700)
}

// bootID is the time of the boot. It is rounded because the two clocks drift; the worst that does is one more probe.
func bootID() string {
	return time.Now().Add(-windows.DurationSinceBoot()).UTC().Round(time.Minute).String()
}

// stamp returns text that changes when a file is replaced.
func stamp(info os.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }

func privateDirIn(string) (string, error) { return ScratchDir() }

func addHistory(m *platforms.Machine) { winsys.AddHistory(m) }

// MayOpen is false, as Windows has no device files.
func MayOpen(string) bool { return false }
