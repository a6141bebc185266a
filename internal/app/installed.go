package app

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Find returns the environment's software of a profile, which may not be installed.
func (e *Environment) Find(profile *manifest.Manifest) *Software {
	rules := profile.Software
	for _, name := range rules.Distributions {
		if d, installed := e.byName()[manifest.FoldName(name)]; installed {
			return e.ofDistribution(profile, d)
		}
	}
	if path := findProgram(e.bins, rules.Programs...); path != "" {
		return ofProgram(profile, path, e)
	}
	if s := e.findInstallation(profile); s != nil {
		return s
	}
	// Debian and conda-forge install some modules with no metadata.
	for _, site := range e.sites {
		if slices.ContainsFunc(rules.Modules, func(module string) bool { return e.hasModule(site, module) }) {
			return e.packaged(profile, e.owners()[site], site, "python3-"+profile.Name)
		}
	}
	return e.Absent(profile)
}

// installation is a folder that a Windows installer made, under the name by which it is listed.
type installation struct{ name, dir, version string }

// findInstallation returns a profile's program in an installation that is named after it, or nil.
func (e *Environment) findInstallation(profile *manifest.Manifest) *Software {
	programs := profile.Software.Programs
	if programs == nil {
		return nil
	}
	for _, in := range e.installations() {
		if !slices.ContainsFunc(programs, func(name string) bool { return strings.HasPrefix(strings.ToLower(in.name), strings.ToLower(name)) }) {
			continue
		}
		if path := findProgram(programFolders(in.dir), programs...); path != "" && profile.Software.File == "" {
			return e.newSoftware(profile, in.version, path)
		} else if path != "" {
			return ofProgram(profile, path, e)
		}
	}
	return nil
}

func (e *Environment) hasModule(site, module string) bool {
	names := e.siteFiles()[site]
	i, found := slices.BinarySearch(names, module)
	if found {
		return locate.IsFile(filepath.Join(site, module, "__init__.py"))
	}
	return slices.ContainsFunc(names[i:min(i+4, len(names))], func(name string) bool { return strings.HasPrefix(name, module+".") })
}

func (e *Environment) ofDistribution(profile *manifest.Manifest, d distribution) *Software {
	s := e.newSoftware(profile, d.installedVersion(), d.root)
	s.Owner = e.owners()[d.root]
	switch installer := strings.TrimSpace(d.read(d.info + "/INSTALLER")); {
	case installer == "conda" || s.Owner.condaPackage(condaNames(profile)) != nil:
		s.fromConda(s.Owner)
	case installer == "pip" || installer == "uv":
		s.Origin = manifest.OriginWheel
	}
	return s
}

// ofProgram returns the software that a program is. Its environment is the one that it lies in, if any, and otherwise e.
func ofProgram(profile *manifest.Manifest, path string, e *Environment) *Software {
	if dir := probe.AppOf(path); dir != "" && dir != e.Dir {
		e = At(e.Variables, dir)
	}
	pattern := profile.Software.File
	if pattern == "" {
		return e.packaged(profile, e, path, profile.Name)
	}
	real, _ := filepath.EvalSymlinks(path)
	files := glob(filepath.Dir(real), pattern)
	// On macOS the program lies in a bundle, which holds the plugins or stands beside them.
	if bundle, inBundle := strings.CutSuffix(filepath.Dir(real), filepath.FromSlash("/Contents/MacOS")); inBundle {
		files = slices.Concat(files, glob(bundle, pattern), glob(filepath.Dir(bundle), pattern))
	}
	if len(files) == 0 {
		return e.Absent(profile)
	}
	before, after, _ := strings.Cut(filepath.Base(pattern), "*")
	return e.newSoftware(profile, strings.TrimSuffix(strings.TrimPrefix(filepath.Base(files[0]), before), after), path)
}

