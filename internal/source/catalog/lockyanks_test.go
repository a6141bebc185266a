package catalog

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// lockOf writes a lock of all that an index has, and reads it back.
func lockOf(t *testing.T, index string) (lock *manifest.Lock, text string) {
	file := filepath.Join(t.TempDir(), LockName)
	text = string(must((&manifest.Lock{Index: must(open(t, online(t), index))}).Marshal(file)))
	return must(ReadLock(t.Context(), offline(t), nil, rig.Write(t, file, text))), text
}

// yanksOf lists the yanked plugins, and then the severities of the findings.
func yanksOf(t *testing.T, client *download.Client, lock *manifest.Lock, known *manifest.Index) string {
	yanked, findings, err := YankedSince(t.Context(), client, nil, lock, known)
	words := must(yanked, err).Names()
	for _, f := range findings {
		words = append(words, string(f.Severity))
	}
	return strings.Join(words, " ")
}

func TestALockLearnsOfYanks(t *testing.T) {
	dir := t.TempDir()
	manifestFile := filepath.Join(writePlugin(t, dir, "blur", "1.0.0"), locate.ManifestName)
	writePlugin(t, dir, "core", "1.0.0")
	must(build(dir, "", "", ""))
	var locks []*manifest.Lock
	for _, index := range []string{dir, filepath.Join(dir, IndexName), strings.Replace(serveFolder(t, dir).URL, "//", "//me:hush@", 1) + "?token=hush"} {
		lock, text := lockOf(t, index)
		if got := yanksOf(t, online(t), lock, nil); got != "" || strings.Contains(text, "hush") {
			t.Errorf("%s: got %q from\n%s", index, got, text)
		}
		locks = append(locks, lock)
	}
	rig.Write(t, manifestFile, string(must(os.ReadFile(manifestFile)))+"yanked: wrong\n")
	must(build(dir, "", "", ""))
	for i, lock := range locks {
		if got := yanksOf(t, online(t), lock, nil); got != "blur" {
			t.Errorf("lock %d: got %q", i, got)
		}
	}
}

func TestAFolderHasTheYanksOfItsIndexFile(t *testing.T) {
	for _, nested := range []bool{false, true} {
		dir := t.TempDir()
		folder := writePlugin(t, dir, "blur", "1.0.0")
		rig.Write(t, filepath.Join(dir, IndexName), `["another tool's"]`)
		if !nested {
			must(0, os.Remove(filepath.Join(dir, IndexName)))
			folder = dir
		}
		must(build(folder, "", "", ""))
		lock, _ := lockOf(t, dir)
		blur := must(manifest.ParseRequirement("blur@1.0.0"))
		_, _, err := Yank(folder, blur, "caf\xe9", Signer{})
		wantError(t, err, manifest.CodeUsage, "not UTF-8")
		_, _, err = Yank(folder, blur, "wrong", Signer{})
		must(0, err)
		if m := must(must(open(t, online(t), dir)).Releases("blur")[0].Manifest()); m.Yanked != "wrong" {
			t.Errorf("nested %v: the folder offers it", nested)
		}
		if got := yanksOf(t, online(t), lock, nil); got != "blur" {
			t.Errorf("nested %v: the lock got %q", nested, got)
		}
		file := filepath.Join(folder, IndexName)
		rig.Write(t, file, string(must(os.ReadFile(file))[:100]))
		_, err = open(t, online(t), dir)
		wantError(t, err, manifest.CodeManifestInvalid, "cut short")
	}
}

func TestAnOldLockSaysThatItWasNotChecked(t *testing.T) {
	lock := must(manifest.ParseLock([]byte(`{"schema":1,"wants":[],"plugins":{"a":{"1.0.0":{"schema":1,"name":"a","version":"1.0.0"}}}}`), LockName))
	if alone, with := yanksOf(t, offline(t), lock, nil), yanksOf(t, offline(t), lock, lock.Index); alone != "note" || with != "" {
		t.Errorf("got %q alone, and %q with an index", alone, with)
	}
}

func TestALockDoesWithoutItsIndex(t *testing.T) {
	defer func(usual time.Duration) { originDeadline = usual }(originDeadline)
	dir := t.TempDir()
	writePlugin(t, dir, "blur", "1.0.0")
	must(build(dir, "", "", ""))
	var stalls atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stalls.Load() {
			<-r.Context().Done()
		}
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	}))
	defer server.Close()
	remote, _ := lockOf(t, server.URL)
	local, _ := lockOf(t, dir)
	want := func(name, got, want string) {
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	stalls.Store(true)
	originDeadline = 20 * time.Millisecond
	want("slow", yanksOf(t, online(t), remote, nil), "warning")
	want("with an index", yanksOf(t, online(t), remote, local.Index), "")
	want("offline", yanksOf(t, offline(t), remote, nil), "note")
	server.Close()
	want("gone", yanksOf(t, online(t), remote, nil), "warning")
	must(0, os.RemoveAll(dir))
	want("on another machine", yanksOf(t, online(t), local, nil), "note")
}

func TestALockFromAServerNamesNoLocalOrigin(t *testing.T) {
	lock := must(manifest.ParseLock([]byte(`{"schema":1,"wants":[],"origins":{"a@1.0.0":"file:///index.json"},
		"plugins":{"a":{"1.0.0":{"schema":1,"name":"a","version":"1.0.0"}}}}`), "https://index.invalid/clresolve.lock"))
	if origin := lock.OriginOf(lock.Index.Releases("a")[0]); origin != "" {
		t.Error(origin)
	}
}
