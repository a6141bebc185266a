package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
)

// reportInstalled reports the target, and lists its live packages as the last install found them.
func (in *invocation) reportInstalled(result *installer.Result) {
	if in.reportTarget(result); result.State != nil {
		in.report.SetPlugins(result.State.Plugins(), result.State)
	}
}

// showChange reports a call that did not resolve. headline is written if it succeeded.
func (in *invocation) showChange(result *installer.Result, err error, headline func()) error {
	in.progress.stop()
	in.report.Changed = &result.Changed
	in.reportInstalled(result)
	in.report.Add(result.Findings...)
	if err == nil {
		headline()
		in.out.Findings(result.Findings)
	}
	return err
}

func (in *invocation) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show what clresolve has installed",
		Long:    "Show what is installed, with each plugin's status and device as the last install found them.\nIt notices files that have gone, and loads drivers only to see whether a plugin still needs run.",
		Example: "  clresolve list --prefix app/plugins",
		Args:    atMost(0),
	}
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, _ []string, options installer.Options) error {
		result, err := prefix.List(ctx, options)
		if in.reportInstalled(result); err != nil {
			return err
		}
		state := result.State
		in.report.Add(result.Findings...)
		defer in.out.Findings(result.Findings)
		if len(state.Packages) == 0 {
			in.out.Line("Nothing is installed in %s.", result.Prefix)
			return nil
		}
		table := [][]string{{"NAME", "VERSION", "BUILD", "STATUS", "DEVICE"}}
		for _, plugin := range in.report.Plugins {
			row := []string{plugin.Name, orDash(plugin.Version), orDash(plugin.Artifact), string(plugin.Status), orDash(plugin.Device)}
			if !plugin.Wanted {
				row = append(row, "(needed by another)")
			}
			table = append(table, row)
		}
		in.out.HeadedTable("", table)
		in.out.Gap()
		in.out.Line("Prefix %s, generation %d, device %s.", result.Prefix, state.Generation, in.report.Choice)
		return nil
	}), prefixFlags)
}

func (in *invocation) verifyCommand() *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Find installed files that have changed or gone",
		Example: `  clresolve verify
  clresolve verify --repair`,
		Args: atMost(0),
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "put them back, from the cache or their source")
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, _ []string, options installer.Options) error {
		result, err := prefix.Verify(ctx, repair, options)
		return in.showChange(result, err, func() {
			if len(result.State.Packages) == 0 {
				in.out.Line("Nothing is installed in %s.", result.Prefix)
				return
			}
			outcome := "as installed"
			if result.Changed {
				outcome = "as installed again, after repairs"
			}
			in.out.Marked(text.Good, "Checked %s: every file is %s.", text.Count(len(result.State.Packages), "package"), outcome)
		})
	}), prefixFlags, sourceFlags, waitFlags)
}

func (in *invocation) removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "remove NAME...",
		Short:             "Remove plugins, and what only they needed",
		Long:              "Remove plugins, and what only they needed. Their files stay until gc, so that rollback can bring them back.",
		Example:           "  clresolve remove denoise3d",
		Args:              cobra.MatchAll(someArguments, noURL),
		ValidArgsFunction: in.completeInstalled,
	}
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, args []string, options installer.Options) error {
		result, err := prefix.Remove(ctx, args, options)
		return in.showChange(result, err, func() {
			for _, pkg := range result.Removed {
				in.out.Marked(text.Good, "Removed %s.", text.Title(pkg.Manifest))
			}
		})
	}), prefixFlags, waitFlags)
}

func (in *invocation) rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rollback",
		Short:   "Go back to the set of plugins before the last change",
		Example: "  clresolve rollback",
		Args:    atMost(0),
	}
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, _ []string, options installer.Options) error {
		result, err := prefix.Rollback(ctx, options)
		return in.showChange(result, err, func() {
			in.out.Marked(text.Good, "Went back to generation %d.", result.State.Generation)
			for _, pkg := range result.Removed {
				in.out.Line("  - %s", text.Title(pkg.Manifest))
			}
			for _, pkg := range result.Added {
				in.out.Line("  + %s", text.Title(pkg.Manifest))
			}
		})
	}), prefixFlags, waitFlags)
}

func (in *invocation) gcCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gc",
		Short:   "Free the space that earlier sets of plugins and old downloads hold",
		Long:    "Free the space that earlier sets of plugins and old downloads hold. There is then nothing to roll back to.",
		Example: "  clresolve gc",
		Args:    atMost(0),
	}
	cmd.Flags().BoolVar(&in.flags.options.Force, "force", false, "also delete what other users' or other computers' programs might still use")
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, _ []string, options installer.Options) error {
		result, err := prefix.GC(ctx, options)
		return in.showChange(result, err, func() {
			if !result.Changed {
				in.out.Line("There is nothing to free.")
				return
			}
			in.out.Marked(text.Good, "Freed %s; deleted %s.", result.Freed, text.Count(len(result.Removed), "old package"))
		})
	}), prefixFlags, waitFlags)
}
