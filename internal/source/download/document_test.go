package download

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/source/redact"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func text(content string) http.HandlerFunc { return whole([]byte(content)) }

func wantDocument(t *testing.T, c *Client, location, want string) (finalLocation string) {
	t.Helper()
	data, finalLocation, err := c.Document(t.Context(), location, 100)
	if err != nil || string(data) != want {
		t.Fatalf("got %q, %v; want %q", data, err, want)
	}
	return finalLocation
}

func documentError(t *testing.T, c *Client, location string) error {
	_, _, err := c.Document(t.Context(), location, 100)
	return err
}

func TestDocumentIsRevalidatedAndKeptForOffline(t *testing.T) {
	s, dir := serve(t, text("one"), status(304), status(503), text("two"), loginPage, text("two")), t.TempDir()
	online, offline := newClient(t, fetch.Options{CacheDir: dir}), newClient(t, fetch.Options{CacheDir: dir, Offline: true})
	wantError(t, documentError(t, offline, s.URL), manifest.CodeDownloadFailed, "not in the download cache")
	wantDocument(t, online, s.URL, "one")
	wantDocument(t, online, s.URL, "one")
	if got := s.seen()[1].Header.Get("If-None-Match"); !strings.Contains(got, blobOf([]byte("one")).SHA256) {
		t.Errorf("revalidated with %q", got)
	}
	wantDocument(t, online, s.URL, "two")
	wantError(t, documentError(t, online, s.URL), manifest.CodeDownloadFailed, "login page", "add --offline")
	wantDocument(t, offline, s.URL, "two")

	entry := must(filepath.Glob(filepath.Join(dir, documentsFolder, "*")))[0]
	rig.Write(t, entry, string(must(os.ReadFile(entry)))+"damage")
	wantDocument(t, online, s.URL, "two")
}

func TestEntriesWithCredentialsAreDropped(t *testing.T) {
	s, dir := serve(t, text("one")), t.TempDir()
	c := newClient(t, fetch.Options{CacheDir: dir})
	for name, use := range map[string]func(){
		"a fetch": func() { wantDocument(t, c, s.URL+"/t/secret/index.json", "one") },
		"gc":      func() { must(c.Clean(t.Context(), nil, 0)) },
	} {
		old := rig.Write(t, filepath.Join(dir, documentsFolder, "old"), `{"base":"https://host/t/secret/index.json","crc32":0}`+"\n")
		use()
		if _, err := os.Stat(old); err == nil {
			t.Errorf("%s left the entry", name)
		}
	}
	wantDocument(t, newClient(t, fetch.Options{CacheDir: dir, Offline: true}), s.URL+"/t/secret/index.json", "one")
}

func TestCAFileLimit(t *testing.T) {
	file := rig.Write(t, filepath.Join(t.TempDir(), "ca.pem"), "")
	must(0, os.Truncate(file, maxCAFileSize+1))
	_, err := New(fetch.Options{CAFile: file})
	wantError(t, err, manifest.CodeUsage, "limit of 16")
}

