package app

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Loader is the loader that a program gets.
type Loader struct {
	// App and Path are the probe's options for seeing what the program sees. Either may be empty.
	App, Path string
	// Own means that the software has one inside it, or will bring one, and so needs none from the system.
	Own bool
	// Unopenable means that the system has a loader, but under none of the names that the software tries.
	Unopenable bool
	// Unfollowed is a setting that names another file, which an author's manifest may not have loaded.
	Unfollowed *selection.Setting
}

// Loader returns the loader of the target as a whole: the named one, else the environment's, else the system's.
func (t *Target) Loader() Loader {
	if t.loader != "" {
		return Loader{App: t.Env.Dir, Path: t.loader}
	}
	env := t.Env.loaderOwner()
	return Loader{App: env.Dir, Path: cmp.Or(env.ownLoader(), env.systemLoader())}
}

// LoaderOf returns the loader of one piece of software. An author's manifest may name a file only if it is trusted.
func (t *Target) LoaderOf(s *Software, trusted bool) Loader {
	if t.Flags.Loader != "" || t.loader != "" && s.Env.Dir == t.Env.Dir {
		return t.Loader()
	}
	user, use := s.Chooser(), s.Profile.Software.Loader
	named := user.Setting(use.Variable, use.Key)
	switch {
	case named.Value == "" || user.Takes(nil).Off != nil: // It may be the word that switches OpenCL off.
		return s.Binding().loader()
	case !trusted && !profiles.IsBuiltIn(s.Profile):
		l := s.Binding().loader()
		l.Unfollowed = &named
		return l
	}
	env := s.Binding().Owner
	return env.through(cmp.Or(env.findLibrary(named.Value), named.Value))
}

// loader returns the one that software which calls OpenCL itself links or opens.
func (s *Software) loader() Loader {
	use, env, onLinux := s.Profile.Software.Loader, s.Owner, runtime.GOOS == "linux"
	willBeWheel := !s.Installed && env.condaPackages() == nil && (onLinux || runtime.GOOS == "windows" && use.Wheel == manifest.WheelStatic)
	if own := cmp.Or(s.linked, s.bundledLoader()); own != "" {
		return env.through(own)
	}
	if library := s.libraryWithLoader(); library != "" {
		return env.through(library)
	}
	if s.BundlesLoader || use.Wheel != "" && willBeWheel || use.Wheel == manifest.WheelStatic && s.Origin == manifest.OriginWheel && onLinux {
		l := env.through("") // It reads the system's vendors folder, as the system's loader does.
		l.Own = true
		return l
	}
	l := env.through(env.sharedLoader())
	if use.Opens == nil || !onLinux {
		l.Own = !s.Installed && env.condaPackages() != nil && env.sharedLoader() == "" // conda would install one.
		return l
	}
	for _, name := range use.Opens {
		if path := env.findLibrary(name); path != "" {
			return env.through(path)
		}
	}
	l.Unopenable = l.Path != ""
	return l
}

// bundledLoader returns the loader that came in the software's wheel, or "".
func (s *Software) bundledLoader() string {
	rules := s.Profile.Software
	if !s.Installed || s.Origin == manifest.OriginConda || !slices.Contains(s.Env.sites, s.Path) {
		return ""
	}
	for _, name := range slices.Concat(rules.Modules, rules.Distributions) {
		name = strings.ReplaceAll(name, "-", "_")
		for _, folder := range []string{name + ".libs", name + "/.libs"} {
			files := fileNames(filepath.Join(s.Path, folder))
			if i := slices.IndexFunc(files, binary.IsLoaderFile); i >= 0 {
				return filepath.Join(s.Path, folder, files[i])
			}
		}
	}
	return ""
}

// libraryWithLoader returns the DLL of the software's Python package that has a loader linked into it, or "".
func (s *Software) libraryWithLoader() string {
	if runtime.GOOS != "windows" || !s.Installed || s.Profile.Software.Loader.Wheel != manifest.WheelStatic {
		return ""
	}
	for _, module := range s.Profile.Software.Modules {
		libraries := slices.Concat(glob(filepath.Join(s.Path, module), "*.dll"), glob(filepath.Join(s.Path, module), "*/*.dll"))
		if i := slices.IndexFunc(libraries, probe.HoldsLoader); i >= 0 {
			return libraries[i]
		}
	}
	return ""
}

// through returns the Loader for software in this environment that loads the file at path, or the system's if path is empty.
func (e *Environment) through(path string) Loader {
	// The system has no loader. Leave App empty too, or the probe would fall back on the environment's own loader,
	// which this software does not load.
	if path = cmp.Or(path, e.systemLoader()); path == "" && e.ownLoader() != "" {
		return Loader{}
	}
	return Loader{App: e.Dir, Path: path}
}

// loaderOwner returns the conda environment whose packages bring their loader into this one, or else e.
func (e *Environment) loaderOwner() *Environment {
	if !slices.ContainsFunc(e.sites, func(site string) bool { return e.owners()[site] != e }) {
		return e
	}
	for _, s := range e.Modules() {
		if owner := s.Binding().Owner; owner != e && owner.sharedLoader() != "" {
			return owner
		}
	}
	return e
}

func (e *Environment) findLibrary(name string) string {
	if path := filepath.Join(e.Dir, "lib", name); e.Dir != "" && locate.IsFile(path) {
		return path
	}
	return probe.Options{Env: e.Variables}.FindLibrary(name)
}

func (e *Environment) systemLoader() string { return probe.Options{Env: e.Variables}.SystemLoader() }

// ownLoader returns the environment's loader, which may be that of pyopencl's wheel, or "".
func (e *Environment) ownLoader() string {
	if e.Facts() == nil {
		return ""
	}
	return e.Facts().Loader
}

// sharedLoader returns the loader in the environment's library folders, which serves all its software, or "".
func (e *Environment) sharedLoader() string {
	if e.Dir == "" {
		return ""
	}
	return probe.LoaderOf(e.Dir)
}
