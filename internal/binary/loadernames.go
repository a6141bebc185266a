package binary

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
)

// IsLoaderFile reports whether a file's name is that of an OpenCL loader, or of a wheel's renamed copy of one.
func IsLoaderFile(name string) bool {
	name = strings.ToLower(name)
	return isLoaderName(name) && (strings.Contains(name, ".so") || strings.HasSuffix(name, ".dll"))
}

// spelling is how a program holds a loader's name, in lower case and split where "opencl" starts.
type spelling struct{ before, after, name string }

// spellingsFor returns those of the system that a program's first byte shows. Go and Rust end a string with no NUL,
// so a longer spelling comes before its prefix. Windows programs often hold a name in UTF-16.
func spellingsFor(first byte) []spelling {
	switch first {
	case '\x7f':
		return []spelling{{"lib", "opencl.so.1", "libOpenCL.so.1"}, {"lib", "opencl.so", "libOpenCL.so"}}
	case 'M':
		return []spelling{{"", "opencl.dll", "OpenCL.dll"}, {"", "o\x00p\x00e\x00n\x00c\x00l\x00.\x00d\x00l\x00l\x00", "OpenCL.dll"}}
	}
	return []spelling{{"", "opencl.framework", "OpenCL.framework"}, {"lib", "opencl.", "libOpenCL.dylib"}}
}

// LoadersNamed returns, sorted, the OpenCL loaders that a program names, as it must in order to link one or to open
// one at run time. It reads the whole program. For any other kind of file it returns nil.
func LoadersNamed(file io.Reader) (names []string) {
	const window, margin = 256 << 10, 32 // No spelling is longer than the margin.
	reader := bufio.NewReader(file)
	start, _ := reader.Peek(4)
	if !startsAsProgram(start) {
		return nil
	}
	reader = bufio.NewReaderSize(reader, window) // Most files of a wheel are no programs, and need no more read.
	spellings, lower := spellingsFor(start[0]), make([]byte, window)
	for from := 0; ; from = margin {
		chunk, err := reader.Peek(window)
		text, to := lower[:len(chunk)], len(chunk)
		if err == nil {
			to -= margin
		}
		for i, c := range chunk {
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			text[i] = c
		}
		for at := from; at < to; at++ {
			if text[at] == 'o' {
				names = appendNew(names, loaderAt(spellings, text, at))
			}
		}
		if err != nil {
			slices.Sort(names)
			return names
		}
		_, _ = reader.Discard(to - margin) // That much is buffered.
	}
}

// loaderAt returns the loader whose name has its "opencl" at an offset in lower-case text, or "".
func loaderAt(spellings []spelling, text []byte, at int) string {
	for _, s := range spellings {
		if bytes.HasPrefix(text[at:], []byte(s.after)) && bytes.HasSuffix(text[:at], []byte(s.before)) {
			return s.name
		}
	}
	return ""
}

// LoadersNamedIn returns the names of OpenCL loaders that appear in the file at path.
func LoadersNamedIn(path string) []string {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	return LoadersNamed(file)
}
