package unpack

import (
	"archive/tar"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/manifest"
)

// packing is a way of packing files, known by the bytes at an offset. Its format is "" if it is not unpacked.
type packing struct {
	name   string
	offset int
	magic  string
	format manifest.Format
}

var packings = []packing{
	{"gzip", 0, "\x1f\x8b\x08", manifest.FormatTarGz},
	{"zstd", 0, "\x28\xb5\x2f\xfd", manifest.FormatTarZst},
	{"zstd", 0, "\x50\x2a\x4d\x18", manifest.FormatTarZst}, // pzstd starts with a frame to skip.
	{"xz", 0, "\xfd7zXZ\x00", manifest.FormatTarXz},
	{"bzip2", 4, "1AY&SY", manifest.FormatTarBz2},
	{"zip", 0, "PK\x03\x04", manifest.FormatZip},
	{"split zip", 0, "PK\x07\x08", ""},
	{"7z", 0, "7z\xbc\xaf\x27\x1c", ""},
	{"rar", 0, "Rar!\x1a\x07", ""},
	{"lz4", 0, "\x04\x22\x4d\x18", ""},
	{"lz4", 0, "\x02\x21\x4c\x18", ""}, // The legacy format.
	{"lzip", 0, "LZIP\x01", ""},
	{"lzop", 0, "\x89LZO\x00", ""},
	{"compress", 0, "\x1f\x9d\x90", ""},
	{"cab", 0, "MSCF\x00\x00\x00\x00", ""},
	{"cpio", 0, "07070100", ""},
	{"cpio", 0, "07070700", ""},
	{"cpio", 0, "07070200", ""},
	{"wim", 0, "MSWIM\x00\x00\x00", ""},
	{"squashfs", 0, "hsqs", ""},
	{"lrzip", 0, "LRZI\x00", ""},
	{"bzip3", 0, "BZ3v1", ""},
	{"zpaq", 0, "7kSt\xa0\x31\x83\xd3", ""},
	{"snappy", 0, "\xff\x06\x00\x00sNaPpY", ""},
	{"deb", 0, "!<arch>\ndebian-binary", ""},
	{"rpm", 0, "\xed\xab\xee\xdb", ""},
	{"xar", 0, "xar!\x00", ""},
}

// packingsBySuffix are the packings that their first bytes do not always show, or show as something else.
var packingsBySuffix = map[string]string{".conda": "conda", ".lzma": "lzma", ".cpio": "cpio", ".br": "brotli", ".dmg": "dmg", ".iso": "iso"}

// archiveName matches the end of a name that says "archive", for a file whose first bytes are not known.
var archiveName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.(tar(\.\w+)+|t(lz4?|zo|az|br|z)|lz[4oh]?|lha|7z(\.\d+)?|zip\.\d+|rar|wim|arj|cab)$`)
})

// isLZMA goes by the usual properties and a dictionary size that xz would write, as the format has no magic number.
func isLZMA(start []byte) bool {
	const headerSize, usualProperties, smallestDictionary = 13, 0x5d, 4 << 10
	if len(start) <= headerSize || start[0] != usualProperties || start[headerSize] != 0 {
		return false
	}
	size := binary.LittleEndian.Uint32(start[1:])
	significant := size >> bits.TrailingZeros32(size)
	return size >= smallestDictionary && (significant == 1 || significant == 3)
}

// zipDocuments are the suffixes of zip files that programs read as they are.
var zipDocuments = strings.Fields(`.jar .war .aar .apk .egg .pyz .pex .nupkg .vsix .xpi .oxt .mltbx .fmu
	.npz .pt .pth .ckpt .keras .model .mar .qgz .kmz .3mf .ora .kra .docx .xlsx .pptx .odt .ods .odp .epub`)

// identify returns the packing that a file's first bytes show, or the zero one.
func identify(file *os.File) packing {
	start := make([]byte, 512)
	n, _ := file.ReadAt(start, 0)
	if n > 262 && string(start[257:262]) == "ustar" {
		return packing{name: "tar", format: manifest.FormatTar}
	}
	for _, p := range packings {
		if strings.HasPrefix(string(start[min(p.offset, n):n]), p.magic) {
			return p
		}
	}
	if isTar(io.NewSectionReader(file, 0, int64(n))) { // The oldest format and a volume label have only a checksum.
		return packing{name: "tar", format: manifest.FormatTar}
	}
	if isLZMA(start[:n]) {
		return packing{name: "lzma"}
	}
	return packing{}
}

func isTar(stream io.Reader) bool {
	_, err := tar.NewReader(stream).Next()
	return err == nil || errors.Is(err, tar.ErrInsecurePath)
}

// Detect returns the format of a file whose name and manifest state none: FormatFile, unless it is an archive.
// An archive that cannot be unpacked is an error that names its kind.
func Detect(file, fileName string) (manifest.Format, error) {
	archive, err := os.Open(file)
	if err != nil {
		return "", unreadable(fileName, err)
	}
	defer archive.Close()
	found, suffix := identify(archive), strings.ToLower(path.Ext(fileName))
	if name := packingsBySuffix[suffix]; name != "" {
		found = packing{name: name}
	} else if found.name == "" {
		found.name = archiveName().FindString(strings.ToLower(fileName))
	}
	switch found.format {
	case manifest.FormatZip:
		if slices.Contains(zipDocuments, suffix) {
			return manifest.FormatFile, nil
		}
		return found.format, nil
	case "":
		if found.name == "" {
			return manifest.FormatFile, nil
		}
		return "", notUnpacked(fileName, found.name+" archive")
	}
	stream, err := decompress(archive, found.format)
	if err == nil {
		defer stream.Close()
		if !isTar(stream) {
			return "", notUnpacked(fileName, found.name+" file with no tar archive in it")
		}
	}
	return found.format, nil // Unpacking it explains any error.
}

func notUnpacked(fileName, what string) error {
	return manifest.Errorf(manifest.CodeArchiveUnsafe, "%s is a %s, which clresolve does not unpack", fileName, what).
		WithFix("its author must pack it as .tar.gz, .tar.zst, .tar.xz, .tar.bz2 or .zip, or write `format: file` to have it installed as it is")
}

// Artifact unpacks an artifact's file. It refuses an archive that would be installed as a single file only because its
// URL has no suffix that tells its format.
func Artifact(ctx context.Context, file string, a *manifest.Artifact, dir string) ([]File, error) {
	if a.Format == "" && a.Packing() == manifest.FormatFile {
		found, err := Detect(file, a.FileName())
		if err != nil {
			return nil, err
		}
		if found != manifest.FormatFile {
			return nil, manifest.Errorf(manifest.CodeArchiveUnsafe, "%s is a %s archive, which neither its name nor its manifest says", a.FileName(), found).
				WithFix(fmt.Sprintf("its author must write `format: %s` in the manifest, or `format: file` to have it installed as it is", found))
		}
	}
	return Extract(ctx, file, a.Packing(), a.FileName(), dir)
}

// checkFormat compares the start of the file with the format that the manifest gives it.
func checkFormat(archive *os.File, label manifest.Format, fileName string) error {
	switch found := identify(archive); {
	case found.name == "", found.format == label, found.format == manifest.FormatZip && label == manifest.FormatWheel:
		return nil
	case found.format == "":
		return notUnpacked(fileName, found.name+" archive")
	default:
		return manifest.Errorf(manifest.CodeArchiveUnsafe, "%s is labelled %s but is a %s archive", fileName, label, found.format).
			WithFix(fmt.Sprintf("rename the file, or write `format: %s` in the manifest", found.format))
	}
}
