//go:build !cgo && (amd64 || arm64)

package early

import (
	"os"
	"syscall"
	"unsafe"
)

// inherited holds each signal's action, handler first, from before Go's runtime put its own in place.
//
// Go has no call that tells those. But the runtime offers each sigaction call to _cgo_sigaction, which only cgo
// defines. The assembly files define it to note the action, and to decline so that the runtime goes on as usual.
var inherited [65][4]uintptr

const ignore = 1 // SIG_IGN

// ignoreAsInherited calls the system itself, as os/signal will not ignore SIGPROF or the signals of faults.
func ignoreAsInherited() {
	const signalSetSize = 8
	for number := range inherited {
		if action := &inherited[number]; action[0] == ignore {
			_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(number), uintptr(unsafe.Pointer(action)), 0, signalSetSize, 0, 0)
		}
	}
}

// Ignored returns the signals that this process was started with ignored, but for those that Go needs to run a child.
func Ignored() (signals []os.Signal) {
	for number, action := range inherited {
		if s := syscall.Signal(number); action[0] == ignore && s != syscall.SIGCHLD && s != syscall.SIGURG {
			signals = append(signals, s)
		}
	}
	return signals
}
