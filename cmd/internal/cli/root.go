package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Command returns the tree of commands, from which a release makes its man pages.
func Command() *cobra.Command { return (&invocation{}).root() }

func (in *invocation) root() *cobra.Command {
	// On Windows, cobra would otherwise refuse to run under an installer that Explorer started.
	cobra.MousetrapHelpText = ""
	cobra.EnableCommandSorting = false
	var version bool
	root := &cobra.Command{
		Use:   "clresolve",
		Short: "Find out whether a program computes with OpenCL, and if not, why",
		Long: `clresolve says whether your programs compute with OpenCL, and on which device. If one does not, it names the cause
and the fix that works on this machine. It also installs software and plugins in the build that will run here.`,
		Example: `  clresolve check                      # does OpenCL work here?
  clresolve check napari               # do its plugins?
  clresolve trace -- python fit.py     # did my own work compute, and on what?`,
		SilenceUsage: true, SilenceErrors: true, DisableAutoGenTag: true,
	}
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !version && cmd.Flags().NFlag() > 0 {
			return errors.New("a command is missing")
		} else if !version {
			return cmd.Help()
		}
		return in.action(in.printVersion)(cmd, args)
	}
	root.Flags().BoolVar(&version, "version", false, "print the version")
	in.flags.define(root.PersistentFlags())

	check := in.checkCommand()
	check.Aliases = []string{"doctor"}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{mainGroup, []*cobra.Command{
			check, in.traceCommand(), in.fixCommand(), in.installCommand(), in.useCommand(), in.runCommand(), in.devicesCommand(), in.listCommand(), in.removeCommand()}},
		{"Look closer:", []*cobra.Command{in.explainCommand(), in.profilesCommand(), in.probeCommand(), in.envCommand()}},
		{"Plugins:", []*cobra.Command{in.searchCommand(), in.resolveCommand(), in.upgradeCommand(), in.rollbackCommand(), in.verifyCommand(), in.gcCommand()}},
		{"For authors:", []*cobra.Command{
			in.initCommand(), in.validateCommand(), in.schemaCommand(), in.indexCommand(), in.yankCommand(), in.mirrorCommand(), in.detectCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(in.command(&cobra.Command{Use: "version", Short: "Print the version", Example: "  clresolve version", Args: atMost(0)}, in.printVersion))
	fitHelp(root)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Example = "  source <(clresolve completion bash)"
			// By default cobra answers an unknown shell with the help and exit code 0, for the shell to source.
			cmd.Args = cobra.ArbitraryArgs
			cmd.RunE = func(*cobra.Command, []string) error {
				return errors.New("completion takes bash, zsh, fish or powershell")
			}
		}
	}
	return root
}

func (in *invocation) printVersion(context.Context, []string) error {
	in.report.Version = Version
	in.out.Verbatim("clresolve %s", Version)
	return nil
}

// command sets a command's work, and shows in its help the shared flags that affect it.
// The others are accepted too, so that an installer can pass one set of flags to every call.
func (in *invocation) command(cmd *cobra.Command, work func(context.Context, []string) error, shared ...[]string) *cobra.Command {
	cmd.RunE = in.action(work)
	for _, names := range shared {
		for _, name := range names {
			shown := *in.flags.set.Lookup(name)
			shown.Hidden = false
			cmd.Flags().AddFlag(&shown)
		}
	}
	cmd.Flags().SortFlags = false
	return cmd
}

func (in *invocation) action(work func(context.Context, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := in.flags.check(cmd); err != nil {
			return err
		}
		in.started = true
		in.openPrinters()
		in.progress.start(in.flags.progress)
		return work(cmd.Context(), args)
	}
}

// parseOutputFlags finds out how to report a command line that could not be parsed to its end.
func (f *flags) parseOutputFlags(args []string) {
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	lenient.BoolP("help", "h", false, "")
	f.defineOutput(lenient)
	_ = lenient.Parse(args) // The flags before the mistake are enough.
	if f.print != printStatus && !f.printsNodes() {
		f.print = ""
	}
	if f.report == "-" || isURL(f.report) {
		f.report = ""
	}
}
