package hardware

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/clresolve/clresolve/platforms"
)

// Withheld returns what this process cannot have, under some variables, of the resources that drivers use.
func Withheld(getenv func(string) string) (all []platforms.Withheld) {
	for _, folder := range driverFolders(getenv) {
		dir := folder.Path
		err := unix.Access(dir, unix.W_OK|unix.X_OK)
		// A driver makes its cache folder, but no other.
		for folder.What == platforms.ResourceCache && errors.Is(err, unix.ENOENT) && dir != "/" {
			dir = filepath.Dir(dir)
			err = unix.Access(dir, unix.W_OK|unix.X_OK)
		}
		if err == nil || folder.What == platforms.ResourceSharedMemory && errors.Is(err, unix.ENOENT) {
			continue // Some systems have no /dev/shm at all.
		}
		folder.ReadOnly = isOnReadOnlyMount(dir)
		all = append(all, folder)
	}
	page, err := unix.Mmap(-1, 0, 1, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err == nil {
		_ = unix.Munmap(page)
	} else if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES) {
		all = append(all, platforms.Withheld{What: platforms.ResourceCode})
	}
	return all
}

// isOnReadOnlyMount judges a folder by the nearest above it that can be reached.
func isOnReadOnlyMount(dir string) bool {
	var mount unix.Statfs_t
	for unix.Statfs(dir, &mount) != nil && dir != "/" {
		dir = filepath.Dir(dir)
	}
	return mount.Flags&unix.ST_RDONLY != 0
}
