package drivertable

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// system is a distribution, or conda. Its commands may hold {sudo}, and {prefix} for a conda environment.
type system struct {
	ID   string `yaml:"id"`
	Also string `yaml:"also"`
	// Like names the system whose routes and commands it shares, where it has none of its own.
	Like      string `yaml:"like"`
	Install   string `yaml:"install"`
	Update    string `yaml:"update"`
	Reinstall string `yaml:"reinstall"`
	// Remove also takes away what the packages brought with them.
	Remove string `yaml:"remove"`
	// Find holds the commands that name the package with the file {library}.
	Find []string `yaml:"find"`
	// Downgrade holds the commands that go back to an earlier release of the package with the path {library}.
	Downgrade []string `yaml:"downgrade"`
	// Headers gives the packages that a kernel module needs in order to build. The first that matches applies.
	Headers []headers `yaml:"headers"`
	// Releases maps code names to version numbers.
	Releases map[string]string `yaml:"releases"`
}

type headers struct {
	// Flavour is part of the kernel's release, such as "-cloud-".
	Flavour  string `yaml:"flavour"`
	Packages string `yaml:"packages"`
}

// Place is a machine's system as the table knows it, or a conda environment.
type Place struct {
	// keys are the names by which routes can mean it, the most particular first.
	keys   []string
	system system
	// release is the number of the system's release, or "".
	release string
	// prefix is a conda environment, quoted for the shell.
	prefix string
	arch   string
	facts  platforms.System
}

// PlaceOf returns the place where a machine's system drivers are installed. An unknown system has no name here,
// and takes only the routes for any Linux.
func PlaceOf(m *platforms.Machine) Place {
	place := Place{arch: cmp.Or(m.Arch, "amd64"), facts: m.System}
	if m.OS != "linux" && m.OS != "" {
		place.keys = []string{m.OS}
		return place
	}
	if m.System.WSL2 {
		place.keys = append(place.keys, "wsl2")
	}
	ids := append([]string{m.System.Distro}, m.System.DistroLike...)
	if m.System.Ostree {
		ids = []string{"ostree"}
	}
	for s := systemOf(ids...); s != nil; s = systemOf(s.Like) {
		release := s.Releases[m.System.Codename]
		if release == "" && m.System.Distro == s.ID {
			release = m.System.DistroVersion // A derivative's own number says nothing of its base.
		}
		place.keys = append(place.keys, s.ID+"-"+release, s.ID)
		if place.system.Install == "" {
			place.system = *s
		}
		place.release = cmp.Or(place.release, release)
	}
	place.keys = append(place.keys, "linux")
	return place
}

// CondaPlace returns a conda environment as a place. Its path must be quoted for the shell.
func CondaPlace(os, tool, quotedPrefix string) Place {
	key := "conda"
	if os == "darwin" || os == "windows" {
		key += "-" + os
	}
	own := *systemOf("conda")
	own.Install, own.Update = tool+strings.TrimPrefix(own.Install, "conda"), tool+strings.TrimPrefix(own.Update, "conda")
	return Place{keys: []string{key}, system: own, prefix: quotedPrefix}
}

func systemOf(ids ...string) *system {
	for _, id := range ids {
		if s := first(advice().Systems, func(s *system) bool { return id == s.ID || slices.Contains(strings.Fields(s.Also), id) }); s != nil {
			return s
		}
	}
	return nil
}

// Sudo returns what goes before a command that needs root: nothing for root, or in the recipe of a read-only image.
func Sudo(s platforms.System) string {
	if s.Rights == platforms.RightsRoot || s.ReadOnlyImage() {
		return ""
	}
	return "sudo "
}

// FindCommands returns the commands that name the package which holds a library, or nil. The library's name must be
// quoted for the shell.
func (p Place) FindCommands(quotedLibrary string) []string {
	return p.fill(p.system.Find, quotedLibrary)
}

// DowngradeCommands returns the commands that go back to an earlier release of a library's package, or nil. The
// library's path must be quoted for the shell.
func (p Place) DowngradeCommands(quotedLibrary string) []string {
	return p.fill(p.system.Downgrade, quotedLibrary)
}

func (p Place) fill(templates []string, quotedLibrary string) (commands []string) {
	fill := strings.NewReplacer("{sudo}", Sudo(p.facts), "{library}", quotedLibrary, "{prefix}", p.prefix)
	for _, command := range templates {
		commands = append(commands, fill.Replace(command))
	}
	return commands
}

func (p Place) headers() string {
	for _, h := range p.system.Headers {
		if strings.Contains(p.facts.Kernel, h.Flavour) {
			return h.Packages
		}
	}
	return ""
}

// series returns the kernel's first two numbers run together, as in Manjaro's linux612, or "".
func (p Place) series() string {
	if numbers := manifest.VersionNumbers(p.facts.Kernel); len(numbers) > 1 {
		return fmt.Sprintf("%d%d", numbers[0], numbers[1])
	}
	return ""
}

// has reports whether every one of some packages is known to be installed.
func (p Place) has(packages string) bool {
	return !slices.ContainsFunc(strings.Fields(packages), func(name string) bool { return p.facts.Packages[name] == "" })
}

// Container says how to give a GPU to one kind of container.
type Container struct {
	ID   string `yaml:"id"`
	Also string `yaml:"also"`
	// Run is the command that starts one, with {options}. Where there is none, Set says where the options go.
	Run string `yaml:"run"`
	Set string `yaml:"set"`
	// GPU holds the options for a family of drivers, or for "other".
	GPU map[platforms.Family]string `yaml:"gpu"`
	// Group is the option that adds the group of the device file {path}. It is empty if the user keeps the host's groups.
	Group string `yaml:"group"`
	// Bind is the option that shows the host's folder {path}.
	Bind        string `yaml:"bind"`
	Unconfirmed bool   `yaml:"unconfirmed"`
}

// ContainerOf returns the row for a container runtime, or the last row, which is for any other.
func ContainerOf(runtime string) *Container {
	rows := advice().Containers
	named := first(rows, func(c *Container) bool { return c.ID == runtime || slices.Contains(strings.Fields(c.Also), runtime) })
	return cmp.Or(named, rows[len(rows)-1])
}

// GPUOptions returns what gives the container a GPU of a family.
func (c *Container) GPUOptions(family platforms.Family) string {
	return cmp.Or(c.GPU[family], c.GPU["other"])
}
