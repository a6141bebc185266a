package resolver

import (
	"cmp"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// Resolve chooses a version, a build and a device for each wanted plugin and all that it requires.
// The error is a [*Failure] or, for a request that makes no sense, a [*manifest.Error].
func Resolve(request Request) (*Plan, error) {
	defer prefetch(request)()
	c, err := newCatalog(request)
	if err != nil {
		return nil, err
	}
	j := newJudge(c.Machine, c.Choice, c.Now, nil)
	if gone := j.missingDeviceFinding(); gone != nil {
		return nil, c.failWithoutDevice(*gone)
	}
	best, offer := c.search(j)
	if best.status() != Ready {
		return nil, c.fail(best, offer)
	}
	return c.plan(best, offer), nil
}

// attempt is one search, and its outcome.
type attempt struct {
	catalog *catalog
	// judge is nil when the machine is ignored.
	judge *judge
	solver.Result
	// members is nil if there is no solution.
	members []*member
}

// Versions implements solver.Graph.
func (a *attempt) Versions(name string) (count, preferred int) {
	p := a.catalog.pkg(name)
	return len(p.releases), p.preferred
}

// Prereleases implements solver.Graph.
func (a *attempt) Prereleases(name string) solver.Set {
	return a.catalog.optInPrereleases(a.catalog.pkg(name))
}

// Release implements solver.Graph. A release that might fit counts as available,
// so that a gap in the facts never sends the search to an older version.
func (a *attempt) Release(name string, version int) solver.Release {
	r := a.catalog.release(a.catalog.pkg(name), version)
	if a.judge == nil || r.rules.Unavailable != "" {
		return *r.rules
	}
	if rt := a.judge.runtime; rt != nil && rt.manifest.Name == name && rt.manifest != r.manifest {
		return solver.Release{Unavailable: "is not the release of the driver that is being tried", Requires: r.rules.Requires}
	}
	if v := a.judge.release(r.manifest); v.grade == refused {
		return solver.Release{Unavailable: a.judge.reason(v), Requires: r.rules.Requires}
	}
	return *r.rules
}

// solve searches for versions of the named plugins.
func (c *catalog) solve(j *judge, names []string) *attempt {
	a := &attempt{catalog: c, judge: j}
	for again := true; again; again = c.pinnedLate {
		c.pinnedLate = false
		a.Result = solver.Solve(a, c.roots(names))
	}
	if a.Derivation == nil {
		a.collectMembers(names)
	}
	return a
}

// collectMembers turns a solution into members, each after those that it requires.
func (a *attempt) collectMembers(names []string) {
	members := make([]*member, 0, len(a.Chosen))
	byName := make(map[string]*member, len(a.Chosen))
	for name, version := range a.Chosen {
		m := &member{manifest: a.catalog.pkg(name).releases[version].manifest}
		if a.judge != nil {
			m.setVerdict(a.judge, a.judge.release(m.manifest))
		}
		members, byName[name] = append(members, m), m
	}
	linkRequirements(members)
	for _, name := range a.catalog.wanted {
		if m := byName[name]; m != nil {
			m.wanted = true
		}
	}
	roots := make([]*member, len(names))
	for i, name := range names {
		roots[i] = byName[name]
	}
	slices.SortFunc(roots, byManifestName)
	a.members = closure(roots, requirements)
}

func (m *member) setVerdict(j *judge, v *verdict) {
	if m.verdict = v; v.grade == suits {
		m.pairs = j.rank(v)
	}
}

func byManifestName(a, b *member) int { return cmp.Compare(a.manifest.Name, b.manifest.Name) }

// status returns Failed, Unknown or, for any solution that is known to work, Ready.
func (a *attempt) status() Status {
	switch {
	case a.Derivation != nil:
		return Failed
	case slices.ContainsFunc(a.members, func(m *member) bool { return m.verdict != nil && m.verdict.grade != suits }):
		return Unknown
	}
	return Ready
}

// ignoringMachine returns the search for the wanted plugins on a machine that runs everything.
func (c *catalog) ignoringMachine() *attempt {
	if c.ideal == nil {
		c.ideal = c.solve(nil, c.wanted)
	}
	return c.ideal
}

// missingDeviceFinding returns the finding for a chosen device that the machine lacks, or nil.
func (j *judge) missingDeviceFinding() *manifest.Finding {
	if j == nil || !j.pinned() || j.machine.Device(j.choice) != nil {
		return nil
	}
	gone := &manifest.Finding{
		Code: manifest.CodeDeviceGone, Severity: manifest.SeverityError, Device: j.choice,
		Summary: "The chosen device " + j.choice + " is not on this machine, or not open to this job.",
		Fixes:   []manifest.Fix{adviceOf(manifest.FixChooseDevice, "bring the device or its driver back, choose another, or let clresolve choose", manifest.Own("use", "auto"))},
	}
	if t, err := manifest.ParseDeviceType(j.choice); err == nil {
		gone.Summary = "You chose " + t.Noun() + " and nothing else, and none works here."
	}
	for _, d := range j.machine.Devices {
		gone.Evidence = append(gone.Evidence, "Present: "+d.Name+" ("+d.ID+").")
	}
	return gone
}
