package child

import (
	"bytes"
	"sync"
)

// Output collects what a program prints, and drops the middle if that grows too long. It may be read while it is written.
type Output struct {
	// Head and Tail are how many bytes are kept of the start and of the end.
	Head, Tail int
	// Until, if set, ends the output: it is dropped, with all that follows.
	Until string

	mu    sync.Mutex
	kept  []byte
	ended bool
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended {
		return len(p), nil
	}
	o.kept = append(o.kept, p...)
	if o.Until != "" {
		o.kept, _, o.ended = bytes.Cut(o.kept, []byte(o.Until))
	}
	// Waiting for twice the tail keeps the copying in line with the output's length.
	if len(o.kept) > o.Head+2*o.Tail {
		o.dropMiddle()
	}
	return len(p), nil
}

// String returns what has been kept.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dropMiddle()
	return string(o.kept)
}

func (o *Output) dropMiddle() {
	if len(o.kept) > o.Head+o.Tail {
		o.kept = append(o.kept[:o.Head], o.kept[len(o.kept)-o.Tail:]...)
	}
}
