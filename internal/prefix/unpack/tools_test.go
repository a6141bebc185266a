//go:build linux

package unpack

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// packWith runs a command in a small build's folder, and returns the file that it writes to $0.
func packWith(t *testing.T, tools, command, name string) string {
	for tool := range strings.FieldsSeq(tools) {
		rig.Tool(t, tool)
	}
	dir, archive := t.TempDir(), filepath.Join(t.TempDir(), name)
	rig.Write(t, filepath.Join(dir, "lib", "deep", "a.so.1"), strings.Repeat("library ", 50_000))
	must(0, os.Chmod(rig.Write(t, filepath.Join(dir, "bin", "tool"), "tool"), 0o755))
	must(0, os.Symlink("deep/a.so.1", filepath.Join(dir, "lib", "a.so")))
	rig.Run(t, "sh", "-ec", `cd "$1"; `+command, archive, dir)
	return archive
}

func TestWhatOrdinaryToolsMake(t *testing.T) {
	const python = `python3 -c 'import sys, tarfile, zipfile; `
	for _, c := range []struct{ tools, suffix, command string }{
		{"tar", "tar", `find . | tar -cf "$0" -T -`},
		{"tar", "tar", `find . | tar --hard-dereference -cf "$0" -T -`},
		{"tar", "tar.gz", `tar -V "release 1/0" -czf "$0" .`},
		{"tar", "tar", `tar -V label -cf "$0" .`},
		{"tar", "tar", `tar -V label --format=posix -cf "$0" .`},
		{"tar", "tar", `tar --format=v7 -cf "$0" .`},
		{"tar", "tar", `tar -g "$0.snar" -cf "$0" .`},
		{"tar", "tar", `tar -cf "$0" bin; tar -rf "$0" bin lib`},
		{"tar bzip2", "tar.bz2", `tar -cjf "$0" .`},
		{"tar xz", "txz", `tar -c . | xz -T2 --block-size=64KiB >"$0"`},
		{"tar zstd", "tar.zst", `tar -c . | zstd --long >"$0"`},
		{"tar zstd", "tar.zst", `tar -c . | zstd --long=31 >"$0"`},
		{"tar pzstd", "tar.zst", `tar -c . | pzstd -p2 >"$0"`},
		{"tar pigz", "tgz", `tar -c . | pigz -i >"$0"`},
		{"bsdtar", "tar", `find . | bsdtar -cf "$0" -T -`},
		{"bsdtar", "tar.gz", `bsdtar -czf - . | cat >"$0"`},
		{"bsdtar", "tbz2", `bsdtar -cjf - . | cat >"$0"`},
		{"bsdtar", "tar.xz", `bsdtar -cJf - . | cat >"$0"`},
		{"bsdtar", "tar.zst", `bsdtar --zstd -cf - . | cat >"$0"`},
		{"bsdtar", "zip", `bsdtar --format zip -cf - . | cat >"$0"`},
		{"zip", "zip", `zip -qry "$0" .`},
		{"zip", "zip", `zip -qry -fz -Z bzip2 "$0" .`},
		{"7z", "zip", `7z a -snl "$0" .`},
		{"7z", "tar", `7z a -snl "$0" .`},
		{"python3", "tar.bz2", python + `t = tarfile.open(sys.argv[1], "w:bz2"); t.add("."); t.add("lib"); t.close()' "$0"`},
		{"git", "tar.gz", `git init -q; git add .; git archive -o "$0" $(git -c user.name=a -c user.email=a@example.org commit-tree -m a $(git write-tree))`},
		{"git", "zip", `git init -q; git add .; git archive -o "$0" $(git write-tree)`},
	} {
		t.Run(c.command, func(t *testing.T) {
			archive := packWith(t, c.tools, c.command, "build."+c.suffix)
			a := &manifest.Artifact{URL: filepath.Base(archive)}
			files, err := Artifact(t.Context(), archive, a, t.TempDir())
			if got := listing(files); err != nil || got != "bin/tool*, lib/a.so -> deep/a.so.1, lib/deep/a.so.1" {
				t.Errorf("got %q, %v", got, err)
			}
			_, err = Artifact(t.Context(), archive, &manifest.Artifact{URL: "download"}, t.TempDir())
			wantUnsafe(t, err, "is a "+string(a.Packing())+" archive")
		})
	}
}

