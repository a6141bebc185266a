//go:build unix

package output

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives a draft the owner and the group of the file that it will replace.
func copyOwner(draft *os.File, old fs.FileInfo) error {
	info, err := draft.Stat()
	if err != nil {
		return err
	}
	have, want := info.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t)
	if have.Uid == want.Uid && have.Gid == want.Gid {
		return nil
	}
	if draft.Chown(int(want.Uid), int(want.Gid)) != nil {
		return fs.ErrPermission
	}
	return nil
}

// isMountedAlone reports whether an error shows that the file is a mount point, as it often is in a container.
func isMountedAlone(err error) bool {
	return errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)
}
