//go:build unix

package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/clresolve/clresolve/platforms"
)

// ScratchDir returns a lasting folder that only this user can write, for when the home folder will not do.
func ScratchDir() (string, error) { return privateDirIn(os.TempDir()) }

func privateDirIn(parent string) (string, error) {
	dir := filepath.Join(parent, fmt.Sprintf("clresolve-%d", os.Geteuid()))
	if err := os.Mkdir(dir, 0o700); err != nil && !os.IsExist(err) {
		return "", err
	}
	// What lies there decides which libraries are loaded, so a folder that someone else prepared is refused.
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm()&0o022 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s is not this user's private folder", dir)
	}
	return dir, nil
}

// stamp returns text that changes when a file is replaced or its access changes. It leaves out a device node's time,
// which moves whenever the node is used.
func stamp(info os.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	if info.Mode()&os.ModeDevice != 0 {
		return fmt.Sprint(stat.Rdev, info.Mode(), stat.Gid)
	}
	return fmt.Sprint(stat.Ino, info.Mode(), info.Size(), info.ModTime().UnixNano(), changeTime(stat))
}

// addHistory adds nothing, as only Windows keeps a record of its drivers.
func addHistory(*platforms.Machine) {}

// MayOpen reports whether this process may read and write a device, by its mode and by any control group. It wakes no card.
func MayOpen(node string) bool { return unix.Access(node, unix.R_OK|unix.W_OK) == nil }
