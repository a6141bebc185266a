package rules

import (
	"cmp"

	"github.com/clresolve/clresolve/internal/buildlog"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// loaderFailures finds why the loader shows nothing at all: it is absent, or it crashes or hangs.
func loaderFailures(v *facts.View) (found []*problem.Problem) {
	for _, driver := range v.FatalDrivers(v.Needs) {
		found = append(found, cmp.Or(failingLibrary(v, driver), conflict(v, driver)).WithImpact(problem.StopsAll))
	}
	switch {
	case found != nil, v.Loader.Absent() && v.Needs.Loader.Bundled:
	case v.Loader.Absent():
		found = append(found, absentLoader(v).WithImpact(problem.StopsAll))
	case v.Pasted() && drivertable.FaultIn(v.Loader.Outcome.Output) != nil: // The message says more.
	case v.Loader.Outcome.Broken():
		found = append(found, failingLoader(v).WithImpact(problem.StopsAll))
	}
	return found
}

func absentLoader(v *facts.View) *problem.Problem {
	p, fix := &problem.Problem{Kind: problem.LoaderMissing}, remedy.Remedy(remedy.InstallLoader{})
	switch {
	case v.Loader.Outcome.State == platforms.StateUnloadable:
		p.Kind, p.Outcome, fix = problem.LoaderUnloadable, v.Loader.Outcome, remedy.InstallLoader{Update: true}
	case v.Loader.Own:
		p.Kind, p.Name = problem.OwnLoaderMissing, v.Loader.Path
		if !v.InConda() {
			fix = remedy.CheckLoaderPath
		}
	case v.OS == "windows":
		p.Kind = problem.LoaderMissingDLL
	case v.OS == "linux":
		p.Kind = problem.LoaderMissingSO
	}
	if !v.Loader.LentAPI.IsZero() {
		p.Try(remedy.Run{Effect: remedy.LendsLoader})
	}
	return p.Try(fix).Cite("loader", v.Loader.Path).CiteOutcome(v.Loader.Outcome)
}

func failingLoader(v *facts.View) *problem.Problem {
	p := &problem.Problem{Kind: problem.LoaderFails, Outcome: v.Loader.Outcome}
	if v.Pasted() {
		p.Kind, p.Log = problem.PastedCrash, buildlog.ErrorLines(p.Outcome.Output)
		return p.Try(remedy.CheckThere).CiteOutcome(p.Outcome)
	}
	if v.TriedLaunch(nil) {
		p.Try(remedy.Run{Effect: remedy.ShowsHealthy})
	}
	return p.Try(remedy.DropLayers{}, remedy.Guess{Remedy: remedy.InstallLoader{Update: true}}).Cite("loader", v.Loader.Path).CiteOutcome(p.Outcome)
}

// oldLoader finds a loader that lacks functions which the build calls.
func oldLoader(v *facts.View) []*problem.Problem {
	loader, level := v.Loader, v.Needs.Loader.Level
	p := &problem.Problem{Kind: problem.LoaderTooOld, Have: loader.API.String(), Want: level.Words(), Impact: problem.StopsAll}
	switch {
	case loader.Absent() || v.Needs.Loader.Bundled || level.IsZero(), loader.API.IsZero() && loader.Outcome.Broken():
		return nil
	case loader.API.IsZero():
		p.Kind = problem.LoaderAgeUnknown
		p.Try(remedy.MoreFacts{})
	case level.ContainsAPI(loader.API):
		return nil
	case v.OS == "darwin" && !loader.Own:
		p.Try(remedy.OlderBuild{}) // Apple's framework will stay at 1.2.
	default:
		if loader.Own && !loader.SystemAPI.IsZero() && level.ContainsAPI(loader.SystemAPI) {
			p.Kind, p.Name = problem.OwnLoaderTooOld, loader.SystemAPI.String()
		}
		p.Try(remedy.InstallLoader{Update: true}, remedy.OlderBuild{})
	}
	return nonNil(p.Cite("loader", loader.Path))
}
