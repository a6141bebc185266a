package originals

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/environ"
)

func TestOutsideUndoesOnlyWhatTheLaunchDid(t *testing.T) {
	record := Variable + "=" + Record{
		Replaced:  map[string][2]string{"OLD": {"before", "after"}, "NEW": {"", "after"}},
		Prepended: map[string][]string{"LIST": {"plugin"}},
	}.Encode()
	for name, c := range map[string]struct{ inside, want string }{
		"untouched":             {"OLD=after NEW=after LIST=plugin;own " + record, "LIST=own OLD=before"},
		"changed since":         {"OLD=mine NEW=mine LIST=first;plugin;own " + record, "LIST=first;own NEW=mine OLD=mine"},
		"listed before as well": {"OLD=after LIST=plugin;plugin " + record, "LIST=plugin OLD=before"},
		"no launch":             {"OLD=after", "OLD=after"},
		"a damaged record":      {"OLD=after " + Variable + "=x", Variable + "=x OLD=after"},
	} {
		separate := strings.NewReplacer(";", string(filepath.ListSeparator)).Replace
		got := Outside(environ.Env(strings.Fields(separate(c.inside))))
		if got := strings.Join(slices.Sorted(slices.Values(got)), " "); got != separate(c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
