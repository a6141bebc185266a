package probes

import (
	"context"
	"path/filepath"
	"time"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/platforms/probe"
)

// patience is how long a wait goes unremarked.
const patience = 4 * time.Second

// takeTurn waits until no other process is probing the same machine, and reads what that one has found. Dozens that
// start together would otherwise starve each other's drivers. The result ends the turn.
func (c *Cache) takeTurn(ctx context.Context, e *entry) (end func()) {
	if e.dir == "" {
		return func() {}
	}
	defer c.tellOfWait("another clresolve, which is looking at the OpenCL drivers")()
	// The holder may have been suspended, and some network file systems have no locks. Both cost only a second probe.
	const deadlines = 12
	end, err := durable.Lock(ctx, filepath.Join(e.dir, e.name+".lock"), deadlines*e.options.Timeout)
	if err != nil {
		return func() {}
	}
	before := e.record
	if !e.load(filepath.Dir(e.dir)) {
		e.record = before
	}
	return end
}

// tellOfWait calls OnWait after a while, unless the result is called first.
func (c *Cache) tellOfWait(what string) (end func()) {
	if c.OnWait == nil {
		return func() {}
	}
	told := make(chan struct{})
	timer := time.AfterFunc(patience, func() {
		c.waited.Do(func() { c.OnWait(what) })
		close(told)
	})
	return func() {
		if !timer.Stop() {
			<-told
		}
	}
}

// Trust returns the file of the stored answer, and for how long a launch that rests on it may be repeated unasked.
// A fault may pass by itself, which no file shows.
func (c *Cache) Trust(options probe.Options) (file string, life time.Duration) {
	e := c.entry(options)
	switch r := &e.record; {
	case r.Machine != nil && countBroken(r.Machine) > 0 && !r.Lasting:
		life = time.Minute
	case r.Machine != nil && r.hasFault():
		life = firstRetry
	default:
		life = cacheLife
	}
	if e.dir != "" {
		file = filepath.Join(e.dir, e.name)
	}
	return file, life
}
