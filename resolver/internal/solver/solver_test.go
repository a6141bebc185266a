package solver

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

// textGraph is a graph in the notation of testdata/solver/graphs.txt. Versions count up from 1.
type textGraph struct {
	releases map[string][]string
	prefer   map[string]int
	loads    int
}

func newTextGraph() *textGraph {
	return &textGraph{releases: map[string][]string{}, prefer: map[string]int{}}
}

func (g *textGraph) Versions(name string) (count, preferred int) {
	count = len(g.releases[name])
	if version, ok := g.prefer[name]; ok {
		return count, count - version
	}
	return count, -1
}

func (*textGraph) Prereleases(string) Set { return nil }

func (g *textGraph) Release(name string, index int) (r Release) {
	g.loads++
	version := len(g.releases[name]) - index
	text := strings.ReplaceAll(g.releases[name][version-1], "=", strconv.Itoa(version))
	if text == "-" {
		return Release{Unavailable: "gone"}
	}
	for item := range strings.SplitSeq(text, ", ") {
		if target, ok := strings.CutPrefix(item, "!"); ok {
			r.Conflicts = append(r.Conflicts, g.edge(target))
		} else if item != "" {
			r.Requires = append(r.Requires, g.edge(item))
		}
	}
	return r
}

func (g *textGraph) edge(text string) Edge {
	name, span, _ := strings.Cut(text, " ")
	count := len(g.releases[name])
	edge := Edge{Package: name, Versions: NewSet(count), Label: text}
	low, high := bounds(span)
	for version := low; version <= min(high, count); version++ {
		edge.Versions.Add(count - version)
	}
	return edge
}

func bounds(span string) (low, high int) {
	if span == "" {
		return 1, 1 << 20
	}
	first, last, _ := strings.Cut(span, "-")
	low, _ = strconv.Atoi(first)
	high, _ = strconv.Atoi(last)
	return low, max(low, high)
}

func (g *textGraph) wants(text string) (edges []Edge) {
	for item := range strings.SplitSeq(text, ", ") {
		edges = append(edges, g.edge(item))
	}
	return edges
}

func (g *textGraph) answer(result Result) string {
	if result.Derivation != nil {
		return "none"
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(result.Chosen)) {
		parts = append(parts, fmt.Sprint(name, " ", len(g.releases[name])-result.Chosen[name]))
	}
	return strings.Join(parts, ", ")
}

