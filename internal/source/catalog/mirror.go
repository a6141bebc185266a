package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

const artifactsFolder = "artifacts"

// Mirror fills dir with every artifact of every release in the lock, and with an index.json and a clresolve.lock
// that name them by relative URLs. The folder can then be moved, served, or used with no network.
// Running it again fetches only what is missing or damaged. It replaces only a mirror's own files.
// If dir ends in .zip, the mirror is that one file.
func Mirror(ctx context.Context, client *download.Client, lock *manifest.Lock, dir string) error {
	return MirrorSigned(ctx, client, lock, dir, Signer{})
}

// MirrorSigned is [Mirror], and also signs the mirror's index and its lock.
func MirrorSigned(ctx context.Context, client *download.Client, lock *manifest.Lock, dir string, signer Signer) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if locate.IsZipMirror(dir) {
		return mirrorZip(ctx, client, lock, dir, signer)
	}
	sign, err := signer.open()
	if err != nil {
		return err
	}
	indexFile, lockFile := filepath.Join(dir, IndexName), filepath.Join(dir, LockName)
	if err := cmp.Or(checkPublishable(output.Index, indexFile), checkPublishable(output.Lock, lockFile)); err != nil {
		return err
	}
	for _, file := range []string{indexFile, lockFile} {
		if info, err := os.Stat(file); err == nil && info.Size() > 0 && !belongsToMirror(file) {
			return manifest.Errorf(manifest.CodeUsage, "%s exists and is not part of a mirror, so it is not overwritten", file).
				WithFix("choose another place with -o, or move the file away")
		}
	}

	var missing []download.Blob
	mirrored, err := rewrite(lock, func(m *manifest.Manifest, a *manifest.Artifact) error {
		blobs, err := download.BlobsOf(m, a)
		if err != nil {
			return err
		}
		a.Mirrors = nil
		for i, blob := range blobs {
			path := mirrorPath(dir, blob)
			*urlsOf(a)[i] = locate.URL(path)
			if digestOfFile(path) != blob.SHA256 {
				missing = append(missing, blob)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	previous, _ := readPublished(indexFile) // It has been found to be a mirror's, if there is one.
	index, err := manifest.NewIndex(withPreviousYanks(mirrored.Index, previous)...)
	if err != nil {
		return err
	}
	indexData, err := index.Marshal(indexFile)
	if err != nil {
		return err
	}
	mirrored.SetOrigin(indexFile) // A mirror needs no network, so its own index is where its releases are yanked.
	lockData, err := mirrored.Marshal(lockFile)
	if err != nil {
		return err
	}

	// The artifacts go first, so that a mirror cut short never lists a file that it lacks.
	cached, err := client.Blobs(ctx, missing)
	if err != nil {
		return err
	}
	for i, blob := range missing {
		if err := ctx.Err(); err != nil {
			return err
		}
		if path := mirrorPath(dir, blob); !slices.ContainsFunc(missing[:i], func(b download.Blob) bool { return mirrorPath(dir, b) == path }) {
			if err := copyFile(ctx, cached[i], path); err != nil {
				return cannotWrite(path, err)
			}
		}
	}
	if err := publish(output.Index, indexFile, indexData, sign(indexData, indexFile)); err != nil {
		return err
	}
	return publish(output.Lock, lockFile, lockData, sign(lockData, lockFile))
}

// mirrorPath keeps a file's own name, which pip and conda read, in a folder named after its digest.
// Whatever else is found at such a path is a damaged copy.
func mirrorPath(dir string, blob download.Blob) string {
	return filepath.Join(dir, artifactsFolder, blob.SHA256[:min(16, len(blob.SHA256))], blob.Name)
}

// belongsToMirror reports whether a file is an index or a lock with all its artifacts where Mirror puts them.
func belongsToMirror(file string) bool {
	index, err := readPublished(file)
	if err != nil {
		return false
	}
	_, err = rewrite(&manifest.Lock{Index: index}, func(m *manifest.Manifest, a *manifest.Artifact) error {
		blobs, err := download.BlobsOf(m, a)
		if slices.ContainsFunc(blobs, func(b download.Blob) bool { return b.Locations[0] != mirrorPath(filepath.Dir(file), b) }) {
			return errors.New("an artifact lies elsewhere")
		}
		return err
	})
	return err == nil
}

// digestOfFile returns "" for a file that cannot be read.
func digestOfFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// copyFile puts a whole copy in place in one step. Its temporary name is fixed, so the next run reuses what a
// killed one left, and the lock keeps two runs from sharing it.
func copyFile(ctx context.Context, from, to string) error {
	partial := filepath.Join(filepath.Dir(to), ".partial")
	unlock, err := durable.Lock(ctx, partial+".lock", 0)
	if err != nil {
		return err
	}
	defer unlock()
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = cmp.Or(err, out.Sync(), out.Close()); err == nil {
		err = durable.Rename(partial, to)
	}
	if err != nil {
		os.Remove(partial)
	}
	return err
}
