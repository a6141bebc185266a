package drivertable

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

func checkRange(t *testing.T, owner, bounds string) {
	t.Helper()
	if _, err := manifest.ParseDriverRange(bounds); bounds != "" && err != nil {
		t.Errorf("%s: %v", owner, err)
	}
}

func TestGenerationsAreWellFormed(t *testing.T) {
	owners := map[string]string{}
	claim := func(what, id string) bool {
		other, taken := owners[what]
		if taken {
			t.Errorf("%s belongs to both %s and %s", what, other, id)
		}
		owners[what] = id
		return !taken
	}
	for _, g := range hardware().Generations {
		claim("the id "+g.ID, g.ID)
		if g.Name == "" || (hex(g.Vendor) == 0) == (g.Compatible == "") {
			t.Errorf("%s needs a name, and either a vendor or a device-tree name", g.ID)
		}
		if g.Other {
			claim("the rest of vendor "+g.Vendor, g.ID)
		}
		for _, r := range rangesOf(g.IDs) {
			if r.first == 0 || r.last < r.first {
				t.Errorf("%s has a bad range in %q", g.ID, g.IDs)
			}
			for id := r.first; id <= r.last && claim(fmt.Sprintf("%s:%04x", g.Vendor, id), g.ID); {
				id++
			}
		}
		for pattern := range strings.SplitSeq(g.Names, ",") {
			_, err := path.Match(pattern, "")
			if err != nil || pattern != strings.ToLower(pattern) || g.Names != "" && strings.TrimSpace(pattern) == "" {
				t.Errorf("%s has a bad name pattern %q", g.ID, pattern)
			}
		}
		for id := range strings.FieldsSeq(g.Drivers + " " + g.Windows) {
			if line := LineOf(id); line == nil {
				t.Errorf("%s names the unknown driver %s", g.ID, id)
			} else if line.Family == platforms.FamilyRusticl && g.Mesa == "" {
				t.Errorf("%s has rusticl but no mesa word", g.ID)
			}
		}
		for module, ids := range g.ByKernelDriver {
			if slices.ContainsFunc(strings.Fields(ids), func(id string) bool { return !slices.Contains(strings.Fields(g.Drivers), id) }) {
				t.Errorf("%s on %s has a driver that is not its own", g.ID, module)
			}
		}
		if !slices.Contains([]string{"", "open", "closed"}, g.Module) {
			t.Errorf("%s: module is %q", g.ID, g.Module)
		}
		for id := range strings.FieldsSeq(g.UnconfirmedIDs) {
			if OfCard(platforms.Card{VendorID: hex(g.Vendor), DeviceID: hex(id)}).ID != g.ID || !g.IDUnconfirmed(hex(id)) {
				t.Errorf("%s doubts the id %s, which is not one of its own in four lower-case digits", g.ID, id)
			}
		}
		for _, family := range g.UnconfirmedReleases {
			if !strings.HasPrefix(g.Releases[string(family)], ">") {
				t.Errorf("%s doubts a lowest release of %s that it does not give", g.ID, family)
			}
		}
		for _, later := range g.Later {
			for _, r := range rangesOf(later.IDs) {
				if !containsID(g.IDs, r.first) || !containsID(g.IDs, r.last) {
					t.Errorf("%s has later cards that are not its own: %s", g.ID, later.IDs)
				}
			}
			for _, bounds := range later.Releases {
				checkRange(t, g.ID, bounds)
			}
		}
		for family, bounds := range g.Releases {
			if strings.Contains(bounds, ",") {
				t.Errorf("%s has two bounds on %s, which ReleaseWords cannot word", g.ID, family)
			}
			checkRange(t, g.ID, bounds)
			if !slices.ContainsFunc(advice().Drivers, func(l *Line) bool { return string(l.Family) == family }) {
				t.Errorf("%s has releases of the unknown family %s", g.ID, family)
			}
		}
	}
}

func TestRoutesAreWellFormed(t *testing.T) {
	installers := map[string]bool{"conda-darwin": true, "conda-windows": true}
	for _, key := range strings.Fields("linux windows darwin wsl2") {
		installers[key] = false
	}
	for _, s := range advice().Systems {
		installers[s.ID] = s.Install != "" && s.Update != "" || s.Like != ""
		for _, release := range s.Releases {
			installers[s.ID+"-"+release] = installers[s.ID]
		}
	}
	installers["amzn-2023"] = true
	for _, line := range slices.Concat(advice().Drivers, libraries().Libraries) {
		if LineOf(line.ID) != line || line.Title == "" || line.Family != "" && line.Version().IsZero() {
			t.Errorf("%s needs an id of its own, a title and an OpenCL version", line.ID)
		}
		for _, r := range line.Routes {
			if kinds := slices.DeleteFunc([]string{r.Packages, r.Option, r.Say}, func(s string) bool { return s == "" }); len(kinds) != 1 && !r.None {
				t.Errorf("%s for %s needs one of packages, option and say", line.ID, r.For)
			}
			checkRange(t, line.ID, r.Linux)
			for key := range strings.FieldsSeq(r.For) {
				if installs, known := installers[key]; !known || r.Packages != "" && !installs {
					t.Errorf("%s: %s is not a system that can take this route", line.ID, key)
				}
			}
		}
	}
}

