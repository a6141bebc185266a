package author

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// otherVersionIn returns the version that a file's name gives the plugin, if that is not the manifest's, or else nil.
// A file that is named after something else, such as a library that the plugin wraps, has a version of its own.
func otherVersionIn(fileName string, m *manifest.Manifest) (other *semver.Version) {
	words, _ := splitFileName(fileName)
	if strings.Join(words, "-") != slug(m.Name) || m.Version.Prerelease() != "" && strings.Contains(fileName, m.Version.Prerelease()) {
		return nil
	}
	for _, at := range versionInName().FindAllStringSubmatchIndex(fileName, -1) {
		version, err := semver.NewVersion(semVer(fileName[at[0]:]))
		if err != nil || version.Equal(m.Version) {
			return nil
		}
		// Further on in a name, two numbers are more often a system's, as in macos-11.0.
		followsName := slug(fileName[:at[0]]) == slug(m.Name)
		if other == nil && (followsName || strings.Count(fileName[at[2]:at[3]], ".") == 2) {
			other = version
		}
	}
	return other
}

// versionInURLs returns the version that is to be replaced in a manifest's URLs. That is the manifest's own, unless
// somebody changed it by hand and left the URLs behind.
func versionInURLs(m *manifest.Manifest, next *semver.Version) *semver.Version {
	version := m.Version
	for _, a := range m.Artifacts {
		if other := otherVersionIn(a.FileName(), m); other != nil {
			version = other
		} else if !next.Equal(m.Version) {
			return m.Version
		}
	}
	return version
}

// NamesOtherVersion reports whether the manifest at path has a build that is named after another version, so that
// it needs [Next] and not [Update].
func NamesOtherVersion(ctx context.Context, client *download.Client, path string) bool {
	file, err := openManifestFile(ctx, client, path)
	return err == nil && !versionInURLs(file.manifest, file.manifest.Version).Equal(file.manifest.Version)
}

// refuseOldBuilds finds a build in the new manifest that has the bytes or the name of another version.
func (n *nextRelease) refuseOldBuilds(text []byte, earlierText string) error {
	m, err := manifest.Parse(text, n.Dest)
	if err != nil {
		return err
	}
	earlierText = strings.ToLower(earlierText)
	isNew := func(b download.Blob) bool { return !strings.Contains(earlierText, b.SHA256) }
	published := catalog.PublishedBuilds(filepath.Dir(n.old.Origin), m.Name)
	for _, a := range m.Artifacts {
		blobs, err := download.BlobsOf(m, &a)
		if err != nil {
			return err
		}
		refuse := func(how string, version *semver.Version) error {
			return manifest.Errorf(manifest.CodeUsage, "There is no new build for the artifact %s: %s %s version %s.", a.ID, blobs[0].Name, how, version).
				WithFix(fmt.Sprintf("build %s, and name its file after the manifest", m.Version)).
				WithFix("if that build is meant to stay the same, add --reuse")
		}
		if other := otherVersionIn(a.FileName(), m); other != nil {
			return refuse("is named after", other)
		}
		earlier := n.earlierVersionOf(a.ID)
		if earlier.Equal(m.Version) {
			continue
		}
		same := published[a.SHA256]
		if !slices.ContainsFunc(blobs, isNew) {
			same = earlier
		} else if same == nil {
			same = olderCopyOf(blobs[0], m)
		}
		if same != nil && !same.Equal(m.Version) {
			return refuse("is the same file as in", same)
		}
	}
	return nil
}

// earlierVersionOf returns the version of the build that an artifact had.
func (n *nextRelease) earlierVersionOf(id string) *semver.Version {
	for _, a := range n.old.Artifacts {
		if other := otherVersionIn(a.FileName(), n.old); a.ID == id && other != nil {
			return other
		}
	}
	return n.old.Version
}

// olderCopyOf returns the version of an older build with the same bytes that lies beside a local one, or nil.
func olderCopyOf(build download.Blob, m *manifest.Manifest) *semver.Version {
	file := build.Locations[0]
	own, err := os.Stat(file)
	if err != nil || locate.IsRemote(file) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(file))
	for _, entry := range entries {
		version := otherVersionIn(entry.Name(), m)
		if info, err := entry.Info(); err != nil || version == nil || version.GreaterThan(m.Version) || info.Size() != own.Size() {
			continue
		}
		if digest, _, _ := hashFile(filepath.Join(filepath.Dir(file), entry.Name()), sha256.New()); digest == build.SHA256 {
			return version
		}
	}
	return nil
}

// checkVersion finds an artifact that names an old build while this version's lies beside it.
func (c *artifactCheck) checkVersion() {
	other := otherVersionIn(c.a.FileName(), c.m)
	if other == nil {
		return
	}
	url := chooseRenaming(c.m, other, c.m.Version, nil).apply(c.a.URL)
	if location, _ := c.m.Locate(url); url != c.a.URL && locate.IsFile(location) {
		c.stale(fmt.Sprintf("names the build of version %s, though %s is there", other, filepath.Base(location)), "url")
	}
}
