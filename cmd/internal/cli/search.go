package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/resolver"
)

func (in *invocation) searchCommand() *cobra.Command {
	var onlyRunning bool
	cmd := &cobra.Command{
		Use:   "search [WORD...]",
		Short: "List an index's plugins, with whether each runs here",
		Long: `List the plugins that have all the words in their name, summary or licence, with the version that would be
installed here, or the reason why none would. Without --index it searches the indexes that the prefix remembers.`,
		Example: `  clresolve search --index https://example.org/plugins
  clresolve search denoise --runs
  clresolve search --index ./plugins --machine mac-m1`,
		Args: noURL,
	}
	cmd.Flags().BoolVar(&onlyRunning, "runs", false, "list only the plugins that would run")
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, words []string, options installer.Options) error {
		matches, result, err := prefix.Search(ctx, words, options)
		in.reportTarget(result)
		if in.progress.stop(); err != nil {
			return err
		}
		in.report.SetDevices(result.Machine)
		for _, match := range matches {
			if !onlyRunning || match.Brief.Runs() {
				in.report.Plugins = append(in.report.Plugins, searchRow(match))
			}
		}
		in.searchTable(len(matches))
		in.report.Add(result.Findings...)
		in.out.Findings(result.Findings)
		return nil
	}), prefixFlags, sourceFlags, []string{"host", "pre"}, quickFlags, probeFlags, machineFlags)
}

func searchRow(match installer.Match) report.Plugin {
	row, m := report.InBrief(match.Brief), match.Manifest
	row.Latest, row.Summary, row.License, row.Homepage = m.Version.String(), m.Summary, m.License, m.Homepage
	return row
}

func (in *invocation) searchTable(matched int) {
	rows := in.report.Plugins
	switch {
	case matched == 0:
		in.out.Line("No plugin matches.")
		return
	case len(rows) == 0:
		in.out.Line("%s matched, and none would run. Leave out --runs to see why.", text.Count(matched, "plugin"))
		return
	}
	table := [][]string{{"NAME", "VERSION", "STATUS", "LICENSE", "SUMMARY"}}
	for _, row := range rows {
		table = append(table, []string{row.Name, orDash(row.Version), string(row.Status), cmp.Or(row.License, "-"), row.Summary})
	}
	in.out.HeadedTable("", table)
	in.out.Gap()
	for _, row := range rows {
		switch {
		case row.Reason != "":
			in.out.Line("%s: %s", row.Name, row.Reason)
		case orDash(row.Version) != row.Latest:
			in.out.Line("%s: the latest is %s, and `clresolve check %[1]s` says why that is passed over", row.Name, row.Latest)
		}
	}
	in.sayIfKernelsUnbuilt(rows)
}

func (in *invocation) sayIfKernelsUnbuilt(plugins []report.Plugin) {
	if slices.ContainsFunc(plugins, func(p report.Plugin) bool { return p.Kernels == resolver.KernelsUnbuilt }) {
		in.out.Line("Kernels were not built, so only the stated needs were compared.")
	}
}
