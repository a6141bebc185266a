package manifest

import (
	"strings"

	"github.com/goccy/go-yaml/token"
)

// The YAML library's parser takes time that grows with the square of a file's depth, and of a block's width.
// The checks here are linear, and refuse such a file before the parser sees it.

// maxTokens bounds the keys, values and punctuation marks of a YAML manifest.
const maxTokens = 50_000

// textWithinLimits refuses extreme nesting or length before the lexer runs. It cannot tell quoted text from structure,
// so it allows far more than the limits and leaves the exact ones to tokensWithinLimits.
func (d *document) textWithinLimits(text string) bool {
	const roughLimit = 100 * maxDepth
	if strings.Count(text, ",")+strings.Count(text, ": ") > 2*maxTokens {
		d.failTooLong(position{1, 1})
		return false
	}
	at, brackets, dashes := position{1, 0}, 0, 0
	var previous rune
	for _, r := range text {
		at.column++
		switch r {
		case '\n':
			at, dashes = position{at.line + 1, 0}, 0
		case '[', '{':
			brackets++
		case ']', '}':
			brackets = max(0, brackets-1)
		case ' ':
			if previous == '-' || previous == '?' {
				dashes++
			}
		}
		if previous = r; brackets+dashes > roughLimit {
			d.failTooDeep(at)
			return false
		}
	}
	return true
}

func (d *document) failTooLong(at position) {
	d.failf(at, "the file has more than the limit of %d keys, values and punctuation marks", maxTokens)
}

// openBlock is a mapping or list that has begun and not ended. An indented one has a column, a bracketed one none.
type openBlock struct {
	column, keys int
	braced       bool
}

func (d *document) tokensWithinLimits(tokens token.Tokens) bool {
	var open []openBlock
	anchors := 0
	for i, t := range tokens {
		if i == maxTokens {
			d.failTooLong(positionOf(t))
			return false
		}
		switch t.Type {
		case token.AnchorType, token.TagType:
			if anchors++; anchors > maxAliases {
				d.failf(positionOf(t), "the file has more than the limit of %d anchors and tags", maxAliases)
				return false
			}
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, openBlock{braced: t.Type == token.MappingStartType})
		case token.SequenceEndType, token.MappingEndType:
			if len(open) > 0 && open[len(open)-1].column == 0 {
				open = open[:len(open)-1]
			}
		case token.SequenceEntryType, token.MappingKeyType:
			open = enter(open, positionOf(t).column)
		case token.CollectEntryType:
			// Between braces a key needs no colon, so the commas are what counts.
			if len(open) > 0 && open[len(open)-1].braced {
				open[len(open)-1].keys++
			}
		case token.MappingValueType:
			if t.Prev == nil {
				continue
			}
			t = t.Prev // The key.
			open = enter(open, positionOf(t).column)
			if !open[len(open)-1].braced {
				open[len(open)-1].keys++
			}
			if len(t.Value) > maxKeyLength {
				d.failf(positionOf(t), "this key is longer than the limit of %d characters", maxKeyLength)
				return false
			}
		}
		if len(open) > 0 && open[len(open)-1].keys > maxKeys {
			d.failTooWide(positionOf(t))
			return false
		}
		if len(open) > maxDepth {
			d.failTooDeep(positionOf(t))
			return false
		}
	}
	return true
}

// enter updates the stack of open blocks for a key or a dash at a column: it closes deeper blocks and may open one.
func enter(open []openBlock, column int) []openBlock {
	for len(open) > 0 && open[len(open)-1].column > column {
		open = open[:len(open)-1]
	}
	if len(open) > 0 && (open[len(open)-1].column == column || open[len(open)-1].column == 0) {
		return open
	}
	return append(open, openBlock{column: column})
}
