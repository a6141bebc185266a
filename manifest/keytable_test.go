package manifest

import (
	"reflect"
	"strings"
	"testing"
)

// TestEveryFieldHasARow follows the types from Manifest down, as the compiler cannot match rows with fields.
func TestEveryFieldHasARow(t *testing.T) {
	checked := map[*block]bool{}
	var check func(b *block, structType reflect.Type)
	check = func(b *block, structType reflect.Type) {
		if checked[b] {
			return
		}
		checked[b] = true
		for field := range structType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" && name != "-" && !b.has(name) && b != alternativeBlock {
				t.Errorf("%s.%s has no row in %s", structType, field.Name, b.noun)
			}
		}
		for row, index := range b.fieldIndexes(structType) {
			k := b.keys[row]
			if index < 0 {
				t.Errorf("%s has no field for the key %s", structType, k.name)
				continue
			}
			if k.description == "" {
				t.Errorf("%s in %s has no description", k.name, b.noun)
			}
			// This panics if the row's value is of another type than the field.
			field := reflect.New(structType).Elem().Field(index)
			k.value.readField(&decoder{document: &document{root: &node{}}}, &node{}, field)
			if inner := blockIn(k.value.jsonSchema()); inner != nil {
				check(inner, elementOf(field.Type()))
			}
		}
	}
	check(manifestBlock, reflect.TypeFor[Manifest]())
	if len(checked) != len(blocks) {
		t.Errorf("the manifest leads to %d of the %d blocks", len(checked), len(blocks))
	}
}

// blockIn returns the block that a schema allows, or nil.
func blockIn(s *schema) *block {
	for _, choice := range s.AnyOf {
		if b := blockIn(choice); b != nil {
			return b
		}
	}
	return blocks[strings.TrimPrefix(s.Ref, "#/definitions/")]
}

func elementOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Struct {
		return t
	}
	return t.Elem()
}
