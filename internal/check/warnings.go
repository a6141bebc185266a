package check

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// warnOfSlowDevice tells of software that takes a CPU or a simulator while a GPU would do.
func (j *judge) warnOfSlowDevice() {
	i := slices.IndexFunc(j.fit.Candidates, func(id string) bool { return isGPU(j.Machine.Device(id)) })
	slow := slices.DeleteFunc(slices.Clone(j.pick.Devices), isGPU)
	if i < 0 || len(slow) == 0 || j.pick.All && len(slow) < len(j.pick.Devices) || slow[0].Type() == "" || j.Launch != nil && j.Choice != "" {
		return
	}
	gpu, verb, what := j.Machine.Device(j.fit.Candidates[i]), "will", "the CPU"
	if len(slow) < len(j.pick.Devices) {
		verb = "may"
	}
	if slow[0].Type() != manifest.CPU || slow[0].Simulator() {
		what = deviceWords(slow[0])
	}
	remedies, because := j.selectFixes(gpu), ""
	if settings := slices.Concat(j.pick.By, j.pick.Off); settings != nil {
		because = ", because of " + settingWords(settings)
	}
	if j.pick.Off != nil {
		remedies = j.removalFixes(j.pick.Off)
	}
	j.tell(manifest.SeverityWarning, manifest.CodeFallbackChosen, remedies,
		"%s %s take %s%s, though %s works.", j.verdict.Title(), verb, what, because, deviceWords(gpu))
}

func (j *judge) warnOfLosses() {
	for _, optional := range j.rules.Optional {
		if d := j.pick.Device(); d != nil && len(d.Meets(optional.OpenCL).Unmet) > 0 {
			j.tell(manifest.SeverityWarning, manifest.CodeNeedUnmet, nil, "With %s on %s, %s.", j.Profile.Name, d.ID, optional.Loss)
		}
	}
}

// warnOfChoice tells of a stored choice that a plain start knows nothing of.
func (j *judge) warnOfChoice() {
	if j.Choice == "" || slices.Equal(j.verdict.Candidates, []string{j.Choice}) {
		return
	}
	choice := j.Choice
	if choice == resolver.ChoiceNone {
		choice = "no OpenCL"
	}
	if j.Launch != nil {
		j.add(false, j.Launch.Findings...)
		return
	}
	j.tell(manifest.SeverityWarning, manifest.CodeChoiceUnenforced, j.runFixes(nil),
		"You chose %s, which holds for %s only under `clresolve run`.", choice, j.Profile.Name)
}

// ImportWarning tells, before Python software is imported under c.Launch, that it will find no device that fits.
// Software that is of use without OpenCL gets none. The Machine is nil if OpenCL is switched off.
func ImportWarning(c Case) []manifest.Finding {
	if c.Profile.Software.Without != manifest.WithoutFails {
		return nil
	}
	if c.Machine == nil {
		c.Machine = &platforms.Machine{}
	}
	verdict := Judge(c)
	if verdict.Status == resolver.Ready || verdict.Status == resolver.Unknown {
		return nil
	}
	warning := verdict.Findings[0]
	warning.Severity = manifest.SeverityWarning
	if i := slices.IndexFunc(verdict.Findings[1:], func(f manifest.Finding) bool { return f.Severity == manifest.SeverityError }); i >= 0 {
		warning.Code, warning.Summary = verdict.Findings[i+1].Code, warning.Summary+" "+verdict.Findings[i+1].Summary
	}
	return []manifest.Finding{warning}
}
