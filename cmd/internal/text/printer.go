// Package text writes what people read, and the scripts that shells read. Whatever came from a manifest,
// an index or a driver is escaped here for the place where it lands.
package text

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/clresolve/clresolve/manifest"
)

// Mark is the sign in front of a verdict.
type Mark struct{ sign, colour string }

// The marks.
var (
	Good    = Mark{"✓", "32"}
	Caution = Mark{"!", "33"}
	Bad     = Mark{"✗", "31"}
	Unsure  = Mark{"?", "33"}
	// Likely is for a prediction of success, which never gets a tick.
	Likely = Mark{"~", "32"}
	Aside  = Mark{"·", "2"}
)

// Printer writes lines of text in paragraphs.
type Printer struct {
	Out    io.Writer
	Colour bool
	// Width is the terminal's, in columns. With 0, as for a pipe, nothing is wrapped.
	Width int
	// Verbose adds notes, all the evidence and every fix.
	Verbose bool
	// OS is the system that the advice is for, which decides how variables are set.
	OS string
	// Prefix is the --prefix argument that advised commands need, already quoted, or "".
	Prefix string
	// NoUsers withholds the tick from a machine that works, as nothing in the application was seen to use it.
	NoUsers bool
	// Hooked is whether the application gets every healthy device from the start-up hook, visible or not.
	Hooked bool

	started, gap bool
	// told and advised hold what has been said, so that it is said once.
	told    []manifest.Finding
	advised []string
}

// Line writes prose, which is wrapped on a terminal. Control characters in it, newlines too, are shown as escapes.
func (p *Printer) Line(format string, args ...any) {
	line := Escape(fmt.Sprintf(format, args...))
	text := strings.TrimLeft(line, " ")
	p.prose(line[:len(line)-len(text)], text)
}

// Verbatim is [Printer.Line] for a command, a path or a line of a file. It is never wrapped, so it can be copied.
func (p *Printer) Verbatim(format string, args ...any) { p.write(Escape(fmt.Sprintf(format, args...))) }

// Instruct writes "PURPOSE: COMMAND". Where the two do not fit the terminal, the command gets a line of its own.
func (p *Printer) Instruct(purpose, command string) {
	if line := Escape(purpose + ": " + command); p.Width == 0 || columns(line) <= p.Width {
		p.write(line)
		return
	}
	p.Line("%s:", purpose)
	p.Verbatim("    %s", command)
}

// Marked writes prose behind a mark.
func (p *Printer) Marked(mark Mark, format string, args ...any) {
	p.prose(p.paint(mark.colour, mark.sign)+" ", Escape(fmt.Sprintf(format, args...)))
}

// Gap asks for a blank line, should anything follow.
func (p *Printer) Gap() { p.gap = p.started }

func (p *Printer) write(line string) {
	if p.gap {
		line = "\n" + line
	}
	p.started, p.gap = true, false
	_, _ = io.WriteString(p.Out, line+"\n") // With the reader gone there is nobody to tell.
}

func (p *Printer) paint(colour, text string) string {
	if !p.Colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Escape spells out the characters with which text could move the cursor, change colours or reorder a line.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029' {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Count returns "1 file" or "3 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
