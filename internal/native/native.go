// Package native holds the small libraries that work inside other programs, and the variables that switch them on.
// The source is in src, and the script named build makes lib from it.
package native

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/environ"
)

const (
	// RecordsVariable names the folder in which each watched process makes its record.
	RecordsVariable = "CLRESOLVE_RECORDS"
	// folderPrefix starts the name of the folder that a library is written to.
	folderPrefix = "native-"
)

// Library is one of the libraries. It is empty where this system has none.
type Library struct {
	name  string
	image string
}

// The libraries. On Windows they are one file, which must be the first of OCL_ICD_FILENAMES.
var (
	// Watcher records a process's OpenCL calls.
	Watcher = Library{watcherName, watcher}
	// Filter hides devices and drivers by a [Rule].
	Filter = Library{filterName, filter}
)

// Exists reports whether this system has the library.
func (l Library) Exists() bool { return l.image != "" }

// Content returns the bytes of its file.
func (l Library) Content() string { return l.image }

// Place writes the library under the first of the folders that a program can load it from, and returns its path.
// The file stays, as programs may load it for as long as they have its name.
func (l Library) Place(folders ...string) (string, error) {
	failure := errors.ErrUnsupported
	sum := sha256.Sum256([]byte(l.image))
	for _, folder := range folders {
		if folder == "" || !l.Exists() {
			continue
		}
		path := filepath.Join(folder, fmt.Sprintf("%s%x", folderPrefix, sum[:6]), l.name)
		var err error
		if !l.isAt(path) {
			err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), durable.WriteFile(path, []byte(l.image), 0o644))
		}
		// Windows refuses to replace a copy that another process has just written and loaded.
		if err == nil || l.isAt(path) {
			path, err = loadableName(path)
		}
		if failure = err; err == nil {
			return path, nil
		}
	}
	return "", failure
}

// NameForLoader returns the spelling of a driver's path that a loader is most likely to read from a variable.
func NameForLoader(path string) string {
	name, _ := loadableName(path)
	return cmp.Or(name, path)
}

func (l Library) isAt(path string) bool {
	present, _ := os.ReadFile(path)
	return string(present) == l.image
}

// IsOurs reports whether a path is that of one of the libraries, of any release.
func IsOurs(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return name != "" && (name == watcherName || name == filterName)
}

// Watched returns the variables under which programs load the watcher, which is at path, and make their records in a folder.
func Watched(env environ.Env, path, records string) environ.Env {
	changes := map[string]string{RecordsVariable: records}
	// The watcher would obey a rule that is left over from a launch whose filter has gone.
	if watcherName == filterName && !slices.ContainsFunc(listOf(env), IsOurs) {
		maps.Copy(changes, Rule{}.Variables())
	}
	changes[listVariable] = withWatcherAt(path, env)
	// AddressSanitizer would refuse to start behind a preloaded library.
	if listVariable == "LD_PRELOAD" {
		changes["ASAN_OPTIONS"] = strings.Trim(asanOption+":"+env.Get("ASAN_OPTIONS"), ":")
	}
	return env.With(changes)
}

func withWatcherAt(path string, env environ.Env) string {
	return strings.Join(withWatcher(slices.DeleteFunc(listOf(env), IsOurs), path), string(filepath.ListSeparator))
}

// KeepWatching mends changes to the variables of a watched process, so that the programs which get them are watched too.
func KeepWatching(env environ.Env, changes map[string]string) {
	list := listOf(env)
	i := slices.IndexFunc(list, IsOurs)
	if _, replaced := changes[listVariable]; replaced && i >= 0 && env.Get(RecordsVariable) != "" {
		if changed := env.With(changes); !slices.ContainsFunc(listOf(changed), IsOurs) {
			changes[listVariable] = withWatcherAt(list[i], changed)
		}
	}
}

const asanOption = "verify_asan_link_order=0"

// Unwatched undoes [Watched], so that clresolve's own children are not taken for the user's program.
func Unwatched(env environ.Env) environ.Env {
	if env.Get(RecordsVariable) == "" {
		return env
	}
	changes := map[string]string{RecordsVariable: ""}
	if watcherName != filterName || RuleIn(env).IsZero() {
		changes[listVariable] = strings.Join(slices.DeleteFunc(listOf(env), IsOurs), string(filepath.ListSeparator))
	}
	return env.With(changes)
}
