// Package vmlimit copes with a limit on address space, such as `ulimit -v` sets on a cluster's login nodes.
//
// Go reserves about 1.2 GiB that it never uses, and glibc another 64 MiB for each thread's malloc arena. Under a tight
// limit that leaves no room for the next thread's stack, and the process aborts.
package vmlimit

import (
	"math"
	"syscall"
)

// ArenaVariable is glibc's limit on the number of arenas. It is read only when a process starts.
const ArenaVariable = "MALLOC_ARENA_MAX"

// NeedsOneArena reports whether the limit is tight, and the user has not set ArenaVariable.
func NeedsOneArena() bool {
	_, set := syscall.Getenv(ArenaVariable)
	return !set && Tight() > 0
}

// Room returns about how many bytes of data a tight limit leaves room for, and math.MaxInt64 if there is none.
func Room() int64 {
	const forTheRest, least = 1500 << 20, 16 << 20
	if limit := Tight(); limit > 0 {
		return max(limit-forTheRest, least)
	}
	return math.MaxInt64
}
