package catalog

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func newKey(t *testing.T) (secretFile, public string) {
	secretFile = filepath.Join(t.TempDir(), "key")
	return secretFile, must(GenerateKey(secretFile, ""))
}

func TestTrust(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	secret, public := newKey(t)
	otherSecret, otherPublic := newKey(t)
	file, url := filepath.Join(dir, IndexName), serveFolder(t, dir).URL
	writePlugin(t, dir, "blur", "1.0.0")
	_, err := open(t, online(t), dir, public)
	wantError(t, err, manifest.CodeSignatureInvalid, "no signed index.json")

	must(build(dir, "", secret, ""))
	writePlugin(t, dir, "unsigned", "1.0.0")
	notepad := rig.Write(t, filepath.Join(t.TempDir(), "keys"), "\ufeffuntrusted comment: M\xfcller\r\n"+strings.ReplaceAll(string(must(os.ReadFile(secret+".pub"))), "\n", "\r\n\r\n"))
	for _, location := range []string{dir, file, url} {
		for _, trust := range [][]string{{public}, {secret + ".pub"}, {otherPublic, notepad}} {
			if index, err := open(t, newClient(t, cache, false), location, trust...); err != nil || len(index.Names()) != 1 {
				t.Fatalf("%s with %v: %v, %v", location, trust, index.Names(), err)
			}
		}
	}

	for _, spoil := range []struct {
		want string
		do   func()
	}{
		{"altered", func() { rig.Write(t, file, string(must(os.ReadFile(file)))+" ") }},
		{"not one that you trust", func() { must(build(dir, "", otherSecret, "")) }},
		{"not a minisign signature", func() { rig.Write(t, file+download.SignatureSuffix, "untrusted comment: signature from cl") }},
		{"is not signed", func() { writePlugin(t, dir, "more", "1.0.0"); must(build(dir, "", "", "")) }},
	} {
		spoil.do()
		for _, location := range []string{dir, file, url} {
			_, err := open(t, newClient(t, cache, false), location, public)
			wantError(t, err, manifest.CodeSignatureInvalid, spoil.want)
		}
	}

	must(open(t, newClient(t, cache, false), url))
	if names := must(open(t, newClient(t, cache, true), url, public)).Names(); len(names) != 1 {
		t.Errorf("the cache lost the signed index, and has %v", names)
	}
	_, err = open(t, newClient(t, cache, true), url, otherPublic)
	wantError(t, err, manifest.CodeSignatureInvalid, "not one that you trust")
}

func TestTrustCoversRemoteManifestsAndLocks(t *testing.T) {
	secret, public := newKey(t)
	dir := writePlugin(t, t.TempDir(), "blur", "1.0.0")
	lock := &manifest.Lock{Index: must(manifest.ReadIndexDir(dir))}
	rig.Write(t, filepath.Join(dir, LockName), string(must(lock.Marshal(filepath.Join(dir, LockName)))))
	url, trust := serveFolder(t, dir).URL, []string{public}
	for name, read := range map[string]func(string) error{
		locate.ManifestName: func(at string) error { _, _, err := Plugins(t.Context(), online(t), trust, []string{at}); return err },
		LockName:            func(at string) error { _, err := ReadLock(t.Context(), online(t), trust, at); return err },
	} {
		must(0, read(dir))
		wantError(t, read(url), manifest.CodeSignatureInvalid, "not signed")
		file := filepath.Join(dir, name)
		rig.Write(t, file+download.SignatureSuffix, string(sign(must(readSecretKey(secret, "")), must(os.ReadFile(file)), name, 0)))
		must(0, read(url))
	}
}

func TestKeyMistakes(t *testing.T) {
	secret, public := newKey(t)
	for _, trust := range []string{secret, public[:50], "", t.TempDir(), rig.Write(t, secret+".empty", "")} {
		_, err := open(t, offline(t), t.TempDir(), trust)
		wantError(t, err, manifest.CodeUsage, "minisign public key")
	}
	_, err := GenerateKey(secret, "")
	wantError(t, err, manifest.CodeUsage, "never overwritten")
}

// The key is encrypted at scrypt's lowest cost. The usual cost is seconds and 1 GiB.
func TestEncryptedKey(t *testing.T) {
	dir, secret := writePlugin(t, t.TempDir(), "blur", "1.0.0"), rig.Testdata("catalog", "test-only.key")
	for password, want := range map[string]string{"": "is encrypted", "guess": "does not open"} {
		_, err := build(dir, "", secret, password)
		wantError(t, err, manifest.CodeUsage, want)
	}
	must(build(dir, "", secret, "open sesame"))
	must(open(t, offline(t), dir, secret+".pub"))
}

func TestAgreesWithTheMinisignTool(t *testing.T) {
	tool := rig.Tool(t, "minisign")
	minisign := func(args ...string) {
		t.Helper()
		if out, err := exec.Command(tool, args...).CombinedOutput(); err != nil {
			t.Fatalf("minisign %v: %v\n%s", args, err, out)
		}
	}
	dir := writePlugin(t, t.TempDir(), "blur", "1.0.0")
	ours, _ := newKey(t)
	file, theirs := filepath.Join(dir, IndexName), filepath.Join(t.TempDir(), "key")
	minisign("-G", "-W", "-s", theirs, "-p", theirs+".pub")
	for _, secret := range []string{ours, theirs} {
		must(build(dir, "", secret, ""))
		minisign("-V", "-H", "-m", file, "-p", secret+".pub")
		for _, signing := range []string{"-S", "-Sl"} {
			minisign(signing, "-m", file, "-s", secret)
			must(open(t, offline(t), file, secret+".pub"))
		}
	}
}
