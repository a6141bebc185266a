//go:build unix

package output

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

const report = `{"schema": 1, "ok": true, "exit_code": 0, "status": "ready", "plugins": []}`

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, want %q (%v)", path, got, want, err)
	}
}

func TestEachKindReplacesOnlyItself(t *testing.T) {
	samples := map[*Kind][]string{
		&Report:    {report, `{"devices": [{"ok": 1}], "exit_code": 0, "ok": false, "schema": 1, "status": "failed"}`},
		&BugReport: {"# OpenCL report\n\n- clresolve: v0.1.0\n"},
		&Manifest: {"# A note\nschema: 1\nname: a\n", `{"schema": 1, "name": "a"}`, "name: a\nschema: 1\nversion: [\n",
			"schema: 1\nname: a\nversin: 1\n", "schema: 1\nname: a\ncolour: red\nartifacts: [{sha256: x}]\n"},
		&Lock:      {`{"schema":1,"kind":"lock","wants":[],"plugins":{}}`, `{"schema":1,"plugins":{"a":{"1.0.0":{"schema":1,"name":"a"}}},"wants":[]}`},
		&Index:     {`{"schema":1,"kind":"index","plugins":{"a":{"1.0.0":{"schema":1,"name":"a"`, `{"schema":1,"plugins":{}}`},
		&Signature: {"untrusted comment: a\nAAAA\ntrusted comment: b\nAAAA\n"},
		&ZipMirror: nil,
		&SecretKey: nil,
		nil: {"untrusted comment: secret key\nAAAA\n", `{"plugins": {}}`, `{"ok": true}`, `["schema"]`, "name: CI\n", "\x00\x01",
			"import os\ncfg = {\"schema\": 1, \"name\": \"x\"}\n", "schema: 1\nname: x\nsteps: [a]\n", "schema: 1\nname: x\nsteps: [a]\nartifacts: [b]\nc: [\n",
			"# Notes\n\n```\nschema: 1\nname: x\n```\n"},
	}
	for owner, texts := range samples {
		for _, text := range texts {
			for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
				for kind := range samples {
					if kind == nil {
						continue
					}
					path := rig.Write(t, filepath.Join(t.TempDir(), "file"), saved)
					if err := kind.Check(path); (err == nil) != (kind == owner) {
						t.Errorf("%s over %q: %v", kind.name, saved, err)
					}
					if kind != owner && kind.Write(path, []byte("new")) != nil {
						wantContent(t, path, saved)
					} else if kind != owner {
						t.Errorf("%s replaced %q", kind.name, saved)
					}
				}
			}
		}
	}
}

func TestLinksOwnersAndPermissionsStay(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "real", "report.json"), filepath.Join(dir, "link")
	if err := errors.Join(os.Symlink("real/report.json", link), Report.Write(link, []byte(report)), os.Chmod(target, 0o660)); err != nil {
		t.Fatal(err)
	}
	_ = os.Chown(target, 65534, 65534) // Only root can.
	before, _ := os.Stat(target)
	if err := Report.Write(link, []byte("new")); err != nil {
		t.Fatal(err)
	}
	wantContent(t, target, "new")
	after, _ := os.Stat(target)
	if after.Mode() != 0o660 || after.Sys().(*syscall.Stat_t).Uid != before.Sys().(*syscall.Stat_t).Uid {
		t.Errorf("got %v, %+v", after.Mode(), after.Sys())
	}
}

func TestAFailureLeavesTheOldFile(t *testing.T) {
	path := rig.Write(t, filepath.Join(t.TempDir(), "report.json"), report)
	err := Report.WriteWith(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return syscall.ENOSPC
	})
	if files, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, syscall.ENOSPC) || len(files) != 1 {
		t.Errorf("got %v and %v", err, files)
	}
	wantContent(t, path, report)
}

func TestAnEmptyFileIsFilledForWhoeverHoldsIt(t *testing.T) {
	path := rig.Write(t, filepath.Join(t.TempDir(), "tmp.X"), "")
	held, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	err = SecretKey.Write(path, []byte("key"))
	got, _ := io.ReadAll(held)
	if info, _ := held.Stat(); err != nil || string(got) != "key" || info.Mode() != 0o600 {
		t.Errorf("got %q, %v, %v", got, info.Mode(), err)
	}
}
