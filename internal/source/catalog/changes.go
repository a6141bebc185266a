package catalog

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
)

// releasesOf yields every release of an index.
func releasesOf(index *manifest.Index) iter.Seq[*manifest.Release] {
	return func(yield func(*manifest.Release) bool) {
		for _, name := range index.Names() {
			for _, release := range index.Releases(name) {
				if !yield(release) {
					return
				}
			}
		}
	}
}

// releaseTable finds an index's releases by name and version.
type releaseTable map[string]*manifest.Release

// releaseKey leaves out build metadata, which does not tell versions apart.
func releaseKey(r *manifest.Release) string {
	version, _, _ := strings.Cut(r.Version.String(), "+")
	return r.Name + "@" + version
}

// tableOf returns the releases that an index has of some plugins.
func tableOf(index *manifest.Index, names []string) releaseTable {
	table := releaseTable{}
	for _, name := range names {
		for _, release := range index.Releases(name) {
			table[releaseKey(release)] = release
		}
	}
	return table
}

// find returns the manifest of the same name and version, or nil if there is none that can be read.
func (t releaseTable) find(of *manifest.Release) (m *manifest.Manifest) {
	if release := t[releaseKey(of)]; release != nil {
		m, _ = release.Manifest()
	}
	return m
}

func warning(code manifest.Code, r *manifest.Release, fix manifest.Fix, format string, args ...any) manifest.Finding {
	fix.Confidence = manifest.Documented
	return manifest.Finding{
		Code: code, Severity: manifest.SeverityWarning, Plugin: r.Name, Fixes: []manifest.Fix{fix},
		Summary: fmt.Sprintf("%s %s %s.", r.Name, r.Version, fmt.Sprintf(format, args...)),
	}
}

// checkLocalArtifacts finds the local files that do not match their manifests, and those of fresh releases
// that cannot be read. The index must be valid.
func checkLocalArtifacts(index, fresh *manifest.Index) (stale, absent []manifest.Finding) {
	isFresh := tableOf(fresh, fresh.Names())
	digests := map[string]string{} // Releases may share a file.
	for release := range releasesOf(index) {
		m, _ := release.Manifest()
		for i := range m.Artifacts {
			blobs, _ := download.BlobsOf(m, &m.Artifacts[i])
			for _, blob := range blobs {
				for _, file := range slices.DeleteFunc(slices.Clone(blob.Locations), locate.IsRemote) {
					info, err := os.Stat(file)
					if _, known := digests[file]; !known && err == nil && info.Mode().IsRegular() {
						digests[file] = digestOfFile(file)
					}
					switch digest := digests[file]; {
					case digest == "" && isFresh.find(release) != nil:
						absent = append(absent, warning(manifest.CodeDownloadFailed, release,
							manifest.Fix{Summary: "put the file there, or make sure that the server has it"}, "names %s, which cannot be read, so its digest was not checked", file))
					case digest != "" && (digest != blob.SHA256 || blob.Size != 0 && blob.Size != info.Size()):
						stale = append(stale, staleFinding(release, file, blob, digest, info.Size()))
					}
				}
			}
		}
	}
	return stale, absent
}

func staleFinding(r *manifest.Release, file string, blob download.Blob, digest string, size int64) manifest.Finding {
	f := warning(manifest.CodeDigestMismatch, r, manifest.Fix{
		Summary:  "if this version is published, put its file back and give the new build a new version and name; if not, refresh its manifest",
		Commands: []manifest.Command{manifest.Own("init", "--update")},
	}, "does not match its file %s, so it could not be installed", file)
	f.Evidence = []string{"the manifest's digest: " + blob.SHA256, "the file's digest: " + digest}
	if digest == blob.SHA256 {
		f.Evidence = []string{fmt.Sprintf("the manifest says %d bytes, and the file has %d", blob.Size, size)}
	}
	return f
}

// changesSince warns of each published release that the new index drops, alters or takes the yank from.
// Other files under a published version are an error, unless mayReplace is set.
func changesSince(previous, index *manifest.Index, mayReplace bool) (findings []manifest.Finding) {
	current := tableOf(index, previous.Names())
	for release := range releasesOf(previous) {
		before, _ := release.Manifest()
		after := current.find(release)
		add := func(fix, format string, args ...any) *manifest.Finding {
			findings = append(findings, warning(manifest.CodeReleaseChanged, release, manifest.Fix{Summary: fix}, format, args...))
			return &findings[len(findings)-1]
		}
		if after == nil {
			add("to go on offering it, put the published index back and build again without --drop", "was published, and is gone from the new index")
		}
		if before == nil || after == nil {
			continue
		}
		if parts := changedParts(before, after); parts != nil {
			f := add("give the change a new version: those who have this one, or a lock of it, will not get it",
				"has changed since it was published, in %s", wordlist.Join(parts, "and"))
			if !mayReplace && replacesFiles(before, after) {
				f.Severity, f.Summary = manifest.SeverityError, "Nothing was written. "+f.Summary
				f.Fixes = append(f.Fixes, manifest.Fix{Summary: "if nobody has that version yet, add --replace", Confidence: manifest.Documented})
			}
		}
		if before.Yanked != "" && after.Yanked == "" {
			add("if that was not meant, yank it again", "was yanked (%s), and is offered again", before.Yanked)
		}
	}
	return findings
}

