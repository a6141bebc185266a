package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/resolver"
)

func (in *invocation) upgradeCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "upgrade [NAME...]",
		Short: "Move plugins to the newest versions that can run here",
		Example: `  clresolve upgrade --dry-run
  clresolve upgrade
  clresolve upgrade denoise3d`,
		Args:              noURL,
		ValidArgsFunction: in.completeInstalled,
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would change, and change nothing")
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, args []string, options installer.Options) error {
		if dryRun {
			return in.previewUpgrade(ctx, prefix, args, options)
		}
		result, err := prefix.Upgrade(ctx, args, options)
		if err == nil {
			in.showChanges("Changed:", result)
		}
		return in.showInstall(result, err)
	}), prefixFlags, sourceFlags, choiceFlags, quickFlags, probeFlags, machineFlags, waitFlags)
}

func (in *invocation) previewUpgrade(ctx context.Context, prefix *installer.Prefix, names []string, options installer.Options) error {
	result, err := prefix.PreviewUpgrade(ctx, names, options)
	in.report.Changed = new(false)
	in.reportTarget(result)
	if err == nil {
		in.showChanges("Would change:", result)
	}
	in.showPlan(result, err, func(plugin resolver.Plugin) string {
		if slices.ContainsFunc(result.Added, named(plugin.Manifest.Name)) {
			return "would be installed"
		}
		return "is installed already"
	})
	if err == nil && len(in.report.Changes) == 0 {
		in.out.Line("Nothing would change.")
	}
	return err
}

// showChanges reports each package that comes, goes, or gets another version or build.
func (in *invocation) showChanges(heading string, result *installer.Result) {
	in.progress.stop()
	in.report.SetChanges(result.Changes())
	if len(in.report.Changes) == 0 {
		return
	}
	in.out.Line("%s", heading)
	for _, change := range in.report.Changes {
		from, to := *cmp.Or(change.From, new("(none)")), *cmp.Or(change.To, new("(none)"))
		if from == to {
			from, to = from+" build "+orDash(change.FromArtifact), "build "+orDash(change.ToArtifact)
		}
		in.out.Line("  %s %s → %s", change.Name, from, to)
	}
	in.out.Gap()
}
