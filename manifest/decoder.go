package manifest

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/internal/source/redact"
)

// block is a kind of mapping in a manifest. A test checks that the JSON Schema has the same keys.
type block struct {
	noun           string
	keys, required []string
}

var (
	manifestBlock = block{"the manifest",
		[]string{
			"schema", "name", "version", "summary", "license", "homepage", "yanked", "hosts", "requires", "conflicts",
			"opencl", "provides", "software", "artifacts", "sources",
		},
		[]string{"schema", "name", "version"}}
	// The keys of these two come from needKeys.
	needsBlock       = block{noun: "the opencl block"}
	alternativeBlock = block{noun: `an alternative under "any"`}

	denyBlock     = block{"a deny entry", []string{"platform", "vendor", "name", "version", "driver", "reason"}, nil}
	providesBlock = block{"the provides block",
		[]string{"icd", "loader", "version", "double", "device", "extensions", "features"},
		[]string{"icd", "version", "device"}}
	artifactBlock = block{"an artifact",
		[]string{"id", "os", "arch", "cpu", "glibc", "libstdcxx", "opencl", "url", "mirrors", "sha256", "size", "format", "conda", "paths"},
		[]string{"id"}}
	condaBlock = block{"a conda package", []string{"url", "sha256"}, []string{"url", "sha256"}}
	pathsBlock = block{"the paths block", []string{"bin", "lib", "python"}, nil}
)

// decoder reads values out of a document's tree. It records each mistake and carries on with a zero value.
type decoder struct {
	*document
	// ranges and floors cache parsed ranges by their text. An index repeats a few of them thousands of times, and
	// parsing one takes longer than the rest of an entry. Either may be nil.
	ranges, floors *sync.Map
	// folder has the files that kernels name. It is nil for a manifest that must hold their text itself.
	folder fs.FS
	// pendingKernels are the kernels read so far, whose files are not loaded yet.
	pendingKernels []kernelAt
}

// isExtensionKey reports whether a key is for other tools. JSON editors find their schema through "$schema".
func isExtensionKey(key string) bool { return strings.HasPrefix(key, "x-") || key == "$schema" }

// fields returns the values of a mapping's known keys, and reports its unknown and missing ones.
func (d *decoder) fields(n *node, b *block) []*node {
	if n.kind != mapNode {
		d.failf(n.at(), "%s must be a block of keys such as %s, not %s", b.noun, quote(b.keys[0]), n.describe())
		return nil
	}
	d.require(n, b, b.required...)
	isForeign := func(field *node) bool { return !slices.Contains(b.keys, field.key) }
	if !slices.ContainsFunc(n.children, isForeign) {
		return n.children
	}
	for _, field := range n.children {
		if isForeign(field) && !isExtensionKey(field.key) {
			d.unknownKey = cmp.Or(d.unknownKey, quote(field.key))
			d.failf(field.keyAt, "unknown key %s in %s; %s", quote(field.key), b.noun, keyAdvice(field.key, b))
		}
	}
	return slices.DeleteFunc(slices.Clone(n.children), isForeign)
}

// keyAdvice says what an unknown key may have been meant as, or where it belongs.
func keyAdvice(key string, b *block) string {
	synonyms := map[string]string{
		"description": "summary", "dependencies": "requires", "depends": "requires", "checksum": "sha256",
		"digest": "sha256", "hash": "sha256", "fp64": "double", "type": "device", "platform": "os", "builds": "artifacts",
		"libstdc++": "libstdcxx", "glibcxx": "libstdcxx", "march": "cpu", "any_of": "any", "licence": "license", "tests": "test",
	}
	if slices.Contains(b.keys, synonyms[key]) {
		return didYouMean(synonyms[key], b.keys)
	}
	if didYouMean(key, b.keys) == "" {
		for _, other := range []*block{&manifestBlock, &needsBlock, &artifactBlock, &pathsBlock} {
			if slices.Contains(other.keys, key) {
				return "it belongs in " + other.noun + ", so check the indentation"
			}
		}
	}
	return advice(key, b.keys)
}

// require reports the keys that a mapping lacks, except one that is present but misspelt, which is already reported as
// unknown.
func (d *decoder) require(n *node, b *block, keys ...string) {
	for _, key := range keys {
		if n.child(key) != nil || slices.ContainsFunc(n.children, func(field *node) bool {
			return !slices.Contains(b.keys, field.key) && !isExtensionKey(field.key) && slices.Contains(Nearest(field.key, b.keys), key)
		}) {
			continue
		}
		if key == "schema" {
			d.failf(n.at(), `the key "schema" is missing; start the file with "schema: %d"`, SchemaVersion)
		} else {
			d.failf(n.at(), "the key %q is missing from %s", key, b.noun)
		}
	}
}

func (n *node) describe() string {
	switch n.kind {
	case scalarNode:
		return quote(redact.URL(n.text))
	case listNode:
		return "a list"
	case mapNode:
		return "a block of keys"
	}
	return "an empty value"
}

// scalar reads a key's single value.
func scalar[T any](d *decoder, n *node, parse func(string) (T, error)) T {
	return item(d, n.key, n, parse)
}

// item reads one of the values under a key.
func item[T any](d *decoder, key string, n *node, parse func(string) (T, error)) (value T) {
	switch n.kind {
	case nullNode:
		d.failf(n.at(), "%s has no value", key)
	case scalarNode:
		var err error
		if value, err = parse(strings.TrimSpace(n.text)); err != nil {
			d.failf(n.position, "%s: %v", key, err)
		}
	default:
		d.failf(n.at(), "%s must be a single value, not %s", key, n.describe())
	}
	return value
}

// items returns a list's members. One value stands for a list of one, and no value for an empty list.
func (n *node) items() []*node {
	switch n.kind {
	case listNode:
		return n.children
	case nullNode:
		return nil
	}
	return []*node{n}
}

// list reads a key's values. It returns nil if there are none.
func list[T any](d *decoder, n *node, parse func(string) (T, error)) []T {
	var values []T
	for _, member := range n.items() {
		values = append(values, item(d, n.key, member, parse))
	}
	return values
}

func (d *decoder) parseRange(text string) (Range, error) {
	return parseCached(d.ranges, text, ParseRange)
}

func (d *decoder) parseFloor(text string) (Range, error) {
	return parseCached(d.floors, text, ParseFloor)
}

func parseCached[T any](known *sync.Map, text string, parse func(string) (T, error)) (T, error) {
	if known == nil {
		return parse(text)
	}
	if r, ok := known.Load(text); ok {
		return r.(T), nil
	}
	r, err := parse(text)
	if err == nil {
		known.Store(text, r)
	}
	return r, err
}
