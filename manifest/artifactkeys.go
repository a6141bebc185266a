package manifest

import (
	"fmt"
	"strings"

	"github.com/clresolve/clresolve/internal/source/redact"
)

var artifactValue = blockOf[Artifact](artifactBlock).checked(checkArtifact)

var artifactBlock = &block{
	name: "artifact", noun: "an artifact", description: "One prebuilt form of the plugin.",
	keys: []key{
		{"id", required, idValue, "A name for this build, unique in the manifest."},
		{"os", optional, osValue, "The operating system. Left out means any."},
		{"arch", optional, archValue, "The architecture. Left out means any."},
		{"cpu", optional, cpuValue, "The least level of an amd64 processor: x86-64-v3 has AVX2, and x86-64-v4 AVX-512."},
		{"glibc", optional, floorValue, "The glibc that the build needs. A bare 2.28 means >=2.28."},
		{"libstdcxx", optional, rangeScalar((*decoder).parseLibstdcxx),
			"The GLIBCXX symbol version that the build needs of libstdc++. A bare 3.4.29 means >=3.4.29."},
		{"opencl", optional, pluginOpenCLValue, `Overrides the manifest's block key by key; "none" is a build that needs no OpenCL.`},
		{"url", optional, urlValue, "An http, https or file URL, or a path relative to the manifest."},
		{"mirrors", optional, listOf(urlValue), "Other places to get the same file."},
		{"sha256", optional, digestValue, "The file's SHA-256 digest."},
		{"size", optional, byteCountValue, "The file's exact size in bytes."},
		{"format", optional, scalar(parseFormat, wordSchema(knownFormats)), "How the file is packed, where its suffix does not tell."},
		{"conda", optional, nonEmptyListOf(condaValue, "lists no package"),
			"In a driver package, an explicit list of conda packages in place of url."},
		{"paths", optional, pathsValue.unless((*node).isNull), "The artifact's folders that go on the search paths."},
	},
	rules: schema{OneOf: []*schema{
		{Required: []string{"url", "sha256"}, Not: &schema{Required: []string{"conda"}}},
		{Required: []string{"conda"}, Not: anyOf(requireEach(singleFileKeys...)...)},
	}},
}

// singleFileKeys are the keys of an artifact that conda replaces.
var singleFileKeys = []string{"url", "mirrors", "sha256", "size", "format"}

var condaValue = blockOf[CondaPackage](&block{
	name: "conda", noun: "a conda package", description: "One conda package.",
	keys: []key{
		{"url", required, scalar(parseCondaRef, urlValue.schema), "The .conda or .tar.bz2 file."},
		{"sha256", required, digestValue, "The file's SHA-256 digest."},
	},
})

var pathsValue = blockOf[Paths](&block{
	name: "paths", noun: "the paths block", description: "Folders relative to the artifact's root.",
	keys: []key{
		{"bin", optional, foldersValue, "Folders of programs."},
		{"lib", optional, foldersValue, "Folders of shared libraries."},
		{"python", optional, foldersValue, "Folders of Python modules."},
	},
})

var (
	artifactsValue = listOf(artifactValue).checked(checkArtifactIDs).
			withSchema(anyOf(listSchema(artifactValue.schema, 0, 0), &schema{Type: "null"}))

	idValue   = scalar(parseID, anyOf(nameValue.schema, &schema{Type: "number"}))
	osValue   = scalar(NormalizeOS, wordSchema(knownOS, "any")).unless(isAny)
	archValue = scalar(NormalizeArch, anyOf(wordSchema(knownArch, "any"), &schema{Enum: []int{386}})).unless(isAny)
	cpuValue  = scalar(parseCPULevel, anyOf(
		&schema{Enum: []CPULevel{CPUv2, CPUv3, CPUv4}},
		&schema{Type: "string", Pattern: `^[Xx]86[-_]64([-_][Vv][1-4])?$`},
	))
	urlValue       = scalar(parseRef, &schema{Type: "string", MinLength: 1})
	digestValue    = scalar(parseDigest, &schema{Type: stringOrNumber, Pattern: `^([Ss][Hh][Aa]256:)?[0-9A-Fa-f]{64}$`})
	byteCountValue = scalar(parseByteCount, &schema{Type: []string{"integer", "string"}, Minimum: new(0), Pattern: `^[0-9_]+$`})
	foldersValue   = listOf(scalar(parseInnerPath, pathSchema))
)

func isAny(n *node) bool { return strings.EqualFold(n.text, "any") }

func checkArtifactIDs(d *decoder, n *node, artifacts *[]Artifact, _ bool) {
	seen := map[string]bool{}
	for i, item := range n.items() {
		id := (*artifacts)[i].ID
		folded := strings.ToLower(id)
		if id != "" && seen[folded] {
			d.failf(item.child("id").position, "duplicate artifact id %s; each needs its own", quote(id))
		}
		seen[folded] = true
	}
}

func checkArtifact(d *decoder, n *node, a *Artifact, _ bool) {
	if n.kind != mapNode {
		return
	}
	if a.CPU != "" && a.Arch != "" && a.Arch != "amd64" {
		d.failf(n.child("cpu").at(), "cpu is a level of amd64, and this build is for %s", a.Arch)
	}
	if !n.has("conda") {
		d.require(n, artifactBlock, "url")
		d.require(n, artifactBlock, "sha256")
		return
	}
	if !d.root.has("provides") {
		d.failf(n.child("conda").at(), `"conda" is only for driver packages, which have a "provides" block`)
	}
	for _, key := range singleFileKeys {
		if n.has(key) {
			d.failf(n.child(key).at(), `%q cannot stand beside "conda", whose packages each have their own url and sha256`, key)
		}
	}
}

// parseLibstdcxx reads a range of GLIBCXX versions. It refuses a GCC version such as 11, which no system would meet.
func (d *decoder) parseLibstdcxx(text string) (Range, error) {
	r, err := d.parseFloor(strings.ReplaceAll(text, "GLIBCXX_", ""))
	if err == nil && !strings.Contains(text, "3.4") {
		err = fmt.Errorf(`%s is not a GLIBCXX symbol version such as ">=3.4.29"; clresolve init reads it from the build`, quote(text))
	}
	return r, err
}

// parseCondaRef insists on the suffix because conda tells a package's kind by its file name.
func parseCondaRef(text string) (string, error) {
	if name := baseName(text); !strings.HasSuffix(name, ".conda") && !strings.HasSuffix(name, ".tar.bz2") {
		return "", fmt.Errorf("%s is not a conda package, which ends in .conda or .tar.bz2", quote(redact.URL(text)))
	}
	return parseRef(text)
}

func parseDigest(text string) (string, error) {
	digest := strings.TrimPrefix(strings.ToLower(text), "sha256:")
	if strings.Trim(digest, digits+"abcdef") != "" {
		return "", fmt.Errorf("%s is not a SHA-256 digest, which is 64 hexadecimal digits", quote(text))
	}
	if len(digest) != 64 {
		return "", fmt.Errorf("%s has %d digits, and a SHA-256 digest has 64", quote(text), len(digest))
	}
	return digest, nil
}

func parseByteCount(text string) (int64, error) {
	count, err := parseInteger(text)
	if err != nil || count < 0 {
		return 0, fmt.Errorf("%s is not the file's exact number of bytes", quote(text))
	}
	return count, nil
}
