package download

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/clresolve/clresolve/installer/fetch"

	"github.com/clresolve/clresolve/manifest"
)

const (
	// maxRoundsWithoutProgress is how often in a row every source may fail without bringing a new byte.
	maxRoundsWithoutProgress = 5
	// maxRounds ends a download from a server that gives a few bytes to each connection.
	maxRounds = 200
)

// source is a location with its latest failure.
type source struct {
	location string
	err      error
}

// permanent marks a failure that asking the same source again would not mend.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

func (s *source) worthTrying() bool {
	return !errors.As(s.err, new(permanent)) && !errors.As(s.err, new(*MismatchError))
}

// retry goes round the sources until one try succeeds. It pauses only between rounds, so that a mirror is asked
// at once. A *manifest.Error is no fault of the source, and ends it all.
func (c *Client) retry(ctx context.Context, name string, sources []*source, try func(location string) (advanced bool, err error)) error {
	timing := c.options.Timing
	for round, fruitless := 1, 0; ; round++ {
		var asked time.Duration
		again := false
		fruitless++
		for _, s := range sources {
			if !s.worthTrying() {
				continue
			}
			var advanced bool
			advanced, s.err = try(s.location)
			if s.err == nil {
				return nil
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if fatal, ok := errors.AsType[*manifest.Error](s.err); ok {
				return fatal
			}
			if advanced {
				fruitless = 1
			}
			if status, ok := errors.AsType[*statusError](s.err); ok {
				asked = max(asked, status.retryAfter)
			}
			again = again || s.worthTrying()
		}
		if !again || fruitless == maxRoundsWithoutProgress || round == maxRounds {
			return failure(name, sources)
		}
		c.Report(fetch.Event{Kind: fetch.KindRetry, Name: name})
		backoff := timing.Backoff << (fruitless - 1)
		backoff += rand.N(backoff/4 + 1) // So that a room full of installers does not come back at once.
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(backoff, asked), timing.MaxPause)):
		}
	}
}
