package probe

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/winsys"
)

const (
	nixOSVendors = "/run/opengl-driver/etc/OpenCL/vendors"
	// maxLoaderSize is far above any ICD loader's. A bigger libOpenCL is a vendor's whole driver.
	maxLoaderSize = 8 << 20
)

// loaderFile is a loader and the rules by which it finds drivers. They are read from the strings in the file,
// because asking the loader starts every driver, and a broken one would take the answer with it.
type loaderFile struct {
	path string
	own  bool
	// oclICD is whether it is ocl-icd rather than the Khronos loader.
	oclICD         bool
	readsFilenames bool
	// vendors is the folder built into it.
	vendors string
	// recursive is whether it reads subfolders, as conda-forge's build does.
	recursive bool
	// wheelHome is the pyopencl folder whose .libs it reads as well, if it is a wheel's copy.
	wheelHome string
	// windows holds the rules of an OpenCL.dll.
	windows winsys.Loader
	// linkedIn is whether it lies inside another DLL, which does not export it.
	linkedIn bool
}

// findLoader returns the loader that was named, else the application's, else the system's. Its path may not exist.
func findLoader(named string, app *platforms.App, l *linker) loaderFile {
	if named == "" && app != nil {
		named = app.Loader
	}
	if isFramework(named) {
		return readLoader(framework, false)
	}
	if named != "" {
		path, _ := filepath.Abs(named)
		return readLoader(path, realPath(path) != realPath(systemLoader(l)))
	}
	return readLoader(systemLoader(l), false)
}

func systemLoader(l *linker) string {
	if framework != "" {
		return framework
	}
	return l.find(loaderNames()[0])
}

func readLoader(path string, own bool) loaderFile {
	loader := loaderFile{path: path, own: own, oclICD: runtime.GOOS == "linux", vendors: systemVendors()}
	if runtime.GOOS == "windows" {
		loader.windows = winsys.CurrentLoader()
	}
	if isFramework(path) {
		return loader
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxLoaderSize && runtime.GOOS != "windows" {
		return loader
	}
	image, _ := os.ReadFile(path)
	if runtime.GOOS == "windows" {
		loader.windows = winsys.ReadLoader(image, isFolder(filepath.Join(filepath.Dir(path), "..", "..", "conda-meta")))
		loader.linkedIn = loader.windows.Registry && bytes.Contains(image, []byte("clIcdGetPlatformIDsKHR")) &&
			!binary.IsLoaderFile(filepath.Base(path)) && exportedLevel(path).IsZero()
		return loader
	}
	mentions := func(text string) bool { return bytes.Contains(image, []byte(text)) }
	loader.readsFilenames = mentions("OCL_ICD_FILENAMES")
	loader.oclICD = mentions("OCL_ICD_PLATFORM_SORT") || mentions("OPENCL_VENDOR_PATH") || loader.oclICD && !loader.readsFilenames
	loader.vendors = cmp.Or(builtInVendors(image), loader.vendors)
	loader.recursive = loader.oclICD && isFolder(filepath.Join(filepath.Dir(path), "..", "conda-meta"))
	if mentions("PYOPENCL_HOME") {
		// The copy lies in pyopencl/.libs or in pyopencl.libs.
		loader.wheelHome = filepath.Dir(filepath.Dir(path))
		if filepath.Base(loader.wheelHome) != "pyopencl" {
			loader.wheelHome = filepath.Join(loader.wheelHome, "pyopencl")
		}
	}
	return loader
}

// builtInVendors finds the C string that is the absolute path of a vendors folder.
func builtInVendors(image []byte) string {
	const suffix = "/OpenCL/vendors"
	for {
		before, after, found := bytes.Cut(image, []byte(suffix))
		if !found {
			return ""
		}
		start := before[bytes.LastIndexByte(before, 0)+1:]
		if bytes.HasPrefix(start, []byte("/")) && bytes.HasPrefix(bytes.TrimPrefix(after, []byte("/")), []byte{0}) {
			return string(start) + suffix
		}
		image = after
	}
}

func systemVendors() string {
	others := []string{nixOSVendors}
	if framework != "" {
		others = homebrewVendors
	}
	if !isFolder(platforms.SystemVendors) {
		if i := slices.IndexFunc(others, isFolder); i >= 0 {
			return others[i]
		}
	}
	return platforms.SystemVendors
}

// present reports whether there is a loader. Apple's exists only in the linker's shared cache.
func (l loaderFile) present() bool { return isFramework(l.path) || exists(l.path) }

// takesFolder reports whether OCL_ICD_VENDORS decides which drivers it loads.
func (l loaderFile) takesFolder() bool { return runtime.GOOS != "windows" && !isFramework(l.path) }
