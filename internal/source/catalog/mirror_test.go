package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

const lockedFiles = "a b.bin=blur 2.0.0, a b.bin=blur 1.0.0, pocl-6.0-h1_0.conda=pocl, ld-2.4-h2_0.conda=ld, w-1.0+cl-py3-none-any.whl=wheel"

// publishedLock serves a lock of two versions of a plugin, a wheel and conda packages, from a URL with a password.
func publishedLock(t *testing.T) *manifest.Lock {
	site := t.TempDir()
	writePlugin(t, site, "blur", "1.0.0")
	writePlugin(t, site, "blur", "2.0.0")
	for name, content := range map[string]string{"pocl-6.0-h1_0.conda": "pocl", "ld-2.4-h2_0.conda": "ld", "w-1.0+cl-py3-none-any.whl": "wheel"} {
		rig.Write(t, filepath.Join(site, name), content)
	}
	rig.Write(t, filepath.Join(site, "pocl.yaml"), fmt.Sprintf(`{schema: 1, name: pocl, version: 6.0.0,
 provides: {icd: lib/libpocl.so.2, version: "3.0", device: cpu},
 artifacts: [{id: conda, conda: [{url: pocl-6.0-h1_0.conda, sha256: %q}, {url: ld-2.4-h2_0.conda, sha256: %q}]}]}`, digest("pocl"), digest("ld")))
	rig.Write(t, filepath.Join(site, "w.yaml"), fmt.Sprintf(`{schema: 1, name: w, version: 1.0.0,
 artifacts: [{id: whl, url: gone/w-1.0+cl-py3-none-any.whl, mirrors: [w-1.0+cl-py3-none-any.whl], sha256: %q}]}`, digest("wheel")))
	lock := &manifest.Lock{Wants: []manifest.Requirement{{Name: "blur"}}, Index: must(manifest.ReadIndexDir(site))}
	file := filepath.Join(site, LockName)
	rig.Write(t, file, string(must(lock.Marshal(file))))
	return must(ReadLock(t.Context(), online(t), nil, strings.Replace(serveFolder(t, site).URL, "//", "//me:hush@", 1)))
}

func TestMirrorWorksOfflineAfterAMove(t *testing.T) {
	lock, made, moved := publishedLock(t), filepath.Join(t.TempDir(), "made #1 50%"), filepath.Join(t.TempDir(), "moved %41")
	must(0, Mirror(t.Context(), online(t), lock, made))
	must(0, os.Rename(made, moved))

	index := must(open(t, offline(t), moved))
	own := must(ReadLock(t.Context(), offline(t), nil, filepath.Join(moved, LockName)))
	original := must(PreferIndex(lock, index))
	for name, index := range map[string]*manifest.Index{"index": index, "its lock": own.Index, "the original lock": original.Index} {
		if got := filesOf(t, offline(t), index); got != lockedFiles {
			t.Errorf("%s: got %s", name, got)
		}
	}
	if got := filesOf(t, online(t), must(open(t, online(t), serveFolder(t, moved).URL))); got != lockedFiles {
		t.Errorf("served: got %s", got)
	}
	if text := string(must(os.ReadFile(filepath.Join(moved, LockName)))); strings.Contains(text, "://") || fmt.Sprint(own.Wants) != "[blur]" {
		t.Errorf("the mirror's lock is %s", text)
	}
}

func TestMirrorAgain(t *testing.T) {
	lock, dir := publishedLock(t), t.TempDir()
	must(0, Mirror(t.Context(), online(t), lock, dir))
	before, signature := must(os.ReadFile(filepath.Join(dir, IndexName))), rig.Write(t, filepath.Join(dir, "index.json.minisig"), "untrusted comment: a\nAAAA\ntrusted comment: b\nAAAA\n")
	must(0, Mirror(t.Context(), offline(t), lock, dir))
	must(0, Mirror(t.Context(), offline(t), must(ReadLock(t.Context(), offline(t), nil, dir)), dir))

	rig.Write(t, must(filepath.Glob(filepath.Join(dir, artifactsFolder, "*", "*.whl")))[0], "damaged")
	must(0, Mirror(t.Context(), online(t), lock, dir))
	if got := filesOf(t, offline(t), must(open(t, offline(t), dir))); got != lockedFiles {
		t.Error(got)
	}
	if _, err := os.Stat(signature); err != nil || string(must(os.ReadFile(filepath.Join(dir, IndexName)))) != string(before) {
		t.Errorf("the index changed, or lost its signature: %v", err)
	}
}

func TestMirrorOverwritesNothingForeign(t *testing.T) {
	lock := publishedLock(t)
	for name, content := range map[string]string{IndexName: `{"mine": 1}`, LockName: string(must(lock.Marshal("")))} {
		dir := t.TempDir()
		file := rig.Write(t, filepath.Join(dir, name), content)
		wantError(t, Mirror(t.Context(), online(t), lock, dir), manifest.CodeUsage, "not overwritten")
		if string(must(os.ReadFile(file))) != content || len(must(os.ReadDir(dir))) != 1 {
			t.Errorf("the folder with a foreign %s changed", name)
		}
	}
	dir := filepath.Join(t.TempDir(), "new")
	wantError(t, Mirror(t.Context(), offline(t), lock, dir), manifest.CodeDownloadFailed, "--offline")
	if _, err := os.Stat(dir); err == nil {
		t.Error("a failed mirror left a folder")
	}
}

func TestPreferIndexNeedsTheSameDigest(t *testing.T) {
	lock, dir := publishedLock(t), t.TempDir()
	rig.Write(t, filepath.Join(dir, "blur.yaml"),
		fmt.Sprintf("{schema: 1, name: blur, version: 1.0.0, artifacts: [{id: any, url: a b.bin, sha256: %q}]}", digest("rebuilt")))
	rig.Write(t, filepath.Join(dir, "a b.bin"), "rebuilt")
	if got := filesOf(t, online(t), must(PreferIndex(lock, must(open(t, offline(t), dir)))).Index); got != lockedFiles {
		t.Error(got)
	}
}

func TestAYankInAMirrorReachesItsLockAndLasts(t *testing.T) {
	lock, dir := publishedLock(t), t.TempDir()
	must(0, Mirror(t.Context(), online(t), lock, dir))
	_, _, err := Yank(dir, must(manifest.ParseRequirement("blur@2.0.0")), "wrong", Signer{})
	must(0, err)
	must(0, Mirror(t.Context(), offline(t), lock, dir))
	if got := yanksOf(t, offline(t), must(ReadLock(t.Context(), offline(t), nil, dir)), nil); got != "blur" {
		t.Errorf("got %q", got)
	}
}
