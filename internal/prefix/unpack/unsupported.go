package unpack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"

	"github.com/clresolve/clresolve/manifest"
)

// unsupported is a sound archive that uses a feature, or passes a limit, which the decoders do not allow.
type unsupported struct {
	// what follows "… uses ", and instead follows "pack it again ".
	what, instead string
}

func (u unsupported) Error() string { return u.what }

// asUnsupported turns a decoder's refusal of a large window into an unsupported error, so that it is not reported as
// damage.
func asUnsupported(err error) (unsupported, bool) {
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return unsupported{fmt.Sprintf("a zstd window larger than the limit of %s", manifest.Size(maxZstdWindow())), "with a smaller --long, unless you can raise `ulimit -v`"}, true
	}
	if _, large := errors.AsType[*lzma.ErrDictSize](err); large {
		return unsupported{fmt.Sprintf("an xz dictionary larger than the limit of %s", manifest.Size(maxXZWindow)), "with one of xz's presets, -0 to -9"}, true
	}
	return errors.AsType[unsupported](err)
}

var xzFilters = map[byte]string{3: "delta", 4: "x86", 5: "powerpc", 6: "ia64", 7: "arm", 8: "armthumb", 9: "sparc", 10: "arm64", 11: "riscv"}

// checkXZFilter refuses a stream whose first block has a filter ahead of LZMA2. The decoder has none of them.
func checkXZFilter(archive *os.File) error {
	const streamHeader, sizeFlags = 12, 0xc0
	block := make([]byte, 32)
	if n, _ := archive.ReadAt(block, streamHeader); n < len(block) || block[0] == 0 || block[1]&3 == 0 {
		return nil
	}
	filters := block[2:]
	for sizes := block[1] & sizeFlags; sizes != 0; sizes &= sizes - 1 {
		_, n := binary.Uvarint(filters)
		filters = filters[max(n, 0):]
	}
	if name, known := xzFilters[filters[0]]; known {
		return unsupported{"xz's --" + name + " filter", "without that option"}
	}
	return nil
}

var zipMethods = map[uint16]string{9: "Deflate64", 14: "LZMA", 93: "Zstandard", 95: "XZ", 98: "PPMd"}

func unsupportedZipMethod(method uint16) error {
	name, known := zipMethods[method]
	if !known {
		name = fmt.Sprint("method ", method)
	}
	return unsupported{"zip's " + name + " compression", "with Deflate, zip's default"}
}