// reusedBuilds refuses each new release that has builds, but none that is not published already.
func reusedBuilds(previous, fresh *manifest.Index) (findings []manifest.Finding) {
	for _, name := range fresh.Names() {
		published, versions := tableOf(previous, []string{name}), versionsByBuild(previous, name)
		for _, release := range fresh.Releases(name) {
			m, _ := release.Manifest()
			isNew := func(a manifest.Artifact) bool { return versions[buildKey(a)] == nil }
			if published[releaseKey(release)] != nil || len(m.Artifacts) == 0 || slices.ContainsFunc(m.Artifacts, isNew) {
				continue
			}
			f := warning(manifest.CodeReleaseChanged, release,
				manifest.Fix{Summary: "build it, and name the new files to `clresolve init --update`"},
				"has no new build: %s is the same file as in version %s", m.Artifacts[0].ID, versions[buildKey(m.Artifacts[0])])
			f.Severity, f.Summary = manifest.SeverityError, "Nothing was written. "+f.Summary
			f.Fixes = append(f.Fixes, manifest.Fix{Summary: "if its builds are meant to stay the same, add --reuse", Confidence: manifest.Documented})
			findings = append(findings, f)
		}
	}
	return findings
}

// buildKey is an artifact's digest, or the digests of its conda packages.
func buildKey(a manifest.Artifact) string { return strings.Join(digestsOf(a), "") }

// versionsByBuild returns the oldest version of a plugin that has each build.
func versionsByBuild(index *manifest.Index, name string) map[string]*semver.Version {
	versions := map[string]*semver.Version{}
	for _, release := range index.Releases(name) {
		if m, err := release.Manifest(); err == nil {
			for _, a := range m.Artifacts {
				versions[buildKey(a)] = release.Version
			}
		}
	}
	return versions
}

// PublishedBuilds returns, by digest, the oldest version of a plugin that has each file in a folder's index.json.
func PublishedBuilds(dir, name string) map[string]*semver.Version {
	index, _ := folderIndexes{}.read(dir) // `index` reports one that is damaged.
	return versionsByBuild(index, name)
}

// replacesFiles reports whether a published build or kernel file has other bytes or is gone. One may be added.
func replacesFiles(before, after *manifest.Manifest) bool {
	for name, text := range before.Sources {
		if after.Sources[name] != text {
			return true
		}
	}
	return slices.ContainsFunc(before.Artifacts, func(old manifest.Artifact) bool {
		sameID := slices.IndexFunc(after.Artifacts, func(a manifest.Artifact) bool { return a.ID == old.ID })
		sameFiles := func(a manifest.Artifact) bool { return slices.Equal(digestsOf(a), digestsOf(old)) }
		return sameID >= 0 && !sameFiles(after.Artifacts[sameID]) || !slices.ContainsFunc(after.Artifacts, sameFiles)
	})
}

func digestsOf(a manifest.Artifact) []string {
	digests := []string{a.SHA256}
	for _, pkg := range a.Conda {
		digests = append(digests, pkg.SHA256)
	}
	return digests
}

// changedParts names what differs between two manifests of one release. It passes over the descriptions, and the
// places that files are fetched from: those may be corrected at any time.
func changedParts(before, after *manifest.Manifest) (changed []string) {
	old, current := partsOf(before), partsOf(after)
	all := maps.Clone(old)
	maps.Copy(all, current)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if old[name] != current[name] {
			changed = append(changed, name)
		}
	}
	return changed
}

func partsOf(m *manifest.Manifest) map[string]string {
	parts := map[string]string{}
	add := func(name string, values ...any) {
		data, _ := json.Marshal(values) // They are plain data.
		parts[name] = string(data)
	}
	add("its needs", m.OpenCL)
	add("its hosts, requirements or conflicts", m.Hosts, m.Requires, m.Conflicts)
	add("what it provides", m.Provides, m.Software)
	for name, text := range m.Sources {
		parts["the kernel file "+name] = "text: " + text
	}
	for _, a := range m.Artifacts {
		digests := digestsOf(a)
		a.URL, a.Mirrors, a.Conda, a.Size, a.Format = "", nil, nil, 0, a.Packing()
		add("the build "+a.ID, a, digests)
	}
	return parts
}

// withPreviousYanks returns the manifests of a valid index, with the yanks that the previous one had.
func withPreviousYanks(index, previous *manifest.Index) (manifests []*manifest.Manifest) {
	published := tableOf(previous, index.Names())
	for release := range releasesOf(index) {
		valid, _ := release.Manifest()
		m := *valid
		if before := published.find(release); before != nil && m.Yanked == "" {
			m.Yanked = before.Yanked
		}
		manifests = append(manifests, &m)
	}
	return manifests
}

// withPreviousReleases returns a valid index with the releases and the yanks of the previous one that it lacks.
func withPreviousReleases(index, previous *manifest.Index) (*manifest.Index, error) {
	manifests, current := withPreviousYanks(index, previous), tableOf(index, index.Names())
	for release := range releasesOf(previous) {
		if current.find(release) != nil {
			continue
		}
		m, err := release.Manifest()
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
	return manifest.NewIndex(manifests...)
}
