package unpack

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxPathLength = 4095
	maxNameLength = 255
)

func refuse(name, why string, args ...any) error {
	return refusal(fmt.Sprintf("%.200q ", name) + fmt.Sprintf(why, args...))
}

// pathProblem says what is wrong with an entry's name or a link's target on any system, or returns "".
func pathProblem(path string) string {
	switch {
	case len(path) > maxPathLength:
		return "is too long a path"
	case !utf8.ValidString(path) || strings.Contains(path, "\x00"):
		return "is not UTF-8 text"
	case strings.HasPrefix(path, "/"):
		return "is an absolute path"
	case len(path) >= 2 && path[1] == ':' && 'a' <= path[0]|0x20 && path[0]|0x20 <= 'z':
		return "starts with a drive letter"
	case strings.Contains(path, `\`):
		return "has a backslash, where archives must use /"
	}
	return ""
}

// split checks an entry's name and returns its parts. The folder itself has none.
func (r rules) split(name string) (parts []string, err error) {
	if problem := pathProblem(name); problem != "" {
		return nil, refuse(name, "%s", problem)
	}
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case part == "" || part == ".":
			continue
		case part == "..":
			return nil, refuse(name, `has "..", which can leave the folder`)
		case len(part) > maxNameLength:
			return nil, refuse(name, "has a name of more than %d bytes", maxNameLength)
		case r.windows && windowsProblem(part) != "":
			return nil, refuse(name, "%s", windowsProblem(part))
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// windowsProblem says why Windows cannot hold a file of this name, or returns "".
func windowsProblem(name string) string {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	stem = strings.TrimRight(stem, " ")
	isPort := (strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT")) &&
		utf8.RuneCountInString(stem) == 4 && strings.ContainsAny(stem[3:], "123456789¹²³")
	switch {
	case isPort || slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem):
		return "has a name that Windows reserves for a device"
	case strings.HasSuffix(name, ".") || strings.HasSuffix(name, " "):
		return "has a name that ends in a dot or a space, which Windows drops"
	case strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || strings.ContainsRune(`<>:"|?*`, c) }):
		return "has a character that Windows forbids in names"
	}
	return ""
}

// fold returns the same text for names that a disk on macOS or Windows takes for one.
func fold(name string) string {
	if !strings.ContainsFunc(name, func(c rune) bool { return c >= utf8.RuneSelf }) {
		return strings.ToLower(name)
	}
	return strings.Map(func(c rune) rune {
		// The smallest of a letter's cases stands for them all.
		least := c
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		if least < utf8.RuneSelf {
			return unicode.ToLower(least)
		}
		return least
	}, ligatures.Replace(norm.NFD.String(name)))
}

// ligatures are the letters that macOS takes for two or three.
var ligatures = strings.NewReplacer("ß", "ss", "ẞ", "ss", "ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st", "և", "եւ")
