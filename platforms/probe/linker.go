package probe

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/environ"
)

const linkerCache = "/etc/ld.so.cache"

// linker finds libraries by name as the system's dynamic linker would, without loading them.
type linker struct {
	// first are the folders searched before the system's own.
	first []string
	cache []byte
}

func newLinker(env environ.Env) *linker {
	l := &linker{first: filepath.SplitList(env.Get(LibraryPathVariable()))}
	l.cache, _ = os.ReadFile(linkerCache)
	return l
}

// FindLibrary returns the file that the system's linker would load for a library's name under these options' Env, or "".
func (o Options) FindLibrary(name string) string { return newLinker(o.Env).find(name) }

// LibraryPathVariable returns the name of the variable that adds folders to the linker's search.
func LibraryPathVariable() string {
	switch runtime.GOOS {
	case "windows":
		return "PATH"
	case "darwin":
		return "DYLD_LIBRARY_PATH"
	}
	return "LD_LIBRARY_PATH"
}

func systemLibraryFolders() []string {
	switch runtime.GOOS {
	case "windows":
		return []string{filepath.Join(os.Getenv("SystemRoot"), "System32"), os.Getenv("SystemRoot")}
	case "darwin":
		return []string{"/usr/local/lib", "/usr/lib"}
	}
	triplet := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-linux-gnu"
	return []string{"/usr/lib/" + triplet, "/lib/" + triplet, "/usr/lib64", "/lib64", "/usr/lib", "/lib"}
}

// find returns the absolute path for a name or a path, or "". Own are the run-path folders of whoever loads it.
func (l *linker) find(name string, own ...string) string {
	if filepath.Base(name) != name {
		if _, err := os.Stat(name); os.IsNotExist(err) {
			return ""
		}
		path, _ := filepath.Abs(name)
		return path
	}
	if runtime.GOOS == "windows" {
		return findIn(slices.Concat(own, systemLibraryFolders(), l.first), name)
	}
	if path := findIn(slices.Concat(own, l.first), name); path != "" {
		return path
	}
	return l.findInSystem(name)
}

func (l *linker) findInSystem(name string) string {
	for _, path := range cachedPaths(l.cache, name) {
		if loadable(path) {
			return path
		}
	}
	return findIn(systemLibraryFolders(), name)
}

func findIn(folders []string, name string) string {
	for _, folder := range folders {
		if path, err := filepath.Abs(filepath.Join(folder, name)); err == nil && loadable(path) {
			return path
		}
	}
	return ""
}

// cachedPaths looks a name up in glibc's cache: a 48-byte header, then 24-byte records that point at strings.
func cachedPaths(cache []byte, name string) (paths []string) {
	const headerSize, recordSize = 48, 24
	start := bytes.Index(cache, []byte("glibc-ld.so.cache1.1"))
	if start < 0 || len(cache)-start < headerSize {
		return nil
	}
	cache = cache[start:]
	stringAt := func(field []byte) []byte {
		text, _, _ := bytes.Cut(cache[min(len(cache), int(binary.NativeEndian.Uint32(field))):], []byte{0})
		return text
	}
	records := cache[headerSize:]
	for count := binary.NativeEndian.Uint32(cache[20:]); count > 0 && len(records) >= recordSize; count-- {
		if string(stringAt(records[4:])) == name {
			paths = append(paths, string(stringAt(records[8:])))
		}
		records = records[recordSize:]
	}
	return paths
}

// loadable reports whether the linker would pick the file. It skips only files for another architecture.
func loadable(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	var header [20]byte
	if _, err := io.ReadFull(file, header[:]); err != nil || string(header[:4]) != elf.ELFMAG {
		return true
	}
	native, known := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]
	return !known || elf.Machine(binary.NativeEndian.Uint16(header[18:])) == native
}

// realPath follows links, so that one library has one name.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	return path
}
