//go:build unix

package early

import (
	"os/signal"
	"runtime"
	"syscall"
)

// Exec is syscall.Exec, but the new program ignores the signals that this one was started with ignored.
func Exec(path string, args, env []string) error {
	last := syscall.Signal(31)
	if runtime.GOOS == "linux" {
		last = 64 // It has real-time signals too.
	}
	for number := syscall.Signal(1); number <= last; number++ {
		if wasIgnored(number) {
			signal.Ignore(number)
		}
	}
	return syscall.Exec(path, args, env)
}