func TestOtherArchivesAreRefusedByName(t *testing.T) {
	for want, c := range map[string]struct{ tools, command string }{
		"7z archive":      {"7z", `7z a -t7z "$0" .`},
		"lzma archive":    {"tar xz", `tar -c . | xz --format=lzma >"$0"`},
		"lz4 archive":     {"bsdtar", `bsdtar --lz4 -cf "$0" .`},
		"a lzma archive":  {"tar xz", `tar -c . | xz --format=lzma -0 >"$0"`},
		"a lz4 archive":   {"tar lz4", `tar -c . | lz4 -l >"$0"`},
		"wim archive":     {"7z", `7z a -twim "$0" .`},
		"lzip archive":    {"bsdtar", `bsdtar --lzip -cf "$0" .`},
		"cpio archive":    {"bsdtar", `bsdtar --format newc -cf "$0" .`},
		"with no tar":     {"gzip", `gzip <bin/tool >"$0"`},
		"twice, with dif": {"tar", `tar -cf "$0" bin; printf TOOL >bin/tool; tar -rf "$0" bin`},
	} {
		t.Run(want, func(t *testing.T) {
			archive, a := packWith(t, c.tools, c.command, "build.bin"), &manifest.Artifact{URL: "build.bin"}
			if strings.HasPrefix(want, "twice") {
				a.Format = manifest.FormatTar
			}
			_, err := Artifact(t.Context(), archive, a, t.TempDir())
			wantUnsafe(t, err, want)
			a.Format = manifest.FormatFile
			if got := listing(must(Artifact(t.Context(), archive, a, t.TempDir()))); got != "build.bin*" {
				t.Errorf("with format: file, got %s", got)
			}
		})
	}
}

func TestANameAloneShowsAnArchive(t *testing.T) {
	file := rig.Write(t, filepath.Join(t.TempDir(), "file"), "packed in some new way")
	for name, want := range map[string]string{"a.tar.new": ".tar.new", "A.TAR.GZ.001": ".tar.gz.001", "a-1.0.tlz": ".tlz", "a.wim": ".wim"} {
		_, err := Artifact(t.Context(), file, &manifest.Artifact{URL: name}, t.TempDir())
		wantUnsafe(t, err, "is a "+want+" archive")
	}
	if got := must(Detect(file, "guitar.cl")); got != manifest.FormatFile {
		t.Errorf("got %s", got)
	}
}

func TestAJarIsOneFile(t *testing.T) {
	jar := rig.Write(t, filepath.Join(t.TempDir(), "file"), string(pack(manifest.FormatZip, "Main.class")))
	if got := listing(must(Artifact(t.Context(), jar, &manifest.Artifact{URL: "clij.jar"}, t.TempDir()))); got != "clij.jar*" {
		t.Error(got)
	}
}

func TestBackslashesInAZipFromWindows(t *testing.T) {
	zipOf := func(names ...string) []byte {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		for _, name := range names {
			must(archive.Create(name))
		}
		must(0, archive.Close())
		return packed.Bytes()
	}
	_, files, err := unpackBytes(t, systemRules(), manifest.FormatZip, zipOf(`bin\`, `bin\tool.exe`))
	if got := listing(files); err != nil || got != "bin/tool.exe" {
		t.Errorf("got %q, %v", got, err)
	}
	_, _, err = unpackBytes(t, systemRules(), manifest.FormatZip, zipOf(`..\x`))
	wantUnsafe(t, err, "leave the folder")
}
