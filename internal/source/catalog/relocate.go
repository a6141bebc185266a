package catalog

import (
	"slices"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// PreferIndex returns a copy of the lock that fetches from the index wherever that has a file of the same plugin,
// version and digest, so that a lock made elsewhere works with a mirror. An archive keeps the lock's own locations
// as fallbacks. Only the locations change, so the index needs no more trust than any server does.
func PreferIndex(lock *manifest.Lock, index *manifest.Index) (*manifest.Lock, error) {
	if len(index.Names()) == 0 {
		return lock, nil
	}
	return rewrite(lock, func(m *manifest.Manifest, a *manifest.Artifact) error {
		blobs, err := download.BlobsOf(m, a)
		if err != nil {
			return err
		}
		offered := blobsByDigest(index, m)
		for i, own := range blobs {
			other, found := offered[own.SHA256]
			if !found {
				continue
			}
			// The first URL gives a file its name and format, so one under another name can only come second.
			locations := slices.Concat(own.Locations[:1], other.Locations, own.Locations[1:])
			if other.Name == own.Name {
				locations = slices.Concat(other.Locations, own.Locations)
			}
			*urlsOf(a)[i], a.Mirrors = locate.URL(locations[0]), nil
			for j, location := range locations {
				if len(a.Conda) == 0 && j > 0 && slices.Index(locations, location) == j {
					a.Mirrors = append(a.Mirrors, locate.URL(location))
				}
			}
		}
		return nil
	})
}

// blobsByDigest returns, by digest, the files that the index has for the manifest's name and version.
func blobsByDigest(index *manifest.Index, m *manifest.Manifest) map[string]download.Blob {
	offered := map[string]download.Blob{}
	for _, release := range index.Releases(m.Name) {
		if !release.Version.Equal(m.Version) {
			continue
		}
		listed, err := release.Manifest()
		if err != nil {
			continue // The lock does not depend on this entry.
		}
		for i := range listed.Artifacts {
			blobs, _ := download.BlobsOf(listed, &listed.Artifacts[i])
			for _, blob := range blobs {
				offered[blob.SHA256] = blob
			}
		}
	}
	return offered
}

// rewrite returns a copy of the lock in which edit has seen each artifact. The copy's URLs are absolute and its
// manifests have no origin, so edit may point an artifact of a remote lock at a local file.
func rewrite(lock *manifest.Lock, edit func(*manifest.Manifest, *manifest.Artifact) error) (*manifest.Lock, error) {
	var manifests []*manifest.Manifest
	for _, name := range lock.Index.Names() {
		for _, release := range lock.Index.Releases(name) {
			original, err := release.Manifest()
			if err != nil {
				return nil, err
			}
			m, err := withAbsoluteURLs(original)
			if err != nil {
				return nil, err
			}
			for i := range m.Artifacts {
				if err := edit(m, &m.Artifacts[i]); err != nil {
					return nil, err
				}
			}
			manifests = append(manifests, m)
		}
	}
	index, err := manifest.NewIndex(manifests...)
	if err != nil {
		return nil, err
	}
	rewritten := *lock
	rewritten.Index = index
	return &rewritten, nil
}

// withAbsoluteURLs is Manifest.Relocated(""), except that it keeps the credentials that downloads will need.
func withAbsoluteURLs(original *manifest.Manifest) (*manifest.Manifest, error) {
	m := *original
	m.Origin, m.Artifacts = "", slices.Clone(m.Artifacts)
	for i := range m.Artifacts {
		a := &m.Artifacts[i]
		a.Mirrors, a.Conda = slices.Clone(a.Mirrors), slices.Clone(a.Conda)
		for _, ref := range urlsOf(a) {
			location, err := original.Locate(*ref)
			if err != nil {
				return nil, err
			}
			*ref = locate.URL(location)
		}
	}
	return &m, nil
}

// urlsOf returns an artifact's URLs: one for each of its blobs, in their order, and then its mirrors.
func urlsOf(a *manifest.Artifact) (refs []*string) {
	if len(a.Conda) == 0 {
		refs = append(refs, &a.URL)
	}
	for i := range a.Conda {
		refs = append(refs, &a.Conda[i].URL)
	}
	for i := range a.Mirrors {
		refs = append(refs, &a.Mirrors[i])
	}
	return refs
}
