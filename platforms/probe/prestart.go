package probe

import (
	"github.com/clresolve/clresolve/internal/environ"
)

// prestarted holds a child that was started before its job was known, so that its start-up overlaps the scan. Receiving
// gives nil if the child failed to start or has been taken.
type prestarted chan *process

func prestartChild(env environ.Env) prestarted {
	s := make(prestarted, 1)
	go func() {
		defer close(s)
		// Without the hook, a copy of this program would start a copy of its own.
		if hooked.Load() {
			c, _ := startChild(env) // takeFor meets the same error, and reports it.
			s <- c
		}
	}()
	return s
}

// takeFor returns a child for the job. The prestarted child is used for the loader, on which everything else waits.
func (s prestarted) takeFor(j job, env environ.Env) (*process, error) {
	if s != nil && !j.Direct && len(j.env) == 0 {
		if c := <-s; c != nil {
			return c, nil
		}
	}
	return startChild(env.With(j.env))
}

func (s prestarted) discard() {
	if c := <-s; c != nil {
		c.finish(func(event) {})
	}
}
