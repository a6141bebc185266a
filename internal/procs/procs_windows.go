package procs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// SeesLibraries is whether Process.Files holds the libraries.
const SeesLibraries = true

// List returns the processes, and whether those are all that can reach a folder.
func List(dir string) (all []Process, complete bool) {
	processes := snapshot()
	if processes == nil {
		return nil, false
	}
	own := processes[windows.GetCurrentProcessId()].session
	for pid, p := range processes {
		// Session 0 holds the services. Their memory is not asked for, which would alarm a virus scanner.
		if p.session == own && isOurs(pid) {
			all = append(all, read(pid))
		} else if p.session != own && p.session != 0 {
			all = append(all, Process{Hidden: true})
		}
	}
	root, _ := windows.UTF16PtrFromString(filepath.VolumeName(dir) + `\`)
	return all, windows.GetDriveType(root) != windows.DRIVE_REMOTE
}

// IsShared reports whether any user but this one and the administrators can reach a folder.
func IsShared(dir string) bool {
	home, err := os.UserHomeDir()
	relative, relErr := filepath.Rel(home, dir)
	return err != nil || relErr != nil || !filepath.IsLocal(relative)
}

func isOurs(pid uint32) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return false
	}
	defer token.Close()
	theirs, err := token.GetTokenUser()
	ours, ourErr := windows.GetCurrentProcessToken().GetTokenUser()
	return err == nil && ourErr == nil && theirs.User.Sid.Equals(ours.User.Sid)
}

func read(pid uint32) (p Process) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ, false, pid)
	if err != nil {
		return p
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var modules [2048]windows.Handle
	var size uint32
	const handleSize = uint32(unsafe.Sizeof(modules[0]))
	// Without the flag, a 32-bit process shows none of its own DLLs.
	_ = windows.EnumProcessModulesEx(process, &modules[0], uint32(len(modules))*handleSize, &size, windows.LIST_MODULES_ALL)
	name := make([]uint16, windows.MAX_LONG_PATH)
	for _, module := range modules[:min(int(size/handleSize), len(modules))] {
		if windows.GetModuleFileNameEx(process, module, &name[0], uint32(len(name))) == nil {
			p.Files = append(p.Files, windows.UTF16ToString(name))
		}
	}
	p.Words = variablesOf(process)
	return p
}

// variablesOf follows the process's environment block to its variables.
func variablesOf(process windows.Handle) []string {
	// These are addresses in the other process, so they must never be held as Go pointers.
	wordAt := func(address uintptr) (word uintptr) {
		_ = windows.ReadProcessMemory(process, address, (*byte)(unsafe.Pointer(&word)), unsafe.Sizeof(word), nil)
		return word
	}
	var basics [unsafe.Sizeof(windows.PROCESS_BASIC_INFORMATION{}) / unsafe.Sizeof(uintptr(0))]uintptr
	if windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&basics), uint32(unsafe.Sizeof(basics)), nil) != nil {
		return nil
	}
	var layout windows.RTL_USER_PROCESS_PARAMETERS
	parameters := wordAt(basics[1] + unsafe.Offsetof(windows.PEB{}.ProcessParameters))
	const largest = 1 << 20
	block := make([]uint16, min(wordAt(parameters+unsafe.Offsetof(layout.EnvironmentSize)), largest)/2+1)
	_ = windows.ReadProcessMemory(process, wordAt(parameters+unsafe.Offsetof(layout.Environment)), (*byte)(unsafe.Pointer(&block[0])), uintptr(len(block)-1)*2, nil)
	return strings.Split(string(utf16.Decode(block)), "\x00")
}

// Find finds nothing. No process needs tracing here, as List shows the variables that each has now.
func Find(int) (p Process, found bool) { return p, false }

// IsOwn reports whether a folder is this user's to change, or is not there yet.
func IsOwn(dir string) bool { return MayWriteIn(dir) }

// MayWriteIn reports whether this user may add files to a folder.
func MayWriteIn(dir string) bool {
	const addFile, anySharing = windows.FILE_WRITE_DATA, windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	folder, err := windows.CreateFile(windows.StringToUTF16Ptr(dir), addFile, anySharing, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err == nil {
		_ = windows.CloseHandle(folder)
	}
	return !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_WRITE_PROTECT)
}

// ShareLike has nothing to do, as new files take their folder's rights.
func ShareLike(string) (restore func()) { return func() {} }
