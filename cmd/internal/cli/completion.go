package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/launch"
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
		"prefix": folders, "app": folders, "sysroot": folders, "plugin": in.completeInstalled, "machine": completeProfiles,
	}
	for _, cmd := range append(root.Commands(), root) {
		for name, complete := range byFlag {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // It fails where the command has no such flag.
		}
	}
}

func completeProfiles(_ *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	for _, profile := range machinefile.Fleet() {
		if typed != "" && strings.HasPrefix(profile.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(profile.Name, profile.Machine.Label))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

func (in *invocation) completeInstalled(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if state, err := in.stateToComplete(); err == nil {
		for _, pkg := range state.Packages {
			names = append(names, pkg.Manifest.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (in *invocation) completeDevices(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	choices := []string{resolver.ChoiceAuto, resolver.ChoiceNone}
	in.flags.options.Probe.Quick, in.flags.options.Probe.Env = true, launch.Outside(nil)
	if state, err := in.stateToComplete(); err == nil {
		if m, err := launch.Reprobe(cmd.Context(), state.ProbeOptions(in.flags.options)); err == nil {
			for _, d := range m.Devices {
				choices = append(choices, cobra.CompletionWithDesc(d.ID, text.Escape(d.Name)))
			}
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}

func (in *invocation) stateToComplete() (*installer.State, error) {
	prefix, err := installer.OpenToRead(in.flags.prefix)
	if err != nil {
		return nil, err
	}
	return prefix.State()
}
