package download

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/clresolve/clresolve/installer/fetch"

	"golang.org/x/sync/errgroup"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

const (
	parallelDownloads = 6
	// maxBlobSize caps a file whose size is not stated.
	maxBlobSize = 16 << 30
)

// Blob is a file known by its digest.
type Blob struct {
	// Name is what messages and events call the file. BlobsOf gives its file name.
	Name string
	// Locations are http(s) URLs and local paths, best first.
	Locations []string
	SHA256    string
	// Size is 0 if it is not known. A longer file is refused.
	Size int64
	// Fresh passes over the cache, to learn what the locations hold now.
	Fresh bool
}

// BlobsOf returns the file of an artifact, or one for each of its conda packages.
func BlobsOf(m *manifest.Manifest, a *manifest.Artifact) ([]Blob, error) {
	if a == nil {
		return nil, nil
	}
	files := []manifest.Artifact{*a}
	if len(a.Conda) > 0 {
		files = nil
		for _, p := range a.Conda {
			files = append(files, manifest.Artifact{URL: p.URL, SHA256: p.SHA256})
		}
	}
	var blobs []Blob
	for _, file := range files {
		blob := Blob{Name: file.FileName(), SHA256: file.SHA256, Size: file.Size}
		for _, ref := range append([]string{file.URL}, file.Mirrors...) {
			location, err := m.Locate(ref)
			if err != nil {
				return nil, err
			}
			blob.Locations = append(blob.Locations, location)
		}
		blobs = append(blobs, blob)
	}
	return blobs, nil
}

// Blobs fetches files in parallel and returns their paths in the cache, in order. Each has just been checked
// against its digest. Local files are copied in as well, so that they cannot change between check and use.
// The files are named by digest, and must not be changed or linked to.
func (c *Client) Blobs(ctx context.Context, blobs []Blob) ([]string, error) {
	// Blobs of one digest are fetched once, from any of their locations.
	var distinct []Blob
	slot := map[string]int{}
	for _, blob := range blobs {
		if !isDigest(blob.SHA256) {
			return nil, manifest.Errorf(manifest.CodeManifestInvalid, "%s has no valid SHA-256 digest", blob.Name)
		}
		if i, seen := slot[blob.SHA256]; seen && !blob.Fresh {
			distinct[i].Locations = slices.Concat(distinct[i].Locations, blob.Locations)
			continue
		}
		slot[blob.SHA256] = len(distinct)
		distinct = append(distinct, blob)
	}
	fetched := make([]string, len(distinct))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for i, blob := range distinct {
		group.Go(func() (err error) {
			fetched[i], err = c.blob(ctx, blob)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	paths := make([]string, len(blobs))
	for i, blob := range blobs {
		paths[i] = fetched[slot[blob.SHA256]]
	}
	return paths, nil
}

// blob looks, locks, looks again, downloads and renames. Only a checked file ever gets a digest for its name,
// so readers need no lock, and only the holder of the lock touches the partial file.
func (c *Client) blob(ctx context.Context, blob Blob) (string, error) {
	for _, path := range c.cache.lookupPaths(blobsFolder, blob.SHA256) {
		if c.isCached(ctx, blob, path) {
			return path, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	sources := c.sourcesOf(blob)
	if len(sources) == 0 {
		return "", c.noSource(blob)
	}
	place := c.cache.writablePath
	if isBundled(blob) {
		place = c.cache.temporaryPath
	}
	path, err := place(blobsFolder, blob.SHA256)
	if err != nil {
		return "", err
	}
	unlock, err := durable.Lock(ctx, path+lockSuffix, c.options.Timing.Lock)
	if err != nil {
		return "", err
	}
	defer unlock()
	if c.isCached(ctx, blob, path) {
		return path, nil
	}

	d := &download{client: c, blob: blob, path: path + partialSuffix, meter: progressMeter{client: c, name: blob.Name}}
	if err := d.run(ctx, sources); err != nil {
		return "", err
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = durable.RemoveAll(path) // The rename reports what is left.
	}
	if err := durable.Rename(d.path, path); err != nil {
		return "", cacheFailure(err)
	}
	c.Report(fetch.Event{Kind: fetch.KindFetched, Name: blob.Name, Done: d.size, Total: d.size})
	return path, nil
}

// isCached reports whether path holds the blob. A corrupt entry is a miss, and the download replaces it.
func (c *Client) isCached(ctx context.Context, blob Blob, path string) bool {
	if blob.Fresh {
		return false
	}
	sum, size, err := hashFile(ctx, path)
	if err != nil || digestOf(sum) != blob.SHA256 {
		return false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // For Clean. The cache may be read-only.
	c.Report(fetch.Event{Kind: fetch.KindCached, Name: blob.Name, Done: size, Total: size})
	return true
}

// sourcesOf returns the locations that may be tried, without repeats.
func (c *Client) sourcesOf(blob Blob) (sources []*source) {
	for i, location := range blob.Locations {
		if slices.Index(blob.Locations, location) == i && (!c.options.Offline || !locate.IsRemote(location)) {
			sources = append(sources, &source{location: location})
		}
	}
	return sources
}

func (c *Client) noSource(blob Blob) error {
	if len(blob.Locations) == 0 {
		return manifest.Errorf(manifest.CodeManifestInvalid, "%s has no URL", blob.Name)
	}
	return offlineFailure(blob.Name)
}
