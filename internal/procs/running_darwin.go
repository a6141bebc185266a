package procs

import (
	"errors"
	"os"
	"time"
)

// Context holds nothing, as no process is entered on this system.
type Context struct{}

// Inspect fails, as macOS shows another process's libraries only to a debugger.
func Inspect(int) (*Running, error) { return nil, errors.ErrUnsupported }

// HasEnded reports whether the process has gone since it was inspected.
func (r *Running) HasEnded() bool {
	_, found := Find(r.PID)
	return !found
}

// MadeAfter reports whether a file was written after a time.
func MadeAfter(file string, t time.Time) bool {
	info, err := os.Stat(file)
	return err == nil && info.ModTime().After(t)
}
