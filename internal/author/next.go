package author

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// Release is the manifest that [Next] makes.
type Release struct {
	// Text is the file. The caller writes it.
	Text    []byte
	Version *semver.Version
	// Changes say what differs from the earlier manifest, beside the version, the URLs and the digests.
	Changes []string
}

// Next makes the next version's manifest from the one at path, and keeps all that was written by hand.
//
// Each of options.Artifacts takes the place of the artifact that it is the new build of, or else is added. Any other
// artifact gets the new version in its URL. What the new builds need of the system raises the manifest's floors.
// A new version never gets a file that an earlier one had. Dest defaults to path, and Version to the one
// in the file names.
func Next(ctx context.Context, path string, options InitOptions) (*Release, error) {
	draft, err := openManifestFile(ctx, options.Client, path)
	if err != nil {
		return nil, err
	}
	n := &nextRelease{InitOptions: options, old: draft.manifest}
	if n.Dest, err = filepath.Abs(cmp.Or(options.Dest, draft.origin)); err != nil {
		return nil, err
	}
	if err := n.plan(ctx); err != nil {
		return nil, err
	}
	source := n.edit(draft.source)
	if got, err := manifest.Parse([]byte(source), n.Dest); err != nil && n.Dest != draft.origin {
		return nil, err // Kernels' files are relative to the manifest, and may not be beside the new one.
	} else if err != nil || !sameContent(got, n.want) {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s is written in a way that cannot be edited in place.", path).
			WithFix("write its artifacts as a YAML list with their own keys, without aliases; or edit it by hand and run `clresolve init --update`")
	}
	draft.source, draft.origin = source, n.Dest
	text, _, err := draft.refresh(ctx, options.Client, n.contents)
	if err == nil && !n.Reuse {
		err = n.refuseOldBuilds(text, draft.original)
	}
	if err != nil {
		return nil, err
	}
	return &Release{Text: text, Version: n.want.Version, Changes: n.changes}, nil
}

// nextRelease is one call of Next.
type nextRelease struct {
	InitOptions
	old *manifest.Manifest
	// want is what the new text must parse to, digests and sizes aside. The added builds come first in it.
	want   *manifest.Manifest
	added  []*build
	rename renaming
	// contents holds the digests that are known, by artifact id. A build may not be on its server yet.
	contents map[string]fileDigest
	changes  []string
}

func (n *nextRelease) plan(ctx context.Context) error {
	var builds []*build
	var fileNames []string
	for _, argument := range n.Artifacts {
		b, err := n.inspectBuild(ctx, argument, n.Dest, n.statedFormat(argument))
		if err != nil {
			return err
		}
		builds, fileNames = append(builds, b), append(fileNames, b.fileName)
	}
	id, err := guessIdentity(fileNames, "", n.old.Name, n.Version)
	if err != nil {
		return err
	}
	want := *n.old
	n.want, n.contents, want.Artifacts = &want, map[string]fileDigest{}, slices.Clone(n.old.Artifacts)
	if !id.unversioned {
		if want.Version, err = semver.NewVersion(id.version); err != nil {
			return manifest.Errorf(manifest.CodeUsage, "%q is not a version such as 1.4.0.", id.version)
		}
	}
	if want.Yanked != "" && !want.Version.Equal(n.old.Version) {
		want.Yanked, n.changes = "", append(n.changes, "The new version is not yanked.")
	}
	from := n.old.Version
	if !n.Reuse {
		from = versionInURLs(n.old, want.Version)
	}
	n.rename = chooseRenaming(n.old, from, want.Version, fileNames)
	sortAndName(builds)
	successors := n.match(builds)
	for i := range want.Artifacts {
		if err := n.updateArtifact(ctx, &want.Artifacts[i], successors[i]); err != nil {
			return err
		}
	}
	return n.add(slices.DeleteFunc(builds, func(b *build) bool { return slices.Contains(successors, b) }))
}

// statedFormat returns FormatFile for a build with the suffix of one that the manifest has installed as it is.
func (n *nextRelease) statedFormat(argument string) manifest.Format {
	for _, a := range n.old.Artifacts {
		if a.Format == manifest.FormatFile && filepath.Ext(a.FileName()) == filepath.Ext(argument) {
			return a.Format
		}
	}
	return ""
}

// match returns each artifact's new build, or nil. It goes by the file's name, then by the id that init would
// give, and then by the system, wherever that leaves no doubt.
func (n *nextRelease) match(builds []*build) []*build {
	successors := make([]*build, len(n.old.Artifacts))
	for _, same := range []func(*manifest.Artifact, *build) bool{
		func(a *manifest.Artifact, b *build) bool { return n.rename.apply(a.FileName()) == b.fileName },
		func(a *manifest.Artifact, b *build) bool { return a.ID == b.ID },
		func(a *manifest.Artifact, b *build) bool {
			plain := n.old.NeedsOf(a) == nil
			return a.OS == b.OS && a.Arch == b.Arch && (plain && !b.usesOpenCL() || !plain && !b.plain) &&
				(a.Packing() == manifest.FormatWheel) == (b.Packing() == manifest.FormatWheel)
		},
	} {
		var pairs [][2]int
		for i := range n.old.Artifacts {
			for j, b := range builds {
				if a := &n.old.Artifacts[i]; successors[i] == nil && len(a.Conda) == 0 && !slices.Contains(successors, b) && same(a, b) {
					pairs = append(pairs, [2]int{i, j})
				}
			}
		}
		for _, pair := range pairs {
			if !slices.ContainsFunc(pairs, func(other [2]int) bool { return (other[0] == pair[0]) != (other[1] == pair[1]) }) {
				successors[pair[0]] = builds[pair[1]]
			}
		}
	}
	return successors
}

