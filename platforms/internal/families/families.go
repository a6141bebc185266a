// Package families knows each family of OpenCL drivers: how to recognise it, and what it needs of the system.
// The knowledge is in families.yaml, which docs/contributing/driver-table.md describes.
package families

import (
	_ "embed" // for the table
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms/internal/compiled"
)

//go:embed families.json
var familiesJSON []byte

// What a family's devices are.
const (
	GPU       = "gpu"
	CPU       = "cpu"
	Simulator = "simulator"
)

// RenderNode stands in Family.Nodes for the card's own /dev/dri/renderD* file.
const RenderNode = "render"

// Family is one row of the table.
type Family struct {
	ID string `yaml:"id"`
	// Name is what a sentence calls it.
	Name string `yaml:"name"`
	// Platforms and Libraries hold parts of its platform's name and of its library's file name, in lower case.
	Platforms []string `yaml:"platforms"`
	Libraries []string `yaml:"libraries"`
	// Serves is GPU, CPU or Simulator.
	Serves string `yaml:"serves"`
	// Vendor is the PCI vendor whose cards it is meant for. Generation names them if they are not on PCI.
	Vendor     uint32 `yaml:"vendor"`
	Generation string `yaml:"generation"`
	// OS is the only system that it runs on, if there is just one.
	OS string `yaml:"os"`
	// Files gives its library's name on each system, to look for when no entry names it.
	Files map[string]string `yaml:"files"`
	// VendorOnly marks a library that nobody has unless they mean to use that vendor's GPU.
	VendorOnly bool `yaml:"vendor_only"`
	// ICD is a shell pattern for the ICD file that its packages install.
	ICD string `yaml:"icd"`
	// ReleaseAfter holds the parts of its library's path that its release may follow.
	ReleaseAfter []string `yaml:"release_after"`
	// Packages are the system packages whose version is the driver's release.
	Packages []string `yaml:"packages"`
	// Nodes are the device files that it needs, by default RenderNode. MoreNodes must be open too, if they exist.
	Nodes     []string `yaml:"nodes"`
	MoreNodes []string `yaml:"more_nodes"`
	// HiddenBy names the variables that make it hide devices, and HidesNone their values that do not.
	HiddenBy    []string            `yaml:"hidden_by"`
	HidesNone   map[string][]string `yaml:"hides_none"`
	Environment `yaml:",inline"`
	// Extensions holds the beginnings of the vendor extensions that it may have.
	Extensions []string `yaml:"extensions"`
	// Compiler holds the beginnings of the libraries that it opens to build kernels.
	Compiler []string `yaml:"compiler"`
	// Abandoned marks a driver that its makers have given up.
	Abandoned bool `yaml:"abandoned"`
}

type familyTable struct {
	// Environment is that of loaders and of the linker.
	Environment `yaml:",inline"`
	Schema      int      `yaml:"schema"`
	Families    []Family `yaml:"families"`
}

var table = compiled.Table[familyTable](familiesJSON)

// All returns the known families. The caller must not change them.
func All() []Family { return table().Families }

// Of returns the family with that id, or the zero Family.
func Of[ID ~string](id ID) Family {
	return first(func(f Family) bool { return f.ID == string(id) })
}

// Recognise returns the id of the family with that platform name or, failing that, that library file name, or "".
func Recognise(platform, file string) string {
	holds := func(text string, marks []string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
	}
	platform, file = strings.ToLower(platform), strings.ToLower(file)
	if f := first(func(f Family) bool { return holds(platform, f.Platforms) }); f.ID != "" {
		return f.ID
	}
	return first(func(f Family) bool { return holds(file, f.Libraries) }).ID
}

// MayHave reports whether the family's devices could have an extension. They cannot have another vendor's.
func (f Family) MayHave(extension string) bool {
	owns := func(f Family) bool { return hasAnyPrefix(extension, f.Extensions) }
	return owns(f) || !slices.ContainsFunc(All(), owns)
}

// ReleaseIn returns the release that the path of the family's library tells, such as 580.178.04, or "".
func (f Family) ReleaseIn(library string) string {
	for _, mark := range f.ReleaseAfter {
		_, rest, _ := strings.Cut(library, mark)
		if release, _, _ := strings.Cut(rest, "/"); strings.Contains(release, ".") && strings.Trim(release, "0123456789.") == "" {
			return release
		}
	}
	return ""
}

// BuildsWith reports whether a library is part of the family's compiler.
func (f Family) BuildsWith(library string) bool { return hasAnyPrefix(library, f.Compiler) }

func first(match func(Family) bool) Family {
	if i := slices.IndexFunc(All(), match); i >= 0 {
		return All()[i]
	}
	return Family{}
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
