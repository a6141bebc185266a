package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/prefix/conda"
	"github.com/clresolve/clresolve/internal/prefix/unpack"
	"github.com/clresolve/clresolve/manifest"
)

// installWheel has pip or uv install a wheel in target.
func (s *Stager) installWheel(ctx context.Context, p *Package, target, scratch string) error {
	env, err := s.Python(ctx)
	if err != nil {
		return err
	}
	// pip limits no sizes and checks few names, so the wheel must first pass our own unpacker's checks.
	trial, name := filepath.Join(scratch, "trial"), p.Artifact.FileName()
	if _, err := unpack.Extract(ctx, p.downloads[0], manifest.FormatZip, name, trial); err != nil {
		return err
	}
	_ = durable.RemoveAll(trial) // This only frees space early: scratch is removed later anyway.
	file := filepath.Join(scratch, name)
	if err := copyFile(p.downloads[0], file); err != nil {
		return err
	}
	return env.Install(ctx, file, target, scratch, s.Machine != nil)
}

// checkConda refuses, before the download, conda packages that cannot be installed here.
func (s *Stager) checkConda(p *Package) error {
	if m := s.Machine; m != nil {
		if m.OS != "" && m.OS != runtime.GOOS || m.Arch != "" && m.Arch != runtime.GOARCH {
			return manifest.Errorf(manifest.CodeUsage, "%s comes as conda packages, which cannot be installed for another kind of system", p.Name()).
				WithFix("ship a mirror, and install from it on the machine itself")
		}
		s.OnWarning(manifest.Finding{
			Code: manifest.CodeNeedUnknown, Severity: manifest.SeverityWarning, Plugin: p.Name(),
			Summary: fmt.Sprintf("%s comes as conda packages, so it works only while the image is at %s", p.Name(), s.Tx.Dir()),
		})
	}
	_, err := conda.FindTool(s.App)
	return WithPluginName(p.Name(), err)
}

// installConda has a conda tool create the environment target from the package's conda packages.
func (s *Stager) installConda(ctx context.Context, p *Package, target, scratch string) error {
	if p.isCondaPoCL() {
		forge, err := s.CondaForge()
		if err != nil {
			return err
		}
		s.OnTool(filepath.Base(forge.Tool))
		return forge.Install(ctx, p.Artifact.Conda, target)
	}
	tool, err := conda.FindTool(s.App)
	if err != nil {
		return err
	}
	// Windows limits a path to 260 characters, and the tool's cache repeats the packages' folder within its own.
	if runtime.GOOS == "windows" {
		if scratch, err = os.MkdirTemp("", "cl"); err != nil {
			return err
		}
		defer func() { _ = durable.RemoveAll(scratch) }()
	}
	var files []string
	for i, pkg := range p.Artifact.Conda {
		name, err := conda.FileName(pkg.URL)
		if err != nil {
			return manifest.Errorf(manifest.CodeManifestInvalid, "%s: %w", p.Name(), err)
		}
		files = append(files, conda.PackagePath(scratch, name))
		if err := copyFile(p.downloads[i], files[i]); err != nil {
			return err
		}
	}
	return conda.Install(ctx, tool, files, target, scratch)
}

// copyFile copies a cached file for a tool to read. A link would let the tool change the cache.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
