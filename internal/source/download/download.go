package download

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/source/locate"
)

const (
	hashChunk  = 256 << 10
	flushEvery = 8 << 20
)

// download fills one partial file until it has the blob's digest.
//
// The digest is the only validator: bytes left by an earlier try, run or mirror are presumed right, and if the
// whole then has the wrong digest they are thrown away and the same source gets a try from the start.
type download struct {
	client *Client
	blob   Blob
	path   string
	meter  progressMeter

	// sum and size describe the partial file as far as this try has written it.
	sum  hash.Hash
	size int64
	// furthest is the most that the partial file has held.
	furthest int64
}

// errStartOver says that the partial file cannot be continued from this source.
var errStartOver = errors.New("the server answered with the wrong part of the file")

func (d *download) run(ctx context.Context, sources []*source) error {
	if d.blob.Fresh {
		if err := d.discard(); err != nil {
			return err
		}
	}
	err := d.client.retry(ctx, d.blob.Name, sources, func(location string) (advanced bool, err error) {
		err = d.try(ctx, location)
		if errors.Is(err, errStartOver) {
			if err = d.discard(); err == nil {
				err = d.try(ctx, location)
			}
		}
		advanced, d.furthest = d.size > d.furthest, max(d.size, d.furthest)
		return advanced, err
	})
	if info, statErr := os.Stat(d.path); err != nil && statErr == nil && info.Size() == 0 {
		os.Remove(d.path)
	}
	return err
}

// try continues the partial file from one location. Wrong bytes never outlive it.
func (d *download) try(ctx context.Context, location string) error {
	var err error
	if d.sum, d.size, err = hashFile(ctx, d.path); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		if err := d.discard(); err != nil {
			return err
		}
	} else if digestOf(d.sum) == d.blob.SHA256 {
		return nil
	}
	resumed := d.size > 0
	t := &transfer{download: d, location: location}
	if locate.IsRemote(location) {
		err = t.get(ctx)
	} else {
		resumed, err = false, t.copyLocal(ctx)
	}

	var mismatch *MismatchError
	switch {
	case errors.As(err, &mismatch):
	case err != nil:
		return err
	case digestOf(d.sum) == d.blob.SHA256:
		return nil
	case t.unframed && !t.webPage && d.size < d.blob.Size:
		return io.ErrUnexpectedEOF
	default:
		mismatch = &MismatchError{Want: d.blob, SHA256: digestOf(d.sum), Size: d.size}
	}
	if resumed {
		return errStartOver
	}
	mismatch.WebPage = t.webPage
	if err := d.discard(); err != nil {
		return err
	}
	return mismatch
}

func (d *download) discard() error {
	d.sum, d.size = sha256.New(), 0
	if err := durable.RemoveAll(d.path); err != nil {
		return cacheFailure(err)
	}
	return nil
}

func (d *download) limit() int64 { return cmp.Or(d.blob.Size, maxBlobSize) }

// transfer is one stream of bytes into a download.
type transfer struct {
	*download
	location string
	// total is the size of the whole file, or 0.
	total int64
	// unframed is set when only the closing of the connection marks the end, so that a cut looks like the end.
	unframed bool
	webPage  bool
	// readErr tells a failure of the source from a failure of the cache's disk.
	readErr error
}

func (t *transfer) copyLocal(ctx context.Context) error {
	in, info, err := openRegular(t.location)
	if err != nil {
		return permanent{err}
	}
	defer in.Close()
	if t.total = info.Size(); t.total > t.limit() {
		return &MismatchError{Want: t.blob, Size: t.total}
	}
	if err := t.discard(); err != nil {
		return err
	}
	out, err := os.Create(t.path)
	if err != nil {
		return cacheFailure(err)
	}
	body := t.watch(io.NopCloser(contextReader{ctx, in}))
	_, err = bufio.NewReaderSize(body, hashChunk).WriteTo(struct{ io.Writer }{out})
	body.Close()
	if err = t.attributeError(cmp.Or(err, out.Close())); t.readErr != nil {
		return permanent{err}
	}
	return err
}

// attributeError puts a failed copy down to the source or to the cache.
func (t *transfer) attributeError(err error) error {
	switch {
	case err == nil:
		return nil
	case t.readErr != nil:
		return t.readErr
	case errors.As(err, new(*fs.PathError)):
		return cacheFailure(err)
	}
	return err
}

// watchedBody counts, caps and hashes what passes through it. The hashing runs on another core,
// and is complete when Close returns.
type watchedBody struct {
	*transfer
	body   io.ReadCloser
	pipe   *io.PipeWriter
	buffer *bufio.Writer
	hashed chan struct{}
}

func (t *transfer) watch(body io.ReadCloser) io.ReadCloser {
	reader, writer := io.Pipe()
	w := &watchedBody{t, body, writer, bufio.NewWriterSize(writer, hashChunk), make(chan struct{})}
	go func() {
		defer close(w.hashed)
		_, _ = io.CopyBuffer(t.sum, reader, make([]byte, hashChunk)) // Neither end can fail.
	}()
	return w
}

func (w *watchedBody) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	if w.size == 0 && n > 0 {
		w.webPage = isWebPage(p[:n])
	}
	if w.size+int64(n) > w.limit() {
		n, err = 0, &MismatchError{Want: w.blob}
	}
	_, _ = w.buffer.Write(p[:n])
	if w.size += int64(n); w.size%flushEvery < int64(n) && w.size >= flushEvery {
		startFlush(w.path)
	}
	w.meter.update(w.size, w.total)
	if err != nil && err != io.EOF {
		w.readErr = err
	}
	return n, err
}

func (w *watchedBody) Close() error {
	w.buffer.Flush()
	w.pipe.Close()
	<-w.hashed
	return w.body.Close()
}

func hashFile(ctx context.Context, path string) (hash.Hash, int64, error) {
	file, _, err := openRegular(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.CopyBuffer(sum, contextReader{ctx, file}, make([]byte, hashChunk))
	return sum, size, err
}

func digestOf(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)) }

type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// startFlush gets a download on its way to the disk. The cache needs no flush, but on Linux an install ends by
// flushing the whole file system, and would then wait for all of this file too.
func startFlush(path string) {
	if file, err := os.Open(path); err == nil {
		durable.StartFlush(file)
		file.Close()
	}
}
