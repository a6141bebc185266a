package resolver

import (
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// Basis says what a verdict rests on.
type Basis string

// A program was watched as it ran, or it was judged by its profile and the machine.
const (
	Observed  Basis = "observed"
	Predicted Basis = "predicted"
)

// Software is how a program or a library that something else installs will fare, by its profile.
type Software struct {
	// Profile is never nil, and neither is its software block.
	Profile *manifest.Manifest
	// Version is as the package spells it, or "".
	Version string
	// Installed is false for an answer to "would it run?".
	Installed bool
	// Program is the executable or the interpreter, and Loader the loader that it was judged through. Either may be "".
	Program, Loader string
	// Machine is as that loader shows it.
	Machine *platforms.Machine
	// Status is Degraded if it will run without OpenCL.
	Status Status
	Basis  Basis
	// Device is the id of the device that it will take. It is "" if that is none, or one of several Candidates.
	// With both a Device and several Candidates, it uses them all.
	Device     string
	Candidates []string
	// Proved is nil unless its proof was run.
	Proved *bool
	// Remembered is whether that was in an earlier call, and nothing has changed since.
	Remembered bool
	// Kernels is how many it was seen to launch.
	Kernels uint64
	// Log holds the errors of the build that failed. They quote the user's own code, so no finding has them.
	Log []string
	// Reason says in a clause why the status is not Ready.
	Reason string
	// Findings starts with the verdict, unless the status is Ready.
	Findings []manifest.Finding
	// Diagnosis says what on the machine is to blame, if anything is.
	Diagnosis *diagnose.Report
}

// Title returns the name and the version.
func (s Software) Title() string {
	if s.Version == "" {
		return s.Profile.Name
	}
	return s.Profile.Name + " " + s.Version
}
