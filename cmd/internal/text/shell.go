package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
)

// Shells are the shells for which Script can write.
var Shells = []string{"sh", "fish", "powershell", "cmd"}

// Script returns the lines that set the variables in one of Shells. An empty value removes a variable.
func Script(dialect string, variables map[string]string) (string, error) {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if strings.Trim(name, wordLetters) != "" || dialect == "cmd" && strings.ContainsAny(value, "\r\n\x1a") {
			return "", manifest.Errorf(manifest.CodeUsage, "%s has no safe way to set %s to %q", dialect, name, value).
				WithFix("start the program through clresolve", manifest.Own("run", "-- COMMAND"))
		}
		script.WriteString(assignment(dialect, name, value) + "\n")
	}
	if dialect != "cmd" {
		return script.String(), nil
	}
	lines := script.String()
	if strings.ContainsFunc(lines, beyondASCII) {
		lines = switchToUTF8 + lines + switchBack
	}
	return strings.ReplaceAll(lines, "\n", "\r\n"), nil
}

// cmd reads a batch file in the console's code page. chcp prints that after a colon, and in some languages before a dot.
const (
	switchToUTF8 = `for /f "tokens=2 delims=:." %%p in ('chcp') do set "CLRESOLVE_CODE_PAGE=%%p"` + "\nchcp 65001 >nul\n"
	switchBack   = "chcp %CLRESOLVE_CODE_PAGE% >nul\n" + `set "CLRESOLVE_CODE_PAGE="` + "\n"
)

func beyondASCII(r rune) bool { return r > unicode.MaxASCII }

// powerShellASCII returns a PowerShell expression for text. PowerShell decodes a program's output in the console's code
// page, and only ASCII is the same in all of those.
func powerShellASCII(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(text, "'", "''"))) {
		if beyondASCII(rune(unit)) {
			fmt.Fprintf(&out, "' + [char]0x%04X + '", unit)
		} else {
			out.WriteByte(byte(unit))
		}
	}
	return "'" + out.String() + "'"
}

func assignment(dialect, name, value string) string {
	switch {
	case dialect == "cmd":
		return shell.SetInBatchFile(name, value)
	case dialect == "powershell" && value == "":
		return fmt.Sprintf("Remove-Item Env:%s -ErrorAction SilentlyContinue", name)
	case dialect == "powershell":
		return fmt.Sprintf("$env:%s = %s", name, powerShellASCII(value))
	case dialect == "fish" && value == "":
		return fmt.Sprintf("set -e %s;", name)
	case dialect == "fish":
		return fmt.Sprintf("set -gx %s '%s';", name, strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(value))
	case value == "":
		return "unset " + name + ";"
	}
	return fmt.Sprintf("export %s=%s;", name, shell.SingleQuote(value))
}

const wordLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
