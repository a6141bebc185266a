package author

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

const head = "schema: 1\nname: p\nversion: 1.0.0\n"

func newClient(t *testing.T) *download.Client {
	t.Helper()
	client, err := download.New(fetch.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

func serve(t *testing.T, dir string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server.URL
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func parsed(t *testing.T, dir string, text []byte, err error) *manifest.Manifest {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	m, err := manifest.Parse(text, filepath.Join(dir, locate.ManifestName))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return m
}

// verdict lists what Validate finds, as "severity code line".
func verdict(t *testing.T, options Options) string {
	t.Helper()
	results, err := Validate(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, result := range results {
		for _, f := range result.Findings {
			t.Log(f.File, f.Summary)
			found = append(found, fmt.Sprintf("%s %s %d", f.Severity, f.Code, f.Line))
		}
	}
	return strings.Join(found, ", ")
}

func equal(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %q\nwant %q", fmt.Sprint(got), want)
	}
}

func refused(t *testing.T, err error, code manifest.Code, words string) {
	t.Helper()
	if known, ok := errors.AsType[*manifest.Error](err); !ok || known.Code() != code || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s about %q", err, code, words)
	}
}