func TestEveryPackageSaysWhereItWasChecked(t *testing.T) {
	type lines []struct {
		ID     string
		Routes []struct{ For, Packages, Option, Source string }
	}
	for _, name := range []string{"advice.yaml", "libraries.yaml"} {
		var table struct{ Drivers, Libraries lines }
		text, err := os.ReadFile(name)
		if err = errors.Join(err, yaml.Unmarshal(text, &table)); err != nil || table.Drivers == nil && table.Libraries == nil {
			t.Fatalf("%s has no rows: %v", name, err)
		}
		for _, line := range slices.Concat(table.Drivers, table.Libraries) {
			for _, r := range line.Routes {
				if r.Packages+r.Option != "" && r.Source == "" {
					t.Errorf("%s for %s needs a source, or the word unchecked", line.ID, r.For)
				}
			}
		}
	}
	if strings.Contains(string(adviceJSON)+string(librariesJSON), "unchecked") {
		t.Error("the sources are in the compiled tables")
	}
}

func TestCondaLoaderOfEachSystem(t *testing.T) {
	for system, want := range map[string]string{"linux": "ocl-icd", "darwin": "khronos-opencl-icd-loader", "windows": "khronos-opencl-icd-loader"} {
		if got := LineOf(LineLoader).PackagesAt(CondaPlace(system, "conda", "env")); got != want {
			t.Errorf("%s: got %s", system, got)
		}
	}
}

func TestFaultsAreWellFormed(t *testing.T) {
	for _, f := range slices.Concat(faults().Faults, symptoms().Faults) {
		checkRange(t, f.Problem, f.Release)
		checkRange(t, f.Problem, f.Kernel)
		known := slices.ContainsFunc(hardware().Generations, func(g *Generation) bool { return g.ID == f.Generation })
		if f.Family == "" && f.Output == nil || f.Problem == "" || f.Generation != "" && !known || f.Install != "" && LineOf(f.Install) == nil ||
			!slices.Contains([]Symptom{Working, Beside, Idle, Broken, Build}, f.When) ||
			slices.Contains(faults().Faults, f) != (f.When == Working || f.When == Beside) {
			t.Errorf("bad fault %+v", f)
		}
	}
	if hardware().Schema != 1 || advice().Schema != 1 || faults().Schema != 1 || symptoms().Schema != 1 || libraries().Schema != 1 {
		t.Error("a table has a schema that this code does not read")
	}
}

func TestEveryDriverHasARouteOnEverySystem(t *testing.T) {
	placeholder := regexp.MustCompile(`\{[a-z]+\}`)
	machines := []*platforms.Machine{{OS: "windows"}, {OS: "linux"}}
	for _, s := range advice().Systems {
		machines = append(machines, &platforms.Machine{OS: "linux", System: platforms.System{Distro: s.ID}})
		for codename := range s.Releases {
			machines = append(machines, &platforms.Machine{OS: "linux", System: platforms.System{Distro: s.ID, Codename: codename}})
		}
	}
	for _, m := range machines {
		place := PlaceOf(m)
		for _, g := range hardware().Generations {
			for _, line := range append(g.Lines(m.OS), LineOf(LineLoader)) {
				order := Order{Generation: g}
				if line.Family == platforms.FamilyNvidia && m.OS == "linux" {
					order.Parts = LibraryAndModule
				}
				if !families.Of(line.Family).Abandoned && line.routesFor(m.OS) == nil {
					t.Errorf("%s has no general route for %s", line.ID, m.OS)
				}
				if a := line.Advise(place, order); a != nil && placeholder.MatchString(fmt.Sprint(a)) {
					t.Errorf("%s for %s on %v has a gap: %v", line.ID, g.ID, place.keys, a)
				}
			}
		}
	}
}

