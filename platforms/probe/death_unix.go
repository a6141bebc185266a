//go:build unix

package probe

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// tracebackMark is empty, as a child dies here by its signal and prints no traceback.
const tracebackMark = ""

// describeDeath says how a child ended, and returns its output with it.
func describeDeath(state *os.ProcessState, output string) (detail, shown string) {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return fmt.Sprintf("signal %s (%s)", unix.SignalName(status.Signal()), status.Signal()), output
	}
	return fmt.Sprintf("exit status %d", state.ExitCode()), output
}
