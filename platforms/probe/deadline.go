package probe

import (
	"time"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/manifest"
)

// ErrBusy means that the machine gave a child too little time to tell a slow driver from one that hangs.
var ErrBusy = manifest.Errorf(manifest.CodeNeedUnknown, "this machine is too busy to tell whether its OpenCL drivers work").
	WithFix("try again when it has less to do, or with a longer --timeout")

const lookEvery = 250 * time.Millisecond

// deadline counts only the time in which a child could have worked. It leaves out the waits for a processor or for
// its files, and the time for which this process itself was held up or suspended.
type deadline struct {
	// timer fires when it is time to ask hasPassed.
	timer *time.Timer
	tree  *child.Tree
	// limit is the time allowed, left what remains of it, and lost what has not been counted.
	limit, left, lost time.Duration
	looked            time.Time
	waits             child.Waits
}

func startDeadline(tree *child.Tree, limit time.Duration) *deadline {
	return &deadline{timer: time.NewTimer(min(limit, lookEvery)), tree: tree, limit: limit, left: limit, looked: time.Now()}
}

func (d *deadline) restart(limit time.Duration) {
	d.limit, d.left, d.lost, d.looked = limit, limit, 0, time.Now()
	d.timer.Reset(min(limit, lookEvery))
}

func (d *deadline) stop() { d.timer.Stop() }

// hasPassed counts the time since the last look, and sets the timer for the next.
func (d *deadline) hasPassed() bool {
	now, waits := time.Now(), d.tree.Waits()
	elapsed := now.Sub(d.looked)
	counted := min(elapsed-waits.Since(d.waits), lookEvery)
	if waits.Faults > d.waits.Faults {
		counted = 0
	}
	counted = max(0, counted)
	d.left, d.lost, d.looked, d.waits = d.left-counted, d.lost+min(elapsed, 2*lookEvery)-counted, now, waits
	const leastWait = 20 * time.Millisecond
	d.timer.Reset(max(leastWait, min(d.left, lookEvery)))
	return d.left <= 0
}

// isStarved reports whether the child has lost so much time that waiting on is of no use.
func (d *deadline) isStarved() bool {
	const deadlines = 8
	return d.lost > max(deadlines*d.limit, time.Minute)
}
