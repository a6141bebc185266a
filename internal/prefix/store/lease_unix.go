//go:build unix

package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func hold(lease *os.File) {
	for errors.Is(unix.Flock(int(lease.Fd()), unix.LOCK_SH), unix.EINTR) {
	}
}

// unlessHeld calls drop, during which nobody can take the lease, or reports that somebody has it.
func unlessHeld(lease string, drop func() error) (held bool, err error) {
	file, err := os.OpenFile(lease, os.O_RDWR, 0) // NFS grants an exclusive lock only to a writer.
	if err != nil {
		file, err = os.Open(lease)
	}
	if err == nil {
		defer file.Close()
		if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			return true, nil
		}
	}
	return false, drop()
}
