package machinefile

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"os/user"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// identity holds the names and folders that would identify a report's author.
type identity struct{ users, hosts, homes []string }

func localIdentity() identity {
	var private identity
	for _, name := range []string{"USER", "LOGNAME", "USERNAME", "SUDO_USER"} {
		private.users = append(private.users, os.Getenv(name))
	}
	home, _ := os.UserHomeDir()
	private.homes = []string{home}
	if current, err := user.Current(); err == nil {
		private.users = append(private.users, current.Username[strings.LastIndex(current.Username, `\`)+1:])
		private.homes = append(private.homes, current.HomeDir)
	}
	host, _ := os.Hostname()
	short, _, _ := strings.Cut(host, ".")
	private.hosts = []string{host, short, os.Getenv("COMPUTERNAME")}
	return private
}

// genericNames are account and host names that identify nobody, and that also occur in paths and advice. They are
// replaced only where they are unambiguous: in a home folder's path, and next to an @.
const genericNames = "root admin administrator user users guest default public shared test dev home host localhost " +
	"app build runner work data opt lib bin usr var tmp etc local share server desktop docker conda python linuxbrew " +
	"gpu cpu opencl cuda rocm amd nvidia intel mesa pocl arm apple video render linux ubuntu debian fedora arch nixos"

// productFields describe hardware and software, in words that may happen to be somebody's name. The diagnosis depends
// on them, so only home folders and UUIDs are replaced there.
var productFields = []string{
	"Machine.OS", "Machine.Arch", "System.Distro", "System.DistroLike", "System.Codename", "System.Name", "System.Container",
	"Card.Name", "Card.Address", "Card.Compatible", "Card.KernelDriver", "Hardware.WSLLibraries", "Node.Path",
	"Loader.Name", "Loader.Vendor", "Platform.Name", "Platform.Vendor", "Platform.Version", "Experiment.Devices",
	"Device.ID", "Device.Name", "Device.Board", "Device.Vendor", "Device.Platform", "Device.PlatformVersion", "Device.VersionText",
	"Device.Card", "Device.PCI", "Device.Extensions", "Device.Features", "Device.Switchable", "Finding.Device",
}

const (
	nameCharacters = `[^\\/\s:;,'"<>|()\[\]` + "`]"
	// A Windows profile's name may have blanks, which only the separator after it reveals.
	homePattern = `(?:/home/|/Users/|(?i:[\\/]+Users\\+|\\Documents and Settings\\+))(` + nameCharacters + `+)` +
		`((?: ` + nameCharacters + `+){1,3}[\\/])?`
	// NVIDIA's and AMD's variables take a shortened UUID too.
	uuidPattern = `(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b|\b(?:GPU|MIG)-[0-9a-f]{8}[0-9a-f-]*`
)

// redactor replaces private text. Different originals get different placeholders, because libraries' paths are the keys
// that tie entries, drivers and devices together.
type redactor struct {
	homes, uuids *regexp.Regexp
	ownHomes     []string
	// names maps each user's and host's name to USER or HOST.
	names map[string]string
	// ordinary holds the words of the hardware's own names, which are treated like genericNames.
	ordinary     map[string]bool
	placeholders map[string]map[string]string
}

// redacted returns copies with nothing private in them.
func redacted(m *platforms.Machine, findings []manifest.Finding, private identity) (*platforms.Machine, []manifest.Finding) {
	type content struct {
		Machine  *platforms.Machine
		Findings []manifest.Finding
	}
	var clone content
	data, _ := json.Marshal(content{m, findings})
	_ = json.Unmarshal(data, &clone) // Both are plain data, so the round trip cannot fail.

	r := &redactor{
		homes: regexp.MustCompile(homePattern), uuids: regexp.MustCompile(uuidPattern),
		names: map[string]string{}, ordinary: map[string]bool{}, placeholders: map[string]map[string]string{},
	}
	for _, home := range append(slices.Clone(private.homes), "/root") {
		// Leave a home to homePattern where that matches, as it tells /home/ann from /home/ann.lee.
		if home = strings.TrimRight(home, `/\`); len(home) > len("C:") && r.homes.FindString(home) != home {
			r.ownHomes = append(r.ownHomes, home)
		}
	}
	r.addNames("HOST", private.hosts...)
	r.addNames("USER", private.users...)
	rewrite(reflect.ValueOf(&clone), false, r.learn)
	rewrite(reflect.ValueOf(&clone), false, r.redact)
	return clone.Machine, clone.Findings
}

// rewrite passes every free string in v through change. Typed strings are enumerations, and keys are variables' names.
// Going by reflection, it cannot miss a field that is added later.
func rewrite(v reflect.Value, product bool, change func(text string, product bool) string) {
	switch v.Kind() {
	case reflect.Pointer:
		rewrite(v.Elem(), product, change)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				rewrite(value, slices.Contains(productFields, v.Type().Name()+"."+field.Name), change)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			rewrite(v.Index(i), product, change)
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

func (r *redactor) addNames(kind string, names ...string) {
	for _, name := range names {
		if name != "" {
			r.names[name], r.names[strings.ToLower(name)], r.names[strings.ToUpper(name)] = kind, kind, kind
		}
	}
}

// learn notes the owners of home folders, who may be named elsewhere too, and the words that describe the hardware.
func (r *redactor) learn(text string, product bool) string {
	r.replaceHomes(text, func(owner string) { r.addNames("USER", owner) })
	if product {
		for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return !isWordRune(c) }) {
			r.ordinary[word] = true
		}
	}
	return text
}

func (r *redactor) redact(text string, product bool) string {
	text = r.replaceHomes(text, func(string) {})
	text = r.uuids.ReplaceAllStringFunc(text, func(uuid string) string { return r.placeholder("UUID", uuid) })
	if product {
		return text
	}
	// Longest first, so that a host's full name is replaced as a whole.
	longest := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(r.names), longest) {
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
func (r *redactor) replaceHomes(text string, found func(owner string)) string {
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
func (r *redactor) placeholder(kind, original string) string {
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
