package catalog

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// saved returns a function that puts an index and its signature back as they are now.
func saved(t *testing.T, dir string) func() {
	file := filepath.Join(dir, IndexName)
	data, signature := must(os.ReadFile(file)), must(os.ReadFile(file+download.SignatureSuffix))
	return func() {
		rig.Write(t, file, string(data))
		rig.Write(t, file+download.SignatureSuffix, string(signature))
	}
}

func TestAnOlderSignedIndexIsRefused(t *testing.T) {
	secret, public := newKey(t)
	for _, served := range []bool{true, false} {
		t.Setenv("SOURCE_DATE_EPOCH", "1000") // Both are signed in the same second.
		dir, cache := t.TempDir(), t.TempDir()
		location := dir
		if served {
			location = serveFolder(t, dir).URL
		}
		see := func(location string) error {
			_, err := open(t, newClient(t, cache, false), location, public)
			return err
		}
		writePlugin(t, dir, "blur", "1.0.0")
		must(build(dir, "", secret, ""))
		first := saved(t, dir)
		must(0, see(location))
		writePlugin(t, dir, "blur", "2.0.0")
		must(build(dir, "", secret, ""))
		second := saved(t, dir)
		must(0, see(location))

		first()
		wantError(t, see(location), manifest.CodeSignatureInvalid, "older")
		wantError(t, see(location+"/"+IndexName), manifest.CodeSignatureInvalid, "older")
		must(0, see(serveFolder(t, dir).URL)) // Another server may lag.
		if served && len(must(open(t, newClient(t, cache, true), location, public)).Releases("blur")) != 2 {
			t.Error("the older index replaced the cached one")
		}

		// The same content may come with an earlier signature.
		second()
		t.Setenv("SOURCE_DATE_EPOCH", "2000")
		must(build(dir, "", secret, ""))
		must(0, see(location))
		second()
		must(0, see(location))

		// The publisher can go back by signing again.
		first()
		t.Setenv("SOURCE_DATE_EPOCH", "3000")
		must(0, os.RemoveAll(filepath.Join(dir, "blur-2.0.0")))
		must(build(dir, "", secret, ""))
		must(0, see(location))
	}
}

func TestUndatedSignaturesAndEarlierKeysCountAsOlder(t *testing.T) {
	oldSecret, oldPublic := newKey(t)
	secret, public := newKey(t)
	dir, cache := t.TempDir(), t.TempDir()
	see := func() error {
		_, err := open(t, newClient(t, cache, false), dir, oldPublic, public)
		return err
	}
	var earlier []func()
	for version, signer := range []Signer{{KeyFile: oldSecret, undated: true}, {KeyFile: oldSecret, undated: true}, {KeyFile: oldSecret}, {KeyFile: secret}} {
		writePlugin(t, dir, "blur", fmt.Sprintf("1.0.%d", version))
		_, _, err := BuildIndex(BuildOptions{Dir: dir, Signer: signer})
		must(0, cmp.Or(err, see()))
		earlier = append(earlier, saved(t, dir))
	}
	for _, restore := range earlier[:3] {
		restore()
		wantError(t, see(), manifest.CodeSignatureInvalid, "older")
	}
}

func TestMinisignsOwnDatesCount(t *testing.T) {
	tool, dir, cache := rig.Tool(t, "minisign"), t.TempDir(), t.TempDir()
	key, file := filepath.Join(t.TempDir(), "key"), filepath.Join(dir, IndexName)
	rig.Run(t, tool, "-GW", "-s", key, "-p", key+".pub")
	t.Setenv("SOURCE_DATE_EPOCH", "1000")
	writePlugin(t, dir, "blur", "1.0.0")
	must(build(dir, "", key, ""))
	rig.Run(t, tool, "-Vm", file, "-p", key+".pub")
	first := saved(t, dir)
	writePlugin(t, dir, "blur", "2.0.0")
	must(build(dir, "", "", ""))
	rig.Run(t, tool, "-Sm", file, "-s", key)
	must(open(t, newClient(t, cache, false), dir, key+".pub"))
	first()
	_, err := open(t, newClient(t, cache, false), dir, key+".pub")
	wantError(t, err, manifest.CodeSignatureInvalid, "older")
}

func TestALocalMirrorMayBeOfAnyAge(t *testing.T) {
	secret, public := newKey(t)
	site, dir, cache := t.TempDir(), t.TempDir(), t.TempDir()
	mirror := func(version string) func() {
		lock := &manifest.Lock{Index: must(manifest.ReadIndexDir(writePlugin(t, site, "blur", version)))}
		must(0, MirrorSigned(t.Context(), offline(t), lock, dir, Signer{KeyFile: secret}))
		must(open(t, newClient(t, cache, true), dir, public))
		return saved(t, dir)
	}
	first := mirror("1.0.0")
	mirror("2.0.0")
	first()
	must(open(t, newClient(t, cache, true), dir, public))
}
