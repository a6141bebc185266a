// Package unpack extracts artifacts without trusting them.
//
// Three things keep an archive inside its folder. Each name is checked and entered in a tree before anything is
// written. Symbolic links are made last, once the whole tree shows where each leads, so no write passes through
// one. And every write goes through os.Root, which would refuse whatever the first two had missed.
package unpack

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// File is one unpacked file or symbolic link.
type File struct {
	// Path is slash-separated and relative to the folder.
	Path     string `json:"path"`
	Size     int64  `json:"size,omitempty"`
	Checksum string `json:"checksum,omitempty"`
	// Link is the target of a symbolic link, which has no size or checksum.
	Link       string `json:"link,omitempty"`
	Executable bool   `json:"executable,omitempty"`
}

// rules are what an archive must keep to.
type rules struct {
	maxBytes   int64
	maxEntries int
	// windows applies that system's rules for names, and makes copies in place of symbolic links.
	windows bool
}

func systemRules() rules {
	return rules{maxBytes: 16 << 30, maxEntries: 1_000_000, windows: runtime.GOOS == "windows"}
}

// Extract unpacks file into dir, which should be absent or empty, and returns its files sorted by path.
// fileName is the artifact's own name: messages use it, and a single file is installed under it.
// The files are not yet flushed to disk. After an error, dir holds debris for the caller to remove.
func Extract(ctx context.Context, file string, format manifest.Format, fileName, dir string) ([]File, error) {
	return systemRules().extract(ctx, file, format, fileName, dir)
}

func (r rules) extract(ctx context.Context, file string, format manifest.Format, fileName, dir string) ([]File, error) {
	archive, err := os.Open(file)
	if err != nil {
		return nil, unreadable(fileName, err)
	}
	defer archive.Close()
	w, err := newWriter(ctx, r, dir)
	if err != nil {
		return nil, explain(ctx, fileName, err)
	}
	defer w.close()
	if err := read(archive, format, fileName, w); err != nil {
		return nil, explain(ctx, fileName, err)
	}
	files, err := w.finish()
	if err != nil {
		return nil, explain(ctx, fileName, err)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

func unreadable(fileName string, err error) error {
	return manifest.Errorf(manifest.CodeDownloadFailed, "%s could not be read: %w", fileName, err)
}

// refusal is a rule that the archive breaks, worded to follow "… is refused: ".
type refusal string

func (r refusal) Error() string { return string(r) }

// diskError is a failure to write. Any error of neither kind comes from reading the archive.
type diskError struct{ error }

func (e diskError) Unwrap() error { return e.error }

func asDiskError(err error) error {
	if err == nil {
		return nil
	}
	return diskError{err}
}

func explain(ctx context.Context, fileName string, err error) error {
	const tellAuthor = "tell the plugin's author, who must pack it again"
	feature, isUnsupported := asUnsupported(err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, new(*manifest.Error)):
		return err
	case isUnsupported:
		return manifest.Errorf(manifest.CodeArchiveUnsafe, "%s uses %s, which clresolve does not unpack", fileName, feature.what).
			WithFix(tellAuthor + " " + feature.instead)
	case errors.As(err, new(refusal)):
		return manifest.Errorf(manifest.CodeArchiveUnsafe, "%s is refused: %w", fileName, err).WithFix(tellAuthor)
	case errors.As(err, new(diskError)) && errors.Is(err, fs.ErrExist):
		// A file system may treat two other names as the same, as Windows does with short names.
		return manifest.Errorf(manifest.CodeArchiveUnsafe, "%s is refused: two names collide on this disk (%w)", fileName, err).WithFix(tellAuthor)
	case errors.As(err, new(diskError)):
		return manifest.Errorf(manifest.CodePrefixUnavailable, "%s could not be unpacked: %w", fileName, err).
			WithFix("free some disk space, or choose a folder that you can write to with --prefix")
	}
	return manifest.Errorf(manifest.CodeArchiveUnsafe, "%s is damaged or cannot be decoded: %w", fileName, err).WithFix(tellAuthor)
}
