package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/author/inspect"
	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/prefix/unpack"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// InitOptions say what [Init] describes.
type InitOptions struct {
	// Artifacts are the paths or URLs of archives, wheels and single files.
	Artifacts []string
	// Name and Version are guessed from the file names where they are empty.
	Name, Version string
	// Dest is where the manifest will be stored, which is where relative URLs start. It defaults to clresolve.yaml.
	Dest string
	// BaseURL, if set, is the folder on a server to which the local artifacts will be uploaded.
	BaseURL string
	// Reuse lets [Next] keep a build that has the bytes or the name of another version.
	Reuse bool
	// Client is needed only for artifacts that are URLs.
	Client *download.Client
}

// build is an artifact with what its files were seen to need.
type build struct {
	manifest.Artifact
	fileName string
	needs    inspect.Needs
	// opener is a program that opens a loader at run time. It is looked for only if none links one.
	opener *inspect.Program
	// stated is nil unless the build is a wheel that carries its needs.
	stated *statedNeeds
	// plain is set for a build that is taken to need no OpenCL.
	plain bool
}

// Init returns a commented manifest for real builds, best build first. With none, the manifest only states needs.
func Init(ctx context.Context, options InitOptions) ([]byte, error) {
	dest, err := filepath.Abs(cmp.Or(options.Dest, locate.ManifestName))
	if err != nil {
		return nil, err
	}
	var builds []*build
	var fileNames []string
	for _, argument := range options.Artifacts {
		b, err := options.inspectBuild(ctx, argument, dest, "")
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(builds, func(other *build) bool { return other.URL == b.URL }); i < 0 {
			builds, fileNames = append(builds, b), append(fileNames, b.fileName)
		} else if builds[i].SHA256 != b.SHA256 {
			return nil, manifest.Errorf(manifest.CodeUsage, "Two different files would have the URL %s.", b.URL).WithFix("rename one of them")
		}
	}
	id, err := guessIdentity(fileNames, filepath.Base(filepath.Dir(dest)), options.Name, options.Version)
	if err != nil {
		return nil, err
	}
	stated, err := commonStatedNeeds(builds)
	if err != nil {
		return nil, err
	}
	sortAndName(builds)
	return validated(writePlugin(id, stated, builds), dest)
}

// inspectBuild reads a build. With no format it goes by the name, and then by the content.
func (o InitOptions) inspectBuild(ctx context.Context, argument, dest string, format manifest.Format) (*build, error) {
	location, err := locate.Absolute(argument)
	if err != nil {
		return nil, err
	}
	b := &build{fileName: fileNameOf(location)}
	if err := o.checkArgument(argument, location); err != nil {
		return nil, err
	}
	if b.URL, err = o.urlOf(location, dest); err != nil {
		return nil, err
	}
	found, err := digestAndKeep(ctx, o.Client, location, "")
	if err != nil {
		return nil, err
	}
	b.SHA256, b.Size = found.sha256, found.size
	b.Format = format
	if format == "" && b.Packing() == manifest.FormatFile {
		format, err := unpack.Detect(found.file, b.fileName)
		if err != nil {
			return nil, manifest.Errorf(manifest.CodeUsage, "%w.", err).
				WithFix("pack it as .tar.gz, .tar.zst, .tar.xz, .tar.bz2 or .zip; for a driver made of conda packages, use init --runtime")
		}
		if format != manifest.FormatFile {
			b.Format = format
		}
	}
	var unreadable error
	err = withUnpacked(ctx, found.file, &b.Artifact, func(summary *inspect.Summary, files []unpack.File) {
		b.needs = inspect.NeedsOf(summary.Programs)
		if !b.usesOpenCL() {
			b.opener = summary.NamingLoader()
		}
		if systems, archs := inspect.Systems(summary.Programs); len(systems) == 1 {
			if b.OS = systems[0]; len(archs) == 1 {
				b.Arch = archs[0]
			}
		}
		if b.Packing() != manifest.FormatWheel {
			b.Paths = searchPaths(summary, b.needs, files)
		} else {
			b.stated, unreadable = readStatedNeeds(summary.Dir, b.fileName, files)
		}
	})
	return b, cmp.Or(err, unreadable)
}

// checkArgument refuses an argument that cannot be an artifact.
func (o InitOptions) checkArgument(argument, location string) error {
	if locate.IsRemote(location) {
		if o.Client == nil {
			return errors.New("an artifact that is a URL needs InitOptions.Client")
		}
		return nil
	}
	if stat, err := os.Stat(location); err != nil {
		return manifest.Errorf(manifest.CodeUsage, "%s cannot be read: %w.", argument, errors.Unwrap(err))
	} else if !stat.Mode().IsRegular() {
		return manifest.Errorf(manifest.CodeUsage, "%s is not a file.", argument).WithFix("pack the build as an archive, such as .tar.gz or .zip, and name that")
	}
	return nil
}

