package resolver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// maxSingleSearches limits the extra searches, one for each wanted plugin, that explaining a failure may run.
const maxSingleSearches = 32

// failureReporter builds the Failure that explains a failed search.
type failureReporter struct {
	planner
	Failure
}

func (c *catalog) fail(a, offer *attempt) *Failure {
	f := &failureReporter{planner: planner{catalog: c, judge: a.judge, offer: offer}, Failure: Failure{Kind: KindMachine, Status: Failed}}
	switch {
	case a.Derivation == nil:
		f.Kind, f.Status = KindUnknown, Unknown
		f.reportUnknown(a)
	case c.ignoringMachine().Derivation != nil:
		f.Kind = KindVersions
		f.conflict(c.ignoringMachine())
	default:
		f.unmet(a, true)
	}
	for _, name := range c.wanted {
		f.Plugins = append(f.Plugins, f.resolveAlone(a, name))
	}
	for _, refusal := range f.Refusals {
		f.add(f.Kind == KindMachine, refusal.Report.Findings...)
	}
	if offer != nil && !slices.ContainsFunc(f.Fixes, isOffer) {
		f.Fixes = c.withOffer(f.Fixes, f.judge, nil, offer)
	}
	f.Findings = f.sorted()
	if f.Proof != nil || len(f.Findings[0].Fixes) == 0 {
		f.Findings[0].Fixes = addFixes(slices.Clone(f.Findings[0].Fixes), f.Fixes)
	}
	return &f.Failure
}

func (c *catalog) failWithoutDevice(gone manifest.Finding) *Failure {
	f := &Failure{Kind: KindMachine, Status: Failed, Findings: []manifest.Finding{gone}, Fixes: gone.Fixes}
	for _, name := range c.wanted {
		f.Plugins = append(f.Plugins, Plugin{Manifest: c.firstChoice(name), Status: Failed, Wanted: true})
	}
	return f
}

// record adds a refusal, unless it is there already.
func (f *failureReporter) record(refusal Refusal, finding manifest.Finding) {
	if !slices.ContainsFunc(f.Refusals, func(r Refusal) bool { return r.Verdict == refusal.Verdict }) {
		f.Refusals, f.Fixes = append(f.Refusals, refusal), addFixes(f.Fixes, refusal.Report.Fixes)
		f.add(true, finding)
	}
}

// reportUnknown reports the members of a solution that cannot be judged.
func (f *failureReporter) reportUnknown(a *attempt) {
	for _, m := range a.members {
		if m.verdict.grade == doubtful {
			f.record(f.refuse(m.verdict, title(m.manifest), "it "+f.judge.reason(m.verdict)))
		}
	}
}

// unmet reports a failure that a better machine would avoid.
func (f *failureReporter) unmet(a *attempt, withSteps bool) {
	root := solver.Shorten(a, a.Derivation)
	facts := root.Facts()
	slices.SortStableFunc(facts, func(a, b solver.Fact) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Versions.First(), b.Versions.First()))
	})
	simple := true
	for _, fact := range facts {
		set := a.refusedIn(fact)
		if set.Len() == 0 {
			simple = simple && (fact.Kind == solver.Wanted || fact.Kind == solver.Unnamed && fact.With == nil)
			continue
		}
		p := f.catalog.pkg(fact.Package)
		refusal, finding := f.refuse(f.nearest(p, set), p.phrase(set), a.why(p.name, set))
		if !p.given {
			refusal.Versions = p.words(set)
		}
		f.record(refusal, finding)
	}
	if !withSteps {
		return
	}
	if !simple {
		f.Proof = a.steps(root)
	}
	f.Fixes = addFixes(f.Fixes, slices.Concat(f.pinsToRelax(a, facts), f.prereleasesToAllow(a, facts)))
	if len(f.list) == 0 {
		f.add(true, f.summary(manifest.CodeNeedUnmet))
	}
}

// nearest returns the verdict on the release that comes closest to running. The newest wins a tie.
func (f *failureReporter) nearest(p *pkg, set solver.Set) *verdict {
	var verdicts []*verdict
	for version := range set.All() {
		verdicts = append(verdicts, f.judge.release(p.releases[version].manifest))
	}
	return slices.MinFunc(verdicts, func(a, b *verdict) int { return compareDistance(a.closest(), b.closest()) })
}

// conflict reports a failure that would occur on any machine.
func (f *failureReporter) conflict(a *attempt) {
	// The search stops at the first unknown name, so check all the others too.
	for _, edge := range f.catalog.roots(f.catalog.wanted) {
		f.notFound(a, solver.Fact{Kind: solver.Wanted, Edge: edge})
		f.onlyPrereleases(a, edge)
	}
	if len(f.list) > 0 {
		return
	}
	root := solver.Shorten(a, a.Derivation)
	facts := root.Facts()
	f.Proof = a.steps(root)
	f.Fixes = slices.Concat(f.pinsToRelax(a, facts), f.prereleasesToAllow(a, facts))
	// The wants can contradict each other by themselves, if one plugin is wanted in two ranges.
	conflicting := !slices.ContainsFunc(facts, func(fact solver.Fact) bool { return fact.Kind != solver.Wanted })
	var unreadable []manifest.Finding
	for _, fact := range facts {
		switch fact.Kind {
		case solver.Requires, solver.Conflicts:
			conflicting = conflicting || len(f.catalog.pkg(fact.Edge.Package).releases) > 0
		case solver.Unnamed:
			conflicting = true
		case solver.Unavailable:
			r := f.catalog.release(f.catalog.pkg(fact.Package), fact.Versions.First())
			f.Fixes = addFixes(f.Fixes, unavailableFixes(r))
			var cause *manifest.Error
			if !errors.As(r.err, &cause) {
				conflicting = true
				continue
			}
			_, text := a.sentence(fact)
			unreadable = append(unreadable, manifest.Finding{
				Code: cause.Code(), Severity: manifest.SeverityError, Plugin: fact.Package,
				Summary: text, Evidence: []string{cause.Error()}, Fixes: unavailableFixes(r),
			})
		}
	}
	if conflicting {
		f.add(true, f.summary(manifest.CodeVersionConflict))
	}
	f.add(true, unreadable...)
	for _, fact := range facts {
		if fact.Kind == solver.Requires {
			f.notFound(a, fact)
		}
	}
	if conflicting {
		f.Fixes = addFixes(f.Fixes, lastResortFixes(facts))
	}
}

