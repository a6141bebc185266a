package manifest

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/source/redact"
)

// manifest reads the whole document. The result is valid only if no mistake was recorded.
func (d *decoder) manifest() *Manifest {
	m := &Manifest{}
	if d.root == nil || d.refuseNewerSchema() {
		return m
	}
	for _, n := range d.fields(d.root, &manifestBlock) {
		switch n.key {
		case "schema":
			m.Schema = scalar(d, n, parseSchema)
		case "name":
			m.Name = scalar(d, n, parseName)
		case "version":
			m.Version = scalar(d, n, parseVersion)
		case "summary":
			m.Summary = d.prose(n)
		case "license":
			m.License = d.prose(n)
		case "homepage":
			m.Homepage = scalar(d, n, parseHomepage)
		case "yanked":
			m.Yanked = scalar(d, n, parseYanked)
		case "sources":
			m.Sources = d.sources(n)
		case "hosts":
			m.Hosts = d.namedRanges(n)
		case "requires":
			m.Requires = d.namedRanges(n)
		case "conflicts":
			m.Conflicts = d.namedRanges(n)
		case "opencl":
			m.OpenCL = d.pluginNeeds(n)
		case "provides":
			m.Provides = d.provides(n)
		case "software":
			m.Software = d.software(n)
		case "artifacts":
			m.Artifacts = d.artifacts(n)
		}
	}
	if m.Provides != nil && len(m.Artifacts) == 0 {
		d.failf(d.root.child("provides").at(), "a driver package needs an artifact that holds the driver")
	}
	d.loadKernelSources(m)
	return m
}

// refuseNewerSchema makes a newer schema the only finding, as nothing else in such a file can be judged.
func (d *decoder) refuseNewerSchema() bool {
	n := d.root.child("schema")
	if n == nil {
		return false
	}
	schema, err := parseSchema(n.text)
	if err != nil || schema <= SchemaVersion {
		return false
	}
	d.mistakes = newerSchema("manifest", schema).Findings
	d.mistakes[0].File, d.mistakes[0].Line, d.mistakes[0].Column = d.file, n.line, n.column
	return true
}

func newerSchema(what string, schema int) *Error {
	return Errorf(CodeSchemaUnsupported, "the %s has schema %d, and this clresolve reads only up to schema %d",
		what, schema, SchemaVersion).WithFix("upgrade clresolve")
}

func parseSchema(text string) (int, error) {
	schema, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil || schema < 1 {
		return 0, fmt.Errorf("%s is not a schema number; write %d", quote(text), SchemaVersion)
	}
	return schema, nil
}

// napariManifest reads a napari.yaml, of which only the name, the version and the opencl block concern us.
func (d *decoder) napariManifest() *Manifest {
	m := &Manifest{Schema: SchemaVersion, Version: semver.MustParse("0.0.0")}
	if n := d.root.child("name"); n != nil {
		m.Name = scalar(d, n, parseName)
	} else {
		d.failf(d.root.at(), `the key "name" is missing from the manifest`)
	}
	if n := d.root.child("version"); n != nil {
		if version, err := parseVersion(n.text); err == nil {
			m.Version = version
		} else if release, err := parseRelease(n.text); err == nil {
			m.Version = release
		}
	}
	if n := d.root.child("opencl"); n != nil {
		m.OpenCL = d.needs(n)
	} else {
		d.failf(d.root.at(), `this napari manifest has no top-level "opencl" block, so it states no needs`)
	}
	d.loadKernelSources(m)
	return m
}

// prose reads free text as one line. It may be left empty.
func (d *decoder) prose(n *node) string {
	if n.kind == nullNode {
		return ""
	}
	return scalar(d, n, func(text string) (string, error) { return strings.Join(strings.Fields(text), " "), nil })
}

// parseHomepage accepts only what a host can safely make a link of.
func parseHomepage(text string) (string, error) {
	if u, err := url.Parse(text); err != nil || !isRemote(text) || u.Hostname() == "" || u.User != nil || strings.ContainsFunc(text, unicode.IsSpace) {
		return "", fmt.Errorf("%s is not an http or https URL without a password", quote(redact.URL(text)))
	}
	return text, nil
}

// parseYanked reads a reason, or true or false.
func parseYanked(text string) (string, error) {
	switch yanked, err := parseBool(text); {
	case text == "":
		return "", errors.New("it gives no reason; say what is wrong with this release, or leave the key out")
	case err != nil:
		return strings.Join(strings.Fields(text), " "), nil
	case yanked:
		return "no reason given", nil
	}
	return "", nil
}

// namedRanges reads hosts, requires or conflicts.
func (d *decoder) namedRanges(n *node) map[string]Range {
	if n.kind != mapNode && len(n.items()) > 0 {
		d.failf(n.at(), `%s must map names to ranges, as in {clcore: "^2.1"}, and not be %s`, n.key, n.describe())
		return nil
	}
	var ranges map[string]Range
	for _, entry := range n.children {
		// A plugin may be called x-ray, so an x- key is ignored here only if its value is clearly not a range.
		if isExtensionKey(entry.key) && strings.IndexAny(entry.text, digits+"<>=!~^*") != 0 {
			if _, err := ParseRange(entry.text); err != nil {
				continue
			}
		}
		name, err := parseName(entry.key)
		if _, repeated := ranges[name]; err != nil {
			d.failf(entry.keyAt, "%s: %v", n.key, err)
			continue
		} else if repeated {
			d.failf(entry.keyAt, "duplicate key %s; letter case does not tell names apart", quote(entry.key))
		}
		if entry.kind == nullNode {
			d.failf(entry.keyAt, `%s has no range; write "*" for any version`, name)
			continue
		}
		if ranges == nil {
			ranges = make(map[string]Range, len(n.children))
		}
		ranges[name] = scalar(d, entry, d.parseRange)
	}
	return ranges
}

func (d *decoder) provides(n *node) *Provides {
	p := &Provides{}
	for _, n := range d.fields(n, &providesBlock) {
		switch n.key {
		case "icd":
			p.ICD = scalar(d, n, parseInnerFile)
		case "loader":
			p.Loader = scalar(d, n, parseInnerFile)
		case "version":
			p.Version = scalar(d, n, parseExactAPI)
		case "double":
			p.Double = scalar(d, n, parseBool)
		case "device":
			p.Device = scalar(d, n, ParseDeviceType)
		case "extensions":
			p.Extensions = list(d, n, parseCapability)
		case "features":
			p.Features = list(d, n, parseCapability)
		}
	}
	return p
}

func parseExactAPI(text string) (APIVersion, error) {
	v, err := ParseAPIVersion(text + ".0") // This makes "3" into "3.0"; a third number is ignored.
	if err != nil || strings.Trim(text, digits+".") != "" {
		return APIVersion{}, fmt.Errorf("%s is not one OpenCL version such as 3.0", quote(text))
	}
	return v, nil
}
