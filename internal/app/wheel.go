package app

import (
	"archive/zip"
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
)

// tagMarks tell a wheel's system from its platform tag.
var tagMarks = []struct{ piece, os, arch string }{
	{piece: "linux", os: "linux"}, {piece: "macosx", os: "darwin"}, {piece: "win", os: "windows"},
	{piece: "x86_64", arch: "amd64"}, {piece: "amd64", arch: "amd64"}, {piece: "aarch64", arch: "arm64"}, {piece: "arm64", arch: "arm64"},
}

// readWheel returns the software in a wheel as it would be in the environment. It returns nil if there is no sign of OpenCL.
func (e *Environment) readWheel(file string) (*Software, error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeUsage, "cannot read the wheel %s: %w", file, err)
	}
	defer archive.Close()
	folders, _ := fs.Glob(archive, "*.dist-info")
	if len(folders) != 1 {
		return nil, manifest.Errorf(manifest.CodeUsage, "%s is not a wheel: it must hold one .dist-info folder", file)
	}
	d := distributionsIn(archive, file, folders)[0]
	profile, err := d.profile()
	if err != nil {
		return nil, err
	}
	bundles := slices.ContainsFunc(archive.File, func(f *zip.File) bool { return binary.IsLoaderFile(path.Base(f.Name)) })
	if profile == nil && (bundles || slices.ContainsFunc(archive.File, namesLoader)) {
		profile = profiles.Complete(&manifest.Manifest{Name: d.name})
	} else if profile == nil {
		return nil, nil
	}
	c := e.newSoftware(profile, d.installedVersion(), "")
	c.Origin, c.Path, c.BundlesLoader = manifest.OriginWheel, file, bundles
	c.System = &manifest.Artifact{ID: "wheel", URL: filepath.Base(file), Format: manifest.FormatWheel}
	tag := file[strings.LastIndex(file, "-")+1:]
	for _, mark := range tagMarks {
		if strings.Contains(tag, mark.piece) {
			c.System.OS, c.System.Arch = cmp.Or(c.System.OS, mark.os), cmp.Or(c.System.Arch, mark.arch)
		}
	}
	return c, nil
}

func namesLoader(f *zip.File) bool {
	content, err := f.Open()
	if err != nil {
		return false
	}
	defer content.Close()
	return binary.LoadersNamed(content) != nil
}
