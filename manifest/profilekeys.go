package manifest

import (
	"fmt"
	"regexp"
	"strings"
)

var softwareValue = blockOf[Software](&block{
	name: "software", noun: "the software block",
	keys: []key{
		{"untried", optional, boolValue, "The rules were read in the software's source and never seen to hold."},
		{"based_on", optional, nameValue, "A built-in profile that does the OpenCL work. Its rules apply where this one is silent."},
		{"distributions", optional, listOf(nameValue), "The names that Python installs it by. Left out: the manifest's name."},
		{"modules", optional, listOf(identifierValue), "The names that Python imports it by."},
		{"programs", optional, listOf(fileNameValue), "The file names of its executables, without .exe."},
		{"file", optional, innerFileValue, "For a plugin of those programs: its path from their folder, with * for its version."},
		{"conda", optional, listOf(nameValue), "The conda packages to install, its own first."},
		{"pip", optional, listOf(pipPackageValue), "The packages for pip to install, its own first. A later one may have a limit, as in setuptools<82."},
		{"plain_builds", optional, listOf(plainBuildValue), "The builds that have no OpenCL."},
		{"without", optional, enum(WithoutFails, WithoutPartial, WithoutFallback),
			"With no device it is of no use, or fails only when asked for OpenCL, or computes in another way."},
		{"without_note", optional, clauseValue, "What happens with no device, as a clause."},
		{"optional", optional, listOf(optionalNeedValue), "Needs without which it still computes on the device."},
		{"loader", optional, loaderUseValue, "How it gets its loader. Left out, it links that of its environment."},
		{"takes", optional, overridingListOf(deviceRuleValue),
			"How it chooses a device by itself. The first rule that matches decides, and [] is none."},
		{"skips_unfit", optional, boolValue, "It passes over devices that do not meet its needs."},
		{"choosing", optional, clauseValue, "How a user gives it another device, as an imperative clause."},
		{"settings", optional, settingsValue, "Where it keeps the user's settings."},
		{"selectors", optional, listOf(selectorValue), "The ways to name a device. Of those that are set, the first counts."},
		{"off", optional, listOf(offSwitchValue), "Variables and settings that keep it from OpenCL."},
		{"proof", optional, pointerTo(proofValue), "A small computation of its own, for --prove."},
	},
})

var plainBuildValue = blockOf[PlainBuild](&block{
	name: "plainBuild", noun: "a plain build",
	keys: []key{
		{"from", required, enum(OriginConda, OriginWheel), "The kind of package."},
		{"os", optional, scalar(NormalizeOS, textValue.schema), "The system. Left out, any."},
		{"unless", optional, buildPatternValue,
			"A pattern for conda's build strings, such as cpu_*. The builds that it matches do have OpenCL."},
		{"instead", optional, clauseValue, "Where to get a build with OpenCL, as an imperative clause."},
	},
})

var optionalNeedValue = blockOf[OptionalNeed](&block{
	name: "optionalNeed", noun: "an optional need",
	keys: []key{
		{"opencl", required, openCLValue.withSchema(needsValue.schema), "The need."},
		{"loss", required, textValue, "What is lost without it, as a clause."},
	},
})

var loaderUseValue = blockOf[LoaderUse](&block{
	name: "loaderUse", noun: "the software's loader block",
	keys: []key{
		{"through", optional, nameValue, "The built-in profile by which it calls OpenCL, such as pyopencl."},
		{"wheel", optional, enum(WheelBundled, WheelStatic), "How its Linux wheel brings a loader."},
		{"opens", optional, listOf(fileNameValue), "The file names that it tries at run time on Linux, in order."},
		{"variable", optional, identifierValue, "A variable that names another file."},
		{"key", optional, textValue, "A setting that names another file."},
		{"joins_vendors", optional, rangeValue, "The versions that turn OCL_ICD_VENDORS into a list in an active conda environment."},
	},
})

var deviceRuleValue = blockOf[DeviceRule](&block{
	name: "deviceRule", noun: "a rule under takes",
	keys: []key{
		{"type", optional, deviceTypeValue, "Only devices of this type."},
		{"vendors", optional, listOf(textValue), "Only platforms whose vendor holds one of these."},
		{"name_lacks", optional, textValue, "Only devices whose name lacks this, in this letter case."},
		{"first_platform", optional, boolValue, "Only devices of the first platform."},
		{"by", optional, enum(ByFirst, ByLast, ByMemory, BySpeed, ByAny, ByAll), "Which of several it takes. Left out, the first."},
	},
})

var settingsValue = blockOf[SettingsFile](&block{
	name: "settings", noun: "the settings block",
	keys: []key{
		{"files", required, listOf(settingsPathValue).notEmpty("is empty"), "Paths under home/ or config/. The first that exists counts."},
		{"overrules", optional, boolValue, "A setting counts before a variable for the same thing."},
	},
})

var selectorValue = blockOf[Selector](&block{
	name: "selector", noun: "a selector",
	keys: []key{
		{"parts", required, listOf(selectorPartValue).notEmpty("is empty"), "The variables or settings, which narrow the devices down in order."},
		{"set", optional, enum(SetAlways, SetChosen, SetNever), "When a launch sets it. Left out, always."},
		{"match_case", optional, boolValue, "Letter case counts in pieces of names."},
		{"types", optional, mapOf(ParseDeviceType, deviceTypeValue.schema, textsValue), "The words for each device type. A launch writes the first."},
		{"automatic", optional, listOf(textValue), "Values that leave the choice to the software."},
		{"also", optional, variablesValue, "Variables that a launch sets with it."},
		{"enforce", optional, variablesValue, "Variables that a launch adds for a device that the user chose."},
		{"lone_device", optional, softwareRangesValue,
			"The versions of some software that refuse a device's number where its platform has no other."},
		{"numbers_only", optional, softwareRangesValue, "The versions of some software that read anything but a number as 0."},
	},
})

