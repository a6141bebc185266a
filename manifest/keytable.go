package manifest

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/internal/wordlist"
)

// block is the table of keys for one kind of mapping. The reader, the advice on unknown keys and the JSON Schema all
// come from it.
type block struct {
	// name is the block's definition in the JSON Schema, and noun is what messages call it.
	name, noun  string
	description string
	keys        []key
	// needsAny lists keys of which the mapping must have at least one.
	needsAny []string
	// rules is what the JSON Schema says about the keys together.
	rules schema
}

// key is one row of a block. Its value is read into the struct field that has the key's name as its JSON name.
type key struct {
	name        string
	required    bool
	value       fieldValue
	description string
}

// Names for a row's second column.
const required, optional = true, false

// blocks holds every block by name.
var blocks = map[string]*block{}

// blockOf returns the value that reads a block into a T.
func blockOf[T any](b *block) value[T] {
	blocks[b.name] = b
	fields := sync.OnceValue(func() []int { return b.fieldIndexes(reflect.TypeFor[T]()) })
	return value[T]{&schema{Ref: "#/definitions/" + b.name}, func(d *decoder, n *node, into *T) {
		target, indexes := reflect.ValueOf(into).Elem(), fields()
		d.eachKey(n, b, func(row int, child *node) {
			b.keys[row].value.readField(d, child, target.Field(indexes[row]))
		})
	}}
}

// fieldIndexes returns the index of each key's field in a struct.
func (b *block) fieldIndexes(t reflect.Type) []int {
	indexes := slices.Repeat([]int{-1}, len(b.keys))
	for i := range t.NumField() {
		name, _, _ := strings.Cut(t.Field(i).Tag.Get("json"), ",")
		if row := b.row(name); row >= 0 {
			indexes[row] = i
		}
	}
	return indexes
}

// row returns the index of a key, or -1.
func (b *block) row(name string) int {
	for i := range b.keys {
		if b.keys[i].name == name {
			return i
		}
	}
	return -1
}

func (b *block) has(name string) bool { return b.row(name) >= 0 }

func (b *block) keyNames() (names []string) {
	for _, k := range b.keys {
		names = append(names, k.name)
	}
	return names
}

// isExtensionKey reports whether a key is for other tools. JSON editors find their schema through "$schema".
func isExtensionKey(key string) bool { return strings.HasPrefix(key, "x-") || key == "$schema" }

// eachKey visits a mapping's known keys, and reports its unknown and missing ones.
func (d *decoder) eachKey(n *node, b *block, visit func(row int, child *node)) {
	if n.kind != mapNode {
		d.failf(n.at(), "%s must be a block of keys such as %s, not %s", b.noun, quote(b.keys[0].name), n.describe())
		return
	}
	for i := range b.keys {
		if b.keys[i].required {
			d.require(n, b, b.keys[i].name)
		}
	}
	for _, child := range n.children {
		if row := b.row(child.key); row >= 0 {
			visit(row, child)
		} else if !isExtensionKey(child.key) {
			d.unknownKey = cmp.Or(d.unknownKey, quote(child.key))
			d.failf(child.keyAt, "unknown key %s in %s; %s", quote(child.key), b.noun, keyAdvice(child.key, b))
		}
	}
	if b.needsAny != nil && !slices.ContainsFunc(b.needsAny, n.has) {
		d.failf(n.at(), `%s needs the key "%s"`, b.noun, strings.Join(b.needsAny, `" or "`))
	}
}

// require reports a key that a mapping lacks, unless it is there but misspelt, which is reported as an unknown key.
func (d *decoder) require(n *node, b *block, key string) {
	isMisspelling := func(child *node) bool {
		return !b.has(child.key) && !isExtensionKey(child.key) && slices.Contains(wordlist.Nearest(child.key, b.keyNames()), key)
	}
	switch {
	case n.has(key) || slices.ContainsFunc(n.children, isMisspelling):
	case key == "schema":
		d.failf(n.at(), `the key "schema" is missing; start the file with "schema: %d"`, SchemaVersion)
	default:
		d.failf(n.at(), "the key %q is missing from %s", key, b.noun)
	}
}

// keyAdvice says what an unknown key may have been meant as, or where it belongs.
func keyAdvice(key string, b *block) string {
	synonyms := map[string]string{
		"description": "summary", "dependencies": "requires", "depends": "requires", "checksum": "sha256",
		"digest": "sha256", "hash": "sha256", "fp64": "double", "type": "device", "platform": "os", "builds": "artifacts",
		"libstdc++": "libstdcxx", "glibcxx": "libstdcxx", "march": "cpu", "any_of": "any", "licence": "license", "tests": "test",
	}
	known := b.keyNames()
	if b.has(synonyms[key]) {
		return didYouMean(synonyms[key], known)
	}
	if didYouMean(key, known) == "" {
		for _, name := range []string{"manifest", "needs", "artifact", "paths"} {
			if other := blocks[name]; other.has(key) {
				return "it belongs in " + other.noun + ", so check the indentation"
			}
		}
	}
	return advice(key, known)
}
