package catalog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// writePlugin writes a manifest and its artifact, which holds "name version", and returns their folder.
func writePlugin(t *testing.T, dir, name, version string) string {
	folder, content := filepath.Join(dir, name+"-"+version), name+" "+version
	rig.Write(t, filepath.Join(folder, "dist", "a b.bin"), content)
	rig.Write(t, filepath.Join(folder, locate.ManifestName),
		fmt.Sprintf("schema: 1\nname: %s\nversion: %s\nartifacts: [{id: any, url: dist/a b.bin, sha256: %q}]\n", name, version, digest(content)))
	return folder
}

func serveFolder(t *testing.T, dir string) *httptest.Server {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server
}

func newClient(t *testing.T, cache string, offline bool) *download.Client {
	client := must(download.New(fetch.Options{CacheDir: cache, Offline: offline}))
	t.Cleanup(func() { client.Close() })
	return client
}

func online(t *testing.T) *download.Client  { return newClient(t, t.TempDir(), false) }
func offline(t *testing.T) *download.Client { return newClient(t, t.TempDir(), true) }

// filesOf fetches every artifact in an index, and lists them as "name=content".
func filesOf(t *testing.T, client *download.Client, index *manifest.Index) string {
	t.Helper()
	var files []string
	for _, name := range index.Names() {
		for _, release := range index.Releases(name) {
			m := must(release.Manifest())
			for _, a := range m.Artifacts {
				blobs := must(download.BlobsOf(m, &a))
				paths, err := client.Blobs(t.Context(), blobs)
				if err != nil {
					t.Fatal(err)
				}
				for i, path := range paths {
					files = append(files, blobs[i].Name+"="+string(must(os.ReadFile(path))))
				}
			}
		}
	}
	return strings.Join(files, ", ")
}

