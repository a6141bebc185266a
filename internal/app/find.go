package app

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Copy is one piece of software as it lies in an environment, or as it would if it were installed there.
type Copy struct {
	// Profile is complete. Its Version is that of this copy, or nil.
	Profile *manifest.Manifest
	// Version is spelt as the package spells it. It is empty if that is not known.
	Version   string
	Installed bool
	// OtherVersion is the version that is installed, where this copy stands for one that is not.
	OtherVersion string
	// Origin is empty for a copy that is neither a conda package nor a wheel, such as a distribution's.
	Origin manifest.Origin
	// Env is the environment that runs it, and Owner the one that it was installed in.
	Env, Owner *Environment
	// ImportedBy is the script that was asked about, if that is how the copy was named.
	ImportedBy string
	// Path is the program, the wheel, or the folder that Python imports it from.
	Path string
	// Through is the software by which it calls OpenCL, if there is any. It may not be installed.
	Through *Copy
	// Linked is the loader that a program's run path leads to, if it does.
	Linked string
	// BundlesLoader is whether a wheel that is not installed holds a loader.
	BundlesLoader bool
	// System says which systems a file can run on, where it was named by its path.
	System *manifest.Artifact
}

func (e *Environment) newCopy(profile *manifest.Manifest, version, path string) *Copy {
	own := *profile
	own.Version = nil
	if host, err := manifest.ParseHost("any@" + version); err == nil {
		own.Version = host.Version
	}
	c := &Copy{Profile: &own, Version: version, Installed: path != "", Env: e, Owner: e, Path: path}
	if through := profiles.Named(own.Software.Loader.Through); through != nil && through.Name != own.Name {
		c.Through = e.Find(through)
	}
	return c
}

// Program returns the file that starts the copy: its own program, or the environment's interpreter. It may be "".
func (c *Copy) Program() string {
	if c.Installed && c.Profile.Software.Programs != nil && isFile(c.Path) {
		return c.Path
	} else if c.Profile.Software.Distributions == nil {
		return ""
	}
	return c.Env.Python
}

// Owns reports whether a file is the copy's program, or lies in one of its Python packages.
func (c *Copy) Owns(file string) bool {
	return c.Installed && (file == c.Path || slices.ContainsFunc(c.Profile.Software.Modules, func(module string) bool {
		return sameFolder(filepath.Dir(file), filepath.Join(c.Path, module))
	}))
}

// PlainBuild returns the profile's entry for this copy's build on a system, if that build has no OpenCL.
func (c *Copy) PlainBuild(goos string) *manifest.PlainBuild {
	for _, build := range c.Profile.Software.PlainBuilds {
		if build.From == c.Origin && cmp.Or(build.OS, goos) == goos &&
			(build.Unless == "" || !c.Owner.hasOnlyBuilds(condaNames(c.Profile), build.Unless)) {
			return &build
		}
	}
	return nil
}

// HasNoOpenCL reports whether no launch could give this copy a device.
func (c *Copy) HasNoOpenCL() bool {
	return c.PlainBuild(runtime.GOOS) != nil || slices.ContainsFunc(c.Chain(), func(link *Copy) bool { return !link.Installed })
}

// Chain returns the copy, and then each one that it calls OpenCL through.
func (c *Copy) Chain() (chain []*Copy) {
	for ; c != nil; c = c.Through {
		chain = append(chain, c)
	}
	return chain
}

// Versions returns the versions in the chain, by name.
func (c *Copy) Versions() map[string]*semver.Version {
	versions := map[string]*semver.Version{}
	for _, link := range c.Chain() {
		versions[link.Profile.Name] = link.Profile.Version
	}
	return versions
}

// Absent returns the software of a profile as it would be once it was installed in the environment.
func (e *Environment) Absent(profile *manifest.Manifest) *Copy { return e.newCopy(profile, "", "") }

// Find returns the environment's copy of the software of a profile, which may not be installed.
func (e *Environment) Find(profile *manifest.Manifest) *Copy {
	rules := profile.Software
	for _, d := range e.distributions() {
		if slices.ContainsFunc(rules.Distributions, folds(d.name)) {
			return e.ofDistribution(profile, d)
		}
	}
	if path := findProgram(e.bins, rules.Programs...); path != "" {
		return ofProgram(profile, path, e)
	}
	// Debian and conda-forge install some modules with no metadata.
	for _, site := range e.sites {
		if slices.ContainsFunc(rules.Modules, func(module string) bool { return e.hasModule(site, module) }) {
			return e.packaged(profile, e.ownerOf(site), site, "python3-"+profile.Name)
		}
	}
	return e.Absent(profile)
}

func (e *Environment) hasModule(site, module string) bool {
	names := e.siteFiles()[site]
	i, found := slices.BinarySearch(names, module)
	if found {
		return isFile(filepath.Join(site, module, "__init__.py"))
	}
	return slices.ContainsFunc(names[i:min(i+4, len(names))], func(name string) bool { return strings.HasPrefix(name, module+".") })
}

