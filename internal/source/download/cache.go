package download

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/manifest"
)

// The cache's folders carry the version of their layout, so that other releases can share the cache.
const (
	blobsFolder     = "blobs-v1"
	documentsFolder = "documents-v1"
	recordsFolder   = "records-v1"

	partialSuffix = ".part"
	lockSuffix    = ".lock"
)

// CacheDir returns clresolve's folder in the user's cache folder, or "" if the user has none. It may not exist yet.
func CacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "clresolve")
}

// cache finds places for files. Nothing in it is flushed to disk, because nothing is used unchecked.
type cache struct {
	preferred string

	mu        sync.Mutex
	temporary string
}

// lookupPaths lists where an entry may be, newest first. A cache that cannot be written is still read.
func (c *cache) lookupPaths(folder, name string) (paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, root := range []string{c.temporary, c.preferred} {
		if root != "" {
			paths = append(paths, filepath.Join(root, folder, name))
		}
	}
	return paths
}

// writablePath returns the path at which to write an entry, and creates its folder.
func (c *cache) writablePath(folder, name string) (string, error) {
	if c.preferred != "" && ensureWritable(filepath.Join(c.preferred, folder)) == nil {
		return filepath.Join(c.preferred, folder, name), nil
	}
	return c.temporaryPath(folder, name)
}

// temporaryPath is writable for an entry that goes when the client is closed.
func (c *cache) temporaryPath(folder, name string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.temporary == "" {
		dir, err := os.MkdirTemp("", "clresolve-cache-")
		if err != nil {
			return "", cacheFailure(err)
		}
		c.temporary = dir
	}
	if err := ensureWritable(filepath.Join(c.temporary, folder)); err != nil {
		return "", cacheFailure(err)
	}
	return filepath.Join(c.temporary, folder, name), nil
}

// ensureWritable makes a folder and proves that files can be made in it. What needed a password to fetch stays private.
func ensureWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	trial, err := os.CreateTemp(dir, ".trial-")
	if err != nil {
		return err
	}
	trial.Close()
	os.Remove(trial.Name())
	return nil
}

func (c *cache) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	dir := c.temporary
	if c.temporary = ""; dir == "" {
		return nil
	}
	return durable.RemoveAll(dir)
}

func cacheFailure(err error) *manifest.Error {
	return manifest.Errorf(manifest.CodePrefixUnavailable, "the download cache cannot be written: %w", err).
		WithFix("free some disk space, or move the cache (XDG_CACHE_HOME on Linux)")
}

// Clean removes the cached artifacts and partial downloads whose digests are not in keep and that nobody has
// used for the given time, and returns the bytes freed. Allow time enough for another process to unpack what it
// has just fetched. Downloads in progress stay, as do documents that hold no credential, which offline use needs.
func (c *Client) Clean(ctx context.Context, keep []string, unusedFor time.Duration) (freed int64, err error) {
	if c.cache.preferred == "" {
		return 0, nil
	}
	c.cache.dropCredentials()
	dir := filepath.Join(c.cache.preferred, blobsFolder)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, nil // A cache that is absent or closed to this user holds nothing of ours.
	}
	for _, entry := range entries {
		digest := strings.TrimSuffix(entry.Name(), partialSuffix)
		if !isDigest(digest) || slices.Contains(keep, digest) {
			continue
		}
		unlock, err := durable.Lock(ctx, filepath.Join(dir, digest+lockSuffix), time.Millisecond)
		if err != nil {
			continue
		}
		size, err := removeIfUnused(filepath.Join(dir, entry.Name()), unusedFor)
		unlock()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return freed, cacheFailure(err)
		}
		freed += size
	}
	return freed, ctx.Err()
}

func removeIfUnused(path string, unusedFor time.Duration) (int64, error) {
	info, err := os.Lstat(path)
	if err != nil || time.Since(info.ModTime()) < unusedFor {
		return 0, err
	}
	return info.Size(), durable.RemoveAll(path)
}

func isDigest(text string) bool {
	return len(text) == 64 && strings.Trim(text, "0123456789abcdef") == ""
}
