package author

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

const byteOrderMark = "\ufeff"

// rootOf returns the top mapping of YAML or JSON text, or nil.
func rootOf(source string) *ast.MappingNode {
	file, err := parser.ParseBytes([]byte(strings.ReplaceAll(strings.TrimPrefix(source, byteOrderMark), "\r\n", "\n")), 0)
	if err != nil {
		return nil
	}
	for _, document := range file.Docs {
		if root, ok := unwrapped(document.Body).(*ast.MappingNode); ok {
			return root
		}
	}
	return nil
}

// unwrapped returns a node without its anchor or tag.
func unwrapped(node ast.Node) ast.Node {
	switch wrapper := node.(type) {
	case *ast.AnchorNode:
		return unwrapped(wrapper.Value)
	case *ast.TagNode:
		return unwrapped(wrapper.Value)
	}
	return node
}

func entryOf(node ast.Node, key string) *ast.MappingValueNode {
	if mapping, _ := unwrapped(node).(*ast.MappingNode); mapping != nil {
		for _, entry := range mapping.Values {
			if entry.Key.GetToken().Value == key {
				return entry
			}
		}
	}
	return nil
}

// mappingsUnder returns the items of the list under a key, with nil for any that is not a mapping.
func mappingsUnder(node ast.Node, key string) (mappings []*ast.MappingNode) {
	if entry := entryOf(node, key); entry != nil {
		if sequence, ok := unwrapped(entry.Value).(*ast.SequenceNode); ok {
			for _, item := range sequence.Values {
				mapping, _ := unwrapped(item).(*ast.MappingNode)
				mappings = append(mappings, mapping)
			}
		}
	}
	return mappings
}

// mappingUnder returns the mapping under a key, or nil.
func mappingUnder(node ast.Node, key string) (mapping *ast.MappingNode) {
	if entry := entryOf(node, key); entry != nil {
		mapping, _ = unwrapped(entry.Value).(*ast.MappingNode)
	}
	return mapping
}

// edit replaces source[start:end].
type edit struct {
	start, end int
	text       string
}

// apply makes the edits. Of two that overlap, it makes the one that starts first.
func apply(source string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, change := range edits {
		if change.start >= done {
			out.WriteString(source[done:change.start] + change.text)
			done = change.end
		}
	}
	return out.String() + source[done:]
}

// editor finds the bytes behind YAML nodes. Where it cannot, it makes no edit, and the read-back notices.
type editor struct {
	source     string
	lineStarts []int
}

func newEditor(source string) editor {
	e := editor{source, []int{0}}
	for i := range len(source) {
		if source[i] == '\n' {
			e.lineStarts = append(e.lineStarts, i+1)
		}
	}
	return e
}

