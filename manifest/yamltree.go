package manifest

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// readYAML sets the document's root.
func (d *document) readYAML(text string) {
	defer func() {
		// The YAML library has panicked on malformed input, which must not take a host application down.
		if recover() != nil {
			d.root = nil
			d.failf(position{1, 1}, "this is not valid YAML")
		}
	}()
	if !d.textWithinLimits(text) {
		return
	}
	lines := tidyLines(text)
	tokens := d.onlyDocument(lexer.Tokenize(strings.Join(lines, "\n")))
	if tokens == nil || !d.tokensWithinLimits(tokens) {
		return
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		d.failSyntax(lines, err)
		return
	}
	body := file.Docs[0].Body
	r := yamlReader{doc: d, lines: lines, anchors: map[string]*node{}}
	if root := r.value(body, 1); !r.overLimit {
		d.root = root
	}
}

// tidyLines splits a file into lines, keeping every column. It drops trailing spaces, which make the library's columns
// wrong, and replaces the no-break spaces that copying from a web page leaves in indentation and after colons.
func tidyLines(text string) []string {
	const noBreak = "\u00a0"
	lines := strings.Split(strings.ReplaceAll(text, ":"+noBreak, ": "), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, " \t"+noBreak)
		content := strings.TrimLeft(line, " -"+noBreak)
		lines[i] = strings.ReplaceAll(line[:len(line)-len(content)], noBreak, " ") + content
	}
	return lines
}

// onlyDocument returns the tokens of the file's one document, without comments, or nil if there is not exactly one.
// The library cannot be left to count them: it drops all that follows an empty document.
func (d *document) onlyDocument(all token.Tokens) token.Tokens {
	var content token.Tokens
	var marker *token.Token
	for _, t := range all {
		switch {
		case t.Type == token.CommentType:
		case t.Type == token.DocumentHeaderType && len(content) > 0 && content[0].Type == token.DirectiveType:
			content = nil // That was a %YAML line.
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			if content != nil {
				marker = t
			}
		case marker != nil:
			d.failf(positionOf(marker), "a second YAML document starts here; keep one manifest in each file")
			return nil
		default:
			content = append(content, t)
		}
	}
	if content == nil {
		d.failf(position{1, 1}, "the file is empty")
	}
	return content
}

func positionOf(t *token.Token) position {
	return position{max(1, t.Position.Line), max(1, t.Position.Column)}
}

// failSyntax reports a YAML syntax error. It looks for tabs and unquoted ranges, which the library's messages do not name.
func (d *document) failSyntax(lines []string, err error) {
	at, message := position{1, 1}, err.Error()
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		at, message = positionOf(syntax.GetToken()), syntax.GetMessage()
	}
	for i, line := range lines {
		number, content := i+1, strings.TrimLeft(line, " \t")
		if content == "" || content[0] == '#' {
			continue
		}
		if number <= at.line+1 || len(d.mistakes) > 0 {
			d.refuseTab(number, line)
		}
		if column := unquotedRange(line); column > 0 && number >= at.line-1 {
			d.failUnquoted(position{number, column})
		}
	}
	if len(d.mistakes) == 0 || d.mistakes[0].Line > at.line+1 {
		d.failf(at, "this is not valid YAML: %s", message[:min(len(message), 200)])
	}
}

func (d *document) failUnquoted(at position) {
	d.failf(at, `put the range in quotes, as in ">=1.2" or "*"; YAML gives a leading >, * or ! another meaning`)
}

func (d *document) refuseTab(number int, line string) {
	if rest := strings.TrimLeft(line, " "); strings.HasPrefix(rest, "\t") {
		d.failf(position{number, len(line) - len(rest) + 1}, "this line is indented with a tab; YAML allows only spaces")
	}
}

// unquotedRange returns the column of a value such as >=1.2 or * that lacks its quotes, or 0.
func unquotedRange(line string) int {
	line, _, _ = strings.Cut(line, " #")
	column := 1
	for i, part := range strings.Split(line, ": ") {
		value := strings.TrimLeft(part, " ")
		if i > 0 && (strings.HasPrefix(value, ">=") || strings.HasPrefix(value, "!=") ||
			len(value) > 2 && value[0] == '>' && strings.Contains(digits, value[1:2]) && value[2] == '.' ||
			strings.HasPrefix(value, "*") && (len(value) == 1 || strings.ContainsAny(value[1:2], " ,}"))) {
			return column + len(part) - len(value)
		}
		column += len([]rune(part)) + len(": ")
	}
	return 0
}