// packaged returns software whose version only its package manager knows.
func (e *Environment) packaged(profile *manifest.Manifest, owner *Environment, path, systemName string) *Software {
	if p := owner.condaPackage(condaNames(profile)); p != nil {
		return e.newSoftware(profile, p.version, path).fromConda(owner)
	}
	if strings.HasPrefix(path, "/usr/") && !strings.HasPrefix(path, "/usr/local/") || strings.HasPrefix(path, "/bin/") {
		return e.newSoftware(profile, systemVersion(systemName), path)
	}
	return e.newSoftware(profile, "", path)
}

// condaNames returns the conda packages that hold the software itself, and not what it calls OpenCL through.
func condaNames(profile *manifest.Manifest) []string {
	return slices.DeleteFunc(append(slices.Clone(profile.Software.Conda), profile.Name), func(name string) bool {
		other := profiles.Named(name)
		return other != nil && other.Name != profile.Name
	})
}

// named returns the installed OpenCL user of that name, or nil. The package's own manifest comes before a built-in profile.
func (e *Environment) named(name string) (*Software, error) {
	name = manifest.FoldName(name)
	if d, installed := e.byName()[name]; installed {
		if profile, err := d.profile(); err != nil {
			return nil, err
		} else if profile != nil {
			return e.ofDistribution(profile, d), nil
		}
	}
	if profile := profiles.Named(name); profile != nil {
		if s := e.Find(profile); s.Installed {
			return s, nil
		}
	} else if p := e.condaPackage([]string{name}); p != nil && p.linksLoader() {
		return e.ofCondaPackage(*p), nil
	}
	return nil, nil
}

// optionalUser returns the package of that name if one of its extras is OpenCL software that is installed, or nil.
// Too many packages have such an extra for them to be listed unasked.
func (e *Environment) optionalUser(name string) *Software {
	d, installed := e.byName()[manifest.FoldName(name)]
	if !installed {
		return nil
	}
	_, extras := d.requirements()
	base := openCLRequirement(extras)
	if base == nil || !e.binding(base).Installed {
		return nil
	}
	rules := &manifest.Software{Without: manifest.WithoutPartial, Loader: manifest.LoaderUse{Through: base.Name}}
	return e.ofDistribution(profiles.Complete(&manifest.Manifest{Name: d.name, OpenCL: base.OpenCL, Software: rules}), d)
}

func (e *Environment) ofCondaPackage(p condaPackage) *Software {
	s := e.newSoftware(profiles.Complete(&manifest.Manifest{Name: p.name}), p.version, e.Dir)
	s.Origin = manifest.OriginConda
	return s
}

// Modules returns the installed Python software that has a built-in profile. It reads little, as every launch asks.
func (e *Environment) Modules() (found []*Software) {
	for _, profile := range profiles.All() {
		if profile.Software.Modules != nil && e.sites != nil {
			if s := e.Find(profile); s.Installed {
				found = append(found, s)
			}
		}
	}
	return found
}

// withOwnRules returns the packages whose own manifests say how they take a device.
func (e *Environment) withOwnRules() (found []*Software) {
	for _, d := range e.distributions() {
		if own, _ := d.shipped(); own != nil && (own.Software.Takes != nil || own.Software.Selectors != nil) {
			profile, _ := d.profile() // It has just been read.
			found = append(found, e.ofDistribution(profile, d))
		}
	}
	return found
}

// users returns every installed user of OpenCL, in order of name. The error tells of packages whose manifests cannot be read.
func (e *Environment) users() (found []*Software, err error) {
	listed, inConda := map[string]bool{}, map[string]bool{}
	add := func(s *Software) {
		if name := manifest.FoldName(s.Profile.Name); s.Installed && !listed[name] {
			found, listed[name] = append(found, s), true
			for _, name := range s.Profile.Software.Conda {
				inConda[name] = true
			}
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
			if !inConda[p.name] && p.linksLoader() {
				add(e.ofCondaPackage(p))
			}
		}
	}
	slices.SortFunc(found, func(a, b *Software) int { return strings.Compare(a.Profile.Name, b.Profile.Name) })
	return found, err
}
