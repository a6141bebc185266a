package app

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Loader is the loader that one copy of some software gets.
type Loader struct {
	// App and Path are the probe's options for seeing what the software sees. Either may be empty.
	App, Path string
	// Own means that the software has one inside it, or will bring one, and so needs none from the system.
	Own bool
	// Unopenable means that the system has a loader, but under none of the names that the software tries.
	Unopenable bool
}

// Loader finds the copy's loader. named is the file that one of its own settings names, or "".
func (c *Copy) Loader(named string) Loader {
	last := c.Chain()[len(c.Chain())-1]
	use, env := last.Profile.Software.Loader, last.Owner
	system := probe.Options{Env: env.Variables}.SystemLoader()
	ofEnvironment := func(path string) Loader {
		// With no path the probe would take the environment's, which is not this software's.
		if path = cmp.Or(path, system); path == "" && env.ownLoader() != "" {
			return Loader{}
		}
		return Loader{App: env.Dir, Path: path}
	}
	inEnvironment := func(name string) string {
		if path := filepath.Join(env.Dir, "lib", name); env.Dir != "" && isFile(path) {
			return path
		}
		return probe.Options{Env: env.Variables}.FindLibrary(name)
	}
	willBeWheel := !last.Installed && env.condaPackages() == nil && runtime.GOOS == "linux"
	switch bundled := last.bundledLoader(); {
	case named != "":
		return ofEnvironment(cmp.Or(inEnvironment(named), named))
	case cmp.Or(last.Linked, bundled) != "":
		return ofEnvironment(cmp.Or(last.Linked, bundled))
	case last.BundlesLoader || use.Wheel != "" && willBeWheel,
		use.Wheel == manifest.WheelStatic && last.Origin == manifest.OriginWheel && runtime.GOOS == "linux":
		// It reads the system's vendors folder, as the system's loader does.
		l := ofEnvironment("")
		l.Own = true
		return l
	case use.Opens != nil && runtime.GOOS == "linux":
		for _, name := range use.Opens {
			if path := inEnvironment(name); path != "" {
				return ofEnvironment(path)
			}
		}
		l := ofEnvironment(env.sharedLoader())
		l.Unopenable = l.Path != ""
		return l
	}
	l := ofEnvironment(env.sharedLoader())
	l.Own = !last.Installed && env.condaPackages() != nil && env.sharedLoader() == "" // conda would install one.
	return l
}

// BorrowedLoader returns the folder of another environment than the one that runs the copy, if its loader is there.
func (c *Copy) BorrowedLoader() string {
	if last := c.Chain()[len(c.Chain())-1]; last.Owner != last.Env && last.Owner.sharedLoader() != "" {
		return last.Owner.Dir
	}
	return ""
}

// bundledLoader returns the loader that came in the copy's wheel, or "".
func (c *Copy) bundledLoader() string {
	rules := c.Profile.Software
	if !c.Installed || c.Origin == manifest.OriginConda || !slices.Contains(c.Env.sites, c.Path) {
		return ""
	}
	for _, name := range slices.Concat(rules.Modules, rules.Distributions) {
		name = strings.ReplaceAll(name, "-", "_")
		for _, folder := range []string{name + ".libs", name + "/.libs"} {
			folder = filepath.Join(c.Path, folder)
			if files := slices.DeleteFunc(fileNames(folder), func(file string) bool { return !binary.IsLoaderFile(file) }); len(files) > 0 {
				return filepath.Join(folder, files[0])
			}
		}
	}
	return ""
}

// ownLoader returns the loader that the probe takes for the environment's, or "".
func (e *Environment) ownLoader() string {
	if app, err := probe.DescribeApp(e.Dir); e.Dir != "" && err == nil {
		return app.Loader
	}
	return ""
}

// sharedLoader returns the loader in the environment's library folders, which serves all its software, or "".
func (e *Environment) sharedLoader() string {
	if e.Dir == "" {
		return ""
	}
	return probe.LoaderOf(e.Dir)
}
