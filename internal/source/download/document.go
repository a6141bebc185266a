package download

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// SignatureSuffix turns a document's name into that of its signature.
const SignatureSuffix = ".minisig"

// MaxSignatureSize is the most bytes that a signature may have.
const MaxSignatureSize = 16 << 10

// Checks are what a document must pass before it is returned or cached.
type Checks struct {
	// Signature, if not nil, judges the document by the signature that lies beside it, which is nil if there is
	// none. A signed document may come over plain HTTP.
	Signature func(data, signature []byte) error
	// Content, if not nil, then judges the document itself, usually by parsing it.
	Content func(data []byte, finalLocation string) error
	// Order, if not nil, last judges a signed document against those that came before it.
	Order func(data, signature []byte) error
	// NoRetry gives up at the first failure, for a document that the caller can do without.
	NoRetry bool
}

func (k Checks) run(d *document) error {
	if k.Signature != nil {
		if err := k.Signature(d.data, d.Signature); err != nil {
			return err
		}
	}
	if k.Content != nil {
		if err := k.Content(d.data, d.Base); err != nil {
			return err
		}
	}
	if k.Order != nil {
		return k.Order(d.data, d.Signature)
	}
	return nil
}

// Document reads a file of at most limit bytes from a URL or a local path. A remote one is cached, revalidated by
// its ETag, and read from the cache when offline. Its relative URLs start from finalLocation, which may hold
// credentials. The error for an absent document matches fs.ErrNotExist.
func (c *Client) Document(ctx context.Context, location string, limit int64) (data []byte, finalLocation string, err error) {
	return c.CheckedDocument(ctx, location, limit, Checks{})
}

// CheckedDocument is Document with checks. A document that fails them does not replace the cached one.
func (c *Client) CheckedDocument(ctx context.Context, location string, limit int64, checks Checks) (data []byte, finalLocation string, err error) {
	load := c.remoteDocument
	if !locate.IsRemote(location) {
		load = localDocument
	}
	d, err := load(ctx, location, limit, checks)
	if err != nil {
		return nil, "", err
	}
	return d.data, d.Base, nil
}

