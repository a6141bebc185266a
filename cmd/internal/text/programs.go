package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

var statusMarks = map[resolver.Status]Mark{
	resolver.Ready: Good, resolver.Degraded: Caution, resolver.NeedsRun: Caution, resolver.Unknown: Unsure, resolver.Failed: Bad,
}

// Software writes the verdict on one piece of software, what was looked at, and the cause and the fix.
func (p *Printer) Software(s resolver.Software) {
	m := s.Machine
	p.Gap()
	switch {
	case s.Status == resolver.Ready && s.Basis == resolver.Observed:
		p.Marked(Good, "%s %s %s.", s.Title(), observedVerb(s), devicesInWords(s, m))
	case s.Status == resolver.Ready:
		p.Marked(Likely, "%s %s %s.", s.Title(), predictedVerb(s), devicesInWords(s, m))
	case s.Status == resolver.Degraded && s.Findings[0].IsError():
		p.Marked(Bad, "%s", s.Findings[0].Summary)
	default:
		p.Marked(statusMarks[s.Status], "%s", s.Findings[0].Summary)
	}
	if looked := lookedAt(s, m); looked != "" {
		p.Line("  %s", looked)
	}
	if s.Profile.Software.Untried && s.Basis == resolver.Predicted {
		p.Line("  Its rules were read in its source, and have not been tried with the program itself.")
	}
	if s.Status == resolver.Ready {
		p.afterReady(s)
		return
	}
	p.markTold(s.Findings[:1])
	isSeen := s.Basis == resolver.Observed && s.Diagnosis == nil
	if (isSeen || s.Findings[0].Code == manifest.CodeSelectorStale) && !p.Verbose {
		for _, line := range s.Findings[0].Evidence {
			p.Line("    %s", line)
		}
	}
	for _, line := range s.Log {
		p.Verbatim("      %s", line)
	}
	if s.Diagnosis != nil {
		p.causes(*s.Diagnosis)
	}
	p.Gap()
	p.Fixes(s.Findings[0].Fixes)
	p.Gap()
}

// afterReady writes what qualifies a verdict that the software computes.
func (p *Printer) afterReady(s resolver.Software) {
	for _, f := range s.Findings {
		if f.Code == manifest.CodeFallbackChosen && f.Severity == manifest.SeverityNote && f.Plugin != "" {
			p.Line("  %s", f.Summary)
			p.markTold([]manifest.Finding{f})
		}
	}
	if choosing := s.Profile.Software.Choosing; choosing != "" && len(s.Machine.Devices) > 1 && (s.Proved != nil || s.Basis == resolver.Predicted) {
		p.Line("  To choose a device, %s.", choosing)
	}
	if s.Remembered {
		p.Line("  That was earlier, and nothing has changed since. --prove runs it again.")
	} else if s.Basis == resolver.Predicted {
		p.Instruct("  That is a prediction. To see what it really does", "clresolve trace -- COMMAND")
	}
}

func observedVerb(s resolver.Software) string {
	switch {
	case s.Proved != nil:
		return "passed its proof on"
	case s.Kernels == 1:
		return "computed: 1 kernel ran on"
	}
	return fmt.Sprintf("computed: %d kernels ran on", s.Kernels)
}

func predictedVerb(s resolver.Software) string {
	switch {
	case !s.Installed:
		return "would take"
	case s.Profile.Software.Takes == nil:
		return "should be offered"
	}
	return "should take"
}

func devicesInWords(s resolver.Software, m *platforms.Machine) string {
	var names []string
	for _, id := range s.Candidates {
		if d := m.Device(id); d != nil {
			id = deviceName(d) + " (" + id + ")"
		}
		names = append(names, id)
	}
	return joinCandidates(s, names)
}

// joinCandidates lists devices that are all used, or of which one is.
func joinCandidates(s resolver.Software, names []string) string {
	if s.Device != "" {
		return wordlist.Join(names, "and")
	}
	return wordlist.Join(names, "or")
}

func lookedAt(s resolver.Software, m *platforms.Machine) string {
	var parts []string
	if isTold := s.Status != resolver.Ready && s.Findings[0].Code == manifest.CodeNotFound; !s.Installed && !isTold && m.Source == platforms.SourceProbe {
		parts = append(parts, "It is not installed.")
	} else if s.Installed && s.Program != "" {
		parts = append(parts, "Program: "+s.Program+".")
	}
	if s.Loader != "" {
		parts = append(parts, "Loader: "+s.Loader+".")
	}
	return strings.Join(parts, " ")
}

// View says through which environment and loader the machine was judged.
func (p *Printer) View(m *platforms.Machine) {
	place, loader := "the system", "no loader"
	if m.App != nil {
		place = map[platforms.AppKind]string{
			platforms.AppConda: "the conda environment ", platforms.AppVenv: "the venv ", platforms.AppBundle: "the folder ",
		}[m.App.Kind] + m.App.Dir
	}
	if m.Loader.Own {
		loader = "its own loader " + m.Loader.Path
	} else if m.Loader.Path != "" {
		loader = "the loader " + m.Loader.Path
	}
	p.Gap()
	p.Line("Judged: %s, with %s.", place, loader)
	p.Gap()
}

// Choice recalls a stored choice of device, if there is one.
func (p *Printer) Choice(choice string, only bool) {
	switch {
	case choice == resolver.ChoiceNone:
		choice = "OpenCL is switched off"
	case choice == "" || choice == resolver.ChoiceAuto:
		return
	case only:
		choice += ", and no other device"
	}
	p.Gap()
	p.Line("Chosen with `clresolve use`: %s.", choice)
	p.Gap()
}

// LeaveToTable marks a verdict as told, since Users gives it in a table. A stale selector or a failed proof is still written out.
func (p *Printer) LeaveToTable(s resolver.Software) {
	if s.Status != resolver.Ready && !slices.Contains([]manifest.Code{manifest.CodeSelectorStale, manifest.CodeProofFailed}, s.Findings[0].Code) {
		p.markTold(s.Findings[:1])
	}
}

// Users writes a line for each installed user of OpenCL.
func (p *Printer) Users(users []resolver.Software) {
	if len(users) == 0 {
		return
	}
	var rows [][]string
	for _, s := range users {
		status := string(s.Status)
		if s.Proved != nil && *s.Proved {
			status = "proved"
		} else if s.Status == resolver.Ready {
			status = "likely"
		}
		rows = append(rows, []string{s.Title(), status, cmp.Or(s.Reason, joinCandidates(s, s.Candidates))})
	}
	p.Gap()
	p.Line("Installed there and using OpenCL (`clresolve check NAME` or `clresolve trace` tries one):")
	p.Table("  ", rows)
	p.Gap()
}
