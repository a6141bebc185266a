package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/textfile"
)

// MaxSize is the most bytes that a manifest may have.
const MaxSize = 1 << 20

// Limits on a manifest's shape. docs/contributing/indexes.md states them.
const (
	maxDepth     = 32
	maxKeys      = 1000
	maxKeyLength = 256
	maxAliases   = 1000
	maxMistakes  = 200
)

// position is a place in a file, counted from 1. The zero value is unknown.
type position struct{ line, column int }

type nodeKind uint8

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	mapNode
)

// node is a value of a YAML or JSON file. A scalar keeps its text as written, whatever type it resembles.
type node struct {
	position
	kind nodeKind
	text string
	// children are a list's items or a mapping's values.
	children []*node
	// key and keyAt are set on the children of a mapping. The decoder gives a list's items the list's key.
	key   string
	keyAt position
}

// child returns the value under a mapping's key, or nil.
func (n *node) child(key string) *node {
	if n.kind == mapNode {
		for _, child := range n.children {
			if child.key == key {
				return child
			}
		}
	}
	return nil
}

func (n *node) has(key string) bool { return n.child(key) != nil }

func (n *node) isNull() bool { return n.kind == nullNode }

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

// describe names the value in a message.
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

// at returns the position of the value's key, or of the value if it has no key.
func (n *node) at() position { return cmp.Or(n.keyAt, n.position) }

// document is one file's tree, and the mistakes found in it so far.
type document struct {
	file string
	// root is nil if the file could not be read as YAML or JSON.
	root     *node
	mistakes []Finding
	// unknownKey is the first key that this release does not know.
	unknownKey string
}

// readDocument builds the tree of a YAML or JSON file.
func readDocument(data []byte, origin string) *document {
	d := &document{file: redact.URL(origin)}
	start := position{1, 1}
	if len(data) > MaxSize {
		d.failf(start, "the file is larger than the limit of %s for a manifest", Size(MaxSize))
		return d
	}
	text, err := textfile.Decode(data)
	invalid, isInvalid := errors.AsType[*textfile.EncodingError](err)
	if !isInvalid {
		data = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	switch trimmed := bytes.TrimSpace(data); {
	case bytes.IndexByte(data, 0) >= 0:
		d.failf(start, "the file is not text, or is UTF-16 with no byte-order mark; save it as UTF-8")
	case bytes.HasPrefix(trimmed, []byte("<")):
		d.failf(start, "the file is a web page or XML, not a manifest")
	case bytes.HasPrefix(trimmed, []byte("```")):
		d.failf(start, "the file starts with a Markdown code fence; remove the ``` lines")
	case bytes.HasPrefix(trimmed, []byte("//")) || bytes.HasPrefix(trimmed, []byte("/*")):
		d.failf(start, `the file starts with a comment that neither JSON nor YAML allows; remove it, or use a key such as "x-note"`)
	case isInvalid:
		d.failf(position{invalid.Line, invalid.Column}, "%v", invalid)
	case bytes.HasPrefix(trimmed, []byte("{")) && (strings.HasSuffix(strings.ToLower(origin), ".json") || json.Valid(data)):
		d.readJSON(data, start)
	default:
		d.readYAML(string(data))
	}
	return d
}

// failf records a mistake. It drops repeats, since each alias of a faulty value finds the same mistake again.
func (d *document) failf(at position, format string, args ...any) {
	if len(d.mistakes) >= maxMistakes {
		return
	}
	summary := fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(d.mistakes, func(f Finding) bool {
		return f.Line == at.line && f.Column == at.column && f.Summary == summary
	}) {
		d.mistakes = append(d.mistakes, Finding{
			Code: CodeManifestInvalid, Severity: SeverityError, Summary: summary,
			File: d.file, Line: at.line, Column: at.column,
		})
	}
}

// addKey adds a value to a mapping, unless its key is there already.
func (d *document) addKey(mapping, value *node) {
	switch first := mapping.child(value.key); {
	case first == nil:
		mapping.children = append(mapping.children, value)
	case first.keyAt.line > 0:
		d.failf(value.keyAt, "duplicate key %s; it is already on line %d", quote(value.key), first.keyAt.line)
	default:
		d.failf(value.keyAt, "duplicate key %s", quote(value.key))
	}
}

// err returns the mistakes in the order of the file, or nil if there are none.
func (d *document) err() error {
	if len(d.mistakes) == 0 {
		return nil
	}
	sortByPosition(d.mistakes)
	return &Error{Findings: d.mistakes}
}

func sortByPosition(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
}

// Position returns where a key or list item stands in the manifest's file, as in Position("artifacts", "0", "sha256").
// If the path is absent, it gives the position of the longest part that exists. It returns 0, 0 if the manifest was
// not read from a file.
func (m *Manifest) Position(path ...string) (line, column int) {
	if m.source == nil {
		return 0, 0
	}
	n := m.source.root
	for _, step := range path {
		next := n.child(step)
		if i, err := strconv.Atoi(step); err == nil && n.kind == listNode && i >= 0 && i < len(n.children) {
			next = n.children[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n.at().line, n.at().column
}
