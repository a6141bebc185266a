package probe

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// variablesWhere returns the variables whose names pass a test.
func variablesWhere(env environ.Env, wanted func(name string) bool) map[string]string {
	variables := map[string]string{}
	for _, variable := range env.List() {
		if name, value, _ := strings.Cut(variable, "="); wanted(name) {
			if runtime.GOOS == "windows" {
				name = strings.ToUpper(name)
			}
			variables[name] = value
		}
	}
	return variables
}

// maskingScheduler names the scheduler of a job that has a mask. A job with none shares its answers with a login shell.
func maskingScheduler(env environ.Env) string {
	if scheduler := env.Scheduler(); scheduler != "" && len(variablesWhere(env, environ.IsMask)) > 0 {
		return scheduler
	}
	return ""
}

// Fingerprint returns a digest that changes whenever Run might answer differently: with the loader, the entries,
// the drivers' files, their variables, the device nodes that this job may open, the user and the boot. It loads nothing.
// Quick and Timeout are not part of it.
func Fingerprint(options Options) (string, error) {
	s, err := scanDrivers(options)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	groups, _ := os.Getgroups()
	fmt.Fprintln(digest, bootID(), os.Geteuid(), groups, s.env.Get("HOME"), s.env.Get("XDG_CACHE_HOME"), maskingScheduler(s.env),
		variablesWhere(s.env, families.IsWatched), options.App, options.Libraries, options.Sysroot, options.Packages, s.loader, s.entries, s.filter, string(s.state))

	on := s.dependencies(options)
	for _, node := range on.Nodes {
		fmt.Fprintln(digest, node, MayOpen(node))
	}
	for _, path := range slices.Concat(on.Files, on.Nodes) {
		// Only a folder's libraries are watched, as its other files may change all the time.
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			fmt.Fprintln(digest, path, libraryStamps(path, info))
		} else if err == nil {
			fmt.Fprintln(digest, path, stamp(info))
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// Dependencies are the plain facts on which Run's answer rests, for a caller that cannot afford a [Fingerprint].
type Dependencies struct {
	// Files holds folders too, and Entries are the files and folders that register drivers. Any may be absent.
	Files, Entries []string
	// Nodes are device files. A scheduler may close them to one job and not to the next.
	Nodes []string
	// Variables holds the beginnings of their names.
	Variables []string
}

// DependenciesOf loads nothing.
func DependenciesOf(options Options) (Dependencies, error) {
	s, err := scanDrivers(options)
	if err != nil {
		return Dependencies{}, err
	}
	on := s.dependencies(options)
	on.Variables = append(families.WatchedStarts(), "HOME", "XDG_CACHE_HOME")
	on.Entries = append(slices.Clone(s.searched), options.Sysroot+"/dev/dri")
	for _, entry := range s.entries {
		on.Entries = append(on.Entries, entry.Source, entry.Name)
	}
	on.Entries = slices.DeleteFunc(on.Entries, func(path string) bool { return !filepath.IsAbs(path) })
	return on, nil
}

func (s *driverScan) dependencies(options Options) (on Dependencies) {
	self, _ := os.Executable()
	// Installing any system library rewrites the linker's cache, so watching it covers the drivers' dependencies.
	on.Files = slices.Concat([]string{self, s.loader.path, linkerCache}, s.linker.first)
	for _, library := range slices.Sorted(maps.Keys(s.paths)) {
		on.Files = append(on.Files, library, filepath.Dir(library))
	}
	for _, known := range families.All() {
		if name := known.Files[runtime.GOOS]; name != "" && known.VendorOnly {
			on.Files = append(on.Files, s.findAnywhere(name))
		}
	}
	if s.app != nil {
		on.Files = append(on.Files, s.app.Libraries...)
	}
	for _, pattern := range []string{"dev/dri/renderD*", "dev/kfd", "dev/nvidia[0-9]*", "dev/nvidia-caps/*"} {
		on.Nodes = append(on.Nodes, glob(options.Sysroot+"/", pattern)...)
	}
	return on
}

// libraryStamps describes the shared libraries in a folder. The system's are too many, and change only with the folder.
func libraryStamps(folder string, info os.FileInfo) (stamps []string) {
	if slices.Contains(systemLibraryFolders(), folder) || runtime.GOOS == "windows" {
		return []string{stamp(info)}
	}
	for _, path := range glob(folder, "lib*") {
		if library, err := os.Stat(path); err == nil && !library.IsDir() {
			stamps = append(stamps, library.Name(), stamp(library))
		}
	}
	return stamps
}
