package store

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// format is the newest version of the prefix's files that this release reads, and the one that it writes.
const format = 1

// Store reads a prefix without a lock. Changes go through Begin.
type Store struct {
	paths layout
}

// Open returns the store in an absolute folder, which need not exist.
func Open(dir string) *Store { return &Store{paths: layout(dir)} }

// Dir returns the prefix's folder.
func (s *Store) Dir() string { return string(s.paths) }

// Path returns the absolute path of a package's folder.
func (s *Store) Path(folder string) string { return s.paths.folder(folder) }

// Portable returns the form in which to store an absolute path: relative to the prefix if one lies inside
// the other, since the two then move together.
func (s *Store) Portable(path string) string {
	if path == "" || !locate.Within(path, s.Dir()) && !locate.Within(s.Dir(), path) {
		return path
	}
	relative, _ := filepath.Rel(s.Dir(), path)
	return filepath.ToSlash(relative)
}

// Absolute undoes Portable.
func (s *Store) Absolute(stored string) string {
	if stored == "" || filepath.IsAbs(stored) {
		return stored
	}
	return filepath.Join(s.Dir(), stored)
}

// header starts every record.
type header struct {
	Format int `json:"format"`
}

func (h *header) setFormat() { h.Format = format }

func readRecord(path string, record any) error {
	data, err := durable.ReadFile(path)
	if err != nil {
		return unreadable(path, err)
	}
	// The version is read alone first, as a newer format may give a known key another type.
	var h header
	if err = json.Unmarshal(data, &h); h.Format > format {
		return tooNew(path, h.Format)
	}
	if err == nil && h.Format < 1 {
		err = errors.New("it names no format")
	}
	if err == nil {
		err = json.Unmarshal(data, record)
	}
	if err != nil {
		return damaged(path, err)
	}
	return nil
}

func writeRecord(path string, record interface{ setFormat() }) error {
	record.setFormat()
	data, err := json.MarshalIndent(record, "", " ")
	if err != nil {
		return err
	}
	return durable.WriteFile(path, append(data, '\n'), 0o644)
}

// ids lists the records of one kind.
func (s *Store) ids(k kind) []string {
	entries, _ := os.ReadDir(s.paths.state()) // An absent prefix has none.
	var ids []string
	for _, entry := range entries {
		rest, ofKind := strings.CutPrefix(entry.Name(), string(k))
		if id, isRecord := strings.CutSuffix(rest, recordSuffix); ofKind && isRecord && isFolderName(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func isFolderName(name string) bool {
	return name != "." && filepath.IsLocal(name) && filepath.Base(name) == name
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func unreadable(path string, err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return manifest.Errorf(manifest.CodePrefixUnavailable, "a file is in the way of the prefix: %w", err).
			WithFix("name a folder with --prefix")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return manifest.Errorf(manifest.CodePrefixUnavailable, "cannot read %s: %w", path, err)
}

var errDamaged = errors.New("damaged")

func damaged(path string, cause error) error {
	return manifest.Errorf(manifest.CodePrefixUnavailable, "the prefix's record %s is %w: %s", path, errDamaged, cause.Error()).
		WithFix("restore that file from a backup, or install into a new folder with --prefix")
}

func tooNew(path string, found int) error {
	return manifest.Errorf(manifest.CodeSchemaUnsupported,
		"%s was written by a newer clresolve (format %d; this one reads up to %d)", path, found, format).
		WithFix("use the newer clresolve for this prefix")
}
