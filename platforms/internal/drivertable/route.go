package drivertable

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// route is a way to get a line on some systems: packages, a NixOS option, a sentence, or none at all.
type route struct {
	For string `yaml:"for"`
	// Versions narrows For to a range of the distribution's releases.
	Versions string `yaml:"versions"`
	// Ships is the release that it brings, and OpenCL the version that this offers if that is less than the line's.
	Ships  string `yaml:"ships"`
	OpenCL string `yaml:"opencl"`
	// Module is the NVIDIA kernel module that it brings: "open", "closed", or "either" if it picks the one that works.
	Module string `yaml:"module"`
	// Linux is the range of kernels, and Flavour the part of the kernel's release, for which it has a module.
	Linux   string `yaml:"linux"`
	Flavour string `yaml:"flavour"`
	// Builds is whether the module is compiled on the machine, which takes the kernel's headers.
	Builds bool `yaml:"builds"`
	// Regular marks the system's ordinary package of the family, where that is still this legacy line.
	Regular bool `yaml:"regular"`
	// Holds names another family that comes in the same package.
	Holds platforms.Family `yaml:"holds"`
	// Maker marks a route for any Linux that does not depend on what the distribution has.
	Maker bool `yaml:"maker"`
	// First marks a step that only makes a later route possible.
	First bool `yaml:"first"`
	None  bool `yaml:"none"`

	Title       string   `yaml:"title"`
	From        string   `yaml:"from"`
	Tool        string   `yaml:"tool"`
	Packages    string   `yaml:"packages"`
	Kernel      string   `yaml:"kernel"`
	Option      string   `yaml:"option"`
	Say         string   `yaml:"say"`
	Commands    []string `yaml:"commands"`
	Note        string   `yaml:"note"`
	Unconfirmed bool     `yaml:"unconfirmed"`
	Source      source   `yaml:"source"`
}

// source says where a row's names were checked. It is for contributors, and stays out of the compiled table.
type source struct{}

// UnmarshalYAML drops the text.
func (*source) UnmarshalYAML([]byte) error { return nil }

// Parts says what to install of a driver that has both a library and a kernel module.
type Parts int

// The parts.
const (
	LibraryOnly Parts = iota
	ModuleOnly
	LibraryAndModule
)

// Order holds the conditions that a route to a line must meet.
type Order struct {
	// Generation, Doubles and OpenCL rule out the releases that would not meet the need.
	Generation *Generation
	Doubles    bool
	OpenCL     manifest.Range
	// Keep holds the generations of other cards that the release must go on serving.
	Keep  []*Generation
	Parts Parts
	// Match is the release of the half that is installed already, which the other half must have too.
	Match string
	// Update asks for a newer release than Have, which may be unknown.
	Update bool
	Have   string
	// Present holds the families that are installed.
	Present []platforms.Family
}

// Advice is how to get a line in one place.
type Advice struct {
	// Fix has a summary with no full stop, which does not yet say how far it can be trusted.
	Fix manifest.Fix
	// Release is the release that it brings, as far as the table knows.
	Release string
	// Module is whether it brings a kernel module, and Builds whether that is compiled on the machine.
	Module, Builds bool
	// Undo is the command that takes the module away again, or "".
	Undo string
	// Note is a further sentence.
	Note string
}

func (l *Line) routesFor(key string) (routes []route) {
	for _, r := range l.Routes {
		if slices.Contains(strings.Fields(r.For), key) {
			routes = append(routes, r)
		}
	}
	return routes
}

// routesAt returns the routes under the first of a place's keys that has any, and then the maker's.
// Those under later keys would name the same packages without knowing their release.
func (l *Line) routesAt(place Place) []route {
	for _, key := range place.keys {
		routes := slices.DeleteFunc(l.routesFor(key), func(r route) bool { return !within(r.Versions, place.release) })
		if len(routes) == 0 {
			continue
		}
		if key != "linux" && slices.Contains(place.keys, "linux") {
			routes = append(routes, slices.DeleteFunc(l.routesFor("linux"), func(r route) bool { return !r.Maker })...)
		}
		return routes
	}
	return nil
}

// Shipped returns the release that the place's ordinary package has, or "" if the table does not say.
func (l *Line) Shipped(place Place) string {
	if routes := l.routesAt(place); len(routes) > 0 {
		return routes[0].Ships
	}
	return ""
}

// IsRegular reports whether the place's ordinary package of the family is still this legacy line.
func (l *Line) IsRegular(place Place) bool {
	return slices.ContainsFunc(l.routesAt(place), func(r route) bool { return r.Regular })
}

// Advise says how to get the line in a place. It returns nil if no route there meets the order.
func (l *Line) Advise(place Place, order Order) *Advice {
	routes := l.routesAt(place)
	for i, r := range routes {
		if r.None {
			break
		}
		order := order
		order.Update = order.Update || slices.Contains(order.Present, r.Holds)
		if !l.meets(r, order) || order.Parts != LibraryOnly && !r.suitsKernel(place) {
			continue
		}
		// A later route brings another package, so there is nothing of it to update.
		order.Update = order.Update && (i == 0 || r.Packages == "")
		// It is advised only because the earlier routes were ruled out.
		r.Unconfirmed = r.Unconfirmed || slices.ContainsFunc(routes[:i], func(earlier route) bool {
			return order.Generation.ExclusionUnconfirmed(l.Family, earlier.Ships)
		})
		return l.buildAdvice(r, place, order)
	}
	return nil
}

