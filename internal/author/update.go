package author

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// Update returns the manifest at path with each sha256 and size set to what its URL holds now, and the ids of
// the artifacts that changed. Every other byte stays as it is. A digest may be a placeholder, or absent; an
// absent size stays so. The caller writes the file.
func Update(ctx context.Context, client *download.Client, path string) (text []byte, changed []string, err error) {
	d, err := openManifestFile(ctx, client, path)
	if err != nil {
		return nil, nil, err
	}
	d.source = d.original
	return d.refresh(ctx, client, nil)
}

// manifestFile is a manifest file that is being edited.
type manifestFile struct {
	path, origin string
	codec        encoding.Encoding
	// original is the text as it was read. source starts as that with valid stand-ins for its digests and sizes,
	// which is what manifest was parsed from.
	original, source string
	manifest         *manifest.Manifest
}

func openManifestFile(ctx context.Context, client *download.Client, path string) (*manifestFile, error) {
	if locate.IsFolder(path) {
		path = filepath.Join(path, locate.ManifestName)
	}
	if locate.IsRemote(path) {
		return nil, manifest.Errorf(manifest.CodeUsage, "Only a manifest on this machine can be updated.")
	}
	data, origin, err := readDocument(ctx, client, path)
	if err != nil {
		return nil, err
	}
	// A file past the manifest parser's limits of depth and length would keep findSlots busy for minutes.
	if _, err := manifest.Parse(data, origin); err != nil && strings.Contains(err.Error(), "the limit of") {
		return nil, err
	}
	d := &manifestFile{path: path, origin: origin, codec: encodingOf(data)}
	if d.original, err = d.codec.NewDecoder().String(string(data)); err != nil {
		return nil, manifest.Errorf(manifest.CodeManifestInvalid, "%s cannot be read as text: %w.", path, err)
	}
	d.source = withPlaceholderDigests(d.original)
	d.manifest, err = manifest.Parse([]byte(d.source), origin)
	return d, err
}

// withPlaceholderDigests makes the digests valid, so that the real parser can read the URLs.
func withPlaceholderDigests(source string) string {
	slots := findDigestEntries(source)
	text, _ := setDigests(source, slots, slices.Repeat([]fileDigest{{sha256: strings.Repeat("a", 64), size: 1}}, len(slots)))
	return text
}

// refresh returns the draft's bytes with true digests and sizes, and the ids of the artifacts that it had to change.
// It hashes the file of every artifact whose id is not in known.
func (d *manifestFile) refresh(ctx context.Context, client *download.Client, known map[string]fileDigest) (text []byte, changed []string, err error) {
	m, err := manifest.Parse([]byte(withPlaceholderDigests(d.source)), d.origin)
	if err != nil {
		return nil, nil, err
	}
	slots := findDigestEntries(d.source)
	contents := make([]fileDigest, len(slots))
	for i, s := range slots {
		if s.artifact < len(m.Artifacts) && known[m.Artifacts[s.artifact].ID] != (fileDigest{}) {
			contents[i] = known[m.Artifacts[s.artifact].ID]
			continue
		}
		ref, _ := s.in(m)
		location, err := m.Locate(ref.URL)
		if err == nil {
			contents[i], err = digestOf(ctx, client, location, "")
		}
		if err != nil {
			return nil, nil, err
		}
	}
	updated, touched := setDigests(d.source, slots, contents)
	if !hasDigests(updated, d.origin, slots, contents) {
		return nil, nil, manifest.Errorf(manifest.CodeUsage, "The digests in %s are written in a way that cannot be refreshed in place.", d.path).
			WithFix("give each artifact its own url and sha256, without YAML aliases")
	}
	for _, s := range touched {
		changed = append(changed, m.Artifacts[s.artifact].ID)
	}
	text, err = d.codec.NewEncoder().Bytes([]byte(updated))
	return text, slices.Compact(changed), err
}

// encodingOf returns the encoding in which a file must be written back. A UTF-8 byte order mark stays in the text.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// hasDigests reads the edited text back, so that an edit that went astray is never returned.
func hasDigests(text, origin string, slots []digestEntry, contents []fileDigest) bool {
	m, err := manifest.Parse([]byte(text), origin)
	if err != nil {
		return false
	}
	files := 0
	for _, a := range m.Artifacts {
		files += max(1, len(a.Conda))
	}
	for i, s := range slots {
		if file, size := s.in(m); file.SHA256 != contents[i].sha256 || size != 0 && size != contents[i].size {
			return false
		}
	}
	return files == len(slots)
}
