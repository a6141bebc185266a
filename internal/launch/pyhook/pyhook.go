// Package pyhook holds the Python start-up hook, for the wheel and for the application of a prefix.
package pyhook

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/profiles"
)

var (
	//go:embed _clresolve_hook/__init__.py
	startCode string
	//go:embed _clresolve_hook/launch.py
	launchCode string
	//go:embed _clresolve_hook/answer.py
	answerCode string
	//go:embed _clresolve_hook/ask.py
	askCode string
)

// Variable holds the same text as CLRESOLVE_ORIGINALS in a process whose launch environment came from the hook.
const Variable = "CLRESOLVE_HOOKED"

// OffVariable switches the hook off.
const OffVariable = "CLRESOLVE_NO_HOOK"

// Hook is one copy of the hook. The wheel's has at most a Filter.
type Hook struct {
	// ID tells this copy's files from those of other copies in the same folder.
	ID string
	// Prefix and Program are absolute, or relative to site-packages.
	Prefix, Program string
	// Home is the site-packages folder that the hook was written for: absolute, or relative to the prefix.
	Home string
	// Tag marks this application's lines in the prefix's pointer file.
	Tag string
	// Filter is the content of Windows' filter library, or "". With it the hook can hide the devices if the program has gone.
	Filter string
}

// File is one of a hook's files.
type File struct {
	// Name is slash-separated and relative to site-packages.
	Name    string
	Content string
}

// Package returns the name of the hook's Python package.
func (h Hook) Package() string { return strings.TrimSuffix("_clresolve_hook_"+h.ID, "_") }

// PathFile returns the name of the hook's .pth file.
func (h Hook) PathFile() string { return h.stem() + ".pth" }

func (h Hook) stem() string { return strings.TrimSuffix("clresolve-"+h.ID, "-") }

const prefixComment = "# Written by clresolve for the prefix "

// Files returns the hook's files, each after those that it needs. Python 3.15 and later read the .start file
// in place of the .pth file's import line. All text is ASCII, as Python may read it in any locale's encoding.
func (h Hook) Files() []File {
	var modules, off strings.Builder
	for _, profile := range profiles.All() {
		for _, name := range profile.Software.Modules {
			fmt.Fprintf(&modules, "%+q, ", name)
		}
		for _, offSwitch := range profile.Software.Off {
			if offSwitch.Variable != "" && offSwitch.Value != "" {
				fmt.Fprintf(&off, "%+q: %+q, ", offSwitch.Variable, offSwitch.Value)
			}
		}
	}
	settings := fmt.Sprintf("\n\nMODULES = (%s)\nOFF = {%s}\nPREFIX, PROGRAM, HOME, TAG = %s, %s, %s, %q\n",
		&modules, &off, bytesLiteral(h.Prefix), bytesLiteral(h.Program), bytesLiteral(h.Home), h.Tag)
	pth := fmt.Sprintf("import %s; %[1]s.start()\n", h.Package())
	if h.Prefix != "" {
		pth = prefixComment + strconv.QuoteToASCII(h.Prefix) + "\n" + pth
	}
	files := []File{
		{h.Package() + "/answer.py", answerCode},
		{h.Package() + "/ask.py", askCode},
		{h.Package() + "/launch.py", launchCode},
		{h.Package() + "/__init__.py", startCode + settings},
		{h.stem() + ".start", h.Package() + ":start\n"},
		{h.PathFile(), pth},
	}
	if h.Filter != "" {
		files = slices.Insert(files, 0, File{h.Package() + "/clresolv.dll", h.Filter})
	}
	return files
}

// IDOf returns Hook.ID from the name of a hook's .pth file, or "".
func IDOf(name string) string {
	id := strings.TrimSuffix(strings.TrimPrefix(name, "clresolve-"), ".pth")
	if (Hook{ID: id}).PathFile() != name {
		return ""
	}
	return id
}

// PrefixOf returns Hook.Prefix from the content of a hook's .pth file, or "".
func PrefixOf(pth string) string {
	line, _, _ := strings.Cut(pth, "\n")
	prefix, _ := strconv.Unquote(strings.TrimPrefix(line, prefixComment))
	return prefix
}

func bytesLiteral(text string) string {
	literal := []byte("b'")
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\\' || b == '\'' {
			literal = fmt.Appendf(literal, `\x%02x`, b)
		} else {
			literal = append(literal, b)
		}
	}
	return string(literal) + "'"
}