func TestGraphs(t *testing.T) {
	data, err := os.ReadFile(rig.Testdata("solver", "graphs.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range strings.Split(strings.ReplaceAll(string(data), "\r", ""), "\nname ")[1:] {
		lines := strings.Split(strings.TrimSpace(block), "\n")
		t.Run(lines[0], func(t *testing.T) {
			g := newTextGraph()
			var result Result
			for _, line := range lines[1:] {
				switch word, rest, _ := strings.Cut(line, " "); word {
				case "prefer":
					name, version, _ := strings.Cut(rest, " ")
					g.prefer[name], _ = strconv.Atoi(version)
				case "want":
					result = Solve(g, g.wants(rest))
				case "=":
					if got := g.answer(result); got != rest {
						t.Errorf("got %s, want %s", got, rest)
					}
				case "steps":
					if most, _ := strconv.Atoi(rest); result.Steps > most {
						t.Errorf("took %d steps, want at most %d", result.Steps, most)
					}
				default:
					span, needs, _ := strings.Cut(rest, ":")
					for low, high := bounds(span); low <= high; low++ {
						g.releases[word] = append(g.releases[word], strings.TrimSpace(needs))
					}
				}
			}
		})
	}
}

func TestLoadsOnlyWhatItTries(t *testing.T) {
	g := newTextGraph()
	g.releases["a"], g.releases["b"], g.releases["c"] = slices.Repeat([]string{"b"}, 99), make([]string, 99), make([]string, 99)
	if Solve(g, g.wants("a")); g.loads != 2 {
		t.Errorf("loaded %d releases, want 2", g.loads)
	}
}

func randomGraph(r *rand.Rand) (*textGraph, []string, []Edge) {
	g, names := newTextGraph(), strings.Split("abcdefg"[:2+r.IntN(5)], "")
	edge := func() string {
		low := 1 + r.IntN(3)
		return fmt.Sprintf("%s %d-%d", names[r.IntN(len(names))], low, low+r.IntN(3))
	}
	for _, name := range names {
		for range 2 + r.IntN(3) {
			var items []string
			for range r.IntN(4) {
				items = append(items, []string{"", "", "", "!"}[r.IntN(4)]+edge())
			}
			if r.IntN(8) == 0 {
				items = []string{"-"}
			}
			g.releases[name] = append(g.releases[name], strings.Join(items, ", "))
		}
		if r.IntN(4) == 0 {
			g.prefer[name] = 1 + r.IntN(2)
		}
	}
	return g, names, g.wants("a, b, " + edge())
}

// satisfies reports whether a choice meets the wants and all the releases in it.
func satisfies(releases map[string][]Release, wants []Edge, chosen map[string]int) bool {
	holds := func(e Edge) bool { version, ok := chosen[e.Package]; return ok && e.Versions.Has(version) }
	fails := func(e Edge) bool { return !holds(e) }
	for name, version := range chosen {
		r := releases[name][version]
		if r.Unavailable != "" || slices.ContainsFunc(r.Requires, fails) || slices.ContainsFunc(r.Conflicts, holds) {
			return false
		}
	}
	return !slices.ContainsFunc(wants, fails)
}

func exists(releases map[string][]Release, wants []Edge, names []string, chosen map[string]int) bool {
	if len(names) == 0 {
		return satisfies(releases, wants, chosen)
	}
	for version := range releases[names[0]] {
		if chosen[names[0]] = version; exists(releases, wants, names[1:], chosen) {
			return true
		}
	}
	delete(chosen, names[0])
	return exists(releases, wants, names[1:], chosen)
}

// checkDerivation fails unless each derived rule is at least as strict as what its causes give.
func checkDerivation(t *testing.T, rule *Rule) {
	if rule.Kind != Derived {
		return
	}
	pivot := slices.IndexFunc(rule.Causes[0].Terms, func(t Term) bool { return t.Package() == rule.Pivot })
	for _, follows := range resolve(rule.Causes[0], rule.Causes[1], rule.Causes[0].Terms[pivot].node).Terms {
		if !slices.ContainsFunc(rule.Terms, func(t Term) bool { return t.node == follows.node && t.set.within(follows.set) }) {
			t.Fatalf("a step says more of %s than its causes do", follows.Package())
		}
	}
	checkDerivation(t, rule.Causes[0])
	checkDerivation(t, rule.Causes[1])
}

func TestAgainstBruteForce(t *testing.T) {
	const graphs = 4000
	failures := 0
	for seed := range uint64(graphs) {
		g, names, wants := randomGraph(rand.New(rand.NewPCG(seed, 1)))
		releases := map[string][]Release{}
		for _, name := range names {
			for version := range g.releases[name] {
				releases[name] = append(releases[name], g.Release(name, version))
			}
		}
		result := Solve(g, wants)
		switch {
		case g.answer(Solve(g, wants)) != g.answer(result):
			t.Fatalf("seed %d: reruns disagree", seed)
		case result.Derivation == nil && !satisfies(releases, wants, result.Chosen):
			t.Fatalf("seed %d: %s does not satisfy %v", seed, g.answer(result), g.releases)
		case result.Derivation == nil:
		case exists(releases, wants, names, map[string]int{}):
			t.Fatalf("seed %d: missed a solution of %v", seed, g.releases)
		case len(result.Derivation.Terms) > 0 || refute(g, result.Derivation.Facts()) == nil:
			t.Fatalf("seed %d: the derivation's facts do not contradict each other", seed)
		default:
			failures++
			checkDerivation(t, result.Derivation)
			checkDerivation(t, Shorten(g, result.Derivation))
		}
	}
	if failures < graphs/5 || failures > graphs*4/5 {
		t.Errorf("%d of %d graphs have no solution, which tests one verdict too little", failures, graphs)
	}
}
