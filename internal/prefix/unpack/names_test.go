package unpack

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// FuzzNames checks that an accepted name stays inside the folder, and that names which differ only in case collide.
func FuzzNames(f *testing.F) {
	for _, name := range []string{"a/./b//c", "../x", `c:\x`, "./c:/x", "dir/NUL.txt", "com¹", "Straße/É"} {
		f.Add(name, true)
		f.Add(name, false)
	}
	f.Fuzz(func(t *testing.T, name string, windows bool) {
		parts, err := rules{windows: windows || systemRules().windows}.split(name)
		if err != nil || len(parts) == 0 {
			return
		}
		path := strings.Join(parts, "/")
		if !filepath.IsLocal(path) || filepath.ToSlash(filepath.Clean(path)) != path || windows && strings.ContainsAny(path, `:\`) {
			t.Fatalf("%q was accepted as %q", name, path)
		}
		if other := strings.Map(unicode.SimpleFold, norm.NFD.String(path)); fold(other) != fold(path) {
			t.Fatalf("%q and %q differ only in case, but fold to %q and %q", path, other, fold(path), fold(other))
		}
	})
}

func TestBothCasesOfEveryLetterFoldAlike(t *testing.T) {
	for letter := rune(0); letter < 0x20000; letter++ {
		if other := unicode.SimpleFold(letter); other != letter && fold(string(other)) != fold(string(letter)) {
			t.Errorf("%+q and %+q fold apart", letter, other)
		}
	}
}
