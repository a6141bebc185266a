package installer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/manifest"
)

// Watch is a command for [Prefix.Trace].
type Watch struct {
	// Args holds the program and its arguments.
	Args []string
	// The streams are the command's. Nil means the null device.
	Stdin, Stdout, Stderr *os.File
	// For, if not zero, ends the command after that long.
	For time.Duration
	// Rerun lets the command run again, with its output dropped, to try fixes on it.
	Rerun bool
}

// Trace runs a command as it would run plainly, and says in Result.Trace what it did with OpenCL. Result.Software
// holds the verdict. The end of the context ends the command, and is no error: the verdict still follows.
func (p *Prefix) Trace(ctx context.Context, w Watch, options Options) (*Result, error) {
	if len(w.Args) == 0 {
		return &Result{}, manifest.Errorf(manifest.CodeUsage, "there is no command to trace")
	}
	options.stayInLaunch, options.isLaunch, options.command = true, true, w.Args
	return p.do(ctx, options, func(j *job) error {
		var start int64
		if w.Stdin != nil {
			start, _ = w.Stdin.Seek(0, io.SeekCurrent)
		}
		t, err := j.watch(ctx, w, nil, false)
		if err != nil {
			return err
		}
		j.result.Trace = t

		var libraries []string
		if process := t.Main(); process != nil {
			libraries = process.Libraries
		}
		software := j.target.Traced(w.Args, libraries)
		program := check.Program{Software: software, Loader: j.target.LoaderOf(software, false), Seen: &check.Observation{Trace: t, Command: w.Args}}
		var rerun func(map[string]string) (bool, error)
		if w.Rerun && (!t.Stopped || w.For > 0) && ctx.Err() == nil {
			rerun = func(changes map[string]string) (bool, error) { return j.rerun(ctx, w, start, changes) }
		}
		if ctx.Err() != nil {
			ctx = context.WithoutCancel(ctx)
		}
		if err := j.diagnose(ctx, &program, j.options.Env, rerun); err != nil {
			return err
		}

		verdict := check.Judge(check.Evidence{Programs: []check.Program{program}})
		j.result.Machine, j.result.Software, j.result.Plan = program.Machine, verdict.Software, verdict.Plan
		return nil
	})
}

// watch runs the command once, with changes to its variables.
func (j *job) watch(ctx context.Context, w Watch, changes map[string]string, unattended bool) (*trace.Trace, error) {
	env := environ.Env(j.options.Env).With(changes)
	cmd, err := j.command(env)
	if err != nil {
		return nil, err
	}
	// A nil file is not a nil reader.
	if w.Stdin != nil {
		cmd.Stdin = w.Stdin
	}
	if w.Stdout != nil {
		cmd.Stdout = w.Stdout
	}
	if w.Stderr != nil {
		cmd.Stderr = w.Stderr
	}
	options := j.watchOptions(unattended)
	options.For = w.For
	t, err := trace.Watch(ctx, env, options, trace.Foreground(cmd, w.For > 0))
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "cannot start %s: %w", w.Args[0], cmp.Or(errors.Unwrap(err), err))
	}
	return t, nil
}

// rerun reports whether the command computes with changes to its variables. Input from a file is read again from start.
func (j *job) rerun(ctx context.Context, w Watch, start int64, changes map[string]string) (bool, error) {
	again := Watch{Args: w.Args, For: w.For}
	if w.Stdin != nil {
		if _, err := w.Stdin.Seek(start, io.SeekStart); err == nil {
			again.Stdin = w.Stdin
		}
	}
	t, err := j.watch(ctx, again, changes, true)
	if err != nil || ctx.Err() != nil {
		return false, ctx.Err() // A change that keeps it from starting is no fix.
	}
	return t.Computed() && t.Succeeded(), nil
}