var selectorPartValue = blockOf[SelectorPart](&block{
	name: "selectorPart", noun: "a selector's part", needsAny: []string{"variable", "key"},
	keys: []key{
		{"variable", optional, identifierValue, "The environment variable."},
		{"key", optional, textValue, "The key in the settings file."},
		{"fields", required, listOf(selectorFieldValue).notEmpty("is empty"), "What the value holds, with colons between."},
		{"default", optional, textValue, "The value where only other parts are set."},
	},
})

var offSwitchValue = blockOf[OffSwitch](&block{
	name: "offSwitch", noun: "an off switch", needsAny: []string{"variable", "key"},
	keys: []key{
		{"variable", optional, identifierValue, "The environment variable."},
		{"key", optional, textValue, "The key in the settings file. It may hold {platform} and {device}."},
		{"matches", required, patternValue, "A regular expression for the whole value, in any letter case."},
		{"type", optional, deviceTypeValue, "The one type of device that it switches off."},
		{"value", optional, textValue, "What a launch sets the variable to when OpenCL is off."},
	},
})

var proofValue = blockOf[Proof](&block{
	name: "proof", noun: "the proof", needsAny: []string{"python", "command"},
	keys: []key{
		{"python", optional, textValue, "Code for the software's interpreter."},
		{"command", optional, textsValue, "A program beside the software's own, and its arguments."},
		{"env", optional, variablesValue, "Variables to add."},
		{"expect", required, listOf(patternValue).notEmpty("is empty"),
			"Regular expressions that must all match the output. A group named device gives the device's name."},
		{"platform", optional, textValue, "A piece of the name of the only platform on which the proof can tell."},
		{"silent", optional, boolValue, "Whether it prints the same without OpenCL, so that it counts only where its calls can be watched."},
	},
}).checked(checkProof)

var (
	clauseValue         = proseValue.withSchema(textValue.schema)
	textsValue          = listOf(textValue).notEmpty("is empty")
	identifierValue     = scalar(parseIdentifier, &schema{Type: "string", Pattern: `^[A-Za-z_][A-Za-z0-9_]*$`})
	fileNameValue       = scalar(parseFileName, textValue.schema)
	patternValue        = scalar(parsePattern, textValue.schema)
	buildPatternValue   = scalar(parseBuildPattern, &schema{Type: "string", Pattern: `^[A-Za-z0-9_.*]+$`})
	pipPackageValue     = scalar(parsePipPackage, &schema{Type: "string", Pattern: `^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?(<[0-9][0-9.]*)?$`})
	settingsPathValue   = scalar(parseSettingsPath, &schema{Type: "string", Pattern: `^(home|config)/`})
	selectorFieldValue  = enum(FieldPlatform, FieldDevice, FieldPlatformName, FieldDeviceName, FieldVendor, FieldType, FieldPlaidMLID)
	variablesValue      = mapOf(parseIdentifier, identifierValue.schema, textValue)
	softwareRangesValue = namedRangesValue.withSchema(&schema{Type: "object", AdditionalProperties: rangeSchema})
)

func checkProof(d *decoder, n *node, p *Proof, _ bool) {
	if p.Command == nil {
		return
	}
	readScalar(d, n.child("command").items()[0], parseFileName)
	if p.Python != "" {
		d.failf(n.at(), `the proof takes "python" or "command", not both`)
	}
}

func parseBuildPattern(text string) (string, error) {
	if text == "" || strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz"+digits+"_.*") != "" {
		return "", fmt.Errorf("%s is not a pattern for conda's build strings, such as cpu_*", quote(text))
	}
	return text, nil
}

// parseIdentifier accepts the name of a variable or a Python module. It goes into shell scripts unquoted.
func parseIdentifier(text string) (string, error) {
	if !isWord(text) || strings.Contains(digits, text[:1]) {
		return "", fmt.Errorf("%s is not a name of letters, digits and underscores", quote(text))
	}
	return text, nil
}

func parseFileName(text string) (string, error) {
	if strings.Trim(text, ".") == "" || strings.ContainsAny(text, `/\:`) || strings.ContainsFunc(text, isUnprintable) {
		return "", fmt.Errorf("%s is not a file's name without a folder", quote(text))
	}
	return text, nil
}

// parsePipPackage accepts a name with an upper limit and nothing more, as pip would take a URL or an option too.
func parsePipPackage(text string) (string, error) {
	name, limit, limited := strings.Cut(text, "<")
	if limited && (limit == "" || limit[0] == '.' || strings.Trim(limit, "0123456789.") != "") {
		return "", fmt.Errorf("%s is not a name with a limit, as in setuptools<82", quote(text))
	}
	_, err := parseName(name)
	return strings.ToLower(text), err
}

func parseSettingsPath(text string) (string, error) {
	path, err := parseInnerPath(text)
	if err != nil || !strings.HasPrefix(path, "home/") && !strings.HasPrefix(path, "config/") {
		return "", fmt.Errorf(`%s must lie under "home/" or "config/", as in config/darktable/darktablerc`, quote(text))
	}
	return path, nil
}

func parsePattern(text string) (string, error) {
	if _, err := regexp.Compile(text); err != nil {
		return "", fmt.Errorf("%s is not a regular expression: %w", quote(text), err)
	}
	return parseText(text)
}
