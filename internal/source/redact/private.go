package redact

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Identity holds the names and folders that would identify a report's author.
type Identity struct {
	Users, Hosts, Homes []string
	// Paths are whole paths that the report may mention. Others are found too, but their ends are a guess.
	Paths []string
	// exists, if not nil, helps with that guess.
	exists func(path string) bool
}

// LocalIdentity returns this user's and this computer's.
func LocalIdentity() Identity {
	var private Identity
	for _, name := range []string{"USER", "LOGNAME", "USERNAME", "SUDO_USER"} {
		private.Users = append(private.Users, os.Getenv(name))
	}
	home, _ := os.UserHomeDir()
	private.Homes = []string{home}
	if current, err := user.Current(); err == nil {
		private.Users = append(private.Users, current.Username[strings.LastIndex(current.Username, `\`)+1:])
		private.Homes = append(private.Homes, current.HomeDir)
	}
	host, _ := os.Hostname()
	short, _, _ := strings.Cut(host, ".")
	private.Hosts = []string{host, short, os.Getenv("COMPUTERNAME")}
	if dir, err := os.Getwd(); err == nil {
		private.Paths = []string{dir}
	}
	for _, variable := range os.Environ() {
		_, value, _ := strings.Cut(variable, "=")
		for _, path := range filepath.SplitList(value) {
			if filepath.IsAbs(path) {
				private.Paths = append(private.Paths, path)
			}
		}
	}
	private.exists = func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	return private
}

// genericNames are account and host names that identify nobody, and that also occur in paths and advice. They are
// replaced only where they are unambiguous: in a home folder's path, and next to an @.
const genericNames = "root admin administrator user users guest default public shared test dev home host localhost " +
	"app build runner work data opt lib bin usr var tmp etc local share server desktop docker conda python linuxbrew " +
	"gpu cpu opencl cuda rocm amd nvidia intel mesa pocl arm apple video render linux ubuntu debian fedora arch nixos"

const (
	nameCharacters = `[^\\/\s:;,'"<>|()\[\]` + "`]"
	// A Windows profile's name may have blanks, which only the separator after it reveals.
	homePattern = `(?:/home/|/Users/|(?i:[\\/]+Users\\+|\\Documents and Settings\\+))(` + nameCharacters + `+)` +
		`((?: ` + nameCharacters + `+){1,3}[\\/])?`
	// NVIDIA's and AMD's variables take a shortened UUID too.
	uuidPattern = `(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b|\b(?:GPU|MIG)-[0-9a-f]{8}[0-9a-f-]*`
)

// anonymizer replaces private text. Different originals get different placeholders, because libraries' paths are the keys
// that tie entries, drivers and devices together.
type anonymizer struct {
	homes, uuids *regexp.Regexp
	ownHomes     []string
	// paths are the known ones, longest first.
	paths []string
	// whole tells those that were given from the folders above them.
	whole         map[string]bool
	productFields []string
	// names maps each user's and host's name to USER or HOST.
	names map[string]string
	// ordinary holds the words of the hardware's own names, which are treated like genericNames.
	ordinary     map[string]bool
	placeholders map[string]map[string]string
}

// Anonymize replaces the private text in all the strings that a pointer leads to. productFields, each TYPE.FIELD,
// describe hardware and software in words that may happen to be somebody's name, so names stay there.
func Anonymize(content any, private Identity, productFields []string) {
	r := &anonymizer{
		homes: regexp.MustCompile(homePattern), uuids: regexp.MustCompile(uuidPattern),
		whole: map[string]bool{}, productFields: productFields, names: map[string]string{}, ordinary: map[string]bool{}, placeholders: map[string]map[string]string{},
	}
	for _, home := range append(slices.Clone(private.Homes), "/root") {
		// Leave a home to homePattern where that matches, as it tells /home/ann from /home/ann.lee.
		if home = strings.TrimRight(home, `/\`); len(home) > len("C:") && r.homes.FindString(home) != home {
			r.ownHomes = append(r.ownHomes, home)
		}
	}
	r.addNames("HOST", private.Hosts...)
	r.addNames("USER", private.Users...)
	r.rewrite(reflect.ValueOf(content), false, r.learn)
	paths := slices.Clone(private.Paths)
	r.rewrite(reflect.ValueOf(content), false, func(text string, _ bool) string {
		paths = append(paths, wholePaths(text, private.exists)...)
		return text
	})
	r.learnPaths(paths)
	r.rewrite(reflect.ValueOf(content), false, r.redact)
}

// rewrite passes every free string in v through change. Typed strings are enumerations, and keys are variables' names.
// Going by reflection, it cannot miss a field that is added later.
func (r *anonymizer) rewrite(v reflect.Value, product bool, change func(text string, product bool) string) {
	switch v.Kind() {
	case reflect.Pointer:
		r.rewrite(v.Elem(), product, change)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				r.rewrite(value, slices.Contains(r.productFields, v.Type().Name()+"."+field.Name), change)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			r.rewrite(v.Index(i), product, change)
		}
	case reflect.Map:
		if values, ok := v.Interface().(map[string]string); ok {
			for _, key := range slices.Sorted(maps.Keys(values)) {
				values[key] = change(values[key], product)
			}
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(change(v.String(), product))
		}
	}
}

func (r *anonymizer) addNames(kind string, names ...string) {
	for _, name := range names {
		if name != "" {
			r.names[name], r.names[strings.ToLower(name)], r.names[strings.ToUpper(name)] = kind, kind, kind
		}
	}
}

// learn notes the owners of home folders, who may be named elsewhere too, and the words that describe the hardware.
func (r *anonymizer) learn(text string, product bool) string {
	r.replaceHomes(text, func(owner string) { r.addNames("USER", owner) })
	if product {
		for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return !isWordRune(c) }) {
			r.ordinary[word] = true
		}
	}
	return text
}

func (r *anonymizer) redact(text string, product bool) string {
	text = r.replaceHomes(Mask(text), func(string) {})
	text = r.uuids.ReplaceAllStringFunc(text, func(uuid string) string { return r.placeholder("UUID", uuid) })
	if product {
		return text
	}
	text = r.replacePaths(text)
	for _, name := range slices.SortedFunc(maps.Keys(r.names), longestFirst) {
		ordinary := r.ordinary[name] || slices.Contains(strings.Fields(genericNames), strings.ToLower(name))
		text = replaceWhere(text, name, func() string { return r.placeholder(r.names[name], name) }, func(before, after rune) bool {
			switch {
			case isWordRune(before) || isWordRune(after):
				return false
			case before == '@' || after == '@':
				return true
			case len(name) < 3: // Such as "so" or "cl", unless it is a whole folder's name.
				return !ordinary && isSeparator(before) && (isSeparator(after) || after == utf8.RuneError)
			}
			return !ordinary
		})
	}
	return text
}

// replaceHomes replaces each home folder with a path that is still absolute, and tells found whose it was.
func (r *anonymizer) replaceHomes(text string, found func(owner string)) string {
	for _, home := range r.ownHomes {
		start := home[:strings.IndexAny(home, `/\`)+1]
		text = replaceWhere(text, home, func() string { return start + r.placeholder("HOME", home) }, func(before, after rune) bool {
			return !isWordRune(before) && !isWordRune(after) && after != '-' && after != '_'
		})
	}
	return r.homes.ReplaceAllStringFunc(text, func(home string) string {
		parts := r.homes.FindStringSubmatch(home)
		owner, rest := parts[1], parts[2]
		folder := home[:len(home)-len(owner)-len(rest)]
		if rest != "" && folder != "/home/" {
			owner, rest = owner+rest[:len(rest)-1], rest[len(rest)-1:]
		} else if trimmed := strings.TrimRight(owner, "."); trimmed != "" {
			owner, rest = trimmed, owner[len(trimmed):]+rest // The dot ends a sentence.
		}
		found(owner)
		return home[:1] + r.placeholder("HOME", folder+owner) + rest
	})
}

// placeholder returns HOME for the first home that it is asked about, HOME2 for the second, and so on.
func (r *anonymizer) placeholder(kind, original string) string {
	if r.placeholders[kind] == nil {
		r.placeholders[kind] = map[string]string{original: kind}
	}
	known := r.placeholders[kind]
	if known[original] == "" {
		known[original] = kind + strconv.Itoa(len(known)+1)
	}
	return known[original]
}

// replaceWhere replaces each occurrence of old whose neighbours pass the test. At an end of the text,
// the neighbour is utf8.RuneError.
func replaceWhere(text, old string, replacement func() string, test func(before, after rune) bool) string {
	var out strings.Builder
	for done := 0; ; {
		at := strings.Index(text[done:], old)
		if at < 0 {
			return out.String() + text[done:]
		}
		out.WriteString(text[done : done+at])
		before, _ := utf8.DecodeLastRuneInString(text[:done+at])
		done += at + len(old)
		if after, _ := utf8.DecodeRuneInString(text[done:]); test(before, after) {
			out.WriteString(replacement())
		} else {
			out.WriteString(old)
		}
	}
}

func isWordRune(c rune) bool  { return unicode.IsLetter(c) || unicode.IsDigit(c) }
func isSeparator(c rune) bool { return c == '/' || c == '\\' }

// longestFirst orders replacements so that a host's full name, or a whole path, is replaced before a part of it.
func longestFirst(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
