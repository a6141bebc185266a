package author

import (
	"context"
	"crypto/md5"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
)

// condaPackage is one line of an explicit list.
type condaPackage struct {
	location, name, version string
	// At most one digest is set by the list.
	sha256, md5 string
}

const exportAdvice = "export the environment as a list of URLs"

var (
	condaLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((?:.*[/\\])?([^/\\]+)-([^-/\\]+)-[^-/\\]+\.(?:conda|tar\.bz2))(?:#(?:sha256:)?([[:xdigit:]]{64})|#(?:md5:)?([[:xdigit:]]{32}))?(?:\s+#.*)?$`)
	})
	// channelToken is the credential that conda puts into a private channel's URLs.
	channelToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(https?://[^/]+)/t/[^/]+/`) })
)

// parseCondaList reads an explicit list, also as `micromamba list --explicit` prints it: titled, and with no @EXPLICIT.
func parseCondaList(data []byte, origin string) ([]condaPackage, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s cannot be read: %w.", redact.URL(origin), err)
	}
	var packages []condaPackage
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || strings.EqualFold(line, "@EXPLICIT") || strings.HasPrefix(line, "List of packages in environment") {
			continue
		}
		match := condaLine().FindStringSubmatch(line)
		if match == nil {
			err := manifest.Errorf(manifest.CodeUsage, "This line is not the URL of a conda package, with or without a digest after #.").
				WithFix(exportAdvice, manifest.Command{Text: "micromamba list -p ENV --explicit --sha256"})
			err.Findings[0].File, err.Findings[0].Line, err.Findings[0].Column = redact.URL(origin), i+1, 1
			return nil, err
		}
		location, err := (&manifest.Manifest{Origin: origin}).Locate(match[1])
		if err != nil {
			return nil, err
		}
		p := condaPackage{location, match[2], match[3], strings.ToLower(match[4]), strings.ToLower(match[5])}
		if first := findPackage(packages, p.name); first == nil {
			packages = append(packages, p)
		} else if first.location != p.location {
			return nil, manifest.Errorf(manifest.CodeUsage, "The list has two packages named %s.", p.name).WithFix("list the packages of one environment")
		}
	}
	if len(packages) == 0 {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s lists no conda packages.", redact.URL(origin)).
			WithFix(exportAdvice, manifest.Command{Text: "micromamba list -p ENV --explicit --sha256"})
	}
	return packages, nil
}

// findPackage returns the package of the first name that is in the list, or nil.
func findPackage(packages []condaPackage, names ...string) *condaPackage {
	for _, name := range names {
		if i := slices.IndexFunc(packages, func(p condaPackage) bool { return p.name == name }); i >= 0 {
			return &packages[i]
		}
	}
	return nil
}

// completeDigest computes a SHA-256 that the list did not give, from a file that has the list's MD5, if any.
func (p *condaPackage) completeDigest(ctx context.Context, client *download.Client) error {
	if p.sha256 != "" {
		return nil
	}
	get := digestOf
	if p.md5 != "" {
		get = digestAndKeep
	}
	found, err := get(ctx, client, p.location, "")
	if p.sha256 = found.sha256; err != nil || p.md5 == "" {
		return err
	}
	sum, _, err := hashFile(found.file, md5.New())
	if err == nil && sum != p.md5 {
		err = manifest.Errorf(manifest.CodeDigestMismatch, "%s has the MD5 digest %s, but the list says %s.", fileNameOf(p.location), sum, p.md5).
			WithFix("export the list again")
	}
	return err
}

// condaSystem returns Go's names for the subdir that holds a package, or nothing for noarch and any other folder.
func condaSystem(location string) (goos, arch string) {
	if parsed, err := url.Parse(location); err == nil && locate.IsRemote(location) {
		location = parsed.Path
	}
	system, cpu, _ := strings.Cut(path.Base(path.Dir(filepath.ToSlash(location))), "-")
	goos = map[string]string{"linux": "linux", "osx": "darwin", "win": "windows"}[system]
	arch = map[string]string{"64": "amd64", "32": "386", "aarch64": "arm64", "arm64": "arm64", "ppc64le": "ppc64le", "s390x": "s390x", "riscv64": "riscv64"}[cpu]
	if goos == "" || arch == "" {
		return "", ""
	}
	return goos, arch
}