func localDocument(_ context.Context, path string, limit int64, checks Checks) (d *document, err error) {
	d = &document{}
	if d.Base, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if d.data, err = ReadLocal(path, limit); err != nil {
		return nil, err
	}
	if checks.Signature != nil {
		if d.Signature, err = ReadLocal(path+SignatureSuffix, MaxSignatureSize); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return d, checks.run(d)
}

// ReadLocal reads a file of at most limit bytes, and refuses a larger one unread.
func ReadLocal(path string, limit int64) (data []byte, err error) {
	file, info, err := openRegular(path)
	if err == nil {
		defer file.Close()
		data, err = readAtMost(file, info.Size(), limit, path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil && !errors.As(err, new(*manifest.Error)) {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s cannot be read: %w", redacted(path), err)
	}
	return data, err
}

// readAtMost reads all of r, which claims to hold size bytes, or -1. It collects pieces and joins them last, so
// refusing an endless stream takes little more memory than the limit; a growing buffer would take four times that.
func readAtMost(r io.Reader, size, limit int64, name string) ([]byte, error) {
	const smallestPiece, largestPiece = 4 << 10, 1 << 20
	var pieces [][]byte
	piece := make([]byte, 0, smallestPiece)
	if 0 < size && size <= limit {
		piece = make([]byte, 0, size+1)
	}
	for total := int64(0); max(size, total) <= limit; {
		if len(piece) == cap(piece) {
			pieces, piece = append(pieces, piece), make([]byte, 0, min(total, largestPiece))
		}
		n, err := r.Read(piece[len(piece):cap(piece)])
		piece, total = piece[:len(piece)+n], total+int64(n)
		switch {
		case err == nil || total > limit:
		case !errors.Is(err, io.EOF):
			return nil, err
		case pieces == nil:
			return piece, nil
		default:
			return bytes.Join(append(pieces, piece), nil), nil
		}
	}
	return nil, manifest.Errorf(manifest.CodeManifestInvalid, "%s is larger than the limit of %s", name, manifest.Size(limit))
}

func (c *Client) remoteDocument(ctx context.Context, location string, limit int64, checks Checks) (*document, error) {
	name, signed := redacted(location), checks.Signature != nil
	u, err := url.Parse(location)
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s is not a valid URL", name)
	}
	if err := c.checkTransport(u, signed); err != nil {
		return nil, err
	}
	cached := c.cache.readDocument(u, signed, limit)
	if c.options.Offline {
		if cached == nil {
			return nil, offlineFailure(name)
		}
		return cached, checks.run(cached)
	}

	d, err := c.request(ctx, u, limit, checks, cached)
	if failed, ok := errors.AsType[*manifest.Error](err); ok && cached != nil && failed.Code() == manifest.CodeDownloadFailed {
		return nil, failed.WithFix("add --offline to use the copy from an earlier run")
	} else if err != nil {
		return nil, err
	}
	if signed {
		if d.Signature, err = c.signatureOf(ctx, u, checks); err != nil {
			return nil, err
		}
	}
	if err := checks.run(d); err != nil {
		return nil, err
	}
	if !d.equal(cached) {
		c.cache.writeDocument(u, signed, d)
	}
	return d, nil
}

// signatureOf returns the signature beside a document, or nil if the server has none to give.
// Object stores answer 403 for a file that is absent, and some sites answer with a page.
func (c *Client) signatureOf(ctx context.Context, u *url.URL, checks Checks) ([]byte, error) {
	beside := *u
	beside.Path, beside.RawPath = u.Path+SignatureSuffix, u.EscapedPath()+SignatureSuffix
	signature, err := c.request(ctx, &beside, MaxSignatureSize, checks, nil)
	status, _ := errors.AsType[*statusError](err)
	switch {
	case err == nil:
		return signature.data, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errWebPage), status != nil && status.code == http.StatusForbidden:
		return nil, nil
	}
	return nil, err
}

// checkTransport refuses a document that anyone on the way could change.
func (c *Client) checkTransport(u *url.URL, signed bool) error {
	address, _ := netip.ParseAddr(u.Hostname())
	loopback := address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
	if u.Scheme == "https" || loopback || signed || c.options.AllowHTTP {
		return nil
	}
	return manifest.Errorf(manifest.CodeUsage, "%s uses plain HTTP, so anyone on the network could change what gets installed", redacted(u.String())).
		WithFix("use an https:// URL, check its signature with --trust KEY, or accept the risk with --allow-http")
}

// request fetches a document, with retries, or learns that the cached one is current.
func (c *Client) request(ctx context.Context, u *url.URL, limit int64, checks Checks, cached *document) (d *document, err error) {
	name := redacted(u.String())
	allow := func(from, to *url.URL) error {
		if from.Scheme == "https" && to.Scheme != "https" {
			return permanent{fmt.Errorf("the server redirects from HTTPS to plain HTTP (%s), which is not followed", to.Host)}
		}
		return c.checkTransport(to, checks.Signature != nil)
	}
	try := func(location string) error {
		header := http.Header{}
		if cached != nil && cached.ETag != "" {
			header.Set("If-None-Match", cached.ETag)
		}
		response, err := c.get(ctx, location, header, allow)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		d = &document{ETag: response.Header.Get("ETag"), Base: baseOf(u, response.Request.URL)}
		switch {
		case response.StatusCode == http.StatusNotModified && cached != nil:
			d.ETag, d.data = cached.ETag, cached.data
			return nil
		case response.StatusCode != http.StatusOK:
			return newStatusError(response)
		}
		if d.data, err = readAtMost(response.Body, response.ContentLength, limit, name); err == nil && isWebPage(d.data) {
			err = permanent{errWebPage}
		}
		return err
	}
	err = c.retry(ctx, name, []*source{{location: u.String()}}, func(location string) (bool, error) {
		err := try(location)
		if err != nil && checks.NoRetry {
			err = permanent{err}
		}
		return false, err
	})
	return d, err
}

// baseOf returns where a document's relative URLs start: at the end of its redirects, unless that is a signed
// link to one object, as release hosts hand out. Such a link has no neighbours.
func baseOf(asked, final *url.URL) string {
	if final.RawQuery != "" && final.RawQuery != asked.RawQuery {
		return asked.String()
	}
	return final.String()
}
