package binary

import (
	"debug/elf"
	"io"
	"math/bits"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// NewestGlibCXX returns the newest GLIBCXX symbol version that a libstdc++ defines, such as 3.4.30,
// or "" if that cannot be read.
func NewestGlibCXX(library string) string {
	// Every probe asks this, so it leaves the library's thousands of symbols unread.
	file, err := elf.Open(library)
	if err != nil {
		return ""
	}
	defer file.Close()
	definitions, _ := file.DynamicVersions() // A library without any has no such version.
	var newest Floor
	for _, definition := range definitions {
		if version, ok := strings.CutPrefix(definition.Name, "GLIBCXX_3."); ok {
			newest.raise("3."+version, definition.Name)
		}
	}
	return newest.Version
}

// glibCXXOfABI gives the GLIBCXX version of the GCC release that brought each CXXABI version.
var glibCXXOfABI = map[string]string{
	"1.3.6": "3.4.17", "1.3.7": "3.4.18", "1.3.8": "3.4.20", "1.3.9": "3.4.21", "1.3.10": "3.4.22",
	"1.3.11": "3.4.23", "1.3.12": "3.4.26", "1.3.13": "3.4.29", "1.3.14": "3.4.31", "1.3.15": "3.4.33",
}

// Libstdcxx returns the oldest libstdc++ that meets both GlibCXX and CXXABI, as a GLIBCXX version.
func (info *Info) Libstdcxx() Floor {
	floor := info.GlibCXX
	if version := glibCXXOfABI[info.CXXABI.Version]; version != "" {
		floor.raise(version, info.CXXABI.Symbol)
	}
	return floor
}

// neededCPU returns the x86-64 level that the linker recorded in a program, which glibc checks at load time. It returns
// "" for the baseline level.
func neededCPU(f *elf.File) manifest.CPULevel {
	const (
		noteHeader     = 16 // Three words and "GNU\0".
		propertyHeader = 8
		isaNeeded      = 0xc0008002 // GNU_PROPERTY_X86_ISA_1_NEEDED, with a bit for each level.
		longestNote    = 4096
	)
	section := f.Section(".note.gnu.property")
	if section == nil || f.Machine != elf.EM_X86_64 {
		return ""
	}
	note, _ := io.ReadAll(io.LimitReader(section.Open(), longestNote))
	for at := noteHeader; at+propertyHeader+4 <= len(note); {
		kind, size := f.ByteOrder.Uint32(note[at:]), min(f.ByteOrder.Uint32(note[at+4:]), longestNote)
		if kind == isaNeeded {
			levels := []manifest.CPULevel{"", "", manifest.CPUv2, manifest.CPUv3, manifest.CPUv4}
			return levels[bits.Len32(f.ByteOrder.Uint32(note[at+propertyHeader:])&0xf)]
		}
		at += propertyHeader + int(size+7)&^7
	}
	return ""
}
