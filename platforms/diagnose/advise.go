package diagnose

import (
	"cmp"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
)

// finding is one problem, with the advice that this machine can take for it.
type finding struct {
	*problem.Problem
	advice []remedy.Advice
	// inCauses is whether a unit's line in Report.Causes already states the problem.
	inCauses bool
	// severity is set by rank.
	severity manifest.Severity
}

// advise turns the remedies of each problem into advice.
func advise(v *facts.View, found []*problem.Problem) []*finding {
	findings := merge(found)
	for _, f := range findings {
		f.advice = remedy.Offer(v, f.Remedies...)
	}
	addFallbacks(v, findings)
	completeLoaderAdvice(v, findings)
	for _, f := range findings {
		f.advice = remedy.Deliver(v, f.advice)
	}
	return findings
}

// merge makes one finding of a problem that several rules found, with the highest of their impacts.
func merge(found []*problem.Problem) (merged []*finding) {
	for _, p := range found {
		if p.Kind.Remark {
			continue
		}
		i := slices.IndexFunc(merged, func(f *finding) bool { return f.Same(p) })
		if i < 0 {
			i, merged = len(merged), append(merged, &finding{Problem: new(*p)})
		}
		f := merged[i]
		f.Impact, f.Harm, f.Device = max(f.Impact, p.Impact), max(f.Harm, p.Harm), cmp.Or(f.Device, p.Device)
		f.inCauses = f.inCauses || p.Explains != nil
		for _, e := range p.Evidence {
			f.Cite(e.Label, e.Value)
		}
	}
	return merged
}

// addFallbacks makes sure that a machine with no device that fits gets some advice: a CPU driver or, if nothing else
// can be fixed, other hardware.
func addFallbacks(v *facts.View, findings []*finding) {
	if v.Fits || v.Undecided || v.Narrowed || v.Loss() != nil && !v.Process.Contained {
		return
	}
	reasons := slices.DeleteFunc(slices.Clone(findings), func(f *finding) bool {
		return !f.Blocks(v) || f.Rank() == problem.RankLoader || f.Rank() == problem.RankCleanup
	})
	cpu := remedy.Offer(v, remedy.CPURuntime{}, remedy.CPURuntime{Own: true})
	fixable := slices.ContainsFunc(reasons, func(f *finding) bool { return f.Rank() < problem.RankLimit && len(f.advice) > 0 })
	for _, f := range reasons {
		otherHardware := slices.IndexFunc(f.advice, func(a remedy.Advice) bool { return otherHardwareLast(a) > 0 })
		switch {
		case f.Code() == manifest.CodeConfined: // Another driver would be confined too.
		case len(cpu) > 0 && f.Rank() >= problem.RankLimit:
			f.advice = slices.Concat(cpu, f.advice)
		case len(cpu) > 0 && otherHardware >= 0:
			f.advice = slices.Insert(f.advice, otherHardware, cpu...)
		case len(cpu) > 0:
			f.advice = slices.Concat(f.advice, cpu)
		case len(f.advice) == 0 && !fixable:
			f.advice = remedy.Offer(v, remedy.FindGPU{}, remedy.OtherComputer{})
		}
	}
}

// otherHardwareLast is a sort key: 1 for advice to use other hardware, and otherwise 0.
func otherHardwareLast(a remedy.Advice) int {
	if a.Kind == manifest.FixOtherHardware {
		return 1
	}
	return 0
}

// completeLoaderAdvice adds the driver to the loader's fix where neither is installed, so that one fix is enough. On
// Windows the driver brings the loader.
func completeLoaderAdvice(v *facts.View, findings []*finding) {
	reasons := slices.DeleteFunc(slices.Clone(findings), func(f *finding) bool { return !f.Blocks(v) })
	if len(reasons) < 2 || reasons[0].Code() != manifest.CodeLoaderMissing || v.OS == "windows" {
		return
	}
	loader, next := reasons[0], slices.MinFunc(reasons[1:], func(a, b *finding) int { return cmp.Compare(a.Rank(), b.Rank()) })
	if len(loader.advice) > 0 && len(next.advice) > 0 {
		loader.advice[0].And(&next.advice[0])
	}
}
