package child

import (
	"time"
)

// Waits tells how the machine has held a tree of processes up. Only Linux says.
type Waits struct {
	// Faults counts the pages that they have had to read from their files.
	Faults int
	// queued holds, for each thread, how long it has been ready with no processor.
	queued map[string]time.Duration
}

// Since returns the longest that any one thread has waited for a processor since an earlier look.
func (w Waits) Since(earlier Waits) (longest time.Duration) {
	for thread, queued := range w.queued {
		longest = max(longest, queued-earlier.queued[thread])
	}
	return longest
}
