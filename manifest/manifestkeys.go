package manifest

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/clresolve/clresolve/internal/source/redact"
)

var manifestValue = blockOf[Manifest](manifestBlock)

var manifestBlock = &block{
	name: "manifest", noun: "the manifest", description: "One version of one plugin or driver package.",
	keys: []key{
		{"schema", required, scalar(parseSchema, &schema{Enum: []any{1, "1"}}), "The version of this format."},
		{"name", required, nameValue, "The plugin's name. Letter case does not count."},
		{"version", required, versionValue, "The plugin's SemVer version, such as 1.4.0."},
		{"summary", optional, proseValue, "What the plugin does, in a line."},
		{"license", optional, proseValue, "The plugin's licence, best as an SPDX expression such as BSD-3-Clause."},
		{"homepage", optional, homepageValue, "The plugin's web page."},
		{"yanked", optional, yankedValue, "Why this release was withdrawn. It is then chosen only if it is pinned or locked."},
		{"hosts", optional, namedRangesValue, "The versions of each host application that the plugin works with."},
		{"requires", optional, namedRangesValue, "Plugins that are installed with this one."},
		{"conflicts", optional, namedRangesValue, "Plugins that cannot be installed beside this one."},
		{"opencl", optional, pluginOpenCLValue, "What the plugin needs of a device. Left out, it needs no OpenCL."},
		{"provides", optional, pointerTo(providesValue), "Present in a driver package only."},
		{"software", optional, pointerTo(softwareValue), "How to find, steer and prove software that something else installs."},
		{"artifacts", optional, artifactsValue, "The builds, best first. With none, the manifest only states needs."},
		{"sources", optional, sourcesValue, "The text of the kernels' files, by path. clresolve writes it into indexes and locks."},
	},
}

var providesValue = blockOf[Provides](&block{
	name: "provides", noun: "the provides block",
	description: "Marks the package as an OpenCL driver, and says what its device offers.",
	keys: []key{
		{"icd", required, innerFileValue, "The driver library, relative to the package's root."},
		{"loader", optional, innerFileValue, "An OpenCL loader in the package, for machines that have none."},
		{"version", required, exactAPIValue, "The device's OpenCL version, such as 3.0."},
		{"double", optional, boolValue, "Whether the device has double precision."},
		{"device", required, deviceTypeValue, "The device's type."},
		{"extensions", optional, listOf(capabilityValue), "The device's extensions."},
		{"features", optional, listOf(capabilityValue), "The device's OpenCL C features."},
	},
})

var (
	versionValue  = scalar(parseVersion, &schema{Type: stringOrNumber, Pattern: `^[vV]?[0-9]+(\.[0-9]+){0,2}(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`})
	homepageValue = scalar(parseHomepage, &schema{Type: "string", Pattern: `^[Hh][Tt][Tt][Pp][Ss]?://[^\s@/]+(/\S*)?$`})
	yankedValue   = scalar(parseYanked, &schema{Type: []string{"string", "boolean"}, MinLength: 1})
	exactAPIValue = scalar(parseExactAPI, &schema{Type: stringOrNumber, Pattern: `^[0-9.]+$`})

	namedRangesValue = value[map[string]Range]{read: readNamedRanges, schema: &schema{
		Type: []string{"object", "null"}, PropertyNames: nameValue.schema,
		PatternProperties: map[string]*schema{"^x-": {}}, AdditionalProperties: rangeSchema,
	}}
)

func parseSchema(text string) (int, error) {
	schema, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil || schema < 1 {
		return 0, fmt.Errorf("%s is not a schema number; write %d", quote(text), SchemaVersion)
	}
	return schema, nil
}

// parseHomepage accepts only URLs that a host can safely show as links.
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
		return parseProse(text)
	case yanked:
		return "no reason given", nil
	}
	return "", nil
}

func parseExactAPI(text string) (APIVersion, error) {
	v, err := ParseAPIVersion(text + ".0") // This makes "3" into "3.0"; a third number is ignored.
	if err != nil || strings.Trim(text, digits+".") != "" {
		return APIVersion{}, fmt.Errorf("%s is not one OpenCL version such as 3.0", quote(text))
	}
	return v, nil
}

// readNamedRanges reads a mapping from names to ranges, such as requires.
func readNamedRanges(d *decoder, n *node, into *map[string]Range) {
	if n.kind != mapNode && len(n.items()) > 0 {
		d.failf(n.at(), `%s must map names to ranges, as in {clcore: "^2.1"}, and not be %s`, n.key, n.describe())
		return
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
		if entry.isNull() {
			d.failf(entry.keyAt, `%s has no range; write "*" for any version`, name)
			continue
		}
		if ranges == nil {
			ranges = make(map[string]Range, len(n.children))
		}
		ranges[name] = readScalar(d, entry, d.parseRange)
	}
	*into = ranges
}
