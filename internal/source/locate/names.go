package locate

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// The usual names of documents, which a folder stands for.
const (
	ManifestName = "clresolve.yaml"
	IndexName    = "index.json"
	LockName     = "clresolve.lock"
)

// ExplainNotManifest explains a location that could not be read as a manifest, if its name shows that it is one of
// clresolve's other files. Otherwise it returns err, which may be nil.
func ExplainNotManifest(location string, err error) error {
	if _, absent := os.Stat(location); err == nil || absent != nil {
		return err
	}
	is := func(what, fix string) error {
		return manifest.Errorf(manifest.CodeUsage, "%s is %s, not a plugin's manifest", location, what).WithFix(fix)
	}
	content := os.DirFS(location)
	if IsZipMirror(location) {
		if archive, err := zip.OpenReader(location); err == nil {
			defer archive.Close()
			content = archive
		}
	}
	has := func(name string) bool {
		_, err := fs.Stat(content, name)
		return err == nil
	}
	switch name := strings.ToLower(filepath.Base(location)); {
	case IsFolder(location) && has(ManifestName):
	case has(LockName) && has(IndexName):
		return is("a mirror", "give it to `clresolve install` with --lock")
	case has(IndexName), name == IndexName:
		return is("an index", "give it with --index, and name a plugin that it has")
	case filepath.Ext(name) == ".lock":
		return is("a lock", "give it to `clresolve install` with --lock")
	case (&manifest.Artifact{URL: name}).Packing() != manifest.FormatFile:
		return is("a build", "name the manifest that describes it; `clresolve init` writes one")
	}
	return err
}
