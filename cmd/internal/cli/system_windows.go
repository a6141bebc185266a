package cli

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/term"

	"github.com/clresolve/clresolve/internal/child"
)

// execCommand runs the command and waits, as Windows cannot replace a process.
func execCommand(cmd *exec.Cmd) (exitCode int, err error) {
	// The console sends Ctrl-C to the command too, and it is the command's to act on.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = child.RunInPlace(cmd)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// enableEscapes asks a console to act on escape sequences, and reports whether it will.
func enableEscapes(stream *os.File) bool {
	console := windows.Handle(stream.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// ownsConsole reports whether Windows made the console for this process, so that no shell is on it.
func ownsConsole() bool {
	var ids [2]uint32
	count, _, _ := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetConsoleProcessList").Call(uintptr(unsafe.Pointer(&ids)), uintptr(len(ids)))
	return count == 1 && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// isAtPrompt reports whether a program is reading the console key by key, as PowerShell does at its prompt.
func isAtPrompt() bool {
	var mode uint32
	return windows.GetConsoleMode(windows.Handle(os.Stdin.Fd()), &mode) == nil && mode&windows.ENABLE_LINE_INPUT == 0
}
