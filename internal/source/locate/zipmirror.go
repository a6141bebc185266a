package locate

import (
	"os"
	"path/filepath"
	"strings"
)

// IsZipMirror reports whether a location names a one-file mirror: a zip that stands for the folder that it holds.
func IsZipMirror(location string) bool {
	return strings.EqualFold(filepath.Ext(location), ".zip") && !IsRemote(location) && !IsFolder(location)
}

// SplitZipMirror splits a path that leads through a one-file mirror, such as mirror.zip/index.json.
func SplitZipMirror(path string) (archive, member string, ok bool) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !IsZipMirror(dir) {
			continue
		}
		if info, err := os.Stat(dir); err == nil && info.Mode().IsRegular() {
			member, err := filepath.Rel(dir, path)
			return dir, filepath.ToSlash(member), err == nil
		}
	}
	return "", "", false
}
