package author

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// spelling is a way to write a version in a file's name: 1.4.0-rc.1 may be 1.4.0rc1 or 1.4-rc1.
type spelling struct {
	// short leaves out a patch number of 0.
	short bool
	// dash stands before a pre-release, and dot inside it.
	dash, dot string
}

// spellings has a longer one before any that may be its prefix.
var spellings = func() (all []spelling) {
	for _, short := range []bool{false, true} {
		for _, marks := range [][2]string{{"-", "."}, {"", ""}, {"-", ""}, {".", ""}, {"_", ""}, {".", "."}} {
			all = append(all, spelling{short, marks[0], marks[1]})
		}
	}
	return all
}()

func (s spelling) of(v *semver.Version) string {
	text := semver.New(v.Major(), v.Minor(), v.Patch(), "", "").String()
	if s.short && v.Patch() == 0 {
		text = strings.TrimSuffix(text, ".0")
	}
	if v.Prerelease() != "" {
		text += s.dash + strings.ReplaceAll(v.Prerelease(), ".", s.dot)
	}
	return text
}

// renaming turns the earlier version into the new one in URLs and paths.
type renaming struct {
	from, to *semver.Version
	// short is whether the URLs write 1.4 for 1.4.0. Otherwise a 1.4 in them is some other number.
	short bool
	// forced is the new version's spelling. If it is nil, the earlier one's is followed.
	forced *spelling
}

// chooseRenaming follows the earlier spelling, unless only another one names the new builds.
func chooseRenaming(old *manifest.Manifest, from, to *semver.Version, fileNames []string) renaming {
	plain := renaming{from: from, to: to}
	plain.short = slices.ContainsFunc(old.Artifacts, func(a manifest.Artifact) bool { return len(plain.edits(a.FileName())) == 0 })
	namesAll := func(r renaming) bool {
		return !slices.ContainsFunc(old.Artifacts, func(a manifest.Artifact) bool {
			location, _ := old.Locate(r.apply(a.URL))
			return !slices.Contains(fileNames, r.apply(a.FileName())) && !locate.IsFile(location)
		})
	}
	if !namesAll(plain) {
		for _, s := range spellings {
			if other := (renaming{from, to, plain.short, &s}); namesAll(other) {
				return other
			}
		}
	}
	return plain
}

func (r renaming) apply(text string) string { return apply(text, r.edits(text)) }

// edits replaces the earlier version in text, other than as part of a longer number such as an IP address.
func (r renaming) edits(text string) (edits []edit) {
	if r.from.String() == r.to.String() {
		return nil
	}
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	goesOn := func(i, step int) bool { return isDigit(i) || isDigit(i+step) && text[i] == '.' }
	for start := 0; start < len(text); start++ {
		if !isDigit(start) || goesOn(start-1, -1) {
			continue
		}
		replace := func(from, to string) bool {
			found := strings.HasPrefix(text[start:], from) && !goesOn(start+len(from), 1)
			if found {
				edits = append(edits, edit{start, start + len(from), to})
				start += len(from)
			}
			return found
		}
		if r.forced == nil && replace(r.from.String(), r.to.String()) {
			continue
		}
		startsWord := start == 0 || strings.ContainsRune("-_./ vV", rune(text[start-1])) // Not as in opencl1.2.
		for _, s := range spellings {
			if (!s.short || r.short && startsWord) && replace(s.of(r.from), cmp.Or(r.forced, &s).of(r.to)) {
				break
			}
		}
	}
	return edits
}
