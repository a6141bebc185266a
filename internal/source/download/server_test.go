package download

import (
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clresolve/clresolve/installer/fetch"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// behindProxy is the server that every name other than loopback leads to.
var behindProxy atomic.Pointer[server]

// TestMain points the proxy variables at loopback before net/http first reads them, so no test can reach a network.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := behindProxy.Load()
		if r.Method != http.MethodConnect {
			target.Config.Handler.ServeHTTP(w, r)
			return
		}
		far := must(net.Dial("tcp", target.Listener.Addr().String()))
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.Copy(near, far)
	}))
	defer proxy.Close()
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": ""} {
		os.Setenv(name, value)
		os.Setenv(strings.ToLower(name), value)
	}
	m.Run()
}

// server answers each request with the next handler of its script, and repeats the last.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
}

func newServer(t *testing.T, script ...http.HandlerFunc) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		handler := script[min(len(s.requests), len(script)-1)]
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		if r.Method != http.MethodGet {
			t.Errorf("the server was sent a %s", r.Method)
		}
		handler(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func serve(t *testing.T, script ...http.HandlerFunc) *server {
	s := newServer(t, script...)
	s.Start()
	return s
}

func serveTLS(t *testing.T, script ...http.HandlerFunc) (s *server, caFile string) {
	s = newServer(t, script...)
	s.EnableHTTP2 = true
	s.StartTLS()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	return s, rig.Write(t, filepath.Join(t.TempDir(), "ca.pem"), string(certificate))
}

func (s *server) seen() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// offsets lists where each request began, as in "0 1000".
func (s *server) offsets() string {
	var offsets []string
	for _, r := range s.seen() {
		offsets = append(offsets, strconv.Itoa(offsetOf(r)))
	}
	return strings.Join(offsets, " ")
}

func offsetOf(r *http.Request) int {
	offset, _ := strconv.Atoi(strings.Trim(r.Header.Get("Range"), "bytes=-"))
	return offset
}

func randomBytes(seed byte, size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

var payload, otherPayload = randomBytes(1, 600_000), randomBytes(2, 600_000)

func blobOf(data []byte, locations ...string) Blob {
	return Blob{Name: "plugin.tar.gz", Locations: locations, SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}
}

func whole(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", strconv.Quote(blobOf(data).SHA256))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

func ignoringRange(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
}

// truncated sends 1000 bytes of what was asked for, and hangs up.
func truncated(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		offset := offsetOf(r)
		w.Header().Set("Content-Length", strconv.Itoa(len(data)-offset))
		if offset > 0 {
			w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", offset, len(data)-1, len(data)))
			w.WriteHeader(http.StatusPartialContent)
		}
		_, _ = w.Write(data[offset : offset+1000])
		w.(http.Flusher).Flush()
	}
}

func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func stalling(w http.ResponseWriter, r *http.Request) {
	truncated(payload)(w, r)
	silent(w, r)
}

func reset(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

var loginPage = ignoringRange([]byte("<!DOCTYPE html><title>Guest network</title>"))

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(code)
	}
}

func redirect(to string) http.HandlerFunc { return status(http.StatusFound, "Location", to) }

func newClient(t *testing.T, options fetch.Options) *Client {
	if options.CacheDir == "" {
		options.CacheDir = filepath.Join(t.TempDir(), "cache")
	}
	options.Timing.Backoff = time.Millisecond
	c := must(New(options))
	t.Cleanup(func() { c.Close() })
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantPayload(t *testing.T, c *Client, blob Blob) string {
	t.Helper()
	paths, err := c.Blobs(t.Context(), []Blob{blob})
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(must(os.ReadFile(paths[0])), payload) {
		t.Fatal("the file has the wrong content")
	}
	return paths[0]
}

// wantError returns all that a user would be shown.
func wantError(t *testing.T, err error, code manifest.Code, texts ...string) string {
	t.Helper()
	failure, ok := errors.AsType[*manifest.Error](err)
	if !ok || failure.Code() != code {
		t.Fatalf("got %v, want %s", err, code)
	}
	shown := fmt.Sprint(failure.Findings)
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			t.Errorf("no %q in %s", text, shown)
		}
	}
	return shown
}

// contents returns the names and content of all the files under dir.
func contents(dir string) (all string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		all += path + string(data)
		return nil
	})
	return all
}
