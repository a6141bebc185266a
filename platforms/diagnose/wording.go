package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// buildReport turns a ranking into sentences.
func buildReport(v *facts.View, r ranking) Report {
	report := Report{Fixes: describeAdvice(r.advice)}
	for _, p := range r.causes {
		s := describeProblem(v, p)
		cause := Cause{Subject: s.subject, Text: s.text(), Code: p.Code(), Brief: join(s.shortSubject, s.says), Log: strings.Join(p.Log, "\n")}
		if u := p.Explains; u != nil {
			if cause.Subject = u.Title; p.Unit != u {
				cause.Text, cause.Brief = s.summary(), join(u.Name, join(s.subject, s.says))
			}
			if len(u.Devices) > 0 {
				cause.Device = u.Devices[0].ID
			}
		}
		report.Causes = append(report.Causes, cause)
	}
	for _, f := range r.findings {
		worded := manifest.Finding{
			Code: f.Code(), Severity: f.severity, Summary: describeProblem(v, f.Problem).summary(), Fixes: describeAdvice(f.advice),
			Device: f.Device, ICD: f.Entry.Source,
		}
		// The log comes first, as text output shows only the first few lines of evidence.
		for _, line := range f.Log {
			worded.Evidence = append(worded.Evidence, "log: "+line)
		}
		for _, e := range f.Evidence {
			if e.Value != strings.Join(f.Log, "\n") {
				worded.Evidence = append(worded.Evidence, e.Label+": "+e.Value)
			}
		}
		report.Findings = append(report.Findings, worded)
	}
	return report
}

// sentences is a problem's kind with its placeholders filled in.
type sentences struct{ subject, shortSubject, says, more string }

func (s sentences) text() string    { return strings.TrimSpace(s.says + ". " + s.more) }
func (s sentences) summary() string { return join(s.subject, s.text()) }

// join puts a colon after the subject unless the text continues it.
func join(subject, text string) string {
	if first, _ := utf8.DecodeRuneInString(text); !unicode.IsLower(first) {
		return subject + ": " + text
	}
	return subject + " " + text
}

func describeProblem(v *facts.View, p *problem.Problem) sentences {
	fill := func(template string) string { return fillIn(v, p, template) }
	s := sentences{subject: capitalize(fill(p.Kind.Subject)), says: fill(p.Kind.Says), more: fill(p.Kind.More)}
	if s.shortSubject = s.subject; p.Unit != nil && s.subject == p.Unit.Title {
		s.shortSubject = p.Unit.Name
	}
	if p.MayFallShort {
		s.more = strings.TrimSpace(s.more + " Even with its driver it may fall short of these needs.")
	}
	return s
}

// fillIn replaces each {placeholder} of a template. What it puts in is never searched for more.
func fillIn(v *facts.View, p *problem.Problem, template string) string {
	var text strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{")
		text.WriteString(before)
		if !found {
			return text.String()
		}
		var name string
		name, template, _ = strings.Cut(rest, "}")
		text.WriteString(placeholders[name](v, p))
	}
}

// placeholders are the words that a kind's templates may use.
var placeholders = map[string]func(*facts.View, *problem.Problem) string{
	"card":       func(_ *facts.View, p *problem.Problem) string { return p.Unit.Title },
	"other card": func(_ *facts.View, p *problem.Problem) string { return p.Other.Name },
	"driver":     func(v *facts.View, p *problem.Problem) string { return v.DriverName(p.Driver) },
	"Driver":     func(v *facts.View, p *problem.Problem) string { return capitalize(v.DriverName(p.Driver)) },
	"Family": func(_ *facts.View, p *problem.Problem) string {
		return cmp.Or(families.Of(p.Driver.Family).Name, "Its driver")
	},
	"driver in full": driverInFull,
	"drivers":        driverNames,
	"entry":          entryName,
	"loader":         loaderName,
	"outcome":        func(_ *facts.View, p *problem.Problem) string { return describeOutcome(p.Outcome) },
	"part":           func(_ *facts.View, p *problem.Problem) string { return describePart(p.Outcome) },
	"fault":          func(_ *facts.View, p *problem.Problem) string { return p.Fault.Problem },
	"denied":         func(_ *facts.View, p *problem.Problem) string { return facts.Denied(p.Withheld, "or") },
	"shortfalls":     listShortfalls,
	"name":           func(_ *facts.View, p *problem.Problem) string { return p.Name },
	"names":          func(_ *facts.View, p *problem.Problem) string { return wordlist.Join(p.Names, "and") },
	"any name":       func(_ *facts.View, p *problem.Problem) string { return wordlist.Join(p.Names, "or") },
	"have":           func(_ *facts.View, p *problem.Problem) string { return p.Have },
	"want":           func(_ *facts.View, p *problem.Problem) string { return p.Want },
}

