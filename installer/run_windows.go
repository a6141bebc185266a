package installer

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// inheritLease has the command inherit a lease. Our own copy is closed when the command is garbage.
func inheritLease(cmd *exec.Cmd, lease *os.File) {
	runtime.AddCleanup(cmd, func(lease *os.File) { _ = lease.Close() }, lease)
	handle := syscall.Handle(lease.Fd())
	if syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT) == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: []syscall.Handle{handle}}
	}
}

func isBareScript(string) bool { return false }
