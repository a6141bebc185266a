package early

import (
	"os"
	"syscall"

	"github.com/clresolve/clresolve/internal/vmlimit"
)

// restarted tells our own setting from the user's.
const restarted = "CLRESOLVE_RESTARTED"

func init() {
	if _, ours := syscall.Getenv(restarted); ours {
		// glibc has read it by now, and the command that run starts must not inherit it.
		_, _ = syscall.Unsetenv(restarted), syscall.Unsetenv(vmlimit.ArenaVariable)
	} else if vmlimit.NeedsOneArena() {
		path, err := os.Executable()
		if err == nil {
			_ = Exec(path, os.Args, append(syscall.Environ(), vmlimit.ArenaVariable+"=1", restarted+"=1")) // If it fails, try as we are.
		}
	}
}
