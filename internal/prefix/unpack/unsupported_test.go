package unpack

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestSoundArchivesAreNotCalledDamaged(t *testing.T) {
	plain := rig.Write(t, filepath.Join(t.TempDir(), "a.tar"), string(pack(manifest.FormatTar, "d/", "d/file")))
	for _, c := range []struct {
		tool, command string
		format        manifest.Format
		want          string
	}{
		{"xz", `xz -T1 --x86 --lzma2 <"$0" >"$1"`, manifest.FormatTarXz, "xz's --x86 filter"},
		{"xz", `xz -T2 --delta --lzma2 <"$0" >"$1"`, manifest.FormatTarXz, "xz's --delta filter"},
		{"xz", `xz -T1 --lzma2=preset=0,dict=192MiB <"$0" >"$1"`, manifest.FormatTarXz, "dictionary larger than the limit of 128"},
		{"python3", `python3 -c 'import sys, zipfile as z; z.ZipFile(sys.argv[1], "w", z.ZIP_LZMA).writestr("a", "b")' "$1"`, manifest.FormatZip, "LZMA"},
	} {
		t.Run(c.want, func(t *testing.T) {
			rig.Tool(t, c.tool)
			archive := filepath.Join(t.TempDir(), "archive")
			rig.Run(t, "sh", "-c", c.command, plain, archive)
			_, err := Extract(t.Context(), archive, c.format, "archive", t.TempDir())
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "damaged") {
				t.Errorf("got %v", err)
			}
		})
	}
}
