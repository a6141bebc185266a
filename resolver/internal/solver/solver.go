// Package solver picks one version of each needed package, or shows that no such choice exists.
// It is PubGrub over bit sets of published versions, and knows nothing of what packages are.
package solver

import (
	"cmp"
)

// Graph is the solver's view of the packages. It is asked only about those that the search reaches.
type Graph interface {
	// Versions returns how many versions a package has, and the one to try before the newest, or -1.
	Versions(name string) (count, preferred int)
	// Prereleases returns the versions that may be chosen only where an edge names them, or nil.
	Prereleases(name string) Set
	// Release describes one version.
	Release(name string, version int) Release
}

// Release is what one version of a package asks of the others.
type Release struct {
	// Unavailable, unless empty, is why the version cannot be chosen. Versions with one reason share a rule. Requires
	// is still read, so that a derivation can explain that the only release to name a pre-release is unavailable.
	Unavailable         string
	Requires, Conflicts []Edge
}

// Edge names some versions of a package. Edges to one package that have one Label must be equal.
type Edge struct {
	Package  string
	Versions Set
	// Named holds the pre-releases among Versions that the edge names. It may be nil.
	Named Set
	Label string
	// Alternatives are the labels of the empty edges that [Shorten] folded into this one.
	Alternatives []string
}

// Result is a solution or the derivation that there is none.
type Result struct {
	// Chosen holds the version of each package that is needed.
	Chosen map[string]int
	// Derivation is nil on success. Otherwise it is a rule with no terms.
	Derivation *Rule
	// Steps counts the versions tried and the conflicts met.
	Steps int
}

// Solve finds versions that satisfy wants. Earlier wants get their best versions first,
// and then their requirements in the order met.
func Solve(graph Graph, wants []Edge) Result {
	facts := make([]Fact, len(wants))
	for i, want := range wants {
		facts[i] = Fact{Kind: Wanted, Edge: want}
	}
	return newSolver(graph).run(facts)
}

// refute returns a derivation that facts contradict each other, or nil if they do not.
// It uses graph only to count versions.
func refute(graph Graph, facts []Fact) *Rule {
	return newSolver(countsOnly{graph}).run(facts).Derivation
}

type countsOnly struct{ Graph }

func (countsOnly) Prereleases(string) Set      { return nil }
func (countsOnly) Release(string, int) Release { return Release{} }

// urgentConflicts is the number of conflicts after which a package is decided as soon as it is required,
// so that its dead ends are found before unrelated work is piled on top of them.
const urgentConflicts = 8

// node is the state of one package.
type node struct {
	name                 string
	id, count, preferred int
	prereleases          Set
	// universe holds every version and absence.
	universe Set
	// allowed is what the trail leaves of that, and history the positions on the trail that narrowed it.
	allowed Set
	history []int
	decided bool
	queued  bool

	loaded    Set
	rules     []*Rule
	conflicts int
}

type factKey struct {
	subject      *node
	kind         Kind
	other, label string
}

type solver struct {
	graph  Graph
	byName map[string]*node
	nodes  []*node
	facts  map[factKey]*Rule
	wants  []Fact
	// requirers is nil until the rule for pre-releases needs it.
	requirers requirers

	trail []assignment
	// stamps has a number for each decision level, which is new each time that the level is entered.
	stamps []int
	queue  []*node
	// open holds the ids of the packages that are required but undecided, and urgent those to decide first.
	open, urgent Set
	steps        int
}

func newSolver(graph Graph) *solver {
	return &solver{graph: graph, byName: map[string]*node{}, facts: map[factKey]*Rule{}, stamps: []int{-1}}
}

func (s *solver) node(name string) *node {
	if n := s.byName[name]; n != nil {
		return n
	}
	n := &node{name: name, id: len(s.nodes)}
	n.count, n.preferred = s.graph.Versions(name)
	n.prereleases = s.graph.Prereleases(name)
	n.universe, n.loaded = NewSet(n.count), NewSet(n.count)
	for version := range n.count + 1 {
		n.universe.Add(version)
	}
	n.allowed = n.universe
	if n.id%64 == 0 {
		s.open, s.urgent = append(s.open, 0), append(s.urgent, 0)
	}
	s.byName[name], s.nodes = n, append(s.nodes, n)
	return n
}

