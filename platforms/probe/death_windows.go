package probe

import (
	"os"

	"github.com/clresolve/clresolve/platforms/internal/winsys"
)

// tracebackMark starts the part of a crashed child's output that is Go's, not the driver's.
const tracebackMark = winsys.TracebackMark

// describeDeath says how a child ended, and returns its output with it.
func describeDeath(state *os.ProcessState, output string) (detail, shown string) {
	return winsys.DescribeDeath(uint32(state.ExitCode()), output)
}
