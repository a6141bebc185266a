package procs

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// listed is what any user may know of any process.
type listed struct {
	program         string
	parent, session uint32
	created         int64
}

// snapshot returns the processes by id, or nil. ProcessIdToSessionId would fail for those of other users.
func snapshot() map[uint32]listed {
	var room []uint64 // The records must be aligned.
	size, err := uint32(0), error(windows.STATUS_INFO_LENGTH_MISMATCH)
	for errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
		room = make([]uint64, size/8+1<<16)
		err = windows.NtQuerySystemInformation(windows.SystemProcessInformation, unsafe.Pointer(&room[0]), uint32(len(room)*8), &size)
	}
	if err != nil {
		return nil
	}
	all := map[uint32]listed{}
	for at := unsafe.Pointer(&room[0]); ; {
		p := (*windows.SYSTEM_PROCESS_INFORMATION)(at)
		all[uint32(p.UniqueProcessID)] = listed{p.ImageName.String(), uint32(p.InheritedFromUniqueProcessID), p.SessionID, p.CreateTime}
		if p.NextEntryOffset == 0 {
			return all
		}
		at = unsafe.Add(at, p.NextEntryOffset)
	}
}

// Ancestors returns the file names of the programs that led to this process, the nearest first.
func Ancestors() (programs []string) {
	all := snapshot()
	for p := all[uint32(os.Getpid())]; len(programs) < len(all); {
		// The id of a parent that has ended may be a younger process's now.
		parent := all[p.parent]
		if parent.program == "" || parent.created > p.created {
			break
		}
		programs, p = append(programs, parent.program), parent
	}
	return programs
}
