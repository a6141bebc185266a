package manifest

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clresolve/clresolve/internal/source/redact"
)

// IsLocation reports whether a command-line argument is a URL, file or folder, and not "name[@range]":
// it has a separator, a leading dot or a manifest's suffix.
func IsLocation(arg string) bool {
	return strings.ContainsAny(arg, `/\`) || strings.HasPrefix(arg, ".") || hasManifestSuffix(arg)
}

func hasManifestSuffix(name string) bool {
	suffix := strings.ToLower(path.Ext(name))
	return suffix == ".yaml" || suffix == ".yml" || suffix == ".json"
}

// schemeOf returns a reference's URL scheme in lower case, or "" if it is a path. A drive letter is no scheme.
func schemeOf(ref string) string {
	if i := strings.IndexAny(ref, `:/\`); i > 1 && ref[i] == ':' {
		return strings.ToLower(ref[:i])
	}
	return ""
}

func isRemote(ref string) bool {
	scheme := schemeOf(ref)
	return scheme == "http" || scheme == "https"
}

func hasDrive(name string) bool { return len(name) > 1 && name[1] == ':' }

// parseRef accepts an http, https or file URL, or a path.
func parseRef(ref string) (string, error) {
	var problem string
	switch scheme := schemeOf(ref); {
	case ref == "":
		problem = "is empty"
	case strings.ContainsFunc(ref, isUnprintable):
		problem = "holds a control character, or text that is not UTF-8"
	case isRemote(ref):
		if u, err := url.Parse(ref); err != nil || u.Hostname() == "" {
			problem = "is not a valid URL"
		}
	case scheme == "file":
		if !strings.HasPrefix(ref[len("file:"):], "/") {
			problem = `must start with file:///; leave "file:" out for a path relative to the manifest`
		}
	case scheme != "":
		problem = "is not an http, https or file URL, nor a path relative to the manifest"
	case strings.HasPrefix(slashed(ref), "//"):
		problem = "names a server but no scheme; start it with https: or file:"
	}
	if problem != "" {
		return "", fmt.Errorf("%s %s", quote(redact.URL(ref)), problem)
	}
	return ref, nil
}

