package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
)

// Parse reads a manifest in YAML or JSON. The origin is the path or URL that it came from: findings name it,
// and relative URLs start from it. The files of kernels are read from beside a local origin.
// An error is an *Error that lists every mistake.
func Parse(data []byte, origin string) (*Manifest, error) {
	return readDocument(data, origin).decodeFile(origin)
}

// decodeFile is decode for a file of its own. A package can make that a link to any file of the user's, so nothing is
// quoted from one that leads out of its folder.
func (d *document) decodeFile(origin string) (*Manifest, error) {
	m, err := d.decode(origin, folderOf(origin))
	switch {
	case !leadsOutside(origin):
		return m, err
	case err == nil:
		m.source = nil
		return m, nil
	}
	d.root, d.unknownKey = nil, ""
	failure := Errorf(CodeManifestInvalid, "it is a link to a file outside its folder, and that file is not a valid manifest").
		WithFix("to see the mistakes, name that file itself")
	failure.Findings[0].File = d.file
	return nil, failure
}

func leadsOutside(origin string) bool {
	file := absolute(origin)
	if info, err := os.Lstat(file); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return false
	}
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return false // It is a pipe, as /dev/stdin may be.
	}
	folder, _ := filepath.EvalSymlinks(filepath.Dir(file))
	inside, err := filepath.Rel(folder, target)
	return err != nil || !filepath.IsLocal(inside)
}

// ParseFS reads a manifest and takes its kernels' files from folder, which may be in a wheel or on a server.
// With a nil folder, kernels can name only files whose text the manifest holds.
func ParseFS(data []byte, origin string, folder fs.FS) (*Manifest, error) {
	return readDocument(data, origin).decode(origin, folder)
}

func (d *document) decode(origin string, folder fs.FS) (*Manifest, error) {
	if d.isOtherFile() {
		failure := Errorf(CodeManifestInvalid, "it is not a clresolve manifest, as it has neither `schema` nor `opencl`").
			WithFix("name a manifest, or for `check` a program, a Python script, a notebook or a wheel")
		failure.Findings[0].File = d.file
		return nil, failure
	}
	var m *Manifest
	if reader := (&decoder{document: d, folder: folder}); d.isNapari() {
		m = reader.napariManifest()
	} else {
		m = reader.manifest()
	}
	if err := d.err(); err != nil {
		return nil, err
	}
	m.Origin, m.source = absolute(origin), d
	return m, nil
}

// isOtherFile reports whether the document was never meant as a manifest. Advice on its "mistakes" would spoil it.
func (d *document) isOtherFile() bool {
	switch name := strings.ToLower(baseName(d.file)); {
	case name == "" || strings.HasPrefix(name, "clresolve.") || d.isNapari():
		return false
	case d.root == nil || d.root.kind != mapNode:
		return !hasManifestSuffix(name) && path.Ext(name) != ""
	}
	isForeign := func(n *node) bool {
		return !manifestBlock.has(n.key) && !isExtensionKey(n.key) && didYouMean(n.key, manifestBlock.keyNames()) == ""
	}
	return !d.root.has("schema") && !d.root.has("opencl") && !d.resemblesManifest() && slices.ContainsFunc(d.root.children, isForeign)
}

// isNapari reports whether the document is napari's plugin manifest, by its file name or its main key.
func (d *document) isNapari() bool {
	if d.root == nil || d.root.kind != mapNode || d.root.child("schema") != nil {
		return false
	}
	name := strings.ToLower(baseName(d.file))
	return name == "napari.yaml" || name == "napari.yml" || d.root.child("contributions") != nil
}

// defaultFileNames are the files that Read looks for in a folder, in order.
var defaultFileNames = []string{"clresolve.yaml", "clresolve.yml", "clresolve.json", "napari.yaml"}

// Read reads a manifest file, or a folder's clresolve.yaml, clresolve.yml, clresolve.json or napari.yaml.
func Read(fileOrFolder string) (*Manifest, error) {
	file := fileOrFolder
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		if file = defaultFile(fileOrFolder); file == "" {
			return nil, Errorf(CodeUsage, "the folder %s holds no %s", fileOrFolder, wordlist.Join(defaultFileNames, "or")).
				WithFix("name the manifest or, for an application's or an environment's folder, give it as --app")
		}
	}
	data, err := readUpTo(file, MaxSize)
	if err != nil {
		return nil, err
	}
	return Parse(data, file)
}

func defaultFile(dir string) string {
	for _, name := range defaultFileNames {
		if file := filepath.Join(dir, name); isRegular(file) {
			return file
		}
	}
	return ""
}

func isRegular(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

// readUpTo reads at most one byte more than limit, which is enough for the parser to refuse the file.
func readUpTo(file string, limit int64) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, unreadable(file, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, unreadable(file, err)
	}
	return data, nil
}

func unreadable(file string, err error) *Error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	failure := Errorf(CodeUsage, "cannot read %s: %w", file, err)
	failure.Findings[0].File = file
	return failure
}
