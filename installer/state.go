package installer

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// State is what a prefix holds at one instant.
type State struct {
	// Generation is the live generation's number, or zero if nothing was ever installed.
	Generation int
	Settings
	// Choice is the stored choice of device: "" for automatic, "none", or a device's id. [Prefix.State] gives an
	// earlier release's id as it was stored, and a Result gives the id that the device has now.
	Choice string
	// Only is whether a launch hides every other device.
	Only bool
	// Packages has dependencies first.
	Packages []Package
}

// Package is one installed plugin or driver.
type Package struct {
	Manifest *manifest.Manifest
	// Artifact is nil, and Path empty, if the manifest only states needs.
	Artifact *manifest.Artifact
	// Path is the absolute folder.
	Path string
	// Wanted is whether it was asked for, and not just needed by another.
	Wanted bool
	// Status and Device are as the last install found them.
	Status resolver.Status
	Device string
	// Paths are the absolute folders for the search paths.
	Paths manifest.Paths
}

// State reads the live set. It takes no lock, and works on a prefix that is read-only or absent.
func (p *Prefix) State() (*State, error) {
	live, err := p.store.Live()
	if err != nil {
		return nil, err
	}
	choice, err := p.store.Choice()
	if err != nil {
		return nil, err
	}
	return p.stateOf(live, choice), nil
}

// drivers returns the installed driver packages, for the probe.
func (s *State) drivers() []probe.Package {
	var drivers []probe.Package
	for _, pkg := range s.Packages {
		if pkg.isDriver() {
			drivers = append(drivers, pkg.driver())
		}
	}
	return drivers
}

// Plugins returns the installed builds, for [resolver.Assign].
func (s *State) Plugins() []resolver.Plugin {
	var plugins []resolver.Plugin
	for _, pkg := range s.Packages {
		plugins = append(plugins, resolver.Plugin{
			Manifest: pkg.Manifest, Artifact: pkg.Artifact, Needs: pkg.Manifest.NeedsOf(pkg.Artifact),
			Status: pkg.Status, Device: pkg.Device, Wanted: pkg.Wanted,
		})
	}
	return plugins
}

func (s *State) manifests() []*manifest.Manifest {
	return mapped(s.Packages, func(pkg Package) *manifest.Manifest { return pkg.Manifest })
}

func (pkg Package) isDriver() bool { return pkg.Manifest.Provides != nil && pkg.Path != "" }

func (pkg Package) driver() probe.Package {
	driver := probe.Package{ICD: filepath.Join(pkg.Path, pkg.Manifest.Provides.ICD)}
	if loader := pkg.Manifest.Provides.Loader; loader != "" {
		driver.Loader = filepath.Join(pkg.Path, loader)
	}
	return driver
}

func (p *Prefix) stateOf(g *store.Generation, choice store.Choice) *State {
	state := &State{Generation: g.Number, Choice: choice.Device, Only: choice.Only, Settings: p.settingsOf(g)}
	for _, e := range g.Entries {
		state.Packages = append(state.Packages, p.packageOf(e))
	}
	return state
}

func (p *Prefix) settingsOf(g *store.Generation) Settings {
	return Settings{
		App: p.store.Absolute(g.App), Loader: p.store.Absolute(g.Loader), Hosts: g.Hosts, Indexes: g.Indexes, Trust: g.Trust,
	}
}

func (p *Prefix) packageOf(e store.Entry) Package {
	pkg := Package{Manifest: e.Manifest, Artifact: e.Build(), Wanted: e.Want != nil, Status: resolver.Status(cmp.Or(e.Outcome, e.Status)), Device: e.Device}
	if e.Folder == "" {
		return pkg
	}
	pkg.Path = p.store.Path(e.Folder)
	absolute := func(dirs []string) []string {
		return mapped(dirs, func(dir string) string { return filepath.Join(pkg.Path, dir) })
	}
	pkg.Paths = manifest.Paths{Bin: absolute(e.Paths.Bin), Lib: absolute(e.Paths.Lib), Python: absolute(e.Paths.Python)}
	return pkg
}

// missingFrom returns the packages of g that other does not have in the same version and folder.
func (p *Prefix) missingFrom(other, g *store.Generation) []Package {
	return mapped(slices.DeleteFunc(slices.Clone(g.Entries), func(e store.Entry) bool {
		twin := other.Entry(e.Manifest.Name)
		return twin != nil && twin.Folder == e.Folder && versionOf(twin.Manifest) == versionOf(e.Manifest)
	}), p.packageOf)
}

// versionOf returns "" for a napari.yaml, which has no version.
func versionOf(m *manifest.Manifest) string {
	if m.Version == nil {
		return ""
	}
	return m.Version.String()
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func versionsOf(g *store.Generation) map[string]*semver.Version {
	versions := map[string]*semver.Version{}
	for _, e := range g.Entries {
		versions[e.Manifest.Name] = e.Manifest.Version
	}
	return versions
}
