package wordlist_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/wordlist"
)

func TestNearest(t *testing.T) {
	known := []string{"arch", "clcore", "denoise2d", "denoise3d", "os"}
	for word, want := range map[string][]string{
		"clcoer": {"clcore"}, "DENOISE3D": {"denoise3d"}, "denoise": {"denoise2d", "denoise3d"}, "architecture": {"arch"}, "zebra": nil,
	} {
		if got := wordlist.Nearest(word, known); !slices.Equal(got, want) {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestJoin(t *testing.T) {
	for items, want := range map[string]string{"": "", "a": "a", "a b": "a or b", "a b c": "a, b or c"} {
		if got := wordlist.Join(strings.Fields(items), "or"); got != want {
			t.Errorf("Join(%q) = %q, want %q", items, got, want)
		}
	}
}
