package unpack

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"math/bits"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/clresolve/clresolve/internal/vmlimit"
)

// maxZstdWindow admits `zstd --long=31`, unless a limit on address space leaves no room for it.
func maxZstdWindow() uint64 { return uint64(min(2<<30, vmlimit.Room())) }

func openZstd(archive *os.File) (io.ReadCloser, error) {
	start := fittedZstdHeader(archive)
	stream := io.MultiReader(bytes.NewReader(start), io.NewSectionReader(archive, int64(len(start)), math.MaxInt64))
	decoder, err := zstd.NewReader(bufio.NewReaderSize(stream, chunkSize),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow()))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// fittedZstdHeader returns the first bytes of the file with a window no larger than the first frame can use, or nil
// to leave them. Reading from a pipe, zstd declares the whole of --long however little data comes.
func fittedZstdHeader(archive *os.File) []byte {
	const (
		windowByte, smallestWindowLog = 5, 10
		largestBlock, repeatedByte    = 128 << 10, 1
	)
	start := make([]byte, zstd.HeaderMaxSize)
	n, _ := archive.ReadAt(start, 0)
	var header zstd.Header
	if header.Decode(start[:n]) != nil || header.Skippable || header.SingleSegment {
		return nil
	}
	var block [3]byte
	for at, most := int64(header.HeaderSize), uint64(largestBlock); 2*most < header.WindowSize; most += largestBlock {
		if _, err := archive.ReadAt(block[:], at); err != nil {
			return nil
		}
		fields := int64(block[0]) | int64(block[1])<<8 | int64(block[2])<<16
		isLast, kind, size := fields&1 != 0, fields>>1&3, fields>>3
		if isLast {
			start[windowByte] = byte(bits.Len64(most)-smallestWindowLog) << 3
			return start[:windowByte+1]
		}
		if kind == repeatedByte {
			size = 1
		}
		at += int64(len(block)) + size
	}
	return nil
}
