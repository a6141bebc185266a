package opencl

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/windows"

	"github.com/clresolve/clresolve/platforms/internal/winsys"
)

// Library is a loaded DLL.
type Library struct{ handle windows.Handle }

// Open loads a DLL as the Khronos loader does, with its own folder on the search path for what it imports.
func Open(path string, _ bool) (Library, error) {
	OnCall("LoadLibrary")
	// What the flag does with a relative path, or one with slashes, is undefined.
	if full, err := filepath.Abs(path); err == nil && filepath.Base(path) != path {
		path = full
	}
	handle, err := windows.LoadLibraryEx(path, 0, windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	if code, isCode := errors.AsType[windows.Errno](err); isCode && winsys.LoadFailure(uint32(code)) != "" {
		err = errors.New(winsys.LoadFailure(uint32(code)))
	}
	return Library{handle}, err
}

// Loaded returns a DLL only if something has loaded it already.
func Loaded(path string) (Library, bool) {
	name, err := windows.UTF16PtrFromString(path)
	var handle windows.Handle
	found := err == nil && windows.GetModuleHandleEx(0, name, &handle) == nil
	return Library{handle}, found
}

func (l Library) symbol(name string) uintptr {
	address, _ := windows.GetProcAddress(l.handle, name)
	return address
}

// libraryAt returns the file that is mapped at an address, or "".
func libraryAt(address uintptr) string {
	var module windows.Handle
	if windows.GetModuleHandleEx(windows.GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (*uint16)(cPointer(address)), &module) != nil {
		return ""
	}
	name := make([]uint16, windows.MAX_LONG_PATH)
	length, _ := windows.GetModuleFileName(module, &name[0], uint32(len(name)))
	return windows.UTF16ToString(name[:length])
}

// DieQuietly makes a fault in a driver end the process with no dialog.
func DieQuietly() {
	windows.SetErrorMode(windows.SEM_FAILCRITICALERRORS | windows.SEM_NOGPFAULTERRORBOX | windows.SEM_NOOPENFILEERRORBOX)
}

// Glibc returns "", as Windows has none.
func Glibc() string { return "" }