func (s *solver) run(facts []Fact) Result {
	s.wants = facts
	for _, fact := range facts {
		rule := &Rule{Fact: fact, Terms: s.termsOf(fact)}
		if len(rule.Terms) == 0 {
			return Result{Derivation: rule}
		}
		s.watch(rule)
	}
	for _, n := range s.nodes {
		s.enqueue(n)
	}
	for {
		if derivation := s.propagate(); derivation != nil {
			return Result{Derivation: derivation, Steps: s.steps}
		}
		if n := s.next(); n != nil {
			s.try(n)
			continue
		}
		broken := s.unnamedChoice()
		if broken == nil {
			return Result{Chosen: s.chosen(), Steps: s.steps}
		}
		s.watch(broken)
		if derivation := s.learn(broken); derivation != nil {
			return Result{Derivation: derivation, Steps: s.steps}
		}
	}
}

// next returns the package to decide, or nil if all are decided. One that would get a pre-release which no want
// names waits for the others, as they may name it, or require the package in a range that does not.
func (s *solver) next() (waiting *node) {
	if id := s.urgent.First(); id >= 0 {
		return s.nodes[id]
	}
	for id := range s.open.All() {
		n := s.nodes[id]
		version := s.best(n)
		if !n.isPrerelease(version) {
			return n
		}
		if wanted, _, _ := s.namedBy(n, version); wanted {
			return n
		}
		waiting = cmp.Or(waiting, n)
	}
	return waiting
}

func (s *solver) chosen() map[string]int {
	chosen := make(map[string]int, len(s.nodes))
	for _, n := range s.nodes {
		if n.decided {
			chosen[n.name] = n.allowed.First()
		}
	}
	return chosen
}

// try decides on a package's best version. A version not seen before is only loaded,
// as its own rules may dismiss it without the cost of a conflict.
func (s *solver) try(n *node) {
	version := s.best(n)
	if n.isPrerelease(version) && s.excludeNeverNamed(n, version) {
		s.enqueue(n)
		return
	}
	if n.loaded.Has(version) {
		s.steps++
		s.decide(n, version)
		return
	}
	// Unavailable versions come in runs. Learning a whole run saves a conflict for each range that ends inside it.
	for version < n.count && !n.loaded.Has(version) && !s.load(n, version) {
		version++
	}
	s.enqueue(n)
}

// load turns a release into rules, and reports whether it is available.
func (s *solver) load(n *node, version int) bool {
	n.loaded.Add(version)
	release := s.graph.Release(n.name, version)
	if release.Unavailable != "" {
		s.addFact(n, version, Unavailable, Edge{Label: release.Unavailable})
		return false
	}
	for _, edge := range release.Requires {
		s.addFact(n, version, Requires, edge)
	}
	for _, edge := range release.Conflicts {
		s.addFact(n, version, Conflicts, edge)
	}
	return true
}

// addFact records a fact about one version. If another version has the same fact, its rule is widened in place.
// That is safe: whatever followed from the narrow rule follows from the wide one.
func (s *solver) addFact(n *node, version int, kind Kind, edge Edge) {
	versions := NewSet(n.count)
	versions.Add(version)
	key := factKey{n, kind, edge.Package, edge.Label}
	if rule := s.facts[key]; rule != nil {
		rule.Versions = rule.Versions.Union(versions)
		rule.Terms, rule.idleStamp = s.termsOf(rule.Fact), 0
		return
	}
	rule := &Rule{Fact: Fact{Kind: kind, Package: n.name, Versions: versions, Edge: edge}}
	rule.Terms = s.termsOf(rule.Fact)
	s.facts[key] = rule
	s.watch(rule)
}

func (s *solver) watch(rule *Rule) {
	for _, t := range rule.Terms {
		t.node.rules = append(t.node.rules, rule)
	}
}
