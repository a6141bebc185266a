//go:build unix

package procs

import (
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// IsShared reports whether any user but this one and root can reach a folder.
func IsShared(dir string) bool {
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o011 == 0 {
			return false
		}
	}
	return true
}

// isAnotherPerson passes over the system's own accounts, which always have processes.
func isAnotherPerson(uid uint32) bool {
	const nobody = 65534
	return uid >= firstPerson && uid != nobody && int32(uid) > 0 && int(uid) != os.Geteuid()
}

// Ancestors knows none. Only Windows needs them, to tell which shell the user is in.
func Ancestors() []string { return nil }

// IsOwn reports whether a folder is this user's to change, or is not there yet. Being able to write in another
// person's does not count, but for root.
func IsOwn(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return os.IsNotExist(err)
	}
	user := os.Geteuid()
	return (user == 0 || int(info.Sys().(*syscall.Stat_t).Uid) == user) && MayWriteIn(dir)
}

// MayWriteIn reports whether this user may add files to a folder.
func MayWriteIn(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }

// ShareLike loosens this process's umask, so that whoever may read a folder may read what a child then puts there.
func ShareLike(dir string) (restore func()) {
	before := unix.Umask(0o077)
	loose := before
	if info, err := os.Stat(dir); err == nil {
		loose &^= int(info.Mode() & 0o055)
	}
	unix.Umask(loose)
	return func() { unix.Umask(before) }
}
