package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/installer"
)

func (in *invocation) devicesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "devices",
		Short:   "List the OpenCL devices",
		Long:    "List every OpenCL device, those hidden from the application too. It runs no kernel; check does.",
		Example: "  clresolve devices",
		Args:    atMost(0),
	}
	return in.command(cmd, func(ctx context.Context, _ []string) error {
		prefix, options, err := in.open(installer.OpenToRead)
		if err != nil {
			return err
		}
		options.Probe.Quick = true
		result, err := prefix.Probe(ctx, options)
		if err != nil {
			return err
		}
		in.reportTarget(result)
		m := result.Machine
		in.report.SetDevices(m)
		in.progress.stop()
		if len(m.Devices) == 0 {
			in.out.Line("There is no OpenCL device.")
			in.out.Instruct("To find out why", "clresolve check")
		}
		in.out.Devices(m.Devices)
		in.out.Choice(result.State.Choice, result.State.Only)
		return nil
	}, probeFlags, machineFlags, prefixFlags)
}