// driverInFull adds the folder where another driver has the same name.
func driverInFull(v *facts.View, p *problem.Problem) string {
	name := v.DriverName(p.Driver)
	if slices.ContainsFunc(v.Drivers, func(other platforms.Driver) bool {
		return other.Library != p.Driver.Library && v.DriverName(&other) == name
	}) {
		return name + " in " + facts.Folder(p.Driver.Library)
	}
	return name
}

func driverNames(v *facts.View, p *problem.Problem) string {
	var names []string
	for _, driver := range p.Drivers {
		names = append(names, v.DriverName(driver))
	}
	return wordlist.Join(names, "and")
}

func entryName(_ *facts.View, p *problem.Problem) string {
	switch e := p.Entry; e.Route {
	case platforms.RouteVariable:
		return e.Source
	case platforms.RouteFile, platforms.RoutePrefix:
		return "the ICD file " + e.Source
	default:
		return "the registry entry for " + cmp.Or(facts.Base(e.Name), e.Source)
	}
}

func loaderName(v *facts.View, _ *problem.Problem) string {
	if v.Loader.Own {
		return "the application's own OpenCL loader"
	}
	return "the OpenCL loader"
}

func listShortfalls(_ *facts.View, p *problem.Problem) string {
	var texts []string
	for _, s := range p.Shortfalls {
		texts = append(texts, s.Text)
	}
	return wordlist.Join(texts, "and")
}

// describeOutcome continues a subject: "crashes in clGetDeviceIDs (SIGSEGV)".
func describeOutcome(o platforms.Outcome) string {
	text, detail := "fails", strings.TrimRight(strings.Join(strings.Fields(o.Detail), " "), ".")
	switch o.State {
	case platforms.StateCrashed:
		if text = "crashes"; strings.HasPrefix(detail, "exit status") {
			text = "ends the program"
		}
	case platforms.StateHung:
		text = "hangs"
	case platforms.StateUnloadable, platforms.StateMissing:
		switch {
		case o.Needs != "":
			return "does not load: it needs " + describePart(o)
		case detail != "":
			return "does not load: " + detail
		}
		return "does not load"
	}
	switch o.Call {
	case "":
	case "dlopen", "LoadLibrary":
		text += " as it is loaded"
	default:
		text += " in " + o.Call
	}
	if strings.Contains(detail, "(") {
		return text + ": " + detail
	}
	if detail != "" {
		text += " (" + detail + ")"
	}
	return text
}

// describePart names the library that an attempt lacked, and says what became of it.
func describePart(o platforms.Outcome) string {
	switch {
	case o.Refusal != "":
		return o.Needs + ", which does not load (" + o.Refusal + ")"
	case o.FoundAt != "":
		return o.Needs + ", which lies off the library path in " + facts.Folder(o.FoundAt)
	}
	return o.Needs + ", which was not found"
}

// capitalize starts a sentence. Subjects that are file names keep their case.
func capitalize(text string) string {
	if rest, found := strings.CutPrefix(text, "the "); found {
		return "The " + rest
	}
	return text
}

// describeAdvice makes each piece of advice a sentence that says if it is unconfirmed, and drops repeats.
func describeAdvice(advice []remedy.Advice) (fixes []manifest.Fix) {
	for _, a := range advice {
		fix := a.Fix
		if fix.Summary += "."; fix.Confidence == manifest.Unconfirmed && !a.DoubtStated {
			fix.Summary += " This advice is unconfirmed."
		}
		fix.Summary = strings.Join(append([]string{fix.Summary}, a.Cautions...), " ")
		if !slices.ContainsFunc(fixes, func(f manifest.Fix) bool {
			return f.Summary == fix.Summary && slices.Equal(f.Commands, fix.Commands) && maps.Equal(f.Env, fix.Env)
		}) {
			fixes = append(fixes, fix)
		}
	}
	return fixes
}