// yamlReader turns the library's syntax tree into ours, with aliases and merge keys resolved.
type yamlReader struct {
	doc     *document
	lines   []string
	anchors map[string]*node
	// aliases counts the aliases, and expanded the bytes that they stand for.
	aliases, expanded int
	overLimit         bool
}

func (r *yamlReader) value(source ast.Node, depth int) *node {
	n := &node{position: positionOf(source.GetToken())}
	if depth > maxDepth && !r.overLimit {
		r.overLimit = true
		r.doc.failTooDeep(n.position)
	}
	if r.overLimit {
		return n
	}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.StringNode:
		n.kind, n.text = scalarNode, source.Value
	case *ast.LiteralNode:
		n.kind, n.text = scalarNode, source.Value.Value
		if n.text == "" && strings.ContainsAny(source.Start.Value, digits) { // As in "clcore: >1".
			r.doc.failUnquoted(n.position)
		}
	case *ast.SequenceNode:
		n.kind = listNode
		for _, item := range source.Values {
			n.children = append(n.children, r.value(item, depth+1))
		}
	case *ast.MappingNode:
		r.mapping(n, source.Values, depth)
		if !source.IsFlowStyle && len(source.Values) > 0 {
			n.position = positionOf(source.Values[0].Key.GetToken())
			// The library lets a tab pass after a space, and then nests the key as if the tab had no width.
			for _, pair := range source.Values {
				if number := positionOf(pair.Key.GetToken()).line; number <= len(r.lines) {
					r.doc.refuseTab(number, r.lines[number-1])
				}
			}
		}
	case *ast.MappingValueNode:
		r.mapping(n, []*ast.MappingValueNode{source}, depth)
	case *ast.MappingKeyNode:
		return r.value(source.Value, depth)
	case *ast.AnchorNode:
		n = r.value(source.Value, depth)
		r.anchors[source.Name.GetToken().Value] = n
	case *ast.AliasNode:
		r.alias(n, source.Value.GetToken().Value, depth)
	case *ast.TagNode:
		if !strings.HasPrefix(source.Start.Value, "!!") {
			r.doc.failf(n.position, "YAML takes %s for a tag; put the value in quotes", quote(source.Start.Value))
		}
		return r.value(source.Value, depth)
	default:
		// Numbers and booleans: the text as typed, so that 1.10 is not 1.1.
		n.kind, n.text = scalarNode, source.GetToken().Value
	}
	return n
}

func (r *yamlReader) mapping(n *node, pairs []*ast.MappingValueNode, depth int) {
	n.kind = mapNode
	var merged []*node
	for _, pair := range pairs {
		key, value := r.value(pair.Key, depth), r.value(pair.Value, depth+1)
		switch {
		case r.overLimit:
			return
		case pair.Key.IsMergeKey() && value.kind == listNode:
			merged = append(merged, value.children...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case key.kind != scalarNode:
			r.doc.failf(key.position, "a key must be a word")
		default:
			value.key, value.keyAt = key.text, key.position
			r.doc.addKey(n, value)
		}
	}
	// A block's own keys win over merged ones, and an earlier merge over a later.
	for _, block := range merged {
		if block.kind != mapNode {
			r.doc.failf(block.position, "only blocks of keys can be merged with <<")
			continue
		}
		for _, value := range block.children {
			if len(n.children) > maxKeys {
				r.overLimit = true
				r.doc.failTooWide(n.position)
				return
			}
			if n.child(value.key) == nil {
				n.children = append(n.children, value)
			}
		}
	}
}

// alias copies the anchored value into n. An anchor is known only once its value is complete, so there are no cycles.
func (r *yamlReader) alias(n *node, name string, depth int) {
	target := r.anchors[name]
	if target == nil {
		r.doc.failf(n.position, "no anchor named %s comes before this alias; if it is text, put it in quotes", quote(name))
		return
	}
	r.aliases++
	deepest := r.measure(target, depth)
	switch {
	case r.aliases > maxAliases || r.expanded > MaxSize:
		r.overLimit = true
		r.doc.failf(n.position, "the aliases pass the limit of %d, or of %s once expanded", maxAliases, Size(MaxSize))
	case deepest > maxDepth:
		r.overLimit = true
		r.doc.failTooDeep(n.position)
	default:
		n.kind, n.text, n.children = target.kind, target.text, target.children
	}
}

// measure adds a value's size, as JSON would roughly write it, to r.expanded, and returns the depth that it reaches.
func (r *yamlReader) measure(n *node, depth int) int {
	r.expanded += len(n.key) + len(n.text) + len(`"":"",`)
	deepest := depth
	for _, child := range n.children {
		deepest = max(deepest, r.measure(child, depth+1))
	}
	return deepest
}
