package catalog

import (
	"os"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/manifest"
)

// Yank marks, in an index file or a folder's index.json, the releases that which names, and returns them with any
// warnings. An empty reason takes the mark off. An index that is signed must be signed again.
func Yank(file string, which manifest.Requirement, reason string, signer Signer) (marked []*manifest.Manifest, warnings []manifest.Finding, err error) {
	if !utf8.ValidString(reason) {
		return nil, nil, manifest.Errorf(manifest.CodeUsage, "the reason is not UTF-8, and may be Latin-1 or a Windows code page").
			WithFix("give it in UTF-8, or in ASCII")
	}
	file = indexFileAt(file)
	if _, err := os.Stat(file); err != nil {
		return nil, nil, manifest.Errorf(manifest.CodeUsage, "the index cannot be read: %w", err).
			WithFix("name the index.json that `clresolve index` wrote; in a folder of manifests, write `yanked: REASON` in the manifest")
	}
	if err := checkPublishable(output.Index, file); err != nil {
		return nil, nil, err
	}
	defer lockIndex(file)()
	index, err := readPublished(file)
	if err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(file + download.SignatureSuffix); err == nil && signer.KeyFile == "" {
		return nil, nil, manifest.Errorf(manifest.CodeUsage, "%s is signed, and without a new signature its users could install nothing", file).
			WithFix("give its key with --sign")
	}
	var manifests []*manifest.Manifest
	for release := range releasesOf(index) {
		published, err := release.Manifest()
		if err != nil {
			return nil, nil, err
		}
		m := *published
		if manifests = append(manifests, &m); m.Name == which.Name && which.Range.Contains(m.Version) {
			m.Yanked, marked = strings.Join(strings.Fields(reason), " "), append(marked, &m)
		}
	}
	if marked == nil {
		return nil, nil, manifest.Errorf(manifest.CodeNotFound, "%s has no release %s", file, which).
			WithFix("see what it has", manifest.Own("search", "--index "+shell.Quote(runtime.GOOS, file)))
	}
	if index, err = manifest.NewIndex(manifests...); err != nil {
		return nil, nil, err
	}
	if warnings, err = writeIndex(index, nil, file, signer); err != nil {
		return nil, nil, err
	}
	return marked, warnings, nil
}
