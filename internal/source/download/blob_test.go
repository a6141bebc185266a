package download

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clresolve/clresolve/installer/fetch"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

type script = []http.HandlerFunc

func TestFaultsThatAreOutlasted(t *testing.T) {
	good, cut := whole(payload), truncated(payload)
	unframedCut := func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\n\r\n%s", payload[:1000])
		conn.Close()
	}
	for name, test := range map[string]struct {
		script  script
		offsets string
	}{
		"cut":                   {script{cut, good}, "0 1000"},
		"cut again and again":   {script{cut, cut, cut, cut, cut, cut, good}, "0 1000 2000 3000 4000 5000 6000"},
		"cut with no length":    {script{unframedCut, good}, "0 1000"},
		"stall in the body":     {script{stalling, good}, "0 1000"},
		"stall before a header": {script{silent, good}, "0 0"},
		"reset":                 {script{reset, good}, "0 0"},
		"busy":                  {script{status(503), status(500), status(429, "Retry-After", "86400"), good}, "0 0 0 0"},
		"Range ignored":         {script{cut, ignoringRange(payload)}, "0 1000 0"},
		"Range refused":         {script{cut, status(416), good}, "0 1000 0"},
		"wrong range":           {script{cut, status(206, "Content-Range", "bytes 5-9/10"), good}, "0 1000 0"},
		"file swapped":          {script{truncated(otherPayload), good}, "0 1000 0"},
		"login page midway":     {script{cut, loginPage, good}, "0 1000 0"},
		"redirect keeps Range":  {script{cut, redirect("/moved"), good}, "0 1000 1000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, test.script...)
			blob := blobOf(payload, s.URL)
			blob.Size = int64(len(payload))
			timing := fetch.Timing{MaxPause: 5 * time.Millisecond}
			if strings.HasPrefix(name, "stall") {
				timing.Stall = 2 * time.Second
			}
			wantPayload(t, newClient(t, fetch.Options{Timing: timing}), blob)
			if got := s.offsets(); got != test.offsets {
				t.Errorf("asked from %s, want %s", got, test.offsets)
			}
		})
	}
}

func TestFailuresDoNotPoisonTheNextRun(t *testing.T) {
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(otherPayload)
		}
	}
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		tries   int
		code    manifest.Code
		text    string
	}{
		"absent":           {status(404), 1, manifest.CodeDownloadFailed, "404 Not Found"},
		"forbidden":        {status(403), 1, manifest.CodeDownloadFailed, "credentials"},
		"down":             {status(503), 5, manifest.CodeDownloadFailed, "try again later"},
		"another file":     {whole(otherPayload), 1, manifest.CodeDigestMismatch, blobOf(payload).SHA256 + ", got " + blobOf(otherPayload).SHA256},
		"login page":       {loginPage, 1, manifest.CodeDigestMismatch, "login page"},
		"declared long":    {whole(slices.Concat(payload, []byte{0})), 1, manifest.CodeDigestMismatch, "expected 600000 bytes, got 600001"},
		"endless":          {endless, 1, manifest.CodeDigestMismatch, "got more"},
		"redirect to disk": {redirect("file:///absent"), 1, manifest.CodeDownloadFailed, "file: address"},
		"redirect circle":  {redirect("/"), maxRedirects, manifest.CodeDownloadFailed, "circle"},
	} {
		t.Run(name, func(t *testing.T) {
			s, c := serve(t, append(slices.Repeat(script{test.handler}, test.tries), whole(payload))...), newClient(t, fetch.Options{})
			blob := blobOf(payload, s.URL)
			blob.Size = int64(len(payload))
			_, err := c.Blobs(t.Context(), []Blob{blob})
			wantError(t, err, test.code, test.text)
			wantPayload(t, c, blob)
			if got, want := s.offsets(), strings.Repeat("0 ", test.tries)+"0"; got != want {
				t.Errorf("asked from %s, want %s", got, want)
			}
		})
	}
}

func TestRetryAfterHoldsTheNextTry(t *testing.T) {
	for _, after := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		ctx, cancel := context.WithCancel(t.Context())
		s := serve(t, status(429, "Retry-After", after), whole(payload))
		c := newClient(t, fetch.Options{Progress: func(fetch.Event) { time.AfterFunc(100*time.Millisecond, cancel) }})
		if _, err := c.Blobs(ctx, []Blob{blobOf(payload, s.URL)}); !errors.Is(err, context.Canceled) || len(s.seen()) != 1 {
			t.Errorf("%s: %v after %d requests", after, err, len(s.seen()))
		}
	}
}

