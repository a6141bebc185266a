package manifest

import (
	"errors"
	"fmt"
	"strings"
)

// The keys of these two blocks come from needKeys.
var (
	needsBlock       = &block{name: "needs", noun: "the opencl block", description: "What one device must offer. {} is any working device."}
	alternativeBlock = &block{
		name: "alternative", noun: `an alternative under "any"`, description: `One way to meet "any".`,
		rules: schema{MinProperties: 1},
	}
)

var denyValue = blockOf[Deny](&block{
	name: "deny", noun: "a deny entry", description: "Rules out the devices that match all of its keys.",
	keys: []key{
		{"platform", optional, substringValue, "Part of the platform's name, in any letter case."},
		{"vendor", optional, substringValue, "Part of the device's vendor, in any letter case."},
		{"name", optional, substringValue.withSchema(&schema{Type: stringOrNumber, MinLength: 1}), "Part of the device's name, in any letter case."},
		{"version", optional, versionTextValue, `Part of the device's whole version string, such as "Mesa 22", in any letter case.`},
		{"driver", optional, scalar(ParseDriverRange, rangeSchema), "A range of driver versions, compared number by number."},
		{"reason", optional, proseValue.withSchema(&schema{Type: "string"}), "Why, as users will read it."},
	},
	rules: schema{AnyOf: requireEach("platform", "vendor", "name", "version", "driver")},
}).checked(checkDeny)

var (
	needsValue       = blockOf[Needs](needsBlock)
	alternativeValue = blockOf[Needs](alternativeBlock).checked(checkAlternative)

	noneSchema        = &schema{Description: "Needs no OpenCL.", AnyOf: wordSchema([]string{"none"}).AnyOf}
	openCLValue       = pointerTo(value[Needs]{anyOf(noneSchema, needsValue.schema), readOpenCL})
	pluginOpenCLValue = openCLValue.checked(checkNotDriver)

	capabilitiesValue = overridingListOf(capabilityValue).notNull()
	sizeValue         = scalar(parseSize, &schema{Type: []string{"string", "integer"}, Minimum: new(0), Pattern: `^[0-9_.]+ *([KkMmGgTt][Ii]?)?([Bb](ytes)?)?$`})
	substringValue    = scalar(parseSubstring, &schema{Type: "string", MinLength: 1})
	versionTextValue  = scalar(parseVersionText, &schema{Type: stringOrNumber, Pattern: `^[^<>=^~!]`})
)

// readOpenCL reads "none" or a block of needs.
func readOpenCL(d *decoder, n *node, into *Needs) {
	switch {
	case n.isNull():
		d.failf(n.at(), `"opencl" with no value is ambiguous; write "opencl: {}" for any working device, or "opencl: none"`)
	case n.kind == scalarNode && strings.EqualFold(n.text, "none"):
		into.None = true
	case n.kind != mapNode:
		d.failf(n.at(), `opencl must be "none" or a block such as {version: ">=1.2"}, not %s`, n.describe())
	default:
		needsValue.read(d, n, into)
	}
}

func checkNotDriver(d *decoder, n *node, needs **Needs, _ bool) {
	if !(*needs).None && d.root.has("provides") {
		d.failf(n.at(), `a driver package cannot itself need OpenCL; say what it offers under "provides"`)
	}
}

func checkAlternative(d *decoder, n *node, _ *Needs, _ bool) {
	if n.kind == mapNode && len(n.children) == 0 {
		d.failf(n.at(), "an empty alternative holds for every device; give it a need, or remove it")
	}
}

func checkDeny(d *decoder, n *node, deny *Deny, valid bool) {
	if valid && deny.Platform+deny.Vendor+deny.Name+deny.Version == "" && deny.Driver.IsZero() {
		d.failf(n.at(), "this deny entry would match every device; give it a platform, vendor, name, version or driver")
	}
}

func (d *decoder) parseLoader(text string) (LoaderNeed, error) {
	if strings.EqualFold(text, bundled) {
		return LoaderNeed{Bundled: true}, nil
	}
	level, err := d.parseFloor(text)
	if err != nil {
		return LoaderNeed{}, fmt.Errorf("%w; %q is allowed too", err, bundled)
	}
	return LoaderNeed{Level: level}, nil
}

func parseSubstring(text string) (string, error) {
	if text == "" {
		return "", errors.New("empty text would match every device")
	}
	return text, nil
}

// parseVersionText reads a deny entry's version, which is a substring. It refuses a range: other version keys take
// one, but here it would match no device.
func parseVersionText(text string) (string, error) {
	if strings.IndexAny(text, "<>=^~!") == 0 {
		return "", fmt.Errorf(`%s is a range, but here the key is part of the device's version string, such as "Mesa 22"; `+
			`for a range of drivers write "driver"`, quote(text))
	}
	return parseSubstring(text)
}
