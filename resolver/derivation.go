package resolver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/resolver/internal/solver"
)

// maxSteps is the number of steps beyond which a derivation leaves out its intermediate conclusions.
const maxSteps = 14

// stepWriter turns the solver's derivation into sentences.
type stepWriter struct {
	attempt *attempt
	// uses counts the rules that each rule is a cause of.
	uses map[*solver.Rule]int
	// wants are the request's own facts, which come first.
	wants []*solver.Rule
	// terse leaves out every conclusion but the last.
	terse bool
	steps []Step
	// stepsOf maps a rule to the steps that stand for it.
	stepsOf map[*solver.Rule][]int
}

// steps returns a derivation as sentences, causes before conclusions.
func (a *attempt) steps(root *solver.Rule) []Step {
	p := &stepWriter{attempt: a, uses: map[*solver.Rule]int{}}
	p.count(root)
	slices.SortStableFunc(p.wants, func(a, b *solver.Rule) int { return strings.Compare(a.Edge.Package, b.Edge.Package) })
	for _, p.terse = range []bool{false, true} {
		p.steps, p.stepsOf = nil, map[*solver.Rule][]int{}
		for _, want := range p.wants {
			p.addSteps(want, root)
		}
		p.addSteps(root, nil)
		if len(p.steps) <= maxSteps {
			break
		}
	}
	return p.steps
}

func (p *stepWriter) count(rule *solver.Rule) {
	switch p.uses[rule]++; {
	case p.uses[rule] > 1:
	case rule.Kind == solver.Wanted:
		p.wants = append(p.wants, rule)
	case rule.Kind == solver.Derived:
		p.count(rule.Causes[0])
		p.count(rule.Causes[1])
	}
}

// addSteps adds the steps for a rule, which is a cause of parent, and returns those that stand for it.
func (p *stepWriter) addSteps(rule, parent *solver.Rule) []int {
	if steps, ok := p.stepsOf[rule]; ok {
		return steps
	}
	step := Step{Terms: p.terms(rule)}
	if rule.Kind == solver.Derived {
		first, second := rule.Causes[0], rule.Causes[1]
		// A chain reads best from the plugin towards what it requires.
		leads := func(r *solver.Rule) bool { return r.Kind == solver.Requires && r.Edge.Package == rule.Pivot }
		if !leads(first) && (leads(second) || first.Kind != solver.Derived && second.Kind == solver.Derived) {
			first, second = second, first
		}
		from := slices.Concat(p.addSteps(first, rule), p.addSteps(second, rule))
		slices.Sort(from)
		step.Kind, step.From = StepDerived, slices.Compact(from)
		if parent != nil && !p.worthStating(rule, parent) {
			p.stepsOf[rule] = step.From
			return step.From
		}
		step.Text = p.conclusion(rule)
	} else {
		step.Kind, step.Text = p.attempt.sentence(rule.Fact)
	}
	// Two rules may come to the same sentence, as when the search learns a thing again after backtracking.
	position := slices.IndexFunc(p.steps, func(earlier Step) bool { return earlier.Text == step.Text })
	if position < 0 {
		position, p.steps = len(p.steps), append(p.steps, step)
	}
	p.stepsOf[rule] = []int{position}
	return p.stepsOf[rule]
}

// worthStating reports whether an intermediate conclusion is simple, and does more than exclude one more range of a
// package.
func (p *stepWriter) worthStating(rule, parent *solver.Rule) bool {
	if p.terse || len(rule.Terms) > 2 {
		return false
	}
	restsOnWant := rule.Causes[0].Kind == solver.Wanted || rule.Causes[1].Kind == solver.Wanted
	return p.uses[rule] > 1 || rule.Pivot != parent.Pivot && !restsOnWant
}

func (p *stepWriter) terms(rule *solver.Rule) []Term {
	terms := make([]Term, len(rule.Terms))
	for i, t := range rule.Terms {
		versions, not := t.Versions()
		terms[i] = Term{t.Package(), p.attempt.catalog.pkg(t.Package()).notation(versions), not}
	}
	return terms
}

func (p *stepWriter) conclusion(rule *solver.Rule) string {
	var present, needed []string
	for _, t := range rule.Terms {
		versions, not := t.Versions()
		if phrase := p.attempt.catalog.pkg(t.Package()).phrase(versions); not {
			needed = append(needed, phrase)
		} else {
			present = append(present, phrase)
		}
	}
	switch {
	case len(rule.Terms) == 0:
		return p.attempt.outcome(rule)
	case present == nil:
		return "So " + strings.Join(needed, " or ") + " is needed."
	case needed != nil:
		return "So " + present[0] + " requires " + needed[0] + "."
	case len(present) == 1:
		return "So " + present[0] + " cannot be used."
	}
	return "So " + present[0] + " cannot be used with " + present[1] + "."
}

// outcome is the last sentence of a derivation.
func (a *attempt) outcome(root *solver.Rule) string {
	var wanted []string
	here := ""
	for _, fact := range root.Facts() {
		if fact.Kind == solver.Wanted {
			wanted = append(wanted, a.describeEdge(fact.Edge))
		} else if a.refusedIn(fact).Len() > 0 {
			here = " on this machine"
		}
	}
	slices.Sort(wanted)
	if wanted = slices.Compact(wanted); len(wanted) == 1 {
		return "So " + wanted[0] + " cannot be installed" + here + "."
	}
	return "So " + wordlist.Join(wanted, "and") + " cannot be installed together" + here + "."
}

