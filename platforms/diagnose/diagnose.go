// Package diagnose says why a machine cannot meet some OpenCL needs, and what to do about it.
//
// [Explain] is a pure function of its arguments and the embedded driver table. For each GPU it follows the chain
// hardware, kernel module, device node, library, ICD entry, loader, device, kernel, and reports the first link
// that is broken. It takes four steps:
//
//  1. The rules (internal/rules) turn facts into typed problems, each with typed remedies.
//  2. The remedies (internal/remedy, advise.go) are checked against the whole machine, and the tables give their commands.
//  3. Ranking (rank.go) gives each problem its severity and its place.
//  4. Wording (wording.go) makes the sentences.
package diagnose

import (
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/rules"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// Report is a diagnosis. Its text may quote drivers and manifests, so escape it for wherever it is shown.
type Report struct {
	// Causes has a line for each GPU, for each other device, and for any loader, driver or entry that is to blame.
	Causes []Cause
	// Fixes holds the remedies, best first: for the errors if there are any, and otherwise for the warnings.
	Fixes []manifest.Fix
	// Findings holds an error only if no usable device that the application sees is known to meet the needs.
	Findings []manifest.Finding
}

// Cause is the state of one piece of hardware or software.
type Cause struct {
	// Subject is a name such as "Radeon HD 7970 (PCI 0000:01:00.0)". Text either continues it or is a sentence.
	Subject, Text string
	// Code is empty where nothing is wrong.
	Code manifest.Code
	// Device is the id of the device concerned, if there is one.
	Device string
	// Brief is the subject and the gist of the text, with no address and no full stop, for a cell of a table.
	Brief string
	// Log holds the relevant lines of what a driver printed, such as the errors of a failed build.
	Log string
}

// Explain diagnoses a machine. With nil needs it asks whether any device works, and whether each GPU is in use.
func Explain(m *platforms.Machine, needs *manifest.Needs) Report {
	v := facts.New(m, needs)
	found := rules.Find(v)
	findings := advise(v, found)
	return buildReport(v, rank(v, found, findings))
}

// Messages returns what the driver table knows of the messages that drivers printed on an unknown machine.
func Messages(output string) []manifest.Finding {
	m := &platforms.Machine{Source: platforms.SourceClinfo}
	m.Loader.Outcome = platforms.Outcome{State: platforms.StateOK, Output: output}
	v := facts.New(m, nil)
	found := rules.PastedMessages(v)
	return buildReport(v, rank(v, found, advise(v, found))).Findings
}

// CrashFixes returns the fixes for a driver that lists its devices, but crashed or hung in a program: a newer release,
// then the earlier one. The driver need not be one of the machine's.
func CrashFixes(m *platforms.Machine, driver *platforms.Driver) []manifest.Fix {
	return describeAdvice(remedy.Offer(facts.New(m, nil), remedy.ForCrash(driver)...))
}

// RestartFixes returns the way to start a machine's Process again.
func RestartFixes(m *platforms.Machine) []manifest.Fix {
	return describeAdvice(remedy.Offer(facts.New(m, nil), remedy.RestartProcess{}))
}

// AsRootFixes returns the way to check a machine's Process with more rights.
func AsRootFixes(m *platforms.Machine) []manifest.Fix {
	return describeAdvice(remedy.Offer(facts.New(m, nil), remedy.CheckAsRoot{}))
}

// KnownBad reports whether a device's driver is known to misbehave even when it appears to work.
func KnownBad(m *platforms.Machine, d *platforms.Device) bool {
	return facts.KnownBadFault(m, d) != nil
}

// CPUDriverMightMeet reports whether the needs allow a CPU, and ask nothing that the usual CPU driver of the machine's
// system is known to lack.
func CPUDriverMightMeet(m *platforms.Machine, needs *manifest.Needs) bool {
	return (&facts.View{Machine: m, Needs: needs, OS: m.OS}).CPUDriverMightMeet()
}

// Warm decodes in advance the part of the driver table that every diagnosis reads. Call it in a goroutine while the
// probe runs.
func Warm() { drivertable.Warm() }
