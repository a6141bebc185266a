// Package durable changes files so that a crash, a second process or a virus scanner cannot leave them half done.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// FolderMode leaves it to the umask whether the group may write, so that a group can share a prefix.
const FolderMode = 0o775

const tempPrefix = ".clresolve-tmp-"

// WriteFile replaces a file in one step: readers see the old content or the new, and the new is on disk
// when it returns. The folder must exist.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), tempPrefix+"*")
	if err != nil {
		return err
	}
	return fillAndRename(temp, path, data, perm)
}

// WriteFileVia replaces a file in one step, through a temporary file that the caller names and can so find after a
// crash.
func WriteFileVia(tempPath, path string, data []byte, perm fs.FileMode) error {
	temp, err := os.OpenFile(tempPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	return fillAndRename(temp, path, data, perm)
}

func fillAndRename(temp *os.File, path string, data []byte, perm fs.FileMode) error {
	_, err := temp.Write(data)
	if err == nil {
		_ = temp.Chmod(perm) // Some file systems, such as FAT, have no modes to set.
		err = temp.Sync()
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return err
	}
	SyncDir(filepath.Dir(path))
	return nil
}

// IsTemp reports whether a file's name is one that a killed WriteFile leaves behind.
func IsTemp(name string) bool { return strings.HasPrefix(name, tempPrefix) }

// ReadFile is os.ReadFile, but waits out the moment in which Windows refuses a file that is being replaced.
func ReadFile(path string) (data []byte, err error) {
	err = retry(func() error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// Rename is os.Rename, but on Windows waits for a scanner or a reader that briefly holds either file.
func Rename(from, to string) error { return retry(func() error { return os.Rename(from, to) }) }

// Remove removes a file, and on Windows waits for whoever briefly holds it. A file that is already gone is no error.
func Remove(path string) error {
	err := retry(func() error { return os.Remove(path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// RemoveAll removes a tree, and on Windows waits for whoever briefly holds a file in it. Unlike os.RemoveAll, it gets
// through read-only folders, and works under Wine, which lacks Windows' newer way to delete.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.Chmod(path, 0o755)
		entries, _ := os.ReadDir(path) // If it cannot be read, it cannot be removed either, and Remove says so.
		for _, entry := range entries {
			if err := RemoveAll(filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	return Remove(path)
}

// retry repeats an operation for up to two seconds while it fails in a way that passes by itself.
func retry(operation func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := operation()
		if err == nil || !isTransient(err) || pause > 1024*time.Millisecond {
			return err
		}
		time.Sleep(pause)
	}
}

// SyncDir flushes a folder's list of names. Windows and some network file systems cannot, and by now the
// change is visible to all, so a failure is not one to report.
func SyncDir(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}
