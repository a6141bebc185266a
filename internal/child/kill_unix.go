//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// runKilledWithParent runs cmd in the process group of a shell that waits on a pipe from us and then kills the group.
// The pipe closes however we die. Unlike Linux's parent-death signal, this reaches grandchildren and works on macOS.
func runKilledWithParent(cmd *exec.Cmd) error {
	guard := exec.Command("/bin/sh", "-c", "read line; kill -9 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	tether, err := guard.StdinPipe()
	if err != nil {
		return err
	}
	if err := guard.Start(); err != nil {
		return err
	}
	defer func() {
		_ = tether.Close()
		_ = guard.Wait() // It reports its own kill.
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	return cmd.Run()
}
