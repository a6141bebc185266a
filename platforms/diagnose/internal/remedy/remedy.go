// Package remedy holds the things that a user can do about a problem. A rule names a remedy as a value; [Offer] checks
// it against the whole machine and, if it is safe and can help, turns it into commands.
package remedy

import (
	"maps"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
)

// Remedy is one thing to do.
type Remedy interface {
	// advise returns how to do it on this machine, or nil if it would do harm or could not help.
	advise(v *facts.View) *Advice
}

// Advice is a remedy for one machine. Its Summary is a clause with no full stop.
type Advice struct {
	manifest.Fix
	// DoubtStated is whether the Summary already says which part is unconfirmed.
	DoubtStated bool
	// Cautions are sentences to read before acting, such as how to go back.
	Cautions []string
	// lastResort marks advice that is given only where no other remedy is offered.
	lastResort bool
	// restarts is whether it ends with a restart of the service, and inNewJob whether it is for the next job.
	restarts, inNewJob bool
}

// Offer returns the advice for those remedies that suit the machine and the user's rights, best first.
func Offer(v *facts.View, remedies ...Remedy) []Advice {
	var rootless, offers, lastResorts []Advice
	for _, r := range remedies {
		switch a := r.advise(v); {
		case a == nil:
		case a.lastResort:
			lastResorts = append(lastResorts, *a)
		case a.Root && v.System.ReadOnlyImage() && len(a.Commands) > 0:
			offers = append(offers, *a.caution("This image is read-only, so do that in its recipe and build it again."))
		case a.suitsAnyUser() && !v.CanAdminister():
			rootless = append(rootless, *a)
		default:
			offers = append(offers, *a)
		}
	}
	if rootless == nil && offers == nil {
		return lastResorts[:min(1, len(lastResorts))]
	}
	return slices.Concat(rootless, offers)
}

// suitsAnyUser reports whether advice needs no root, and either was tried or is one of clresolve's own commands.
func (a *Advice) suitsAnyUser() bool {
	return !a.Root && (a.Confidence == manifest.Verified || a.Kind == manifest.FixRun || a.Kind == manifest.FixRepair || a.Kind == manifest.FixWithRuntime)
}

// Both is two remedies of which neither is enough alone.
type Both struct{ First, Second Remedy }

func (r Both) advise(v *facts.View) *Advice { return r.First.advise(v).And(r.Second.advise(v)) }

// Guess marks a remedy as unconfirmed, because nothing shows that it fixes this problem.
type Guess struct{ Remedy }

func (r Guess) advise(v *facts.View) *Advice { return r.Remedy.advise(v).unconfirmed() }

// The methods of Advice pass nil on, so that a remedy which is not offered needs no test at each step.

// And adds a second piece of advice that the first needs.
func (a *Advice) And(second *Advice) *Advice {
	if a == nil || second == nil || a.lastResort || second.Kind == manifest.FixOtherHardware {
		return a
	}
	a.withEnv(second.Env)
	a.Summary += "; also " + second.Summary
	a.Commands, a.Cautions = slices.Concat(a.Commands, second.Commands), slices.Concat(a.Cautions, second.Cautions)
	a.Root, a.DoubtStated = a.Root || second.Root, a.DoubtStated || second.DoubtStated
	if second.Confidence == manifest.Unconfirmed {
		a.Confidence = manifest.Unconfirmed
	} else if a.Confidence == manifest.Verified {
		a.Confidence = manifest.Documented // The two were never tried together.
	}
	return a
}

func documented(kind manifest.FixKind, summary string, commands ...string) *Advice {
	return &Advice{Fix: manifest.Fix{Kind: kind, Summary: summary, Commands: manifest.Shell(commands...), Confidence: manifest.Documented}}
}

// own returns advice to run one of clresolve's commands.
func own(kind manifest.FixKind, summary string, command manifest.Command) *Advice {
	a := documented(kind, summary)
	a.Commands = []manifest.Command{command}
	return a
}

// addCommand adds a line to the commands.
func (a *Advice) addCommand(line string) {
	a.Commands = append(a.Commands, manifest.Command{Text: line})
}

func (a *Advice) change(edit func()) *Advice {
	if a != nil {
		edit()
	}
	return a
}

func (a *Advice) unconfirmed() *Advice {
	return a.change(func() { a.Confidence = manifest.Unconfirmed })
}

// markDoubt marks the advice as unconfirmed, and appends words that say which part is.
func (a *Advice) markDoubt(words string) {
	a.unconfirmed().saying(words).change(func() { a.DoubtStated = true })
}

func (a *Advice) saying(more string) *Advice { return a.change(func() { a.Summary += more }) }

func (a *Advice) caution(sentence string) *Advice {
	if a != nil && sentence != "" {
		a.Cautions = append(a.Cautions, sentence)
	}
	return a
}

func (a *Advice) asRoot() *Advice { return a.change(func() { a.Root = true }) }

// verifiedIf marks the advice as tried. Its argument must come from one of the view's Tried methods.
func (a *Advice) verifiedIf(tried bool) *Advice {
	if a != nil && tried {
		a.Confidence = manifest.Verified
	}
	return a
}

func (a *Advice) withEnv(env map[string]string) *Advice {
	if a != nil && len(env) > 0 {
		merged := maps.Clone(env)
		maps.Copy(merged, a.Env)
		a.Env = merged
	}
	return a
}

// sudo marks the advice as needing root, and puts sudo before each command if the user needs it.
func (a *Advice) sudo(v *facts.View) *Advice {
	for i, command := range a.Commands {
		a.Commands[i].Text = v.Sudo() + command.Text
	}
	return a.asRoot()
}
