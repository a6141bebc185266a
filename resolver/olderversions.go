package resolver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// olderVersions says why a plugin is not at the version that it would have on a better machine,
// in a newer host or with a newer clresolve.
func (p *planner) olderVersions(a *attempt) {
	c := p.catalog
	var blocked map[string]*verdict
	for _, m := range a.members {
		pk, version := c.pkg(m.manifest.Name), a.Chosen[m.manifest.Name]
		if version == pk.preferred {
			continue
		}
		p.reportUnavailable(a, m, pk, version)
		if a.judge == nil || !a.judge.refusedAny {
			continue
		}
		best, ok := c.ignoringMachine().Chosen[pk.name]
		if !ok || best > version && best != pk.preferred || best == version {
			continue
		}
		if blocked == nil {
			blocked = p.blockers(c.ignoringMachine(), a)
		}
		blocker := blocked[pk.name]
		if blocker == nil {
			continue // Another plugin holds it back, and that one has the finding.
		}
		why := "it " + p.judge.reason(blocker)
		if blocker.manifest.Name != pk.name {
			why = fmt.Sprintf("it requires %s, which %s", title(blocker.manifest), p.judge.reason(blocker))
		}
		_, finding := p.refuse(blocker, "", "")
		finding.Code, finding.Plugin, finding.Fixes = manifest.CodeFallbackChosen, pk.name, withoutOffer(finding.Fixes)
		finding.Summary = fmt.Sprintf("%s was chosen because %s cannot run here: %s.", title(m.manifest), pk.releases[best].version, why)
		p.add(false, finding)
		p.add(false, kernelFindings(blocker.manifest, manifest.SeverityWarning, blocker.builds...)...)
	}
}

// blockers maps each plugin to the release that keeps it from its ideal version because the machine refuses it. That is
// its own release, or one that it requires in a range which excludes the chosen version.
func (p *planner) blockers(ideal, actual *attempt) map[string]*verdict {
	blocked := map[string]*verdict{}
	for _, m := range ideal.members {
		name := m.manifest.Name
		if v := p.judge.release(m.manifest); v.grade == refused {
			blocked[name] = v
			continue
		}
		for _, edge := range p.catalog.release(p.catalog.pkg(name), ideal.Chosen[name]).rules.Requires {
			if version, ok := actual.Chosen[edge.Package]; blocked[edge.Package] != nil && (!ok || !edge.Versions.Has(version)) {
				blocked[name] = blocked[edge.Package]
				break
			}
		}
	}
	return blocked
}

// reportUnavailable reports the newest release that was skipped because of its host range or its schema, or because it
// was yanked.
func (p *planner) reportUnavailable(a *attempt, m *member, pk *pkg, chosen int) {
	for version := range chosen {
		r := &pk.releases[version]
		if r.rules == nil || r.rules.Unavailable == "" || !a.wouldTake(pk, version) {
			continue
		}
		code, severity := manifest.CodeFallbackChosen, manifest.SeverityWarning
		if r.excludedAsYanked() {
			severity = manifest.SeverityNote
		}
		if unreadable := (*manifest.Error)(nil); errors.As(r.err, &unreadable) {
			code = unreadable.Code()
		}
		p.addFinding(m, code, severity, unavailableFixes(r), "%s was chosen because %s %s.", title(m.manifest), r.version, r.rules.Unavailable)
		return
	}
}

// wouldTake reports whether the wants and the chosen releases leave room for another version of a package.
func (a *attempt) wouldTake(p *pkg, version int) bool {
	c := a.catalog
	edges := c.roots([]string{p.name})
	for name, chosen := range a.Chosen {
		edges = append(edges, c.release(c.pkg(name), chosen).rules.Requires...)
	}
	edges = slices.DeleteFunc(edges, func(e solver.Edge) bool { return e.Package != p.name })
	if optInPrereleases := c.optInPrereleases(p); optInPrereleases != nil && optInPrereleases.Has(version) && !slices.ContainsFunc(edges, func(e solver.Edge) bool { return e.Named.Has(version) }) {
		return false
	}
	return !slices.ContainsFunc(edges, func(e solver.Edge) bool { return !e.Versions.Has(version) })
}

func unavailableFixes(r *release) []manifest.Fix {
	var unreadable *manifest.Error
	switch {
	case r.excludedAsYanked():
		return []manifest.Fix{advice(fmt.Sprintf("to have the yanked release all the same, pin it: %s@=%s", r.manifest.Name, r.version))}
	case r.err == nil:
		return []manifest.Fix{advice("use a version of the host application that " + title(r.manifest) + " supports")}
	case errors.As(r.err, &unreadable) && unreadable.Code() == manifest.CodeSchemaUnsupported:
		return []manifest.Fix{advice("upgrade clresolve")}
	}
	return []manifest.Fix{advice("tell the index's publisher about the invalid manifest")}
}
