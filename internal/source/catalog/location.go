package catalog

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/source/locate"
)

// candidates lists the files that a location may mean. A URL with no known suffix may be a folder or a file.
func candidates(location, usualName string) []string {
	if locate.IsFolder(location) || locate.IsZipMirror(location) {
		return []string{filepath.Join(location, usualName)}
	}
	u, err := url.Parse(location)
	if err != nil || !locate.IsRemote(location) || slices.Contains([]string{".json", ".lock", ".yaml", ".yml"}, strings.ToLower(path.Ext(u.Path))) {
		return []string{location}
	}
	inside := u.JoinPath(usualName).String()
	if u.Path == "" || strings.HasSuffix(u.Path, "/") {
		return []string{inside}
	}
	return []string{inside, location}
}
