package unpack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

var archiveFormats = []manifest.Format{
	manifest.FormatTar, manifest.FormatTarGz, manifest.FormatTarZst, manifest.FormatTarXz, manifest.FormatZip, manifest.FormatWheel,
}

func needSymlinks(t *testing.T) {
	if systemRules().windows {
		t.Skip("links become copies on Windows")
	}
}

func TestEveryFormatKeepsLinksAndRunBits(t *testing.T) {
	needSymlinks(t)
	for _, format := range archiveFormats {
		dir, files, err := unpackBytes(t, systemRules(), format, pack(format,
			"./", "lib/libx.so -> libx.so.1", "lib/", "./lib/libx.so.1", "bin/run*", "bin/lib -> ../lib", "later -> not/yet", "doc/é x"))
		want := "bin/lib -> ../lib, bin/run*, doc/é x, later -> not/yet, lib/libx.so -> libx.so.1, lib/libx.so.1"
		if err != nil || listing(files) != want {
			t.Fatalf("%s: got %s, %v", format, listing(files), err)
		}
		if got := must(os.ReadFile(filepath.Join(dir, "bin/lib/libx.so"))); string(got) != "./lib/libx.so.1" {
			t.Errorf("%s: read %q through the links", format, got)
		}
		if mode := must(os.Stat(filepath.Join(dir, "lib"))).Mode(); mode&0o700 != 0o700 {
			t.Errorf("%s: a read-only folder stayed %v", format, mode)
		}
	}
}

func TestArchivesMadeByTar(t *testing.T) {
	needSymlinks(t)
	source := t.TempDir()
	large := make([]byte, chunkSize*chunkCount+17)
	must(rand.NewChaCha8([32]byte{}).Read(large[:chunkSize+1]))
	rig.Write(t, filepath.Join(source, "large"), string(large))
	must(0, os.Link(filepath.Join(source, "large"), filepath.Join(source, "same")))
	must(0, os.Symlink("large", filepath.Join(source, "link")))
	must(0, os.Truncate(rig.Write(t, filepath.Join(source, "sparse"), "x"), 1<<20))
	rig.Write(t, filepath.Join(source, "empty"), "")
	for format, tool := range map[manifest.Format]string{manifest.FormatTarGz: "gzip", manifest.FormatTarXz: "xz", manifest.FormatTarZst: "zstd"} {
		t.Run(tool, func(t *testing.T) {
			data := must(exec.Command(rig.Tool(t, "tar"), "-cSf-", "--use-compress-program", rig.Tool(t, tool), "-C", source, ".").Output())
			dir, files, err := unpackBytes(t, systemRules(), format, data)
			if err != nil || listing(files) != "empty, large, link -> large, same, sparse" || files[4].Size != 1<<20 {
				t.Fatalf("got %+v, %v", files, err)
			}
			if !bytes.Equal(must(os.ReadFile(filepath.Join(dir, "same"))), large) {
				t.Error("the content changed")
			}
			unpacked := must(os.Stat(filepath.Join(dir, "large")))
			if !os.SameFile(unpacked, must(os.Stat(filepath.Join(dir, "same")))) {
				t.Error("the hard link became a copy")
			}
			if unpacked.ModTime().Unix() != must(os.Stat(filepath.Join(source, "large"))).ModTime().Unix() {
				t.Error("the date changed")
			}
			_, _, err = unpackBytes(t, rules{maxBytes: int64(len(large)) + 1<<19, maxEntries: 10}, format, data)
			wantUnsafe(t, err, "unpacks to more than")
		})
	}
}

func TestSingleFile(t *testing.T) {
	_, files, err := unpackBytes(t, systemRules(), manifest.FormatFile, pack(manifest.FormatZip, "stays/packed"))
	if err != nil || listing(files) != "plugin*" {
		t.Fatalf("got %s, %v", listing(files), err)
	}
}