func (e *Environment) ofDistribution(profile *manifest.Manifest, d distribution) *Copy {
	c := e.newCopy(profile, d.installedVersion(), d.root)
	c.Owner = e.ownerOf(d.root)
	switch installer := strings.TrimSpace(d.read(d.info + "/INSTALLER")); {
	case installer == "conda" || c.Owner.condaPackage(condaNames(profile)) != nil:
		c.Origin = manifest.OriginConda
	case installer == "pip" || installer == "uv":
		c.Origin = manifest.OriginWheel
	}
	return c
}

// ofProgram returns the copy that a program is. Its environment is the one that it lies in, if any, and otherwise e.
func ofProgram(profile *manifest.Manifest, path string, e *Environment) *Copy {
	if dir := probe.AppOf(path); dir != "" && dir != e.Dir {
		e = At(e.Variables, dir)
	}
	pattern := profile.Software.File
	if pattern == "" {
		return e.packaged(profile, e, path, profile.Name)
	}
	real, _ := filepath.EvalSymlinks(path)
	files := glob(filepath.Dir(real), pattern)
	if len(files) == 0 {
		return e.Absent(profile)
	}
	before, after, _ := strings.Cut(filepath.Base(pattern), "*")
	return e.newCopy(profile, strings.TrimSuffix(strings.TrimPrefix(filepath.Base(files[0]), before), after), path)
}

// packaged returns a copy whose version only its package manager knows.
func (e *Environment) packaged(profile *manifest.Manifest, owner *Environment, path, systemName string) *Copy {
	if p := owner.condaPackage(condaNames(profile)); p != nil {
		c := e.newCopy(profile, p.version, path)
		c.Origin, c.Owner = manifest.OriginConda, owner
		return c
	}
	if strings.HasPrefix(path, "/usr/") && !strings.HasPrefix(path, "/usr/local/") || strings.HasPrefix(path, "/bin/") {
		return e.newCopy(profile, systemVersion(systemName), path)
	}
	return e.newCopy(profile, "", path)
}

// condaNames returns the conda packages that hold the software itself, and not what it calls OpenCL through.
func condaNames(profile *manifest.Manifest) []string {
	return slices.DeleteFunc(append(slices.Clone(profile.Software.Conda), profile.Name), func(name string) bool {
		other := profiles.Named(name)
		return other != nil && other.Name != profile.Name
	})
}

// Named returns the installed OpenCL user of that name, or nil. The package's own manifest comes before a built-in profile.
func (e *Environment) Named(name string) (*Copy, error) {
	name = manifest.FoldName(name)
	for _, d := range e.distributions() {
		if d.name != name {
			continue
		}
		if profile, err := d.profile(); err != nil {
			return nil, err
		} else if profile != nil {
			return e.ofDistribution(profile, d), nil
		}
	}
	if profile := profiles.Named(name); profile != nil {
		if c := e.Find(profile); c.Installed {
			return c, nil
		}
	} else if p := e.condaPackage([]string{name}); p != nil && p.linksLoader() {
		return e.ofCondaPackage(*p), nil
	}
	return nil, nil
}

func (e *Environment) ofCondaPackage(p condaPackage) *Copy {
	c := e.newCopy(profiles.Complete(&manifest.Manifest{Name: p.name}), p.version, e.Dir)
	c.Origin = manifest.OriginConda
	return c
}

// Has reports whether a Python package of that name is installed, whatever it does.
func (e *Environment) Has(name string) bool {
	return slices.ContainsFunc(e.distributions(), func(d distribution) bool { return d.name == manifest.FoldName(name) })
}

// Modules returns the installed Python software that has a built-in profile. It reads little, as every launch asks.
func (e *Environment) Modules() (copies []*Copy) {
	for _, profile := range profiles.All() {
		if profile.Software.Modules != nil && e.sites != nil {
			if c := e.Find(profile); c.Installed {
				copies = append(copies, c)
			}
		}
	}
	return copies
}

// WithOwnRules returns the packages whose own manifests say how they take a device.
func (e *Environment) WithOwnRules() (copies []*Copy) {
	for _, d := range e.distributions() {
		if own, _ := d.shipped(); own != nil && (own.Software.Takes != nil || own.Software.Selectors != nil) {
			profile, _ := d.profile() // It has just been read.
			copies = append(copies, e.ofDistribution(profile, d))
		}
	}
	return copies
}

// Users returns every installed user of OpenCL, in order of name. The error tells of packages whose manifests cannot be read.
func (e *Environment) Users() (copies []*Copy, err error) {
	add := func(c *Copy) {
		if c.Installed && !slices.ContainsFunc(copies, func(other *Copy) bool { return folds(manifest.FoldName(c.Profile.Name))(other.Profile.Name) }) {
			copies = append(copies, c)
		}
	}
	for _, d := range e.distributions() {
		profile, problem := d.profile()
		if err = errors.Join(err, problem); profile != nil {
			add(e.ofDistribution(profile, d))
		}
	}
	for _, profile := range profiles.All() {
		add(e.Find(profile))
	}
	if e.condaPackage(condaLoaders) != nil {
		for _, p := range e.condaPackages() {
			known := slices.ContainsFunc(copies, func(c *Copy) bool { return slices.Contains(c.Profile.Software.Conda, p.name) })
			if !known && p.linksLoader() {
				add(e.ofCondaPackage(p))
			}
		}
	}
	slices.SortFunc(copies, func(a, b *Copy) int { return strings.Compare(a.Profile.Name, b.Profile.Name) })
	return copies, err
}
