package author

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
)

const firstVersion = "0.1.0"

// identity is a manifest's name and version.
type identity struct {
	name, version string
	// unversioned is set when neither a flag nor a file name gave the version.
	unversioned bool
}

var (
	versionInName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[-_. ]v?(\d+(?:\.\d+){1,2})(?:[-_.]?(alpha|beta|rc|dev|a|b)\.?(\d+))?`)
	})
	// buildWord matches a word of a file name that tells builds apart, and so is no part of the plugin's name.
	buildWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((many|musl)?linux\d*|win(dows|32|64)?|darwin|macosx?|osx|x86|x64|amd64|arm64|aarch64|universal2?|(open)?cl\d+|plain)$`)
	})
)

// guessIdentity fills in the name and version that were not given, from the artifacts' names or else the folder's.
func guessIdentity(fileNames []string, folder, name, version string) (identity, error) {
	var common, versions []string
	for i, fileName := range fileNames {
		words, found := splitFileName(fileName)
		if found != "" && !slices.Contains(versions, found) {
			versions = append(versions, found)
		}
		if i == 0 {
			common = words
		}
		shared := 0
		for shared < min(len(common), len(words)) && common[shared] == words[shared] {
			shared++
		}
		common = common[:shared]
	}
	id := identity{name: cmp.Or(name, strings.Join(common, "-"), slug(folder), "plugin"), version: version}
	switch {
	case version != "":
		if parsed, err := semver.NewVersion(version); err == nil {
			id.version = parsed.String()
		} else if versionInName().FindString("-"+version) == "-"+version {
			id.version = semVer(version) // Python's spelling, such as 1.0.0rc1.
		}
	case len(versions) > 1:
		return id, manifest.Errorf(manifest.CodeUsage, "The file names hold several versions, %s, and a manifest describes one.", wordlist.Join(versions, "and")).
			WithFix("name the files of one version, or give it with --version")
	case len(versions) == 1:
		id.version = versions[0]
	default:
		id.version, id.unversioned = firstVersion, true
	}
	return id, nil
}

// splitFileName reads denoise_3d-1.4rc1-linux.tar.gz as [denoise 3d] and 1.4.0-rc.1.
func splitFileName(fileName string) (words []string, version string) {
	stem := fileName
	if match := versionInName().FindStringSubmatchIndex(fileName); match != nil {
		stem = fileName[:match[0]]
		version = semVer(fileName[match[0]:])
	}
	stem, _, _ = strings.Cut(stem, ".")
	if strings.Contains(fileName, ".so") || strings.HasSuffix(fileName, ".dylib") {
		stem = strings.TrimPrefix(stem, "lib")
	}
	words = strings.Fields(strings.ReplaceAll(slug(stem), "-", " "))
	if i := slices.IndexFunc(words, buildWord().MatchString); i >= 0 {
		words = words[:i]
	}
	return words, version
}

// semVer returns the first version in text, which may be spelled Python's way, or "" if there is none.
func semVer(text string) string {
	match := versionInName().FindStringSubmatch("-" + text)
	if match == nil {
		return ""
	}
	version, err := semver.NewVersion(match[1])
	if err != nil {
		return ""
	}
	if match[2] == "" {
		return version.String()
	}
	return version.String() + "-" + strings.ToLower(match[2]) + "." + cmp.Or(strings.TrimLeft(match[3], "0"), "0")
}

// slug returns the ASCII words of text in lower case, joined by hyphens.
func slug(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
}
