package inspect

import (
	"path"
	"slices"
	"strings"
)

// Library names, up to their first dot and in lower case. A trailing * stands for any ending.
const (
	// linuxBase is glibc, and what a Python host brings.
	linuxBase = "libc libm libdl librt libpthread libutil libresolv libanl libmvec ld-linux* ld64 libpython3*"
	// linuxCommon is what the manylinux policy lets a wheel assume, though a small container may lack it.
	linuxCommon = `libstdc++ libgcc_s libatomic libz libexpat libnsl libgl libx11 libxext libxrender libice libsm
		libglib-2 libgobject-2 libgthread-2`
	windowsBase = `api-ms-win-* ext-ms-* python3* advapi32 avrt bcrypt bcryptprimitives cfgmgr32 combase comctl32 comdlg32
		crypt32 d2d1 d3d9 d3d11 d3d12 d3dcompiler_47 dbghelp dnsapi dwmapi dwrite dxgi gdi32 gdiplus glu32 hid imagehlp
		imm32 iphlpapi kernel32 kernelbase mpr mscoree msimg32 msvcrt mswsock ncrypt netapi32 normaliz ntdll ole32
		oleaut32 opengl32 pdh powrprof propsys psapi rpcrt4 secur32 setupapi shcore shell32 shlwapi ucrtbase user32
		userenv usp10 uxtheme version winhttp wininet winmm winspool wintrust wldap32 ws2_32 wsock32 wtsapi32`
	// windowsCommon is the part of the Visual C++ runtime that every Python for Windows brings.
	windowsCommon = "vcruntime140 vcruntime140_1"
)

// Standard reports whether an author may expect users to have the library.
func (l Link) Standard() bool {
	return l.partOfSystem() || l.From.OS == "linux" && listed(linuxCommon, l.Library) ||
		l.From.OS == "windows" && listed(windowsCommon, l.Library)
}

// partOfSystem reports whether the library is there wherever the program can run at all. No search for a file
// would find some of these: macOS keeps its libraries in one cache, and Windows' API sets are only names.
func (l Link) partOfSystem() bool {
	switch l.From.OS {
	case "windows":
		return listed(windowsBase, l.Library)
	case "darwin":
		return strings.HasPrefix(l.Library, "/usr/lib/") || strings.HasPrefix(l.Library, "/System/Library/") ||
			listed("python libpython3*", l.Library)
	}
	return listed(linuxBase, l.Library) && !strings.HasPrefix(l.Library, "libc.musl")
}

// isSystemLoader reports whether a name is the one that a system's OpenCL loader goes by. A renamed copy is
// a library like any other.
func isSystemLoader(library string) bool {
	return library == "libOpenCL.so.1" || strings.EqualFold(library, "OpenCL.dll") || strings.Contains(library, "/OpenCL.framework/")
}

func listed(list, library string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(path.Base(library)), ".")
	return slices.ContainsFunc(strings.Fields(list), func(name string) bool {
		prefix, open := strings.CutSuffix(name, "*")
		return stem == name || open && strings.HasPrefix(stem, prefix)
	})
}
