package resolver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// catalog holds the packages of a request, independent of any machine. It reads each manifest at most once, however
// many searches the request takes.
type catalog struct {
	Request
	packages map[string]*pkg
	// wanted holds the names asked for, in the order in which they get their best versions.
	wanted []string
	ranges map[string]*versionRange
	// ideal is the search that ignores the machine, once it has been needed.
	ideal *attempt
	// driverNames is findDrivers, which searches the whole index, run at most once.
	driverNames func() []string
	// pinnedLate is set when a search finds a pin on a yanked release that it has already excluded, and must run again.
	pinnedLate bool
}

// pkg is one name and its releases, newest first.
type pkg struct {
	name        string
	releases    []release
	given       bool
	preferred   int
	prereleases []int
	// edges caches the edge for each range's text.
	edges map[string]solver.Edge
}

type release struct {
	version  *semver.Version
	source   *manifest.Release
	manifest *manifest.Manifest
	err      error
	// rules is nil until the release is read. Its Unavailable is a reason that holds on every machine, as a clause to
	// follow the release's name.
	rules *solver.Release
	// pinned lets it be chosen even if it was yanked.
	pinned bool
}

func newCatalog(request Request) (*catalog, error) {
	c := &catalog{Request: request, packages: map[string]*pkg{}, ranges: map[string]*versionRange{}}
	for _, m := range request.Given {
		if p := c.packages[m.Name]; p != nil {
			if other := p.releases[0].manifest; other != m && (m.Origin == "" || other.Origin != m.Origin) {
				return nil, manifest.Errorf(manifest.CodeUsage, "%s and %s are two manifests of one plugin; give only one.",
					cmp.Or(redact.URL(other.Origin), title(other)), cmp.Or(redact.URL(m.Origin), title(m)))
			}
			continue
		}
		version := cmp.Or(m.Version, semver.New(0, 0, 0, "", ""))
		c.add(&pkg{name: m.Name, given: true, releases: []release{{version: version, manifest: m, pinned: true}}})
		c.wanted = append(c.wanted, m.Name)
	}
	for _, want := range request.Wants {
		c.pin(c.edge(c.pkg(want.Name), want.Range))
		c.wanted = append(c.wanted, want.Name)
	}
	// Installed plugins come first, so that they keep their versions. The order of the arguments makes no difference.
	slices.SortFunc(c.wanted, func(a, b string) int {
		return cmp.Or(compareBool(c.pkg(a).preferred < 0, c.pkg(b).preferred < 0), cmp.Compare(a, b))
	})
	c.wanted, c.driverNames = slices.Compact(c.wanted), sync.OnceValue(c.findDrivers)
	return c, nil
}

func (c *catalog) pkg(name string) *pkg {
	if p := c.packages[name]; p != nil {
		return p
	}
	sources := c.Index.Releases(name)
	p := &pkg{name: name, releases: make([]release, len(sources))}
	for i, source := range sources {
		p.releases[i] = release{version: source.Version, source: source}
	}
	c.add(p)
	return p
}

func (c *catalog) add(p *pkg) {
	p.preferred, p.edges = -1, map[string]solver.Edge{}
	prefer := c.Prefer[p.name]
	for i, r := range p.releases {
		if prefer != nil && prefer.Equal(r.version) {
			p.preferred, p.releases[i].pinned = i, true
		}
		if r.version.Prerelease() != "" {
			p.prereleases = append(p.prereleases, i)
		}
	}
	c.packages[p.name] = p
}

// optInPrereleases returns the pre-releases that are taken only where a range names them, or nil if there are none.
func (c *catalog) optInPrereleases(p *pkg) solver.Set {
	if c.Prereleases || p.given || len(p.prereleases) == 0 {
		return nil
	}
	set := solver.NewSet(len(p.releases))
	for _, version := range p.prereleases {
		if version != p.preferred {
			set.Add(version)
		}
	}
	return set
}

// candidates returns the versions that a wanted plugin could have by itself.
func (c *catalog) candidates(name string) solver.Set {
	want := c.roots([]string{name})[0]
	if optInPrereleases := c.optInPrereleases(c.pkg(name)); optInPrereleases != nil {
		return want.Versions.Minus(optInPrereleases).Union(want.Named)
	}
	return want.Versions
}

// release reads one release.
func (c *catalog) release(p *pkg, version int) *release {
	r := &p.releases[version]
	if r.rules != nil {
		return r
	}
	if r.manifest == nil {
		r.manifest, r.err = r.source.Manifest()
	}
	r.rules = &solver.Release{Unavailable: c.unavailableReason(r)}
	if r.err == nil {
		r.rules.Requires, r.rules.Conflicts = c.edges(r.manifest.Requires), c.edges(r.manifest.Conflicts)
	}
	for _, edge := range r.rules.Requires {
		c.pin(edge)
	}
	return r
}

func (c *catalog) unavailableReason(r *release) string {
	var refused *manifest.Error
	switch {
	case errors.As(r.err, &refused) && refused.Code() == manifest.CodeSchemaUnsupported:
		return "has a manifest that only a newer clresolve can read"
	case r.err != nil:
		return "has an invalid manifest"
	case r.manifest.Yanked != "" && !r.pinned:
		return yankedText(r.manifest)
	}
	for _, host := range c.Hosts {
		if host.Version == nil {
			continue
		}
		// A development build of a host counts as the release that it leads to.
		numbers := semver.New(host.Version.Major(), host.Version.Minor(), host.Version.Patch(), "", "")
		for _, name := range slices.Sorted(maps.Keys(r.manifest.Hosts)) {
			if supported := r.manifest.Hosts[name]; strings.EqualFold(name, host.Name) && !supported.Contains(numbers) {
				return fmt.Sprintf("needs %s %s, not %s", name, supported.Words(), numbers)
			}
		}
	}
	return ""
}

func (c *catalog) edges(ranges map[string]manifest.Range) []solver.Edge {
	edges := make([]solver.Edge, 0, len(ranges))
	for name, r := range ranges {
		edges = append(edges, c.edge(c.pkg(name), r))
	}
	slices.SortFunc(edges, func(a, b solver.Edge) int { return cmp.Compare(a.Package, b.Package) })
	return edges
}

// roots returns the solver's wants for some names. A name that is not in Wants is wanted at any version.
func (c *catalog) roots(names []string) []solver.Edge {
	ranges := map[string][]manifest.Range{}
	for _, want := range c.Wants {
		ranges[want.Name] = append(ranges[want.Name], want.Range)
	}
	var edges []solver.Edge
	for _, name := range names {
		if ranges[name] == nil {
			ranges[name] = []manifest.Range{{}}
		}
		for _, r := range ranges[name] {
			edges = append(edges, c.edge(c.pkg(name), r))
		}
	}
	return edges
}

// compareBool orders false before true.
func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
