package wheel

import (
	"bufio"
	"net/textproto"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/shell"
)

// UnmetRequirement is a requirement of a wheel that nothing meets.
type UnmetRequirement struct {
	Name string
	// Requirement is the name with its range or URL, as pip takes it.
	Requirement string
	// Found is the version that is there instead, if any.
	Found string
}

// UnmetRequirements returns the requirements of the wheel installed in target that neither the environment nor the
// search folders meet. Those of extras, and those whose markers rule this Python out, do not count.
func (e *Environment) UnmetRequirements(target string, search []string) []UnmetRequirement {
	versions := map[string]string{}
	for name, version := range e.Distributions {
		versions[normalName(name)] = version
	}
	for _, dir := range search {
		for _, metadata := range metadataIn(dir) {
			versions[normalName(metadata.Get("Name"))] = metadata.Get("Version")
		}
	}
	var lacks []UnmetRequirement
	for _, metadata := range metadataIn(target) {
		for _, line := range metadata.Values("Requires-Dist") {
			name, specifiers, marker := splitRequirement(line)
			found, present := versions[normalName(name)]
			if name != "" && markerHolds(marker, e.Markers) && (!present || !isURL(specifiers) && !satisfies(found, specifiers)) {
				lacks = append(lacks, UnmetRequirement{Name: name, Requirement: name + specifiers, Found: found})
			}
		}
	}
	return lacks
}

// Command returns the line to type to run one of this Python's modules.
func (e *Environment) Command(module string, args ...string) string {
	return shell.Line(runtime.GOOS, slices.Concat([]string{e.Python, "-m", module}, args)...)
}

func metadataIn(dir string) []textproto.MIMEHeader {
	entries, _ := os.ReadDir(dir)
	var all []textproto.MIMEHeader
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".dist-info") {
			continue
		}
		if f, err := os.Open(filepath.Join(dir, entry.Name(), "METADATA")); err == nil {
			// With no description the header ends in EOF, which is reported beside all its fields.
			header, _ := textproto.NewReader(bufio.NewReader(f)).ReadMIMEHeader()
			all = append(all, header)
			_ = f.Close()
		}
	}
	return all
}

const nameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

// splitRequirement takes "name[extra] (>=1, <2); marker" apart. A URL stands in place of the range, as " @ URL".
// Anything that could not be part of a name or a range is dropped.
func splitRequirement(line string) (name, specifiers, marker string) {
	line = strings.TrimLeft(line, " -")
	rest := strings.TrimLeft(line, nameLetters)
	name = line[:len(line)-len(rest)]
	if rest = strings.TrimSpace(rest); strings.HasPrefix(rest, "[") {
		_, rest, _ = strings.Cut(rest, "]")
	}
	// A URL may hold a semicolon, so only a space ends it.
	if after, ok := strings.CutPrefix(strings.TrimSpace(rest), "@"); ok {
		url, marker, _ := strings.Cut(strings.TrimSpace(after), " ")
		return name, urlMark + strings.TrimSuffix(url, ";"), strings.TrimLeft(marker, " ;")
	}
	rest, marker, _ = strings.Cut(rest, ";")
	specifiers = strings.NewReplacer(" ", "", "(", "", ")", "").Replace(rest)
	if strings.Trim(specifiers, nameLetters+"<>=!~*+,") != "" {
		specifiers = ""
	}
	return name, specifiers, marker
}

const urlMark = " @ "

func isURL(specifiers string) bool { return strings.HasPrefix(specifiers, urlMark) }

func normalName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
}
