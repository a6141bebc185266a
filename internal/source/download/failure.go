package download

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// MismatchError says what came in place of a blob. A digest-mismatch error wraps one.
type MismatchError struct {
	Want Blob
	// SHA256 is empty if the file was refused for its length, and Size is 0 if it was cut off there.
	SHA256 string
	Size   int64
	// WebPage is whether it was HTML.
	WebPage bool
}

// Error says what was expected and what came.
func (e *MismatchError) Error() string {
	text := fmt.Sprintf("expected SHA-256 %s, got %s (%s)", e.Want.SHA256, e.SHA256, manifest.Size(e.Size))
	switch {
	case e.SHA256 != "":
	case e.Want.Size == 0:
		text = fmt.Sprintf("it is larger than the limit of %s", manifest.Size(maxBlobSize))
	case e.Size > 0:
		text = fmt.Sprintf("expected %d bytes, got %d", e.Want.Size, e.Size)
	default:
		text = fmt.Sprintf("expected %d bytes, got more", e.Want.Size)
	}
	if e.WebPage {
		return errWebPage.Error() + "; " + text
	}
	return text
}

var errWebPage = errors.New("a web page, perhaps a login page, came in place of the file")

// failure explains why no source gave the file. Wrong content matters more than a source that is down.
func failure(name string, sources []*source) *manifest.Error {
	wrong := slices.IndexFunc(sources, func(s *source) bool { return errors.As(s.err, new(*MismatchError)) })
	chief := sources[max(wrong, 0)]
	var err *manifest.Error
	switch {
	case wrong >= 0:
		err = manifest.Errorf(manifest.CodeDigestMismatch, "%s is not the file that its manifest describes: %w", name, chief.err)
	case locate.IsRemote(chief.location):
		err = manifest.Errorf(manifest.CodeDownloadFailed, "%s could not be downloaded: %w", name, rewordEOF(chief.err))
	default:
		err = manifest.Errorf(manifest.CodeDownloadFailed, "%s could not be read: %w", name, chief.err)
	}
	for _, s := range sources {
		err.Findings[0].Evidence = append(err.Findings[0].Evidence, fmt.Sprintf("%s: %v", redacted(s.location), rewordEOF(s.err)))
	}
	if redact.LostCredentials(chief.location) && isRejection(chief.err) {
		err.Findings[0].Summary += "; the credentials in its URL were not stored"
		return err.WithFix("use the manifest that has the full URL, or give the folder that holds it as --index")
	}
	return err.WithFix(remedy(chief))
}

// isRejection reports whether a server answered, and with something other than the file or its own trouble.
func isRejection(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code < http.StatusInternalServerError || errors.Is(err, errWebPage) || errors.As(err, new(*MismatchError))
}

// redacted returns a location for a message or the cache. All of a query goes, as any parameter may be a secret.
func redacted(location string) string {
	if location = redact.URL(location); locate.IsRemote(location) {
		location, _, _ = strings.Cut(location, "?")
	}
	return location
}

func rewordEOF(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the connection closed before the end of the file")
	}
	return err
}

func remedy(s *source) string {
	mismatch, _ := errors.AsType[*MismatchError](s.err)
	status, _ := errors.AsType[*statusError](s.err)
	code := cmp.Or(status, &statusError{}).code
	switch {
	case errors.Is(s.err, errWebPage) || mismatch != nil && mismatch.WebPage:
		return "sign in to this network if it asks for that, and check that the URL is of the file itself and not of a page about it"
	case mismatch != nil:
		return "tell the plugin's author that the file and its manifest disagree; if the file is yours, run `clresolve init --update`"
	case !locate.IsRemote(s.location):
		return "check that the file is there and readable; a relative URL starts from the folder of its manifest or index"
	case isUntrusted(s.err):
		return "if your organisation has its own certificate authority, name its PEM file with --ca-file or SSL_CERT_FILE"
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return "check the credentials in the URL; they are never stored, so give the URL with them each time"
	case code == http.StatusProxyAuthRequired:
		return "put the proxy's user name and password in HTTPS_PROXY and HTTP_PROXY"
	case errors.As(s.err, new(*net.DNSError)):
		return "check the server's name in the URL, that this machine is online, and HTTPS_PROXY if you need a proxy"
	case !s.worthTrying():
		return "check the URL, or tell whoever published it"
	case code != 0:
		return "try again later: the trouble is at the server"
	}
	return "check the network, and HTTPS_PROXY if you need a proxy, then run the command again"
}

// notCached matches fs.ErrNotExist, as a file that a server lacks does.
type notCached struct{}

func (notCached) Error() string        { return "is not in the download cache" }
func (notCached) Is(target error) bool { return target == fs.ErrNotExist }

func offlineFailure(name string) *manifest.Error {
	return manifest.Errorf(manifest.CodeDownloadFailed, "%s %w, and --offline forbids fetching it", name, notCached{}).
		WithFix("run the command once without --offline, or use a folder made by `clresolve mirror`")
}
