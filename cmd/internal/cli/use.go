package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/resolver"
)

func (in *invocation) useCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "use [DEVICE|gpu|cpu|auto|off]",
		Short: "Choose a device, or switch OpenCL off",
		Long: `Store the choice of device in the prefix. A DEVICE is an id that probe shows, or a piece of an id or a name.
gpu and cpu mean the best of that type on each machine. With off, or none, launched programs see no OpenCL platform,
and install prefers builds without OpenCL. With no argument it shows the choice.`,
		Example: `  clresolve use nvidia-01:00.0
  clresolve use gpu --only
  clresolve use off`,
		Args:              cobra.MatchAll(atMost(1), noURL),
		ValidArgsFunction: in.completeDevices,
	}
	cmd.Flags().BoolVar(&in.flags.options.Only, "only", false, "hide every other device from all programs")
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, args []string, options installer.Options) error {
		if len(args) == 0 {
			result, err := prefix.Target(ctx, options)
			if in.reportTarget(result); err == nil {
				in.out.Line("%s", in.report.Choice)
			}
			return err
		}
		result, err := prefix.Use(ctx, args[0], options)
		in.report.Changed = &result.Changed
		in.report.SetDevices(result.Machine)
		if in.reportTarget(result); err != nil {
			return err
		}
		in.showChoice(result)
		return nil
	}), prefixFlags, probeFlags, machineFlags, waitFlags)
}

func (in *invocation) showChoice(result *installer.Result) {
	who, alone := "`clresolve run`", ""
	if result.Hooked {
		who = "From its next start, Python in " + result.App + ", like any program under `clresolve run`,"
	}
	if result.State.Only {
		alone = ", and no other device"
	}
	switch choice := in.report.Choice; {
	case choice == resolver.ChoiceAuto:
		in.out.Marked(text.Good, "%s will take the best device that fits.", who)
	case choice == resolver.ChoiceNone:
		in.out.Marked(text.Good, "%s will have OpenCL switched off.", who)
	case result.Plan == nil:
		in.out.Marked(text.Caution, "%s will use the best %s of each machine%s. This one has none that works.", who, choice, alone)
	case result.Plan.Device != choice:
		in.out.Marked(text.Good, "%s will use the best %s of each machine%s: here %s (%s).", who, choice, alone, result.Machine.Device(result.Plan.Device).Name, result.Plan.Device)
	default:
		in.out.Marked(text.Good, "%s will use %s (%s)%s.", who, result.Machine.Device(choice).Name, choice, alone)
	}
	if result.IsSharedChoice {
		in.out.Line("  That is the default for every user of that environment.")
	}
	if result.Plan != nil {
		in.report.SetPlugins(result.Plan.Plugins, result.State)
	}
	in.report.Add(result.Findings...)
	in.out.Findings(in.report.Findings)
	severalBuilds := func(pkg installer.Package) bool { return len(pkg.Manifest.Artifacts) > 1 }
	if result.Changed && slices.ContainsFunc(result.State.Packages, severalBuilds) {
		in.out.Instruct("To get the builds that suit this choice, run", in.selfCommand("install"))
	}
}
