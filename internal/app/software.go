package app

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
)

// Software is one program or library as it lies in an environment, or as it would if it were installed there.
type Software struct {
	// Profile is complete. Its Version is the installed one, or nil.
	Profile *manifest.Manifest
	// Version is spelt as the package spells it. It is empty if that is not known.
	Version   string
	Installed bool
	// OtherVersion is the version that is installed, where the question is about one that is not.
	OtherVersion string
	// Origin is empty for what is neither a conda package nor a wheel, such as a distribution's.
	Origin manifest.Origin
	// Env is the environment that runs it, and Owner the one that it was installed in.
	Env, Owner *Environment
	// ImportedBy is the script that was asked about, if that is how the software was named.
	ImportedBy string
	// Path is the program, the wheel, or the folder that Python imports it from.
	Path string
	// Program is the file that starts it: its own, or the environment's interpreter. It may be "".
	Program string
	// Through is the software by which it calls OpenCL, if there is any. It may not be installed.
	Through *Software
	// BundlesLoader is whether a wheel that is not installed holds a loader.
	BundlesLoader bool
	// System says which systems a file can run on, where it was named by its path.
	System *manifest.Artifact

	// linked is the loader that a program's run path leads to, if it does.
	linked string
	// condaBuilds are the build strings of its conda packages.
	condaBuilds []string
}

func (e *Environment) newSoftware(profile *manifest.Manifest, version, path string) *Software {
	own := *profile
	own.Version = nil
	if host, err := manifest.ParseHost("any@" + version); err == nil {
		own.Version = host.Version
	}
	s := &Software{Profile: &own, Version: version, Installed: path != "", Env: e, Owner: e, Path: path}
	if own.Software.Programs != nil && locate.IsFile(path) {
		s.Program = path
	} else if own.Software.Distributions != nil {
		s.Program = e.Python
	}
	if through := profiles.Named(own.Software.Loader.Through); through != nil && through.Name != own.Name {
		s.Through = e.binding(through)
	}
	return s
}

// binding is Find for software that many packages may call OpenCL through.
func (e *Environment) binding(profile *manifest.Manifest) *Software {
	found, known := e.bindings.Load(profile.Name)
	if !known {
		found, _ = e.bindings.LoadOrStore(profile.Name, e.Find(profile))
	}
	return found.(*Software)
}

// fromConda records that an environment's conda packages hold the software.
func (s *Software) fromConda(owner *Environment) *Software {
	s.Origin, s.Owner = manifest.OriginConda, owner
	names := condaNames(s.Profile)
	for _, p := range owner.condaPackages() {
		if slices.Contains(names, p.name) {
			s.condaBuilds = append(s.condaBuilds, p.build)
		}
	}
	return s
}

// Owns reports whether a file is the software's program, or lies in one of its Python packages.
func (s *Software) Owns(file string) bool {
	return s.Installed && (file == s.Path || slices.ContainsFunc(s.Profile.Software.Modules, func(module string) bool {
		return locate.SameFile(filepath.Dir(file), filepath.Join(s.Path, module))
	}))
}

// PlainBuild returns the profile's entry for this build on a system, if the build has no OpenCL.
func (s *Software) PlainBuild(goos string) *manifest.PlainBuild {
	for _, plain := range s.Profile.Software.PlainBuilds {
		lacksOpenCL := func(build string) bool {
			matches, _ := path.Match(plain.Unless, build) // A manifest's patterns are valid.
			return !matches
		}
		if plain.From == s.Origin && cmp.Or(plain.OS, goos) == goos && (plain.Unless == "" || slices.ContainsFunc(s.condaBuilds, lacksOpenCL)) {
			return &plain
		}
	}
	return nil
}

// JoinsVendors reports whether this release turns OCL_ICD_VENDORS into a list while CONDA_PREFIX is set.
func (s *Software) JoinsVendors() bool {
	versions := s.Profile.Software.Loader.JoinsVendors
	return !versions.IsZero() && s.Profile.Version != nil && versions.Contains(s.Profile.Version)
}

// Chain returns the software, and then each that it calls OpenCL through.
func (s *Software) Chain() (chain []*Software) {
	for ; s != nil; s = s.Through {
		chain = append(chain, s)
	}
	return chain
}

// Binding returns the last of the chain, which calls the loader.
func (s *Software) Binding() *Software { return s.Chain()[len(s.Chain())-1] }

// Missing returns the first of the chain that is not installed, or nil.
func (s *Software) Missing() *Software {
	for s != nil && s.Installed {
		s = s.Through
	}
	return s
}

// Chooser returns the software's rules for taking a device, with the user's variables and settings.
func (s *Software) Chooser() selection.Chooser {
	versions := map[string]*semver.Version{}
	for _, link := range s.Chain() {
		versions[link.Profile.Name] = link.Profile.Version
	}
	return selection.Chooser{Profile: s.Profile, Getenv: s.Env.Variables.Get, Settings: selection.ReadSettings(s.Profile.Software.Settings), Versions: versions}
}

// InRange turns the question into "would it run?" where the installed version is not one that was asked for.
func (s *Software) InRange(versions manifest.Range) *Software {
	if s.Profile.Version == nil || versions.Contains(s.Profile.Version) {
		return s
	}
	absent := s.Env.Absent(s.Profile)
	absent.OtherVersion = s.Version
	return absent
}

// Absent returns the software of a profile as it would be once it was installed in the environment.
func (e *Environment) Absent(profile *manifest.Manifest) *Software {
	return e.newSoftware(profile, "", "")
}

// HasLoaderBeside reports whether Windows would find a loader in the program's own folder.
func (s *Software) HasLoaderBeside() bool {
	return locate.IsFile(filepath.Join(filepath.Dir(s.Program), "OpenCL.dll"))
}
