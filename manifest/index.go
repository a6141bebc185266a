package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/source/redact"
)

// Index is a set of releases by name. It is safe for concurrent use, and a nil *Index is empty.
type Index struct {
	plugins map[string]*listing
	// skipped reports the files and entries whose name or version cannot be read.
	skipped []Finding
}

// listing is one plugin's releases. Those of an index file are split out of raw when first asked for.
type listing struct {
	once       sync.Once
	name       string
	file       *indexFile
	raw        []byte
	onePerLine bool
	releases   []*Release
}

// Release is one version of a plugin, whose manifest is decoded when first asked for.
type Release struct {
	Name    string
	Version *semver.Version

	once sync.Once
	// file is set while raw is an entry of an index file that is still to be decoded.
	file     *indexFile
	raw      []byte
	manifest *Manifest
	// invalid is why there is no manifest, in the form meant for the entry's author.
	invalid    error
	unknownKey string
}

// Manifest returns the release's manifest, which callers share and must not change. An error is an *Error:
// schema-unsupported for an entry with a newer schema or an unknown key, and otherwise manifest-invalid.
func (r *Release) Manifest() (*Manifest, error) {
	r.once.Do(func() {
		if r.file != nil {
			r.file.decode(r)
		}
	})
	invalid, ok := errors.AsType[*Error](r.invalid)
	if !ok || r.unknownKey == "" {
		return r.manifest, r.invalid
	}
	failure := Errorf(CodeSchemaUnsupported, "%s %s uses the key %s, which this clresolve does not know",
		r.Name, r.Version, r.unknownKey).WithFix("upgrade clresolve")
	finding := &failure.Findings[0]
	finding.Plugin, finding.File, finding.Evidence = r.Name, invalid.Findings[0].File, strings.Split(invalid.Error(), "\n")
	return nil, failure
}

// NewIndex returns an index of manifests. One name and version twice, with different content, is an error.
func NewIndex(manifests ...*Manifest) (*Index, error) {
	releases := make([]*Release, len(manifests))
	for i, m := range manifests {
		if m == nil || m.Name == "" || m.Version == nil {
			return nil, Errorf(CodeManifestInvalid, "a manifest in an index needs a name and a version")
		}
		releases[i] = &Release{Name: m.Name, Version: m.Version, manifest: m}
	}
	return indexOf(releases)
}

func indexOf(releases []*Release) (*Index, error) {
	slices.SortStableFunc(releases, func(a, b *Release) int { return cmp.Or(cmp.Compare(a.Name, b.Name), newestFirst(a, b)) })
	x := &Index{plugins: map[string]*listing{}}
	var clashes []Finding
	for _, r := range releases {
		name := strings.ToLower(r.Name)
		l := x.plugins[name]
		if l == nil {
			x.plugins[name] = &listing{name: name, releases: []*Release{r}}
		} else if last := l.releases[len(l.releases)-1]; !last.Version.Equal(r.Version) {
			l.releases = append(l.releases, r)
		} else if !bytes.Equal(last.content(), r.content()) {
			clashes = append(clashes, clash(last, r).Findings...)
		}
	}
	if clashes != nil {
		return nil, &Error{Findings: clashes}
	}
	return x, nil
}

func newestFirst(a, b *Release) int { return b.Version.Compare(a.Version) }

// content returns the bytes by which two releases of one version are compared.
func (r *Release) content() []byte {
	if r.manifest == nil {
		return r.raw
	}
	data, _ := encode(r.manifest) // A Manifest holds nothing that JSON cannot.
	return data
}

func clash(first, second *Release) *Error {
	failure := Errorf(CodeManifestInvalid, "%s %s is in the index twice, with different content", second.Name, second.Version)
	finding := &failure.Findings[0]
	finding.Plugin, finding.File = second.Name, second.fileName()
	if first.fileName() != second.fileName() {
		finding.Summary += ": in " + first.fileName() + " and in " + second.fileName()
	}
	return failure
}

func (r *Release) fileName() string {
	if invalid, ok := errors.AsType[*Error](r.invalid); ok {
		return invalid.Findings[0].File
	}
	if r.file != nil {
		return r.file.name
	}
	return r.manifest.fileName()
}

// fileName is the manifest's file as findings name it.
func (m *Manifest) fileName() string {
	if m.source != nil {
		return m.source.file
	}
	return redact.URL(m.Origin)
}

// Layer returns the indexes as one. A name belongs to the first that has it, with all its versions,
// so that a later index cannot slip a release into an earlier one's plugin.
func Layer(indexes ...*Index) *Index {
	layered := &Index{plugins: map[string]*listing{}}
	for _, x := range slices.Backward(indexes) {
		if x != nil {
			maps.Copy(layered.plugins, x.plugins)
			layered.skipped = slices.Concat(x.skipped, layered.skipped)
		}
	}
	return layered
}

// Names returns the names of the plugins, sorted.
func (x *Index) Names() []string {
	if x == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(x.plugins))
}

// Releases returns a plugin's releases, newest first, or nil if the index lacks the name.
func (x *Index) Releases(name string) []*Release {
	if x == nil {
		return nil
	}
	l := x.plugins[strings.ToLower(name)]
	if l == nil {
		return nil
	}
	l.once.Do(func() {
		if l.file != nil {
			l.releases = l.file.split(l)
		}
	})
	return slices.Clone(l.releases)
}

// Providers returns the names of the driver packages, sorted.
func (x *Index) Providers() []string {
	return slices.DeleteFunc(x.Names(), func(name string) bool {
		// Searching the raw text for the "provides" key avoids decoding nearly every entry.
		if l := x.plugins[name]; l.file != nil && !bytes.Contains(l.raw, []byte(`vides"`)) {
			return true
		}
		return !slices.ContainsFunc(x.Releases(name), func(r *Release) bool {
			m, err := r.Manifest()
			return err == nil && m.Provides != nil
		})
	})
}

// Findings warns of the files and entries that were left out because their name or version cannot be read.
func (x *Index) Findings() []Finding {
	if x == nil {
		return nil
	}
	warnings := slices.Clone(x.skipped)
	for i := range warnings {
		warnings[i].Severity = SeverityWarning
		warnings[i].Summary = "part of the index was left out: " + warnings[i].Summary
	}
	return warnings
}
