package app

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

// maxFileSize bounds the metadata and the scripts that are read.
const maxFileSize = 1 << 20

// Environment is a place where software is installed: a conda environment, a venv, a bundle or the system.
type Environment struct {
	// Dir is the environment's folder. It is empty for the system.
	Dir string
	// Python is its interpreter, if it has one.
	Python string
	// Variables are those that its programs start with.
	Variables environ.Env

	// sites are the folders that its Python imports from, and bins those that hold its programs.
	sites, bins []string
	// The listings are read once. Only the system has installations.
	installations func() []installation
	siteFiles     func() map[string][]string
	distributions func() []distribution
	byName        func() map[string]distribution
	condaPackages func() []condaPackage
	owners        func() map[string]*Environment
	// Facts returns what the probe records of it, or nil for the system and for a folder that has gone.
	Facts func() *platforms.App
	// Followed returns the prefix whose hook its Python runs, or nil.
	Followed func() *store.Store
	// bindings holds, by name, the software through which other software calls OpenCL.
	bindings sync.Map
}

func newEnvironment(vars environ.Env, dir, python string, bins []string) *Environment {
	e := &Environment{Dir: dir, Python: python, Variables: vars, bins: bins, installations: func() []installation { return nil }}
	if python != "" {
		e.sites = sitesOf(vars, python, dir)
	}
	e.siteFiles = sync.OnceValue(func() map[string][]string {
		names := map[string][]string{}
		for _, site := range e.sites {
			names[site] = fileNames(site)
		}
		return names
	})
	e.distributions, e.condaPackages = sync.OnceValue(e.listDistributions), sync.OnceValue(e.listCondaPackages)
	e.byName, e.owners = sync.OnceValue(e.indexDistributions), sync.OnceValue(e.findOwners)
	e.Facts, e.Followed = sync.OnceValue(e.describe), sync.OnceValue(e.findFollowed)
	return e
}

func (e *Environment) describe() *platforms.App {
	if e.Dir == "" {
		return nil
	}
	facts, _ := probe.DescribeApp(e.Dir) // The probe tells of a folder that has gone.
	return facts
}

func (e *Environment) findFollowed() *store.Store {
	if facts := e.Facts(); facts != nil && facts.Python != nil {
		if hooked := store.FollowedBy(facts.Python.SitePackages); hooked != nil {
			return hooked
		}
	}
	if inner := store.Open(e.InnerPrefix()); e.Dir != "" && locate.IsFolder(inner.StateDir()) {
		return inner
	}
	return nil
}

// At returns the environment in a folder, or that of an interpreter or another program.
func At(vars environ.Env, path string) *Environment {
	path, _ = filepath.Abs(path)
	if locate.IsFile(path) {
		dir := probe.AppOf(path)
		if name := strings.ToLower(filepath.Base(path)); !strings.HasPrefix(name, "python") && !strings.HasPrefix(name, "pypy") {
			path = findProgram(append(programFolders(dir), filepath.Dir(path)), "python3", "python")
		}
		return newEnvironment(vars, dir, path, programFolders(dir))
	}
	return newEnvironment(vars, path, findProgram(programFolders(path), "python", "python3"), programFolders(path))
}

// System returns the system's programs: those on PATH and, on Windows, those that were installed off it.
func System(vars environ.Env) *Environment {
	e := newEnvironment(vars, "", "", pathFolders(vars))
	e.installations = sync.OnceValue(func() []installation { return installations(vars) })
	return e
}

// pythons returns the environment of each Python on PATH, and then of each that Windows knows.
func pythons(vars environ.Env) (all []*Environment) {
	for _, folder := range append(pathFolders(vars), registeredPythons()...) {
		if python := findProgram([]string{folder}, "python3", "python"); python != "" {
			e := newEnvironment(vars, probe.AppOf(python), python, nil)
			if e.sites != nil && !slices.ContainsFunc(all, func(other *Environment) bool { return slices.Equal(other.sites, e.sites) }) {
				all = append(all, e)
			}
		}
	}
	return all
}

