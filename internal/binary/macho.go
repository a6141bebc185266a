package binary

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"io"
	"strings"
)

// Parts of the format that debug/macho has no names for.
const (
	loadCmdOwnName       macho.LoadCmd = 0xd
	loadCmdReexportDylib macho.LoadCmd = 0x8000001f
	loadCmdUpwardDylib   macho.LoadCmd = 0x80000023

	symbolExternal, symbolKindMask, symbolDebugMask = 0x01, 0x0e, 0xe0
	symbolWeakReference                             = 0x40
)

func (info *Info) readFatMachO(file *io.SectionReader, count uint32) error {
	// A Java class file starts with the same four bytes, and then its version, which is 45 or more.
	if count == 0 || count >= 45 {
		return ErrNotBinary
	}
	headers := make([]macho.FatArchHeader, count)
	if err := binary.Read(io.NewSectionReader(file, 8, file.Size()), binary.BigEndian, headers); err != nil {
		return err
	}
	for _, header := range headers {
		if int64(header.Offset)+int64(header.Size) > file.Size() {
			return errTruncated
		}
		if machOArch(header.Cpu) == "" {
			continue
		}
		if err := info.readMachO(io.NewSectionReader(file, int64(header.Offset), int64(header.Size))); err != nil {
			return err
		}
	}
	if info.Arch == nil {
		return ErrNotBinary
	}
	return nil
}

func (info *Info) readMachO(file *io.SectionReader) error {
	var header macho.FileHeader
	if err := binary.Read(io.NewSectionReader(file, 0, file.Size()), binary.LittleEndian, &header); err != nil {
		return err
	}
	// A slice of a fat file may be a static library.
	isMachO := header.Magic == macho.Magic64 || header.Magic == macho.Magic32
	isProgram := header.Type == macho.TypeExec || header.Type == macho.TypeDylib || header.Type == macho.TypeBundle
	if !isMachO || !isProgram || machOArch(header.Cpu) == "" {
		return ErrNotBinary
	}
	f, err := macho.NewFile(file)
	if err != nil {
		return err
	}
	info.OS, info.Arch, info.Executable = "darwin", appendNew(info.Arch, machOArch(f.Cpu)), f.Type == macho.TypeExec
	for _, load := range f.Loads {
		if segment, ok := load.(*macho.Segment); ok && segment.Offset+segment.Filesz > uint64(file.Size()) {
			return errTruncated
		}
		switch raw := load.Raw(); macho.LoadCmd(f.ByteOrder.Uint32(raw)) {
		case macho.LoadCmdDylib, loadCmdReexportDylib, loadCmdUpwardDylib:
			info.Needed = appendNew(info.Needed, loadCommandText(raw))
		case macho.LoadCmdRpath:
			info.RunPaths = appendNew(info.RunPaths, loadCommandText(raw))
		case loadCmdOwnName:
			info.Soname = loadCommandText(raw)
		}
	}
	if f.Symtab == nil {
		return nil
	}
	for _, symbol := range f.Symtab.Syms {
		switch name := strings.TrimPrefix(symbol.Name, "_"); {
		case symbol.Type&symbolDebugMask != 0 || symbol.Type&symbolExternal == 0:
		case symbol.Type&symbolKindMask != 0:
			info.addExport(name)
		case symbol.Desc&symbolWeakReference == 0:
			info.addImport(name)
		}
	}
	return nil
}

// loadCommandText returns the name in a load command whose third word is that name's offset.
func loadCommandText(raw []byte) string {
	if len(raw) < 12 {
		return ""
	}
	offset := min(uint64(binary.LittleEndian.Uint32(raw[8:])), uint64(len(raw)))
	name, _, _ := bytes.Cut(raw[offset:], []byte{0})
	return string(name)
}

func machOArch(cpu macho.Cpu) string {
	switch cpu {
	case macho.CpuAmd64:
		return "amd64"
	case macho.CpuArm64:
		return "arm64"
	case macho.Cpu386:
		return "386"
	}
	return ""
}
