package store

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A package is as open as the packages folder, whatever the umask of whoever installs it. Otherwise one upgrade
// under umask 077 would lock every other user out.

const groupWrite = 0o020

func modeOf(path string) fs.FileMode {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Mode()
}

// addPermissions adds permissions where it may. Only a file's owner can, so a failure is left for Check to report.
func addPermissions(path string, bits fs.FileMode) {
	if mode := modeOf(path); mode != 0 && bits&^mode != 0 {
		_ = os.Chmod(path, mode|bits)
	}
}

// shareWithGroup lets the group write to clresolve's folders, if the prefix is set up as a group's.
func (t *Tx) shareWithGroup() {
	if mode := modeOf(t.Dir()); mode&fs.ModeSetgid != 0 && mode&groupWrite != 0 {
		addPermissions(t.paths.state(), 0o070)
		addPermissions(t.paths.packages(), 0o070)
	}
}

// IsPrivate reports whether some who may read the packages folder may not read a package.
func (s *Store) IsPrivate(folder string) bool {
	mode := modeOf(s.paths.folder(folder))
	return mode != 0 && modeOf(s.paths.packages())&0o055&^mode != 0
}

// MatchPermissions makes the files in a receipt as open as the packages folder. Only folders become writable for the group,
// which is all that removing and repairing need.
func (t *Tx) MatchPermissions(dir string, files []File) {
	open := modeOf(t.paths.packages())&0o075 | 0o700
	addPermissions(dir, open)
	foreign := map[string]bool{}
	for _, f := range files {
		path := filepath.Join(dir, f.Path)
		// Nothing is changed through a link that has taken the place of a file or a folder.
		info, err := os.Lstat(path)
		switch {
		case err != nil || foreign[filepath.Dir(path)] || info.Mode()&fs.ModeSymlink != 0:
			foreign[path] = true
		case f.Dir:
			addPermissions(path, open)
		case f.Executable:
			addPermissions(path, open&0o555)
		default:
			addPermissions(path, open&0o444)
		}
	}
}