func TestUnsafeArchives(t *testing.T) {
	for entries, want := range map[string]string{
		"../x":                              "leave the folder",
		"a/../../x":                         "leave the folder",
		"/x":                                "absolute",
		`a\b`:                               "backslash",
		"C:/x":                              "drive letter",
		"\xff":                              "not UTF-8",
		strings.Repeat("n", 256):            "more than 255",
		". -> x":                            "not a file name",
		"l -> /x":                           "absolute",
		`l -> ..\x`:                         "backslash",
		"l -> ..":                           "leaves the folder",
		"l -> ../out/x":                     "leaves the folder",
		"l -> absent/../../x":               "leaves the folder",
		"d/up -> .., l -> d/up/..":          "leaves the folder",
		"a -> ., b -> a/a, l -> b/../x":     "leaves the folder",
		"d/up -> .., l -> D/UP/..":          "spells",
		"a -> b, b -> a":                    "circle",
		"l -> d, d/, l/x":                   "refused",
		"x, ./x":                            "twice",
		"x, x -> y":                         "twice",
		"Readme, README":                    "collides",
		"Lib/a, lib/b":                      "collides",
		"caf\u00e9, cafe\u0301":             "collides",
		"\u00c9, e\u0301":                   "collides",
		"x, x/y":                            "both a file and a folder",
		"pipe|":                             "special file",
		"tty#":                              "special file",
		"h => ../archive":                   "not an earlier file",
		"d/, h => d":                        "not an earlier file",
		"a/b/l -> ../../x, x, top => a/b/l": "refused",
	} {
		t.Run(want, func(t *testing.T) {
			lines := strings.Split(entries, ", ")
			for _, format := range []manifest.Format{manifest.FormatTar, manifest.FormatZip} {
				if format == manifest.FormatZip && strings.Contains(entries, "=>") {
					continue
				}
				for range 2 {
					_, _, err := unpackBytes(t, systemRules(), format, pack(format, lines...))
					wantUnsafe(t, err, want)
					slices.Reverse(lines)
				}
			}
		})
	}
}

func TestWindowsRules(t *testing.T) {
	windows := systemRules()
	windows.windows = true
	for _, name := range []string{"nul", "lib/Aux.h", "COM1", "lpt².txt", "con .txt", "dot.", "space ", "ab:stream", "what?"} {
		_, _, err := unpackBytes(t, windows, manifest.FormatTar, pack(manifest.FormatTar, name))
		wantUnsafe(t, err, "Windows")
	}
	dir, files, err := unpackBytes(t, windows, manifest.FormatTar, pack(manifest.FormatTar,
		"lib64 -> lib", "lib/x.dll -> x1.dll", "lib/x1.dll", "gone -> nothing", "com10", "console"))
	if want := "com10, console, lib/x.dll, lib/x1.dll, lib64/x.dll, lib64/x1.dll"; err != nil || listing(files) != want {
		t.Fatalf("got %s, %v", listing(files), err)
	}
	if got := must(os.ReadFile(filepath.Join(dir, "lib64/x.dll"))); string(got) != "lib/x1.dll" {
		t.Errorf("the copy holds %q", got)
	}
	_, _, err = unpackBytes(t, windows, manifest.FormatTar, pack(manifest.FormatTar, "d/self -> ."))
	wantUnsafe(t, err, "folder that holds it")
}

func TestLimits(t *testing.T) {
	small := rules{maxBytes: 6, maxEntries: 3}
	for _, format := range []manifest.Format{manifest.FormatTar, manifest.FormatZip} {
		if _, _, err := unpackBytes(t, small, format, pack(format, "aa", "bb", "cc")); err != nil {
			t.Errorf("exactly at the limits: %v", err)
		}
		for entries, want := range map[string]string{"a,b,c,d": "3 entries", "a/b/c/d/": "3 entries", "a/,a/,a/,a/": "3 entries", "aaa,bbbb": "6 bytes"} {
			_, _, err := unpackBytes(t, small, format, pack(format, strings.Split(entries, ",")...))
			wantUnsafe(t, err, want)
		}
	}
}

