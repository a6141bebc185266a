//go:build !cgo && (amd64 || arm64)

package early

import "syscall"

// inherited holds each signal's action, handler first, from before Go's runtime put its own in place.
//
// Go has no call that tells those. But the runtime offers each sigaction call to _cgo_sigaction, which only cgo
// defines. The assembly files define it to note the action, and to decline so that the runtime goes on as usual.
var inherited [65][4]uintptr

func wasIgnored(number syscall.Signal) bool {
	const ignore = 1 // SIG_IGN
	return inherited[number][0] == ignore
}
