// Package textfile turns the bytes of a user's file into UTF-8 text with no byte-order mark.
// A file is UTF-8 or, if its byte-order mark says so, UTF-16.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadStart returns at most limit bytes from the start of a file. It refuses a pipe or a device, which may never answer.
func ReadStart(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not an ordinary file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// EncodingError locates the first byte of a file that is not UTF-8. Line and Column count from 1.
type EncodingError struct{ Line, Column int }

func (e *EncodingError) Error() string {
	return fmt.Sprintf("line %d is not UTF-8, and may be Latin-1 or a Windows code page; save the file as UTF-8", e.Line)
}

// Decode returns a file's text, or an *EncodingError. Use it for any text that may be stored or published.
func Decode(data []byte) ([]byte, error) {
	// The validator comes second because BOMOverride passes on unchecked whatever follows a UTF-8 mark.
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		lastLine := text[bytes.LastIndexByte(text, '\n')+1:]
		return nil, &EncodingError{Line: 1 + bytes.Count(text, []byte("\n")), Column: 1 + utf8.RuneCount(lastLine)}
	}
	return text, nil
}

// DecodeLossy returns a file's text with U+FFFD for each invalid byte. Use it where such a byte changes nothing that
// matters, as in pasted output, which mixes the encodings of drivers and of the console.
func DecodeLossy(data []byte) []byte {
	text, _, _ := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder()), data) // Neither fails.
	return text
}
