//go:build unix

package cli

import (
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/clresolve/clresolve/cmd/internal/early"
)

// execCommand replaces this process, so that signals and the exit status are the command's own. It returns only to fail.
func execCommand(cmd *exec.Cmd) (exitCode int, err error) {
	// A duplicate of the lease survives the exec, under a number that no shell script redirects. If this fails, gc may delete files in use.
	const outOfTheWay = 100
	for _, file := range cmd.ExtraFiles {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_DUPFD, outOfTheWay)
	}
	return 0, early.Exec(cmd.Path, cmd.Args, cmd.Env)
}

func enableEscapes(*os.File) bool { return true }

func ownsConsole() bool { return false }

// isAtPrompt reports whether a program is reading the terminal key by key, as a shell or Python does at its prompt.
func isAtPrompt() bool {
	mode, err := unix.IoctlGetTermios(int(os.Stdin.Fd()), readTermios)
	return err == nil && mode.Lflag&unix.ICANON == 0
}