func (o InitOptions) urlOf(location, dest string) (string, error) {
	if o.BaseURL == "" || locate.IsRemote(location) {
		return storedURL(location, dest)
	}
	base, err := url.Parse(o.BaseURL)
	if err != nil || !locate.IsRemote(o.BaseURL) || base.Host == "" {
		return "", manifest.Errorf(manifest.CodeUsage, "The base URL must be an http or https URL, such as https://example.org/builds.")
	}
	return storedURL(base.JoinPath(url.PathEscape(filepath.Base(location))).String(), dest)
}

// storedURL returns the URL that a manifest at dest gives a location: relative if local, and without credentials.
func storedURL(location, dest string) (string, error) {
	moved, err := (&manifest.Manifest{Origin: dest, Artifacts: []manifest.Artifact{{URL: locate.URL(location)}}}).Relocated(dest)
	if err != nil {
		return "", err
	}
	return moved.Artifacts[0].URL, nil
}

// sortAndName finds the builds without OpenCL, sorts the builds and gives them ids. The more demanding build goes
// first, as behind the other it would never be chosen.
func sortAndName(builds []*build) {
	for _, b := range builds {
		b.plain = !b.usesOpenCL() && slices.ContainsFunc(builds, func(other *build) bool { return other.usesOpenCL() && b.sharesSystem(other) })
	}
	slices.SortStableFunc(builds, func(a, b *build) int {
		return cmp.Or(
			trueFirst(!a.plain, !b.plain),
			trueFirst(a.OS != "", b.OS != ""), cmp.Compare(a.OS, b.OS),
			trueFirst(a.Arch != "", b.Arch != ""), cmp.Compare(a.Arch, b.Arch),
			b.loaderLevel().Compare(a.loaderLevel()),
			cmp.Compare(b.cpu(), a.cpu()),
			slices.Compare(manifest.VersionNumbers(b.glibc().Version), manifest.VersionNumbers(a.glibc().Version)),
			slices.Compare(manifest.VersionNumbers(b.libstdcxx()), manifest.VersionNumbers(a.libstdcxx())),
		)
	})
	taken := map[string]bool{}
	for _, b := range builds {
		stem := b.idStem()
		b.ID = stem
		for ordinal := 2; taken[b.ID]; ordinal++ {
			b.ID = fmt.Sprintf("%s-%d", stem, ordinal)
		}
		taken[b.ID] = true
	}
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (b *build) usesOpenCL() bool {
	return b.needs.OpenCL != nil || b.needs.Bundled != nil || b.opener != nil || b.stated != nil
}

func (b *build) sharesSystem(other *build) bool {
	return (b.OS == "" || other.OS == "" || b.OS == other.OS) && (b.Arch == "" || other.Arch == "" || b.Arch == other.Arch)
}

func (b *build) loaderLevel() (level manifest.APIVersion) {
	if b.needs.Loader != nil {
		level = b.needs.Loader.API
	}
	return level
}

// glibc is zero for a build for several systems, as the key would rule out all but Linux.
func (b *build) glibc() (floor binary.Floor) {
	if b.needs.Glibc != nil && b.OS == "linux" {
		floor = b.needs.Glibc.Glibc
	}
	return floor
}

// glibcRelease, libstdcxx and cpu return the values of the manifest's keys, or "" for a key that is not needed.
func (b *build) glibcRelease() string {
	if b.glibc().Version == "" {
		return ""
	}
	return inspect.GlibcRelease(b.needs.Glibc)
}

func (b *build) libstdcxx() string {
	if b.OS != "linux" || !b.needs.NeedsLibstdcxxKey() {
		return ""
	}
	return b.needs.GlibCXX.Libstdcxx().Version
}

func (b *build) cpu() manifest.CPULevel {
	if b.Arch != "amd64" || b.needs.CPU == nil {
		return ""
	}
	return b.needs.CPU.CPU
}

func (b *build) idStem() string {
	words := []string{b.OS, b.Arch}
	if tags := strings.Split(b.fileName, "-"); b.Packing() == manifest.FormatWheel && len(tags) >= 5 {
		words = append(words, tags[len(tags)-3])
	}
	words = append(words, strings.TrimPrefix(string(b.cpu()), "x86-64-"))
	switch level := b.loaderLevel(); {
	case b.plain:
		words = append(words, "plain")
	case !level.IsZero():
		words = append(words, fmt.Sprintf("cl%d%d", level.Major, level.Minor))
	case b.needs.Bundled != nil:
		words = append(words, "bundled")
	}
	return cmp.Or(slug(strings.Join(words, "-")), "any")
}
