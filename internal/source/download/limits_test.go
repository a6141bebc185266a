package download

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/clresolve/clresolve/installer/fetch"

	"github.com/clresolve/clresolve/manifest"
)

func TestALoginFollowsRedirectsWithinItsOriginOnly(t *testing.T) {
	other := serve(t, whole([]byte("{}")))
	var home *server
	home = serve(t, func(w http.ResponseWriter, r *http.Request) { redirect(home.URL+"/moved")(w, r) }, redirect(other.URL+"/last"))
	if _, _, err := newClient(t, fetch.Options{}).Document(t.Context(), strings.Replace(home.URL, "://", "://al:pw@", 1)+"/first", 100); err != nil {
		t.Fatal(err)
	}
	if _, password, _ := home.seen()[1].BasicAuth(); password != "pw" || other.seen()[0].Header.Get("Authorization") != "" {
		t.Errorf("the same origin got %q, and the other %q", password, other.seen()[0].Header.Get("Authorization"))
	}
	for pair, want := range map[string]bool{
		"https://a https://A:443/x": true, "http://a https://a": true,
		"https://a http://a": false, "https://a https://a:8443": false, "https://a https://b.a": false,
	} {
		from, to, _ := strings.Cut(pair, " ")
		if keepsCredentials(must(url.Parse(from)), must(url.Parse(to))) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}

func TestReadAtMost(t *testing.T) {
	const limit = 20000
	data := randomBytes(1, limit+1)
	for _, length := range []int{0, 1, 4096, 8193, limit, limit + 1} {
		for _, claimed := range []int64{-1, 0, 1, int64(length)} {
			got, err := readAtMost(iotest.DataErrReader(bytes.NewReader(data[:length])), claimed, limit, "it")
			if length > limit {
				wantError(t, err, manifest.CodeManifestInvalid, "larger than the limit")
			} else if err != nil || !bytes.Equal(got, data[:length]) {
				t.Errorf("%d bytes that claim to be %d: got %d, %v", length, claimed, len(got), err)
			}
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

// BenchmarkRefuseEndlessIndex should allocate little more than the limit.
func BenchmarkRefuseEndlessIndex(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := readAtMost(endless{}, -1, 256<<20, "it"); err == nil {
			b.Fatal("it was accepted")
		}
	}
}
