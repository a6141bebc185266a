package launch

import (
	"bufio"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/manifest"
)

// Caveats returns warnings about starting one program, given by its path, in the environment.
func (e *Environment) Caveats(program string) []manifest.Finding {
	switch runtime.GOOS {
	case "darwin":
		return e.protectionCaveats(program)
	case "windows":
		return e.architectureCaveats(program)
	}
	return nil
}

// architectureCaveats knows that a program of another architecture cannot load the filter, and has its own drivers.
func (e *Environment) architectureCaveats(program string) []manifest.Finding {
	if e.view == nil || e.view.Filter == "" {
		return nil
	}
	var caveats Environment
	if info, err := binary.Inspect(program); err == nil && !slices.Contains(info.Arch, runtime.GOARCH) {
		caveats.warn(manifest.CodeChoiceUnenforced, "", "%s is not built for %s, so no driver can be hidden from it.", program, runtime.GOARCH)
	}
	return caveats.Findings
}

// protectionCaveats knows that macOS takes the DYLD_ variables from its own programs, and so from all that they start.
func (e *Environment) protectionCaveats(program string) []manifest.Finding {
	runner := interpreterOf(program)
	isUnder := func(folder string) bool { return strings.HasPrefix(runner, folder) }
	protected := slices.ContainsFunc([]string{"/bin/", "/sbin/", "/usr/", "/System/"}, isUnder) && !isUnder("/usr/local/")
	if !protected || e.Variables["DYLD_LIBRARY_PATH"] == "" {
		return nil
	}
	var caveats Environment
	caveats.warn(manifest.CodeChoiceUnenforced, "name the application's own program or interpreter after `clresolve run --`",
		"macOS removes DYLD_LIBRARY_PATH from %s and all that it starts, so the plugins' libraries may not be found.", runner)
	return caveats.Findings
}

// interpreterOf returns the program on a script's first line, or else the program itself.
func interpreterOf(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return program
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 512)).ReadString('\n')
	if command, isScript := strings.CutPrefix(line, "#!"); isScript && strings.TrimSpace(command) != "" {
		return strings.Fields(command)[0]
	}
	return program
}
