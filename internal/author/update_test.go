package author

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestUpdateKeepsEveryOtherByte(t *testing.T) {
	dir, client := t.TempDir(), newClient(t)
	rig.Write(t, filepath.Join(dir, "a.cl"), "first")
	rig.Write(t, filepath.Join(dir, "b.cl"), "the second")
	rig.Write(t, filepath.Join(dir, "a-1-0.conda"), "first")
	rig.Write(t, filepath.Join(dir, "b-1-0.conda"), "the second")
	fill := strings.NewReplacer("OLD", digest("old"), "UPPER", strings.ToUpper(digest("first")), "AAA", digest("first"), "BBB", digest("the second"), "SERVER", serve(t, dir)).Replace
	const block, json = head + "artifacts:\n- id: a\n  url: a.cl # here\n", `{"schema":1,"name":"p","version":"1.0.0","summary":"é\u00e9\"sha256\":","artifacts":[`
	// Text before | and after it, between < and >, is the old and the new.
	for name, c := range map[string]struct{ text, changed string }{
		"comments":       {block + "  # sha256: OLD\n  sha256:   <OLD|AAA>  # was OLD\n  size: <1|5>\n", "[a]"},
		"up to date":     {block + "  sha256: sha256:UPPER\n  size: 5\n", "[]"},
		"size alone":     {block + "  sha256: AAA\n  size: <\"fill-me-in\"|5>", "[a]"},
		"placeholder":    {block + "  sha256: <fill-me-in|AAA>\n  size: <0|5>\n", "[a]"},
		"zeros":          {block + "  sha256: <0000|AAA>\n", "[a]"},
		"quoted":         {block + "  sha256: '<fill me in|AAA>'\n", "[a]"},
		"empty quotes":   {block + "  sha256: \"<|AAA>\"\n", "[a]"},
		"empty":          {block + "  sha256:<| AAA> # later\n  size:<| 5>\n", "[a]"},
		"tilde":          {block + "  sha256: <~|AAA>\n", "[a]"},
		"next line":      {block + "  sha256:\n    <OLD|AAA>\n", "[a]"},
		"absent":         {block + "<|  sha256: AAA\n>  size: 5\n", "[a]"},
		"absent, last":   {head + "artifacts:\n  -   id: a\n      url: a.cl<|\n      sha256: AAA>", "[a]"},
		"flow":           {head + "artifacts: [{id: a, os: linux, url: a.cl, sha256: AAA}, {id: b, sha256: <AAA|BBB>, size: <5|10>, url: 'SERVER/b.cl'}]\n", "[b]"},
		"flow, absent":   {head + "artifacts:\n- {id: a, <|sha256: AAA, >url: a.cl}\n", "[a]"},
		"json":           {json + `{"id":"a","os":"linux","url":"a.cl","sha256":<null|"AAA">,"size":<1|5>},{"id":"b",<|"sha256": "BBB", >"url":"b.cl"}]}`, "[a b]"},
		"json with tabs": {json + "\n\t{\n\t\t\"id\": \"a\",\n\t\t\"url\": \"a.cl\",\n\t\t\"sha256\": \"<OLD|AAA>\"\n\t}\n]}\n", "[a]"},
		"conda":          {head + "provides: {icd: x, version: '3.0', device: cpu}\nartifacts:\n- id: c\n  conda:\n  - {url: a-1-0.conda, sha256: <x|AAA>}\n  - url: b-1-0.conda\n    sha256: <x|BBB>\n", "[c]"},
	} {
		var before, after string
		for i, part := range strings.Split(strings.ReplaceAll(fill(c.text), ">", "<"), "<") {
			old, replacement := part, part
			if i%2 == 1 {
				old, replacement, _ = strings.Cut(part, "|")
			}
			before, after = before+old, after+replacement
		}
		for way, save := range map[string]func(string) string{
			"clean":        func(text string) string { return text },
			"CRLF and BOM": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			"UTF-16": func(text string) string {
				encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
				return encoded
			},
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				rig.Write(t, filepath.Join(dir, locate.ManifestName), save(before))
				text, changed, err := Update(t.Context(), client, dir)
				if err != nil {
					t.Fatal(err)
				}
				equal(t, string(text), save(after))
				equal(t, changed, c.changed)
			})
		}
	}
}

func TestUpdateRefusals(t *testing.T) {
	dir, client := t.TempDir(), newClient(t)
	for _, c := range []struct {
		text, words string
		code        manifest.Code
	}{
		{head + "artifacts: [{id: a, url: absent.zip, sha256: x}]", "absent.zip", manifest.CodeDownloadFailed},
		{head + "artifacts: [{id: a, url: a.zip, sha256: x, colour: red}]", "colour", manifest.CodeManifestInvalid},
		{head + "artifacts: [3, {url: a.zip, sha256: [x]}]", locate.ManifestName, manifest.CodeManifestInvalid},
		{head + "artifacts: " + strings.Repeat("[", 100_000), "the limit of", manifest.CodeManifestInvalid},
		{head + "artifacts:\n" + strings.Repeat("- ", 100_000), "the limit of", manifest.CodeManifestInvalid},
	} {
		_, _, err := Update(t.Context(), client, rig.Write(t, filepath.Join(dir, locate.ManifestName), c.text))
		refused(t, err, c.code, c.words)
	}
}
