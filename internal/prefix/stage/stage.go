// Package stage turns artifacts into package folders of a prefix: it downloads them, and unpacks them itself or
// has pip or conda do so. A staged package is not in use until a generation that names it is committed.
package stage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/prefix/conda"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/prefix/unpack"
	"github.com/clresolve/clresolve/internal/prefix/wheel"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Package is one artifact and the folder that it is to be installed in.
type Package struct {
	// Manifest is as its source gave it, so its URLs may hold credentials.
	Manifest *manifest.Manifest
	Artifact *manifest.Artifact
	// Key is the artifact's [ContentKey].
	Key    string
	Folder string
	// Ready is whether the folder holds the files already.
	Ready bool
	// Written is whether [Stager.Add] put them there.
	Written bool

	// downloads are the verified files in the cache.
	downloads []string
}

// Name returns the name of the plugin or driver package.
func (p *Package) Name() string { return p.Manifest.Name }

// IsPending reports whether the files have yet to be written.
func (p *Package) IsPending() bool { return !p.Ready }

// IsConda reports whether the artifact is a list of conda packages.
func (p *Package) IsConda() bool { return len(p.Artifact.Conda) > 0 }

// isCondaPoCL reports whether this is conda-forge's PoCL, which the user's conda tool downloads.
func (p *Package) isCondaPoCL() bool { return p.IsConda() && p.Name() == conda.PoCLName }

// ContentKey identifies the files that an artifact installs for an application. For an archive it is the digest.
func ContentKey(a *manifest.Artifact, app string) string {
	var parts []string
	switch {
	case len(a.Conda) > 0:
		for _, pkg := range a.Conda {
			parts = append(parts, pkg.SHA256)
		}
	case a.Packing() == manifest.FormatWheel:
		parts = []string{a.SHA256, "for", app} // Its scripts name the application's Python.
	case a.Packing() == manifest.FormatFile:
		parts = []string{a.SHA256, "as", a.FileName()}
	default:
		return a.SHA256
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, " ")))
	return hex.EncodeToString(sum[:])
}

// Stager writes packages into a locked prefix. All its functions must be set.
type Stager struct {
	Tx     *store.Tx
	Client *download.Client
	// App is the application's folder, in which a conda tool is looked for too. It may be empty.
	App string
	// Machine is the machine that an image is built for, or nil for this one.
	Machine *platforms.Machine
	// Python and CondaForge return the tools that install a wheel and conda-forge's PoCL. They are called only if needed.
	Python     func(context.Context) (*wheel.Environment, error)
	CondaForge func() (conda.Forge, error)

	// OnUnpack is called with a package's name before it is unpacked, and OnTool with a tool's before it downloads.
	OnUnpack, OnTool func(name string)
	OnWarning        func(manifest.Finding)
	// OnStep is called between changes on disk, as in [store.Store.Begin].
	OnStep func(name string)
}

// Add installs each pending package in its folder. All are downloaded before any is unpacked.
func (s *Stager) Add(ctx context.Context, packages []*Package) error {
	pending := slices.DeleteFunc(slices.Clone(packages), func(p *Package) bool { return p.Ready })
	if len(pending) == 0 {
		return nil
	}
	if err := s.download(ctx, pending); err != nil {
		return err
	}
	var all []store.Staged
	for _, p := range pending {
		staged, err := s.unpack(ctx, p, p.Folder)
		if err != nil {
			return err
		}
		all, p.Ready, p.Written = append(all, staged), true, true
	}
	return s.Tx.Add(all)
}

func (s *Stager) download(ctx context.Context, packages []*Package) error {
	var blobs []download.Blob
	var owners []*Package
	for _, p := range packages {
		if p.IsConda() {
			if err := s.checkConda(p); err != nil {
				return err
			}
		}
		if p.isCondaPoCL() {
			continue
		}
		own, err := download.BlobsOf(p.Manifest, p.Artifact)
		if err != nil {
			return err
		}
		blobs, owners = append(blobs, own...), append(owners, slices.Repeat([]*Package{p}, len(own))...)
	}
	files, err := s.Client.Blobs(ctx, blobs)
	if err != nil {
		return err
	}
	for i, p := range owners {
		p.downloads = append(p.downloads, files[i])
	}
	s.OnStep("downloaded")
	return nil
}

// unpack writes a package's files and lists them in a receipt. Conda packages cannot be moved, so they go straight
// into the folder. All others go into a scratch folder.
func (s *Stager) unpack(ctx context.Context, p *Package, folder string) (store.Staged, error) {
	s.OnUnpack(p.Name())
	staged := store.Staged{Folder: folder, Receipt: &store.Receipt{Key: p.Key}}
	scratch, err := s.Tx.Scratch(folder)
	if err != nil {
		return staged, err
	}
	staged.Dir = filepath.Join(scratch, "files")
	var extracted []unpack.File
	switch {
	case p.IsConda():
		if staged.Dir, err = s.Tx.Claim(folder); err == nil {
			staged.Receipt.FixedPath, err = staged.Dir, s.installConda(ctx, p, staged.Dir, scratch)
		}
	case p.Artifact.Packing() == manifest.FormatWheel:
		err = s.installWheel(ctx, p, staged.Dir, scratch)
	default:
		extracted, err = unpack.Artifact(ctx, p.downloads[0], p.Artifact, staged.Dir)
	}
	if err != nil {
		return staged, WithPluginName(p.Name(), err)
	}
	s.OnStep("unpacked")
	var known []store.File
	for _, f := range extracted {
		known = append(known, store.File{Path: f.Path, Size: f.Size, Checksum: f.Checksum, Executable: f.Executable})
	}
	staged.Receipt.Files, err = store.Scan(staged.Dir, known)
	return staged, err
}

// WithPluginName sets the plugin in the findings of a *manifest.Error, and returns err.
func WithPluginName(plugin string, err error) error {
	if known, ok := errors.AsType[*manifest.Error](err); ok {
		for i := range known.Findings {
			known.Findings[i].Plugin = plugin
		}
	}
	return err
}
