package cli

import (
	"context"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/platforms"
)

// options returns the flags as the library takes them, with the one --machine loaded.
func (in *invocation) options() (installer.Options, error) {
	options := in.flags.options
	options.Fetch.Progress = in.progress.listener()
	machines, err := in.machines(machinefile.LoadAll)
	if len(machines) > 1 {
		return options, usagef("this command judges one machine, and --machine names %d", len(machines)).
			WithFix("use `check --fleet` to compare several, or `resolve -o FILE` to lock for several")
	}
	if len(machines) == 1 {
		options.Machine = machines[0].Machine
		in.out.OS, in.errs.OS = options.Machine.OS, options.Machine.OS
	}
	return options, err
}

// machineLoader is machinefile.LoadAll or machinefile.LoadReports.
type machineLoader func(args []string, goos, arch string) ([]machinefile.Named, error)

func (in *invocation) machines(load machineLoader) ([]machinefile.Named, error) {
	f := &in.flags
	if !slices.Equal(f.machines, []string{"-"}) {
		return load(f.machines, f.goos, f.arch)
	}
	data, err := io.ReadAll(io.LimitReader(os.Stdin, machinefile.MaxSize+1))
	if err != nil {
		return nil, usagef("reading standard input: %w", err)
	}
	machine, err := machinefile.Parse(data)
	if err == nil {
		err = machinefile.Fill(machine, f.goos, f.arch)
	}
	if err != nil {
		return nil, err
	}
	return []machinefile.Named{{Name: "stdin", Machine: machine}}, nil
}

// takeMachines loads every --machine for a command that handles several itself.
func (in *invocation) takeMachines(load machineLoader) ([]machinefile.Named, error) {
	named, err := in.machines(load)
	in.flags.machines = nil
	return named, err
}

func machinesOf(named []machinefile.Named) (machines []*platforms.Machine) {
	for _, n := range named {
		machines = append(machines, n.Machine)
	}
	return machines
}

func (in *invocation) client() (*download.Client, error) {
	options := in.flags.options.Fetch
	options.Progress = in.progress.listener()
	return download.New(options)
}

// prefixWork is a command's work on the prefix that it is for.
type prefixWork func(ctx context.Context, prefix *installer.Prefix, args []string, options installer.Options) error

// onPrefix opens the prefix for a command that cannot do without one.
func (in *invocation) onPrefix(work prefixWork) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		prefix, options, err := in.open(installer.Open)
		if err != nil {
			return err
		}
		return work(ctx, prefix, args, options)
	}
}

// open returns the prefix and the options. The opener is installer.Open or installer.OpenToRead.
func (in *invocation) open(opener func(dir string) (*installer.Prefix, error)) (*installer.Prefix, installer.Options, error) {
	options, err := in.options()
	if err != nil {
		return nil, options, err
	}
	prefix, err := opener(in.flags.prefix)
	if err == nil {
		in.opened = prefix.Dir()
	}
	return prefix, options, err
}

// reportTarget reports what a call worked on. Advice names the prefix if the application's own stood in for the default.
func (in *invocation) reportTarget(result *installer.Result) {
	in.report.SetTarget(result)
	in.out.Hooked = result.Hooked
	if result.Prefix != "" && result.Prefix != in.opened {
		in.out.Prefix = shell.Quote(runtime.GOOS, result.Prefix)
		in.errs.Prefix = in.out.Prefix
	}
}
