package manifest

import "github.com/clresolve/clresolve/internal/wordlist"

// didYouMean asks about the nearest known words, or returns "" if none is near.
func didYouMean(word string, known []string) string {
	nearest := wordlist.Nearest(word, known)
	if len(nearest) == 0 {
		return ""
	}
	for i := range nearest {
		nearest[i] = quote(nearest[i])
	}
	return "did you mean " + wordlist.Join(nearest, "or") + "?"
}

// advice names the nearest known words, or else all of them.
func advice(word string, known []string) string {
	if question := didYouMean(word, known); question != "" {
		return question
	}
	return "use " + wordlist.Join(known, "or")
}
