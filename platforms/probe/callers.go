package probe

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/platforms"
)

const (
	// maxCallerFolder is the most files that a folder may have and still be searched for programs.
	maxCallerFolder = 512
	// maxClassSize bounds what is read of one class in a jar.
	maxClassSize = 1 << 20

	versionedLoader   = "libOpenCL.so.1"
	unversionedLoader = "libOpenCL.so"
)

// javaBindings are the jars through which Java reaches OpenCL, with the class that opens the loader. They open only
// libOpenCL.so, unless that class also names libOpenCL.so.1.
var javaBindings = []struct{ pattern, class string }{
	{"jocl-[0-9]*.jar", "org/jocl/LibInitializer.class"},
	{"JOCL-[0-9]*.jar", "org/jocl/LibInitializer.class"},
	{"lwjgl-opencl*.jar", "org/lwjgl/opencl/CL.class"},
}

// findCallers returns the files of an application that use OpenCL, each with the loader that it would get: a bundle's
// programs and jars and, if the loader is old enough to matter, a Python environment's OpenCL bindings.
func findCallers(app *platforms.App, loader platforms.Loader, l *linker) (callers []platforms.Caller) {
	var files []string
	switch {
	case runtime.GOOS != "linux":
		return nil
	case app.Kind == platforms.AppBundle:
		files = slices.Concat(filesIn(app.Dir), filesIn(filepath.Join(app.Dir, "bin")))
	case app.Python != nil && loader.API.Major < 3:
		files = glob(app.Python.SitePackages, "*cl*/*.so")
	}
	for _, file := range files {
		info, err := binary.Inspect(file)
		if err != nil || info.OS != runtime.GOOS || !slices.Contains(info.Arch, runtime.GOARCH) || info.OpenCLLibrary == "" ||
			!info.Executable && app.Kind == platforms.AppBundle { // A bundle's library may be one back end of several.
			continue
		}
		var own []string
		for _, folder := range info.RunPaths {
			own = append(own, strings.NewReplacer("$ORIGIN", filepath.Dir(file), "${ORIGIN}", filepath.Dir(file)).Replace(folder))
		}
		callers = append(callers, withLoader(platforms.Caller{File: file, Opens: info.OpenCLLibrary, API: info.API}, app, l, own))
	}
	for _, binding := range javaBindings {
		for _, folder := range []string{".", "jars", "plugins", "lib", "libs", "app", "lib/app"} {
			for _, jar := range glob(app.Dir, filepath.Join(folder, binding.pattern)) {
				if name := nameOpenedBy(jar, binding.class); name != "" {
					callers = append(callers, withLoader(platforms.Caller{File: jar, Opens: name}, app, l, nil))
				}
			}
		}
	}
	return callers
}

func filesIn(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	if len(entries) > maxCallerFolder {
		return nil
	}
	for _, entry := range entries {
		files = append(files, filepath.Join(dir, entry.Name()))
	}
	return files
}

// nameOpenedBy returns the name by which a jar opens the loader, or "" if the jar is not the binding after all.
func nameOpenedBy(jar, class string) string {
	if info, err := os.Stat(jar); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return ""
	}
	defer archive.Close()
	file, err := archive.Open(class)
	if err != nil {
		return ""
	}
	defer file.Close()
	if code, _ := io.ReadAll(io.LimitReader(file, maxClassSize)); bytes.Contains(code, []byte(versionedLoader)) {
		return versionedLoader
	}
	return unversionedLoader
}

// withLoader finds the loader that a caller's name leads to. A bundle's own libraries are taken to be on its path,
// as its start script would put them.
func withLoader(c platforms.Caller, app *platforms.App, l *linker, runPaths []string) platforms.Caller {
	c.Loader = l.find(c.Opens, slices.Concat(runPaths, LibraryFolders(app.Dir))...)
	if c.Loader == "" {
		return c
	}
	if c.LoaderAPI = exportedLevel(c.Loader); !c.Stuck() {
		return c
	}
	later := cachedPaths(l.cache, c.Opens)
	for _, folder := range slices.Concat(l.first, systemLibraryFolders()) {
		later = append(later, findIn([]string{folder}, c.Opens))
	}
	if i := slices.IndexFunc(later, func(path string) bool { return loadable(path) && exportedLevel(path).Compare(c.API) >= 0 }); i >= 0 {
		c.Newer = later[i]
	}
	return c
}
