package repair

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/manifest"
)

const (
	journalName    = ".clresolve-fix.json"
	journalVersion = 1
	// linkPrefix marks a file's content as the target of a symbolic link. No text file starts with it.
	linkPrefix = "\x00link:"
)

// journal lists the repairs in force under one folder. A repair is written here before it is made.
type journal struct {
	Version int      `json:"version"`
	Repairs []record `json:"repairs"`

	root   *os.Root
	unlock func()
}

type record struct {
	Summary string `json:"summary"`
	Edits   []edit `json:"edits"`
	// Folders are those that had to be made, outermost first.
	Folders []string `json:"folders,omitempty"`
}

// edit is one file's change. Paths are relative to the journal's folder, and nil content means no file.
type edit struct {
	Path   string      `json:"path"`
	Before []byte      `json:"before"`
	After  []byte      `json:"after"`
	Mode   fs.FileMode `json:"mode"`
}

func openJournal(ctx context.Context, dir string) (*journal, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	j := &journal{Version: journalVersion, root: root, unlock: func() {}}
	unlock, err := durable.Lock(ctx, filepath.Join(dir, journalName+".lock"), 0)
	if err == nil {
		j.unlock = unlock
		err = j.load()
	}
	if err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *journal) load() error {
	data, err := j.root.ReadFile(journalName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, j)
	}
	if j.Version > journalVersion {
		return manifest.Errorf(manifest.CodeSchemaUnsupported, "a newer clresolve made the repairs in %s", j.root.Name()).
			WithFix("use that release to change them")
	}
	return err
}

func (j *journal) close() {
	j.unlock()
	_ = j.root.Close()
}

func (j *journal) save() error {
	path := filepath.Join(j.root.Name(), journalName)
	if len(j.Repairs) == 0 {
		return durable.Remove(path)
	}
	data, _ := json.MarshalIndent(j, "", "  ") // It is plain data.
	return durable.WriteFile(path, data, 0o644)
}

// apply records a repair and then makes it. If that fails, nothing of it is left.
func (j *journal) apply(r Repair) error {
	entry := record{Summary: r.Summary}
	for i, file := range r.Files {
		path, err := filepath.Rel(j.root.Name(), file)
		if err != nil {
			return err
		}
		e := edit{Path: path}
		if e.Before, e.Mode, err = j.read(path); err != nil {
			return err
		}
		if r.contents[i] != nil {
			e.After = []byte(*r.contents[i])
		}
		entry.Edits = append(entry.Edits, e)
		known := len(entry.Folders)
		for dir := filepath.Dir(path); !slices.Contains(entry.Folders, dir); dir = filepath.Dir(dir) {
			if _, err := j.root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			entry.Folders = slices.Insert(entry.Folders, known, dir)
		}
	}
	j.Repairs = append(j.Repairs, entry)
	if err := j.save(); err != nil {
		return err
	}
	for _, e := range entry.Edits {
		if err := j.write(e.Path, e.After, e.Mode); err != nil {
			_, undoErr := j.undoLast()
			return errors.Join(err, undoErr)
		}
	}
	return nil
}

// undoLast takes back the newest repair. It returns the files that it left alone, as someone has changed them since.
func (j *journal) undoLast() (changedSince []string, err error) {
	entry := j.Repairs[len(j.Repairs)-1]
	for _, e := range entry.Edits {
		now, _, err := j.read(e.Path)
		switch {
		case err != nil:
			return nil, err
		case sameContent(now, e.Before):
		// No file, or an empty one, is what a kill in the middle of a write leaves.
		case sameContent(now, e.After) || len(now) == 0:
			if err := j.write(e.Path, e.Before, e.Mode); err != nil {
				return nil, err
			}
		default:
			changedSince = append(changedSince, filepath.Join(j.root.Name(), e.Path))
		}
	}
	for _, dir := range slices.Backward(entry.Folders) {
		compiled, _ := fs.Glob(j.root.FS(), filepath.ToSlash(dir)+"/__pycache__/*.pyc")
		for _, path := range append(compiled, filepath.Join(dir, "__pycache__"), dir) {
			_ = j.remove(path) // A folder that has gained other files stays.
		}
	}
	j.Repairs = j.Repairs[:len(j.Repairs)-1]
	return changedSince, j.save()
}

func sameContent(a, b []byte) bool { return (a == nil) == (b == nil) && string(a) == string(b) }

func (j *journal) read(path string) (content []byte, mode fs.FileMode, err error) {
	info, err := j.root.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0o644, nil
	case err != nil:
		return nil, 0, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := j.root.Readlink(path)
		return []byte(linkPrefix + target), 0o644, err
	}
	content, err = j.root.ReadFile(path)
	return content, info.Mode().Perm(), err
}

// remove goes by the whole path on Windows, where it may have to wait for a virus scanner.
func (j *journal) remove(path string) error {
	if _, err := j.root.Lstat(path); err == nil && runtime.GOOS == "windows" {
		return durable.Remove(filepath.Join(j.root.Name(), path))
	}
	return j.root.Remove(path)
}

// write never writes into the old file, which may be a link to the system's or into conda's package cache.
func (j *journal) write(path string, content []byte, mode fs.FileMode) error {
	if err := j.remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) || content == nil && err == nil {
		return err
	}
	if content == nil {
		return nil
	}
	if err := j.root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if target, isLink := strings.CutPrefix(string(content), linkPrefix); isLink {
		return j.root.Symlink(target, path)
	}
	if err := j.root.WriteFile(path, content, mode); err != nil {
		return err
	}
	return j.root.Chmod(path, mode)
}
