package binary

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

func (info *Info) readELF(file *io.SectionReader, head []byte) error {
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(head[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	// The header alone rules out objects and kernels, whose other parts may follow rules of their own.
	kind := elf.Type(order.Uint16(head[16:]))
	arch := elfArch(elf.Machine(order.Uint16(head[18:])), order == binary.LittleEndian)
	if arch == "" || kind != elf.ET_EXEC && kind != elf.ET_DYN {
		return ErrNotBinary
	}
	f, err := elf.NewFile(file)
	if err != nil {
		return err
	}
	if text := f.Section(".text"); text != nil && text.Type == elf.SHT_NOBITS {
		return ErrNotBinary // Debug symbols that were split off keep the program's headers.
	}
	for _, section := range f.Sections {
		switch section.Type {
		case elf.SHT_DYNAMIC, elf.SHT_DYNSYM, elf.SHT_GNU_VERNEED, elf.SHT_GNU_VERDEF, elf.SHT_GNU_VERSYM:
			if section.Size > maxTable || int(section.Link) < len(f.Sections) && f.Sections[section.Link].Size > maxTable {
				return errHugeTable
			}
		}
	}
	interpreted := false
	for _, segment := range f.Progs {
		if segment.Type == elf.PT_LOAD && segment.Filesz > 0 && segment.Off+segment.Filesz > uint64(file.Size()) {
			return errTruncated
		}
		interpreted = interpreted || segment.Type == elf.PT_INTERP
	}
	if err := info.readELFDynamic(f); err != nil {
		return err
	}
	flags, _ := f.DynValue(elf.DT_FLAGS_1) // readELFDynamic has read this section already.
	pie := len(flags) > 0 && elf.DynFlag1(flags[0])&elf.DF_1_PIE != 0
	info.OS, info.Arch, info.Executable = elfOS(f), []string{arch}, kind == elf.ET_EXEC || pie || interpreted && info.Soname == ""
	info.CPU = neededCPU(f)
	return info.readELFSymbols(f)
}

func (info *Info) readELFDynamic(f *elf.File) error {
	needed, err1 := f.DynString(elf.DT_NEEDED)
	sonames, err2 := f.DynString(elf.DT_SONAME)
	runPaths, err3 := f.DynString(elf.DT_RUNPATH)
	oldRunPaths, err4 := f.DynString(elf.DT_RPATH)
	info.Needed = needed
	if len(sonames) > 0 {
		info.Soname = sonames[0]
	}
	if len(runPaths) == 0 { // The linker ignores DT_RPATH beside DT_RUNPATH.
		runPaths = oldRunPaths
	}
	info.RunPaths = strings.FieldsFunc(strings.Join(runPaths, ":"), func(r rune) bool { return r == ':' })
	return errors.Join(err1, err2, err3, err4)
}

func (info *Info) readELFSymbols(f *elf.File) error {
	symbols, err := f.DynamicSymbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil
	} else if err != nil {
		return err
	}
	strongUser, weaklyUsed := map[string]string{}, map[string]bool{} // Both by the name of a symbol version.
	for _, symbol := range symbols {
		switch {
		case symbol.Section != elf.SHN_UNDEF:
			info.addExport(symbol.Name)
		case elf.ST_BIND(symbol.Info) == elf.STB_WEAK:
			weaklyUsed[symbol.Version] = true
		default:
			info.addImport(symbol.Name)
			strongUser[symbol.Version] = symbol.Name
		}
	}
	// These fail only for a file with no symbol versions.
	definitions, _ := f.DynamicVersions()
	needs, _ := f.DynamicVersionNeeds()
	for _, definition := range definitions {
		if definition.Flags&elf.VER_FLG_BASE == 0 {
			info.Defines = append(info.Defines, definition.Name)
		}
	}
	for _, library := range needs {
		for _, need := range library.Needs {
			if need.Flags&elf.VER_FLG_WEAK == 0 {
				info.needVersion(need.Dep, strongUser[need.Dep], weaklyUsed[need.Dep])
			}
		}
	}
	return nil
}

// needVersion records the need for a symbol version such as GLIBC_2.34. The symbol is an import that uses it, if any does.
func (info *Info) needVersion(name, symbol string, weaklyUsed bool) {
	onlyWeak := symbol == "" && weaklyUsed
	if symbol == "" {
		symbol = name
	}
	family, version, _ := strings.Cut(name, "_")
	if name == "GLIBC_ABI_DT_RELR" {
		version = "2.36" // The release that learned packed relocations.
	}
	if version == "" || strings.Trim(version, "0123456789.") != "" {
		return
	}
	switch family {
	case "GLIBC":
		info.Glibc.raise(version, symbol)
	case "GLIBCXX":
		info.GlibCXX.raise(version, symbol)
	case "CXXABI":
		info.CXXABI.raise(version, symbol)
	case "OPENCL":
		level, err := manifest.ParseAPIVersion(version)
		switch {
		case err != nil:
		case !onlyWeak:
			info.raiseAPI(level, symbol)
		case level.Compare(info.WeakAPI) > 0:
			info.WeakAPI = level
		}
	}
}

func elfOS(f *elf.File) string {
	switch {
	case f.OSABI == elf.ELFOSABI_FREEBSD:
		return "freebsd"
	case f.OSABI == elf.ELFOSABI_NETBSD || f.Section(".note.netbsd.ident") != nil:
		return "netbsd"
	case f.OSABI == elf.ELFOSABI_OPENBSD || f.Section(".note.openbsd.ident") != nil:
		return "openbsd"
	case f.Section(".note.android.ident") != nil:
		return "android"
	}
	return "linux"
}

// elfArch returns Go's name for a CPU, or "" for anything else, such as a GPU.
func elfArch(machine elf.Machine, little bool) string {
	switch machine {
	case elf.EM_X86_64:
		return "amd64"
	case elf.EM_386:
		return "386"
	case elf.EM_AARCH64:
		return "arm64"
	case elf.EM_ARM:
		return "arm"
	case elf.EM_RISCV:
		return "riscv64"
	case elf.EM_S390:
		return "s390x"
	case elf.EM_LOONGARCH:
		return "loong64"
	case elf.EM_PPC64:
		if little {
			return "ppc64le"
		}
		return "ppc64"
	}
	return ""
}
