package installer

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/manifest"
)

// linkerToken matches the names that Linux's dynamic linker replaces in any path that it is given.
var linkerToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$(?:(?:LIB|ORIGIN|PLATFORM)\b|\{(?:LIB|ORIGIN|PLATFORM)\})`)
})

// searchPathError returns an error if a package's path would be misread on a search path. None has a way to quote.
func searchPathError(pkg Package) *manifest.Error {
	var misread string
	separator := string(filepath.ListSeparator)
	switch onLinux := runtime.GOOS == "linux"; {
	case len(pkg.Paths.Bin)+len(pkg.Paths.Lib)+len(pkg.Paths.Python) > 0 && strings.Contains(pkg.Path, separator):
		misread = separator
	case onLinux && len(pkg.Paths.Lib) > 0 && strings.Contains(pkg.Path, ";"):
		misread = ";"
	case onLinux && (len(pkg.Paths.Lib) > 0 || pkg.isDriver()) && strings.Contains(pkg.Path, "$"):
		misread = linkerToken().FindString(pkg.Path)
	}
	if misread == "" {
		return nil
	}
	err := manifest.Errorf(manifest.CodePrefixUnavailable, "The files of %s would not be found in %s: a search path cannot hold %q.", pkg.Manifest.Name, pkg.Path, misread)
	err.Findings[0].Plugin = pkg.Manifest.Name
	return err.WithFix("use a --prefix whose path is without it")
}

// checkSearchPaths refuses to add a package that could not be found. An image may yet be moved, so it is let through.
func (in *installation) checkSearchPaths() error {
	for _, pkg := range in.missingFrom(in.live, in.next) {
		if err := searchPathError(pkg); err != nil && !in.isImage() {
			return err
		}
	}
	return nil
}

// warnOfUnlistedPrograms tells of new packages that have programs in bin, but put no folder on PATH.
func (in *installation) warnOfUnlistedPrograms() {
	for _, pkg := range in.result.Added {
		if pkg.Path == "" || pkg.isDriver() || len(pkg.Paths.Bin) > 0 {
			continue
		}
		// An archive often has one folder at its top.
		folders := []string{"bin"}
		if top, _ := os.ReadDir(pkg.Path); len(top) == 1 {
			folders = append(folders, top[0].Name()+"/bin")
		}
		if i := slices.IndexFunc(folders, func(dir string) bool {
			programs, _ := os.ReadDir(filepath.Join(pkg.Path, dir))
			return len(programs) > 0
		}); i >= 0 {
			in.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeManifestDoubtful, pkg.Manifest.Name,
				"`clresolve run` will not find the programs in %s by name: the manifest of %s does not put that folder on PATH.",
				filepath.Join(pkg.Path, folders[i]), pkg.Manifest.Name), unlistedFolderAdvice(folders[i])))
		}
	}
}

func unlistedFolderAdvice(folder string) string {
	return "give the program's whole path, or ask the author to add `paths: {bin: [" + folder + "]}` to the artifact"
}
