package rules

import (
	"slices"

	"github.com/clresolve/clresolve/internal/buildlog"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// brokenDevice finds a device that is listed but cannot run kernels.
func brokenDevice(v *facts.View, u *facts.Unit, d *platforms.Device) *problem.Problem {
	if d.Usable() {
		return nil
	}
	if facts.IsFalse(d.Compiler) && !d.Selftest.Broken() && d.Type() == manifest.Accelerator { // That is how FPGAs are, and nothing is broken.
		return &problem.Problem{Kind: problem.PrebuiltOnly, Unit: u, Device: d.ID}
	}
	p := ofPair(v, problem.Unavailable, u, v.DriverOf(d))
	p.Device = d.ID
	p.Cite("library", d.Driver).Cite("entry", p.Entry.Source)
	var otherDriver []remedy.Remedy
	if line := otherLine(v, u, d); line != nil {
		otherDriver = append(otherDriver, remedy.MoveTo(v, u, line))
	}
	switch {
	case d.Selftest.Broken():
		return failedKernel(v, p, d.Selftest, otherDriver)
	case facts.IsFalse(d.Compiler):
		p.Kind = problem.NoCompiler
	}
	return p.Try(otherDriver...).Try(remedy.RepairDriver{Driver: p.Driver})
}

// failedKernel takes the cause of a failed test kernel from the driver's log, or from what its compiler could not load.
func failedKernel(v *facts.View, p *problem.Problem, outcome platforms.Outcome, otherDriver []remedy.Remedy) *problem.Problem {
	p.Kind, p.Outcome, p.Log = problem.KernelFails, withNeeds(outcome), buildlog.ErrorLines(outcome.Output)
	p.CiteOutcome(outcome)
	p.Fault = drivertable.FaultOf(drivertable.Observation{Family: p.Driver.Family, Symptom: drivertable.Build, Output: outcome.Output})
	switch confined := likelyConfined(v, p.Driver, outcome); {
	case p.Fault != nil:
		p.Kind = problem.BuildFault
		if line := p.Fault.LineIn(outcome.Output); !slices.Contains(p.Log, line) {
			p.Log = slices.Concat([]string{line}, p.Log)
		}
		if p.Fault.Update && !families.Of(p.Driver.Family).Abandoned {
			p.Try(remedy.UpdateDriver{Unit: p.Unit, Driver: p.Driver})
		}
		return p.Try(remedy.KnownFix{Fault: p.Fault}).Try(otherDriver...)
	case p.Outcome.Needs != "":
		p.Kind = problem.CompilerIncomplete
		return p.Try(libraryRemedy(p)).Try(otherDriver...)
	case confined != nil:
		confined.Device, confined.Log = p.Device, p.Log
		return confined
	case tightLimit(v):
		p.Kind, p.Have = problem.KernelUnderLimit, v.System.AddressLimit.String()
		return p.Try(remedy.LiftLimit)
	case outcome.State == platforms.StateFailed && len(p.Log) > 0:
		return p.Try(otherDriver...).Try(remedy.ReadLog{Driver: p.Driver})
	case outcome.State == platforms.StateHung && p.Driver.Family == platforms.FamilyPoCL:
		p.Try(remedy.WaitLonger)
	}
	if outcome.State == platforms.StateFailed {
		return p.Try(otherDriver...).Try(remedy.RepairDriver{Driver: p.Driver})
	}
	return p.Try(otherDriver...).Try(remedy.ForCrash(p.Driver)...)
}
