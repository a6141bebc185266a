package store

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/source/locate"
)

// StateDir returns the folder of the prefix's records.
func (s *Store) StateDir() string { return s.paths.state() }

// DecidingFiles returns the files that name the live generation and the choice.
func (s *Store) DecidingFiles() []string {
	return []string{s.paths.pointer(), s.paths.choice(), s.paths.shared()}
}

// IsShared reports whether the prefix lies inside its application, and other users can reach that.
func (s *Store) IsShared(app string) bool {
	return app != "" && locate.Within(s.Absolute(app), s.Dir()) && procs.IsShared(s.Absolute(app))
}

// ownCopy returns where a shared prefix keeps a program that lies outside its application, or "" if it needs no copy.
// The original may be in a home that nobody else can read, or on one node alone.
func (s *Store) ownCopy(app, program string) string {
	if program == "" || !s.IsShared(app) || locate.Within(s.Absolute(app), program) {
		return ""
	}
	return s.paths.program()
}

// isCopyOf goes by size and time, which copyProgram keeps.
func isCopyOf(original, copied string) bool {
	a, err := os.Stat(original)
	b, copyErr := os.Stat(copied)
	return err == nil && copyErr == nil && a.Size() == b.Size() && a.ModTime().Unix() == b.ModTime().Unix()
}

func copyProgram(original, copied string) error {
	info, err := os.Stat(original)
	if err != nil || isCopyOf(original, copied) {
		return err
	}
	data, err := os.ReadFile(original)
	if err == nil {
		err = durable.WriteFile(copied, data, 0o755)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(copied, info.ModTime(), info.ModTime())
}

// Share lets whoever may read the application read a shared prefix, its hook and its entries too, whatever the umask.
func (t *Tx) Share(g *Generation) {
	app, err := os.Stat(t.Absolute(g.App))
	if err != nil || !t.IsShared(g.App) {
		return
	}
	roots := []string{t.Dir(), filepath.Join(t.Absolute(g.App), "etc", "OpenCL")}
	if h := t.hookOf(g); h != nil {
		site, files := t.recordedHook(h)
		roots = append(roots, filepath.Join(site, files.Package()))
		for _, f := range files.Files() {
			roots = append(roots, filepath.Join(site, f.Name))
		}
	}
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type()&fs.ModeSymlink != 0 {
				return nil // What cannot be changed shows in another user's check.
			}
			if info, err := entry.Info(); err == nil {
				owner := info.Mode() & 0o500
				if mode := info.Mode() | (owner>>3|owner>>6)&app.Mode(); mode != info.Mode() {
					_ = os.Chmod(path, mode)
				}
			}
			return nil
		})
	}
}

// lastShared is the record by which a user's default prefix stands for a shared environment's own.
type lastShared struct {
	header
	App string `json:"app"`
}

// SharedApp returns the shared environment that was last set up by the prefix's user, or "".
func (s *Store) SharedApp() string {
	var last lastShared
	if readRecord(s.paths.shared(), &last) != nil || !locate.IsFolder(last.App) {
		return ""
	}
	return last.App
}

// SetSharedApp records the environment that [Store.SharedApp] returns.
func (t *Tx) SetSharedApp(app string) error {
	return writeRecord(t.paths.shared(), &lastShared{App: app})
}
