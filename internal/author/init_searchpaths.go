package author

import (
	"path"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/author/inspect"
	"github.com/clresolve/clresolve/internal/prefix/unpack"
	"github.com/clresolve/clresolve/manifest"
)

// searchPaths guesses from an artifact's files which of its folders belong on the search paths.
func searchPaths(summary *inspect.Summary, needs inspect.Needs, files []unpack.File) manifest.Paths {
	packages := map[string]bool{}
	for _, file := range files {
		if path.Base(file.Path) == "__init__.py" {
			packages[path.Dir(file.Path)] = true
		}
	}
	// importRoot is the folder above the outermost Python package that holds a file, or else the file's own.
	importRoot := func(file string) string {
		root := path.Dir(file)
		for folder := root; folder != "."; folder = path.Dir(folder) {
			if packages[folder] {
				root = path.Dir(folder)
			}
		}
		return root
	}
	offered := func(file string) bool { return !isAuxiliary(file) && importRoot(file) == path.Dir(file) }

	var bin, loose, lib, python []string
	for _, p := range summary.Programs {
		switch {
		case !offered(p.Path) || isPythonModule(p.Path):
		case p.Executable:
			loose = append(loose, path.Dir(p.Path))
		default:
			lib = append(lib, path.Dir(p.Path))
		}
	}
	for _, file := range files {
		switch folder := path.Dir(file.Path); {
		case isAuxiliary(file.Path):
		case path.Base(folder) == "bin":
			if offered(file.Path) {
				bin = append(bin, folder)
			}
		case isPythonModule(file.Path):
			python = append(python, importRoot(file.Path))
		}
	}
	if len(bin) == 0 {
		bin = loose
	}
	// A library folder inside another is taken to be private, unless a program links a library in it.
	lib = outermost(lib)
	for _, link := range summary.OffPath(needs, lib) {
		lib = append(lib, path.Dir(link.To.Path))
	}
	return manifest.Paths{Bin: distinct(bin), Lib: distinct(lib), Python: distinct(python)}
}

func isPythonModule(file string) bool {
	name := path.Base(file)
	return name != "setup.py" && name != "conftest.py" && (path.Ext(name) == ".py" || path.Ext(name) == ".pyd") ||
		strings.HasSuffix(name, ".abi3.so") || strings.Contains(name, ".cpython-") && path.Ext(name) == ".so"
}

// isAuxiliary reports whether a file lies in a folder that by custom is on no search path.
func isAuxiliary(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains([]string{"doc", "docs", "example", "examples", "test", "tests", "libexec", "share", "__MACOSX"}, folder) ||
			strings.HasSuffix(folder, ".libs")
	})
}

func outermost(folders []string) []string {
	folders = distinct(folders)
	return slices.DeleteFunc(slices.Clone(folders), func(folder string) bool {
		return slices.ContainsFunc(folders, func(other string) bool { return strings.HasPrefix(folder, other+"/") })
	})
}

func distinct(folders []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(folders)))
}
