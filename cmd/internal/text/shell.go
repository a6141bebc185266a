package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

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
	if dialect == "cmd" && strings.ContainsFunc(script.String(), func(r rune) bool { return r > unicode.MaxASCII }) {
		return "chcp 65001 >nul\n" + script.String(), nil // Otherwise cmd reads the file in an old code page.
	}
	return script.String(), nil
}

func assignment(dialect, name, value string) string {
	switch {
	case dialect == "cmd":
		return setInCmd(name, value)
	case dialect == "powershell" && value == "":
		return fmt.Sprintf("Remove-Item Env:%s -ErrorAction SilentlyContinue", name)
	case dialect == "powershell":
		// PowerShell takes typographic quotes for plain ones.
		return fmt.Sprintf("$env:%s = '%s'", name, strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(value))
	case dialect == "fish" && value == "":
		return fmt.Sprintf("set -e %s;", name)
	case dialect == "fish":
		return fmt.Sprintf("set -gx %s '%s';", name, strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(value))
	case value == "":
		return "unset " + name + ";"
	}
	return fmt.Sprintf("export %s=%s;", name, shell.SingleQuote(value))
}

// setInCmd writes a line for a batch file. A quote in the value would end the quoted form, so such a value has
// each special character escaped instead.
func setInCmd(name, value string) string {
	value = strings.ReplaceAll(value, "%", "%%")
	if !strings.Contains(value, `"`) {
		return fmt.Sprintf(`set "%s=%s"`, name, value)
	}
	escape := strings.NewReplacer("^", "^^", `"`, `^"`, "&", "^&", "|", "^|", "<", "^<", ">", "^>", "(", "^(", ")", "^)")
	return fmt.Sprintf("set %s=%s", name, escape.Replace(value))
}

const wordLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