func TestRefusedConnectionGivesUp(t *testing.T) {
	closed, retries := serve(t, reset), 0
	closed.Close()
	_, err := newClient(t, fetch.Options{Progress: func(fetch.Event) { retries++ }}).Blobs(t.Context(), []Blob{blobOf(payload, closed.URL)})
	if wantError(t, err, manifest.CodeDownloadFailed, "check the network"); retries != maxRoundsWithoutProgress-1 {
		t.Errorf("%d retries", retries)
	}
}

func TestResumesInTheNextRun(t *testing.T) {
	s, dir := serve(t, truncated(payload), status(404), whole(payload)), t.TempDir()
	_, err := newClient(t, fetch.Options{CacheDir: dir}).Blobs(t.Context(), []Blob{blobOf(payload, s.URL)})
	wantError(t, err, manifest.CodeDownloadFailed)
	wantPayload(t, newClient(t, fetch.Options{CacheDir: dir}), blobOf(payload, s.URL))
	if got := s.offsets(); got != "0 1000 1000" {
		t.Errorf("asked from %s", got)
	}
}

func TestMirrors(t *testing.T) {
	bad := []string{filepath.Join(t.TempDir(), "absent"), serve(t, reset).URL, serve(t, loginPage).URL, serve(t, truncated(otherPayload), status(404)).URL}
	_, err := newClient(t, fetch.Options{}).Blobs(t.Context(), []Blob{blobOf(payload, bad...)})
	wantError(t, err, manifest.CodeDigestMismatch, bad...)
	wantPayload(t, newClient(t, fetch.Options{}), blobOf(payload, append(bad, serve(t, truncated(otherPayload)).URL, serve(t, whole(payload)).URL)...))
}

func TestURLAndBodyArriveUntouched(t *testing.T) {
	const target = "/a//b%2Fc.tar.gz?z=1&archive=zip&checksum=file:x&sig=a%2fb+c%3D&filename=../x"
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("X-Terraform-Get", "/elsewhere")
		ignoringRange(payload)(w, r)
	})
	wantPayload(t, newClient(t, fetch.Options{}), blobOf(payload, s.URL+target))
	if seen := s.seen(); len(seen) != 1 || seen[0].RequestURI != target {
		t.Errorf("asked for %s, in %d requests", seen[0].RequestURI, len(seen))
	}
}

func TestCacheAndOffline(t *testing.T) {
	s, dir := serve(t, whole(payload), whole(payload), whole(otherPayload)), filepath.Join(t.TempDir(), "cache")
	blob := blobOf(payload, s.URL)
	online, offline := newClient(t, fetch.Options{CacheDir: dir}), newClient(t, fetch.Options{CacheDir: dir, Offline: true})
	_, err := offline.Blobs(t.Context(), []Blob{blob})
	wantError(t, err, manifest.CodeDownloadFailed, "--offline")
	if _, err := os.Stat(dir); err == nil {
		t.Error("the cache was made before anything was fetched")
	}
	path := wantPayload(t, online, blob)
	wantPayload(t, online, blob)
	wantPayload(t, offline, blob)

	rig.Write(t, path, "corrupt")
	rig.Write(t, path+partialSuffix, "corrupt too")
	_, err = offline.Blobs(t.Context(), []Blob{blob})
	wantError(t, err, manifest.CodeDownloadFailed)
	if len(s.seen()) != 1 {
		t.Errorf("%d requests", len(s.seen()))
	}
	wantPayload(t, online, blobOf(payload, serve(t, whole(payload)).URL))

	blob.Fresh = true
	wantPayload(t, online, blob)
	_, err = online.Blobs(t.Context(), []Blob{blob})
	if mismatch, ok := errors.AsType[*MismatchError](err); !ok || mismatch.SHA256 != blobOf(otherPayload).SHA256 {
		t.Errorf("a fresh look gave %v", err)
	}
}

func TestLocalFiles(t *testing.T) {
	file, c := rig.Write(t, filepath.Join(t.TempDir(), "a b"), string(payload)), newClient(t, fetch.Options{Offline: true})
	path := wantPayload(t, c, blobOf(payload, file))
	rig.Write(t, file, "changed")
	if !bytes.Equal(must(os.ReadFile(path)), payload) {
		t.Error("the checked file changed with the original")
	}
	_, err := c.Blobs(t.Context(), []Blob{blobOf(otherPayload, file)})
	wantError(t, err, manifest.CodeDigestMismatch)
	_, err = c.Blobs(t.Context(), []Blob{blobOf(otherPayload, t.TempDir())})
	wantError(t, err, manifest.CodeDownloadFailed, "not an ordinary file")
	_, err = c.Blobs(t.Context(), []Blob{{SHA256: "../x", Locations: []string{file}}})
	wantError(t, err, manifest.CodeManifestInvalid)
	must(c.Blobs(t.Context(), []Blob{blobOf(nil, rig.Write(t, file, ""))}))
}

