package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// value is what a key may hold: how editors check it, and how it is read into a V.
// Reading records each mistake in the decoder and carries on.
type value[V any] struct {
	schema *schema
	read   func(d *decoder, n *node, into *V)
}

// fieldValue is a value of any type, so that one table can hold them all.
type fieldValue interface {
	jsonSchema() *schema
	readField(d *decoder, n *node, field reflect.Value)
}

func (v value[V]) jsonSchema() *schema { return v.schema }

func (v value[V]) readField(d *decoder, n *node, field reflect.Value) {
	v.read(d, n, field.Addr().Interface().(*V))
}

func (v value[V]) withSchema(s *schema) value[V] { return value[V]{s, v.read} }

// checked adds a check that runs once the value is read. valid tells it whether reading found no mistake.
func (v value[V]) checked(check func(d *decoder, n *node, read *V, valid bool)) value[V] {
	return value[V]{v.schema, func(d *decoder, n *node, into *V) {
		before := len(d.mistakes)
		v.read(d, n, into)
		check(d, n, into, len(d.mistakes) == before)
	}}
}

// unless skips the nodes that mean the same as leaving the key out.
func (v value[V]) unless(skip func(*node) bool) value[V] {
	return value[V]{v.schema, func(d *decoder, n *node, into *V) {
		if !skip(n) {
			v.read(d, n, into)
		}
	}}
}

// notEmpty refuses an empty list, with a message that follows the key's name.
func (v value[V]) notEmpty(message string) value[V] {
	return v.checked(func(d *decoder, n *node, _ *V, _ bool) {
		if len(n.items()) == 0 {
			d.failf(n.at(), "%s %s", n.key, message)
		}
	})
}

// notNull refuses a key with no value, for lists where empty and absent mean different things.
func (v value[V]) notNull() value[V] {
	return v.checked(func(d *decoder, n *node, _ *V, _ bool) {
		if n.isNull() {
			d.failf(n.at(), "%q with no value is ambiguous; write [] for none, or leave the key out", n.key)
		}
	})
}

// scalar returns a single value that parse reads.
func scalar[V any](parse func(string) (V, error), s *schema) value[V] {
	return value[V]{s, func(d *decoder, n *node, into *V) { *into = readScalar(d, n, parse) }}
}

// rangeScalar returns a single value whose parser uses the decoder's cache of ranges.
func rangeScalar[V any](parse func(*decoder, string) (V, error)) value[V] {
	return value[V]{rangeSchema, func(d *decoder, n *node, into *V) {
		*into = readScalar(d, n, func(text string) (V, error) { return parse(d, text) })
	}}
}

func readScalar[V any](d *decoder, n *node, parse func(string) (V, error)) (parsed V) {
	switch n.kind {
	case nullNode:
		d.failf(n.at(), "%s has no value", n.key)
	case scalarNode:
		var err error
		if parsed, err = parse(strings.TrimSpace(n.text)); err != nil {
			d.failf(n.position, "%s: %v", n.key, err)
		}
	default:
		d.failf(n.at(), "%s must be a single value, not %s", n.key, n.describe())
	}
	return parsed
}

// enum returns one of a closed set of words, in any letter case.
func enum[V ~string](words ...V) value[V] {
	known := make([]string, len(words))
	for i, word := range words {
		known[i] = string(word)
	}
	return scalar(func(text string) (V, error) {
		if word := strings.ToLower(text); slices.Contains(known, word) {
			return V(word), nil
		}
		return "", fmt.Errorf("%s is not known here; %s", quote(text), advice(text, known))
	}, &schema{Enum: known})
}

func pointerTo[V any](v value[V]) value[*V] {
	return value[*V]{v.schema, func(d *decoder, n *node, into **V) {
		*into = new(V)
		v.read(d, n, *into)
	}}
}

// listOf returns a list, for which a single item may stand. An empty one is read as nil.
func listOf[V any](item value[V]) value[[]V] {
	return value[[]V]{listSchema(item.schema, 0, 0), func(d *decoder, n *node, into *[]V) {
		items := n.items()
		if len(items) > 0 {
			*into = make([]V, len(items))
		}
		for i, child := range items {
			child.key = n.key // Messages about an item name the list's key.
			item.read(d, child, &(*into)[i])
		}
	}}
}

// nonEmptyListOf returns a list that must have an item. The message follows the key's name.
func nonEmptyListOf[V any](item value[V], message string) value[[]V] {
	return listOf(item).notEmpty(message).withSchema(listSchema(item.schema, 1, 0))
}

// overridingListOf returns a list that is not nil even when empty, so that [] can override an inherited list.
func overridingListOf[V any](item value[V]) value[[]V] {
	list := listOf(item)
	return value[[]V]{list.schema, func(d *decoder, n *node, into *[]V) {
		*into = []V{}
		list.read(d, n, into)
	}}
}

// mapOf returns a mapping whose keys are the author's to choose. An empty one is read as nil.
func mapOf[K comparable, V any](parseKey func(string) (K, error), keys *schema, item value[V]) value[map[K]V] {
	s := &schema{Type: "object", PropertyNames: keys, AdditionalProperties: item.schema}
	return value[map[K]V]{s, func(d *decoder, n *node, into *map[K]V) {
		if n.kind != mapNode {
			d.failf(n.at(), "%s must be a block of keys, not %s", n.key, n.describe())
			return
		}
		for _, child := range n.children {
			key, err := parseKey(child.key)
			if err != nil {
				d.failf(child.keyAt, "%s: %v", n.key, err)
				continue
			}
			if *into == nil {
				*into = map[K]V{}
			}
			var read V
			item.read(d, child, &read)
			(*into)[key] = read
		}
	}}
}
