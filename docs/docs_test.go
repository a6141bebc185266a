package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	checkout = os.DirFS("..")

	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// pages returns the paths of the manual's pages, from the top of the checkout.
func pages(t *testing.T) (names []string) {
	t.Helper()
	err := fs.WalkDir(checkout, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// prose returns a page without its code blocks.
func prose(t *testing.T, page string) string {
	t.Helper()
	content, err := fs.ReadFile(checkout, page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(content), "")
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksResolve(t *testing.T) {
	for _, page := range append(pages(t), "README.md") {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			target := page
			file, anchor, _ := strings.Cut(match[1], "#")
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(checkout, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, match[1])
			}
		}
	}
}

func TestTheUsersManualIsShort(t *testing.T) {
	const limit = 20_000
	words := 0
	for _, page := range append(pages(t), "README.md") {
		if strings.HasPrefix(page, "docs/contributing/") {
			continue
		}
		content, err := fs.ReadFile(checkout, page)
		if err != nil {
			t.Fatal(err)
		}
		words += len(strings.Fields(string(content))) // as wc -w counts
	}
	t.Logf("%d words", words)
	if words > limit {
		t.Errorf("the users' manual has %d words, over its limit of %d: cut repeats, or move detail to docs/contributing", words, limit)
	}
}