// These archives hold only the claim, so any other error means that the reader went on to look for the data.
func TestDeclaredSizesAreRefusedAtOnce(t *testing.T) {
	var tarred, zipped bytes.Buffer
	must(0, tar.NewWriter(&tarred).WriteHeader(&tar.Header{Name: "vast", Size: 16<<30 + 1}))
	_, _, err := unpackBytes(t, systemRules(), manifest.FormatTar, tarred.Bytes())
	wantUnsafe(t, err, "limit of 16 GiB")

	archive := zip.NewWriter(&zipped)
	must(archive.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: 9 << 30}))
	must(archive.CreateRaw(&zip.FileHeader{Name: "b", UncompressedSize64: 9 << 30}))
	must(0, archive.Close())
	_, _, err = unpackBytes(t, systemRules(), manifest.FormatZip, zipped.Bytes())
	wantUnsafe(t, err, "limit of 16 GiB")

	zip64End := binary.LittleEndian.AppendUint64(append([]byte("PK\x06\x06"), make([]byte, 28)...), 1_000_001)
	_, _, err = unpackBytes(t, systemRules(), manifest.FormatZip, zip64End)
	wantUnsafe(t, err, "limit of 1000000 entries")

	eightGiBWindow := []byte("\x28\xb5\x2f\xfd\x00\xb8\x00\x00\x00")
	_, _, err = unpackBytes(t, systemRules(), manifest.FormatTarZst, eightGiBWindow)
	wantUnsafe(t, err, "window larger than the limit")
}

func TestDamagedAndMislabelled(t *testing.T) {
	for _, format := range archiveFormats {
		whole := pack(format, "one", "two")
		for _, data := range [][]byte{nil, whole[:min(len(whole)/2, 514)], []byte("<html>Please sign in</html>")} {
			_, _, err := unpackBytes(t, systemRules(), format, data)
			wantUnsafe(t, err, "damaged")
		}
	}
	gzipped := pack(manifest.FormatTarGz, "one")
	_, _, err := unpackBytes(t, systemRules(), manifest.FormatZip, gzipped)
	wantUnsafe(t, err, "labelled zip but is a tar.gz")
	if _, _, err := unpackBytes(t, systemRules(), manifest.FormatTarGz, slices.Concat(gzipped, make([]byte, 512))); err != nil {
		t.Errorf("padded with zeros: %v", err)
	}
	gzipped[len(gzipped)-6] ^= 1
	_, _, err = unpackBytes(t, systemRules(), manifest.FormatTarGz, gzipped)
	wantUnsafe(t, err, "checksum")
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	archive := rig.Write(t, filepath.Join(t.TempDir(), "a"), string(pack(manifest.FormatTarGz, "one")))
	if _, err := Extract(ctx, archive, manifest.FormatTarGz, "a", t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

// Random tangles of links, judged by os.Root in unpackBytes.
func TestNoTangleOfLinksEscapes(t *testing.T) {
	needSymlinks(t)
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	pathOf := func(words ...string) string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = words[random.IntN(len(words))]
		}
		return strings.Join(parts, "/")
	}
	for range 200 {
		var lines []string
		for _, name := range []string{"a", "d/b", "d/d/c"} {
			lines = append(lines, name+" -> "+pathOf("a", "b", "c", "d", "..", "..", "."))
		}
		if _, _, err := unpackBytes(t, systemRules(), manifest.FormatTar, pack(manifest.FormatTar, lines...)); err == nil {
			accepted++
		}
	}
	if accepted < 20 || accepted > 180 {
		t.Errorf("%d of 200 were accepted, so one side was hardly tried", accepted)
	}
}

func FuzzExtract(f *testing.F) {
	for i, format := range archiveFormats {
		f.Add(uint8(i), false, pack(format, "d/", "d/file", "run*", "l -> d/file"))
		f.Add(uint8(i), true, pack(format, "d/up -> ..", "l -> d/up/..", "nul"))
	}
	f.Add(uint8(0), true, pack(manifest.FormatTar, "d/a", "b => d/a", "e -> d"))
	f.Fuzz(func(t *testing.T, format uint8, windows bool, data []byte) {
		limits := rules{maxBytes: 1 << 20, maxEntries: 100, windows: windows || systemRules().windows}
		_, _, _ = unpackBytes(t, limits, archiveFormats[int(format)%len(archiveFormats)], data)
	})
}
