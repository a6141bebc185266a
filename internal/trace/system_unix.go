//go:build unix

package trace

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/clresolve/clresolve/internal/native"
)

// faultsAreFatal is true, as the library catches only the signals that would end the process.
const faultsAreFatal = true

func faultName(number uint32) string { return "signal " + unix.SignalName(syscall.Signal(number)) }

func linkerError(text string) string { return text }

// blindness returns why no process at all could be watched, or "".
func blindness() string { return "" }

// signalOf returns the signal that ended a process, if any, and whether it is one that people send.
func signalOf(state *os.ProcessState) (name string, fromOutside bool) {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal()), slices.Contains([]syscall.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGKILL}, status.Signal())
	}
	return "", false
}

func procFile(pid int, file string) []byte {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	return content
}

// variablesOf waits for a process that is in the middle of exec, as it then shows no arguments and no variables.
func variablesOf(pid int) []byte {
	if variables := procFile(pid, "environ"); len(variables) > 0 {
		return variables
	}
	for range 1000 {
		if _, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe"); err != nil || len(procFile(pid, "cmdline")) > 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return procFile(pid, "environ")
}

// isAlive asks whether the process still maps its record, since its id may be another's by now or in this namespace.
func isAlive(pid int, records string) bool {
	return bytes.Contains(procFile(pid, "maps"), []byte(records))
}

func descendants(records string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && bytes.Contains(variablesOf(pid), []byte(native.RecordsVariable+"="+records)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// end asks the command and its descendants to end, or kills them. Any may have gone already. It reports whether
// this system can do that.
func end(command *os.Process, descendants []int, force bool) bool {
	signal := unix.SIGTERM
	if force {
		signal = unix.SIGKILL
	}
	_ = command.Signal(signal)
	for _, pid := range slices.Compact(slices.Sorted(slices.Values(descendants))) {
		if pid != command.Pid {
			_ = unix.Kill(pid, signal)
		}
	}
	return true
}
