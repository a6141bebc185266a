package manifest_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

func TestLocate(t *testing.T) {
	remote := &manifest.Manifest{Origin: "https://me:pw@example.org/my%20plugins/a/clresolve.yaml?v=1"}
	for ref, want := range map[string]string{
		"dist/a b.zip":                "https://me:pw@example.org/my%20plugins/a/dist/a%20b.zip",
		`dist\a%20b.zip`:              "https://me:pw@example.org/my%20plugins/a/dist/a%20b.zip",
		"../100% #1.zip":              "https://me:pw@example.org/my%20plugins/100%25%20%231.zip",
		"/etc/get?id=3":               "https://me:pw@example.org/etc/get?id=3",
		"HTTP://example.com/a b.zip#": "http://example.com/a%20b.zip",
	} {
		wantEqual(t, must(remote.Locate(ref)), want)
	}
	for _, ref := range []string{"file:///etc/passwd", "FILE:///etc/passwd", `C:\secret.zip`} {
		_, err := remote.Locate(ref)
		wantError(t, err, manifest.CodeManifestInvalid, "from https://example.org/my%20plugins/a/clresolve.yaml?v=1 cannot point at the local file")
	}
	dir := t.TempDir()
	local := &manifest.Manifest{Origin: filepath.Join(dir, "50%20off", "clresolve.yaml")}
	for ref, want := range map[string]string{
		"dist/a b.zip": "50%20off/dist/a b.zip", "a%20b.zip": "50%20off/a b.zip", "../100% #1.zip": "100% #1.zip",
		"file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/") + "/a%20b.zip": "a b.zip",
	} {
		wantEqual(t, must(local.Locate(ref)), filepath.Join(dir, want))
	}
}

func TestRelocatedNamesTheSameFiles(t *testing.T) {
	dir := t.TempDir()
	m := parse(head + "artifacts: [{id: a, url: a b%2520.zip, mirrors: ['https://me:pw@example.org/a.zip'], sha256: " + digest + "}]")
	m.Origin = filepath.Join(dir, "src #1", "clresolve.yaml")
	for _, dest := range []string{"", filepath.Join(dir, "out", "index.json"), m.Origin} {
		moved := must(m.Relocated(dest))
		wantEqual(t, must(moved.Locate(moved.Artifacts[0].URL)), filepath.Join(dir, "src #1", "a b%20.zip"))
		wantEqual(t, strings.HasPrefix(moved.Artifacts[0].URL, "file:///"), dest == "")
		wantEqual(t, moved.Artifacts[0].Mirrors, []string{"https://example.org/a.zip#credentials-not-stored"})
		wantEqual(t, must(moved.Relocated(dest)).Artifacts, moved.Artifacts)
	}
	wantEqual(t, m.Artifacts[0].Mirrors, []string{"https://me:pw@example.org/a.zip"})
}

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"https://me:p@ss@example.org/a@1.zip":                                               "https://example.org/a@1.zip",
		"https://me:p/w#d@example.org/a":                                                    "https://example.org/a",
		"https://example.org/a?id=3&access_token=t&sig=s":                                   "https://example.org/a?id=3",
		"https://example.org/a?X-Amz-Signature=0123456789":                                  "https://example.org/a",
		"https://example.org/a?key=k&JWT=j&v=2&rlkey=r&X-Auth=a&Key-Pair-Id=p":              "https://example.org/a?v=2",
		"https://example.org/a?%74oken=t&x=1;pwd=p&next=%2Fb%3Fsig%3Ds#token=t":             "https://example.org/a",
		"https://example.org/a?t=Zm9vYmFyMDEyMzQ1Njc4OWFi&0123456789abcdef01234567":         "https://example.org/a",
		"https://example.org/a?id=1BxiMVs0XRA5nFMdKvBdBZjgmUU&author=me&design=b&keyword=c": "https://example.org/a?id=1BxiMVs0XRA5nFMdKvBdBZjgmUU&author=me&design=b&keyword=c",
		"/home/me@work/a?token=b":                                                           "/home/me@work/a?token=b",
	} {
		wantEqual(t, redact.URL(location), want)
	}
}

func TestPackingAndFileName(t *testing.T) {
	for _, c := range []struct {
		url, name string
		format    manifest.Format
	}{
		{"dist/A.TGZ", "A.TGZ", manifest.FormatTarGz},
		{"https://example.org/a%20b.tar.zst?x=c/d.zip#e", "a b.tar.zst", manifest.FormatTarZst},
		{"a-1+cl-py3-none-any.whl", "a-1+cl-py3-none-any.whl", manifest.FormatWheel},
		{"https://example.org/..%2F..%5Cevil%0A", "evil_", manifest.FormatFile},
		{"https://example.org/a/..", "id", manifest.FormatFile},
		{"nul.zip", "_nul.zip", manifest.FormatZip},
	} {
		a := &manifest.Artifact{ID: "id", URL: c.url}
		wantEqual(t, []any{a.FileName(), a.Packing()}, []any{c.name, c.format})
	}
	wantEqual(t, (&manifest.Artifact{URL: "a.zip", Format: manifest.FormatFile}).Packing(), manifest.FormatFile)
}

func TestIsLocation(t *testing.T) {
	for arg, want := range map[string]bool{
		".": true, "a/b": true, `a\b`: true, "A.YML": true, "https://example.org": true, "a": false, "a.b@>=1.2": false,
	} {
		wantEqual(t, manifest.IsLocation(arg), want)
	}
}
