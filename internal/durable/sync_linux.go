package durable

import (
	"os"

	"golang.org/x/sys/unix"
)

// SyncTree puts everything under dir on disk. One call for the file system is far cheaper than one for each file.
func SyncTree(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd())))
}

// StartFlush sets the disk to work on a file without waiting for it, so that SyncTree finds little left.
func StartFlush(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
