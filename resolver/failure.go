package resolver

import (
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// Kind says what would have to change for a request to succeed.
type Kind string

// The kinds of failure.
const (
	// KindMachine means that a better machine would make the request solvable.
	KindMachine Kind = "machine"
	// KindVersions means that no machine would: a plugin does not exist, or versions conflict.
	KindVersions Kind = "versions"
	// KindUnknown means that the facts about the machine do not say.
	KindUnknown Kind = "unknown"
)

// Failure is the answer to a request that has no plan.
type Failure struct {
	Kind Kind
	// Status is Unknown for KindUnknown, and otherwise Failed.
	Status Status
	// Plugins holds each wanted plugin as if it had been asked for alone.
	Plugins []Plugin
	// Findings starts with an error that sums the failure up.
	Findings []manifest.Finding
	// Proof ends in the conclusion. It is empty when a Refusal or a finding explains the failure fully.
	Proof []Step
	// Refusals are the releases that the machine cannot run, or cannot be judged on.
	Refusals []Refusal
	// Fixes say what to do, best first.
	Fixes []manifest.Fix
	// Machine names the machine that [Lock] failed on, if it was given several and the failure is that machine's.
	Machine string
}

// Refusal says why some versions of one plugin do not suit the machine.
type Refusal struct {
	Plugin string `json:"plugin"`
	// Versions is a version or runs of them, such as "1.0.0 to 1.4.0".
	Versions string `json:"versions"`
	// Verdict is one sentence: "denoise3d 1.4.0 cannot run here: it needs a GPU with double precision."
	Verdict string `json:"verdict"`
	// Reason is the verdict's last clause: "it needs a GPU with double precision". It is "" for needs without a plugin.
	Reason string `json:"-"`
	// Report is about the build that comes closest.
	Report diagnose.Report `json:"-"`
}

// StepKind says where a step of a derivation comes from.
type StepKind string

// A step is a fact from the request, a manifest or the machine, or else is derived from earlier steps.
const (
	StepWanted      StepKind = "wanted"
	StepRequires    StepKind = "requires"
	StepConflicts   StepKind = "conflicts"
	StepUnavailable StepKind = "unavailable"
	StepDerived     StepKind = "derived"
)

// Step is one sentence of a derivation, and the same as data: terms that cannot all hold.
type Step struct {
	Kind StepKind `json:"kind"`
	Text string   `json:"text"`
	// Terms is empty in the last step, which says that nothing can hold.
	Terms []Term `json:"terms"`
	// From holds the indexes of the earlier steps from which a derived one follows.
	From []int `json:"from,omitempty"`
}

// Term says that a plugin is installed at one of some versions or, with Not, that it is not.
type Term struct {
	Plugin string `json:"plugin"`
	// Versions is a range that holds just the published versions meant.
	Versions string `json:"versions"`
	Not      bool   `json:"not,omitempty"`
}

// Error returns the derivation or, if there is none, the verdicts, one sentence a line.
func (f *Failure) Error() string {
	var lines []string
	for _, step := range f.Proof {
		lines = append(lines, step.Text)
	}
	if lines == nil {
		for _, refusal := range f.Refusals {
			lines = append(lines, refusal.Verdict)
		}
	}
	if lines == nil {
		return (&manifest.Error{Findings: f.Findings}).Error()
	}
	return strings.Join(lines, "\n")
}