func TestGenerationByID(t *testing.T) {
	for _, c := range []struct {
		card platforms.Card
		want string
	}{
		{platforms.Card{VendorID: 0x10de, DeviceID: 0x1180}, "kepler"},
		{platforms.Card{VendorID: 0x10de, DeviceID: 0x1380}, "maxwell"},
		{platforms.Card{VendorID: 0x10de, DeviceID: 0x2b85}, "blackwell"},
		{platforms.Card{VendorID: 0x10de, DeviceID: 0x7777}, "nvidia-other"},
		{platforms.Card{VendorID: 0x10de, DeviceID: 0x03d6}, "nvidia-curie"},
		{platforms.Card{VendorID: 0x10de, DeviceID: 0x07e1}, "nvidia-curie"},
		{platforms.Card{VendorID: 0x1002, DeviceID: 0x9442}, "r700"},
		{platforms.Card{VendorID: 0x8086, DeviceID: 0x2772}, "gen6"},
		{platforms.Card{VendorID: 0x1002, DeviceID: 0x6798}, "gcn1"},
		{platforms.Card{VendorID: 0x1002, DeviceID: 0x684c}, "gcn1"},
		{platforms.Card{VendorID: 0x1002, DeviceID: 0x73f0}, "rdna3"},
		{platforms.Card{VendorID: 0x8086, DeviceID: 0x0a84}, "gen9"},
		{platforms.Card{VendorID: 0x1a03, DeviceID: 0x2000}, "aspeed"},
		{platforms.Card{Compatible: "arm,mali-valhall-csf"}, "mali"},
		{platforms.Card{Compatible: "arm,mali-400"}, "mali-utgard"},
	} {
		if g := OfCard(c.card); g == nil || g.ID != c.want {
			t.Errorf("%+v: got %+v, want %s", c.card, g, c.want)
		}
	}
	if g := OfCard(platforms.Card{VendorID: 0x10de, DeviceID: 0x1500}); g != nil {
		t.Errorf("a card between two old generations is taken for %s", g.ID)
	}
	if name := CardName(0xabcd, 1); name != "" {
		t.Errorf("an unknown vendor's card is called %q", name)
	}
	if families := Families(platforms.Card{VendorID: 0x102b, DeviceID: 0x0522}); families != nil {
		t.Errorf("a management VGA has the families %v", families)
	}
	for module, want := range map[string]string{"nouveau": "nouveau", "nvidia": ""} {
		if got := MesaDriver(platforms.Card{VendorID: 0x10de, DeviceID: 0x1b80, KernelDriver: module}); got != want {
			t.Errorf("on %s the Mesa driver is %q", module, got)
		}
	}
}

func TestGenerationByName(t *testing.T) {
	for name, want := range map[string]string{
		"Tahiti": "gcn1", "AMD TAHITI (DRM 2.50.0, LLVM 7.0.1)": "gcn1", "Ellesmere": "polaris", "gfx90c": "ryzen",
		"gfx1030": "rdna2", "gfx906:sramecc+:xnack-": "vega", "AMD Radeon RX 5500 XT (navi14, LLVM 15.0.7)": "rdna1",
		"Intel(R) Iris(R) Xe Graphics": "gen12", "Intel(R) UHD Graphics 770": "gen12", "Intel(R) UHD Graphics 630": "gen9",
		"Intel(R) HD Graphics 5500": "gen8", "HD Graphics 4000": "gen7", "Intel(R) HD Graphics": "intel-other",
		"Intel(R) Arc(TM) A380 Graphics": "alchemist", "Intel(R) Arc(TM) Graphics": "intel-other",
		"GeForce 940M": "maxwell", "GeForce GTX 750 Ti": "maxwell", "NVIDIA GeForce GTX 1650": "turing",
		"NVIDIA H100 80GB HBM3": "hopper", "Apple M4 Pro": "apple", "Mali-LODX r0p0": "mali", "FD690": "adreno",
	} {
		if g := OfDevice(&platforms.Device{Name: name}); g == nil || g.ID != want {
			t.Errorf("%s: got %+v, want %s", name, g, want)
		}
	}
}

func TestDerivativesFollowTheirBase(t *testing.T) {
	for want, s := range map[string]platforms.System{
		"ubuntu-24.04": {Distro: "linuxmint", DistroLike: []string{"ubuntu", "debian"}, DistroVersion: "22", Codename: "noble"},
		"debian-12":    {Distro: "linuxmint", DistroLike: []string{"debian"}, DistroVersion: "6", Codename: "bookworm"},
		"rhel":         {Distro: "rocky", DistroLike: []string{"rhel", "centos", "fedora"}},
		"arch":         {Distro: "endeavouros", DistroLike: []string{"arch"}},
	} {
		if keys := PlaceOf(&platforms.Machine{OS: "linux", System: s}).keys; !slices.Contains(keys, want) {
			t.Errorf("%+v is %v, want %s", s, keys, want)
		}
	}
}
