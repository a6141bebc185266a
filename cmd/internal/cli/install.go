package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

func (in *invocation) installCommand() *cobra.Command {
	var lock string
	cmd := &cobra.Command{
		Use:   "install [PLUGIN|NAME...]",
		Short: "Install software or plugins that will run here, with a CPU driver if need be",
		Long: `Add plugins, and what they require, to the prefix. If any of them cannot run here, nothing changes.
With no arguments it chooses builds again for what is installed, as is wise after a driver or card has changed.
With --machine it builds an image for that machine.

A NAME that "clresolve profiles" lists goes into the --app environment instead: that environment's own conda, mamba,
pixi, pip or uv installs it, which is not rolled back, and clresolve then makes the repairs of fix and runs its proof.`,
		Example: `  clresolve install pyopencl --app "$CONDA_PREFIX" --with-runtime
  clresolve install ./denoise3d/clresolve.yaml
  clresolve install denoise3d@^1.4 --index https://example.org/plugins --host napari@0.6.1
  clresolve install --lock mirror/clresolve.lock --offline --prefix app/plugins --exit-zero --report report.json`,
	}
	cmd.Flags().StringVar(&lock, "lock", "", "install what the lock `FILE` pins")
	cmd.Flags().StringSliceVar(&in.flags.options.Forget, "forget", nil, "clear a remembered `SETTING`: app, loader, host, index or trust; repeatable")
	return in.command(cmd, in.onPrefix(func(ctx context.Context, prefix *installer.Prefix, args []string, options installer.Options) error {
		return in.showInstall(prefix.Install(ctx, args, lock, options))
	}), prefixFlags, sourceFlags, choiceFlags, quickFlags, probeFlags, machineFlags, waitFlags)
}

func (in *invocation) showInstall(result *installer.Result, err error) error {
	in.report.Changed = &result.Changed
	in.reportTarget(result)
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
		in.out.Line("Nothing is installed in %s. Name a plugin to install one.", result.Prefix)
		return nil
	}
	if result.Changed {
		in.out.Gap()
		if result.Hooked && result.Plan.Status == resolver.Ready {
			in.out.Instruct("Python in "+result.App+" is set up from its next start. Start other programs with", in.selfCommand("run")+" -- COMMAND")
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

// showSoftwareInstall tells each step that was taken, even if a later one failed, and then the verdicts.
func (in *invocation) showSoftwareInstall(result *installer.Result, err error) error {
	in.progress.stop()
	in.report.SetDevices(result.Machine)
	in.report.SetSoftware(result.Software)
	in.report.Repairs = result.Repairs
	if plan := result.Plan; plan != nil {
		in.report.Status = plan.Status
		in.report.SetPlugins(plan.Plugins, result.State)
		in.report.Add(plan.Findings...)
	}
	in.report.Add(result.Findings...)
	for _, pkg := range result.Added {
		in.out.Marked(text.Good, "%s is installed in %s.", text.Title(pkg.Manifest), in.report.Prefix)
	}
	for _, f := range slices.DeleteFunc(slices.Clone(result.Findings), func(f manifest.Finding) bool { return f.Code != manifest.CodePackageManager }) {
		in.out.Marked(text.Good, "%s", f.Summary)
		in.out.Verbatim("    %s", f.Evidence[0])
	}
	for _, r := range result.Repairs {
		in.out.Marked(text.Good, "Done: %s.", r.Summary)
	}
	if _, refused := errors.AsType[*resolver.Failure](err); refused {
		in.errs.Findings(result.Findings)
		return err
	}
	printer := in.out
	if err != nil {
		printer = in.errs // The error's findings follow there, and must not repeat a verdict.
	}
	for _, software := range result.Software {
		printer.Software(software)
	}
	printer.Findings(in.report.Findings)
	return err
}
