// Package native holds the small libraries that work inside other programs, and the variables that switch them on.
// The source is in src, and the script named build makes lib from it.
package native

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/environ"
)

const (
	// RecordsVariable names the folder in which each watched process makes its record.
	RecordsVariable = "CLRESOLVE_RECORDS"
	// ShowVariable names the one device that the filter shows.
	ShowVariable = "CLRESOLVE_SHOW"
	// folderPrefix starts the name of the folder that a library is written to.
	folderPrefix = "native-"
)

// Library is one of the libraries. It is empty where this system has none.
type Library struct {
	name  string
	image string
}

// Watcher records a process's OpenCL calls. Filter is a driver that shows one device of another.
// On Windows they are one file, which must be the first of OCL_ICD_FILENAMES.
var Watcher, Filter = Library{watcherName, watcher}, Library{filterName, filter}

// Exists reports whether this system has the library.
func (l Library) Exists() bool { return l.image != "" }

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
		if present, _ := os.ReadFile(path); !bytes.Equal(present, []byte(l.image)) {
			err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), durable.WriteFile(path, []byte(l.image), 0o644))
		}
		if err == nil {
			path, err = loadableName(path)
		}
		if failure = err; err == nil {
			return path, nil
		}
	}
	return "", failure
}

// IsOurs reports whether a path is that of one of the libraries, of any release.
func IsOurs(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return name != "" && (name == watcherName || name == filterName)
}

// Show returns the value of ShowVariable for a driver's device, which is numbered from 0 through all its platforms.
func Show(driver string, ordinal int) string { return strconv.Itoa(ordinal) + ";" + driver }

// ShowNone is the value of ShowVariable that hides every driver, on Windows.
const ShowNone = "none"

// Shown returns the driver and the device that the variables have the filter show. The driver is "" if there is none.
func Shown(env environ.Env) (driver string, ordinal int) {
	number, driver, _ := strings.Cut(env.Get(ShowVariable), ";")
	ordinal, _ = strconv.Atoi(number)
	return driver, ordinal
}

// Watched returns the variables under which programs load the watcher, which is at path, and make their records in a folder.
func Watched(env environ.Env, path, records string) environ.Env {
	changes := map[string]string{RecordsVariable: records}
	if list := listOf(env); !slices.ContainsFunc(list, IsOurs) {
		changes[listVariable] = strings.Join(withWatcher(list, path), string(filepath.ListSeparator))
	}
	// AddressSanitizer would refuse to start behind a preloaded library.
	if listVariable == "LD_PRELOAD" {
		changes["ASAN_OPTIONS"] = strings.Trim(asanOption+":"+env.Get("ASAN_OPTIONS"), ":")
	}
	return env.With(changes)
}

const asanOption = "verify_asan_link_order=0"

// Unwatched undoes [Watched], so that clresolve's own children are not taken for the user's program.
func Unwatched(env environ.Env) environ.Env {
	if env.Get(RecordsVariable) == "" {
		return env
	}
	changes := map[string]string{RecordsVariable: ""}
	if watcherName != filterName || env.Get(ShowVariable) == "" {
		changes[listVariable] = strings.Join(slices.DeleteFunc(listOf(env), IsOurs), string(filepath.ListSeparator))
	}
	return env.With(changes)
}
