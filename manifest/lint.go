package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/wordlist"
)

// Lint returns warnings and notes about a valid manifest that probably does not say what its author meant.
func Lint(m *Manifest) []Finding {
	l := &linter{m: m, builds: map[target][]build{}}
	l.needs(m.OpenCL, "opencl")
	for i := range m.Artifacts {
		l.artifact(i)
	}
	if m.Provides != nil {
		l.capabilities(m.Provides.Extensions, m.Provides.Features, "provides")
	}
	for _, name := range slices.Sorted(maps.Keys(m.Requires)) {
		if conflict, ok := m.Conflicts[name]; name == m.Name {
			l.warnf([]string{"requires", name}, "%s requires itself", name)
		} else if ok && (conflict.String() == "*" || conflict.String() == m.Requires[name].String()) {
			l.warnf([]string{"conflicts", name}, "%s is both required and in conflict, so this version can never be installed", name)
		}
	}
	sortByPosition(l.warnings)
	return l.warnings
}

type linter struct {
	m        *Manifest
	warnings []Finding
	// builds holds the artifacts seen so far that no other shadows.
	builds map[target][]build
}

func (l *linter) warnf(path []string, format string, args ...any) {
	l.add(SeverityWarning, path, format, args...)
}

func (l *linter) add(severity Severity, path []string, format string, args ...any) {
	if len(l.warnings) >= maxMistakes {
		return
	}
	line, column := l.m.Position(path...)
	l.warnings = append(l.warnings, Finding{
		Code: CodeManifestDoubtful, Severity: severity, Summary: fmt.Sprintf(format, args...),
		Plugin: l.m.Name, File: l.m.fileName(), Line: line, Column: column,
	})
}

func below(path []string, steps ...string) []string { return slices.Concat(path, steps) }

// needs checks one block as written.
func (l *linter) needs(n *Needs, path ...string) {
	if n == nil || n.None {
		return
	}
	l.values(n, path)
	l.aliases(n, path)
	for i := range n.Kernels {
		for j, test := range n.Kernels[i].Tests {
			l.kernelTest(test, below(path, "kernels", strconv.Itoa(i), "test", strconv.Itoa(j)))
		}
	}
	for i := range n.Any {
		l.values(&n.Any[i], below(path, "any", strconv.Itoa(i)))
	}
}

// kernelTest warns of a test that a driver would pass by doing nothing, as some broken ones do.
func (l *linter) kernelTest(test KernelTest, path []string) {
	if !slices.ContainsFunc(test.Args, func(a KernelArg) bool {
		for i := range max(len(a.Data), len(a.Expect)) {
			before := json.Number("0")
			if len(a.Data) > 0 {
				before = a.Data[i%len(a.Data)]
			}
			if len(a.Expect) > 0 && a.Expect[i%len(a.Expect)] != before {
				return true
			}
		}
		return false
	}) {
		l.warnf(path, `the test of %s expects no value to change, so a driver that computes nothing would pass; give an argument "expect"`, test.Kernel)
	}
}

// aliases notes a capability that drivers report under either of two names. It is not a warning, because the kernels
// may test for only one of the names.
func (l *linter) aliases(n *Needs, path []string) {
	for _, alias := range capabilityAliases {
		extension, feature := slices.Index(n.Extensions, alias.extension), slices.Index(n.Features, alias.feature)
		hint := "some devices offer %s only as %s; if the kernels work with both, write any: [{extensions: [%s]}, {features: [%s]}]"
		if extension >= 0 {
			l.add(SeverityNote, below(path, "extensions", strconv.Itoa(extension)), hint, alias.extension, alias.feature, alias.extension, alias.feature)
		} else if feature >= 0 {
			l.add(SeverityNote, below(path, "features", strconv.Itoa(feature)), hint, alias.feature, alias.extension, alias.extension, alias.feature)
		}
	}
}

