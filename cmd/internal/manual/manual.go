// Package manual gives the entries of docs/reference/findings.md as plain text.
package manual

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/docs"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
)

// Entry is what the manual says of one finding's code.
type Entry struct {
	Code manifest.Code `json:"code"`
	// Topic is the heading that it stands under.
	Topic string `json:"topic"`
	// Text holds its paragraphs, one a line.
	Text string `json:"text"`
}

// Entries returns every entry, in the manual's order.
func Entries() (entries []Entry) {
	link := regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)
	for _, section := range strings.Split(strings.ReplaceAll(docs.Findings, "\r\n", "\n"), "\n## ")[1:] {
		topic, _, _ := strings.Cut(section, "\n")
		for _, entry := range strings.Split(section, "\n### ")[1:] {
			code, body, _ := strings.Cut(entry, "\n")
			var paragraphs []string
			for paragraph := range strings.SplitSeq(strings.TrimSpace(body), "\n\n") {
				paragraphs = append(paragraphs, link.ReplaceAllString(strings.Join(strings.Fields(paragraph), " "), "$1"))
			}
			entries = append(entries, Entry{Code: manifest.Code(code), Topic: topic, Text: strings.Join(paragraphs, "\n")})
		}
	}
	return entries
}

// Lookup returns the entry for a code as a user may type or paste it: in any case, or in its brackets.
// For an unknown code the error names those that share a word with it.
func Lookup(typed string) (Entry, error) {
	code := strings.ReplaceAll(strings.ToLower(strings.Trim(typed, "[] ")), "_", "-")
	var near []string
	for _, entry := range Entries() {
		if string(entry.Code) == code {
			return entry, nil
		}
		if slices.ContainsFunc(strings.Split(string(entry.Code), "-"), func(word string) bool { return slices.Contains(strings.Split(code, "-"), word) }) {
			near = append(near, string(entry.Code))
		}
	}
	err := manifest.Errorf(manifest.CodeUsage, "no finding has the code %q", typed)
	if near != nil {
		err.Findings[0].Evidence = []string{"Codes like it are " + wordlist.Join(near, "and") + "."}
	}
	return Entry{}, err.WithFix("list the codes", manifest.Own("explain"))
}
