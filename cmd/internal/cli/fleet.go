package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// checkFleet writes a table for each plugin. It fails only if one of the required machines cannot run a plugin.
func (in *invocation) checkFleet(ctx context.Context, question installer.Question, nodes, required []string) error {
	fleet, err := in.takeMachines(machinefile.LoadReports)
	if err != nil {
		return err
	}
	if nodes != nil || in.flags.printsNodes() || slices.ContainsFunc(fleet, func(n machinefile.Named) bool { return n.Node != nil }) {
		return in.checkCluster(ctx, question, fleet, nodes, required)
	}
	if len(fleet) == 0 {
		fleet = machinefile.Fleet()
	}
	prefix, options, err := in.open(installer.OpenToRead)
	if err != nil {
		return err
	}
	rows, err := prefix.Survey(ctx, question, machinesOf(fleet), options)
	if err != nil {
		return err
	}
	var names [][]string
	var cells []report.Plugin
	for i, briefs := range rows {
		row := report.FleetRow{Machine: fleet[i].Name, Label: fleet[i].Machine.Label, Source: fleet[i].Machine.Source}
		for _, brief := range briefs {
			row.Plugins = append(row.Plugins, report.InBrief(brief))
		}
		in.report.Fleet = append(in.report.Fleet, row)
		names, cells = append(names, []string{row.Machine}), append(cells, row.Plugins...)
	}
	in.progress.stop()
	for column := range rows[0] {
		in.fleetTable(column)
	}
	if slices.ContainsFunc(fleet, func(n machinefile.Named) bool { return n.Machine.Source == platforms.SourceModel }) {
		in.out.Line("The built-in machines are modelled from published facts, not measured.")
	}
	in.sayIfKernelsUnbuilt(cells)
	in.out.Line("Give one machine's name or file to --machine for the whole story, and the fix.")
	return check.Require(required, names, rows)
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
