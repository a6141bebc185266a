// Package binary reads what an ELF, PE or Mach-O program needs in order to load, without running it.
//
// A program may also open OpenCL at run time, which its headers do not show and [LoadersNamed] does.
package binary

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/clresolve/clresolve/manifest"
)

// ErrNotBinary means that a file is neither an executable nor a shared library for a CPU.
// Data, scripts, object files, debug symbols, .NET assemblies and GPU kernels all get it.
var ErrNotBinary = errors.New("not an executable or a shared library")

// maxTable is the size, in bytes, of the largest symbol or string table that is read.
const maxTable = 256 << 20

// Info is what the headers of an executable or a shared library declare.
type Info struct {
	// OS is Go's name for the system.
	OS string
	// Arch holds Go's names for the architectures. Only a fat Mach-O has several, and the other fields then cover all
	// its slices.
	Arch []string
	// Executable is false for a library.
	Executable bool
	// Soname is the name by which other programs ask for an ELF or Mach-O library.
	Soname string
	// Needed are the libraries without which it does not load. Weak and delay-loaded ones are left out.
	Needed []string
	// RunPaths are the folders in which it has the linker search, as written: "$ORIGIN/../lib".
	RunPaths []string

	// LinksOpenCL is whether it needs an OpenCL library or function in order to load.
	LinksOpenCL bool
	// OpenCLLibrary is the member of Needed that is an OpenCL loader, if any is.
	OpenCLLibrary string
	// Imports are the OpenCL functions that it needs, sorted. Weak and delay-loaded ones are left out.
	Imports []string
	// API is the level that those functions and its symbol versions need, and APISymbol the one that sets it.
	// They are zero unless LinksOpenCL is set.
	API       manifest.APIVersion
	APISymbol string
	// WeakAPI is the newest OPENCL_x.y symbol version that only weak imports use. GNU ld does not mark such
	// a version as optional, so a loader that has symbol versions, but not this one, is still refused.
	WeakAPI manifest.APIVersion

	// Exports are the OpenCL functions that it defines, sorted.
	Exports []string
	// LoaderAPI is the level that it exports if it is itself a loader, and otherwise zero.
	LoaderAPI manifest.APIVersion

	// Glibc, GlibCXX and CXXABI are the newest symbol versions that it needs of the C and C++ libraries.
	Glibc, GlibCXX, CXXABI Floor
	// CPU is the level that an amd64 ELF program is marked as needing. Most carry no mark, whatever they use.
	CPU manifest.CPULevel
	// Defines are the symbol versions that it defines, such as GLIBCXX_3.4.30.
	Defines []string
}

// Floor is the oldest release of a library that will do. The zero value is no need.
type Floor struct {
	// Version is dotted numbers, such as 2.34.
	Version string
	// Symbol is an import that needs that version or, if there is none, the version's name.
	Symbol string
}

// Exceeds reports whether the floor lies above a version such as 2.31. Nothing exceeds an unknown version.
func (f Floor) Exceeds(version string) bool {
	numbers := manifest.VersionNumbers(version)
	return numbers != nil && slices.Compare(manifest.VersionNumbers(f.Version), numbers) > 0
}

func (f *Floor) raise(version, symbol string) {
	if higher := (Floor{version, symbol}); f.Version == "" || higher.Exceeds(f.Version) {
		*f = higher
	}
}

// Inspect reads the program at path. For any other kind of file it reads only the first bytes, and returns
// [ErrNotBinary]. A program that is cut short or malformed gets an error that says so.
func Inspect(path string) (*Info, error) {
	// Without the flag, opening a pipe would wait for ever. It also saves the runtime some system calls.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() {
		return nil, ErrNotBinary
	}
	return read(io.NewSectionReader(file, 0, stat.Size()))
}

func read(file *io.SectionReader) (info *Info, err error) {
	var head [64]byte
	switch n, err := file.ReadAt(head[:], 0); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case !startsAsProgram(head[:n]):
		return nil, ErrNotBinary
	case n < len(head):
		return nil, fmt.Errorf("it is cut short, to %d bytes", n)
	}
	// The debug packages say that they may panic on malformed input.
	defer func() {
		if cause := recover(); cause != nil {
			info, err = nil, fmt.Errorf("it is damaged or cut short (%v)", cause)
		}
	}()
	info = &Info{}
	switch string(head[:4]) {
	case "\x7fELF":
		err = info.readELF(file, head[:])
	case "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe":
		err = info.readMachO(file)
	case "\xca\xfe\xba\xbe":
		err = info.readFatMachO(file, binary.BigEndian.Uint32(head[4:]))
	default:
		err = info.readPE(file, head[:])
	}
	if errors.Is(err, ErrNotBinary) {
		return nil, ErrNotBinary
	} else if err != nil {
		return nil, fmt.Errorf("it is damaged or cut short (%w)", err)
	}
	info.deriveOpenCL()
	return info, nil
}

// startsAsProgram goes by a file's first four bytes, or as many as it has. Text can start with MZ, but has no NUL.
func startsAsProgram(start []byte) bool {
	text := string(start[:min(len(start), 4)])
	isMagic := func(magic string) bool { return len(text) > 1 && strings.HasPrefix(magic, text) }
	return slices.ContainsFunc([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, isMagic) ||
		strings.HasPrefix(text, "MZ") && strings.ContainsAny(text, "\x00\x01")
}

var (
	errTruncated = errors.New("a segment lies past the end of the file")
	errHugeTable = errors.New("a table is larger than any linker makes it")
)

func appendNew(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// ArchOf returns the one architecture of a program or a library, or "" if it has several or is neither.
func ArchOf(path string) string {
	if info, err := Inspect(path); err == nil && len(info.Arch) == 1 {
		return info.Arch[0]
	}
	return ""
}