// describeEdge names what an edge points at: by its range as written or, for several ranges, by their versions.
func (a *attempt) describeEdge(edge solver.Edge) string {
	p := a.catalog.pkg(edge.Package)
	switch {
	case edge.Label == "*" && p.given:
		return title(p.releases[0].manifest)
	case edge.Alternatives != nil && len(p.releases) > 0:
		return p.name + " " + listRanges(edge.Alternatives)
	case edge.Label == "*", edge.Alternatives != nil:
		return p.name
	case edge.Label == "":
		return p.phrase(edge.Versions)
	}
	return p.name + " " + edge.Label
}

// listRanges lists ranges, or the ends of a long list of them.
func listRanges(ranges []string) string {
	ranges = slices.Clone(ranges)
	slices.SortStableFunc(ranges, func(a, b string) int {
		return slices.CompareFunc(literals(a), literals(b), func(x, y [3]uint64) int { return slices.Compare(x[:], y[:]) })
	})
	if between := len(ranges) - 2; between > 2 {
		return fmt.Sprintf("%s, %s or one of %d ranges between", ranges[0], ranges[len(ranges)-1], between)
	}
	return strings.Join(ranges, " or ")
}

// sentence states a fact as a step of a derivation.
func (a *attempt) sentence(fact solver.Fact) (StepKind, string) {
	if fact.Kind == solver.Wanted {
		return StepWanted, a.describeEdge(fact.Edge) + " is wanted" + a.requirementEnding(fact)
	}
	subject := a.catalog.pkg(fact.Package).phrase(fact.Versions)
	switch {
	case fact.Kind == solver.Requires:
		return StepRequires, subject + " requires " + a.describeEdge(fact.Edge) + a.requirementEnding(fact)
	case fact.Kind == solver.Conflicts:
		return StepConflicts, subject + " conflicts with " + a.describeEdge(fact.Edge) + "."
	case fact.Kind == solver.Unnamed:
		return StepUnavailable, subject + " is a pre-release that no range names" + a.conditionClause(fact.With) + "."
	case a.refusedIn(fact).Len() > 0:
		return StepUnavailable, subject + " cannot run here: " + a.why(fact.Package, fact.Versions) + "."
	}
	return StepUnavailable, subject + " cannot be used: " + a.why(fact.Package, fact.Versions) + "."
}

func (a *attempt) conditionClause(choices []solver.Edge) string {
	if len(choices) == 0 {
		return ""
	}
	phrases := make([]string, len(choices))
	for i, choice := range choices {
		phrases[i] = a.catalog.pkg(choice.Package).phrase(choice.Versions)
	}
	return " if " + wordlist.Join(phrases, "and") + " is chosen"
}

// requirementEnding finishes the sentence for a want or a requirement. If no release satisfies it, the ending lists the
// releases that exist.
func (a *attempt) requirementEnding(fact solver.Fact) string {
	edge, p := fact.Edge, a.catalog.pkg(fact.Edge.Package)
	switch {
	case edge.Versions.Len() > 0:
		return "."
	case len(p.releases) == 0:
		// Do not suggest the requiring plugin's own name.
		others := slices.DeleteFunc(slices.Clone(a.catalog.Index.Names()), func(name string) bool { return name == fact.Package })
		if near := wordlist.Nearest(p.name, others); len(near) > 0 {
			return ", but no index has a plugin of that name. Did you mean " + wordlist.Join(near, "or") + "?"
		}
		return ", but no index has a plugin of that name."
	case p.given:
		return ", but the one given is " + p.releases[0].version.String() + "."
	}
	return ", but the index has only " + p.describeAround(edge.Label+" "+strings.Join(edge.Alternatives, " ")) + "."
}

// why gives the reason for which some versions are unavailable: that of the newest, and of the oldest if it differs.
func (a *attempt) why(name string, set solver.Set) string {
	versions := slices.Collect(set.All())
	newest, oldest := versions[0], versions[len(versions)-1]
	reason := func(version int) string { return a.Release(name, version).Unavailable }
	releases := a.catalog.pkg(name).releases
	switch {
	case reason(newest) != reason(oldest):
		return fmt.Sprintf("%s %s; %s %s", releases[newest].version, reason(newest), releases[oldest].version, reason(oldest))
	case slices.ContainsFunc(versions, func(version int) bool { return reason(version) != reason(newest) }):
		return fmt.Sprintf("%s, for one, %s", releases[newest].version, reason(newest))
	}
	return "it " + reason(newest)
}

// refusedIn returns the versions in a fact that are unavailable because of the machine.
func (a *attempt) refusedIn(fact solver.Fact) solver.Set {
	if fact.Kind != solver.Unavailable {
		return nil
	}
	p := a.catalog.pkg(fact.Package)
	set := solver.NewSet(len(p.releases))
	for version := range fact.Versions.All() {
		if a.catalog.release(p, version).rules.Unavailable == "" {
			set.Add(version)
		}
	}
	return set
}
