// Package child runs the package tools that the installer delegates to, so that none outlives it.
package child

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/source/redact"
)

// ErrDiskFull is in the error of a tool that said it ran out of space.
var ErrDiskFull = errors.New("the disk is full")

// Run runs a program in dir with no input and returns its output. The program and all that it starts die
// when ctx ends or this process does. An error quotes the program's last words, and comes with its output.
func Run(ctx context.Context, dir string, env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, 200*time.Millisecond
	return run(ctx, cmd)
}

// RunInterruptible is [Run] for a program that changes the user's own files. When ctx ends, the program is
// interrupted, as by Ctrl-C, and gets some time to undo its work.
func RunInterruptible(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = env, 30*time.Second
	cmd.Cancel = func() error {
		_ = cmd.Process.Signal(os.Interrupt) // Windows cannot send it, but there the console's Ctrl-C reaches the program.
		return nil
	}
	return run(ctx, cmd)
}

func run(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := runKilledWithParent(cmd)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.Bytes(), nil
	}
	said := cmp.Or(strings.TrimSpace(stderr.String()), strings.TrimSpace(stdout.String()))
	// "Write failed" is all that mamba says when it runs out of room while unpacking.
	for _, words := range []string{"No space left", "quota exceeded", "File too large", "not enough space", "Write failed"} {
		if strings.Contains(stderr.String(), words) || strings.Contains(stdout.String(), words) {
			err = ErrDiskFull
		}
	}
	lines := strings.Split(redact.Output(said, cmd.Environ()), "\n")
	last := strings.Fields(strings.Join(lines[max(0, len(lines)-4):], " "))
	return stdout.Bytes(), fmt.Errorf("%s failed (%w): %s", filepath.Base(cmd.Path), err, strings.Join(last, " "))
}

// Env returns this process's environment as Housed leaves it.
func Env(home string, without ...string) []string { return WithHome(os.Environ(), home, without...) }

// WithHome returns env, which it may change, less the variables that start with any of the prefixes, and with
// home standing in for the user's own folders and the temporary one.
func WithHome(env []string, home string, without ...string) []string {
	env = slices.DeleteFunc(env, func(variable string) bool {
		return slices.ContainsFunc(without, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(variable), prefix) })
	})
	for _, name := range []string{
		"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP",
		"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
	} {
		env = append(env, name+"="+home)
	}
	return env
}
