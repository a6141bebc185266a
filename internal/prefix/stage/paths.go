package stage

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
)

// SearchPaths returns an artifact's folders for the search paths. A wheel's modules are at its root, and its scripts in bin.
func SearchPaths(a *manifest.Artifact) manifest.Paths {
	paths := a.Paths
	if IsWheel(a) {
		paths.Python, paths.Bin = withItem(paths.Python, "."), withItem(paths.Bin, "bin")
	}
	return paths
}

func withItem(items []string, item string) []string {
	if slices.Contains(items, item) {
		return items
	}
	return append(slices.Clip(items), item)
}

// IsWheel reports whether an artifact, which may be nil, is a wheel.
func IsWheel(a *manifest.Artifact) bool {
	return a != nil && len(a.Conda) == 0 && a.Packing() == manifest.FormatWheel
}
