package store

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// hold has nothing to do: having the file open is the hold.
func hold(*os.File) {}

// unlessHeld calls drop, during which nobody can take the lease, or reports that somebody has it.
func unlessHeld(lease string, drop func() error) (held bool, err error) {
	name, err := windows.UTF16PtrFromString(lease)
	if err != nil {
		return false, err
	}
	const shareNothing = 0
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, shareNothing, nil, windows.OPEN_EXISTING, 0, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return true, nil
	} else if err == nil {
		defer func() { _ = windows.CloseHandle(handle) }()
	}
	return false, drop()
}
