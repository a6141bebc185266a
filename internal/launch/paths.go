package launch

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/launch/probes"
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
func (e *Environment) addPackagedLoader(view *probe.View, packages []probe.Package) error {
	i := slices.IndexFunc(packages, func(p probe.Package) bool { return p.Loader != "" })
	noFolder := runtime.GOOS != "windows" && view.Env["OCL_ICD_VENDORS"] == ""
	if i < 0 || noFolder || e.Machine.Loader.Outcome.State != platforms.StateMissing {
		return nil
	}
	loader := packages[i].Loader
	folder := filepath.Dir(loader)
	if vendors := view.Env["OCL_ICD_VENDORS"]; vendors != "" {
		var err error
		if folder, err = probes.LinkTo(loader, vendors); err != nil {
			return err
		}
	}
	return e.prepend(probe.LibraryPathVariable(), []string{folder})
}
