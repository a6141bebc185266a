package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const maxRedirects = 10

// get sends one request, and gives up whenever the server is silent for too long, before or during the body.
// allow, if not nil, may refuse a redirect.
func (c *Client) get(ctx context.Context, location string, header http.Header, allow func(from, to *url.URL) error) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil || request.URL.Host == "" {
		cancel(nil)
		return nil, errBadURL
	}
	request.Header = header
	request.Header.Set("User-Agent", "clresolve")
	client := http.Client{Transport: c.transport(), CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // It would hand a signed query to the next server.
		if from := via[len(via)-1].URL; next.URL.User == nil && keepsCredentials(from, next.URL) {
			next.URL.User = from.User
		}
		switch {
		case len(via) >= maxRedirects:
			return permanent{errors.New("the server redirects in a circle")}
		case next.URL.Scheme != "http" && next.URL.Scheme != "https":
			return permanent{fmt.Errorf("the server redirects to a %s: address, which is not followed", next.URL.Scheme)}
		case allow != nil:
			return allow(via[len(via)-1].URL, next.URL)
		}
		return nil
	}}

	limit := c.options.Timing.Stall
	body := &stallGuard{ctx: ctx, cancel: cancel, limit: limit}
	body.timer = time.AfterFunc(limit, func() { cancel(fmt.Errorf("the server sent nothing for %v", limit)) })
	response, err := client.Do(request)
	body.timer.Stop()
	if err != nil {
		err = body.explain(err)
		cancel(nil)
		return nil, err
	}
	body.ReadCloser, response.Body = response.Body, body
	return response, nil
}

// keepsCredentials reports whether a redirect stays within its origin, or only moves from HTTP to HTTPS on the usual ports.
func keepsCredentials(from, to *url.URL) bool {
	origin := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(from.Hostname(), to.Hostname()) &&
		(origin(from) == origin(to) || origin(from) == "http:80" && origin(to) == "https:443")
}

// errBadURL stands in for the parser's own error, which quotes the URL with its password.
var errBadURL = permanent{errors.New("it is not a valid URL")}

// stallGuard ends a request when one read takes too long. Time spent between reads, on a slow disk, does not count.
type stallGuard struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

func (g *stallGuard) Read(p []byte) (int, error) {
	g.timer.Reset(g.limit)
	n, err := g.ReadCloser.Read(p)
	g.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = g.explain(err)
	}
	return n, err
}

func (g *stallGuard) Close() error {
	defer g.cancel(nil)
	return g.ReadCloser.Close()
}

// explain finds the real cause, leaves out the URL that net/http quotes, and marks what no retry will mend.
func (g *stallGuard) explain(err error) error {
	if g.ctx.Err() != nil {
		return context.Cause(g.ctx)
	}
	if quoted, ok := errors.AsType[*url.Error](err); ok {
		err = quoted.Err
	}
	if strings.Contains(err.Error(), "Location header") {
		return permanent{errors.New("the server redirects to something that is not a valid URL")}
	}
	dns, isDNS := errors.AsType[*net.DNSError](err)
	if isDNS && dns.IsNotFound || isUntrusted(err) || errors.Is(err, http.ErrSchemeMismatch) {
		return permanent{err}
	}
	return err
}

func isUntrusted(err error) bool { return errors.As(err, new(*tls.CertificateVerificationError)) }

// statusError is an answer other than the file.
type statusError struct {
	code       int
	retryAfter time.Duration
}

func newStatusError(response *http.Response) error {
	err := &statusError{code: response.StatusCode}
	after := response.Header.Get("Retry-After")
	if seconds, parseErr := strconv.ParseUint(after, 10, 32); parseErr == nil {
		err.retryAfter = time.Duration(seconds) * time.Second
	} else if date, parseErr := http.ParseTime(after); parseErr == nil {
		err.retryAfter = time.Until(date)
	}
	if err.code >= 500 || err.code == http.StatusTooManyRequests || err.code == http.StatusRequestTimeout {
		return err
	}
	return permanent{err}
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code)))
}

func (e *statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.code == http.StatusNotFound || e.code == http.StatusGone)
}

func isWebPage(start []byte) bool {
	return strings.HasPrefix(http.DetectContentType(start), "text/html")
}
