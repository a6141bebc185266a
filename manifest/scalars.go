package manifest

import (
	"fmt"
	"strconv"
	"strings"
)

// The single values that several blocks use.
var (
	nameValue = scalar(parseName, &schema{Type: "string", Pattern: `^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`, MaxLength: maxNameLength})
	textValue = scalar(parseText, &schema{Type: []string{"string", "number", "boolean"}, MinLength: 1})
	// proseValue is free text, read as one line. It may be left empty.
	proseValue = scalar(parseProse, &schema{Type: []string{"string", "null"}}).unless((*node).isNull)
	boolValue  = scalar(parseBool, anyOf(&schema{Type: "boolean"}, anyCaseSchema("true", "false", "yes", "no", "on", "off")))
	countValue = scalar(parseCount, &schema{Type: []string{"integer", "string"}, Minimum: new(1), Pattern: `^[0-9_]+$`})

	deviceTypeValue = scalar(ParseDeviceType, &schema{Description: "A kind of OpenCL device.", AnyOf: wordSchema(knownTypes).AnyOf})
	capabilityValue = scalar(parseCapability, &schema{Type: "string", Pattern: `^[A-Za-z0-9_]+$`})

	rangeSchema = &schema{Type: stringOrNumber, MinLength: 1, Examples: []string{">=1.2", "^2.1", ">=1.2, <3", "*"}}
	rangeValue  = rangeScalar((*decoder).parseRange)
	floorValue  = rangeScalar((*decoder).parseFloor)

	pathSchema     = &schema{Type: "string", Pattern: `^[^/\\:;][^:;]*$`, Not: &schema{Pattern: `(^|[/\\])\.\.([/\\]|$)`}}
	innerFileValue = scalar(parseInnerFile, pathSchema)
)

func parseText(text string) (string, error) {
	if text == "" || strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is empty or holds a NUL", quote(text))
	}
	return text, nil
}

func parseProse(text string) (string, error) { return strings.Join(strings.Fields(text), " "), nil }

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", quote(text))
}

// parseInteger reads a whole number, which may be written as 1_000 or 1000.0.
func parseInteger(text string) (int64, error) {
	return strconv.ParseInt(strings.ReplaceAll(strings.TrimSuffix(text, ".0"), "_", ""), 10, 64)
}

func parseCount(text string) (int64, error) {
	count, err := parseInteger(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%s is not a whole number above 0, such as 256", quote(text))
	}
	return count, nil
}

func parseCapability(text string) (string, error) {
	if !isWord(text) {
		return "", fmt.Errorf("%s is not one name such as cl_khr_fp16; write several as [a, b]", quote(text))
	}
	return text, nil
}

// isWord reports whether text is one or more ASCII letters, digits and underscores.
func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && r != '_' })
}
