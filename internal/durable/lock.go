package durable

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/clresolve/clresolve/manifest"
)

// DefaultLockWait is how long Lock waits when it is given no limit.
const DefaultLockWait = 10 * time.Minute

const lockPoll = 10 * time.Millisecond

// Lock waits until no other process or goroutine holds the lock at path, for no longer than limit, and takes it.
// It makes the folders above path. The system frees the lock if the process dies; unlock also deletes the file.
func Lock(ctx context.Context, path string, limit time.Duration) (unlock func(), err error) {
	if limit <= 0 {
		limit = DefaultLockWait
	}
	deadline := time.Now().Add(limit)
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		lock, err := tryLock(path)
		if lock != nil {
			return func() { release(lock) }, nil
		}
		// The last holder may have removed the folder just now, which shows as either of these errors.
		vanished := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist)
		if err != nil && (!vanished || cannotBeCreated(path) || time.Now().After(deadline)) {
			return nil, manifest.Errorf(manifest.CodePrefixUnavailable, "cannot write to %s: %w", filepath.Dir(path), err).
				WithFix("name a folder that you may write to, or run the command as that folder's owner")
		}
		if time.Now().After(deadline) {
			return nil, manifest.Errorf(manifest.CodePrefixUnavailable, "another clresolve still holds %s after %s", path, limit).
				WithFix("wait for it to finish, then try again")
		}
		time.Sleep(lockPoll)
	}
}

// tryLock returns nil and no error while somebody else holds the lock.
func tryLock(path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), FolderMode); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(0o664))
	var held bool
	err := retry(func() (err error) {
		held, err = lock.TryLock()
		return err
	})
	if !held {
		return nil, err
	}
	// The last holder deletes the file, and a lock on a deleted file excludes nobody.
	opened, err := lock.Stat()
	if named, statErr := os.Stat(path); err == nil && statErr == nil && os.SameFile(opened, named) {
		return lock, nil
	}
	return nil, errors.Join(err, lock.Unlock())
}

// cannotBeCreated reports whether path cannot be created for a lasting reason, such as a dangling link above it
// or a file system that takes no files, by trying a few more times.
func cannotBeCreated(path string) bool {
	for range 20 {
		if os.MkdirAll(filepath.Dir(path), FolderMode) != nil {
			continue
		}
		if f, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o664); err == nil {
			_ = f.Close()
			return false
		}
	}
	return true
}

func release(lock *flock.Flock) {
	if runtime.GOOS == "windows" {
		// Windows deletes no open file, so this fails, as it should, if the next holder has it already.
		_ = lock.Unlock()
		_ = os.Remove(lock.Path())
		return
	}
	_ = os.Remove(lock.Path())
	_ = lock.Unlock()
}
