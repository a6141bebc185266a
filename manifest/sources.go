package manifest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/textfile"
)

// MaxSourceSize is the most bytes that the kernel files of one manifest may have in all.
const MaxSourceSize = 8 << 20

// plainSourceSize is the most text that is stored as it is. More is compressed, so that an index entry stays
// within MaxSize.
const plainSourceSize = MaxSize / 2

var packedSourceBlock = &block{noun: "a compressed source", keys: []key{{name: "gzip", required: true}}}

var sourcesValue = value[Sources]{read: readSources, schema: &schema{
	Type: "object",
	AdditionalProperties: &schema{
		Type: []string{"string", "object"}, Properties: map[string]*schema{"gzip": {Type: "string"}}, Required: []string{"gzip"},
	},
}}

// Sources holds the text of a manifest's kernel files by path, so that an index, a lock or a prefix needs no other file.
type Sources map[string]string

func (s Sources) size() (total int) {
	for _, text := range s {
		total += len(text)
	}
	return total
}

// MarshalJSON writes each file as text or, if there is much of it, as {"gzip": BASE64}.
func (s Sources) MarshalJSON() ([]byte, error) {
	if s.size() <= plainSourceSize {
		return encode(map[string]string(s))
	}
	packed := map[string]map[string][]byte{}
	for name, text := range s {
		var out bytes.Buffer
		writer := gzip.NewWriter(&out)
		_, err := io.WriteString(writer, text)
		if err = errors.Join(err, writer.Close()); err != nil {
			return nil, err
		}
		packed[name] = map[string][]byte{"gzip": out.Bytes()}
	}
	return encode(packed)
}

// readSources reads what MarshalJSON wrote.
func readSources(d *decoder, n *node, into *Sources) {
	if n.kind != mapNode {
		d.failf(n.at(), "sources must map paths to their text, and not be %s; clresolve writes this key itself", n.describe())
		return
	}
	sources, remaining := Sources{}, MaxSourceSize
	for _, file := range n.children {
		name, err := parseSourcePath(file.key)
		text := file.text
		if file.kind != scalarNode {
			d.eachKey(file, packedSourceBlock, func(_ int, child *node) {
				text = readScalar(d, child, func(packed string) (string, error) { return unpackSource(packed, remaining) })
			})
		}
		if remaining -= len(text); err != nil {
			d.failf(file.keyAt, "sources: %v", err)
		} else if remaining < 0 {
			d.failf(file.keyAt, "%v", errSourcesTooLarge)
			return
		}
		sources[name] = text
	}
	*into = sources
}

var errSourcesTooLarge = fmt.Errorf("the kernels' files are larger than the limit of %s for one manifest", Size(MaxSourceSize))

// unpackSource decompresses at most limit+1 bytes, which is enough for the caller to refuse a larger file.
func unpackSource(packed string, limit int) (string, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	return string(text), err
}

// kernelAt is a kernel and its place in the file.
type kernelAt struct {
	*Kernel
	at position
}

// loadKernelSources loads the files of the kernels that were read. It takes them from m.Sources if the manifest has
// that key. Otherwise it reads them from d.folder and stores them in m.Sources.
func (d *decoder) loadKernelSources(m *Manifest) {
	g := &sourceLoader{sources: m.Sources}
	if m.Sources == nil {
		g.sources, g.folder = Sources{}, d.folder
	}
	for _, k := range d.pendingKernels {
		if err := g.load(k.Kernel); err != nil {
			d.failf(k.at, "%v", err)
		}
	}
	if m.Sources = nil; len(g.sources) > 0 {
		m.Sources = g.sources
	}
}

// withSources returns the kernels with their files loaded. Parsing loads them, so this matters only for a manifest
// that Go code built.
func (m *Manifest) withSources(kernels []Kernel) []Kernel {
	if !slices.ContainsFunc(kernels, func(k Kernel) bool { return k.digest == "" }) {
		return kernels
	}
	kernels = slices.Clone(kernels)
	for i := range kernels {
		_ = (&sourceLoader{sources: m.Sources}).load(&kernels[i]) // A file that is absent fails the kernel's build.
	}
	return kernels
}

// sourceLoader finds the files of kernels.
type sourceLoader struct {
	sources Sources
	// folder, if not nil, is read for any file that is not in sources.
	folder fs.FS
}

