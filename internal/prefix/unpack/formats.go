package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/clresolve/clresolve/manifest"
)

const (
	// maxWindow bounds a decoder's memory. It admits `xz -9` and `zstd --ultra -22`.
	maxWindow = 128 << 20
	// maxTrailer is how far to read past a tar's last entry in search of the compressor's checksum.
	maxTrailer = 4 << 20
)

// read gives each entry of the archive to w.
func read(archive *os.File, format manifest.Format, fileName string, w *writer) error {
	info, err := archive.Stat()
	if err != nil {
		return err
	}
	if format == manifest.FormatFile {
		if strings.Contains(fileName, "/") {
			return refuse(fileName, "is not a plain file name")
		}
		return w.add(entry{name: fileName, mode: 0o755, size: info.Size(), body: archive})
	}
	if err := checkFormat(archive, format, fileName); err != nil {
		return err
	}
	if format == manifest.FormatZip || format == manifest.FormatWheel {
		return readZip(archive, info.Size(), w)
	}

	var stream io.Reader = bufio.NewReaderSize(archive, chunkSize)
	switch format {
	case manifest.FormatTar:
		return readTar(stream, w)
	case manifest.FormatTarGz:
		stream, err = gzip.NewReader(stream)
	case manifest.FormatTarXz:
		if err = checkXZFilter(archive); err == nil {
			stream, err = xz.ReaderConfig{DictCap: maxWindow}.NewReader(stream)
		}
	case manifest.FormatTarZst:
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			defer decoder.Close()
		}
		stream = decoder
	default:
		return manifest.Errorf(manifest.CodeManifestInvalid, "%s has the unknown format %q", fileName, format)
	}
	if err != nil {
		return err
	}
	ahead := readAhead(w.ctx, stream)
	defer ahead.close()
	return readTar(ahead, w)
}

// checkFormat compares the start of the file with the format that the manifest gives it.
func checkFormat(archive *os.File, label manifest.Format, fileName string) error {
	start := make([]byte, 512)
	n, _ := archive.ReadAt(start, 0)
	var found manifest.Format
	switch start := string(start[:n]); {
	case n == 0:
		return errors.New("the file is empty")
	case n > 262 && start[257:262] == "ustar":
		found = manifest.FormatTar
	case strings.HasPrefix(start, "\x1f\x8b"):
		found = manifest.FormatTarGz
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"):
		found = manifest.FormatTarZst
	case strings.HasPrefix(start, "\xfd7zXZ\x00"):
		found = manifest.FormatTarXz
	case strings.HasPrefix(start, "PK\x03\x04"):
		found = manifest.FormatZip
	}
	if found == "" || found == label || found == manifest.FormatZip && label == manifest.FormatWheel {
		return nil
	}
	return manifest.Errorf(manifest.CodeArchiveUnsafe, "%s is labelled %s but is a %s archive", fileName, label, found).
		WithFix(fmt.Sprintf("rename the file, or write `format: %s` in the manifest", found))
}

func readTar(stream io.Reader, w *writer) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			break
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		// A sparse file's Size is its full length, holes included.
		e := entry{name: header.Name, mode: fs.FileMode(header.Mode & 0o777), size: header.Size, modified: header.ModTime, body: archive}
		switch header.Typeflag {
		case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		case tar.TypeDir:
			e.mode |= fs.ModeDir
		case tar.TypeSymlink:
			e.mode, e.target = fs.ModeSymlink, header.Linkname
		case tar.TypeLink:
			e.hardLink, e.target = true, header.Linkname
		case tar.TypeXGlobalHeader:
			e = entry{name: ".", mode: fs.ModeDir} // `git archive` writes one. It still counts as an entry.
		default:
			e.mode |= fs.ModeIrregular
		}
		if err := w.add(e); err != nil {
			return err
		}
	}
	// bsdtar pads a gzip stream with zeros, which look like a second stream with a bad header.
	if _, err := io.CopyN(io.Discard, stream, maxTrailer); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, gzip.ErrHeader) {
		return err
	}
	return nil
}

func readZip(file *os.File, size int64, w *writer) error {
	if declaredZipEntries(file, size) > uint64(w.maxEntries) {
		return w.tooMany()
	}
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	if len(archive.File) > w.maxEntries {
		return w.tooMany()
	}
	room := uint64(w.maxBytes)
	for _, member := range archive.File {
		if member.UncompressedSize64 > room {
			return w.tooLarge()
		}
		room -= member.UncompressedSize64
	}
	inflater, buffer := flate.NewReader(nil), bufio.NewReaderSize(nil, 64<<10)
	archive.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		buffer.Reset(r)
		_ = inflater.(flate.Resetter).Reset(buffer, nil) // It cannot fail.
		return inflater
	})
	for _, member := range archive.File {
		if err := readZipMember(member, w); err != nil {
			return err
		}
	}
	return nil
}

// declaredZipEntries reads the count in a zip64 end record, so that a vast directory need not be loaded to be refused.
func declaredZipEntries(file *os.File, size int64) uint64 {
	const countOffset = 32
	tail := make([]byte, min(size, 256))
	n, _ := file.ReadAt(tail, size-int64(len(tail)))
	if i := bytes.LastIndex(tail[:n], []byte("PK\x06\x06")); i >= 0 && i+countOffset+8 <= n {
		return binary.LittleEndian.Uint64(tail[i+countOffset:])
	}
	return 0
}

func readZipMember(member *zip.File, w *writer) error {
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return refuse(member.Name, "is encrypted")
	}
	body, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return unsupportedZipMethod(member.Method)
	} else if err != nil {
		return err
	}
	defer body.Close()
	e := entry{name: member.Name, mode: member.Mode(), size: int64(member.UncompressedSize64), modified: member.Modified, body: body}
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(body, maxPathLength+1))
		if err != nil {
			return err
		}
		e.target = string(target)
	}
	return w.add(e)
}
