package child

import (
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/shell"
)

// KeepArguments makes sure that a command's arguments reach it as text, or refuses them. Windows gives a batch file to
// cmd, which reads the line by other rules than those that Go quotes for.
func KeepArguments(cmd *exec.Cmd) error {
	// Windows ignores dots and blanks at the end of a name.
	if suffix := strings.ToLower(filepath.Ext(strings.TrimRight(cmd.Path, ". "))); suffix != ".bat" && suffix != ".cmd" {
		return nil
	}
	line, err := shell.BatchCall(append([]string{filepath.Clean(cmd.Path)}, cmd.Args[1:]...), environ.Env(cmd.Env).Get)
	if err != nil {
		return err
	}
	system, err := windows.GetSystemDirectory()
	// cmd takes the outer quotes off. /v:off keeps it from expanding !NAME!, whatever the registry says.
	cmd.Path, attributes(cmd).CmdLine = filepath.Join(system, "cmd.exe"), `cmd.exe /d /v:off /s /c "`+line+`"`
	return err
}
