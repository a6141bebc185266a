package solver

import "sort"

// assignment is one narrowing of a package: a decision, or what a rule forced.
type assignment struct {
	node *node
	// allowed is what is left of the package afterwards.
	allowed Set
	level   int
	// cause is nil for a decision.
	cause *Rule
}

func (s *solver) decide(n *node, version int) {
	s.stamps = append(s.stamps, s.steps)
	only := NewSet(n.count)
	only.Add(version)
	n.decided = true
	s.assign(n, only, nil)
}

func (s *solver) assign(n *node, allowed Set, cause *Rule) {
	n.history = append(n.history, len(s.trail))
	s.trail = append(s.trail, assignment{n, allowed, len(s.stamps) - 1, cause})
	s.allow(n, allowed)
	s.enqueue(n)
}

func (s *solver) allow(n *node, allowed Set) {
	n.allowed = allowed
	open := !n.decided && !allowed.Has(n.count)
	s.open.put(n.id, open)
	s.urgent.put(n.id, open && (n.conflicts >= urgentConflicts || allowed.Len() == 1))
}

func (s *solver) enqueue(n *node) {
	if !n.queued {
		n.queued, s.queue = true, append(s.queue, n)
	}
}

// propagate applies the rules of the queued packages until nothing more follows.
// It returns a derivation if the request has no solution.
func (s *solver) propagate() *Rule {
	for next := 0; next < len(s.queue); next++ {
		n := s.queue[next]
		n.queued = false
		for _, rule := range n.rules {
			if rule.idleLevel < len(s.stamps) && s.stamps[rule.idleLevel] == rule.idleStamp || s.apply(rule) {
				continue
			}
			n.conflicts++
			if derivation := s.learn(rule); derivation != nil {
				return derivation
			}
			break
		}
	}
	s.queue = s.queue[:0]
	return nil
}

// apply forbids a rule's last term if all the others hold. It returns false if every term holds.
func (s *solver) apply(rule *Rule) bool {
	var last *Term
	for i := range rule.Terms {
		switch t := &rule.Terms[i]; {
		case !t.node.allowed.meets(t.set):
			s.idle(rule, t.node)
			return true
		case t.node.allowed.within(t.set):
		case last != nil:
			return true
		default:
			last = t
		}
	}
	if last == nil {
		return false
	}
	s.assign(last.node, last.node.allowed.Minus(last.set), rule)
	s.idle(rule, last.node)
	return true
}

// idle sets a rule aside until the latest assignment to n, which contradicts it, is undone.
func (s *solver) idle(rule *Rule, n *node) {
	rule.idleLevel = 0
	if len(n.history) > 0 {
		rule.idleLevel = s.trail[n.history[len(n.history)-1]].level
	}
	rule.idleStamp = s.stamps[rule.idleLevel]
}

// learn traces a broken rule back to one in which a single term dates from the latest decision involved,
// undoes that decision and applies the new rule. If no decision is to blame, it returns the derivation.
//
// Textbook PubGrub jumps further back, to the level at which the new rule first applies. That would throw away
// hundreds of unrelated decisions. Stopping short can leave a rule unapplied after a later jump, but never
// unchecked, as all of a package's rules are applied when it is decided.
func (s *solver) learn(broken *Rule) *Rule {
	s.steps++
	for rule := broken; ; {
		if len(rule.Terms) == 0 {
			return rule
		}
		latest, previous := -1, -1
		for _, t := range rule.Terms {
			position := s.satisfier(t)
			latest, previous = max(latest, position), max(previous, min(latest, position))
		}
		culprit := s.trail[latest]
		if culprit.level == 0 || previous >= 0 && s.trail[previous].level == culprit.level {
			rule = resolve(rule, culprit.cause, culprit.node)
			continue
		}
		if rule != broken {
			s.watch(rule)
		}
		s.backtrack(culprit.level - 1)
		s.apply(rule)
		return nil
	}
}

// satisfier returns the position on the trail from which a term has held.
func (s *solver) satisfier(t Term) int {
	history := t.node.history
	return history[sort.Search(len(history), func(i int) bool { return s.trail[history[i]].allowed.within(t.set) })]
}

func (s *solver) backtrack(level int) {
	for len(s.trail) > 0 && s.trail[len(s.trail)-1].level > level {
		undone := s.trail[len(s.trail)-1]
		s.trail = s.trail[:len(s.trail)-1]
		n := undone.node
		n.history = n.history[:len(n.history)-1]
		n.decided = n.decided && undone.cause != nil
		if len(n.history) == 0 {
			s.allow(n, n.universe)
		} else {
			s.allow(n, s.trail[n.history[len(n.history)-1]].allowed)
		}
	}
	s.stamps = s.stamps[:level+1]
}
