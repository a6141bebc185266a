package rules

import (
	"cmp"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
)

// withLoss corrects what was found from inside a process by what is known from outside it. From inside, a hidden driver
// looks like a missing one, and a withheld device file like a fault of the kernel's.
func withLoss(v *facts.View, found []*problem.Problem) []*problem.Problem {
	loss := v.Loss()
	if loss == nil {
		return found
	}
	lost := lostDevice(v, loss)
	concerns := func(p *problem.Problem) bool {
		switch {
		case p.Unit != nil && p.Unit.Card.Address != "" && p.Unit.Card.Address == loss.Device.Card:
			return true
		case p.Driver != nil:
			return p.Driver.Library == loss.Device.Driver
		}
		return p.Unit == nil && (p.Blocks(v) || p.Rank() == problem.RankSystemFolder || p.Entry.Source != "" && p.Entry.Name == loss.Hidden)
	}
	// A container has its own drivers and devices, and an account or a library leaves traces that the rules can read.
	trustsInside := v.Process.Contained && loss.Cause != platforms.DiffersInVariables || lost.Kind == problem.LostElsewhere
	isExplained := slices.ContainsFunc(found, func(p *problem.Problem) bool {
		switch {
		case !concerns(p):
			return false
		case loss.Variable != "":
			return p.Name == loss.Variable && (p.Kind == problem.CardMasked || p.Kind == problem.DriverMasked) // A scheduler may have meant it.
		case trustsInside:
			return v.Process.Contained || !slices.Contains([]manifest.Code{"", manifest.CodeDriverMissing, manifest.CodeDriverUnsuitable}, p.Code())
		}
		return p.Code() == manifest.CodeConfined && (lost.Kind == problem.LostToMounts || loss.Cause == platforms.DiffersInMemory)
	})
	if isExplained || v.Process.Contained && trustsInside {
		return found
	}
	for _, u := range v.GPUs {
		if u.Card.Address != "" && u.Card.Address == loss.Device.Card {
			lost.Unit, lost.Explains = u, u
		}
	}
	return append(slices.DeleteFunc(found, concerns), lost)
}

func lostDevice(v *facts.View, loss *platforms.Loss) *problem.Problem {
	p := &problem.Problem{Kind: problem.LostElsewhere, Name: cmp.Or(loss.Device.Board, loss.Device.Name), Impact: problem.Suspect}
	p.Cite("its driver", loss.Device.Driver)
	switch cause := loss.Cause; {
	case loss.Variable != "":
		p.Kind, p.Have = problem.LostToVariables, "lacks "+loss.Variable
		if value, isSet := v.Env[loss.Variable]; isSet {
			p.Have = "has " + loss.Variable + "=" + v.Quote(value)
		}
		return p.Try(remedy.RestoreVariable{Loss: loss})
	case cause == platforms.DiffersInVariables:
		p.Kind, p.Have = problem.LostToVariables, "has other variables"
		return p.Try(remedy.CompareVariables)
	case cause == platforms.DiffersInMemory:
		p.Withheld = []platforms.Withheld{{What: platforms.ResourceCode}}
	case cause != platforms.DiffersInMounts && cause != platforms.DiffersInDevices:
		p.Have = map[platforms.Difference]string{
			platforms.DiffersInLibraries: "The cause is the loader or the C++ runtime that it has loaded.",
			platforms.DiffersInAccount:   "The cause is its account, " + v.Process.Account + ".",
			"":                           "The cause was not found.",
		}[cause]
		if cause == platforms.DiffersInAccount {
			p.Try(remedy.OpenDriver{Library: loss.Device.Driver})
		}
		return p.Cite("its loader", v.Loader.Path)
	case loss.Hidden != "" && cause == platforms.DiffersInMounts:
		p.Kind, p.Have = problem.LostFromView, loss.Hidden
		return p.Try(remedy.Reveal{Path: loss.Hidden})
	default:
		p.Withheld = loss.Withheld
	}
	if p.Kind = problem.LostToConfinement; p.Withheld == nil {
		p.Kind = problem.LostToMounts
		return p.Try(remedy.Reveal{})
	}
	return citeSettings(p).Try(remedy.Allow{Withheld: p.Withheld, Service: v.Service()})
}
