package procs

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// Context holds nothing, as no process is entered on this system.
type Context struct{}

// Inspect reads a process. One that may not be read is no error.
func Inspect(pid int) (*Running, error) {
	r := &Running{PID: pid, Program: nameOf(pid), Closed: true}
	if r.Program == "" {
		return nil, ErrGone
	}
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return r, nil
	} else if err != nil {
		return nil, ErrGone
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var created, other windows.Filetime
	_ = windows.GetProcessTimes(process, &created, &other, &other, &other)
	r.Started, r.Ours, r.Account = time.Unix(0, created.Nanoseconds()), isOurs(uint32(pid)), accountOf(process)
	_ = windows.IsWow64Process(process, &r.OtherBits)

	seen := read(uint32(pid))
	if len(seen.Files) == 0 {
		return r, nil
	}
	r.Closed, r.Program = false, seen.Files[0]
	for _, file := range seen.Files[1:] {
		// A loaded DLL cannot be overwritten, so installers rename it and make a new file.
		made, exists := madeAt(file)
		r.Libraries = append(r.Libraries, Library{Path: file, Replaced: !exists || made.After(r.Started)})
	}
	// An empty entry ends the block, and what lies behind it is stale.
	if end := slices.Index(seen.Words, ""); end > 0 {
		r.Variables = seen.Words[:end]
	}
	r.Notebook = slices.ContainsFunc(r.Variables, func(entry string) bool { return strings.HasPrefix(entry, "JPY_PARENT_PID=") })
	return r, nil
}

// HasEnded reports whether the process has gone since it was inspected.
func (r *Running) HasEnded() bool { return nameOf(r.PID) == "" }

// MadeAfter reports whether a file was put in its place after a time. Installers keep a file's time of writing.
func MadeAfter(file string, t time.Time) bool {
	made, _ := madeAt(file)
	return made.After(t)
}

func madeAt(file string) (t time.Time, exists bool) {
	info, err := os.Stat(file)
	if err != nil {
		return t, !errors.Is(err, os.ErrNotExist)
	}
	return time.Unix(0, info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()), true
}

// nameOf returns the name of a process's program, which any user may know, or "".
func nameOf(pid int) string {
	if pid > math.MaxUint32 {
		return ""
	}
	return snapshot()[uint32(pid)].program
}

func accountOf(process windows.Handle) string {
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return ""
	}
	defer token.Close()
	user, err := token.GetTokenUser()
	if err != nil {
		return ""
	}
	name, _, _, _ := user.User.Sid.LookupAccount("")
	return name
}
