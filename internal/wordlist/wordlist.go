// Package wordlist puts lists of words into messages, and finds the words that a typo may stand for.
package wordlist

import (
	"fmt"
	"slices"
	"strings"
)

// Join lists items in a sentence: "a, b and c".
func Join(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return fmt.Sprintf("%s %s %s", strings.Join(items[:last], ", "), conjunction, items[last])
}

// Nearest returns up to three known words that word may be a typo for, all equally near, sorted. Letter case is
// ignored, and two swapped letters count as one edit.
func Nearest(word string, known []string) []string {
	word = strings.ToLower(word)
	limit := min(3, max(1, len(word)/3))
	var nearest []string
	for _, candidate := range known {
		if gap := len(word) - len(candidate); gap > limit || -gap > limit {
			continue
		}
		switch distance := editDistance(word, strings.ToLower(candidate)); {
		case distance < limit:
			limit, nearest = distance, []string{candidate}
		case distance == limit:
			nearest = append(nearest, candidate)
		}
	}
	if nearest == nil && len(word) >= 3 {
		// A shortened or lengthened word: "sha" for sha256, "architecture" for arch, "fp64" for cl_khr_fp64.
		for _, candidate := range known {
			if lower := strings.ToLower(candidate); strings.Contains(lower, word) || len(lower) >= 4 && strings.HasPrefix(word, lower) {
				nearest = append(nearest, candidate)
			}
		}
	}
	slices.Sort(nearest)
	nearest = slices.Compact(nearest)
	return nearest[:min(3, len(nearest))]
}

// editDistance counts the insertions, deletions, changes and swaps that turn a into b.
func editDistance(a, b string) int {
	before, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range len(a) {
		current[0] = i + 1
		for j := range len(b) {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			current[j+1] = min(change, previous[j+1]+1, current[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], before[j-1]+1)
			}
		}
		before, previous, current = previous, current, before
	}
	return previous[len(b)]
}
