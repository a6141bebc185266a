package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

func (in *invocation) resolveCommand() *cobra.Command {
	var lockFile string
	cmd := &cobra.Command{
		Use:   "resolve PLUGIN...",
		Short: "Choose versions, builds and devices without installing, or write a lock",
		Long: `Show what install would do. With -o it writes a lock instead: the versions pinned, with every build
of each, so that the choice is made where it is installed. A lock is for other machines, so it ignores
hardware unless --machine is given; repeat that to hold the versions that each of those machines needs.`,
		Example: `  clresolve resolve denoise3d --index ./plugins
  clresolve resolve denoise3d --index ./plugins -o clresolve.lock --machine pocl-only --machine lab-pc.json`,
		Args: someArguments,
	}
	cmd.Flags().StringVarP(&lockFile, "output", "o", "", "write a lock to `FILE`")
	return in.command(cmd, func(ctx context.Context, args []string) error {
		postponeCollection(false)
		if lockFile != "" {
			return in.writeLock(ctx, args, fileAt(lockFile, catalog.LockName))
		}
		prefix, options, err := in.open(installer.OpenToRead)
		if err != nil {
			return err
		}
		options.Probe.Quick = true
		result, err := prefix.Resolve(ctx, installer.Question{Plugins: args}, options)
		in.reportTarget(result)
		in.showPlan(result, err, func(plugin resolver.Plugin) string {
			if slices.ContainsFunc(result.Added, named(plugin.Manifest.Name)) || options.Machine != nil || len(result.State.Packages) == 0 {
				return "would be installed"
			}
			return "is installed already"
		})
		return err
	}, sourceFlags, choiceFlags, machineFlags, probeFlags, prefixFlags)
}

func (in *invocation) writeLock(ctx context.Context, plugins []string, lockFile string) error {
	if err := output.Lock.Check(lockFile); err != nil {
		return err
	}
	named, err := in.takeMachines(machinefile.LoadAll)
	if err != nil {
		return err
	}
	prefix, options, err := in.open(installer.OpenToRead)
	if err != nil {
		return err
	}
	for _, n := range named {
		n.Machine.Label = n.Name // A refusal names its machine by the label.
	}
	lock, err := prefix.Lock(ctx, plugins, machinesOf(named), options)
	if failure, refused := errors.AsType[*resolver.Failure](err); refused && failure.Machine != "" {
		in.progress.stop()
		in.errs.Line("The machine is %s.", failure.Machine) // The verdict says only "here".
	}
	if err != nil {
		return err
	}
	data, err := lock.Marshal(in.wrote(lockFile))
	if err == nil {
		err = output.Lock.Write(lockFile, data)
	}
	if err != nil {
		return err
	}
	in.out.Marked(text.Good, "Wrote %s, which pins:", lockFile)
	for _, plugin := range in.listReleases(lock.Index) {
		in.out.Line("  %s %s", plugin.Name, *plugin.Version)
	}
	return nil
}

// listReleases puts every release of an index in the report, and returns them.
func (in *invocation) listReleases(index *manifest.Index) []report.Plugin {
	for _, name := range index.Names() {
		for _, release := range index.Releases(name) {
			m := &manifest.Manifest{Name: name, Version: release.Version}
			in.report.Plugins = append(in.report.Plugins, report.Planned(resolver.Plugin{Manifest: m, Status: resolver.Ready}))
		}
	}
	return in.report.Plugins
}
