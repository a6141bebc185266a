package unpack

import (
	"context"
	"io"
)

// Decoding and writing run side by side. The buffers between them are all the memory that the data takes.
const (
	chunkSize  = 256 << 10
	chunkCount = 16
)

// fill is io.ReadFull, except that it keeps the end of the data apart from an io.ErrUnexpectedEOF of r's own.
func fill(r io.Reader, buffer []byte) (size int, err error) {
	for size < len(buffer) && err == nil {
		var n int
		n, err = r.Read(buffer[size:])
		size += n
	}
	return size, err
}

// aheadReader decodes a stream in a goroutine of its own.
type aheadReader struct {
	cancel context.CancelFunc
	free   chan []byte
	full   chan []byte
	// err is why full was closed.
	err error

	current, unread []byte
}

func readAhead(ctx context.Context, stream io.Reader) *aheadReader {
	ctx, cancel := context.WithCancel(ctx)
	a := &aheadReader{cancel: cancel, free: make(chan []byte, chunkCount), full: make(chan []byte, chunkCount)}
	for range chunkCount {
		a.free <- make([]byte, chunkSize)
	}
	go func() {
		defer close(a.full)
		for a.err == nil {
			select {
			case <-ctx.Done():
				a.err = ctx.Err()
			case buffer := <-a.free:
				var size int
				size, a.err = fill(stream, buffer)
				a.full <- buffer[:size]
			}
		}
	}()
	return a
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for len(a.unread) == 0 {
		if a.current != nil {
			a.free <- a.current[:chunkSize]
		}
		if a.current = <-a.full; a.current == nil {
			return 0, a.err
		}
		a.unread = a.current
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

// close returns once the goroutine has let go of the stream.
func (a *aheadReader) close() {
	a.cancel()
	for range a.full {
	}
}
