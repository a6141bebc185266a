package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/resolver"
)

// defineCompletions teaches shells the values of flags, wherever in the tree those are.
func (in *invocation) defineCompletions(root *cobra.Command) {
	words := func(choices ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	}
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	byFlag := map[string]cobra.CompletionFunc{
		"progress": words(progressModes...), "print": words(printStatus), "shell": words(text.Shells...),
		"device-type": words("gpu", "cpu", "accelerator"), "format": words("text", "github"),
		"os": words("linux", "windows", "darwin"), "arch": words("amd64", "arm64"),
		"prefix": folders, "app": folders, "sysroot": folders, "node-report": folders, "plugin": in.completeInstalled, "machine": completeMachines,
	}
	for _, cmd := range append(root.Commands(), root) {
		for name, complete := range byFlag {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // It fails where the command has no such flag.
		}
	}
}

func completeMachines(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	for _, machine := range machinefile.Fleet() {
		if typed != "" && strings.HasPrefix(machine.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(machine.Name, machine.Machine.Label))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

func (in *invocation) completeInstalled(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if result := in.askToComplete(cmd, (*installer.Prefix).Target); result != nil {
		for _, pkg := range result.State.Packages {
			names = append(names, pkg.Manifest.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (in *invocation) completeDevices(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	choices := []string{resolver.ChoiceAuto, resolver.ChoiceNone}
	in.flags.options.Probe.Quick = true
	if result := in.askToComplete(cmd, (*installer.Prefix).Probe); result != nil {
		for _, d := range result.Machine.Devices {
			choices = append(choices, cobra.CompletionWithDesc(d.ID, text.Escape(d.Name)))
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}

// askToComplete makes a call for a shell, which has no use for an error. It returns nil for one.
func (in *invocation) askToComplete(cmd *cobra.Command, call func(*installer.Prefix, context.Context, installer.Options) (*installer.Result, error)) *installer.Result {
	prefix, err := installer.OpenToRead(in.flags.prefix)
	if err != nil {
		return nil
	}
	result, err := call(prefix, cmd.Context(), in.flags.options)
	if err != nil {
		return nil
	}
	return result
}
