package installer

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
)

// Command returns a command that starts a program as `clresolve run` does, and leaves this process's own environment
// alone. The program is looked for among the plugins' folders and then on PATH. GC spares its packages for as long
// as it runs. Its Env, and its ExtraFiles or on Windows its SysProcAttr, are set: add to them, and do not replace them.
//
// The context bounds only the preparation. Use [Prefix.Launch] to learn of warnings too.
func (p *Prefix) Command(ctx context.Context, options Options, program string, args ...string) (*exec.Cmd, error) {
	prepared, err := p.Launch(ctx, "", options, program, args...)
	return prepared.Cmd, err
}

// Launch is a program that is ready to start, with all that was learnt in preparing it.
type Launch struct {
	// Cmd is nil beside an error. The others hold as much as was learnt, and may then be nil too.
	Cmd         *exec.Cmd
	Environment *launch.Environment
	State       *State
	Result      *Result
}

// Launch is [Prefix.Command] with the details. Plugin is as for [Prefix.Environment].
func (p *Prefix) Launch(ctx context.Context, plugin string, options Options, program string, args ...string) (l Launch, err error) {
	options.command = append([]string{program}, args...)
	// Other processes may replace and collect the set before it is leased.
	for err = store.ErrCollected; errors.Is(err, store.ErrCollected); {
		l, err = p.prepare(ctx, plugin, options, (*job).addCommand)
	}
	return l, err
}

// addCommand gives a launch its Cmd, which holds a lease on the live set.
func (j *job) addCommand(l *Launch) error {
	cmd, err := j.command(environ.Env(j.options.Env).With(l.Environment.Variables))
	if err != nil {
		return err
	}
	l.Environment.Findings = append(l.Environment.Findings, l.Environment.Caveats(cmd.Path)...)
	lease, err := j.store.Lease(j.live.Number)
	if err != nil {
		return err
	}
	if l.Cmd = cmd; lease != nil {
		inheritLease(cmd, lease)
	}
	return nil
}

// command returns the call's command, as env(1) would start it with these variables.
func (j *job) command(env environ.Env) (*exec.Cmd, error) {
	args := slices.Clone(j.options.command)
	file, err := env.FindCommand(args[0])
	switch {
	case err != nil:
		return nil, j.explainNotFound(args[0], errors.Unwrap(err))
	case runtime.GOOS == "windows":
		args[0] = file // A program finds itself by its command line.
	case isBareScript(file):
		file, args = "/bin/sh", append([]string{"/bin/sh", file}, args[1:]...)
	}
	cmd := &exec.Cmd{Path: file, Args: args, Env: env}
	if err := child.KeepArguments(cmd); err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "cannot start %s: %w", j.options.command[0], err).
			WithFix("name the program that the batch file starts")
	}
	return cmd, nil
}

// explainNotFound says why a launch has no such program, where a package has a file of that name.
func (j *job) explainNotFound(program string, cause error) error {
	for _, pkg := range j.result.State.Packages {
		receipt, err := j.store.Receipt(filepath.Base(pkg.Path))
		if err != nil {
			continue
		}
		for _, f := range receipt.Files {
			if f.Dir || strings.TrimSuffix(path.Base(f.Path), ".exe") != strings.TrimSuffix(program, ".exe") {
				continue
			}
			file := filepath.Join(pkg.Path, f.Path)
			refusal := func(why string) *manifest.Error {
				return manifest.Errorf(manifest.CodeUsage, "cannot start %s: %s has it as %s, but %s", program, pkg.Manifest.Name, file, why)
			}
			_, missing := os.Stat(file)
			switch _, unfit := exec.LookPath(file); {
			case errors.Is(missing, fs.ErrNotExist):
				return refusal("that file is missing").WithFix("restore it", manifest.Own("install"))
			case unfit == nil:
				return refusal("its manifest does not put that folder on PATH").WithFix(unlistedFolderAdvice(path.Dir(f.Path)))
			case f.Executable:
				return refusal("you may not run that file").WithFix("have the prefix's owner restore its permissions", manifest.Own("install"))
			default:
				return refusal("it was not packed as a program").WithFix("ask the author to mark it as executable")
			}
		}
	}
	failure := manifest.Errorf(manifest.CodeUsage, "cannot start %s: %w", program, cause)
	if errors.Is(cause, fs.ErrPermission) {
		return failure.WithFix("if it is a program, mark it as executable")
	}
	return failure.WithFix("see what is installed", manifest.Own("list"))
}