func pathFolders(vars environ.Env) []string {
	return existingOnce(slices.DeleteFunc(filepath.SplitList(vars.Get("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) }))
}

func programFolders(dir string) (folders []string) {
	for _, folder := range []string{"bin", "Scripts", "Library/bin", "usr/bin", "Contents/MacOS", "."} {
		if dir != "" {
			folders = append(folders, filepath.Join(dir, folder))
		}
	}
	return folders
}

// findProgram returns the first of the names that is a program in one of the folders, or "".
func findProgram(folders []string, names ...string) string {
	for _, name := range names {
		for _, folder := range folders {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				return path
			}
		}
	}
	return ""
}

// sitesOf returns the folders that an interpreter imports packages from, in its own order. dir is its environment, if any.
func sitesOf(vars environ.Env, python, dir string) (sites []string) {
	config := venvSettings(dir)
	real := realInterpreter(python, dir, config)
	base := filepath.Dir(real)
	if runtime.GOOS != "windows" {
		base = filepath.Dir(base)
	}
	// The real file is named python3.11, or else there is one version in its folder.
	version := "python3*"
	if name := filepath.Base(real); strings.HasPrefix(name, "python3.") && runtime.GOOS != "windows" {
		version = name
	}
	under := func(root string) (found []string) {
		for _, pattern := range []string{"local/lib/V/*-packages", "lib/V/site-packages", "lib64/V/site-packages", "lib/pypy*/site-packages",
			"lib/python3/dist-packages", "Lib/site-packages"} {
			found = append(found, glob(root, strings.Replace(pattern, "V", version, 1))...)
		}
		return found
	}
	sites = filepath.SplitList(vars.Get("PYTHONPATH"))
	if config != nil {
		if sites = append(sites, under(dir)...); !strings.EqualFold(config["include-system-site-packages"], "true") {
			return existingOnce(sites)
		}
	} else if dir != "" && under(dir) != nil {
		base = dir
	}
	switch home, err := os.UserHomeDir(); {
	case vars.Get("PYTHONNOUSERSITE") != "":
	case runtime.GOOS == "windows":
		sites = append(sites, windowsUserSite(vars, base))
	case err == nil && version != "python3*":
		sites = append(sites, filepath.Join(cmp.Or(vars.Get("PYTHONUSERBASE"), filepath.Join(home, ".local")), "lib", version, "site-packages"))
	}
	return existingOnce(append(sites, under(base)...))
}

// windowsUserSite returns where `pip install --user` puts packages for the Python in a folder, or "". That is named after
// the interpreter's DLL, such as python312.dll, and its processor.
func windowsUserSite(vars environ.Env, base string) string {
	libraries := glob(base, "python3[0-9]*.dll")
	if libraries == nil {
		return ""
	}
	name := "P" + strings.TrimSuffix(filepath.Base(libraries[0]), ".dll")[1:] + map[string]string{"386": "-32", "arm64": "-arm64"}[binary.ArchOf(libraries[0])]
	return filepath.Join(cmp.Or(vars.Get("PYTHONUSERBASE"), filepath.Join(vars.Get("APPDATA"), "Python")), name, "site-packages")
}

// venvSettings returns the keys of a venv's pyvenv.cfg, or nil if dir is no venv.
func venvSettings(dir string) map[string]string {
	data := readFile(filepath.Join(dir, "pyvenv.cfg"))
	if dir == "" || data == nil {
		return nil
	}
	config := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		key, value, _ := strings.Cut(line, "=")
		config[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	return config
}

// realInterpreter follows an interpreter's links. A venv that holds a copy says where the original is.
func realInterpreter(python, dir string, config map[string]string) string {
	real, err := filepath.EvalSymlinks(python)
	if err != nil {
		return python
	}
	if config["home"] == "" || venvSettings(filepath.Dir(filepath.Dir(real))) == nil {
		return real
	}
	name := filepath.Base(real)
	if folders := glob(dir, "lib/python3.*"); len(folders) == 1 {
		name = filepath.Base(folders[0])
	}
	if original, err := filepath.EvalSymlinks(filepath.Join(config["home"], name)); err == nil {
		return original
	}
	return filepath.Join(config["home"], name)
}

// findOwners returns, for each folder of packages, the conda environment that it belongs to, or else e. A venv that
// shares its base's packages, or PYTHONPATH, leads into such a folder, and what lies there links that environment's loader.
func (e *Environment) findOwners() map[string]*Environment {
	owners := map[string]*Environment{}
	for _, site := range e.sites {
		owners[site] = e
		if dir := probe.AppOf(site); dir != "" && venvSettings(dir) == nil && !locate.SameFile(dir, e.Dir) {
			owners[site] = newEnvironment(e.Variables, dir, "", nil)
		}
	}
	return owners
}

// existingOnce drops the folders that do not exist, and second names for one folder, such as lib64 for lib.
func existingOnce(folders []string) (kept []string) {
	var seen []os.FileInfo
	for _, folder := range folders {
		if info, err := os.Stat(folder); err == nil && !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			kept, seen = append(kept, folder), append(seen, info)
		}
	}
	return kept
}

// glob matches a slash-separated pattern under dir, whose own name is taken literally.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

// readFile returns the start of a regular file, or nil.
func readFile(path string) []byte {
	if !locate.IsFile(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	return data
}

// fileNames returns the names in a folder, sorted.
func fileNames(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	slices.Sort(names)
	return names
}

// Sites returns the folders from which its Python imports packages.
func (e *Environment) Sites() []string { return slices.Clone(e.sites) }
