// Package hostlist reads and writes lists of nodes in Slurm's compact form, such as gpu[01-16,20],login1.
package hostlist

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxNames bounds what a short list can expand to. It is Slurm's own limit on a range.
const maxNames = 1 << 16

// IsName reports whether text can be a node's name. Such a name is safe as a file's name and as an argument.
func IsName(text string) bool {
	const others = "-_."
	return text != "" && len(text) < 250 && !strings.ContainsAny(text[:1], "-.") && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(others, r)
	})
}

// split returns the number that ends a name, or "", and what comes before it.
func split(name string) (stem, digits string) {
	const maxDigits = 9
	if stem = strings.TrimRight(name, "0123456789"); stem == "" || len(name)-len(stem) > maxDigits {
		return name, ""
	}
	return stem, name[len(stem):]
}

// Compare orders names as people count: n9 comes before n10.
func Compare(a, b string) int {
	stemA, digitsA := split(a)
	stemB, digitsB := split(b)
	return cmp.Or(cmp.Compare(stemA, stemB), cmp.Compare(len(digitsA), len(digitsB)), cmp.Compare(digitsA, digitsB))
}

// Compress returns the names, each once, as one list.
func Compress(names []string) string {
	names = slices.Compact(slices.SortedFunc(slices.Values(names), Compare))
	var parts []string
	for len(names) > 0 {
		stem, _ := split(names[0])
		var numbers []string
		for _, name := range names {
			other, digits := split(name)
			if other != stem || digits == "" {
				break
			}
			numbers = append(numbers, digits)
		}
		if len(numbers) > 1 {
			parts = append(parts, stem+"["+ranges(numbers)+"]")
		} else {
			parts = append(parts, names[0])
		}
		names = names[max(1, len(numbers)):]
	}
	return strings.Join(parts, ",")
}

// ranges joins runs of sorted numbers. A range is padded with zeros to the width of its first number.
func ranges(numbers []string) string {
	var parts []string
	for len(numbers) > 0 {
		first, _ := strconv.Atoi(numbers[0])
		n := 1
		for n < len(numbers) && numbers[n] == padded(first+n, len(numbers[0])) {
			n++
		}
		if n > 1 {
			parts = append(parts, numbers[0]+"-"+numbers[n-1])
		} else {
			parts = append(parts, numbers[0])
		}
		numbers = numbers[n:]
	}
	return strings.Join(parts, ",")
}

func padded(number, width int) string { return fmt.Sprintf("%0*d", width, number) }

// Expand returns the names in a list. Blanks and newlines separate names as commas do.
func Expand(list string) (names []string, _ error) {
	inside := false
	var items []string
	start := 0
	for i, r := range list + "," {
		if inside = r == '[' || inside && r != ']'; !inside && (r == ',' || unicode.IsSpace(r)) || i == len(list) {
			items, start = append(items, list[start:i]), i+len(string(r))
		}
	}
	for _, item := range slices.DeleteFunc(items, func(item string) bool { return item == "" }) {
		more, ok := expand(item, maxNames-len(names))
		if !ok {
			return nil, fmt.Errorf("%.80q is not a list of nodes such as gpu[01-16,20],login1, or it has more than %d", item, maxNames)
		}
		names = append(names, more...)
	}
	return names, nil
}

// expand spells out one item, which may have several brackets, unless that gives more than limit names.
func expand(item string, limit int) ([]string, bool) {
	names := []string{""}
	for item != "" {
		text, rest, opens := strings.Cut(item, "[")
		inside, rest, closes := strings.Cut(rest, "]")
		numbers := []string{""}
		if opens {
			numbers = numbersIn(inside, limit)
		}
		if opens != closes || numbers == nil || len(names)*len(numbers) > limit {
			return nil, false
		}
		var longer []string
		for _, name := range names {
			for _, number := range numbers {
				if longer = append(longer, name+text+number); !IsName(name + text + number) {
					return nil, false
				}
			}
		}
		names, item = longer, rest
	}
	return names, true
}

// numbersIn spells out what stands between brackets, or returns nil.
func numbersIn(text string, limit int) (numbers []string) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 30)
		last, errLast := strconv.ParseUint(to, 10, 30)
		if errFirst != nil || errLast != nil || last < first || len(numbers)+int(last-first) >= limit {
			return nil
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, padded(int(n), len(from)))
		}
	}
	return numbers
}
