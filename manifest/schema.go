package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// schema is the part of JSON Schema, draft 7, that the key tables use.
type schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Ref         string `json:"$ref,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// Type is a string or a list of strings, and Enum is a list.
	Type     any      `json:"type,omitempty"`
	Enum     any      `json:"enum,omitempty"`
	Examples []string `json:"examples,omitempty"`

	Pattern          string `json:"pattern,omitempty"`
	MinLength        int    `json:"minLength,omitempty"`
	MaxLength        int    `json:"maxLength,omitempty"`
	Minimum          *int   `json:"minimum,omitempty"`
	ExclusiveMaximum int    `json:"exclusiveMaximum,omitempty"`

	Items    *schema `json:"items,omitempty"`
	MinItems int     `json:"minItems,omitempty"`
	MaxItems int     `json:"maxItems,omitempty"`

	Properties        map[string]*schema `json:"properties,omitempty"`
	PatternProperties map[string]*schema `json:"patternProperties,omitempty"`
	PropertyNames     *schema            `json:"propertyNames,omitempty"`
	// AdditionalProperties is false or a *schema.
	AdditionalProperties any      `json:"additionalProperties,omitempty"`
	MinProperties        int      `json:"minProperties,omitempty"`
	Required             []string `json:"required,omitempty"`

	AllOf []*schema `json:"allOf,omitempty"`
	AnyOf []*schema `json:"anyOf,omitempty"`
	OneOf []*schema `json:"oneOf,omitempty"`
	Not   *schema   `json:"not,omitempty"`

	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// stringOrNumber is the type of text that YAML may take for a number, such as 1.2.
var stringOrNumber = []string{"string", "number"}

// JSONSchema returns the JSON Schema of a manifest, for editors. Parse checks more than a schema can say.
func JSONSchema() []byte {
	root := manifestBlock.definition()
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "clresolve manifest"
	root.PatternProperties[`^\$schema$`] = &schema{}
	root.Definitions = map[string]*schema{}
	for name, b := range blocks {
		if b != manifestBlock {
			root.Definitions[name] = b.definition()
		}
	}
	compact, _ := encode(root) // A schema holds nothing that JSON cannot.
	var indented bytes.Buffer
	_ = json.Indent(&indented, compact, "", "  ")
	return append(indented.Bytes(), '\n')
}

func (b *block) definition() *schema {
	s := b.rules
	s.Description, s.Type, s.AdditionalProperties = b.description, "object", false
	s.Properties, s.PatternProperties = map[string]*schema{}, map[string]*schema{"^x-": {}}
	for _, k := range b.keys {
		property := *k.value.jsonSchema()
		if property.Ref != "" { // Draft 7 ignores whatever stands beside a reference.
			property = schema{AllOf: []*schema{k.value.jsonSchema()}}
		}
		property.Description = k.description
		s.Properties[k.name] = &property
		if k.required {
			s.Required = append(s.Required, k.name)
		}
	}
	return &s
}

func anyOf(choices ...*schema) *schema { return &schema{AnyOf: choices} }

// requireEach returns one schema for each key, which holds if the key is present.
func requireEach(keys ...string) (schemas []*schema) {
	for _, key := range keys {
		schemas = append(schemas, &schema{Required: []string{key}})
	}
	return schemas
}

// listSchema describes a list, or a single item where a list of one is allowed. A most of 0 is no limit.
func listSchema(item *schema, least, most int) *schema {
	list := &schema{Type: "array", Items: item, MinItems: least, MaxItems: most}
	if least > 1 {
		return list
	}
	return anyOf(list, item)
}

// wordSchema offers the known words for completion. It also accepts their other names and the extra words.
func wordSchema(known []string, extra ...string) *schema {
	words := slices.Concat(known, extra)
	for _, word := range known {
		words = append(words, otherNames[word]...)
	}
	return anyOf(&schema{Enum: known}, anyCaseSchema(words...))
}

// anyCaseSchema accepts the words in any letter case, for which JSON Schema's patterns have no flag.
func anyCaseSchema(words ...string) *schema {
	var pattern strings.Builder
	for _, r := range regexp.QuoteMeta(strings.Join(words, ",")) {
		switch {
		case r == ',':
			pattern.WriteByte('|')
		case unicode.IsLower(r):
			pattern.WriteString("[" + string(unicode.ToUpper(r)) + string(r) + "]")
		default:
			pattern.WriteRune(r)
		}
	}
	return &schema{Type: "string", Pattern: "^(" + pattern.String() + ")$"}
}
