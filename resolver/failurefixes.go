package resolver

import (
	"fmt"
	"slices"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// prereleasesToAllow advises --pre if a derivation rests on a pre-release, and the request is solvable with it.
func (f *failureReporter) prereleasesToAllow(a *attempt, facts []solver.Fact) []manifest.Fix {
	if !slices.ContainsFunc(facts, func(fact solver.Fact) bool { return fact.Kind == solver.Unnamed }) {
		return nil
	}
	relaxed := *f.catalog
	if relaxed.Prereleases = true; relaxed.solve(a.judge, relaxed.wanted).Derivation != nil {
		return nil
	}
	return []manifest.Fix{advice("allow pre-releases with --pre")}
}

// pinsToRelax returns a fix for each wanted range in a derivation without which the request is solvable.
func (f *failureReporter) pinsToRelax(a *attempt, facts []solver.Fact) (fixes []manifest.Fix) {
	tries := 0
	for _, fact := range facts {
		name := fact.Edge.Package
		if fact.Kind != solver.Wanted || fact.Edge.Label == "*" || tries == maxSingleSearches {
			continue
		}
		tries++
		relaxed := *f.catalog
		relaxed.Wants = slices.DeleteFunc(slices.Clone(relaxed.Wants), func(want manifest.Requirement) bool {
			return want.Name == name && want.Range.String() == fact.Edge.Label
		})
		// A version that also suits the machine is the better advice.
		for _, j := range slices.Compact([]*judge{f.judge, a.judge}) {
			if solved := relaxed.solve(j, relaxed.wanted); solved.Derivation == nil {
				version := f.catalog.pkg(name).releases[solved.Chosen[name]].version
				fixes = append(fixes, advice(fmt.Sprintf("relax %s@%s to admit %s", name, fact.Edge.Label, version)))
				break
			}
		}
	}
	return fixes
}

func lastResortFixes(facts []solver.Fact) []manifest.Fix {
	var names []string
	for _, fact := range facts {
		if fact.Kind == solver.Wanted {
			names = append(names, fact.Edge.Package)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > 1 {
		return []manifest.Fix{advice("leave out " + wordlist.Join(names, "or") + ", or give it a prefix of its own")}
	}
	if slices.ContainsFunc(facts, func(fact solver.Fact) bool { return fact.Kind == solver.Requires || fact.Kind == solver.Conflicts }) {
		return []manifest.Fix{advice("ask the authors of " + names[0] + " for a release whose requirements can be met")}
	}
	if !slices.ContainsFunc(facts, func(fact solver.Fact) bool { return fact.Kind != solver.Wanted }) {
		return []manifest.Fix{advice("name " + names[0] + " once: a prefix holds one version of each plugin")}
	}
	return nil
}
