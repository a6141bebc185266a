package textfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/textfile"
)

func TestValidFiles(t *testing.T) {
	long := strings.Repeat("é日\n", 10_000)
	for data, want := range map[string]string{
		"":                         "",
		"a":                        "a",
		"é\r\n":                    "é\r\n",
		"\ufeffé":                  "é",
		"\xff\xfe\xe9\x00\n\x00":   "é\n",
		"\xfe\xff\x00\xe9\x00\n":   "é\n",
		"\xff\xfe\x3d\xd8\x00\xde": "😀",
		"M\ufffdller":              "M\ufffdller",
		long:                       long,
	} {
		if text, err := textfile.Decode([]byte(data)); err != nil || string(text) != want {
			t.Errorf("Decode(%.20q) = %.20q, %v", data, text, err)
		}
		if text := textfile.DecodeLossy([]byte(data)); string(text) != want {
			t.Errorf("DecodeLossy(%.20q) = %.20q", data, text)
		}
	}
}

func TestInvalidBytes(t *testing.T) {
	for data, want := range map[string]textfile.EncodingError{
		"\xe9":                                 {Line: 1, Column: 1},
		"a\r\néM\xfcller\n\xfc":                {Line: 2, Column: 3},
		"\ufeffM\xfcller":                      {Line: 1, Column: 2},
		"\ufffd\ncut short \xe6\x97":           {Line: 2, Column: 11},
		strings.Repeat("é\n", 10_000) + "\xa9": {Line: 10_001, Column: 1},
	} {
		_, err := textfile.Decode([]byte(data))
		if got, ok := errors.AsType[*textfile.EncodingError](err); !ok || *got != want {
			t.Errorf("Decode(%.20q): got %#v, want %#v", data, err, want)
		}
		lossy := strings.ToValidUTF8(strings.TrimPrefix(data, "\ufeff"), "\ufffd")
		if text := textfile.DecodeLossy([]byte(data)); string(text) != lossy {
			t.Errorf("DecodeLossy(%.20q) = %.20q", data, text)
		}
	}
}
