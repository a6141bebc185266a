// Package locate tells URLs from paths, and turns what a user typed into one or the other.
// A location is an http or https URL, or a local path.
package locate

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// IsRemote reports whether a location is a URL.
func IsRemote(location string) bool {
	scheme, _, found := strings.Cut(location, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// IsFolder reports whether a location is a folder on this machine.
func IsFolder(location string) bool {
	info, err := os.Stat(location)
	return err == nil && info.IsDir()
}

// IsFile reports whether a location is a regular file on this machine.
func IsFile(location string) bool {
	info, err := os.Stat(location)
	return err == nil && info.Mode().IsRegular()
}

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

// Within reports whether a path is dir or lies below it. It follows no links.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Argument returns the location that an argument names. A path stays as it was typed.
func Argument(arg string) (string, error) {
	scheme, _, isURL := strings.Cut(arg, "://")
	switch {
	case arg == "":
		return "", manifest.Errorf(manifest.CodeUsage, "an empty argument stands where a file, a folder or a URL should be")
	case !isURL || len(scheme) == 1 || IsRemote(arg):
		return arg, nil
	}
	location, err := new(manifest.Manifest).Locate(arg)
	if err != nil {
		return "", manifest.Errorf(manifest.CodeUsage, "%s is not a path, nor an http, https or file URL that this system can open", redact.URL(arg))
	}
	return location, nil
}

// Absolute is Argument, with a result that means the same from any working folder.
func Absolute(arg string) (string, error) {
	location, err := Argument(arg)
	if err != nil || IsRemote(location) {
		return location, err
	}
	return filepath.Abs(location)
}

// URL writes an absolute location as a URL, so that a % or ? in a path stays part of it.
func URL(location string) string {
	if IsRemote(location) {
		return location
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(location), "/")}).String()
}