// load sets a kernel's files and digest. An #include of a missing file is left to the compiler, as it may be in an
// #if branch that is not taken.
func (g *sourceLoader) load(k *Kernel) error {
	k.files, k.digest = map[string]string{}, ""
	named, err := g.named(k)
	for _, name := range named {
		if err == nil {
			err = g.add(k, name)
		}
	}
	if err == nil {
		err = g.addIncludes(k, ".", k.Source)
	}
	k.digest = k.Digest()
	return err
}

// named returns the files that the manifest lists for a kernel.
func (g *sourceLoader) named(k *Kernel) (names []string, err error) {
	if k.File != "" {
		names = append(names, k.File)
	}
	for _, pattern := range k.Includes {
		if !strings.ContainsAny(pattern, "*?[") {
			names = append(names, pattern)
			continue
		}
		matches := slices.DeleteFunc(slices.Sorted(maps.Keys(g.sources)), func(name string) bool {
			matched, _ := path.Match(pattern, name)
			return !matched
		})
		if g.folder != nil {
			matches, _ = fs.Glob(g.folder, pattern)
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("includes: %s matches no file", quote(pattern))
		}
		names = append(names, matches...)
	}
	return names, nil
}

// add adds a file to a kernel, together with every file that it includes.
func (g *sourceLoader) add(k *Kernel, name string) error {
	if _, added := k.files[name]; added {
		return nil
	}
	text, err := g.read(name)
	if err != nil {
		return err
	}
	k.files[name] = text
	return g.addIncludes(k, path.Dir(name), text)
}

// addIncludes adds the files named by the #include lines in text, which comes from the folder dir.
func (g *sourceLoader) addIncludes(k *Kernel, dir, text string) error {
	for _, included := range includedBy(text) {
		for _, folder := range append([]string{dir}, k.includeFolders()...) {
			name := path.Join(folder, slashed(included))
			if _, err := parseSourcePath(name); err != nil {
				continue
			}
			if err := g.add(k, name); err == nil {
				break
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// includedBy returns the names in lines such as #include "common.h" and #include <common.h>.
func includedBy(text string) (names []string) {
	for line := range strings.Lines(text) {
		directive, isDirective := strings.CutPrefix(strings.TrimLeft(line, " \t"), "#")
		rest, isInclude := strings.CutPrefix(strings.TrimLeft(directive, " \t"), "include")
		if rest = strings.TrimLeft(rest, " \t"); isDirective && isInclude && strings.IndexAny(rest, `"<`) == 0 {
			if end := strings.IndexAny(rest[1:], `">`); end > 0 {
				names = append(names, rest[1:1+end])
			}
		}
	}
	return names
}

// read returns a file's text with Unix line endings, so that a checkout on any system gives the same index.
func (g *sourceLoader) read(name string) (string, error) {
	if text, ok := g.sources[name]; ok {
		return text, nil
	}
	if g.folder == nil {
		return "", fmt.Errorf("the text of %s is not at hand (%w); publish the manifest in an index, which embeds it", name, fs.ErrNotExist)
	}
	remaining := MaxSourceSize - g.sources.size()
	if folder, ok := g.folder.(fs.StatFS); ok {
		if info, err := folder.Stat(name); err == nil && !info.Mode().IsRegular() {
			return "", fmt.Errorf("%s is not an ordinary file", name)
		} else if err == nil && info.Size() > int64(remaining) {
			return "", errSourcesTooLarge
		}
	}
	data, err := fs.ReadFile(g.folder, name)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s, which must be in the manifest's folder or below it: %w", name, err)
	}
	text, err := textfile.Decode(data)
	switch {
	case bytes.IndexByte(text, 0) >= 0 || err != nil && bytes.IndexByte(data, 0) >= 0:
		return "", fmt.Errorf("%s is not text; a kernel must be OpenCL C source", name)
	case err != nil:
		return "", fmt.Errorf("%s: %w", name, err)
	case len(text) > remaining:
		return "", errSourcesTooLarge
	}
	g.sources[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
	return g.sources[name], nil
}

// confinedFolder is a folder on the disk that no path or link can lead out of.
type confinedFolder string

// folderOf returns the folder of a manifest's origin, or nil if that is not on the disk.
func folderOf(origin string) fs.FS {
	if origin == "" || isRemote(origin) {
		return nil
	}
	return confinedFolder(filepath.Dir(absolute(origin)))
}

func (dir confinedFolder) Open(name string) (fs.File, error) { return os.OpenInRoot(string(dir), name) }

// Stat does not open the file, since opening a named pipe would block.
func (dir confinedFolder) Stat(name string) (fs.FileInfo, error) {
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Stat(name)
}
