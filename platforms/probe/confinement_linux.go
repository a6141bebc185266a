package probe

import (
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/clresolve/clresolve/platforms"
)

// canWrite reports whether a driver could write a library in a folder, and load it.
func canWrite(dir string) bool {
	var mount unix.Statfs_t
	return filepath.IsAbs(dir) && unix.Access(dir, unix.W_OK|unix.X_OK) == nil && unix.Statfs(dir, &mount) == nil && mount.Flags&unix.ST_NOEXEC == 0
}

// giveUp takes a resource from the calling thread and those that it starts, and reports whether it could.
// A folder takes root's rights, and memory Linux 6.3.
func giveUp(what platforms.Resource) bool {
	switch what {
	case platforms.ResourceCode:
		return unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) == nil
	case platforms.ResourceTemp:
		return mountReadOnly("/tmp")
	case platforms.ResourceSharedMemory:
		return mountReadOnly("/dev/shm")
	}
	return what == platforms.ResourceCache // Only variables lead to it.
}

// mountReadOnly closes a folder in a mount namespace of the thread's own, from which nothing spreads to the system's.
func mountReadOnly(dir string) bool {
	return unix.Unshare(unix.CLONE_NEWNS) == nil && unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") == nil &&
		unix.Mount(dir, dir, "", unix.MS_BIND|unix.MS_REC, "") == nil &&
		unix.Mount("", dir, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, "") == nil
}
