//go:build unix

package installer

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
)

// inheritLease has the command inherit a lease. Our own copy is closed when the command is garbage.
func inheritLease(cmd *exec.Cmd, lease *os.File) { cmd.ExtraFiles = append(cmd.ExtraFiles, lease) }

// isBareScript reports whether a program is text with no #! line, which env(1) gives to the shell.
func isBareScript(program string) bool {
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := bufio.NewReader(io.LimitReader(file, 80)).ReadString('\n')
	return (err == nil || errors.Is(err, io.EOF)) && !strings.HasPrefix(start, "#!") && !strings.HasPrefix(start, "\x7fELF") && !strings.Contains(start, "\x00")
}
