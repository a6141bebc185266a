package app

import (
	"os"
	"path/filepath"

	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/source/locate"
)

// InnerPrefix returns the folder of the prefix that an environment follows with no hook to say so.
func (e *Environment) InnerPrefix() string { return filepath.Join(e.Dir, "opencl") }

// IsShared reports whether the environment lies outside this user's home, where others can reach it.
func (e *Environment) IsShared() bool {
	home, _ := os.UserHomeDir()
	return e.Dir != "" && (home == "" || !locate.Within(home, e.Dir)) && procs.IsShared(e.Dir)
}

// newSharedPrefix returns the place for the prefix of an environment that this user keeps for others, or nil for
// any other environment. Those others may not be able to read this user's home.
func (e *Environment) newSharedPrefix() *store.Store {
	if !e.IsShared() || !procs.MayWriteIn(e.Dir) {
		return nil
	}
	if entries, _ := os.ReadDir(e.InnerPrefix()); len(entries) > 0 {
		return nil // The folder is another program's.
	}
	return store.Open(e.InnerPrefix())
}

// Chooser is whoever made a stored choice.
type Chooser int

// The owner's choice is in the prefix. It is an administrator's to any other user, who may have a personal one.
const (
	ByOwner Chooser = iota
	ByAdministrator
	ByUser
)

// heedPersonalChoice puts the user's own choice before that of a prefix which serves others too: the one that was
// made for this prefix or, in somebody else's, the one in the user's default prefix.
func (t *Target) heedPersonalChoice() {
	t.Personal, t.Chooser = nil, ByOwner
	if t.defaultPrefix == "" || isSameFolder(t.defaultPrefix, t.Store.Dir()) {
		return
	}
	isOwn := procs.IsOwn(t.Store.StateDir())
	if isOwn && !t.Store.IsShared(t.Live.App) {
		return
	}
	t.Personal = store.Open(filepath.Join(t.defaultPrefix, pyhook.PersonalFolder(t.Store.Dir())))
	// An error is passed over, as the user may have no home on this node.
	if choice, err := t.Personal.Choice(); err == nil && choice.IDVersion != 0 {
		t.Stored, t.Chooser = choice, ByUser
	} else if choice, err := store.Open(t.defaultPrefix).Choice(); err == nil && choice.Device != "" && !isOwn {
		t.Stored, t.Chooser = choice, ByUser
	} else if !isOwn {
		t.Chooser = ByAdministrator
	}
}

// Files returns the files and folders whose change may change the target, or the software that is found in it.
func (t *Target) Files() []string {
	files := append(t.Store.DecidingFiles(), t.Env.sites...)
	if t.defaultPrefix != "" {
		files = append(files, store.Open(t.defaultPrefix).DecidingFiles()...)
	}
	if t.Personal != nil {
		files = append(files, t.Personal.DecidingFiles()...)
	}
	if t.Env.Dir != "" {
		files = append(files, t.Env.InnerPrefix(), filepath.Join(t.Env.Dir, "conda-meta"), filepath.Join(t.Env.Dir, "pyvenv.cfg"))
	}
	return files
}
