package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"
)

// cursor walks over JSON text. Unlike encoding/json it can give positions, keep a number's spelling and
// pass over a value without decoding it. It is safe on any input but does not check all of the syntax:
// json.Valid does that for the parts that are decoded.
type cursor struct {
	data   []byte
	offset int
	// whole, if set, is a copy of data from which strings are sliced, to save an allocation for each.
	whole string
}

// peek passes over white space and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.offset < len(c.data); c.offset++ {
		if b := c.data[c.offset]; b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

// take passes over b if it comes next.
func (c *cursor) take(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.offset++
	return true
}

// skip passes over one value and returns its text, or nil if there is none or it is cut short.
func (c *cursor) skip() []byte {
	first, start := c.peek(), c.offset
	if first != '"' && first != '{' && first != '[' {
		length := bytes.IndexAny(c.data[start:], ",]} \t\r\n")
		if length < 0 {
			length = len(c.data) - start
		}
		if length == 0 {
			return nil
		}
		c.offset += length
		return c.data[start:c.offset]
	}
	data, depth := c.data, 0
	for i := start; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 && i < len(data) {
			c.offset = i + 1
			return data[start:c.offset]
		}
	}
	return nil
}

// text reads a string.
func (c *cursor) text() (string, bool) {
	if c.peek() != '"' {
		return "", false
	}
	quoted := c.skip()
	if quoted == nil {
		return "", false
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		if c.whole != "" {
			return c.whole[c.offset-len(quoted)+1 : c.offset-1], true
		}
		return string(quoted[1 : len(quoted)-1]), true
	}
	var text string
	err := json.Unmarshal(quoted, &text)
	return text, err == nil
}

// sequence reads what stands between two brackets, calling item for each member until one fails.
func (c *cursor) sequence(opening, closing byte, item func() bool) bool {
	if !c.take(opening) {
		return false
	}
	if c.take(closing) {
		return true
	}
	for item() {
		if !c.take(',') {
			return c.take(closing)
		}
	}
	return false
}

// object reads an object. For each key it calls value, which must read or skip what follows.
func (c *cursor) object(value func(key string) bool) bool {
	return c.sequence('{', '}', func() bool {
		key, ok := c.text()
		return ok && c.take(':') && value(key)
	})
}

// jsonReader builds a tree from valid JSON.
type jsonReader struct {
	cursor
	doc *document
	// known is the line and column of the byte offset in counted. If it is zero, positions are not tracked.
	counted int
	known   position
	// pool holds nodes allocated ahead, as one allocation for each would double the time to read an index entry.
	pool []node
}

// readJSON sets the document's root. With a zero start, as for an index entry, mistakes have no position.
func (d *document) readJSON(data []byte, start position) {
	r := jsonReader{cursor: cursor{data: data, whole: string(data)}, doc: d, known: start}
	if json.Valid(data) {
		d.root = r.value(1)
		return
	}
	err := json.Unmarshal(data, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		r.offset = max(0, int(syntax.Offset)-1)
	}
	d.failf(r.here(), "this is not valid JSON: %v", err)
}

// here returns the position of the next token.
func (r *jsonReader) here() position {
	if r.known.line == 0 {
		return r.known
	}
	r.peek()
	passed := r.data[r.counted:r.offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		r.known, passed = position{r.known.line + bytes.Count(passed, []byte("\n")), 1}, passed[last+1:]
	}
	r.known.column += utf8.RuneCount(passed)
	r.counted = r.offset
	return r.known
}

// value reads one value. It returns nil if the value is nested too deeply or has too many keys.
func (r *jsonReader) value(depth int) *node {
	if len(r.pool) == 0 {
		r.pool = make([]node, 8)
	}
	n := &r.pool[0]
	r.pool, n.position = r.pool[1:], r.here()
	if depth > maxDepth {
		r.doc.failTooDeep(n.position)
		return nil
	}
	ok := true
	switch r.peek() {
	case '{':
		n.kind, n.children = mapNode, make([]*node, 0, 6)
		ok = r.sequence('{', '}', func() bool { return r.member(n, depth) })
	case '[':
		n.kind = listNode
		ok = r.sequence('[', ']', func() bool {
			item := r.value(depth + 1)
			n.children = append(n.children, item)
			return item != nil
		})
	case '"':
		n.kind = scalarNode
		n.text, ok = r.text()
	case 'n':
		r.skip()
	default:
		n.kind, n.text = scalarNode, string(r.skip())
	}
	if !ok {
		return nil
	}
	return n
}

func (r *jsonReader) member(mapping *node, depth int) bool {
	at := r.here()
	if len(mapping.children) == maxKeys {
		r.doc.failTooWide(at)
		return false
	}
	key, _ := r.text()
	r.take(':')
	value := r.value(depth + 1)
	if value == nil {
		return false
	}
	value.key, value.keyAt = key, at
	r.doc.addKey(mapping, value)
	return true
}

func (d *document) failTooDeep(at position) {
	d.failf(at, "the nesting is deeper than the limit of %d levels", maxDepth)
}

func (d *document) failTooWide(at position) {
	d.failf(at, "this block has more keys than the limit of %d", maxKeys)
}
