//go:build !linux

package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// SyncTree puts everything under dir on disk.
func SyncTree(dir string) error {
	var group errgroup.Group
	group.SetLimit(16)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && runtime.GOOS != "windows", entry.Type().IsRegular():
			group.Go(func() error { return syncFile(path) })
		}
		return err
	})
	return errors.Join(err, group.Wait())
}

func syncFile(path string) error {
	mode := os.O_RDONLY
	if runtime.GOOS == "windows" {
		mode = os.O_WRONLY // Windows flushes only through a handle that may write.
	}
	f, err := os.OpenFile(path, mode, 0)
	if errors.Is(err, fs.ErrPermission) || isTransient(err) {
		return nil // A read-only file or a loaded DLL cannot be opened so.
	} else if err != nil {
		return err
	}
	defer f.Close()
	// On macOS File.Sync also empties the drive's cache, which takes long; the next WriteFile does that once for all.
	return fsync(syscall.Fsync, f)
}

// fsync hides that a descriptor is an int on one system and a Handle on another.
func fsync[Descriptor ~int | ~uintptr](call func(Descriptor) error, f *os.File) error {
	return os.NewSyscallError("fsync", call(Descriptor(f.Fd())))
}

// StartFlush does nothing: only Linux can start a flush without waiting for it.
func StartFlush(*os.File) {}
