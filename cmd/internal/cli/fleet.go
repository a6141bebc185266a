package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/resolver"
)

// checkFleet writes a table for each plugin. It succeeds even if some machines cannot run the plugin.
func (in *invocation) checkFleet(ctx context.Context, question installer.Question) error {
	fleet, err := in.takeMachines()
	if err != nil {
		return err
	}
	if len(fleet) == 0 {
		fleet = machinefile.Fleet()
	}
	options, err := in.options()
	if err != nil {
		return err
	}
	prefix, err := installer.OpenToRead(in.flags.prefix)
	if err != nil {
		return err
	}
	rows, err := prefix.Survey(ctx, question, machinesOf(fleet), options)
	if err != nil {
		return err
	}
	for i, verdicts := range rows {
		row := report.FleetRow{Machine: fleet[i].Name, Label: fleet[i].Machine.Label, Source: fleet[i].Machine.Source}
		for _, verdict := range verdicts {
			row.Plugins = append(row.Plugins, fleetCell(verdict))
		}
		in.report.Fleet = append(in.report.Fleet, row)
	}
	in.progress.stop()
	for column := range rows[0] {
		in.fleetTable(column)
	}
	if slices.ContainsFunc(fleet, func(n machinefile.Named) bool { return n.Machine.Source == platforms.SourceModel }) {
		in.out.Line("The built-in profiles are modelled from published facts, not measured.")
	}
	var cells []report.Plugin
	for _, row := range in.report.Fleet {
		cells = append(cells, row.Plugins...)
	}
	in.sayIfKernelsUnbuilt(cells)
	in.out.Line("Give one machine's name or file to --machine for the whole story, and the fix.")
	return nil
}

func fleetCell(verdict installer.Verdict) report.Plugin {
	cell := report.Plugin{Name: verdict.Plugin, Status: resolver.Failed, Candidates: []string{}}
	var plugins []resolver.Plugin
	var fallback string
	failure, refused := errors.AsType[*resolver.Failure](verdict.Failure)
	if refused {
		plugins = failure.Plugins
	} else if verdict.Plan != nil {
		plugins = verdict.Plan.Plugins
	}
	for _, plugin := range plugins {
		if plugin.Manifest.Name == verdict.Plugin {
			cell = report.Planned(plugin)
		}
		if plugin.Diagnosis != nil && !refused {
			cell.Reason = firstCause(*plugin.Diagnosis)
		}
		if plugin.Manifest.IsProfile() {
			cell.Reason = cmp.Or(cell.Reason, plugin.Reason)
		}
		if plugin.Status == resolver.Degraded {
			fallback = cmp.Or(fallback, plugin.Fallback)
		}
	}
	switch {
	case refused && len(failure.Refusals) > 0:
		refusal := failure.Refusals[0]
		cell.Status, cell.Reason = failure.Status, cmp.Or(firstCause(refusal.Report), refusal.Reason, refusal.Verdict)
		if refusal.Plugin != verdict.Plugin {
			cell.Reason = "for " + refusal.Plugin + ": " + cell.Reason
		}
	case verdict.Failure != nil:
		cell.Reason, _, _ = strings.Cut(verdict.Failure.Error(), "\n")
	default:
		cell.Status, cell.Reason = verdict.Plan.Status, cmp.Or(cell.Reason, fallback)
	}
	return cell
}

// firstCause returns the first thing that is wrong, or "".
func firstCause(diagnosis diagnose.Report) string {
	for _, cause := range diagnosis.Causes {
		if cause.Code != "" {
			return cause.Brief
		}
	}
	return ""
}

func (in *invocation) fleetTable(column int) {
	table := [][]string{{"MACHINE", "STATUS", "VERSION", "BUILD", "DEVICE, OR WHAT IS UNMET"}}
	ready := 0
	for _, row := range in.report.Fleet {
		cell := row.Plugins[column]
		if cell.Status == resolver.Ready {
			ready++
		}
		version := cell.Version
		if cell.Status == resolver.Failed || cell.Status == resolver.Unknown {
			version, cell.Artifact = nil, nil
		}
		table = append(table, []string{row.Machine, string(cell.Status), orDash(version), orDash(cell.Artifact), cmp.Or(cell.Reason, orDash(cell.Device))})
	}
	subject := cmp.Or(in.report.Fleet[0].Plugins[column].Name, "OpenCL, as asked for,")
	in.out.Line("%s is ready on %d of %s.", subject, ready, text.Count(len(in.report.Fleet), "machine"))
	in.out.Gap()
	in.out.HeadedTable("  ", table)
	in.out.Gap()
}

func orDash(value *string) string {
	if value == nil {
		return "-"
	}
	return *value
}
