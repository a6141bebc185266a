package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// allowDegraded ends a value of --require for which a build without OpenCL will do.
const allowDegraded = ":degraded"

// Require returns an error if a plugin is left out on any machine that the patterns name. Each machine has a row of briefs.
func Require(patterns, machines []string, rows [][]Brief) error {
	var failures, doubts []manifest.Finding
	for _, argument := range patterns {
		pattern, degradedWillDo := strings.CutSuffix(strings.TrimSpace(argument), allowDegraded)
		fits := func(machine string) bool {
			matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(machine))
			return matches || pattern == machine || pattern == "*"
		}
		if !slices.ContainsFunc(machines, fits) {
			near := wordlist.Nearest(pattern, machines)
			if len(near) == 0 {
				near = machines
			}
			return manifest.Errorf(manifest.CodeUsage, "--require: no machine in the table is named %s", pattern).WithFix("name " + wordlist.Join(near, "or"))
		}
		for i, machine := range machines {
			for _, plugin := range rows[i] {
				switch {
				case !fits(machine):
				case plugin.Status == resolver.Unknown:
					doubts = append(doubts, leftOutFinding(machine, plugin))
				case plugin.Status == resolver.Failed, plugin.Status == resolver.Degraded && !degradedWillDo:
					failures = append(failures, leftOutFinding(machine, plugin))
				}
			}
		}
	}
	if failures == nil && doubts == nil {
		return nil
	}
	// The first finding sets the exit code, and a certain failure outweighs a doubt.
	return &manifest.Error{Findings: append(failures, doubts...)}
}

func leftOutFinding(machine string, plugin Brief) manifest.Finding {
	f := manifest.Finding{Code: manifest.CodeNeedUnmet, Severity: manifest.SeverityError, Plugin: plugin.Name}
	verdict := "does not run"
	switch plugin.Status {
	case resolver.Unknown:
		f.Code, verdict = manifest.CodeNeedUnknown, "may or may not run"
	case resolver.Degraded:
		verdict = "runs only without OpenCL"
		f.Fixes = []manifest.Fix{{Summary: "if that is enough there, write --require " + machine + allowDegraded, Confidence: manifest.Documented}}
	}
	f.Summary = fmt.Sprintf("%s %s on %s, which is required: %s.", cmp.Or(plugin.Name, "OpenCL, as asked for,"), verdict, machine, strings.TrimSuffix(plugin.Reason, "."))
	return f
}
