package manifest

import (
	"fmt"
	"strings"

	"github.com/clresolve/clresolve/internal/source/redact"
)

func (d *decoder) artifacts(n *node) []Artifact {
	var artifacts []Artifact
	seen := map[string]bool{}
	for _, entry := range n.items() {
		a := d.artifact(entry)
		folded := strings.ToLower(a.ID)
		if a.ID != "" && seen[folded] {
			d.failf(entry.child("id").position, "duplicate artifact id %s; each needs its own", quote(a.ID))
		}
		seen[folded] = true
		artifacts = append(artifacts, a)
	}
	return artifacts
}

func (d *decoder) artifact(n *node) (a Artifact) {
	for _, n := range d.fields(n, &artifactBlock) {
		switch n.key {
		case "id":
			a.ID = scalar(d, n, parseID)
		case "os":
			a.OS = d.system(n, NormalizeOS)
		case "arch":
			a.Arch = d.system(n, NormalizeArch)
		case "glibc":
			a.Glibc = scalar(d, n, d.parseFloor)
		case "libstdcxx":
			a.Libstdcxx = scalar(d, n, d.parseLibstdcxx)
		case "cpu":
			a.CPU = scalar(d, n, parseCPULevel)
		case "opencl":
			a.OpenCL = d.pluginNeeds(n)
		case "url":
			a.URL = scalar(d, n, parseRef)
		case "mirrors":
			a.Mirrors = list(d, n, parseRef)
		case "sha256":
			a.SHA256 = scalar(d, n, parseDigest)
		case "size":
			a.Size = scalar(d, n, parseByteCount)
		case "format":
			a.Format = scalar(d, n, parseFormat)
		case "conda":
			a.Conda = d.condaPackages(n)
		case "paths":
			a.Paths = d.paths(n)
		}
	}
	if n.kind != mapNode {
		return a
	}
	if a.CPU != "" && a.Arch != "" && a.Arch != "amd64" {
		d.failf(n.child("cpu").at(), "cpu is a level of amd64, and this build is for %s", a.Arch)
	}
	if n.child("conda") == nil {
		d.require(n, &artifactBlock, "url", "sha256")
		return a
	}
	for _, key := range []string{"url", "mirrors", "sha256", "size", "format"} {
		if field := n.child(key); field != nil {
			d.failf(field.at(), `%q cannot stand beside "conda", whose packages each have their own url and sha256`, key)
		}
	}
	return a
}

// system reads os or arch, where "any" is the same as leaving the key out.
func (d *decoder) system(n *node, normalize func(string) (string, error)) string {
	if strings.EqualFold(n.text, "any") {
		return ""
	}
	return scalar(d, n, normalize)
}

// parseLibstdcxx refuses GCC's own version, an easy slip that no system would meet.
func (d *decoder) parseLibstdcxx(text string) (Range, error) {
	r, err := d.parseFloor(strings.ReplaceAll(text, "GLIBCXX_", ""))
	if err == nil && !strings.Contains(text, "3.4") {
		err = fmt.Errorf(`%s is not a GLIBCXX symbol version such as ">=3.4.29"; clresolve init reads it from the build`, quote(text))
	}
	return r, err
}

func (d *decoder) condaPackages(n *node) []CondaPackage {
	if d.root.child("provides") == nil {
		d.failf(n.at(), `"conda" is only for driver packages, which have a "provides" block`)
	}
	if len(n.items()) == 0 {
		d.failf(n.at(), "conda lists no package")
	}
	var packages []CondaPackage
	for _, entry := range n.items() {
		var p CondaPackage
		for _, n := range d.fields(entry, &condaBlock) {
			if n.key == "url" {
				p.URL = scalar(d, n, parseCondaRef)
			} else {
				p.SHA256 = scalar(d, n, parseDigest)
			}
		}
		packages = append(packages, p)
	}
	return packages
}

func (d *decoder) paths(n *node) (paths Paths) {
	if n.kind == nullNode {
		return paths
	}
	for _, n := range d.fields(n, &pathsBlock) {
		switch folders := list(d, n, parseInnerPath); n.key {
		case "bin":
			paths.Bin = folders
		case "lib":
			paths.Lib = folders
		case "python":
			paths.Python = folders
		}
	}
	return paths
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