// meets reports whether a route brings a release that does what is asked, and leaves no other card without a driver.
func (l *Line) meets(r route, order Order) bool {
	release, module := r.Ships, cmp.Or(r.Module, l.Module)
	if order.Match != "" {
		if r.Ships != "" && branch(r.Ships) != branch(order.Match) && !strings.Contains(r.Packages, "{branch}") {
			return false
		}
		release = order.Match
	}
	if order.Parts == LibraryOnly {
		module = ""
	}
	version, _ := manifest.ParseAPIVersion(r.OpenCL)
	noNewer := order.Update && r.Ships != "" && order.Have != "" && within(">="+r.Ships, order.Have)
	switch {
	case noNewer, r.Regular && !order.Update && slices.Contains(order.Present, l.Family):
		return false
	case !version.IsZero() && !order.OpenCL.ContainsAPI(version):
		return false
	case !l.Suits(release, order.Generation, order.Doubles) || !order.Generation.takesModule(module):
		return false
	}
	return !slices.ContainsFunc(order.Keep, func(g *Generation) bool {
		return !g.Covers(l.Family, cmp.Or(release, l.Latest)) || !g.takesModule(module)
	})
}

func (r route) suitsKernel(place Place) bool {
	kernel := place.facts.Kernel
	return (kernel == "" || within(r.Linux, kernel)) && strings.Contains(kernel, r.Flavour) &&
		(place.series() != "" || !strings.Contains(r.Kernel, "{series}"))
}

// branch returns the first number of a release.
func branch(release string) string {
	if numbers := manifest.VersionNumbers(release); numbers != nil {
		return strconv.Itoa(numbers[0])
	}
	return ""
}

// buildAdvice turns a route into commands and text for a place.
func (l *Line) buildAdvice(r route, place Place, order Order) *Advice {
	a := &Advice{
		Fix:     manifest.Fix{Summary: r.Say, Commands: manifest.Shell(r.Commands...), Root: place.prefix == "", Confidence: manifest.Documented},
		Release: cmp.Or(order.Match, r.Ships, l.Latest), Note: r.Note, Module: order.Parts != LibraryOnly && !r.First && r.For != "wsl2",
	}
	verb, series := "install", branch(a.Release)
	if order.Update {
		verb = "update"
	}
	// Ubuntu has each branch twice, and the two sets of packages conflict.
	if order.Match != "" && place.has("nvidia-kernel-common-"+series+"-server") {
		series += "-server"
	}
	fill := strings.NewReplacer("{install}", verb, "{title}", cmp.Or(r.Title, l.Title), "{branch}", series, "{series}", place.series(),
		"{arch}", place.arch, "{sudo}", Sudo(place.facts), "{prefix}", place.prefix).Replace
	switch {
	case r.Packages != "":
		r.Packages = fill(r.Packages)
		a.usePackages(r, place, order)
	case r.Option != "" && order.Update:
		a.Fix.Summary, a.Fix.Commands = "update {title}", manifest.Shell("{sudo}nixos-rebuild switch --upgrade")
	case r.Option != "":
		a.Fix.Summary = "install {title}: add `" + r.Option + "` to configuration.nix and rebuild"
		a.Fix.Commands, a.Undo = manifest.Shell("{sudo}nixos-rebuild switch"), "{sudo}nixos-rebuild switch --rollback"
	default:
		a.Fix.Root = r.For != "darwin" && r.For != "wsl2"
	}
	if r.Unconfirmed {
		a.Fix.Confidence = manifest.Unconfirmed
	}
	a.Fix.Summary, a.Undo = fill(a.Fix.Summary), fill(a.Undo)
	for i, command := range a.Fix.Commands {
		a.Fix.Commands[i].Text = fill(command.Text)
	}
	return a
}

func (a *Advice) usePackages(r route, place Place, order Order) {
	tool, packages, summary := cmp.Or(r.Tool, place.system.Install), r.Packages, "{install} {title}"
	switch {
	case order.Parts == ModuleOnly:
		packages, summary = r.Kernel, "install NVIDIA's matching kernel module"
	case order.Parts == LibraryAndModule:
		packages = r.Kernel + " " + r.Packages
	case order.Update:
		tool = cmp.Or(r.Tool, place.system.Update)
	case r.Tool == "" && place.has(packages):
		tool, summary, r.From = cmp.Or(place.system.Reinstall, tool), "reinstall {title}, whose package is installed but has lost its files", ""
	case r.Kernel != "":
		summary = "install the OpenCL part of {title}"
	}
	if r.From != "" {
		summary += " from " + r.From
	}
	if a.Module {
		summary, a.Undo, a.Builds = summary+", then restart", place.system.Remove+" "+packages, r.Builds
	} else if r.Kernel != "" {
		a.Note = "" // It is about the module.
	}
	if a.Builds {
		packages = strings.TrimSpace(place.headers() + " " + packages)
	}
	a.Fix.Summary, a.Fix.Commands = summary, append(a.Fix.Commands, manifest.Command{Text: tool + " " + packages})
}
