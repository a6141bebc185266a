package resolver

import (
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// runs returns the members of a set as runs of neighbouring releases, oldest first.
// A pre-release that is left out does not break a run.
func (p *pkg) runs(set solver.Set) (runs [][2]*semver.Version) {
	inRun := false
	for i, r := range slices.Backward(p.releases) {
		switch {
		case !set.Has(i):
			inRun = inRun && r.version.Prerelease() != ""
		case inRun:
			runs[len(runs)-1][1] = r.version
		default:
			runs, inRun = append(runs, [2]*semver.Version{r.version, r.version}), true
		}
	}
	return runs
}

// words returns a set for a sentence: "1.0.0 to 1.4.0 or 2.0.0".
func (p *pkg) words(set solver.Set) string {
	var parts []string
	for _, run := range p.runs(set) {
		if run[0] == run[1] {
			parts = append(parts, run[0].String())
		} else {
			parts = append(parts, run[0].String()+" to "+run[1].String())
		}
	}
	const most = 4
	if len(parts) > most {
		return strings.Join(parts[:2], ", ") + ", " + strconv.Itoa(len(parts)-3) + " more runs of versions or " + parts[len(parts)-1]
	}
	return wordlist.Join(parts, "or")
}

// describeAround lists all the releases for a sentence, split at each version that the unmatched ranges mention.
func (p *pkg) describeAround(ranges string) string {
	cuts := literals(ranges)
	var groups []solver.Set
	for i, r := range slices.Backward(p.releases) {
		inGap := func(cut [3]uint64) bool { return isBelow(p.releases[i+1].version, cut) && !isBelow(r.version, cut) }
		if groups == nil || slices.ContainsFunc(cuts, inGap) {
			groups = append(groups, solver.NewSet(len(p.releases)))
		}
		groups[len(groups)-1].Add(i)
	}
	parts := make([]string, len(groups))
	for i, group := range groups {
		parts[i] = p.words(group)
	}
	return wordlist.Join(parts, "and")
}

// notation returns a set as a range.
func (p *pkg) notation(set solver.Set) string {
	var parts []string
	for _, run := range p.runs(set) {
		if run[0] == run[1] {
			parts = append(parts, "="+run[0].String())
		} else {
			parts = append(parts, ">="+run[0].String()+", <="+run[1].String())
		}
	}
	return strings.Join(parts, " || ")
}

// phrase names some releases of the package.
func (p *pkg) phrase(set solver.Set) string {
	if p.given {
		return title(p.releases[0].manifest)
	}
	return p.name + " " + p.words(set)
}

// title names a release in a sentence.
func title(m *manifest.Manifest) string {
	switch {
	case m.Name == "":
		return "the application"
	case m.Version == nil:
		return m.Name
	}
	return m.Name + " " + m.Version.String()
}
