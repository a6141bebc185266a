package author

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/binaries"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestValidateGivesEachFileItsResult(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, filepath.Join(dir, "a", locate.ManifestName), "\ufeff"+head)
	bad := rig.Write(t, filepath.Join(dir, "b", locate.ManifestName), head+"opencl: {dubble: true}\n")
	options := Options{Paths: []string{dir, bad, serve(t, dir) + "/b/" + locate.ManifestName, filepath.Join(dir, "absent.yaml"), t.TempDir()}, Client: newClient(t)}
	equal(t, verdict(t, options), "error manifest-invalid 4, error manifest-invalid 4, error usage 0, error usage 0")
	results, _ := Validate(t.Context(), options)
	equal(t, []any{results[0].Source, results[0].Manifest.Name, results[1].Manifest == nil, results[1].Findings[0].File}, "["+head+" p true "+bad+"]")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Validate(cancelled, options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestValidateAgainstAnIndex(t *testing.T) {
	dir := t.TempDir()
	index, err := manifest.NewIndex(
		parsed(t, dir, []byte("schema: 1\nname: core\nversion: 1.0.0\n"), nil),
		parsed(t, dir, []byte("schema: 1\nname: core\nversion: 2.0.0\n"), nil),
		parsed(t, dir, []byte("schema: 1\nname: fft\nversion: 1.0.0\nrequires: {core: ^1}\n"), nil),
	)
	if err != nil {
		t.Fatal(err)
	}
	for requires, want := range map[string]string{
		"fft: ^1\n  core: ^1": "",
		"fft: ^1\n  coer: ^1": "warning not-found 6",
		"fft: ^1\n  core: ^2": "warning version-conflict 4",
	} {
		file := rig.Write(t, filepath.Join(dir, locate.ManifestName), head+"requires:\n  "+requires+"\n")
		equal(t, verdict(t, Options{Paths: []string{file}, Index: index, Client: newClient(t)}), want)
	}
}

func TestValidateChecksWhatTheURLHoldsNow(t *testing.T) {
	dir := t.TempDir()
	url := serve(t, dir)
	write := func(name, text string) string { return rig.Write(t, filepath.Join(dir, name), text) }
	file := write(locate.ManifestName, fmt.Sprintf("%sartifacts:\n- id: a\n  url: %s/k.cl\n  sha256: %s\n  size: 3\n  mirrors: [%[2]s/m.cl]\n", head, url, digest("old")))
	options := Options{Paths: []string{file}, Artifacts: true, Client: newClient(t)}
	equal(t, verdict(t, options), "error download-failed 6, error download-failed 9")
	write("k.cl", "old")
	write("m.cl", "old")
	equal(t, verdict(t, options), "")
	write("k.cl", "newer")
	equal(t, verdict(t, options), "error artifact-mismatch 7, error artifact-mismatch 8")
	write("k.cl", "<!DOCTYPE html><html>Sign in</html>")
	write("m.cl", "newer")
	equal(t, verdict(t, options), "error download-failed 6, error artifact-mismatch 9")
}

func TestValidateInspectsARebuiltFile(t *testing.T) {
	dir := t.TempDir()
	binaries.Library(t, filepath.Join(dir, "libp.so"), binaries.Calling("clCloneKernel"), binaries.Loader(t))
	file := rig.Write(t, filepath.Join(dir, locate.ManifestName),
		head+"opencl: {loader: '1.2'}\nartifacts:\n- {id: a, os: linux, arch: amd64, url: libp.so, sha256: "+digest("")+"}\n")
	equal(t, verdict(t, Options{Paths: []string{file}, Client: newClient(t)}), "")
	equal(t, verdict(t, Options{Paths: []string{file}, Artifacts: true, Client: newClient(t)}), "error artifact-mismatch 6, error artifact-mismatch 4")
}