// withLineEndings gives new text the line endings of the source.
func (e editor) withLineEndings(text string) string {
	if strings.Contains(e.source, "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func textOf(entry *ast.MappingValueNode) string {
	if block, ok := unwrapped(entry.Value).(*ast.LiteralNode); ok {
		return strings.TrimSpace(block.Value.Value)
	}
	return unwrapped(entry.Value).GetToken().Value
}

// set gives a key a string, and adds the key if it is absent. asYAML is the string as YAML writes it.
func (e editor) set(mapping *ast.MappingNode, key, value, asYAML string) []edit {
	if entry := entryOf(mapping, key); entry != nil {
		return e.setValue(entry, value, asYAML)
	}
	return e.insert(mapping, key, asYAML, strconv.Quote(value))
}

// insert adds a key beside a mapping's url, or else before its first key.
func (e editor) insert(mapping *ast.MappingNode, key, asYAML, asJSON string) []edit {
	if len(mapping.Values) == 0 {
		return nil
	}
	url := entryOf(mapping, "url")
	beside := cmp.Or(url, mapping.Values[0])
	start, _, ok := e.findKey(beside)
	if !ok {
		return nil
	}
	text := key + ": " + asYAML
	if e.source[start] == '"' {
		text = strconv.Quote(key) + ": " + asJSON
	}
	if mapping.IsFlowStyle {
		return []edit{{start, start, text + ", "}}
	}
	line := beside.Key.GetToken().Position.Line
	newline := e.withLineEndings("\n" + strings.Repeat(" ", start-e.lineStarts[line-1]))
	// A digest reads best after the URL, but only a URL on one line has a known end.
	if rest := e.line(line)[start-e.lineStarts[line-1]:]; key == "sha256" && url != nil && strings.Contains(rest, textOf(url)) {
		return []edit{{start + len(rest), start + len(rest), newline + text}}
	}
	return []edit{{start, start, text + newline}}
}

// removeOrDisable removes a key that has a line to itself, and sets any other to false.
func (e editor) removeOrDisable(mapping *ast.MappingNode, key string) []edit {
	entry := entryOf(mapping, key)
	if entry == nil {
		return nil
	}
	if line := entry.Key.GetToken().Position.Line; !mapping.IsFlowStyle && strings.Contains(e.line(line), textOf(entry)) {
		return []edit{{e.lineStarts[line-1], append(slices.Clip(e.lineStarts), len(e.source))[line], ""}}
	}
	return e.setValue(entry, "false", "")
}

// setValue replaces an entry's scalar. A string keeps its quotes, or gains them in JSON. With no asYAML the value
// is a number or a boolean, and loses them.
func (e editor) setValue(entry *ast.MappingValueNode, value, asYAML string) []edit {
	keyStart, afterColon, ok := e.findKey(entry)
	if _, isScalar := unwrapped(entry.Value).(ast.ScalarNode); !ok || !isScalar || entry.Value.Type() == ast.AliasType {
		return nil
	}
	isString, unquoted := asYAML != "", cmp.Or(asYAML, value)
	if isString && e.source[keyStart] == '"' {
		unquoted = strconv.Quote(value)
	}
	rest, old := e.source[afterColon:], textOf(entry)
	next := strings.TrimLeft(rest, " \t")
	start := afterColon + len(rest) - len(next)
	switch {
	case entry.Value.Type() == ast.NullType && !strings.HasPrefix(next, old):
		return []edit{{afterColon, afterColon, " " + unquoted}}
	case old == "":
		start++ // Between the quotes.
	default:
		start = afterColon + strings.Index(rest, old)
	}
	end := start + len(old)
	switch {
	case start < afterColon || end > len(e.source):
		return nil
	case end == len(e.source) || e.source[start-1] != e.source[end] || e.source[end] != '"' && e.source[end] != '\'':
		return []edit{{start, end, unquoted}}
	case isString:
		return []edit{{start, end, value}}
	}
	return []edit{{start - 1, end + 1, value}}
}

func (e editor) line(number int) string {
	text, _, _ := strings.Cut(e.source[e.lineStarts[number-1]:], "\n")
	return strings.TrimSuffix(text, "\r")
}

// findKey returns where an entry's key starts and where its colon ends. The YAML parser's columns are only
// roughly right, so they serve to choose among the places where the key stands on its line.
func (e editor) findKey(entry *ast.MappingValueNode) (start, afterColon int, ok bool) {
	key := entry.Key.GetToken()
	if key.Position.Line < 1 || key.Position.Line > len(e.lineStarts) {
		return 0, 0, false
	}
	line := e.line(key.Position.Line)
	places := regexp.MustCompile(`["']?\b`+regexp.QuoteMeta(key.Value)+`["']?[ \t]*:`).FindAllStringIndex(line, -1)
	if places == nil {
		return 0, 0, false
	}
	distance := func(place []int) int {
		off := utf8.RuneCountInString(line[:place[0]]) + 1 - key.Position.Column
		return max(off, -off)
	}
	place := slices.MinFunc(places, func(a, b []int) int { return cmp.Compare(distance(a), distance(b)) })
	offset := e.lineStarts[key.Position.Line-1]
	return offset + place[0], offset + place[1], true
}
