package shell

import (
	"fmt"
	"slices"
	"strings"
)

// doubleQuote quotes for cmd's prompt. Quotes and line breaks are dropped: cmd cannot pass them safely, and no Windows
// path holds one.
func doubleQuote(text string) string {
	// cmd expands %NAME% even inside quotes, so each percent sign is escaped between two quoted parts.
	parts := strings.Split(strings.NewReplacer(`"`, "", "\r", "", "\n", "").Replace(text), "%")
	for i, part := range parts {
		parts[i] = inQuotes(part)
	}
	return strings.Join(parts, "^%")
}

// inQuotes doubles the backslashes before the closing quote, which would otherwise escape it.
func inQuotes(text string) string {
	return `"` + text + text[len(strings.TrimRight(text, `\`)):] + `"`
}

// SetInBatchFile returns the line of a batch file that sets a variable or, with an empty value, removes it.
func SetInBatchFile(name, value string) string { return setInCmd(name, value, "%%") }

// setInCmd writes each percent sign as given. Where quotes will not do, each special character is escaped instead.
func setInCmd(name, value, percent string) string {
	if !strings.Contains(value, `"`) && (percent == "%%" || !strings.Contains(value, "%")) {
		return fmt.Sprintf(`set "%s=%s"`, name, strings.ReplaceAll(value, "%", percent))
	}
	escape := strings.NewReplacer("%", percent, "^", "^^", `"`, `^"`, "&", "^&", "|", "^|", "<", "^<", ">", "^>", "(", "^(", ")", "^)")
	return fmt.Sprintf("set %s=%s", name, escape.Replace(value))
}

// cmdsOwnVariables are those that cmd expands though no environment holds them.
var cmdsOwnVariables = strings.Fields("CD DATE TIME RANDOM ERRORLEVEL CMDEXTVERSION CMDCMDLINE HIGHESTNUMANODENUMBER " +
	"COMSPEC PATHEXT PROMPT FIRMWARE_TYPE __CD__ __APPDIR__")

// BatchCall returns the line with which `cmd /c` gives a batch file its arguments as text. Nothing protects a quote,
// a line break or %NAME% there, so those are refused.
func BatchCall(words []string, getenv func(string) string) (string, error) {
	quoted := slices.Clone(words)
	for i, word := range words {
		if strings.ContainsAny(word, "\"\r\n") {
			return "", fmt.Errorf("a batch file cannot be given a quote or a line break, as in %q", word)
		}
		punctuation := `_-+./:\@*?#$~`
		if strings.IndexAny(word, "-/") == 0 {
			punctuation += "=," // Batch files count on cmd to split --option=value.
		}
		if !isPlain(word, punctuation) {
			quoted[i] = inQuotes(word)
		}
	}
	line := strings.Join(quoted, " ")
	parts := strings.Split(line, "%")
	for i := 1; i < len(parts)-1; i++ {
		name, _, _ := strings.Cut(parts[i], ":")
		if strings.HasPrefix(name, "=") || name != "" && getenv(name) != "" || slices.Contains(cmdsOwnVariables, strings.ToUpper(name)) {
			return "", fmt.Errorf("a batch file would get the value of a variable in place of %%%s%%", parts[i])
		}
	}
	return line, nil
}
