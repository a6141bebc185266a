package launch

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
)

const listSeparator = string(filepath.ListSeparator)

// addSearchPaths puts the plugins' folders ahead of those that are on the paths already, and a plugin's own
// ahead of its dependencies'.
func (e *Environment) addSearchPaths(paths []manifest.Paths) error {
	var problems []error
	for _, p := range paths {
		problems = append(problems, e.prepend(probe.LibraryPathVariable(), p.Lib), e.prepend("PATH", p.Bin), e.prepend("PYTHONPATH", p.Python))
	}
	return errors.Join(problems...)
}

func (e *Environment) prepend(variable string, folders []string) error {
	for _, folder := range slices.Backward(folders) {
		if strings.Contains(folder, listSeparator) {
			return manifest.Errorf(manifest.CodePrefixUnavailable, "%s cannot go on %s, as its name holds %q", folder, variable, listSeparator).
				WithFix("install into a prefix whose path does not hold that character")
		}
		rest, changed := e.Variables[variable]
		if !changed && variable == "PATH" {
			rest = e.base.SearchPath()
		} else if !changed {
			rest = e.base.Get(variable)
		}
		// An empty element would mean the working folder.
		if e.Variables[variable] = folder; rest != "" {
			e.Variables[variable] += listSeparator + rest
		}
	}
	return nil
}

// addPackagedLoader lends a driver package's loader to a machine that has none. It gets a folder of its own,
// because the package's other libraries would take the place of the application's.
func (e *Environment) addPackagedLoader(view *probe.View, options probe.Options) (err error) {
	packages := options.Packages
	i := slices.IndexFunc(packages, func(p probe.Package) bool { return p.Loader != "" })
	noFolder := runtime.GOOS != "windows" && view.Env["OCL_ICD_VENDORS"] == ""
	if i < 0 || noFolder || e.Machine.Loader.Outcome.State != platforms.StateMissing {
		return nil
	}
	loader := packages[i].Loader
	var folder string
	if runtime.GOOS == "windows" {
		folder = copyOfLoader(loader, cmp.Or(options.CacheDir, download.CacheDir()))
	} else if folder, err = probes.LinkTo(loader, view.Env["OCL_ICD_VENDORS"]); err != nil {
		return err
	}
	return e.prepend(probe.LibraryPathVariable(), []string{folder})
}

// copyOfLoader returns a folder in the cache that has a DLL, and those beside it that it imports and Windows lacks.
// If none can be written, it returns the DLL's own folder.
func copyOfLoader(loader, cache string) string {
	home := filepath.Dir(loader)
	image, _ := os.ReadFile(loader)
	info, err := binary.Inspect(loader)
	if err != nil || cache == "" {
		return home
	}
	folder, names := filepath.Join(cache, fmt.Sprintf("loader-%.6x", sha256.Sum256(image))), []string{filepath.Base(loader)}
	for _, name := range info.Needed {
		if filepath.IsLocal(name) && !strings.HasPrefix(name, "api-ms-") && (probe.Options{Env: []string{}}).FindLibrary(name) == "" {
			names = append(names, name)
		}
	}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(home, name))
		if file := filepath.Join(folder, name); err == nil && !locate.IsFile(file) &&
			cmp.Or(os.MkdirAll(folder, 0o700), durable.WriteFile(file, content, 0o644)) != nil {
			return home
		}
	}
	return folder
}
