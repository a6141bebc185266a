// Package paste reads a traceback, a crash dump or a log for what it shows of OpenCL. It never makes a device of it.
package paste

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

const (
	maxClues = 4
	// maxLine is how much of a line is read.
	maxLine = 600
)

// clue is a symptom, and the line that has it.
type clue struct {
	symptom
	line string
}

// Evidence is what a text shows.
type Evidence struct {
	// Findings is nil if it shows nothing. The first is an error, and ends its fixes with the one command to ask for.
	Findings []manifest.Finding
	// OfProgram is whether some of it must be a program's, and cannot be clinfo's.
	OfProgram bool
}

// Read returns what the lines show. listed names the devices that clinfo lists in the same text.
func Read(text []string, listed ...string) Evidence {
	lines := make([]string, len(text))
	for i, line := range text {
		lines[i] = strings.TrimSpace(strings.ToValidUTF8(line[:min(len(line), maxLine)], ""))
	}
	var clues []clue
	crash, blamed := crashIn(lines)
	if blamed {
		clues = append(clues, *crash)
	}
	for _, line := range lines {
		found := symptomOf(line)
		if found != nil && len(clues) < maxClues && !slices.ContainsFunc(clues, func(c clue) bool { return c.code == found.code }) {
			clues = append(clues, *found)
		}
	}
	findings := driverMessages(lines)
	if clues == nil && findings == nil && crash != nil {
		clues = append(clues, *crash)
	}
	env, ofLoader := environmentIn(lines), len(findings) > 0 || len(clues) > 0 && clues[0].ofLoader
	for i, c := range clues {
		summary := c.shows
		if i == 0 && c.ofLoader && env.isConda {
			loader := "whose loader may not see the system's drivers"
			if c.code == manifest.CodeLoaderMissing || c.code == manifest.CodeLoaderTooOld || env.onWindows() {
				loader = "which may have a loader of its own"
			}
			summary += " It ran in the conda environment " + env.dir + ", " + loader + "."
		}
		if i == 0 && len(listed) > 0 {
			summary += " clinfo does list " + wordlist.Join(listed, "and") + "."
			c.code, c.cannot = cmp.Or(besideDevices[c.code].code, c.code), cmp.Or(besideDevices[c.code].cannot, c.cannot)
		}
		findings = append(findings, manifest.Finding{
			Code: c.code, Severity: manifest.SeverityError, Summary: summary + " The text cannot show " + c.cannot + ".", Evidence: []string{c.line},
		})
	}
	if findings != nil {
		findings[0].Fixes = append(findings[0].Fixes, askFor(env, ofLoader))
	}
	return Evidence{findings, findings != nil && (blamed || env.dir != "" || slices.ContainsFunc(lines, ofProgram().MatchString))}
}

// askFor returns the command whose output says the rest.
func askFor(env environment, ofLoader bool) manifest.Fix {
	fix := manifest.Fix{
		Kind: manifest.FixInvestigate, Confidence: manifest.Documented, Summary: "on that computer, run this with the command that failed, and send report.md",
		Commands: []manifest.Command{manifest.Own("trace", "--bug-report", "report.md", "--", "COMMAND")},
	}
	if !ofLoader {
		return fix
	}
	words := []string{"--bug-report", "report.md"}
	fix.Summary = "on that computer, run this, and send report.md"
	if argument := env.argument(); argument != "" {
		words = append([]string{"--app", argument}, words...)
	} else if env.dir != "" {
		fix.Summary = "on that computer, activate the environment, run this, and send report.md"
	}
	fix.Commands[0] = manifest.Own("check", words...)
	return fix
}

var driverOrOpenCL = lazy(`(?i)opencl|\bNVML\b|clinfo`)

// driverMessages returns the faults that the driver table knows by a driver's own words.
func driverMessages(lines []string) []manifest.Finding {
	if !slices.ContainsFunc(lines, driverOrOpenCL().MatchString) {
		return nil
	}
	// Any library of a program may be missing or too old, and that says nothing of a driver.
	printed := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		library, _, isMissing := strings.Cut(line, ": cannot open shared object")
		return strings.Contains(line, "ImportError") || strings.Contains(line, "OSError") || strings.Contains(line, "Library not loaded") ||
			isMissing && platforms.FamilyOf("", library[strings.LastIndexByte(library, ' ')+1:]) == ""
	})
	return diagnose.Messages(strings.Join(printed, "\n"))
}