func wantError(t *testing.T, err error, code manifest.Code, text string) {
	t.Helper()
	if failure, ok := errors.AsType[*manifest.Error](err); !ok || failure.Code() != code || !strings.Contains(fmt.Sprint(failure.Findings), text) {
		t.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

func open(t *testing.T, client *download.Client, index string, trust ...string) (*manifest.Index, error) {
	return Open(t.Context(), client, Sources{Indexes: []string{index}, Trust: trust})
}

func TestEveryFormOfIndex(t *testing.T) {
	site := filepath.Join(t.TempDir(), "100% é")
	writePlugin(t, filepath.Join(site, "plugins"), "blur", "1.0.0")
	for _, out := range []string{"", filepath.Join(site, "v1") + "/", filepath.Join(site, "stable")} {
		must(build(filepath.Join(site, "plugins"), out, "", ""))
	}
	url := serveFolder(t, site).URL
	for _, location := range []string{
		filepath.Join(site, "plugins"), filepath.Join(site, "v1"), filepath.Join(site, "stable"), locate.URL(filepath.Join(site, "v1")),
		url + "/v1/index.json", url + "/v1/", url + "/v1", url + "/v1?token=x", url + "/stable",
	} {
		index, err := open(t, online(t), location)
		if err != nil {
			t.Errorf("%s: %v", location, err)
		} else if got := filesOf(t, online(t), index); got != "a b.bin=blur 1.0.0" {
			t.Errorf("%s: got %s", location, got)
		}
	}
	for location, code := range map[string]manifest.Code{
		filepath.Join(site, "absent"): manifest.CodeUsage, "ftp://index.invalid/x": manifest.CodeUsage, "": manifest.CodeUsage,
		url + "/absent": manifest.CodeDownloadFailed, url + "/plugins/blur-1.0.0": manifest.CodeDownloadFailed,
		url + "/plugins/blur-1.0.0/clresolve.yaml": manifest.CodeManifestInvalid,
	} {
		_, err := open(t, online(t), location)
		wantError(t, err, code, "")
	}
}

func TestANameBelongsToTheFirstIndex(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	writePlugin(t, first, "blur", "1.0.0")
	writePlugin(t, second, "blur", "9.0.0")
	writePlugin(t, second, "core", "2.0.0")
	index := must(Open(t.Context(), offline(t), Sources{Indexes: []string{first, second}}))
	if got := filesOf(t, offline(t), index); got != "a b.bin=blur 1.0.0, a b.bin=core 2.0.0" {
		t.Error(got)
	}
}

func TestPlugins(t *testing.T) {
	dir := t.TempDir()
	folder, url := writePlugin(t, dir, "blur", "1.0.0"), serveFolder(t, dir).URL+"/blur-1.0.0"
	given, wants, err := Plugins(t.Context(), online(t), nil,
		[]string{folder, "core@^2", filepath.Join(folder, locate.ManifestName), locate.URL(folder), url, url + "/", url + "/clresolve.yaml"})
	if err != nil || len(given) != 6 || fmt.Sprint(wants) != "[core@^2]" {
		t.Fatalf("got %v, %v, %v", given, wants, err)
	}
	for _, m := range given {
		if got := filesOf(t, online(t), must(manifest.NewIndex(m))); got != "a b.bin=blur 1.0.0" {
			t.Errorf("%s: got %s", m.Origin, got)
		}
	}
	_, _, err = Plugins(t.Context(), offline(t), nil, []string{"core@what"})
	wantError(t, err, manifest.CodeUsage, "what")
}

// The client is offline, so that nothing could be dialled even if the guard failed.
func TestPlainHTTPIsRefused(t *testing.T) {
	const location = "http://index.invalid/x"
	_, indexErr := open(t, offline(t), location)
	_, _, pluginErr := Plugins(t.Context(), offline(t), nil, []string{location})
	_, lockErr := ReadLock(t.Context(), offline(t), nil, location)
	for _, err := range []error{indexErr, pluginErr, lockErr} {
		wantError(t, err, manifest.CodeUsage, "--allow-http")
	}
}

func TestRemoteDocumentsCannotPointAtLocalFiles(t *testing.T) {
	dir := t.TempDir()
	private := rig.Write(t, filepath.Join(t.TempDir(), "private"), "x")
	rig.Write(t, filepath.Join(dir, LockName), fmt.Sprintf(`{"schema":1,"wants":["a"],"plugins":{"a":{"1.0.0":
		{"schema":1,"name":"a","version":"1.0.0","artifacts":[{"id":"any","url":%q,"sha256":%q}]}}}}`, locate.URL(private), digest("x")))
	lock := must(ReadLock(t.Context(), online(t), nil, serveFolder(t, dir).URL))
	wantError(t, Mirror(t.Context(), online(t), lock, t.TempDir()), manifest.CodeManifestInvalid, "local file")
	_, err := PreferIndex(lock, lock.Index)
	wantError(t, err, manifest.CodeManifestInvalid, "local file")
}

func TestADamagedIndexDoesNotReplaceTheCachedOne(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	writePlugin(t, dir, "blur", "1.0.0")
	must(build(dir, "", "", ""))
	url := serveFolder(t, dir).URL
	must(open(t, newClient(t, cache, false), url))
	rig.Write(t, filepath.Join(dir, IndexName), `{"schema":1,"plu`)
	_, err := open(t, newClient(t, cache, false), url)
	wantError(t, err, manifest.CodeManifestInvalid, "cut short")
	if names := must(open(t, newClient(t, cache, true), url)).Names(); len(names) != 1 {
		t.Error(names)
	}
}

func TestBuildLosesNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := build(dir, "", "", "")
	wantError(t, err, manifest.CodeUsage, "no manifests")
	file := filepath.Join(writePlugin(t, dir, "blur", "1.0.0"), locate.ManifestName)
	_, err = build(dir, file, "", "")
	wantError(t, err, manifest.CodeUsage, "not overwritten")
	must(build(dir, "", "", ""))
	before := must(os.ReadFile(filepath.Join(dir, IndexName)))

	writePlugin(t, dir, "blur", "2.0.0")
	_, err = build(dir, "", file, "")
	wantError(t, err, manifest.CodeUsage, "not a minisign secret key")
	rig.Write(t, file, "schema: 1\nname: blur\nversion: 1.0.0\nopencl: {dubble: true}\n")
	_, err = build(dir, "", "", "")
	wantError(t, err, manifest.CodeManifestInvalid, "dubble")
	if after := must(os.ReadFile(filepath.Join(dir, IndexName))); string(after) != string(before) {
		t.Errorf("a failed build left %s", after)
	}
}

func build(dir, out, keyFile, password string) (*manifest.Index, error) {
	index, _, err := BuildIndex(BuildOptions{Dir: dir, Out: out, Signer: Signer{KeyFile: keyFile, Password: password}})
	return index, err
}
