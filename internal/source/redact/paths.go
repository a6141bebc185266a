package redact

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	// systemPath matches the paths under which nobody keeps a project.
	systemPath = lazily(`^(?:/(?:usr/(?:lib\w*|s?bin|share|include)|lib\w*|s?bin|etc|dev|sys|proc|nix/store|run/opengl-driver|snap|` +
		`var/lib/(?:flatpak|snapd)|opt/(?:rocm[\d.-]*|amdgpu[\w-]*|intel|nvidia|cuda[\d.-]*|homebrew)|System|Library)|` +
		`(?i:[a-z]:\\(?:Windows|Program Files(?: \(x86\))?)))(?:[/\\]|$)`)
	// commonName matches the parts of a path that are the same for everybody, or that a diagnosis depends on.
	commonName = lazily(`^(?:(?:HOME|USER|HOST|UUID|NAME)\d*(?:\.\w+)?|~|(?i:\.{0,2}|[a-z]:?|usr|local|opt|var|run|tmp|mnt|etc|bin|lib(?:32|64)?|share|` +
		`scripts|library|_internal|contents|frameworks|macos|applications|jars|plugins|[\w-]+-linux-gnu|appdata|roaming|` +
		`\.(?:local|cache|config|conda|venv|pixi|libs)|v?envs?|(?:mini|ana)?(?:conda|forge)3?|micromamba|conda-meta|(?:site|dist)-packages|` +
		`(?:python|pypy|cuda|rocm)[\d.-]*t?(?:\.exe)?|clresolve(?:-state|-\d+)?|packages|opencl|vendors|ocl-icd-system|pyopencl(?:\.libs)?|` +
		`nvidia|intel(?:-opencl|-ocl-cpu)?|pocl|kcache|` +
		`lib[\w.+-]*\.(?:so[\d.]*|dylib)(?:\.old)?|[\w.+-]+\.(?:dll|icd(?:\.disabled)?)|(?:jocl|lwjgl)[\w.-]*\.jar))$`)
	// pathInText matches a path after the character that stands before it. It passes over URLs.
	pathInText = lazily(`(^|[\s"'=;,(\[` + "`" + `]|:)((?:[A-Za-z]:|~|\.\.?)?[/\\][^\s"':;,()\[\]<>|` + "`" + `]+)`)
	pathPart   = lazily(`[^/\\]+`)
	// restOfName matches what follows where pathInText stops, if a few words on there is a separator inside a word.
	restOfName = lazily(`^(?:[ ',(\[)\]]+[^\s/\\"':;,()\[\]<>|=` + "`" + `]+){0,6}?(?:[ ',(\[]*[^\s/\\"':;<>|=` + "`" + `]*[\pL\pN)\]])[/\\][^\s"':;,()\[\]<>|` + "`" + `]*`)
	// finalName matches a last part of a path after which the text is surely something else.
	finalName = lazily(`(?i)(?:^/(?:home|Users)/[^/]+|^/root|\.(?:so[\d.]*|dylib|dll|icd))$`)
)

// wholePaths returns the paths in running text that go on past a blank, a bracket or an apostrophe.
func wholePaths(text string, exists func(string) bool) (paths []string) {
	for _, at := range pathInText().FindAllStringSubmatchIndex(text, -1) {
		before, start, end := text[at[2]:at[3]], at[4], at[5]
		if before == ":" && strings.HasPrefix(text[start:], "//") {
			continue
		}
		for !finalName().MatchString(text[start:end]) && restOfName().MatchString(text[end:]) {
			end += len(restOfName().FindString(text[end:]))
		}
		// Only a quotation mark, or the file itself, shows where a last name with a blank ends.
		line, _, _ := strings.Cut(text[start:min(len(text), end+longestName)], "\n")
		if closing := strings.Index(line[end-start:], before); closing >= 0 && (before == `"` || before == "'") && !finalName().MatchString(text[start:end]) {
			end += closing
		}
		for n := len(line); exists != nil && n > end-start; n-- {
			if next, _ := utf8.DecodeRuneInString(line[n:]); !isWordRune(next) && exists(line[:n]) {
				end = start + n
			}
		}
		if end > at[5] {
			paths = append(paths, strings.TrimRight(text[start:end], "."))
		}
	}
	return paths
}

// longestName is the most bytes that file systems allow in one name.
const longestName = 255

// learnPaths notes each path and the folders above it, as they read once the home folder has been replaced.
func (r *anonymizer) learnPaths(paths []string) {
	for _, path := range paths {
		path = strings.TrimRight(r.replaceHomes(Mask(path), func(string) {}), `/\`)
		r.whole[path] = true
		for ; path != "" && !systemPath().MatchString(path); path = path[:max(0, strings.LastIndexAny(path, `/\`))] {
			r.paths = append(r.paths, path)
		}
	}
	slices.SortFunc(r.paths, longestFirst)
	r.paths = slices.Compact(r.paths)
}

// replacePaths leaves of each path only its shape and its common names.
func (r *anonymizer) replacePaths(text string) string {
	for _, path := range r.paths {
		// An advised command has the path in a shell's quotes, and a finding may have it in Go's.
		quoted := strconv.Quote(path)
		for _, form := range slices.Compact([]string{path, strings.ReplaceAll(path, "'", `'\''`), quoted[1 : len(quoted)-1]}) {
			text = replaceWhere(text, form, func() string { return r.publicPath(path) }, func(before, after rune) bool {
				startsPath := !isWordRune(before) && !isSeparator(before) && before != '-' && before != '.'
				// A folder's bare name may be an ordinary word. One that was given whole may be anything, such as a stray ICD file's text.
				return startsPath && !isWordRune(after) && after != '-' && after != '_' && (r.whole[path] || strings.ContainsAny(path, `/\.`) || isSeparator(after))
			})
		}
	}
	return pathInText().ReplaceAllStringFunc(text, func(match string) string {
		parts := pathInText().FindStringSubmatch(match)
		path := strings.TrimRight(parts[2], ".") // A dot ends the sentence.
		if parts[1] == ":" && strings.HasPrefix(path, "//") {
			return match
		}
		return parts[1] + r.publicPath(path) + parts[2][len(path):]
	})
}

func (r *anonymizer) publicPath(path string) string {
	if systemPath().MatchString(path) || strings.HasSuffix(path, `:\Program`) { // The last is cut off at its blank.
		return path
	}
	return pathPart().ReplaceAllStringFunc(path, func(name string) string {
		if commonName().MatchString(name) {
			return name
		}
		return r.placeholder("NAME", name)
	})
}
