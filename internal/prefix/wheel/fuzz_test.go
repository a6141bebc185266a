package wheel

import (
	"strings"
	"testing"
)

// FuzzRequirement checks that any Requires-Dist line gives a requirement that pip cannot take for an option,
// and that parentheses around a marker do not change its value.
func FuzzRequirement(f *testing.F) {
	f.Add(`numpy[all] (>=1.2, !=1.5.*); python_version < "3.9" and (os_name == 'nt' or extra in "a b")`, "1.5.0rc1")
	f.Add(`a ~=2.0 ; "linux" not in sys.platform`, "2!1.0")
	variables := map[string]string{"python_version": "3.12", "os_name": "posix", "sys_platform": "linux", "extra": ""}
	f.Fuzz(func(t *testing.T, line, version string) {
		name, specifiers, marker := splitRequirement(line)
		if strings.HasPrefix(name, "-") || !isURL(specifiers) && strings.ContainsAny(name+specifiers, " \n;@/") {
			t.Fatalf("the requirement is %q", name+specifiers)
		}
		satisfies(version, specifiers)
		tokens := len(markerToken().FindAllString(marker, -1))
		if markerHolds(marker, variables) && tokens > 0 && tokens < maxMarkerTokens-2 && !markerHolds("("+marker+")", variables) {
			t.Fatalf("%q holds, but not in parentheses", marker)
		}
	})
}
