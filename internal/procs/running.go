package procs

import (
	"errors"
	"time"
)

// ErrGone means that no process has an id. One that has ended and has not been waited for is gone too.
var ErrGone = errors.New("no such process")

// Running is all that one process shows of how it was started and what it has loaded.
type Running struct {
	PID int
	// Program is its file or, if that may not be read, just its name. StartedAs is its first argument.
	Program, StartedAs string
	Started            time.Time
	// Account names its user, and Ours is whether that is this process's too.
	Account string
	Ours    bool
	// Unit is the systemd service that started it, and UserUnit whether that is one of the account's own.
	Unit     string
	UserUnit bool
	// Notebook is whether it is the kernel of a Jupyter notebook.
	Notebook bool

	// Closed is whether this user may not read it. Nothing below is known then.
	Closed bool
	// OtherBits is whether it is a 32-bit process.
	OtherBits bool
	// Variables are those that it has now or, if its memory may not be read, AtStart. Either is nil if it is not known.
	Variables, AtStart []string
	Dir                string
	Libraries          []Library
	// Open holds the files that it has open, on Linux.
	Open []string
	// SandboxApp names its Flatpak or snap.
	SandboxApp string
	// Filtered is whether a filter on system calls or a security module's profile applies to it and not to this process.
	Filtered bool

	Context
}

// Library is a file that a process has loaded.
type Library struct {
	Path string
	// Replaced is whether the file has been deleted since, or another has taken its place.
	Replaced bool
}
