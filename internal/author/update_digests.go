package author

import (
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/clresolve/clresolve/manifest"
)

// digestEntry is a mapping with a url in a manifest's text: an artifact, or one of its conda packages.
type digestEntry struct {
	// conda is -1 for the artifact itself.
	artifact, conda int
	mapping         *ast.MappingNode
}

// in returns what the parsed manifest holds for the slot.
func (s digestEntry) in(m *manifest.Manifest) (file manifest.CondaPackage, size int64) {
	if s.artifact >= len(m.Artifacts) {
		return file, 0
	}
	a := m.Artifacts[s.artifact]
	if s.conda >= 0 && s.conda < len(a.Conda) {
		return a.Conda[s.conda], 0
	}
	return manifest.CondaPackage{URL: a.URL, SHA256: a.SHA256}, a.Size
}

// findDigestEntries returns nothing for text that is not YAML, and leaves the explanation to the manifest's parser.
func findDigestEntries(source string) (slots []digestEntry) {
	for i, artifact := range mappingsUnder(rootOf(source), "artifacts") {
		if entryOf(artifact, "url") != nil {
			slots = append(slots, digestEntry{i, -1, artifact})
		}
		for j, pkg := range mappingsUnder(artifact, "conda") {
			if entryOf(pkg, "url") != nil {
				slots = append(slots, digestEntry{i, j, pkg})
			}
		}
	}
	return slots
}

// setDigests gives each slot the digest and size of its content, and returns the slots that it had to change.
func setDigests(source string, slots []digestEntry, contents []fileDigest) (string, []digestEntry) {
	e := newEditor(source)
	var edits []edit
	var touched []digestEntry
	for i, s := range slots {
		var own []edit
		digest, number := contents[i].sha256, strconv.FormatInt(contents[i].size, 10)
		if entry := entryOf(s.mapping, "sha256"); entry == nil || strings.TrimPrefix(strings.ToLower(textOf(entry)), "sha256:") != digest {
			own = e.set(s.mapping, "sha256", digest, digestScalar(digest))
		}
		if size := entryOf(s.mapping, "size"); size != nil && textOf(size) != number {
			own = append(own, e.setValue(size, number, "")...)
		}
		if len(own) > 0 {
			edits, touched = append(edits, own...), append(touched, s)
		}
	}
	return apply(source, edits), touched
}
