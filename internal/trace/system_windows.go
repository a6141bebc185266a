package trace

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/windows"
)

// faultsAreFatal is false, as the library also sees the exceptions that a program goes on to handle.
const faultsAreFatal = false

func faultName(code uint32) string { return fmt.Sprintf("exception 0x%X", code) }

// linkerError puts the number of a Windows error into words.
func linkerError(number string) string {
	code, _ := strconv.Atoi(number)
	return windows.Errno(code).Error()
}

// blindness returns why no process at all could be watched, or "".
func blindness() string {
	if windows.GetCurrentProcessToken().IsElevated() {
		return "Windows' loader takes no added library in an administrator's process, so try from an ordinary terminal"
	}
	return ""
}

func signalOf(*os.ProcessState) (name string, fromOutside bool) { return "", false }

func isAlive(pid int, _ string) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	state, _ := windows.WaitForSingleObject(process, 0)
	return state != windows.WAIT_OBJECT_0
}

// descendants knows none, as Windows does not show another process's variables.
func descendants(string) []int { return nil }

// end kills the command and its descendants if force is set. Windows cannot ask them: only the console's Ctrl-C does.
func end(command *os.Process, descendants []int, force bool) bool {
	if !force {
		return false
	}
	_ = command.Kill()
	for _, pid := range descendants {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
	return true
}
