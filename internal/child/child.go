// Package child starts other programs, bounds their output, and makes sure that none outlives this one.
package child

import (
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

// diskFullWords are how tools say it. "Write failed" is all that mamba says when it runs out of room while unpacking.
var diskFullWords = []string{"No space left", "quota exceeded", "File too large", "not enough space", "Write failed"}

const (
	// maxData is how much is kept of the start of a standard output that the caller parses.
	maxData = 256 << 20
	// maxMessages is how much is kept of the start of any other output, and how much of the end.
	maxMessages = 4 << 20
	// pipeDelay is how long a program's descendants may hold its output open once it has exited.
	pipeDelay = 200 * time.Millisecond
	// graceDelay is how long an interrupted program gets to undo its work.
	graceDelay = 30 * time.Second
)

// Command is a program to run with no input.
type Command struct {
	// Args holds the program and its arguments.
	Args []string
	// Dir and Env default to this process's own.
	Dir string
	Env []string
	// Graceful is for a program that changes the user's own files. When the context ends, it is interrupted, as by
	// Ctrl-C, and gets time to undo its work before it is killed.
	Graceful bool
	// Combined returns both streams as one, with secrets masked. The error then does not quote them.
	Combined bool
}

// Run runs a command and returns its standard output, even if it fails. The program and all that it starts die when
// ctx ends or this process does. The error quotes the program's last lines, with secrets masked.
func Run(ctx context.Context, c Command) ([]byte, error) {
	stdout := &Output{Head: maxData, Tail: maxMessages}
	stderr := &Output{Head: maxMessages, Tail: maxMessages}
	if c.Combined {
		stdout = stderr
	}
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = pipeDelay
	if err := KeepArguments(cmd); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", filepath.Base(c.Args[0]), err)
	}
	if c.Graceful {
		cmd.WaitDelay = graceDelay
		shareConsole(cmd)
		cmd.Cancel = func() error {
			_ = cmd.Process.Signal(os.Interrupt) // Windows cannot send it, but there the console's Ctrl-C reaches the program.
			return nil
		}
	}
	tree, err := Start(cmd, "")
	if err == nil {
		err = cmd.Wait()
		tree.Kill()
	}

	output := stdout.String()
	if c.Combined {
		output = redact.Output(output, cmd.Environ())
	}
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case c.Combined:
		err = fmt.Errorf("%s failed (%w)", filepath.Base(c.Args[0]), err)
	default:
		err = quoteFailure(cmd, err, output, stderr.String())
	}
	return []byte(output), err
}

func quoteFailure(cmd *exec.Cmd, err error, stdout, stderr string) error {
	for _, words := range diskFullWords {
		if strings.Contains(stderr, words) || strings.Contains(stdout, words) {
			err = ErrDiskFull
		}
	}
	said := cmp.Or(strings.TrimSpace(stderr), strings.TrimSpace(stdout))
	lines := strings.Split(redact.Output(said, cmd.Environ()), "\n")
	last := strings.Fields(strings.Join(lines[max(0, len(lines)-4):], " "))
	return fmt.Errorf("%s failed (%w): %s", filepath.Base(cmd.Args[0]), err, strings.Join(last, " "))
}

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
