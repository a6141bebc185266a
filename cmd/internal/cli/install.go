package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// prefixWork is a command's work on the prefix that it is for.
type prefixWork func(ctx context.Context, prefix *installer.Prefix, args []string, options installer.Options) error

// onPrefix opens the prefix for a command.
func (in *invocation) onPrefix(work prefixWork) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		options, err := in.options()
		if err != nil {
			return err
		}
		prefix, err := installer.Open(in.flags.prefix)
		if err != nil {
			return err
		}
		in.report.Prefix = prefix.Dir()
		return work(ctx, prefix, args, options)
	}
}

// noteState puts the prefix's generation and choice in the report.
func (in *invocation) noteState(state *installer.State) {
	if state != nil {
		in.report.Generation, in.report.Choice, in.report.Only = state.Generation, cmp.Or(state.Choice, resolver.ChoiceAuto), state.Only
	}
}

func (in *invocation) installCommand() *cobra.Command {
	var lock string
	cmd := &cobra.Command{
		Use:   "install [PLUGIN|NAME...]",
		Short: "Install the builds that will run here, all or nothing",
		Long: `Add plugins, and what they require, to the prefix. If any of them cannot run here, nothing changes.
With no arguments it chooses builds again for what is installed, as is wise after a driver or card has changed.
With --machine it builds an image for that machine.

A NAME that "clresolve profiles" lists goes into the --app environment instead: that environment's own conda, mamba,
pip or uv installs it, which is not rolled back, and clresolve then makes the repairs of fix and runs its proof.`,
		Example: `  clresolve install pyopencl --app "$CONDA_PREFIX" --with-runtime
  clresolve install ./denoise3d/clresolve.yaml
  clresolve install denoise3d@^1.4 --index https://example.org/plugins --host napari@0.6.1
  clresolve install --lock mirror/clresolve.lock --offline --prefix app/plugins --exit-zero --report report.json`,
	}
	cmd.Flags().StringVar(&lock, "lock", "", "install what the lock `FILE` pins")
	cmd.Flags().StringSliceVar(&in.flags.options.Forget, "forget", nil, "clear a remembered `SETTING`: app, loader, host, index or trust; repeatable")
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, args []string, options installer.Options) error {
		result, err := prefix.Install(ctx, args, lock, options)
		return in.showInstall(ctx, prefix, options, result, err)
	}), prefixFlags, sourceFlags, choiceFlags, quickFlags, probeFlags, machineFlags, waitFlags)
}

func (in *invocation) showInstall(ctx context.Context, prefix *installer.Prefix, options installer.Options, result *installer.Result, err error) error {
	in.report.Changed = &result.Changed
	in.noteState(result.State)
	if result.Software != nil {
		return in.showSoftwareInstall(result, err)
	}
	in.showPlan(result, err, func(plugin resolver.Plugin) string {
		if slices.ContainsFunc(result.Added, named(plugin.Manifest.Name)) {
			return "is installed"
		}
		return "was installed already"
	})
	if err != nil {
		return err
	}
	for _, pkg := range result.Removed {
		if !slices.ContainsFunc(result.Added, named(pkg.Manifest.Name)) {
			in.out.Line("Removed %s, which nothing needs now.", text.Title(pkg.Manifest))
		}
	}
	if len(result.State.Packages) == 0 {
		in.out.Line("Nothing is installed in %s. Name a plugin to install one.", prefix.Dir())
		return nil
	}
	if options.Machine == nil {
		// This warms the first launch's cache, and reports now what would stop that launch.
		options.Fetch.Progress = nil
		_, _, err := prefix.Environment(ctx, "", options)
		if obstacle, explained := errors.AsType[*manifest.Error](err); explained {
			in.report.Add(asWarnings(obstacle.Findings)...)
			in.out.Findings(in.report.Findings)
		}
	}
	if result.Changed {
		in.out.Gap()
		if app := result.State.App; options.Machine == nil && result.Plan.Status == resolver.Ready && installer.FollowedBy(app) != nil {
			in.out.Instruct("Python in "+app+" is set up from its next start. Start other programs with", in.selfCommand("run")+" -- COMMAND")
			return nil
		}
		in.out.Instruct("Start a program that uses the plugins with", in.selfCommand("run")+" -- COMMAND")
	}
	return nil
}

func named(name string) func(installer.Package) bool {
	return func(pkg installer.Package) bool { return pkg.Manifest.Name == name }
}

// selfCommand returns how to run another command on the same prefix.
func (in *invocation) selfCommand(name string) string {
	return manifest.Own(name).OnPrefix(in.out.Prefix).String()
}
