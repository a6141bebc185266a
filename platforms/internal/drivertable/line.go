package drivertable

import (
	"cmp"
	_ "embed" // for the table
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/compiled"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

var (
	//go:embed advice.json
	adviceJSON []byte
	//go:embed libraries.json
	librariesJSON []byte
)

// The lines that serve no particular GPU.
const (
	LineLoader     = "loader"
	LineLoaderLink = "loader-link"
	LineBridge     = "bridge"
	LinePoCL       = "pocl"
	LineIntelCPU   = "intel-cpu"
)

// Line is a product that a user installs: a series of a driver's releases, such as NVIDIA's 470, a loader or a library.
type Line struct {
	ID     string           `yaml:"id"`
	Family platforms.Family `yaml:"family"`
	Title  string           `yaml:"title"`
	// OpenCL is the highest version that it offers, and Features20 whether a 3.x one has all of 2.0's features.
	OpenCL     string `yaml:"opencl"`
	Features20 bool   `yaml:"features20"`
	// Doubles is whether it passes on the hardware's double precision, from release DoublesFrom.
	Doubles     bool   `yaml:"doubles"`
	DoublesFrom string `yaml:"doubles_from"`
	// Lacks holds extensions that its packages were seen not to have.
	Lacks []string `yaml:"lacks"`
	// Latest is its newest known release. A route that names no release is taken to bring this one.
	Latest string `yaml:"latest"`
	// Module is "open" or "closed": the NVIDIA kernel module that its routes bring, unless they say otherwise.
	Module string `yaml:"module"`
	// Library is set for a line that can be installed beside others of its family. It is the part of the file name that
	// tells them apart.
	Library string `yaml:"library"`
	// Provides holds the prefixes of the library file names that the line installs.
	Provides []string `yaml:"provides"`
	Routes   []route  `yaml:"routes"`
}

type adviceTable struct {
	Schema     int          `yaml:"schema"`
	Systems    []*system    `yaml:"systems"`
	Containers []*Container `yaml:"containers"`
	Drivers    []*Line      `yaml:"drivers"`
}

type libraryTable struct {
	Schema    int     `yaml:"schema"`
	Libraries []*Line `yaml:"libraries"`
}

var (
	advice    = compiled.Table[adviceTable](adviceJSON)
	libraries = compiled.Table[libraryTable](librariesJSON)
)

// LineOf returns the line with that id, or nil.
func LineOf(id string) *Line {
	has := func(l *Line) bool { return l.ID == id }
	if line := first(advice().Drivers, has); line != nil {
		return line
	}
	return first(libraries().Libraries, has)
}

// LineProviding returns the line that holds a library, or nil.
func LineProviding(library string) *Line {
	return first(libraries().Libraries, func(l *Line) bool {
		return slices.ContainsFunc(l.Provides, func(start string) bool { return strings.HasPrefix(library, start) })
	})
}

func first[T any](rows []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(rows, match); i >= 0 {
		return rows[i]
	}
	return nil
}

// Lines returns the drivers that cover the generation on an operating system, best first.
// macOS has none to install. An unknown system is taken for Linux, which has the widest choice.
func (g *Generation) Lines(os string) (lines []*Line) {
	ids := g.Drivers
	switch os {
	case "darwin":
		return nil
	case "windows":
		ids = cmp.Or(g.Windows, ids)
	}
	for id := range strings.FieldsSeq(ids) {
		if line := LineOf(id); os != "windows" || len(line.routesFor("windows")) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

// Version returns the highest OpenCL version that the line offers.
func (l *Line) Version() manifest.APIVersion {
	version, _ := manifest.ParseAPIVersion(l.OpenCL) // The tests check it; a library has none.
	return version
}

// Offers reports whether the line could have the version, the doubles and the extensions that are needed,
// on hardware that does.
func (l *Line) Offers(needs *manifest.Needs) bool {
	version, family := l.Version(), families.Of(l.Family)
	lacks20 := version.Major >= 3 && needs.Implies20() && !l.Features20
	lacksExtension := slices.ContainsFunc(needs.Extensions, func(name string) bool { return !family.MayHave(name) || slices.Contains(l.Lacks, name) })
	return needs.Version.ContainsAPI(version) && !lacks20 && !lacksExtension && (l.Doubles || !needs.WantsDouble())
}

// Suits reports whether a release of the line, if it is known, covers a generation and has doubles if asked.
func (l *Line) Suits(release string, g *Generation, doubles bool) bool {
	if release == "" {
		return true
	}
	tooOld := doubles && l.DoublesFrom != "" && within("<"+l.DoublesFrom, release)
	return !tooOld && (g == nil || g.Covers(l.Family, release))
}

// Serves reports whether the line's latest release, with its usual kernel module, covers a generation.
func (l *Line) Serves(g *Generation) bool {
	return g.Covers(l.Family, l.Latest) && g.takesModule(l.Module)
}

// DebianPackages returns the line's packages on Debian 12, as an example for a system that is not known, or "".
func (l *Line) DebianPackages() string {
	return l.PackagesAt(Place{keys: []string{"debian-12", "debian"}})
}

// PackagesAt returns the line's ordinary packages in a place, or "".
func (l *Line) PackagesAt(place Place) string {
	routes := l.routesAt(place)
	if len(routes) == 0 {
		return ""
	}
	return routes[0].Packages
}
