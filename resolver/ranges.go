package resolver

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// versionRange caches what is computed from a range's text.
type versionRange struct {
	// breakpoints are the only release numbers at which membership of the range can change, highest first.
	breakpoints [][3]uint64
	// lenient is the range with pre-releases let in. It is nil until needed.
	lenient *semver.Constraints
}

// edge returns the releases of p that lie in a range, pre-releases included, and which of those the range names.
func (c *catalog) edge(p *pkg, r manifest.Range) solver.Edge {
	text := r.String()
	if edge, ok := p.edges[text]; ok {
		return edge
	}
	known := c.ranges[text]
	if known == nil {
		known = &versionRange{breakpoints: breakpointsOf(text)}
		c.ranges[text] = known
	}
	edge := solver.Edge{Package: p.name, Versions: solver.NewSet(len(p.releases)), Label: text}
	p.addStable(edge.Versions, r, known.breakpoints)
	if len(p.prereleases) > 0 {
		edge.Named = solver.NewSet(len(p.releases))
	}
	for _, i := range p.prereleases {
		if version := p.releases[i].version; known.spans(text, version) {
			edge.Versions.Add(i)
			if r.Contains(version) {
				edge.Named.Add(i)
			}
		}
	}
	if p.given && p.releases[0].manifest.Version == nil {
		edge.Versions.Add(0)
	}
	p.edges[text] = edge
	return edge
}

// addStable adds the stable releases in a range. It tests one release between each pair of breakpoints, since testing
// every release against every range would be quadratic in the number of releases.
func (p *pkg) addStable(set solver.Set, r manifest.Range, breakpoints [][3]uint64) {
	start := 0
	for _, breakpoint := range breakpoints {
		end := start + sort.Search(len(p.releases)-start, func(i int) bool {
			return isBelow(p.releases[start+i].version, breakpoint)
		})
		for tested := false; start < end; start++ {
			if len(p.prereleases) > 0 && p.releases[start].version.Prerelease() != "" {
				continue
			}
			if !tested && !r.Contains(p.releases[start].version) {
				break
			}
			tested = true
			set.Add(start)
		}
		start = end
	}
}

// literals returns the numbers of each version in a range's text. The digits of a pre-release may give one too many.
func literals(text string) (all [][3]uint64) {
	for _, literal := range strings.FieldsFunc(text, func(r rune) bool { return r != '.' && (r < '0' || r > '9') }) {
		var n [3]uint64
		for i, digits := range strings.SplitN(literal, ".", 3) {
			n[i], _ = strconv.ParseUint(digits, 10, 64) // Where a wildcard stood there are no digits, which gives 0.
		}
		all = append(all, n)
	}
	return all
}

func isBelow(v *semver.Version, numbers [3]uint64) bool {
	return slices.Compare([]uint64{v.Major(), v.Minor(), v.Patch()}, numbers[:]) < 0
}

// breakpointsOf returns the breakpoints of a range. Every operator compares a version's three numbers with those of a
// literal in the text, so they all lie at or next to a literal. An extra one does no harm.
func breakpointsOf(text string) [][3]uint64 {
	var breakpoints [][3]uint64
	for _, n := range append(literals(text), [3]uint64{}) { // A wildcard is read as 0.
		breakpoints = append(breakpoints, [][3]uint64{
			{n[0] + 1, 0, 0}, {n[0], n[1] + 1, 0}, {n[0], n[1], n[2] + 1}, n, {n[0], n[1], 0}, {n[0], 0, 0},
		}...)
	}
	slices.SortFunc(breakpoints, func(a, b [3]uint64) int { return slices.Compare(b[:], a[:]) })
	return slices.Compact(breakpoints)
}

// upperBound matches "<" and a version: its three numbers, any pre-release, and any build.
var upperBound = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`=?<\s*v?(\d+)(?:\.(?:(\d+)|[xX*]))?(?:\.(?:(\d+)|[xX*]))?(-[\w.-]+)?(?:\+[\w.-]+)?`)
})

// spans reports whether a pre-release lies between a range's bounds. SemVer puts 2.0.0-alpha before 2.0.0, but
// whoever writes <2 means to keep out what leads up to 2 as well, as ^1 does.
func (r *versionRange) spans(text string, prerelease *semver.Version) bool {
	if r.lenient == nil {
		lowered := upperBound().ReplaceAllStringFunc(text, func(bound string) string {
			parts := upperBound().FindStringSubmatch(bound)
			if bound[0] == '=' || parts[4] != "" {
				return bound
			}
			return "<" + parts[1] + "." + cmp.Or(parts[2], "0") + "." + cmp.Or(parts[3], "0") + "-0"
		})
		var err error
		if r.lenient, err = semver.NewConstraint(lowered); err != nil {
			r.lenient, _ = semver.NewConstraint(text) // The range has parsed before, so the new text can only be too long.
		}
		r.lenient.IncludePrerelease = true
	}
	return text == "*" || r.lenient.Check(prerelease)
}
