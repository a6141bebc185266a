package manifest

import (
	"slices"
	"strings"
)

// Command is a command that a fix advises: one of clresolve's own, or a line for the shell. In JSON it is that line.
type Command struct {
	// Verb is clresolve's command, such as "install". It is empty for another program.
	Verb string
	// Text is what follows the verb, or else the whole line. Its words are quoted for the shell.
	Text string
	// prefix is the quoted argument of --prefix, if one is needed.
	prefix string
}

// Own returns one of clresolve's commands. The words must be quoted for the shell.
func Own(verb string, words ...string) Command {
	return Command{Verb: verb, Text: strings.Join(words, " ")}
}

// Shell returns a command for each line.
func Shell(lines ...string) (commands []Command) {
	for _, line := range lines {
		commands = append(commands, Command{Text: line})
	}
	return commands
}

var verbsOnAPrefix = []string{"install", "upgrade", "remove", "rollback", "verify", "gc", "list", "use", "env", "run"}

// OnPrefix returns the command as it must be typed to act on a prefix, which is given as a quoted argument.
func (c Command) OnPrefix(prefix string) Command {
	if slices.Contains(verbsOnAPrefix, c.Verb) {
		c.prefix = prefix
	}
	return c
}

// String returns the command as a shell reads it.
func (c Command) String() string {
	if c.Verb == "" {
		return c.Text
	}
	line := "clresolve " + c.Verb
	if c.prefix != "" {
		line += " --prefix " + c.prefix
	}
	return strings.TrimSpace(line + " " + c.Text)
}

// MarshalText returns the line.
func (c Command) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText takes any line for another program's.
func (c *Command) UnmarshalText(line []byte) error {
	*c = Command{Text: string(line)}
	return nil
}
