package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const maxNameLength = 64

var (
	knownOS   = []string{"linux", "windows", "darwin", "android", "freebsd", "netbsd", "openbsd"}
	knownArch = []string{"amd64", "arm64", "386", "arm", "ppc64le", "ppc64", "riscv64", "s390x", "loong64"}
	// knownTypes and knownFormats are the values of DeviceType and Format.
	knownTypes   = []string{string(GPU), string(CPU), string(Accelerator)}
	knownFormats = []string{
		string(FormatTarGz), string(FormatTarZst), string(FormatTarXz), string(FormatTarBz2), string(FormatTar),
		string(FormatZip), string(FormatWheel), string(FormatFile),
	}
)

// otherNames lists what uname, Python, conda and people write for the words that manifests use.
var otherNames = map[string][]string{
	"darwin":  {"macos", "mac", "osx", "macosx", "mac os", "mac os x"},
	"windows": {"win", "win32", "win64"},
	"amd64":   {"x86_64", "x86-64", "x64"},
	"arm64":   {"aarch64", "armv8"},
	"386":     {"x86", "i386", "i686"},
	"arm":     {"armv7", "armv7l", "armhf"},
	"ppc64le": {"ppc64el"},
	"loong64": {"loongarch64"},
	"tar.gz":  {"tgz"},
	"tar.xz":  {"txz"},
	"tar.bz2": {"tbz2", "tbz"},
	"tar.zst": {"tzst"},
	"whl":     {"wheel"},
}

var canonicalNames = func() map[string]string {
	canonical := map[string]string{}
	for word, others := range otherNames {
		for _, other := range others {
			canonical[other] = word
		}
	}
	return canonical
}()

// canonicalName returns the word that manifests use for a lower-case name.
func canonicalName(name string) string { return cmp.Or(canonicalNames[name], name) }

// oneOf returns the known word that text spells.
func oneOf(text, noun string, known []string) (string, error) {
	word := canonicalName(strings.ToLower(strings.TrimSpace(text)))
	if slices.Contains(known, word) {
		return word, nil
	}
	return "", Errorf(CodeUsage, "%s is not %s; %s", quote(text), noun, advice(word, known))
}

// NormalizeOS returns Go's name for an operating system: "macOS" is "darwin".
func NormalizeOS(text string) (string, error) { return oneOf(text, "an operating system", knownOS) }

// NormalizeArch returns Go's name for an architecture: "x86_64" is "amd64".
func NormalizeArch(text string) (string, error) { return oneOf(text, "an architecture", knownArch) }

// ParseDeviceType reads "gpu", "cpu" or "accelerator", in any letter case.
func ParseDeviceType(text string) (DeviceType, error) {
	word, err := oneOf(text, "a device type", knownTypes)
	return DeviceType(word), err
}

func parseFormat(text string) (Format, error) {
	word, err := oneOf(strings.TrimPrefix(text, "."), "a format", knownFormats)
	return Format(word), err
}

// parseName reads the name of a plugin or host. Names are folded to lower case, since they become
// folder names and most Windows and macOS disks would take Denoise3D and denoise3d for one folder.
func parseName(text string) (string, error) {
	if _, err := parseID(text); err != nil {
		return "", err
	}
	if hasManifestSuffix(text) {
		return "", fmt.Errorf("%s would be taken for a file on the command line", quote(text))
	}
	return strings.ToLower(text), nil
}

// parseID accepts a word that is a safe folder name on every system.
func parseID(text string) (string, error) {
	switch {
	case text == "" || !isAlphanumeric(rune(text[0])) || !isAlphanumeric(rune(text[len(text)-1])) ||
		strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && r != '-' && r != '_' && r != '.' }):
		return "", fmt.Errorf(`%s is not a valid name; use ASCII letters and digits, with "-", "_" or "." between them`, quote(text))
	case len(text) > maxNameLength:
		return "", fmt.Errorf("%s is longer than the %d characters that a name may have", quote(text), maxNameLength)
	case isWindowsDevice(text):
		return "", fmt.Errorf("%s cannot be a folder name on Windows", quote(text))
	}
	return text, nil
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func isWindowsDevice(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	if len(stem) == 4 && strings.Contains(digits, stem[3:]) {
		return stem[:3] == "com" || stem[:3] == "lpt"
	}
	return stem == "con" || stem == "prn" || stem == "aux" || stem == "nul"
}
