package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// postponeCollection moves the first garbage collection from a heap of 4 MiB to one of 48 MiB. Checking and resolving
// keep most of what they allocate, so earlier collections cost up to a fifth of their time and free little.
// With other machines to read, of which a cluster has thousands, the later ones are spaced out too.
func postponeCollection(readsMachines bool) {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(1200)
	if readsMachines {
		usual = 250
	}
	// The first collection frees this block, which brings the usual pace back.
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
