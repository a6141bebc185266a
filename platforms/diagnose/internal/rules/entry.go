package rules

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
)

var defects = map[platforms.Defect]*problem.Kind{
	platforms.DefectCR: problem.EntryCR, platforms.DefectBlank: problem.EntryBlank, platforms.DefectBOM: problem.EntryBOM,
	platforms.DefectExtraLines: problem.EntryExtraLines, platforms.DefectDisabled: problem.EntryDisabled,
	platforms.DefectUnreadable: problem.EntryUnreadable,
}

func badEntries(v *facts.View) (found []*problem.Problem) {
	for _, e := range v.Entries {
		if facts.ValidEntry(e) {
			continue
		}
		p := badEntry(v, e)
		// An entry that does lead to a library is judged through that library's devices.
		leadsNowhere := e.Library == "" && e.FoundAt == "" || e.Defect == platforms.DefectOtherBits
		if leadsNowhere && p.Harm != problem.Harmless && v.MightServe(facts.FamilyOfEntry(e)) {
			p.WithImpact(problem.Suspect)
		}
		found = append(found, p)
	}
	return found
}

// badEntry says what is wrong with an entry that is not valid.
func badEntry(v *facts.View, e platforms.Entry) *problem.Problem {
	p, fix := &problem.Problem{Entry: e, Name: e.Name}, remedy.Remedy(remedy.RepairEntry{Entry: e})
	switch {
	case e.Defect == platforms.DefectOtherBits:
		return otherBits(v, e)
	case e.Defect == platforms.DefectEmpty:
		p.Kind, fix = problem.EntryEmpty, remedy.RemoveEntry{Entry: e}
	case e.Defect == platforms.DefectUnreadable || e.Library != "":
		p.Kind = cmp.Or(defects[e.Defect], problem.EntryMalformed)
		p.Cite("error", e.Detail)
	case e.FoundAt != "":
		p.Kind, p.Have = problem.EntryOffPath, facts.Folder(e.FoundAt)
		p.Cite("found at", e.FoundAt).Cite("searched", e.Detail)
	default:
		p.Kind, fix = problem.EntryDangling, remedy.RemoveEntry{Entry: e}
		if facts.Base(e.Name) == e.Name { // A path is not searched for.
			p.Cite("searched", e.Detail)
		}
	}
	if driver := v.Driver(cmp.Or(e.Library, e.FoundAt)); driver != nil && v.ConflictingDriver(driver) != nil {
		fix = remedy.RemoveEntry{Entry: e, ConflictsWith: v.ConflictingDriver(driver)}
	}
	p.HarmlessIf(!e.Read && !v.Loader.Absent() && e.Route != platforms.RoutePrefix && e.Defect != platforms.DefectDisabled)
	return p.Try(fix).Cite("entry", e.Source).Cite("names", e.Name)
}

func otherBits(v *facts.View, e platforms.Entry) *problem.Problem {
	p := &problem.Problem{Kind: problem.EntryOtherBits, Entry: e, Harm: problem.HarmlessIfMet}
	// Most drivers register both a 32-bit and a 64-bit library, and then the unused one is harmless.
	p.HarmlessIf(slices.ContainsFunc(v.Entries, func(other platforms.Entry) bool {
		return facts.ValidEntry(other) && facts.FamilyOfEntry(other) == facts.FamilyOfEntry(e)
	}))
	return p.Try(remedy.RegisterBoth).Cite("entry", e.Source).Cite("names", e.Name)
}

func repeatedEntries(v *facts.View) (found []*problem.Problem) {
	for i := range v.Drivers {
		all, spare := v.RepeatedEntries(v.Drivers[i].Library)
		if len(spare) == 0 {
			continue
		}
		p := &problem.Problem{Kind: problem.EntryRepeated, Driver: &v.Drivers[i], Entry: spare[0], Have: strconv.Itoa(len(all))}
		for _, e := range all {
			p.Cite("entry", e.Source)
		}
		found = append(found, p.Try(remedy.RemoveRepeats{Kept: all[0], Spare: spare}))
	}
	return found
}
