package clinfo

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]") })

// splitLines undoes what terminals and mail do to text. The last line is empty unless the text stops in mid-line.
func splitLines(text string) []string {
	if strings.Contains(text, "\x1b") {
		text = colourCode().ReplaceAllString(text, "")
	}
	lines := strings.Split(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\u00a0", " ", "\x00", "").Replace(text), "\n")
	for i, line := range lines {
		for strings.HasPrefix(strings.TrimLeft(line, " "), ">") {
			line = strings.TrimPrefix(strings.TrimLeft(line, " ")[1:], " ")
		}
		lines[i] = line
	}
	return uncomment(lines)
}

// uncomment takes off a mark that begins most lines, as when R's reprex or a script's author comments output out.
// On only a few lines, # is root's prompt or a label of --raw.
func uncomment(lines []string) []string {
	for _, mark := range []string{"#>", "##", "#", "//", "|"} {
		marked, filled := 0, 0
		for _, line := range lines {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "```") {
				filled++
			}
			if line == mark || strings.HasPrefix(line, mark+" ") {
				marked++
			}
		}
		if 2*marked <= filled {
			continue
		}
		for i, line := range lines {
			if rest, found := strings.CutPrefix(strings.TrimLeft(line, " "), mark); found {
				lines[i] = strings.TrimPrefix(rest, " ")
			}
		}
		break
	}
	return lines
}

// isListName reports whether a word begins as the names of extensions and features do.
func isListName(word string) bool {
	return strings.HasPrefix(word, "cl_") || strings.HasPrefix(word, "cles_") || strings.HasPrefix(word, "__opencl_c_")
}

// continuesList reports whether a line holds nothing but more of a list: names, and their versions.
func continuesList(line string) bool {
	words := strings.Fields(line)
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		return !isListName(word) && !strings.HasPrefix(word, "0x") && strings.Trim(word, "(0123456789.)") != ""
	})
}

// detectWrapping finds the width at which the text was wrapped, or 0, and whether words were split there. It goes by the
// lists of extensions: they are longer than any window, and clinfo never breaks them itself.
func detectWrapping(lines []string) (width int, splitsWords bool) {
	wrapped := false
	for _, line := range lines {
		words := strings.Fields(line)
		if len(words) < 2 || !isListName(words[1]) {
			continue
		}
		if isListName(words[0]) || isFragment(words[0]) {
			wrapped, splitsWords = true, splitsWords || !isListName(words[0])
			width = max(width, utf8.RuneCountInString(line))
		}
	}
	if !wrapped {
		return 0, false
	}
	// The first line of a wrapped list also reaches the width.
	for _, line := range lines {
		if strings.Contains(line, " cl_") && !strings.Contains(line, "0x") {
			width = max(width, utf8.RuneCountInString(line))
		}
	}
	return width, splitsWords
}

// isFragment reports whether text could be a piece of a list that was broken in the middle of a name.
func isFragment(text string) bool {
	name, _, _ := strings.Cut(text, ":0x")
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_ ") == ""
}

// unwrap joins the lines that a terminal or a mail program broke.
func unwrap(lines []string) []string {
	width, splitsWords := detectWrapping(lines)
	if width == 0 {
		return lines
	}
	var whole []string
	var current strings.Builder
	for i, line := range lines {
		current.WriteString(line)
		if i+1 < len(lines) && isRemainder(lines[i+1]) {
			room := width - utf8.RuneCountInString(line)
			if splitsWords && room == 0 {
				continue
			}
			if !splitsWords && room >= 0 && room <= len(strings.Fields(lines[i+1])[0]) {
				current.WriteByte(' ')
				continue
			}
		}
		whole = append(whole, current.String())
		current.Reset()
	}
	return whole
}

// isRemainder reports whether a line could be the rest of the one above.
func isRemainder(line string) bool {
	if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "[") || strings.HasPrefix(line, "```") {
		return false
	}
	_, labelled := parseLine(line)
	return !labelled
}
