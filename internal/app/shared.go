package app

import (
	"os"
	"path/filepath"

	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/source/locate"
)

// InnerPrefix returns the folder of the prefix that an environment follows with no hook to say so.
func (e *Environment) InnerPrefix() string { return filepath.Join(e.Dir, "opencl") }

// newSharedPrefix returns the place for the prefix of an environment that this user keeps for others, or nil for
// any other environment. Those others may not be able to read this user's home.
func (e *Environment) newSharedPrefix() *store.Store {
	home, _ := os.UserHomeDir()
	if e.Dir == "" || home != "" && locate.Within(home, e.Dir) || !procs.IsShared(e.Dir) || !procs.IsOwn(e.Dir) {
		return nil
	}
	if entries, _ := os.ReadDir(e.InnerPrefix()); len(entries) > 0 {
		return nil // The folder is another program's.
	}
	return store.Open(e.InnerPrefix())
}

// Files returns the files and folders whose change may change the target, or the software that is found in it.
func (t *Target) Files() []string {
	files := append(t.Store.DecidingFiles(), t.Env.sites...)
	if t.defaultPrefix != "" {
		files = append(files, store.Open(t.defaultPrefix).DecidingFiles()...)
	}
	if t.Env.Dir != "" {
		files = append(files, t.Env.InnerPrefix(), filepath.Join(t.Env.Dir, "conda-meta"), filepath.Join(t.Env.Dir, "pyvenv.cfg"))
	}
	return files
}
