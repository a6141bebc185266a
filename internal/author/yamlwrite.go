package author

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/clresolve/clresolve/manifest"
)

// document is YAML under construction. Text from outside enters through scalar or comment alone.
type document struct{ bytes.Buffer }

func (d *document) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

// comment writes one line of comment, which no character of its text can end.
func (d *document) comment(indent int, format string, args ...any) {
	text := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, fmt.Sprintf(format, args...))
	d.line("%s# %s", strings.Repeat(" ", indent), text)
}

var (
	plainScalar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(https?://|\.\./|[A-Za-z_])[\w./+-]*$`) })
	keyword     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`) })
)

// scalar quotes text unless it reads as the same string wherever it stands. YAML knows all of Go's escapes.
func scalar(text string) string {
	if plainScalar().MatchString(text) && !keyword().MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// digestScalar quotes only the rare digest that would read as a number.
func digestScalar(digest string) string {
	if strings.Trim(digest, "0123456789e") == "" {
		return strconv.Quote(digest)
	}
	return digest
}

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = scalar(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (d *document) identity(id identity) {
	d.line("schema: %d", manifest.SchemaVersion)
	d.line("name: %s", scalar(id.name))
	if id.unversioned {
		d.comment(0, "No file name told the version.")
	}
	d.line("version: %s", versionScalar(id.version))
}

// versionScalar leaves three numbers bare, as they cannot read as one.
func versionScalar(version string) string {
	if strings.Count(version, ".") == 2 && strings.Trim(version, "0123456789.") == "" {
		return version
	}
	return scalar(version)
}

const pluginHints = `# summary: What it does, in one line
# license: BSD-3-Clause
# homepage: https://example.org
# hosts: {napari: ">=0.5"}
# requires: {other-plugin: "^1.0"}

`

const pluginNeeds = `# What one device must offer. A binary does not tell what its kernels need, so state that here.
opencl:
  double: false  # true if the kernels use double precision
  # version: ">=1.2"
  # device: [gpu, cpu]  # best first
  # extensions: [cl_khr_fp16]
  # memory: 2GiB
  # kernels: [{file: kernels/main.cl, options: -cl-std=CL1.2}]  # built on each user's device: the surest check
`

func writePlugin(id identity, stated *statedNeeds, builds []*build) []byte {
	var d document
	d.comment(0, "Check this file with `clresolve validate --artifacts`, and see who can run it with `clresolve check --fleet .`")
	d.identity(id)
	if d.WriteString(pluginHints); stated != nil {
		d.statedNeeds(stated)
	} else {
		d.WriteString(pluginNeeds)
	}
	d.line("")
	if len(builds) == 0 {
		d.comment(0, "With no artifacts, this manifest only states needs. `clresolve init FILE...` describes builds.")
		return d.Bytes()
	}
	d.comment(0, "Best build first. After a rebuild, `clresolve init --update` refreshes the digests and sizes.")
	d.comment(0, "For the next release, give it the new builds: `clresolve init --update FILE...`")
	d.line("artifacts:")
	for _, b := range builds {
		d.build(b)
	}
	return d.Bytes()
}

func (d *document) build(b *build) {
	d.line("  - id: %s", scalar(b.ID))
	d.system(b.OS, b.Arch)
	if level := b.cpu(); level != "" {
		d.comment(4, "%s is marked with this level.", b.needs.CPU.Path)
		d.line("    cpu: %s", level)
	}
	if release := b.glibcRelease(); release != "" {
		d.comment(4, "%s imports %s.", b.needs.Glibc.Path, b.glibc().Symbol)
		d.line(`    glibc: ">=%s"`, release)
	}
	if version := b.libstdcxx(); version != "" {
		d.comment(4, "%s imports %s.", b.needs.GlibCXX.Path, b.needs.GlibCXX.Libstdcxx().Symbol)
		d.line(`    libstdcxx: ">=%s"`, version)
	}
	for _, link := range b.needs.Outside {
		if !link.Standard() {
			d.comment(4, "Warning: %s needs %s, which is neither shipped nor standard.", link.From.Path, link.Library)
		}
	}
	switch p := b.needs.Loader; {
	case p != nil:
		d.comment(4, "A need on the loader, not on the device: %s imports %s.", p.Path, p.APISymbol)
		d.line(`    opencl: {loader: ">=%s"}`, p.API)
	case b.needs.Bundled != nil:
		d.comment(4, "%s exports OpenCL's functions.", b.needs.Bundled.Path)
		d.line("    opencl: {loader: bundled}")
	case b.opener != nil:
		d.comment(4, "%s opens an OpenCL loader at run time.", b.opener.Path)
	case b.plain:
		d.comment(4, "No program in it links or names OpenCL. If it uses OpenCL through another package, remove the next line.")
		d.line("    opencl: none")
	default:
		d.comment(4, "No program in it links or names OpenCL, so it is taken to use OpenCL through another package.")
	}
	d.line("    url: %s", scalar(b.URL))
	if b.Format != "" {
		d.line("    format: %s", b.Format)
	}
	d.line("    sha256: %s", digestScalar(b.SHA256))
	if b.Size > 0 {
		d.line("    size: %d", b.Size)
	}
	var paths []string
	for i, folders := range [][]string{b.Paths.Bin, b.Paths.Lib, b.Paths.Python} {
		if len(folders) > 0 {
			paths = append(paths, []string{"bin", "lib", "python"}[i]+": "+list(folders))
		}
	}
	if paths != nil {
		d.line("    paths: {%s}", strings.Join(paths, ", "))
	}
}

func (d *document) system(goos, arch string) {
	if goos != "" {
		d.line("    os: %s", goos)
	}
	if arch != "" {
		d.line("    arch: %s", scalar(arch))
	}
}

// validated returns a new manifest if it is valid. Only a name, version or path from the user can make it invalid.
func validated(text []byte, dest string) ([]byte, error) {
	_, err := manifest.Parse(text, dest)
	if err == nil {
		return text, nil
	}
	findings := findingsOf(err)
	for i := range findings {
		// There is no file to point into.
		findings[i].Code, findings[i].File, findings[i].Line, findings[i].Column = manifest.CodeUsage, "", 0, 0
	}
	return nil, &manifest.Error{Findings: findings}
}
