// Package manifest defines the types that every part of clresolve shares, [Needs] and [Finding], and reads and writes
// the files that authors publish: manifests, indexes and locks.
package manifest

import "github.com/Masterminds/semver/v3"

// SchemaVersion is the newest format of manifests, indexes and locks that this release reads.
const SchemaVersion = 1

// Manifest describes one version of one plugin or driver package.
type Manifest struct {
	Schema  int             `json:"schema"`
	Name    string          `json:"name"`
	Version *semver.Version `json:"version"`
	Summary string          `json:"summary,omitempty"`
	// License is best an SPDX expression, such as BSD-3-Clause.
	License  string `json:"license,omitempty"`
	Homepage string `json:"homepage,omitempty"`
	// Yanked, unless empty, is why the release was withdrawn. It is then chosen only if it is pinned or locked.
	Yanked string `json:"yanked,omitempty"`

	Hosts     map[string]Range `json:"hosts,omitempty"`
	Requires  map[string]Range `json:"requires,omitempty"`
	Conflicts map[string]Range `json:"conflicts,omitempty"`

	// OpenCL is the manifest's own block. NeedsOf merges it with an artifact's.
	OpenCL   *Needs    `json:"opencl,omitempty"`
	Provides *Provides `json:"provides,omitempty"`
	Software *Software `json:"software,omitempty"`
	// Artifacts are the builds, best first. With none, the manifest only states needs.
	Artifacts []Artifact `json:"artifacts,omitempty"`
	// Sources is the text of the kernels' files. Parse reads it from beside the manifest.
	Sources Sources `json:"sources,omitempty"`

	// Origin is the absolute path or URL of the file that held the manifest.
	// Relative artifact URLs start from there.
	Origin string `json:"-"`

	// source is the file as written, for positions. It is nil for a manifest from an index or from Go code.
	source *document
}

// Artifact is one prebuilt form of a plugin.
type Artifact struct {
	ID string `json:"id"`
	// OS and Arch are Go's names. Empty means any.
	OS   string `json:"os,omitempty"`
	Arch string `json:"arch,omitempty"`
	// CPU is the least level of an amd64 processor.
	CPU   CPULevel `json:"cpu,omitempty"`
	Glibc Range    `json:"glibc,omitzero"`
	// Libstdcxx is a range for the newest GLIBCXX symbol version of GNU's C++ library, such as >=3.4.29.
	Libstdcxx Range `json:"libstdcxx,omitzero"`
	// OpenCL is the block as written, which overrides the manifest's key by key.
	OpenCL *Needs `json:"opencl,omitempty"`

	URL     string   `json:"url,omitempty"`
	Mirrors []string `json:"mirrors,omitempty"`
	// SHA256 is 64 lower-case hexadecimal digits.
	SHA256 string `json:"sha256,omitempty"`
	Size   int64  `json:"size,omitempty"`
	// Format may be empty, and then follows from the URL's suffix.
	Format Format `json:"format,omitempty"`
	// Conda lists the packages of a driver package that has no URL.
	Conda []CondaPackage `json:"conda,omitempty"`

	Paths Paths `json:"paths,omitzero"`
}

// Format is the way an artifact is packed.
type Format string

// The formats. A FormatFile artifact is installed as it is.
const (
	FormatTar    Format = "tar"
	FormatTarGz  Format = "tar.gz"
	FormatTarZst Format = "tar.zst"
	FormatTarXz  Format = "tar.xz"
	FormatTarBz2 Format = "tar.bz2"
	FormatZip    Format = "zip"
	FormatWheel  Format = "whl"
	FormatFile   Format = "file"
)

// CondaPackage is one line of an explicit conda package list.
type CondaPackage struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

// Paths are the folders of an artifact that go on the search paths, slash-separated and relative to its root.
type Paths struct {
	Bin    []string `json:"bin,omitempty"`
	Lib    []string `json:"lib,omitempty"`
	Python []string `json:"python,omitempty"`
}

// Provides marks a package as an OpenCL driver and says what its device offers.
type Provides struct {
	// ICD is the driver library, relative to the package's root.
	ICD string `json:"icd"`
	// Loader is a libOpenCL in the package, for machines that have none.
	Loader     string     `json:"loader,omitempty"`
	Version    APIVersion `json:"version"`
	Double     bool       `json:"double,omitempty"`
	Device     DeviceType `json:"device"`
	Extensions []string   `json:"extensions,omitempty"`
	Features   []string   `json:"features,omitempty"`
}
