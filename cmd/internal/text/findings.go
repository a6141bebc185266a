package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// evidenceShown is how many lines of evidence a finding gets without Verbose.
const evidenceShown = 6

// Findings writes those of the findings that are not notes and have not been told yet.
func (p *Printer) Findings(findings []manifest.Finding) {
	for _, f := range findings {
		said := slices.ContainsFunc(p.told, func(other manifest.Finding) bool { return report.Same(f, other) })
		if said || f.Severity == manifest.SeverityNote && !p.Verbose {
			continue
		}
		p.Finding(f)
	}
}

// Finding writes a finding with its evidence and its best fix.
func (p *Printer) Finding(f manifest.Finding) {
	p.told = append(p.told, f)
	p.Gap()
	p.prose(p.paint(markOf(f).colour, markOf(f).sign)+" ", Escape(place(f)+f.Summary)+" "+p.paint("2", "["+string(f.Code)+"]"))
	var lines []string
	for _, evidence := range f.Evidence {
		if _, value, labelled := strings.Cut(evidence, ": "); labelled && !p.Verbose && strings.Contains(f.Summary, value) {
			continue // The summary has just said so.
		}
		lines = append(lines, strings.Split(strings.TrimSpace(evidence), "\n")...)
	}
	if !p.Verbose && len(lines) > evidenceShown {
		lines = append(lines[:evidenceShown-1], fmt.Sprintf("(--verbose shows %d more lines)", len(lines)-evidenceShown+1))
	}
	for _, line := range lines {
		p.Line("    %s", strings.TrimSuffix(line, "\r"))
	}
	p.Fixes(f.Fixes)
	p.Gap()
}

func markOf(f manifest.Finding) Mark {
	switch f.Severity {
	case manifest.SeverityError:
		return Bad
	case manifest.SeverityWarning:
		return Caution
	}
	return Aside
}

func place(f manifest.Finding) string {
	switch {
	case f.Line > 0:
		return fmt.Sprintf("%s:%d:%d: ", f.File, f.Line, f.Column)
	case f.File != "" && !strings.Contains(f.Summary, f.File):
		return f.File + ": "
	}
	return ""
}

// Fixes writes the best fix or, with Verbose, all. One that has been given already is not repeated.
func (p *Printer) Fixes(fixes []manifest.Fix) {
	// Nobody can know whether a newer release mends a crash, so the way back is shown with the way forward.
	if back := slices.IndexFunc(fixes, func(fix manifest.Fix) bool { return fix.Kind == manifest.FixRollBackDriver }); !p.Verbose {
		const most = 3
		if back >= most {
			back = 0
		}
		fixes = fixes[:min(max(0, back)+1, len(fixes))]
	}
	label := "Fix"
	for _, fix := range fixes {
		if key := fmt.Sprint(fix.Summary, fix.Commands); !slices.Contains(p.advised, key) {
			p.advised = append(p.advised, key)
			p.fix(label, fix)
			label = "Or"
		}
	}
}

var triedWords = map[manifest.TriedOn]string{
	"":                 " (tried here, and it works)",
	manifest.OnReplay:  " (tried here: the step that failed then passes)",
	manifest.OnProgram: " (tried here: it then computes)",
}

func (p *Printer) fix(label string, fix manifest.Fix) {
	summary := strings.TrimSuffix(fix.Summary, ".")
	if fix.Confidence == manifest.Verified { // An unconfirmed fix says so itself.
		summary += triedWords[fix.TriedOn]
	}
	if !strings.HasSuffix(summary, "?") {
		summary += "."
	}
	p.prose("  "+p.paint("1", label+":")+" ", Escape(summary))
	for _, command := range fix.Commands {
		p.Verbatim("      %s", command.OnPrefix(p.Prefix))
	}
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(fix.Env)) {
		switch value := fix.Env[name]; {
		case p.OS == "windows" || value == "":
			p.Verbatim("      %s", shell.For(p.OS).Set(name, value))
		default:
			assignments = append(assignments, name+"="+shell.Quote("linux", value))
		}
	}
	if assignments != nil {
		p.Verbatim("      export %s", strings.Join(assignments, " "))
	}
}

// Excerpt writes a finding about a file, with its line and a caret under the column.
func (p *Printer) Excerpt(f manifest.Finding, source string) {
	p.told = append(p.told, f)
	p.Gap()
	p.prose("", Escape(place(f))+p.paint(markOf(f).colour, string(f.Severity)+":")+" "+Escape(f.Summary))
	if lines := strings.Split(source, "\n"); f.Line > 0 && f.Line <= len(lines) {
		// A manifest may be one endless line of JSON. It is masked first, as half a URL would not be recognised.
		const reach = 80
		line := []rune(strings.ReplaceAll(redact.Mask(strings.TrimSuffix(lines[f.Line-1], "\r")), "\t", " "))
		column := min(max(f.Column-1, 0), len(line))
		before, after := Escape(string(line[max(0, column-reach):column])), string(line[column:min(len(line), column+reach)])
		p.Verbatim("%5d | %s%s", f.Line, before, after)
		p.write(fmt.Sprintf("      | %*s%s", len([]rune(before)), "", p.paint(markOf(f).colour, "^")))
	}
	for _, evidence := range f.Evidence {
		p.Line("    %s", evidence)
	}
	p.advised = nil
	p.Fixes(f.Fixes)
	p.Gap()
}

// Annotation writes a finding as a GitHub Actions workflow command.
func (p *Printer) Annotation(f manifest.Finding) {
	p.told = append(p.told, f)
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	property := strings.NewReplacer(":", "%3A", ",", "%2C").Replace
	level, where := strings.Replace(string(f.Severity), "note", "notice", 1), "file="+property(message(f.File))
	if f.Line > 0 {
		where += fmt.Sprintf(",line=%d,col=%d", f.Line, f.Column)
	}
	p.Verbatim("::%s %s,title=%s::%s", level, where, f.Code, message(f.Summary))
}
