package cli

import (
	"context"

	"github.com/clresolve/clresolve/installer"
	"github.com/spf13/cobra"
)

func (in *invocation) probeCommand() *cobra.Command {
	var selftest bool
	cmd := &cobra.Command{
		Use:   "probe",
		Short: "List the cards, drivers and devices, without judging them",
		Long:  "List the facts that check works from. With --json the output is a machine file, for --machine.",
		Example: `  clresolve probe
  clresolve probe --json > my-machine.json`,
		Args: atMost(0),
	}
	cmd.Flags().BoolVar(&selftest, "selftest", false, "also run the test kernel on each device")
	return in.command(cmd, func(ctx context.Context, _ []string) error {
		prefix, options, err := in.open(installer.OpenToRead)
		if err != nil {
			return err
		}
		options.Probe.Quick = !selftest
		result, err := prefix.Probe(ctx, options)
		if err != nil {
			return err
		}
		in.reportTarget(result)
		m := result.Machine
		in.report.Machine = m
		in.report.SetDevices(m)
		in.report.Add(result.Findings...)
		in.out.Machine(m)
		return nil
	}, probeFlags, machineFlags, prefixFlags)
}
