// Package problem holds what the rules find: a [Kind] from the catalogue in kinds.go, and the facts that go with it.
package problem

import (
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// Rank orders the problems of one severity by how surely their remedy leads to a device that fits.
type Rank int

// The ranks, best first.
const (
	RankLoader Rank = iota
	// RankFatalDriver is for a driver that crashes or hangs the loader.
	RankFatalDriver
	// RankReach is for a problem that hides a working device from the application.
	RankReach
	// RankCard becomes RankIntegrated for the GPU in the processor, so that a discrete card's advice comes first.
	RankCard
	RankIntegrated
	RankDriver
	RankSystemFolder
	RankNoDriver
	// RankLimit is for a problem that only another device would solve.
	RankLimit
	// RankListed only says which need a device fails.
	RankListed
	RankCleanup
)

// Impact is how a problem affects whether the needs are met.
type Impact int

// The impacts, lowest first.
const (
	// Incidental does not affect them.
	Incidental Impact = iota
	// Suspect means that fixing the problem might give a device that fits.
	Suspect
	// HidesLastResort hides Mesa's software device.
	HidesLastResort
	// HidesFit hides a device that fits.
	HidesFit
	// StopsAll keeps the application from every device.
	StopsAll
)

// Harm says whether a problem that blocks nothing is a warning or only a note.
type Harm int

// The degrees of harm, highest first.
const (
	Harmful Harm = iota
	// HarmlessIfMet is a note once the needs are met.
	HarmlessIfMet
	Harmless
)

// Kind is one row of the catalogue. Its texts are templates: wording.go in package diagnose lists the placeholders.
type Kind struct {
	// Code is empty where nothing is wrong, and where the Outcome decides it.
	Code manifest.Code
	Rank Rank
	Harm Harm
	// Says continues Subject or, if it starts with a capital, is a sentence of its own. It has no full stop.
	// More holds any further sentences.
	Subject, Says, More string
	// Remark marks a kind that appears in a report's causes but not in its findings.
	Remark bool
}

// Evidence is one labelled fact.
type Evidence struct{ Label, Value string }

// Problem is one thing that a rule found. Which of the facts are set depends on its Kind.
type Problem struct {
	Kind *Kind

	Unit *facts.Unit
	// Other is a second card that bears on the problem.
	Other   *facts.Unit
	Driver  *platforms.Driver
	Drivers []*platforms.Driver
	Entry   platforms.Entry
	Outcome platforms.Outcome
	Fault   *drivertable.Fault
	// Shortfalls are the needs that a device fails.
	Shortfalls []manifest.Shortfall
	// Withheld is what a confinement keeps from a driver.
	Withheld []platforms.Withheld
	// Name, Names, Have and Want are names, paths and versions.
	Name, Have, Want string
	Names            []string
	// Because is the problem whose code a remark takes.
	Because *Problem

	// Device is the id of the device concerned.
	Device   string
	Evidence []Evidence
	// Log holds the relevant lines of what a driver printed.
	Log      []string
	Remedies []remedy.Remedy

	Impact Impact
	Harm   Harm
	// MayFallShort is whether the card might not meet the needs even with its driver.
	MayFallShort bool
	// Secondary is whether another problem's remedy or another cause's line already covers this one.
	Secondary bool
	// Explains is the unit whose line in the report's causes states this problem, or nil.
	Explains *facts.Unit
}

// Code returns the code of the problem's finding, or "" where nothing is wrong.
func (p *Problem) Code() manifest.Code {
	switch {
	case p.Because != nil:
		return p.Because.Code()
	case p.Fault != nil && p.Fault.Code != "":
		return p.Fault.Code
	case p.Kind.Code != "" || p.Kind.Remark:
		return p.Kind.Code
	case p.Outcome.State == platforms.StateCrashed:
		return manifest.CodeDriverCrashed
	case p.Outcome.State == platforms.StateHung:
		return manifest.CodeDriverHung
	case p.Outcome.State == platforms.StateFailed:
		return manifest.CodeSelftestFailed
	}
	return manifest.CodeDriverUnloadable
}

// Rank returns the rank of the problem's kind, adjusted for its impact and its card.
func (p *Problem) Rank() Rank {
	switch rank := p.Kind.Rank; {
	case p.Impact == StopsAll:
		return min(rank, RankFatalDriver)
	case p.Impact == HidesFit:
		return min(rank, RankReach)
	case p.Impact == HidesLastResort:
		return RankNoDriver
	case p.MayFallShort:
		return RankLimit
	case p.Secondary && rank == RankCard:
		return RankDriver
	case rank == RankCard && p.Unit.Integrated():
		return RankIntegrated
	default:
		return rank
	}
}

// Blocks reports whether the problem counts as a reason for failure if the needs are not met.
func (p *Problem) Blocks(v *facts.View) bool {
	switch p.Impact {
	case Incidental:
		return false
	case Suspect:
		return !v.Fits
	case HidesLastResort:
		return !v.Fits && v.SoftwareFits
	}
	return true
}

// Same reports whether two rules have found the same thing.
func (p *Problem) Same(q *Problem) bool {
	sameUnit := p.Unit == q.Unit || p.Unit != nil && q.Unit != nil && p.Unit.Title == q.Unit.Title
	sameDriver := p.Driver == q.Driver || p.Driver != nil && q.Driver != nil && p.Driver.Library == q.Driver.Library && p.Driver.Family == q.Driver.Family
	return p.Kind == q.Kind && sameUnit && sameDriver && slices.Equal(p.Drivers, q.Drivers) && p.Entry == q.Entry && p.Outcome == q.Outcome &&
		p.Name == q.Name && p.Have == q.Have && slices.Equal(p.Names, q.Names) && slices.Equal(p.Shortfalls, q.Shortfalls)
}

// Cite adds a piece of evidence, unless it is empty or there already.
func (p *Problem) Cite(label, value string) *Problem {
	if e := (Evidence{label, strings.TrimSpace(value)}); e.Value != "" && !slices.Contains(p.Evidence, e) {
		p.Evidence = append(p.Evidence, e)
	}
	return p
}

// CiteOutcome adds how an attempt ended as evidence.
func (p *Problem) CiteOutcome(o platforms.Outcome) *Problem {
	return p.Cite("call", o.Call).Cite(string(o.State), o.Detail).Cite("missing library", o.Needs).Cite("output", o.Output)
}

// Try adds remedies, best first.
func (p *Problem) Try(remedies ...remedy.Remedy) *Problem {
	p.Remedies = append(p.Remedies, remedies...)
	return p
}

// WithImpact raises the impact of a problem, which may be nil.
func (p *Problem) WithImpact(impact Impact) *Problem {
	if p != nil {
		p.Impact = max(p.Impact, impact)
	}
	return p
}

// HarmlessIf makes the problem a note where a condition holds, unless it blocks the needs.
func (p *Problem) HarmlessIf(condition bool) *Problem {
	if condition {
		p.Harm = Harmless
	}
	return p
}
