package unpack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/clresolve/clresolve/internal/prefix/checksum"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// headerOf reads "folder/", "link -> target", "hard => target", "fifo|", "device#", "program*" or "file".
// A file holds its own name.
func headerOf(line string) *tar.Header {
	if name, target, ok := strings.Cut(line, " -> "); ok {
		return &tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink, Mode: 0o777}
	}
	if name, target, ok := strings.Cut(line, " => "); ok {
		return &tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeLink}
	}
	switch name := line[:len(line)-1]; line[len(line)-1] {
	case '/':
		return &tar.Header{Name: line, Typeflag: tar.TypeDir, Mode: 0o555}
	case '|':
		return &tar.Header{Name: name, Typeflag: tar.TypeFifo}
	case '#':
		return &tar.Header{Name: name, Typeflag: tar.TypeChar}
	case '*':
		return &tar.Header{Name: name, Typeflag: tar.TypeReg, Mode: 0o6755, Size: int64(len(name))}
	}
	return &tar.Header{Name: line, Typeflag: tar.TypeReg, Mode: 0o444, Size: int64(len(line))}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pack(format manifest.Format, lines ...string) []byte {
	var out bytes.Buffer
	if format == manifest.FormatZip || format == manifest.FormatWheel {
		archive := zip.NewWriter(&out)
		for _, line := range lines {
			h := headerOf(line)
			member := &zip.FileHeader{Name: h.Name, Method: zip.Deflate}
			member.SetMode(h.FileInfo().Mode())
			must(io.WriteString(must(archive.CreateHeader(member)), h.Name[:h.Size]+h.Linkname))
		}
		must(0, archive.Close())
		return out.Bytes()
	}
	archive := tar.NewWriter(&out)
	for _, line := range lines {
		h := headerOf(line)
		must(0, archive.WriteHeader(h))
		must(io.WriteString(archive, h.Name[:h.Size]))
	}
	must(0, archive.Close())
	return compress(format, out.Bytes())
}

func compress(format manifest.Format, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch format {
	case manifest.FormatTarGz:
		w = gzip.NewWriter(&out)
	case manifest.FormatTarZst:
		w = must(zstd.NewWriter(&out))
	case manifest.FormatTarXz:
		w = must(xz.NewWriter(&out))
	default:
		return data
	}
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

// unpackBytes extracts an archive, and checks what must hold for any input: nothing appears beside the folder,
// a failure has a code, and the list agrees with the disk.
func unpackBytes(t *testing.T, r rules, format manifest.Format, data []byte) (dir string, files []File, err error) {
	t.Helper()
	outer := must(filepath.EvalSymlinks(t.TempDir()))
	dir = filepath.Join(outer, "out")
	files, err = r.extract(t.Context(), rig.Write(t, filepath.Join(outer, "archive"), string(data)), format, "plugin", dir)
	if beside := must(os.ReadDir(outer)); len(beside) != 2 {
		t.Fatalf("written outside the folder: %v", beside)
	}
	if err != nil {
		if !errors.As(err, new(*manifest.Error)) {
			t.Fatalf("no code: %v", err)
		}
		return dir, nil, err
	}
	root := must(os.OpenRoot(dir))
	defer root.Close()
	for _, file := range files {
		if file.Link != "" {
			if _, err := root.Stat(file.Path); err != nil && strings.Contains(err.Error(), "escapes") {
				t.Fatalf("%s: %v", file.Path, err)
			}
			if got := must(root.Readlink(file.Path)); got != file.Link {
				t.Fatalf("%+v points at %s", file, got)
			}
			continue
		}
		content, mode := must(root.ReadFile(file.Path)), must(root.Lstat(file.Path)).Mode()
		var sum checksum.Sum
		must(sum.Write(content))
		if sum.String() != file.Checksum || int64(len(content)) != file.Size || mode&^fs.ModePerm != 0 ||
			!systemRules().windows && file.Executable != (mode&0o100 != 0) {
			t.Fatalf("%+v is on disk with mode %v and %d bytes", file, mode, len(content))
		}
	}
	return dir, files, nil
}

func wantUnsafe(t *testing.T, err error, text string) {
	t.Helper()
	const code = manifest.CodeArchiveUnsafe
	if failure, ok := errors.AsType[*manifest.Error](err); !ok || failure.Code() != code || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

func listing(files []File) string {
	var lines []string
	for _, file := range files {
		switch {
		case file.Link != "":
			lines = append(lines, file.Path+" -> "+file.Link)
		case file.Executable:
			lines = append(lines, file.Path+"*")
		default:
			lines = append(lines, file.Path)
		}
	}
	return strings.Join(lines, ", ")
}
