package author

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"

	"github.com/clresolve/clresolve/internal/author/inspect"
	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/prefix/unpack"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// fileDigest identifies the bytes that a location holds now.
type fileDigest struct {
	sha256 string
	size   int64
	// file is a local copy. It is empty for a download that did not have the expected digest.
	file string
}

func fileNameOf(location string) string {
	return (&manifest.Artifact{URL: locate.URL(location)}).FileName()
}

// digestOf learns what a location holds now, whatever is in the cache. The expected digest may be empty.
func digestOf(ctx context.Context, client *download.Client, location, expected string) (fileDigest, error) {
	if !locate.IsRemote(location) {
		sum, size, err := hashFile(location, sha256.New())
		return fileDigest{sum, size, location}, cmp.Or(ctx.Err(), err)
	}
	// The client needs a digest in advance. Given a wrong one, it discards the file and reports the real digest.
	anyDigest := sha256.Sum256([]byte(location))
	blob := download.Blob{Name: fileNameOf(location), Locations: []string{location}, SHA256: cmp.Or(expected, hex.EncodeToString(anyDigest[:])), Fresh: true}
	files, err := client.Blobs(ctx, []download.Blob{blob})
	if other, ok := errors.AsType[*download.MismatchError](err); ok && other.WebPage {
		return fileDigest{}, manifest.Errorf(manifest.CodeDownloadFailed, "%s gave a web page, perhaps a login page, in place of the file.", redact.URL(location)).
			WithFix("use the URL of the file itself")
	} else if ok && other.SHA256 != "" {
		return fileDigest{sha256: other.SHA256, size: other.Size}, nil
	} else if err != nil {
		return fileDigest{}, err
	}
	stat, err := os.Stat(files[0])
	if err != nil {
		return fileDigest{}, err
	}
	return fileDigest{blob.SHA256, stat.Size(), files[0]}, nil
}

// digestAndKeep learns what a location holds now, and always leaves a local copy.
func digestAndKeep(ctx context.Context, client *download.Client, location, expected string) (fileDigest, error) {
	c, err := digestOf(ctx, client, location, expected)
	if err != nil || c.file != "" {
		return c, err
	}
	files, err := client.Blobs(ctx, []download.Blob{{Name: fileNameOf(location), Locations: []string{location}, SHA256: c.sha256, Size: c.size}})
	if err != nil {
		return fileDigest{}, err
	}
	c.file = files[0]
	return c, nil
}

func hashFile(path string, sum hash.Hash) (digest string, size int64, err error) {
	unreadable := func(cause error) error {
		return manifest.Errorf(manifest.CodeDownloadFailed, "%s could not be read: %w.", path, cmp.Or(errors.Unwrap(cause), cause)).
			WithFix("check that the file is there; a relative URL starts from the manifest's folder")
	}
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() {
		return "", 0, unreadable(errors.New("it is not an ordinary file"))
	}
	file, err := os.Open(path)
	if err != nil {
		return "", 0, unreadable(err)
	}
	defer file.Close()
	if size, err = io.Copy(sum, file); err != nil {
		return "", 0, unreadable(err)
	}
	return hex.EncodeToString(sum.Sum(nil)), size, nil
}

// withUnpacked unpacks an artifact's file into a temporary folder, which lasts until visit returns.
func withUnpacked(ctx context.Context, file string, a *manifest.Artifact, visit func(*inspect.Summary, []unpack.File)) error {
	dir, err := os.MkdirTemp("", "clresolve-")
	if err != nil {
		return err
	}
	defer func() { _ = durable.RemoveAll(dir) }() // A leftover in the temporary folder changes no verdict.
	files, err := unpack.Artifact(ctx, file, a, dir)
	if err != nil {
		return err
	}
	summary, err := inspect.Tree(dir)
	if err == nil {
		visit(summary, files)
	}
	return err
}