func TestDocumentLimitAndAbsence(t *testing.T) {
	c, long := newClient(t, fetch.Options{}), strings.Repeat("x", 5000)
	for _, location := range []string{serve(t, text(long)).URL, serve(t, ignoringRange([]byte(long))).URL, rig.Write(t, filepath.Join(t.TempDir(), "f"), long)} {
		wantError(t, documentError(t, c, location), manifest.CodeManifestInvalid, "limit of 100 bytes")
	}
	for _, location := range []string{serve(t, status(404)).URL, filepath.Join(t.TempDir(), "absent")} {
		if err := documentError(t, c, location); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func TestRelativeURLsStartAfterRedirectsButNotAtSignedLinks(t *testing.T) {
	for to, want := range map[string]string{"/v2/index.json": "/v2/index.json", "/objects/17?sig=x": "/latest/index.json"} {
		s := serve(t, redirect(to), text("ok"))
		if got := wantDocument(t, newClient(t, fetch.Options{}), s.URL+"/latest/index.json", "ok"); got != s.URL+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPlainHTTP(t *testing.T) {
	const location = "http://index.invalid/index.json"
	far, c := serve(t, text("ok")), newClient(t, fetch.Options{})
	behindProxy.Store(far)
	wantError(t, documentError(t, c, location), manifest.CodeUsage, "--allow-http")
	wantError(t, documentError(t, c, serve(t, redirect(location)).URL), manifest.CodeUsage, "--allow-http")
	secure, ca := serveTLS(t, redirect(far.URL))
	wantError(t, documentError(t, newClient(t, fetch.Options{CAFile: ca, AllowHTTP: true}), secure.URL), manifest.CodeDownloadFailed, "HTTPS to plain HTTP")
	if len(far.seen()) > 0 {
		t.Fatal("a refused address was dialled")
	}

	wantDocument(t, newClient(t, fetch.Options{AllowHTTP: true}), location, "ok")
	must(c.Blobs(t.Context(), []Blob{blobOf([]byte("ok"), "http://index.invalid/artifact")}))
	_, _, err := c.CheckedDocument(t.Context(), location+"?channel=a", 100, Checks{Signature: func(_, _ []byte) error { return nil }})
	if seen := far.seen(); err != nil || seen[len(seen)-1].RequestURI != location+".minisig?channel=a" {
		t.Errorf("signed: %v, after asking the proxy for %s", err, seen[len(seen)-1].RequestURI)
	}
}

func TestPrivateCA(t *testing.T) {
	s, ca := serveTLS(t, text("ok"))
	wantError(t, documentError(t, newClient(t, fetch.Options{}), s.URL), manifest.CodeDownloadFailed, "--ca-file")
	wantDocument(t, newClient(t, fetch.Options{CAFile: ca}), s.URL, "ok")
	behindProxy.Store(s) // httptest's certificate is for this reserved name, and the proxy leads to loopback.
	wantDocument(t, newClient(t, fetch.Options{CAFile: ca}), "https://example.com/index.json", "ok")
	t.Setenv("SSL_CERT_FILE", ca)
	wantDocument(t, newClient(t, fetch.Options{}), s.URL, "ok")
	_, err := New(fetch.Options{CAFile: rig.Write(t, ca, "no certificate")})
	wantError(t, err, manifest.CodeUsage, "PEM")
}

func TestCredentialsAreUsedButNeverShownOrStored(t *testing.T) {
	s, dir := serve(t, text("ok"), whole(payload), redirect("/next?token=hush"), status(404), reset), t.TempDir()
	location := strings.Replace(s.URL, "//", "//hush1:hush2@", 1) + "/file?token=hush3"
	c := newClient(t, fetch.Options{CacheDir: dir})
	wantDocument(t, c, location, "ok")
	wantPayload(t, c, blobOf(payload, location))
	for _, r := range s.seen() {
		if user, password, _ := r.BasicAuth(); user+password+r.FormValue("token") != "hush1hush2hush3" {
			t.Errorf("the server got %s, %s and %s", user, password, r.URL)
		}
	}
	shown := wantError(t, documentError(t, c, location), manifest.CodeDownloadFailed)
	if referer := s.seen()[3].Referer(); referer != "" {
		t.Errorf("the redirect carried %s", referer)
	}
	_, err := c.Blobs(t.Context(), []Blob{blobOf(otherPayload, location, location+"\n", strings.Replace(location, "hush2", "hush%zz", 1))})
	shown += wantError(t, err, manifest.CodeDownloadFailed)
	shown += wantError(t, documentError(t, c, "http://hush:hush@index.invalid/?sig=hush"), manifest.CodeUsage)
	if strings.Contains(shown, "hush") || strings.Contains(contents(dir), "hush") {
		t.Errorf("a secret is in the cache or in %s", shown)
	}
	offline := newClient(t, fetch.Options{CacheDir: dir, Offline: true})
	wantDocument(t, offline, redact.URL(location), "ok")
}
