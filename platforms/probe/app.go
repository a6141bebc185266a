package probe

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// AppOf returns the folder of the venv or conda environment that a program lies in, or "".
// It follows a link to the program only if it must, as a venv's interpreter is a link out of the venv.
func AppOf(program string) string {
	program, _ = filepath.Abs(program)
	for _, dir := range []string{program, realPath(program)} {
		for range 3 { // As deep as Library\bin\program.exe.
			dir = filepath.Dir(dir)
			if isFolder(filepath.Join(dir, "conda-meta")) || exists(filepath.Join(dir, "pyvenv.cfg")) {
				return dir
			}
		}
	}
	return ""
}

// DescribeApp reads an application's environment from its files. It runs nothing.
func DescribeApp(dir string) (*platforms.App, error) {
	dir, err := filepath.Abs(dir)
	if err != nil || !isFolder(dir) {
		return nil, manifest.Errorf(manifest.CodeUsage, "the application's folder %s does not exist", dir).
			WithFix("give --app the folder of a conda environment, a venv or a bundle")
	}
	app := &platforms.App{Kind: platforms.AppBundle, Dir: dir, Python: findPython(dir)}
	switch {
	case isFolder(filepath.Join(dir, "conda-meta")):
		app.Kind = platforms.AppConda
	case exists(filepath.Join(dir, "pyvenv.cfg")):
		app.Kind = platforms.AppVenv
	}
	folders := LibraryFolders(dir)
	app.Loader = LoaderOf(dir)
	if app.Loader != "" && app.Kind == platforms.AppConda {
		app.Vendors = filepath.Join(dir, "etc", "OpenCL", "vendors")
		if runtime.GOOS == "windows" {
			app.Vendors, app.ReadsSystem = filepath.Join(dir, "Library", "etc", "OpenCL", "vendors"), true
		}
	}
	// pyopencl's wheels link to their own loader under a unique name, so it takes precedence over any other.
	if loader := wheelLoader(app.Python); loader != "" {
		app.Loader, app.ReadsSystem = loader, true
		app.Vendors = filepath.Join(app.Python.SitePackages, "pyopencl", ".libs")
	}
	for _, name := range []string{"libgcc_s.so.1", "libstdc++.so.6"} {
		if path := findIn(folders, name); path != "" {
			app.Libraries = append(app.Libraries, path)
		}
	}
	return app, nil
}

// SystemLoader returns the loader that a program with no other gets under these options' Env, or "".
func (o Options) SystemLoader() string { return systemLoader(newLinker(o.Env)) }

// LoaderOf returns the loader in an application's library folders, or "".
func LoaderOf(appDir string) (path string) {
	for _, name := range loaderNames() {
		path = cmp.Or(path, findIn(LibraryFolders(appDir), name))
	}
	return path
}

// LibraryFolders returns the folders in which an application may keep its shared libraries.
func LibraryFolders(appDir string) []string {
	var folders []string
	for _, folder := range []string{"lib", "lib64", "usr/lib", "_internal", "Library/bin", "Contents/Frameworks", "bin", "."} {
		folders = append(folders, filepath.Join(appDir, folder))
	}
	return folders
}

func loaderNames() []string {
	switch runtime.GOOS {
	case "windows":
		return []string{"OpenCL.dll"}
	case "darwin":
		return []string{"libOpenCL.1.dylib", "libOpenCL.dylib"}
	}
	return []string{"libOpenCL.so.1"}
}

func wheelLoader(python *platforms.Python) string {
	if python == nil {
		return ""
	}
	return first(slices.Concat(
		glob(python.SitePackages, "pyopencl/.libs/libOpenCL*.so*"), glob(python.SitePackages, "pyopencl.libs/libOpenCL*.so*")))
}

func findPython(dir string) *platforms.Python {
	python := platforms.Python{Implementation: "cp"}
	for _, name := range []string{"bin/python", "bin/python3", "Scripts/python.exe", "python.exe"} {
		if path := filepath.Join(dir, name); python.Executable == "" && exists(path) {
			python.Executable = path
		}
	}
	var major, minor int
	for _, site := range glob(dir, "lib/py*/site-packages") {
		// conda adds a link such as python3.1 beside python3.12.
		if info, err := os.Lstat(filepath.Dir(site)); err != nil || !info.IsDir() {
			continue
		}
		name := filepath.Base(filepath.Dir(site))
		if n, _ := fmt.Sscanf(strings.TrimLeft(name, "python"), "%d.%d", &major, &minor); n == 2 {
			python.SitePackages, python.FreeThreaded = site, strings.HasSuffix(name, "t")
			if strings.HasPrefix(name, "pypy") {
				python.Implementation = "pp"
			}
		}
	}
	if site := filepath.Join(dir, "Lib", "site-packages"); python.SitePackages == "" && isFolder(site) {
		python.SitePackages = site
		major, minor = windowsPythonVersion(dir)
	}
	if python.Executable == "" || major == 0 {
		return nil
	}
	python.Version = fmt.Sprintf("%d.%d", major, minor)
	return &python
}

// windowsPythonVersion reads the version from a venv's configuration, or from the name of the interpreter's DLL.
func windowsPythonVersion(dir string) (major, minor int) {
	config, _ := os.ReadFile(filepath.Join(dir, "pyvenv.cfg"))
	for line := range strings.Lines(string(config)) {
		if key, value, _ := strings.Cut(line, "="); strings.HasPrefix(key, "version") {
			_, _ = fmt.Sscanf(strings.TrimSpace(value), "%d.%d", &major, &minor)
			return major, minor
		}
	}
	_, _ = fmt.Sscanf(filepath.Base(first(glob(dir, "python3[0-9]*.dll"))), "python%1d%d", &major, &minor)
	return major, minor
}
