package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/clresolve/clresolve/internal/textfile"
)

const indexFileName = "index.json"

// FindManifests returns the manifests in a folder and below it, sorted. It passes over hidden files and folders,
// and YAML or JSON that is plainly something else. A file too broken to judge is included, so that its mistakes show.
func FindManifests(dir string) ([]string, error) {
	found, err := scanFolder(dir)
	var files []string
	for _, f := range found {
		files = append(files, f.path)
	}
	return files, err
}

// ReadIndexDir reads the files that FindManifests finds as an index. A folder with no manifests but an
// index.json, such as a mirror, is read as that index.
func ReadIndexDir(dir string) (*Index, error) {
	found, err := scanFolder(dir)
	if err != nil {
		return nil, err
	}
	var releases, needsOnly []*Release
	var skipped []Finding
	for _, f := range found {
		switch {
		case f.release.Name == "" || f.release.Version == nil:
			if invalid, ok := errors.AsType[*Error](f.release.invalid); ok {
				skipped = append(skipped, invalid.Findings...)
			}
		case f.napari:
			needsOnly = append(needsOnly, f.release)
		default:
			releases = append(releases, f.release)
		}
	}
	if file := filepath.Join(dir, indexFileName); len(releases)+len(needsOnly) == 0 && isRegular(file) {
		if info, err := os.Stat(file); err == nil && info.Size() > MaxIndexSize {
			return nil, tooLarge(file)
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, unreadable(file, err)
		}
		return ParseIndex(data, file)
	}
	x, err := indexOf(releases)
	if err != nil {
		return nil, err
	}
	x.skipped = skipped
	// A napari.yaml beside a plugin's real manifests must not become an empty release for the resolver to fall back on.
	napari, err := indexOf(slices.DeleteFunc(needsOnly, func(r *Release) bool { return x.plugins[r.Name] != nil }))
	if err != nil {
		return nil, err
	}
	return Layer(x, napari), nil
}

// foundFile is a manifest in a folder. Its release lacks a name or a version if the file does not tell them.
type foundFile struct {
	path    string
	release *Release
	napari  bool
}

func scanFolder(dir string) ([]*foundFile, error) {
	var found []*foundFile
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		f := &foundFile{path: filepath.Join(dir, name)}
		switch {
		case err != nil && name == ".":
			return unreadable(dir, err)
		case err != nil:
			f.release = &Release{invalid: unreadable(f.path, err)}
			found = append(found, f)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case hasManifestSuffix(name) && entry.Name() != indexFileName && isRegular(f.path):
			found = append(found, f)
			readers.Go(func() error { f.read(); return nil })
		}
		return nil
	})
	if err := cmp.Or(err, readers.Wait()); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(f *foundFile) bool { return f.release == nil }), nil
}

// read sets the release, unless the file is no manifest.
func (f *foundFile) read() {
	data, err := readUpTo(f.path, MaxSize)
	if err != nil {
		f.release = &Release{invalid: err}
		return
	}
	d := readDocument(data, f.path)
	if !strings.HasPrefix(filepath.Base(f.path), "clresolve.") || d.root == nil || d.root.child("plugins") != nil {
		if startsAsIndex(data) || d.root != nil && !d.resemblesManifest() {
			return
		}
	}
	f.napari = d.isNapari()
	m, err := d.decodeFile(f.path)
	if err == nil {
		f.release = &Release{Name: m.Name, Version: m.Version, manifest: m}
		return
	}
	f.release = &Release{raw: data, invalid: err, unknownKey: d.unknownKey}
	if d.root != nil && d.root.child("name") != nil && d.root.child("version") != nil {
		f.release.Name, _ = parseName(d.root.child("name").text)
		f.release.Version, _ = parseVersion(d.root.child("version").text)
	}
}

// startsAsIndex recognizes an index or a lock by its first keys, as the whole file may exceed a manifest's limits.
func startsAsIndex(data []byte) bool {
	start := bytes.Join(bytes.Fields(data[:min(len(data), 100)]), nil)
	return bytes.Contains(start, []byte(`"kind":"`+kindIndex+`"`)) || bytes.Contains(start, []byte(`"kind":"`+kindLock+`"`))
}

// resemblesManifest tells a manifest, even one with mistakes, from a CI workflow, a package.json or a machine file.
func (d *document) resemblesManifest() bool {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return d.root.child(key) != nil })
	}
	if d.isNapari() {
		return has("opencl")
	}
	onlyOurKeys := !slices.ContainsFunc(d.root.children, func(n *node) bool { return !manifestBlock.has(n.key) })
	builds := has("opencl", "artifacts", "provides")
	return has("schema") && (builds || has("name", "requires")) || has("name") && builds || has("name") && has("version") && onlyOurKeys
}

// IsManifest reports whether a file is surely a manifest, though it may have mistakes. It is for a caller that
// would replace the file, so another tool's that shares some of our keys does not count, nor does a napari.yaml.
func IsManifest(data []byte) bool {
	data = textfile.DecodeLossy(data)
	d := readDocument(data, "")
	// What stands above a syntax error can still be read.
	const attempts = 10
	for i := 0; i < attempts && d.root == nil && len(d.mistakes) > 0; i++ {
		lines := slices.Collect(bytes.Lines(data))
		data = bytes.Join(lines[:max(0, min(d.mistakes[0].Line, len(lines))-1)], nil)
		d = readDocument(data, "")
	}
	if d.root == nil || !d.root.has("schema") || !d.root.has("name") {
		return false
	}
	if _, err := strconv.Atoi(d.root.child("schema").text); err != nil {
		return false
	}
	hasDigest := func(n *node) bool { return n.has("sha256") }
	if d.root.has("opencl") || d.root.has("artifacts") && slices.ContainsFunc(d.root.child("artifacts").items(), hasDigest) {
		return true
	}
	return !slices.ContainsFunc(d.root.children, func(n *node) bool {
		return !manifestBlock.has(n.key) && !isExtensionKey(n.key) && didYouMean(n.key, manifestBlock.keyNames()) == ""
	})
}
