package cli

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// allowDegraded ends a value of --require for which a build without OpenCL will do.
const allowDegraded = ":degraded"

// requireMachines fails a fleet's report if a plugin is left out on any machine that the patterns name.
func (in *invocation) requireMachines(patterns []string) error {
	var names []string
	for _, row := range in.report.Fleet {
		names = append(names, row.Machine)
	}
	var leftOut []manifest.Finding
	for _, argument := range patterns {
		pattern, degradedWillDo := strings.CutSuffix(strings.TrimSpace(argument), allowDegraded)
		rows := slices.DeleteFunc(slices.Clone(in.report.Fleet), func(row report.FleetRow) bool {
			matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(row.Machine))
			return !matches && pattern != row.Machine && pattern != "*"
		})
		if len(rows) == 0 {
			near := wordlist.Nearest(pattern, names)
			if len(near) == 0 {
				near = names
			}
			return usagef("--require: no machine in the table is named %s", pattern).WithFix("name " + wordlist.Join(near, "or"))
		}
		for _, row := range rows {
			for _, plugin := range row.Plugins {
				if !runs(plugin.Status) || plugin.Status == resolver.Degraded && !degradedWillDo {
					leftOut = append(leftOut, leftOutFinding(row.Machine, plugin))
				}
			}
		}
	}
	if leftOut == nil {
		return nil
	}
	// The first finding sets the exit code, and a certain failure outweighs a doubt.
	slices.SortStableFunc(leftOut, func(a, b manifest.Finding) int {
		return cmp.Compare(report.ExitCodeOf(a.Code), report.ExitCodeOf(b.Code))
	})
	return &manifest.Error{Findings: leftOut}
}

func leftOutFinding(machine string, plugin report.Plugin) manifest.Finding {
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
