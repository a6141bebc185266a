package installer

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/clresolve/clresolve/internal/child"
)

// inheritLease has the command inherit a lease. Our own copy is closed when the command is garbage.
func inheritLease(cmd *exec.Cmd, lease *os.File) {
	runtime.AddCleanup(cmd, func(lease *os.File) { _ = lease.Close() }, lease)
	_, _ = child.Inherit(cmd, lease) // If this fails, gc may try to delete files in use.
}

func isBareScript(string) bool { return false }
