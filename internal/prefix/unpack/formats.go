package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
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
	// maxXZWindow bounds the decoder's memory. It admits `xz -9`.
	maxXZWindow = 128 << 20
	// maxTrailer is how far to read past a tar's last entry in search of the compressor's checksum.
	maxTrailer = 4 << 20
	// zipBzip2 is the number of that method in a zip file.
	zipBzip2 = 12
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
	if info.Size() == 0 {
		return errors.New("the file is empty")
	}
	if err := checkFormat(archive, format, fileName); err != nil {
		return err
	}
	if format == manifest.FormatZip || format == manifest.FormatWheel {
		return readZip(archive, info.Size(), w)
	}
	stream, err := decompress(archive, format)
	if err != nil {
		return err
	}
	defer stream.Close()
	if format == manifest.FormatTar {
		return readTar(stream, w)
	}
	ahead := readAhead(w.ctx, stream)
	defer ahead.close()
	return readTar(ahead, w)
}

// decompress returns the tar stream in a file.
func decompress(archive *os.File, format manifest.Format) (io.ReadCloser, error) {
	stream := bufio.NewReaderSize(archive, chunkSize)
	switch format {
	case manifest.FormatTar:
		return io.NopCloser(stream), nil
	case manifest.FormatTarGz:
		return gzip.NewReader(stream)
	case manifest.FormatTarBz2:
		return io.NopCloser(bzip2.NewReader(stream)), nil
	case manifest.FormatTarZst:
		return openZstd(archive)
	case manifest.FormatTarXz:
		if err := checkXZFilter(archive); err != nil {
			return nil, err
		}
		decoder, err := xz.ReaderConfig{DictCap: maxXZWindow}.NewReader(stream)
		return io.NopCloser(decoder), err
	}
	return nil, manifest.Errorf(manifest.CodeManifestInvalid, "%q is no format of an archive", format)
}

// GNU tar's own types of entry: the label of `tar -V`, and a folder under `tar -g`.
const (
	typeVolumeLabel = 'V'
	typeDumpDir     = 'D'
)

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
		case tar.TypeDir, typeDumpDir:
			e.mode |= fs.ModeDir
		case tar.TypeSymlink:
			e.mode, e.target = fs.ModeSymlink, header.Linkname
		case tar.TypeLink:
			e.hardLink, e.target = true, header.Linkname
		case tar.TypeXGlobalHeader, typeVolumeLabel:
			e = entry{name: ".", mode: fs.ModeDir} // It describes the archive, and still counts as an entry.
		default:
			e.mode |= fs.ModeIrregular
		}
		if err := w.add(e); err != nil {
			return err
		}
	}
	if _, err := io.CopyN(io.Discard, stream, maxTrailer); err != nil && !errors.Is(err, io.EOF) && !isPadding(err) {
		return err
	}
	return nil
}

// isPadding recognises the zeros that bsdtar writes after a stream, which look like a second one with a bad header.
func isPadding(err error) bool {
	return errors.Is(err, gzip.ErrHeader) || errors.Is(err, zstd.ErrMagicMismatch) ||
		errors.Is(err, bzip2.StructuralError("bad magic value in continuation file"))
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
	archive.RegisterDecompressor(zipBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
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
	const encrypted, madeOnWindows = 1, 0
	if member.CreatorVersion>>8 == madeOnWindows {
		member.Name = strings.ReplaceAll(member.Name, `\`, "/") // Windows PowerShell's Compress-Archive writes these.
	}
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
