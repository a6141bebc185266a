package redact

import (
	"slices"
	"strings"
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
)

// learnPaths notes each path and the folders above it, as they read once the home folder has been replaced.
func (r *anonymizer) learnPaths(paths []string) {
	for _, path := range paths {
		path = strings.TrimRight(r.replaceHomes(path, func(string) {}), `/\`)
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
		// An advised command has the path in a shell's quotes.
		for _, form := range []string{path, strings.ReplaceAll(path, "'", `'\''`)} {
			text = replaceWhere(text, form, func() string { return r.publicPath(path) }, func(before, after rune) bool {
				startsPath := !isWordRune(before) && !isSeparator(before) && before != '-' && before != '.'
				// A bare name may be an ordinary word, so it counts only as the start of a longer path, or as a file's name.
				return startsPath && !isWordRune(after) && after != '-' && after != '_' && (strings.ContainsAny(path, `/\.`) || isSeparator(after))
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