// summary returns the derivation as a finding.
func (f *failureReporter) summary(code manifest.Code) manifest.Finding {
	last := len(f.Proof) - 1
	finding := manifest.Finding{Code: code, Severity: manifest.SeverityError, Summary: strings.TrimPrefix(f.Proof[last].Text, "So ")}
	for _, step := range f.Proof[:last] {
		finding.Evidence = append(finding.Evidence, step.Text)
	}
	return finding
}

// notFound reports a want or a requirement that no release satisfies.
func (f *failureReporter) notFound(a *attempt, fact solver.Fact) {
	if fact.Edge.Versions.Len() > 0 {
		return
	}
	p := f.catalog.pkg(fact.Edge.Package)
	fix := "check the name, or add the index that has " + p.name + " with --index"
	switch {
	case len(p.releases) > 0 && fact.Kind == solver.Wanted:
		newest := max(0, slices.IndexFunc(p.releases, func(r release) bool { return r.version.Prerelease() == "" }))
		fix = fmt.Sprintf("ask for a version that exists, such as %s@%s", p.name, p.releases[newest].version)
	case len(p.releases) > 0:
		fix = "use an index or a manifest that has " + a.describeEdge(fact.Edge)
	case len(f.catalog.Index.Names()) == 0:
		fix = "name an index that has " + p.name + " with --index, or give the path of its manifest"
	}
	_, summary := a.sentence(fact)
	f.addNotFound(p, summary, fix)
}

// onlyPrereleases reports a want that matches only pre-releases which no range asks for.
func (f *failureReporter) onlyPrereleases(a *attempt, want solver.Edge) {
	if want.Versions.Len() == 0 || !slices.ContainsFunc(a.Derivation.Facts(), func(fact solver.Fact) bool {
		return fact.Kind == solver.Unnamed && fact.With == nil && fact.Package == want.Package && want.Versions.Minus(fact.Versions).Len() == 0
	}) {
		return
	}
	p := f.catalog.pkg(want.Package)
	f.addNotFound(p, fmt.Sprintf("%s is wanted, but only a pre-release matches: %s.", a.describeEdge(want), p.words(want.Versions)),
		fmt.Sprintf("allow pre-releases with --pre, or ask for this one by name, as %s@%s", p.name, p.releases[want.Versions.First()].version))
}

func (f *failureReporter) addNotFound(p *pkg, summary, fix string) {
	fixes := []manifest.Fix{advice(fix)}
	f.Fixes = addFixes(f.Fixes, fixes)
	f.add(true, manifest.Finding{Code: manifest.CodeNotFound, Severity: manifest.SeverityError, Plugin: p.name, Summary: summary, Fixes: fixes})
}

// resolveAlone resolves a wanted plugin as if nothing else had been asked for. If it cannot run on the machine, that is
// reported too, so that the user learns of every failing plugin at once.
func (f *failureReporter) resolveAlone(whole *attempt, name string) Plugin {
	c := f.catalog
	failed := Plugin{Manifest: c.firstChoice(name), Status: Failed, Wanted: true}
	scratch := planner{catalog: c, judge: f.judge, offer: f.offer}
	own := &member{manifest: failed.Manifest, wanted: true}
	if f.judge != nil {
		own.setVerdict(f.judge, f.judge.release(own.manifest))
	}
	a := whole
	switch {
	case len(c.wanted) > maxSingleSearches && failed.Manifest.Schema == 0:
		return failed
	case len(c.wanted) > maxSingleSearches:
		return scratch.describe(own)
	case len(c.wanted) > 1:
		a = c.solve(f.judge, []string{name})
	}
	if a.Derivation == nil {
		plan := scratch.plan(a.members)
		plugin := plan.Plugins[slices.IndexFunc(plan.Plugins, func(p Plugin) bool { return p.Manifest.Name == name })]
		if plan.Status == Unknown {
			plugin.Status = Unknown
		}
		return plugin
	}
	if f.Kind == KindMachine && a != whole && (a.judge.runtime == nil || !a.blamesRuntime()) {
		f.unmet(a, false)
	}
	if own.verdict != nil && own.verdict.grade == refused {
		return scratch.describe(own)
	}
	return failed
}

// firstChoice returns the manifest that a wanted plugin would have if nothing stood in the way,
// or one with only a name if there is none that can be read.
func (c *catalog) firstChoice(name string) *manifest.Manifest {
	p, wanted := c.pkg(name), c.candidates(name)
	version := wanted.First()
	if p.preferred >= 0 && wanted.Has(p.preferred) {
		version = p.preferred
	}
	if version < 0 {
		return &manifest.Manifest{Name: name}
	}
	if r := c.release(p, version); r.err == nil {
		return r.manifest
	}
	return &manifest.Manifest{Name: name, Version: p.releases[version].version}
}
