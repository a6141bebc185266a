package wheel

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var markerToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'[^']*'|"[^"]*"|[()]|[<>=!~]+|not\s+in\b|[\w.]+`)
})

// maxMarkerTokens bounds the depth of the parser's recursion.
const maxMarkerTokens = 1000

// markerHolds evaluates a PEP 508 marker. One that cannot be understood does not hold: better no warning than a wrong one.
func markerHolds(marker string, variables map[string]string) bool {
	p := markerParser{tokens: markerToken().FindAllString(marker, maxMarkerTokens), variables: variables}
	return len(p.tokens) == 0 || p.anyOf() && !p.invalid && len(p.tokens) == 0
}

type markerParser struct {
	tokens    []string
	variables map[string]string
	invalid   bool
}

func (p *markerParser) next() (token string) {
	if len(p.tokens) == 0 {
		p.invalid = true
		return ""
	}
	token, p.tokens = p.tokens[0], p.tokens[1:]
	return token
}

func (p *markerParser) take(token string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == token && p.next() == token
}

func (p *markerParser) anyOf() bool {
	result := p.allOf()
	for p.take("or") {
		result = p.allOf() || result
	}
	return result
}

func (p *markerParser) allOf() bool {
	result := p.comparison()
	for p.take("and") {
		result = p.comparison() && result
	}
	return result
}

func (p *markerParser) comparison() bool {
	if p.take("(") {
		result := p.anyOf()
		p.invalid = !p.take(")") || p.invalid
		return result
	}
	left, operator, right := p.value(), p.next(), p.value()
	switch {
	case operator == "in":
		return strings.Contains(right, left)
	case strings.HasPrefix(operator, "not"):
		return !strings.Contains(right, left)
	case releaseNumbers(left) != nil && releaseNumbers(right) != nil:
		return satisfies(left, operator+right)
	}
	return operator == "!=" && left != right || strings.HasPrefix(operator, "==") && left == right
}

func (p *markerParser) value() string {
	token := p.next()
	if strings.HasPrefix(token, "'") || strings.HasPrefix(token, `"`) {
		return token[1 : len(token)-1]
	}
	value, known := p.variables[strings.ReplaceAll(token, ".", "_")]
	p.invalid = p.invalid || !known
	return value
}

// satisfies reports whether a version meets PEP 440 specifiers such as ">=1.2,!=1.5.*". It compares only release
// numbers, and says yes where those do not decide.
func satisfies(version, specifiers string) bool {
	have := releaseNumbers(version)
	for specifier := range strings.SplitSeq(specifiers, ",") {
		text := strings.TrimLeft(specifier, "<>=!~")
		operator, want := strings.TrimSuffix(specifier, text), releaseNumbers(text)
		if have == nil || want == nil {
			continue
		}
		width := max(len(have), len(want))
		if strings.HasSuffix(text, "*") {
			width = len(want)
		}
		order := compareReleases(have, want, width)
		if order == 0 && strings.Trim(version+text, "0123456789.*") != "" {
			continue // They differ, if at all, in a suffix such as rc1.
		}
		met := order == 0 && strings.Contains(operator, "=") && operator != "!=" ||
			order < 0 && (strings.HasPrefix(operator, "<") || operator == "!=") ||
			order > 0 && (strings.HasPrefix(operator, ">") || operator == "!=") ||
			order > 0 && operator == "~=" && compareReleases(have, want, len(want)-1) == 0
		if !met {
			return false
		}
	}
	return true
}

func compareReleases(a, b []int, width int) int {
	padded := func(numbers []int) []int { return append(slices.Clip(numbers), make([]int, width)...)[:width] }
	return slices.CompareFunc(padded(a), padded(b), cmp.Compare)
}

// releaseNumbers returns the numbers that a version starts with, or nil if it has none or an epoch.
func releaseNumbers(version string) (numbers []int) {
	if strings.Contains(version, "!") {
		return nil
	}
	head := strings.TrimSuffix(version, strings.TrimLeft(version, "0123456789."))
	for digits := range strings.SplitSeq(head, ".") {
		if number, err := strconv.Atoi(digits); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
