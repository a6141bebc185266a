package cli

import (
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
	machines, err := in.machines()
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

func (in *invocation) machines() ([]machinefile.Named, error) {
	f := &in.flags
	if !slices.Equal(f.machines, []string{"-"}) {
		return machinefile.LoadAll(f.machines, f.goos, f.arch)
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
func (in *invocation) takeMachines() ([]machinefile.Named, error) {
	named, err := in.machines()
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

// openToRead returns the prefix and the options for a command that reads the prefix and does not change it.
func (in *invocation) openToRead() (*installer.Prefix, installer.Options, error) {
	options, err := in.options()
	if err != nil {
		return nil, options, err
	}
	prefix, err := installer.OpenToRead(in.flags.prefix)
	return prefix, options, err
}

// namePrefixInAdvice adds --prefix to advised commands when the application's own prefix answered in place of the default.
func (in *invocation) namePrefixInAdvice(answered string, asked *installer.Prefix) {
	if answered != asked.Dir() {
		in.out.Prefix = shell.Quote(runtime.GOOS, answered)
		in.errs.Prefix = in.out.Prefix
	}
}
