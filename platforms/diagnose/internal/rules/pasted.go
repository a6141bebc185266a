package rules

import (
	"cmp"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// PastedMessages finds what the drivers printed among the lines of a paste. It is not known which driver did.
func PastedMessages(v *facts.View) []*problem.Problem {
	output := v.Loader.Outcome.Output
	if !v.Pasted() || output == "" {
		return nil
	}
	p := &problem.Problem{Impact: problem.Suspect, Name: drivertable.MissingLibrary(output), Fault: drivertable.FaultIn(output)}
	switch {
	case p.Fault != nil:
		p.Kind, p.Name, p.Log = problem.PastedFault, cmp.Or(families.Of(p.Fault.Family).Name, "A driver"), []string{p.Fault.LineIn(output)}
		p.Try(remedy.KnownFix{Fault: p.Fault})
		if v.Loader.Outcome.Broken() {
			p.WithImpact(problem.StopsAll)
		}
	case p.Name == "":
		return nil
	case platforms.FamilyOf("", p.Name) != "":
		p.Kind = problem.PastedDangling
		p.Try(remedy.FindDriverLibrary)
	default:
		p.Kind = problem.PastedMissing
		p.Try(remedy.InstallLibrary{Name: p.Name})
	}
	return nonNil(p.Cite("output", output))
}
