package binary

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

// maxPEEntries bounds the walk over import and export tables, which a malformed file can make endless.
const maxPEEntries = 1 << 18

func (info *Info) readPE(file *io.SectionReader, head []byte) error {
	var signature [6]byte
	if _, err := file.ReadAt(signature[:], int64(binary.LittleEndian.Uint32(head[0x3c:]))); err != nil && string(head[2:4]) == "\x90\x00" {
		return errTruncated // Microsoft's and GNU's linkers start a program with those bytes.
	} else if string(signature[:4]) != "PE\x00\x00" {
		return ErrNotBinary
	}
	switch binary.LittleEndian.Uint16(signature[4:]) {
	case pe.IMAGE_FILE_MACHINE_AMD64:
		info.Arch = []string{"amd64"}
	case pe.IMAGE_FILE_MACHINE_I386:
		info.Arch = []string{"386"}
	case pe.IMAGE_FILE_MACHINE_ARM64:
		info.Arch = []string{"arm64"}
	case pe.IMAGE_FILE_MACHINE_ARMNT:
		info.Arch = []string{"arm"}
	default:
		return ErrNotBinary
	}
	f, err := pe.NewFile(file)
	if err != nil {
		return err
	}
	image := &peImage{sections: f.Sections}
	var directories [16]pe.DataDirectory
	switch header := f.OptionalHeader.(type) {
	case *pe.OptionalHeader64:
		directories, image.wordSize = header.DataDirectory, 8
	case *pe.OptionalHeader32:
		directories, image.wordSize = header.DataDirectory, 4
	default:
		return ErrNotBinary
	}
	for _, section := range f.Sections {
		if int64(section.Offset)+int64(section.Size) > file.Size() {
			return errTruncated
		}
	}
	const onlyBytecode = 1 // COMIMAGE_FLAGS_ILONLY: it runs wherever .NET does, whatever its header says.
	if clr := directories[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress; clr != 0 && image.number(clr+16, 4)&onlyBytecode != 0 {
		return ErrNotBinary
	}
	info.OS, info.Executable = "windows", f.Characteristics&pe.IMAGE_FILE_DLL == 0
	info.readPEImports(image, directories[pe.IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress)
	info.readPEExports(image, directories[pe.IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress)
	return image.err
}

// readPEImports walks the import directory. Delay-loaded imports have a directory of their own, which is not read.
// debug/pe's own walk misses a library that is imported by ordinal alone.
func (info *Info) readPEImports(image *peImage, directory uint32) {
	const descriptorSize, nameField, addressesField = 20, 12, 16
	for at := directory; directory != 0 && image.address(at+nameField) != 0; at += descriptorSize {
		info.Needed = append(info.Needed, image.text(image.address(at+nameField)))
		thunk := image.address(at)
		if thunk == 0 {
			thunk = image.address(at + addressesField)
		}
		for ; ; thunk += image.wordSize {
			entry := image.number(thunk, image.wordSize)
			if entry == 0 {
				break
			}
			if byOrdinal := entry>>(8*image.wordSize-1) != 0; !byOrdinal {
				info.addImport(undecorated(image.text(uint32(entry) + 2))) // The name follows a two-byte hint.
			}
		}
	}
}

func (info *Info) readPEExports(image *peImage, directory uint32) {
	if directory == 0 {
		return
	}
	const countField, namesField = 24, 32
	count, names := image.address(directory+countField), image.address(directory+namesField)
	for i := uint32(0); i < count && image.err == nil; i++ {
		info.addExport(undecorated(image.text(image.address(names + 4*i))))
	}
}

// undecorated turns a 32-bit name such as _clFinish@4 into clFinish.
func undecorated(symbol string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(symbol, "_"), "@")
	return name
}

// peImage reads a PE file by the addresses that it has once loaded. After an error every read gives zeros.
type peImage struct {
	sections []*pe.Section
	wordSize uint32
	reads    int
	err      error
}

// fill reads up to the end of the section's data, and leaves the rest zero, as Windows does.
func (p *peImage) fill(buffer []byte, address uint32) {
	if p.reads++; p.reads > maxPEEntries && p.err == nil {
		p.err = errHugeTable
	}
	if p.err != nil {
		return
	}
	for _, section := range p.sections {
		if offset := address - section.VirtualAddress; address >= section.VirtualAddress && offset < max(section.VirtualSize, section.Size) {
			if _, err := section.ReadAt(buffer, int64(offset)); !errors.Is(err, io.EOF) {
				p.err = err
			}
			return
		}
	}
	p.err = errors.New("a table lies outside every section")
}

func (p *peImage) number(address, size uint32) uint64 {
	var buffer [8]byte
	p.fill(buffer[:size], address)
	return binary.LittleEndian.Uint64(buffer[:])
}

func (p *peImage) address(at uint32) uint32 { return uint32(p.number(at, 4)) }

// text reads a name. One longer than any file's or OpenCL function's is cut.
func (p *peImage) text(address uint32) string {
	var buffer [260]byte
	p.fill(buffer[:], address)
	name, _, _ := bytes.Cut(buffer[:], []byte{0})
	return string(name)
}
