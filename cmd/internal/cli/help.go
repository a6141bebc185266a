package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/clresolve/clresolve/cmd/internal/text"
)

// terminalWidth returns the columns of the terminal that a stream is, or 0 for a pipe or a file.
func terminalWidth(stream *os.File) int {
	width, _, err := term.GetSize(int(stream.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// mainGroup holds the commands that most people come for. Help gives the others by name alone.
const mainGroup = "Commands:"

// fitHelp makes help fit the terminal. On a pipe, a command's own help has cobra's layout.
func fitHelp(root *cobra.Command) {
	forPipe := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if width := terminalWidth(os.Stdout); width > 0 || cmd == root {
			writeHelp(&text.Printer{Out: cmd.OutOrStdout(), Width: width}, cmd)
		} else {
			forPipe(cmd, args)
		}
	})
}

func writeHelp(p *text.Printer, cmd *cobra.Command) {
	about := cmd.Long
	if about == "" {
		about = cmd.Short
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(about), "\n\n") {
		p.Gap()
		if strings.Contains(paragraph, "\n ") || strings.Contains(paragraph, "\t") || strings.HasPrefix(paragraph, " ") {
			writeCommands(p, paragraph) // It is laid out by hand.
		} else {
			p.Line("%s", strings.ReplaceAll(paragraph, "\n", " "))
		}
	}
	heading := func(title string) {
		p.Gap()
		p.Line("%s", title)
	}
	table := func(title string, rows [][]string) {
		if len(rows) > 0 {
			heading(title)
			p.Table("  ", rows)
		}
	}
	if cmd.HasParent() {
		heading("Usage:")
		p.Verbatim("  %s", cmd.UseLine())
	}
	if cmd.HasExample() {
		heading("Examples:")
		writeCommands(p, cmd.Example)
	}
	if cmd.HasParent() {
		table(mainGroup, commandRows(cmd, ""))
	} else {
		table(mainGroup, commandRows(cmd, mainGroup))
		p.Gap()
		var others [][]string
		for _, group := range append(slices.Clone(cmd.Groups()[1:]), &cobra.Group{Title: "Also:"}) {
			var names []string
			for _, row := range commandRows(cmd, group.ID) {
				names = append(names, row[0])
			}
			others = append(others, []string{group.Title, strings.Join(names, ", ")})
		}
		p.Table("", others)
	}
	table("Flags:", flagRows(cmd.LocalFlags()))
	table("Global flags:", flagRows(cmd.InheritedFlags()))
	if cmd.HasAvailableSubCommands() {
		p.Gap()
		p.Line("Exit codes: 0 fine, 1 unexpected, 2 bad usage or input, 3 the machine cannot meet the needs, 4 not found,")
		p.Line("5 download or integrity failure, 6 the plugins' folder cannot be changed, 7 the facts do not say.")
		p.Instruct("For more about a command", cmd.CommandPath()+" COMMAND --help")
	}
}

func writeCommands(p *text.Printer, lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		p.Verbatim("%s", strings.ReplaceAll(line, "\t", "  "))
	}
}

func commandRows(parent *cobra.Command, group string) (rows [][]string) {
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == group && cmd.IsAvailableCommand() {
			rows = append(rows, []string{cmd.Name(), cmd.Short})
		}
	}
	return rows
}

func flagRows(flags *pflag.FlagSet) (rows [][]string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		// pflag knows how to write the value's name and its default, but only for a whole set.
		alone := pflag.NewFlagSet("", pflag.ContinueOnError)
		alone.AddFlag(flag)
		name, usage, _ := strings.Cut(strings.TrimSpace(alone.FlagUsages()), "  ")
		rows = append(rows, []string{name, strings.Join(strings.Fields(usage), " ")})
	})
	return rows
}
