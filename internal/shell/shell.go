// Package shell quotes words for the commands that clresolve prints and the scripts that it writes.
package shell

import (
	"strings"
	"sync"
	"unicode"

	"github.com/clresolve/clresolve/internal/procs"
)

// Dialect is the language of a shell's prompt.
type Dialect int

// The dialects. WindowsSh is that of Git Bash and its like.
const (
	Sh Dialect = iota
	PowerShell
	Cmd
	WindowsSh
)

var windowsShells = map[string]Dialect{"powershell.exe": PowerShell, "pwsh.exe": PowerShell, "cmd.exe": Cmd, "bash.exe": WindowsSh, "zsh.exe": WindowsSh}

// For returns the dialect in which to advise the user of the system goos. On Windows that is the one of the nearest
// shell above this process or, with none, PowerShell, which the Start menu's terminal opens.
func For(goos string) Dialect {
	if goos == "windows" {
		return nearest()
	}
	return Sh
}

var nearest = sync.OnceValue(func() Dialect {
	for _, program := range procs.Ancestors() {
		if dialect, isShell := windowsShells[strings.ToLower(program)]; isShell {
			return dialect
		}
	}
	return PowerShell
})

// Quote makes text one word for the user's prompt on the system goos. A script must name its own dialect.
func Quote(goos, text string) string { return For(goos).Quote(text) }

// Join quotes each of a command's arguments as Quote does.
func Join(goos string, words ...string) string { return For(goos).join(words) }

// Line is Join for a whole command, whose first word is the program.
func Line(goos string, words ...string) string { return For(goos).Line(words...) }

// Line returns the command that starts a program with some arguments.
func (d Dialect) Line(words ...string) string {
	if d == PowerShell && d.Quote(words[0]) != words[0] {
		return "& " + d.join(words) // A line that starts with a quote is only a string.
	}
	return d.join(words)
}

func (d Dialect) join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = d.Quote(word)
	}
	return strings.Join(quoted, " ")
}

// Quote makes text one word. It adds quotes only where they are needed.
func (d Dialect) Quote(text string) string {
	punctuation := [...]string{Sh: "_-+./:,=@", PowerShell: `_-+./:\`, Cmd: `_-+./:\`, WindowsSh: "_-+./:"}[d]
	switch {
	case isPlain(text, punctuation) && text[0] != '=': // zsh expands a leading "=".
		return text
	case d == Cmd:
		return doubleQuote(text)
	// Much advice is for an administrator's prompt, which may be another shell. All of Windows' read this alike.
	case d != Sh && !strings.ContainsAny(text, "$`\"“”„!\r\n") && !strings.Contains(text+`\`, `\\`):
		return `"` + text + `"`
	case d == PowerShell:
		return powerShellString(text)
	}
	return SingleQuote(text)
}

func isPlain(text, punctuation string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

// Set returns what to type to set a variable or, with an empty value, to remove it.
func (d Dialect) Set(name, value string) string {
	switch {
	case d == PowerShell && value == "":
		return "$env:" + name + " = $null"
	case d == PowerShell:
		return "$env:" + name + " = " + powerShellString(value)
	case d == Cmd:
		return setInCmd(name, value, "^%")
	case value == "":
		return "unset " + name
	}
	return "export " + name + "=" + d.Quote(value)
}

// SingleQuote makes text one word for a POSIX shell, always in quotes.
func SingleQuote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// powerShellString returns text as a literal. PowerShell takes typographic quotes for plain ones.
func powerShellString(text string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}
