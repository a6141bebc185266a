package solver

import "slices"

const (
	// minFactsToFold is the fewest facts about one pair of packages that Shorten folds into one.
	minFactsToFold = 3
	// maxFolds bounds the number of extra searches that shortening one derivation may cost.
	maxFolds = 32
)

// Shorten returns a derivation of the same contradiction that is easier to read. Where many versions of a package each
// require their own range of another, or each have their own reason to be unavailable, one fact with an empty
// Label stands for them all. Such a fact is true but weaker, so it is kept only if the derivation still goes through.
// Ranges that hold no version are folded apart and keep their labels, in Alternatives: nothing else describes them.
func Shorten(graph Graph, derivation *Rule) *Rule {
	type subject struct {
		kind        Kind
		name, other string
		empty       bool
	}
	var groups [][]Fact
	position := map[subject]int{}
	for _, fact := range derivation.Facts() {
		key := subject{fact.Kind, fact.Package, fact.Edge.Package, fact.Edge.Versions.Len() == 0}
		if _, seen := position[key]; !seen {
			position[key], groups = len(groups), append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], fact)
	}
	folded := make([][]Fact, len(groups))
	for i, group := range groups {
		folded[i] = fold(group)
	}
	if shorter := refute(graph, slices.Concat(folded...)); shorter != nil {
		return shorter
	}
	tries := 0
	for i, group := range groups {
		if len(folded[i]) == len(group) || tries == maxFolds {
			continue
		}
		tries++
		groups[i] = folded[i]
		if shorter := refute(graph, slices.Concat(groups...)); shorter != nil {
			derivation = shorter
		} else {
			groups[i] = group
		}
	}
	return derivation
}

func fold(group []Fact) []Fact {
	all := group[0]
	if len(group) < minFactsToFold || all.Kind != Requires && all.Kind != Unavailable {
		return group
	}
	all.Edge.Label = ""
	for _, fact := range group[1:] {
		all.Versions, all.Edge.Versions = all.Versions.Union(fact.Versions), all.Edge.Versions.Union(fact.Edge.Versions)
	}
	if all.Kind == Requires && all.Edge.Versions.Len() == 0 {
		for _, fact := range group {
			all.Edge.Alternatives = append(all.Edge.Alternatives, fact.Edge.Label)
		}
	}
	return []Fact{all}
}
