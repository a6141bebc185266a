package cli

import (
	"context"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/wordlist"
)

const pluginUsage = "select the device of the plugin with this `NAME`, where no one device suits them all"

// reportLaunch reports a launch environment, or as much as was learnt before err, which it returns.
func (in *invocation) reportLaunch(prepared installer.Launch, err error) error {
	environment, state := prepared.Environment, prepared.State
	in.reportInstalled(prepared.Result)
	if environment != nil {
		in.report.SetDevices(environment.Machine)
	}
	if err != nil {
		return err
	}
	if environment.Plan != nil {
		in.report.SetPlugins(environment.Plan.Plugins, state)
	}
	in.report.Add(environment.Findings...)
	in.errs.Out = in.stderrUnlessSilenced()
	in.errs.Findings(environment.Findings)
	in.report.Env = map[string]string{}
	for name, value := range environment.Variables {
		if value != "" {
			in.report.Env[name] = value
		} else {
			in.report.Unset = append(in.report.Unset, name)
		}
	}
	slices.Sort(in.report.Unset)
	return nil
}

// stderrUnlessSilenced is where a launch's warnings go: standard output is the script's, or the command's.
func (in *invocation) stderrUnlessSilenced() io.Writer {
	if in.flags.json || in.flags.progress == progressJSON {
		return io.Discard
	}
	return in.stderr
}

const deviceUsage = "use this `DEVICE` and hide the others: an id, gpu, cpu, off, or a piece of an id or a name"

func (in *invocation) envCommand() *cobra.Command {
	var plugin string
	shell := "sh"
	if runtime.GOOS == "windows" {
		shell = "powershell"
	}
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print the variables that run would set, as a script",
		Example: `  eval "$(clresolve env)"
  clresolve env --shell fish | source
  clresolve env --shell powershell | Out-String | Invoke-Expression
  clresolve env --shell cmd > env.bat && call env.bat`,
		Args: atMost(0),
	}
	cmd.Flags().StringVar(&shell, "shell", shell, "write for this `SHELL`: sh, fish, powershell or cmd")
	cmd.Flags().StringVar(&plugin, "plugin", "", pluginUsage)
	cmd.Flags().StringVar(&in.flags.options.Device, "device", "", deviceUsage)
	cmd.Flags().StringVar(&in.flags.options.Import, "for", "", "set only what importing this Python `MODULE` needs, and warn if it will find no device")
	answers := cmd.Flags().String("answer", "", "answer the start-up hook, and keep that in `FILE`")
	cmd.Flags().Lookup("answer").Hidden = true
	return in.command(cmd, func(ctx context.Context, _ []string) error {
		if shell == "bash" || shell == "zsh" {
			shell = "sh"
		}
		if !slices.Contains(text.Shells, shell) {
			return usagef("--shell takes %s, not %q", wordlist.Join(text.Shells, "or"), shell)
		}
		prefix, options, err := in.open(installer.OpenToRead)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("answer") {
			return in.answerHook(ctx, prefix, *answers, options)
		}
		var prepared installer.Launch
		isRead := in.flags.json || in.flags.print != ""
		if isRead || in.flags.report != "" {
			prepared, err = prefix.Prepare(ctx, plugin, options)
		}
		if !isRead && err == nil {
			var forShell installer.Launch
			forShell, err = prefix.ShellVariables(ctx, plugin, options, !term.IsTerminal(int(os.Stdout.Fd())))
			if prepared.Result == nil {
				prepared = forShell
			}
		}
		if prepared.Result != nil {
			err = in.reportLaunch(prepared, err)
		}
		if err != nil || isRead {
			return err
		}
		script, err := text.Script(shell, prepared.Environment.Variables)
		if err == nil {
			_, err = os.Stdout.WriteString(script)
		}
		return err
	}, prefixFlags, probeFlags, quickFlags)
}

// answerHook speaks to Python's start-up hook, which reads only standard output.
func (in *invocation) answerHook(ctx context.Context, prefix *installer.Prefix, file string, options installer.Options) error {
	options.Fetch.Progress = func(event fetch.Event) {
		if event.Kind == installer.KindWait && in.progress.mode != progressNone {
			_, _ = os.Stdout.Write(pyhook.Row(pyhook.Wait, waitNotice(event), ""))
		}
	}
	answer, err := prefix.AnswerHook(ctx, file, options)
	if err == nil {
		_, err = os.Stdout.Write(answer)
	}
	return err
}

func (in *invocation) runCommand() *cobra.Command {
	var plugin string
	cmd := &cobra.Command{
		Use:   "run -- COMMAND [ARG...]",
		Short: "Start a program with the healthy drivers and the chosen device",
		Long: `Start a program with the plugins on its search paths, only the healthy drivers in its sight, the variables
that those drivers need, and the chosen device selected in each program's terms. The exit code is the program's,
or 125 if clresolve itself fails.`,
		Example: `  clresolve run -- napari
  clresolve run --device nvidia -- darktable
  clresolve run --plugin denoise3d -- python denoise.py`,
		Args: someArguments,
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&plugin, "plugin", "", pluginUsage)
	cmd.Flags().StringVar(&in.flags.options.Device, "device", "", deviceUsage)
	return in.command(cmd, func(ctx context.Context, args []string) error {
		prefix, options, err := in.open(installer.OpenToRead)
		if err != nil {
			return err
		}
		prepared, err := prefix.Launch(ctx, plugin, options, args[0], args[1:]...)
		if err := in.reportLaunch(prepared, err); err != nil {
			return err
		}
		in.startCommand = func() (int, error) {
			code, err := execCommand(prepared.Cmd)
			if err != nil {
				return 0, usagef("cannot start %s: %w", prepared.Cmd.Path, err)
			}
			return code, nil
		}
		return nil
	}, prefixFlags, probeFlags, quickFlags)
}
