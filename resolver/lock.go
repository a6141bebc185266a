package resolver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// Lock pins the versions that each of the machines needs, with every artifact of each, so that the choice can be
// made on the target. With no machines it ignores hardware. With WithRuntime it adds the driver packages, whether or
// not a machine needs one today. The request's Machine, Choice and Now play no part. Errors are as for [Resolve].
func Lock(request Request, machines []*platforms.Machine) (*manifest.Lock, error) {
	for _, m := range request.Given {
		if m.Name == "" || m.Version == nil {
			return nil, manifest.Errorf(manifest.CodeUsage, "%s has no version, so it cannot be locked.", title(m))
		}
	}
	c, err := newCatalog(request)
	if err != nil {
		return nil, err
	}
	if len(machines) == 0 {
		machines = []*platforms.Machine{nil}
	}
	var solutions []*attempt
	for i, machine := range machines {
		j := newJudge(machine, ChoiceAuto, false, nil)
		best, offer := c.search(j)
		if best.status() != Ready {
			failure := c.fail(best, offer)
			if len(machines) > 1 && failure.Kind != KindVersions {
				first := &failure.Findings[0]
				failure.Machine = cmp.Or(machine.Label, fmt.Sprint("number ", i+1))
				first.Evidence = append(first.Evidence, "The machine is "+failure.Machine+".")
			}
			return nil, failure
		}
		solutions = append(solutions, best)
		if !c.WithRuntime {
			continue
		}
		for _, name := range c.driverNames() {
			if a := c.solve(j, append(slices.Clip(c.wanted), name)); a.Derivation == nil {
				solutions = append(solutions, a)
			}
		}
	}
	return c.lock(solutions)
}

func (c *catalog) lock(solutions []*attempt) (*manifest.Lock, error) {
	pinned := map[string]solver.Set{}
	for _, a := range solutions {
		for name, version := range a.Chosen {
			if pinned[name] == nil {
				pinned[name] = solver.NewSet(len(c.pkg(name).releases))
			}
			pinned[name].Add(version)
		}
	}
	lock := &manifest.Lock{}
	var manifests []*manifest.Manifest
	for _, name := range slices.Sorted(maps.Keys(pinned)) {
		for version := range pinned[name].All() {
			m, err := c.lockedManifest(c.pkg(name), version, solutions)
			if err != nil {
				return nil, err
			}
			manifests = append(manifests, m)
		}
		wants, err := c.lockedWants(c.pkg(name), pinned[name], solutions)
		if err != nil {
			return nil, err
		}
		lock.Wants = append(lock.Wants, wants...)
	}
	var err error
	if lock.Index, err = manifest.NewIndex(manifests...); err != nil {
		return nil, err
	}
	return lock, nil
}

// lockedManifest returns a release's manifest for a lock. A pre-release that only some machines need cannot go in the
// lock's wants, which would install it on all of them, so it is added to the ranges that require it.
func (c *catalog) lockedManifest(p *pkg, version int, solutions []*attempt) (*manifest.Manifest, error) {
	m := *p.releases[version].manifest
	m.Requires = maps.Clone(m.Requires)
	for _, a := range solutions {
		if chosen, ok := a.Chosen[p.name]; !ok || chosen != version {
			continue
		}
		for name, r := range m.Requires {
			v := c.pkg(name).releases[a.Chosen[name]].version
			if r.Contains(v) || !slices.ContainsFunc(solutions, func(other *attempt) bool { _, ok := other.Chosen[name]; return !ok }) {
				continue
			}
			var err error
			if m.Requires[name], err = manifest.ParseRange(fmt.Sprintf("%s || =%s", r, v)); err != nil {
				return nil, err
			}
		}
	}
	return &m, nil
}

// lockedWants returns what a lock says of one package. A pre-release that was given by path, preferred or let in
// by Request.Prereleases must be named there, or the target would pass it over.
func (c *catalog) lockedWants(p *pkg, pinned solver.Set, solutions []*attempt) (wants []manifest.Requirement, err error) {
	wanted := slices.Contains(c.wanted, p.name)
	for _, want := range c.Wants {
		if want.Name == p.name {
			wants = append(wants, want)
		}
	}
	unnamed, everywhere := false, true
	for _, a := range solutions {
		version, ok := a.Chosen[p.name]
		everywhere = everywhere && ok
		if v := p.releases[version].version; ok && v.Prerelease() != "" {
			named := slices.ContainsFunc(wants, func(want manifest.Requirement) bool { return want.Range.Contains(v) })
			unnamed = unnamed || !named && !c.namedBy(a.Chosen, p, v)
		}
	}
	switch {
	case unnamed && everywhere:
		var exact []string
		for version := range pinned.All() {
			exact = append(exact, "="+p.releases[version].version.String())
		}
		r, err := manifest.ParseRange(strings.Join(exact, " || "))
		return []manifest.Requirement{{Name: p.name, Range: r}}, err
	case wanted && wants == nil:
		return []manifest.Requirement{{Name: p.name}}, nil
	}
	slices.SortFunc(wants, func(a, b manifest.Requirement) int { return cmp.Compare(a.Range.String(), b.Range.String()) })
	return slices.CompactFunc(wants, func(a, b manifest.Requirement) bool { return a.Range.String() == b.Range.String() }), nil
}

func (c *catalog) namedBy(chosen map[string]int, p *pkg, prerelease *semver.Version) bool {
	for name, version := range chosen {
		if r, ok := c.pkg(name).releases[version].manifest.Requires[p.name]; ok && r.Contains(prerelease) {
			return true
		}
	}
	return false
}
