package probe

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/platforms"
)

// driverScan is what files and variables say about the drivers, before anything is loaded.
type driverScan struct {
	env    environ.Env
	app    *platforms.App
	linker *linker
	loader loaderFile
	// vendors are the places that the loader reads.
	vendors []string
	// searched are the folders in which entries were looked for.
	searched []string
	// vendorsOverridden is whether the user has pointed the loader at another vendors folder. That is deliberate, so
	// drivers registered only in the usual folder are ignored.
	vendorsOverridden bool
	// readsFilenames is whether the loader reads OCL_ICD_FILENAMES in this user's processes.
	readsFilenames bool
	// elevated is whether the user is an administrator on Windows, and the loader is new enough to know that variable.
	elevated bool
	entries  []platforms.Entry
	// filter is that of the launch that the variables come from.
	filter filter
	// paths gives, for a library's real path, the path by which to load it. They differ in what $ORIGIN means.
	paths map[string]string
	// offPath returns the folders outside the linker's search path where vendors' installers put libraries.
	offPath func() []string
	// state is whatever else the system says that bears on the drivers, for the fingerprint.
	state []byte
}

func scanDrivers(options Options) (*driverScan, error) {
	s := &driverScan{env: native.Unwatched(options.Env), linker: newLinker(options.Env), paths: map[string]string{}}
	s.offPath = sync.OnceValue(s.offPathFolders)
	if options.App != "" {
		var err error
		if s.app, err = DescribeApp(options.App); err != nil {
			return nil, err
		}
	}
	s.loader = findLoader(options.Loader, s.app, s.linker)
	s.addRegistered()
	for _, driver := range options.Packages {
		s.add(platforms.Entry{Route: platforms.RoutePrefix, Source: driver.ICD, Name: driver.ICD})
	}
	s.seeThroughFilter()
	return s, nil
}

func (s *driverScan) addFilenames(read bool) {
	s.readsFilenames = read
	for _, name := range filepath.SplitList(s.env.Get("OCL_ICD_FILENAMES")) {
		if name != "" {
			s.add(platforms.Entry{Route: platforms.RouteVariable, Source: "OCL_ICD_FILENAMES", Name: name, Read: read})
		}
	}
}

// add looks for the library that an entry names, and records the entry.
func (s *driverScan) add(entry platforms.Entry) {
	if entry.Name != "" {
		var own []string
		if s.loader.own {
			own = []string{filepath.Dir(s.loader.path)}
		}
		if entry.Library = s.addLibraryPath(s.linker.find(entry.Name, own...)); entry.Library == "" {
			entry.Detail = "there is no such file"
			if filepath.Base(entry.Name) == entry.Name {
				entry.Detail = "it is not in " + LibraryPathVariable() + " or the system's library folders"
			}
			entry.FoundAt = s.addLibraryPath(s.findAnywhere(filepath.Base(entry.Name)))
		}
	}
	s.entries = append(s.entries, entry)
}

// addLibraryPath notes how to load a library, and returns the real path that identifies it.
func (s *driverScan) addLibraryPath(path string) string {
	library := realPath(path)
	for known := range s.paths {
		if sameName(known, library) {
			return known
		}
	}
	if _, known := s.paths[library]; !known && path != "" {
		s.paths[library] = path
	}
	return library
}

// findAnywhere looks for a library on the linker's path, and where vendors' installers put drivers without telling the
// linker.
func (s *driverScan) findAnywhere(name string) string {
	var folders []string
	if s.app != nil {
		folders = LibraryFolders(s.app.Dir)
	}
	if path := s.linker.find(name, folders...); path != "" {
		return path
	}
	return findIn(s.offPath(), name)
}

// rocmFolders returns patterns for the places of ROCm's driver under a root, which ends in a slash or is empty. It has moved twice.
func rocmFolders(root string) (patterns []string) {
	for _, folder := range []string{"core-*/lib/opencl", "lib/opencl", "lib", "opencl/lib"} {
		patterns = append(patterns, root+folder)
	}
	return patterns
}

// offPathFolders returns those of the vendors' folders that exist.
func (s *driverScan) offPathFolders() (folders []string) {
	if rocm := s.env.Get("ROCM_PATH"); rocm != "" {
		for _, pattern := range rocmFolders("") {
			folders = append(folders, glob(rocm, pattern)...)
		}
	}
	for _, system := range systemLibraryFolders() {
		folders = append(folders, filepath.Join(system, "intel-opencl"), filepath.Join(system, "nvidia", "current"))
	}
	for _, pattern := range vendorFolders() {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches) // The newest release first.
		folders = append(folders, matches...)
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !isFolder(folder) })
}

// libraries returns the drivers that the entries lead to, each once.
func (s *driverScan) libraries() (libraries []string) {
	for _, entry := range s.entries {
		for _, library := range []string{entry.Library, entry.FoundAt} {
			if library != "" && entry.Defect != platforms.DefectOtherBits && !slices.Contains(libraries, library) {
				libraries = append(libraries, library)
			}
		}
	}
	return libraries
}

// loads reports whether the application's loader will load the library.
func (s *driverScan) loads(library string) bool {
	return slices.ContainsFunc(s.entries, func(e platforms.Entry) bool { return e.Library == library && e.Read && e.Defect == "" })
}