func (l *linter) values(n *Needs, path []string) {
	l.apiRange(n.Version, below(path, "version"))
	l.apiRange(n.Loader.Level, below(path, "loader"))
	if n.Implies20() && slices.ContainsFunc(apiVersions, func(v APIVersion) bool { return v.Major >= 3 && n.Version.ContainsAPI(v) }) {
		l.warnf(below(path, "version"), `%q with no "features" asks for every OpenCL 2.0 feature, which many 3.0 devices lack, `+
			`NVIDIA's among them; list the features that the kernels use, or write "features: []"`, n.Version)
	}
	if n.Memory > 0 && n.Memory < 1<<20 {
		l.warnf(below(path, "memory"), "every device has %s of memory; is a unit such as GiB missing?", n.Memory)
	}
	if n.Allocation > 0 && n.Allocation < 1<<20 {
		l.warnf(below(path, "allocation"), "every device allows a buffer of %s; is a unit such as GiB missing?", n.Allocation)
	}
	if n.LocalMemory > 0 && n.LocalMemory < 1<<10 {
		l.warnf(below(path, "local_memory"), "every device has %s of local memory; is a unit such as KiB missing?", n.LocalMemory)
	}
	l.capabilities(n.Extensions, n.Features, path...)
}

func (l *linter) apiRange(r Range, path []string) {
	if r.OldestAPI().IsZero() {
		var known []string
		for _, v := range apiVersions {
			known = append(known, v.String())
		}
		l.warnf(path, "%q admits no OpenCL version; they are %s", r, wordlist.Join(known, "and"))
	}
}

func (l *linter) capabilities(extensions, features []string, path ...string) {
	check := func(kind string, names, known []string, otherKind string, other []string) {
		for i, name := range names {
			if slices.Contains(known, name) || len(l.warnings) >= maxMistakes {
				continue
			}
			hint := didYouMean(name, known)
			if slices.Contains(other, name) {
				hint = fmt.Sprintf("it belongs under %q", otherKind+"s")
			} else if hint == "" {
				hint = "only a device that reports exactly this name will do"
			}
			l.warnf(below(path, kind+"s", strconv.Itoa(i)), "%s is not a known %s; %s", quote(name), kind, hint)
		}
	}
	known := knownCapabilities()
	check("extension", extensions, known.extensions, "feature", known.features)
	check("feature", features, known.features, "extension", known.extensions)
}

func (l *linter) artifact(i int) {
	a, path := &l.m.Artifacts[i], []string{"artifacts", strconv.Itoa(i)}
	l.needs(a.OpenCL, below(path, "opencl")...)
	if earlier := l.shadowOf(a); earlier != nil {
		l.warnf(below(path, "id"), "artifact %q can never be chosen: %q comes first and fits wherever it does; "+
			"put the more demanding build first", a.ID, earlier.ID)
	}
	if isRemote(a.URL) {
		if location, err := locate("", a.URL); err == nil && !redact.LostCredentials(location) && redact.LostCredentials(redact.Storable(location)) {
			l.warnf(below(path, "url"), "the URL of %s holds credentials, which an index, a lock or a prefix will not store; "+
				"only this manifest itself, or a folder that holds it, can fetch the file", a.FileName())
		}
	}
	if !a.Glibc.IsZero() && a.OS != "" && a.OS != "linux" {
		l.warnf(below(path, "glibc"), "glibc means nothing on %s", a.OS)
	}
	if !a.Libstdcxx.IsZero() && a.OS != "" && a.OS != "linux" {
		l.warnf(below(path, "libstdcxx"), "libstdcxx means nothing on %s", a.OS)
	}
	if a.Format == "" && a.Packing() == FormatFile && slices.ContainsFunc(
		[]string{".bz2", ".7z", ".rar", ".gz", ".xz", ".zst", ".conda"},
		func(suffix string) bool { return strings.HasSuffix(strings.ToLower(a.FileName()), suffix) }) {
		l.warnf(below(path, "url"), `%s cannot be unpacked, so it would be refused; pack it as tar.gz, tar.zst, tar.xz or zip, `+
			`or write "format: file"`, a.FileName())
	}
}
