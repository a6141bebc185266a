package download

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/clresolve/clresolve/internal/source/locate"
)

var errNotRegular = errors.New("it is not an ordinary file")

// openRegular opens a local file, which may lie in a one-file mirror.
// Opening a FIFO would wait for ever, and a device may have no end.
func openRegular(path string) (io.ReadCloser, fs.FileInfo, error) {
	if archive, member, ok := locate.SplitZipMirror(path); ok {
		return openMember(archive, member)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, errNotRegular
	}
	file, err := os.Open(path)
	return file, info, err
}

func openMember(path, name string) (io.ReadCloser, fs.FileInfo, error) {
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return nil, nil, fmt.Errorf("the mirror is cut short, or is no zip file: %w", err)
	} else if err != nil {
		return nil, nil, err
	}
	info, err := fs.Stat(archive, name)
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	var member fs.File
	if err == nil {
		member, err = archive.Open(name)
	}
	if err != nil {
		_ = archive.Close()
		return nil, nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{member, archive}, info, nil
}

// isBundled reports whether a blob is part of a bundle: in a one-file mirror, or a conda package on this disk.
// A driver's packages are large, so a lasting copy in the cache would only waste the user's space.
func isBundled(blob Blob) bool {
	location := blob.Locations[0]
	if locate.IsRemote(location) {
		return false
	}
	_, _, packed := locate.SplitZipMirror(location)
	return packed || strings.HasSuffix(location, ".conda") || strings.HasSuffix(location, ".tar.bz2")
}