// updateArtifact points an artifact at its new build, which may be nil.
func (n *nextRelease) updateArtifact(ctx context.Context, a *manifest.Artifact, b *build) error {
	if len(a.Conda) > 0 {
		return nil
	}
	for _, list := range []*[]string{&a.Mirrors, &a.Paths.Bin, &a.Paths.Lib, &a.Paths.Python} {
		*list = slices.Clone(*list)
		for i, text := range *list {
			(*list)[i] = n.rename.apply(text)
		}
	}
	switch a.URL = n.rename.apply(a.URL); {
	case b == nil:
		location, err := n.old.Locate(a.URL)
		if err == nil {
			b, err = n.inspectBuild(ctx, location, n.Dest, a.Format)
		}
		if err != nil {
			findings := findingsOf(err)
			findings[0].Summary = fmt.Sprintf("There is no new build for the artifact %s. %s", a.ID, findings[0].Summary)
			return (&manifest.Error{Findings: findings}).WithFix("name its new build after the manifest, or remove the artifact").
				WithFix("if that build is meant to stay the same, name it after the manifest and add --reuse")
		}
		if n.BaseURL != "" || filepath.Dir(n.Dest) != filepath.Dir(n.old.Origin) {
			a.URL = b.URL
		}
	case locate.IsRemote(a.URL) && !locate.IsRemote(b.URL): // The build is to be uploaded beside the earlier one.
		if a.FileName() != b.fileName {
			folder, _, _ := strings.Cut(a.URL, "?")
			a.URL = folder[:strings.LastIndex(folder, "/")+1] + b.URL[strings.LastIndex(b.URL, "/")+1:]
		}
	default:
		a.URL = b.URL
	}
	n.contents[a.ID] = fileDigest{sha256: b.SHA256, size: b.Size}
	n.raiseMinimums(a, b)
	if b.stated != nil && !sameContent(&manifest.Manifest{OpenCL: b.stated.needs, Sources: b.stated.sources}, &manifest.Manifest{OpenCL: n.old.OpenCL, Sources: n.old.Sources}) {
		n.changes = append(n.changes, fmt.Sprintf("The %s in %s states other needs or kernels than this manifest, which keeps its own. `clresolve init -o - FILE` shows them.",
			b.stated.file, b.fileName))
	}
	return nil
}

// raiseMinimums never lowers one, as the author may know of a need that the binary does not show.
func (n *nextRelease) raiseMinimums(a *manifest.Artifact, b *build) {
	raise := func(key string, stated *manifest.Range, needed string, admitsLess bool) {
		if needed != "" && admitsLess {
			*stated, _ = manifest.ParseFloor(needed) // It is dotted numbers.
			n.changes = append(n.changes, fmt.Sprintf("The build %s now needs %s %s.", a.ID, key, stated.Words()))
		}
	}
	raise("glibc", &a.Glibc, b.glibcRelease(), admitsOlder(a.Glibc, b.glibcRelease()))
	raise("libstdcxx", &a.Libstdcxx, b.libstdcxx(), admitsOlder(a.Libstdcxx, b.libstdcxx()))
	if b.cpu() > a.CPU {
		a.CPU, n.changes = b.cpu(), append(n.changes, fmt.Sprintf("The build %s now needs an %s processor.", a.ID, b.cpu()))
	}
	level, needs := b.loaderLevel(), n.old.NeedsOf(a)
	if level.IsZero() || needs == nil || needs.Loader.Bundled {
		return
	}
	stated := manifest.APIVersion{Major: 1, Minor: 2} // Every loader in use has this much.
	if !needs.Loader.Level.IsZero() {
		stated = needs.Loader.Level.OldestAPI()
	}
	if level.Compare(stated) > 0 {
		block := *cmp.Or(a.OpenCL, &manifest.Needs{})
		a.OpenCL = &block
		raise("a loader for OpenCL", &block.Loader.Level, level.String(), true)
	}
}

// admitsOlder reports whether a range holds the release before version, such as 2.33 for 2.34.
func admitsOlder(r manifest.Range, version string) bool {
	numbers := manifest.VersionNumbers(version)
	if len(numbers) == 0 || numbers[len(numbers)-1] == 0 {
		return false
	}
	numbers[len(numbers)-1]--
	numbers = append(numbers, 0, 0)
	return r.Contains(semver.New(uint64(numbers[0]), uint64(numbers[1]), uint64(numbers[2]), "", ""))
}

// add takes the builds that succeed no artifact.
func (n *nextRelease) add(builds []*build) error {
	for _, b := range builds {
		for stem, ordinal := b.ID, 2; n.contents[b.ID] != (fileDigest{}); ordinal++ {
			b.ID = fmt.Sprintf("%s-%d", stem, ordinal)
		}
		n.contents[b.ID] = fileDigest{sha256: b.SHA256, size: b.Size}
		n.changes = append(n.changes, fmt.Sprintf("The build %s is new. It stands first; move it down if it is not the best.", b.ID))
	}
	if n.added = builds; len(builds) == 0 {
		return nil
	}
	alone, err := manifest.Parse(writePlugin(identity{name: n.old.Name, version: firstVersion}, nil, builds), n.Dest)
	if err == nil {
		n.want.Artifacts = slices.Concat(alone.Artifacts, n.want.Artifacts)
	}
	return err
}

func sameContent(a, b *manifest.Manifest) bool {
	first, _ := json.Marshal(a) // They are plain data.
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
