//go:build unix && (!linux || cgo || !(amd64 || arm64))

package early

import (
	"os/signal"
	"syscall"
)

// wasIgnored knows only of SIGHUP and SIGINT, which Go leaves ignored.
func wasIgnored(number syscall.Signal) bool { return signal.Ignored(number) }
