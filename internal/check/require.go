package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/hostlist"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// allowDegraded ends a value of --require for which a build without OpenCL will do.
const allowDegraded = ":degraded"

// Require returns an error if a plugin is left out on any machine that the patterns name. Each group of like machines
// has a row of briefs.
func Require(patterns []string, groups [][]string, rows [][]Brief) error {
	var failures, doubts []manifest.Finding
	machines := slices.Concat(groups...)
	for _, argument := range patterns {
		pattern, degradedWillDo := strings.CutSuffix(strings.TrimSpace(argument), allowDegraded)
		fits := func(machine string) bool {
			matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(machine))
			return matches || pattern == machine || pattern == "*"
		}
		if !slices.ContainsFunc(machines, fits) {
			near := wordlist.Nearest(pattern, machines)
			if len(near) == 0 {
				for _, group := range groups {
					near = append(near, hostlist.Compress(group))
				}
			}
			return manifest.Errorf(manifest.CodeUsage, "--require: no machine in the table is named %s", pattern).WithFix("name " + wordlist.Join(near, "or"))
		}
		for i, group := range groups {
			machine := hostlist.Compress(slices.DeleteFunc(slices.Clone(group), func(name string) bool { return !fits(name) }))
			suggested := machine
			if len(group) > 1 {
				suggested = pattern // --require takes no list of nodes.
			}
			for _, plugin := range rows[i] {
				switch {
				case machine == "":
				case plugin.Status == resolver.Unknown:
					doubts = append(doubts, leftOutFinding(machine, suggested, plugin))
				case plugin.Status == resolver.Failed, plugin.Status == resolver.Degraded && !degradedWillDo:
					failures = append(failures, leftOutFinding(machine, suggested, plugin))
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

func leftOutFinding(machine, pattern string, plugin Brief) manifest.Finding {
	f := manifest.Finding{Code: manifest.CodeNeedUnmet, Severity: manifest.SeverityError, Plugin: plugin.Name}
	verdict := "does not run"
	switch plugin.Status {
	case resolver.Unknown:
		f.Code, verdict = manifest.CodeNeedUnknown, "may or may not run"
	case resolver.Degraded:
		verdict = "runs only without OpenCL"
		f.Fixes = []manifest.Fix{{Summary: "if that is enough there, write --require " + pattern + allowDegraded, Confidence: manifest.Documented}}
	}
	f.Summary = fmt.Sprintf("%s %s on %s, which is required: %s.", cmp.Or(plugin.Name, "OpenCL, as asked for,"), verdict, machine, strings.TrimSuffix(plugin.Reason, "."))
	return f
}
