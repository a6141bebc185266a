package catalog

import (
	"bytes"
	"cmp"
	"path/filepath"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
)

// readFolder reads a folder of manifests, with the yanks of the index files in it: `yank` changes no manifest.
func readFolder(dir string) (*manifest.Index, error) {
	index, err := manifest.ReadIndexDir(dir)
	if err != nil {
		return nil, err
	}
	top, _ := filepath.Abs(dir)
	indexes := folderIndexes{}
	for release := range releasesOf(index) {
		m, err := release.Manifest()
		if err != nil {
			continue
		}
		if filepath.Base(m.Origin) == IndexName {
			break // The folder has no manifests, and was read as that file.
		}
		yanked, err := indexes.findYanked(release, m.Origin, top)
		if err != nil {
			return nil, err
		}
		if yanked != nil {
			m.Yanked = cmp.Or(m.Yanked, yanked.Yanked) // Nobody else has the manifest yet.
		}
	}
	return index, nil
}

// folderIndexes holds the index.json of each folder that has been looked in, or nil.
type folderIndexes map[string]*manifest.Index

// findYanked returns a release as yanked by an index.json beside its manifest's file or above it, or nil.
// It goes no higher than top, unless that is "".
func (f folderIndexes) findYanked(release *manifest.Release, file, top string) (*manifest.Manifest, error) {
	for dir := file; dir != top && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		index, err := f.read(dir)
		if err != nil {
			return nil, err
		}
		if m := tableOf(index, []string{release.Name}).find(release); m != nil && m.Yanked != "" {
			return m, nil
		}
	}
	return nil, nil
}

// read passes over another tool's index.json. One of ours that is damaged is an error, as it may hide a yank.
func (f folderIndexes) read(dir string) (index *manifest.Index, err error) {
	if index, known := f[dir]; known {
		return index, nil
	}
	file := filepath.Join(dir, locate.IndexName)
	const startSize = 4 << 10
	if start, _ := textfile.ReadStart(file, startSize); bytes.Contains(start, []byte(`"schema"`)) && bytes.Contains(start, []byte(`"plugins"`)) {
		var data []byte
		if data, err = download.ReadLocal(file, manifest.MaxIndexSize); err == nil {
			index, err = manifest.ParseIndex(data, file)
		}
	}
	if err == nil {
		f[dir] = index
	}
	return index, err
}