func TestParallelInOrderWithSerialProgress(t *testing.T) {
	var together sync.WaitGroup
	together.Add(2)
	meet := func(data []byte) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) { together.Done(); together.Wait(); whole(data)(w, r) }).URL
	}
	var inCallback sync.Mutex
	var finished []fetch.Event
	c := newClient(t, fetch.Options{Progress: func(e fetch.Event) {
		if !inCallback.TryLock() {
			t.Error("two events at once")
			return
		}
		defer inCallback.Unlock()
		if time.Sleep(time.Millisecond); e.Kind == fetch.KindFetched {
			finished = append(finished, e)
		}
	}})
	first := blobOf(payload, meet(payload))
	paths := must(c.Blobs(t.Context(), []Blob{first, blobOf(otherPayload, meet(otherPayload)), first}))
	if paths[0] != paths[2] || !bytes.Equal(must(os.ReadFile(paths[1])), otherPayload) {
		t.Errorf("got %v", paths)
	}
	if done := (fetch.Event{Kind: fetch.KindFetched, Name: first.Name, Done: 600_000, Total: 600_000}); !slices.Equal(finished, []fetch.Event{done, done}) {
		t.Errorf("got %v", finished)
	}
}

func TestSharedCache(t *testing.T) {
	s, dir := serve(t, whole(payload)), t.TempDir()
	blobs := []Blob{blobOf(payload, s.URL)}
	unlock := must(durable.Lock(t.Context(), filepath.Join(dir, blobsFolder, blobs[0].SHA256+lockSuffix), 0))
	_, err := newClient(t, fetch.Options{CacheDir: dir, Timing: fetch.Timing{Lock: 20 * time.Millisecond}}).Blobs(t.Context(), blobs)
	wantError(t, err, manifest.CodePrefixUnavailable)

	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if _, err := newClient(t, fetch.Options{CacheDir: dir}).Blobs(t.Context(), blobs); err != nil {
				t.Error(err)
			}
		})
	}
	unlock()
	if racers.Wait(); len(s.seen()) != 1 {
		t.Errorf("downloaded %d times", len(s.seen()))
	}
}

func TestNoWritableCache(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, "")
	}
	for _, dir := range []string{"", filepath.Join(rig.Write(t, filepath.Join(t.TempDir(), "file"), ""), "cache")} {
		c := must(New(fetch.Options{CacheDir: dir}))
		path := wantPayload(t, c, blobOf(payload, serve(t, whole(payload)).URL))
		must(0, c.Close())
		if _, err := os.Stat(filepath.Dir(filepath.Dir(path))); err == nil {
			t.Errorf("%s was left behind", path)
		}
	}
}

func TestClean(t *testing.T) {
	c := newClient(t, fetch.Options{})
	kept := wantPayload(t, c, blobOf(payload, serve(t, whole(payload)).URL))
	put := func(name string) string { return rig.Write(t, filepath.Join(filepath.Dir(kept), name), "12345") }
	digest := func(digit string) string { return strings.Repeat(digit, 64) }
	old, stale, busy, foreign := put(digest("a")), put(digest("b")+partialSuffix), put(digest("c")+partialSuffix), put("notes")
	for _, path := range []string{kept, old, stale, busy, foreign} {
		must(0, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	recent := put(digest("d"))
	defer must(durable.Lock(t.Context(), strings.TrimSuffix(busy, partialSuffix)+lockSuffix, 0))()
	if freed := must(c.Clean(t.Context(), []string{filepath.Base(kept)}, time.Hour)); freed != 10 {
		t.Errorf("freed %d bytes", freed)
	}
	for path, stays := range map[string]bool{kept: true, busy: true, foreign: true, recent: true, old: false, stale: false} {
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestASignedURLThatWasStoredSaysWhyItFails(t *testing.T) {
	for name, refusal := range map[string]http.HandlerFunc{"400": status(400), "403": status(403), "404": status(404), "login": loginPage} {
		t.Run(name, func(t *testing.T) {
			s, c := serve(t, refusal, whole(payload)), newClient(t, fetch.Options{})
			signed := &manifest.Manifest{Artifacts: []manifest.Artifact{{URL: s.URL + "/a.zip?id=3&key=k", SHA256: blobOf(payload).SHA256}}}
			stored := must(signed.Relocated(""))
			_, err := c.Blobs(t.Context(), must(BlobsOf(stored, &stored.Artifacts[0])))
			if err == nil || !strings.Contains(err.Error(), "the credentials in its URL were not stored") {
				t.Errorf("got %v", err)
			}
			wantPayload(t, c, must(BlobsOf(signed, &signed.Artifacts[0]))[0])
			if seen := s.seen(); seen[0].RequestURI != "/a.zip?id=3" || seen[1].RequestURI != "/a.zip?id=3&key=k" {
				t.Errorf("asked for %s and %s", seen[0].RequestURI, seen[1].RequestURI)
			}
		})
	}
}