func isUnprintable(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// unescape decodes a path that may be written as a URL (a%20b) or as it stands on the disk (a b, 100%).
func unescape(ref string) string {
	if decoded, err := url.PathUnescape(ref); err == nil {
		ref = decoded
	}
	return slashed(ref)
}

// Locate turns an artifact's url, a mirror or a conda url into an absolute http(s) URL or an absolute local path.
// Relative ones start from m.Origin. A manifest that came from a server cannot point at local files.
func (m *Manifest) Locate(ref string) (string, error) {
	location, err := locate(m.Origin, ref)
	if err != nil {
		failure := Errorf(CodeManifestInvalid, "%s: %w", m.Name, err)
		failure.Findings[0].Plugin, failure.Findings[0].File = m.Name, redact.URL(m.Origin)
		return "", failure
	}
	return location, nil
}

func locate(origin, ref string) (string, error) {
	if _, err := parseRef(ref); err != nil {
		return "", err
	}
	switch {
	case isRemote(ref):
		u, _ := url.Parse(ref) // parseRef has checked it.
		return requestURL(u), nil
	case !isRemote(origin):
		return locateFile(origin, ref)
	case schemeOf(ref) == "file" || hasDrive(ref):
		return "", fmt.Errorf("a manifest from %s cannot point at the local file %s", redact.URL(origin), quote(ref))
	}
	base, err := url.Parse(origin)
	if err != nil {
		return "", fmt.Errorf("%s is not a valid URL", quote(redact.URL(origin)))
	}
	name, query, _ := strings.Cut(ref, "?")
	return requestURL(base.ResolveReference(&url.URL{Path: unescape(name), RawQuery: query})), nil
}

// requestURL drops the fragment, unless it is the one that marks a URL whose credentials were removed.
func requestURL(u *url.URL) string {
	if !redact.LostCredentials("#" + u.Fragment) {
		u.Fragment = ""
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u.String()
}

func locateFile(origin, ref string) (string, error) {
	name := unescape(ref)
	if schemeOf(ref) == "file" {
		name = filePath(ref)
	}
	if runtime.GOOS != "windows" && (hasDrive(name) || strings.HasPrefix(name, "//")) {
		return "", fmt.Errorf("%s is a path that only Windows can open", quote(ref))
	}
	if !path.IsAbs(name) && !hasDrive(name) {
		name = filepath.Join(filepath.Dir(absolute(origin)), name)
	}
	return filepath.Abs(name)
}

// filePath returns the slash-separated path in a file URL. One with a server becomes //server/share.
func filePath(fileURL string) string {
	name := unescape(fileURL[len("file:"):])
	if rest, ok := strings.CutPrefix(name, "//localhost/"); ok {
		name = "/" + rest
	} else if strings.HasPrefix(name, "///") {
		name = name[2:]
	}
	if rest := strings.TrimLeft(name, "/"); hasDrive(rest) {
		return rest
	}
	return name
}

// absolute makes a local origin an absolute path, and leaves others as they are.
func absolute(origin string) string {
	if origin == "" || isRemote(origin) {
		return origin
	}
	if schemeOf(origin) == "file" {
		origin = filePath(origin)
	}
	if name, err := filepath.Abs(origin); err == nil {
		return name
	}
	return origin
}

// Relocated returns a copy whose URLs are right for a file stored at dest, with credentials left out
// (see [redact.Storable]). Local files are named relative to dest, so that the two can move together;
// with dest "" they are absolute.
func (m *Manifest) Relocated(dest string) (*Manifest, error) {
	moved := *m
	moved.Schema, moved.Origin, moved.source = cmp.Or(m.Schema, SchemaVersion), absolute(dest), nil
	var failure error
	move := func(ref *string) {
		if *ref != "" {
			location, err := m.Locate(*ref)
			*ref, failure = refTo(location, moved.Origin), cmp.Or(failure, err)
		}
	}
	moved.Artifacts = slices.Clone(m.Artifacts)
	for i := range moved.Artifacts {
		a := &moved.Artifacts[i]
		a.Mirrors, a.Conda = slices.Clone(a.Mirrors), slices.Clone(a.Conda)
		move(&a.URL)
		for j := range a.Mirrors {
			move(&a.Mirrors[j])
		}
		for j := range a.Conda {
			move(&a.Conda[j].URL)
		}
	}
	if failure != nil {
		return nil, failure
	}
	return &moved, nil
}

// refTo returns an absolute location as a file at dest should write it: a relative path if possible, else a URL.
func refTo(location, dest string) string {
	if isRemote(location) {
		return redact.Storable(location)
	}
	if filepath.IsAbs(dest) {
		if relative, err := filepath.Rel(filepath.Dir(dest), location); err == nil {
			return (&url.URL{Path: filepath.ToSlash(relative)}).String()
		}
	}
	name := filepath.ToSlash(location)
	if hasDrive(name) {
		name = "/" + name
	}
	return (&url.URL{Scheme: "file", Path: name}).String()
}

// Packing returns the artifact's format: the stated one, else the one its URL's suffix tells, else FormatFile.
func (a *Artifact) Packing() Format {
	if a.Format != "" {
		return a.Format
	}
	name := strings.ToLower(baseName(a.URL))
	for _, suffix := range []string{"tar.gz", "tgz", "tar.zst", "tzst", "tar.xz", "txz", "tar.bz2", "tbz2", "tbz", "tar", "zip", "whl"} {
		if strings.HasSuffix(name, "."+suffix) {
			return Format(canonicalName(suffix))
		}
	}
	return FormatFile
}

// FileName returns the name of the artifact's file, made safe to create in a folder on any system.
func (a *Artifact) FileName() string {
	const longest = 200
	name := strings.Map(func(r rune) rune {
		if isUnprintable(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, baseName(a.URL))
	name = strings.ToValidUTF8(name[max(0, len(name)-longest):], "")
	name = cmp.Or(strings.TrimRight(name, ". "), a.ID, "artifact")
	if isWindowsDevice(name) || name[0] == '-' {
		return "_" + name
	}
	return name
}

// baseName returns the last element of a reference's path, decoded.
func baseName(ref string) string {
	if isRemote(ref) {
		ref, _, _ = strings.Cut(ref, "#")
	}
	ref, _, _ = strings.Cut(ref, "?")
	_, name := path.Split(unescape(redact.URL(ref)))
	return name
}
