package check

import (
	"slices"

	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// warnings returns what is worth knowing of software that computes on the devices of a pick.
func (j *prediction) warnings(pick selection.Pick) []manifest.Finding {
	found := slices.Concat(j.slowDevice(pick), j.losses(pick), j.unenforcedChoice(pick))
	if j.Launch == nil {
		found = append(found, j.machineFindings()...)
	}
	return manifest.AsWarnings(found)
}

// slowDevice tells of software that takes a CPU or a simulator while a GPU would do.
func (j *prediction) slowDevice(pick selection.Pick) []manifest.Finding {
	i := slices.IndexFunc(j.fit.Candidates, func(id string) bool { return isGPU(j.Machine.Device(id)) && !j.gaveUp(id) })
	slow := slices.DeleteFunc(slices.Clone(pick.Devices), isGPU)
	if i < 0 || len(slow) == 0 || pick.All && len(slow) < len(pick.Devices) || slow[0].Type() == "" || j.Launch != nil && j.Choice != "" {
		return nil
	}
	gpu, verb, what := j.Machine.Device(j.fit.Candidates[i]), "will take", "the CPU"
	if j.Seen != nil {
		verb = "took"
	} else if len(slow) < len(pick.Devices) {
		verb = "may take"
	}
	if slow[0].Type() != manifest.CPU || slow[0].Simulator() {
		what = deviceWords(slow[0])
	}
	remedies, because := j.selectFixes(gpu), ""
	if settings := slices.Concat(pick.By, pick.Off); settings != nil {
		because = ", because of " + settingWords(settings)
	}
	if pick.Off != nil {
		remedies = j.removalFixes(pick.Off)
	}
	return []manifest.Finding{j.finding(manifest.SeverityWarning, manifest.CodeFallbackChosen, remedies,
		"%s %s %s%s, though %s works.", j.title(), verb, what, because, deviceWords(gpu))}
}

func (j *prediction) losses(pick selection.Pick) (found []manifest.Finding) {
	for _, optional := range j.rules.Optional {
		if d := pick.Device(); d != nil && len(d.Meets(optional.OpenCL).Unmet) > 0 {
			found = append(found, j.finding(manifest.SeverityWarning, manifest.CodeNeedUnmet, nil, "With %s on %s, %s.", j.Profile.Name, d.ID, optional.Loss))
		}
	}
	return found
}

// unenforcedChoice tells of a stored choice that the software will not follow.
func (j *prediction) unenforcedChoice(pick selection.Pick) []manifest.Finding {
	switch d := pick.Device(); {
	case j.Choice == "" || d != nil && d.ID == j.Choice:
		return nil
	case j.Launch != nil:
		return j.launchWarnings()
	}
	choice := j.Choice
	if choice == resolver.ChoiceNone {
		choice = "no OpenCL"
	}
	return []manifest.Finding{j.finding(manifest.SeverityWarning, manifest.CodeChoiceUnenforced, j.runFixes(nil),
		"You chose %s, which holds for %s only under `clresolve run`.", choice, j.Profile.Name)}
}

// caveats returns what qualifies any verdict on the software.
func (j *prediction) caveats(o *obstacle) (found []manifest.Finding) {
	switch run := j.Proof; {
	case run == nil || run.Passed():
	case run.Skipped != "":
		found = append(found, j.finding(manifest.SeverityWarning, manifest.CodeNeedUnknown, nil, "%s was not proved: %s.", j.title(), run.Skipped))
	case o.code != manifest.CodeProofFailed && run.Asked:
		f := j.finding(manifest.SeverityError, manifest.CodeProofFailed, nil, "%s failed its proof: %s.", j.title(), run.Failure)
		f.Evidence = run.LastLines
		found = append(found, f)
	}
	if j.Seen != nil {
		found = append(found, j.incidents(o)...)
	}
	if j.OtherVersion != "" {
		found = append(found, j.finding(manifest.SeverityWarning, manifest.CodeNotFound, nil,
			"%s %s is installed, but you asked about another version.", j.Profile.Name, j.OtherVersion))
	}
	if j.rules.Untried && j.Seen == nil {
		found = append(found, j.finding(manifest.SeverityNote, manifest.CodeNeedUnknown, nil,
			"The rules for %s were read in its source, and have not been tried with the program itself.", j.Profile.Name))
	}
	return found
}
