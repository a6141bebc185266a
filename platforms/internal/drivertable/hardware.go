// Package drivertable knows which driver serves which graphics hardware, what it offers, how to get it on each
// system, and what is known to be wrong with it. The knowledge is in YAML files, which docs/contributing/driver-table.md
// describes. Each is embedded as JSON and decoded on first use, so a healthy machine never pays for the advice.
package drivertable

import (
	_ "embed" // for the table
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/compiled"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

//go:embed hardware.json
var hardwareJSON []byte

// Generation is a group of GPUs that the same drivers serve.
type Generation struct {
	ID   string `yaml:"id"`
	Name string `yaml:"name"`
	// Vendor and IDs are hexadecimal PCI ids: the vendor's, and ranges of its devices.
	Vendor string `yaml:"vendor"`
	IDs    string `yaml:"ids"`
	// Compatible holds substrings of device-tree names.
	Compatible string `yaml:"compatible"`
	// Names holds patterns for the names that drivers give.
	Names string `yaml:"names"`
	// Other marks the catch-all entry for a vendor's devices that are in no range. They are assumed to be newer than
	// the table. If the vendor's ids count upwards, From is the lowest id that can be that new.
	Other bool   `yaml:"other"`
	From  string `yaml:"from"`
	// Ignore marks a management or virtual adapter.
	Ignore bool `yaml:"ignore"`
	// Doubles is whether the hardware has double precision, or nil if that varies or is not known.
	Doubles *bool `yaml:"doubles"`
	// Mesa is the name of its Mesa driver, as RUSTICL_ENABLE takes it.
	Mesa string `yaml:"mesa"`
	// Module is "open" or "closed" where only that one of NVIDIA's kernel modules works.
	Module string `yaml:"module"`
	// Drivers names its Linux drivers, best first, and Windows the one for Windows where that is another.
	Drivers string `yaml:"drivers"`
	Windows string `yaml:"windows"`
	// ByKernelDriver replaces Drivers for a card on a kernel driver that not all of them work with.
	ByKernelDriver map[string]string `yaml:"by_kernel_driver"`
	// Releases holds, by family, the range of releases that cover it.
	Releases map[string]string `yaml:"releases"`
	// Later holds those of its cards that came out later, and need newer releases than the rest.
	Later []laterCards `yaml:"later"`
	// UnconfirmedIDs and UnconfirmedReleases name those of its ids, and the families in Releases, that have no source.
	UnconfirmedIDs      string             `yaml:"unconfirmed_ids"`
	UnconfirmedReleases []platforms.Family `yaml:"unconfirmed_releases"`
}

type laterCards struct {
	IDs                 string             `yaml:"ids"`
	Releases            map[string]string  `yaml:"releases"`
	UnconfirmedReleases []platforms.Family `yaml:"unconfirmed_releases"`
}

// forDevice returns the generation with the releases that one of its cards needs.
func (g *Generation) forDevice(device uint32) *Generation {
	for _, later := range g.Later {
		if containsID(later.IDs, device) {
			own := *g
			own.Releases, own.UnconfirmedReleases = map[string]string{}, later.UnconfirmedReleases
			maps.Copy(own.Releases, g.Releases)
			maps.Copy(own.Releases, later.Releases)
			return &own
		}
	}
	return g
}

// onKernelDriver returns the generation with only the drivers that work on a kernel driver.
func (g *Generation) onKernelDriver(name string) *Generation {
	own := *g
	if own.Drivers = g.ByKernelDriver[name]; own.Drivers == "" {
		return g
	}
	if !strings.Contains(own.Drivers, string(platforms.FamilyRusticl)) {
		own.Mesa = ""
	}
	return &own
}

// Is reports whether two generations, of which either may be nil, are the same.
func (g *Generation) Is(other *Generation) bool {
	return g == other || g != nil && other != nil && g.ID == other.ID
}

// Covers reports whether a release of a family serves the generation. An unknown release is assumed to.
func (g *Generation) Covers(family platforms.Family, release string) bool {
	return release == "" || within(g.Releases[string(family)], release)
}

// ExclusionUnconfirmed reports whether the table rules a release out for the generation, but no source confirms that.
func (g *Generation) ExclusionUnconfirmed(family platforms.Family, release string) bool {
	return g != nil && !g.Covers(family, release) && slices.Contains(g.UnconfirmedReleases, family)
}

// HasMinimum reports whether the table knows of releases of a family that are too old for the generation.
func (g *Generation) HasMinimum(family platforms.Family) bool {
	return strings.HasPrefix(g.Releases[string(family)], ">")
}

// ReleaseWords describes the releases of a family that cover the generation: "release 520 or later".
func (g *Generation) ReleaseWords(family platforms.Family) string {
	bounds := g.Releases[string(family)]
	number := strings.TrimLeft(bounds, "<>=")
	words := map[string]string{">=": "release %s or later", ">": "a release after %s", "<=": "release %s or earlier", "<": "a release before %s"}
	if format, bounded := words[strings.TrimSuffix(bounds, number)]; bounded {
		return fmt.Sprintf(format, number)
	}
	return "a current release"
}

// takesModule reports whether the generation works with a kind of NVIDIA kernel module.
func (g *Generation) takesModule(module string) bool {
	return g == nil || g.Module == "" || module == "" || module == "either" || module == g.Module
}

// IDUnconfirmed reports whether no source confirms that a PCI device id is of this generation.
func (g *Generation) IDUnconfirmed(device uint32) bool {
	return slices.Contains(strings.Fields(g.UnconfirmedIDs), fmt.Sprintf("%04x", device))
}

type hardwareTable struct {
	Schema      int           `yaml:"schema"`
	Generations []*Generation `yaml:"generations"`
}

var hardware = compiled.Table[hardwareTable](hardwareJSON)

// Warm parses the tables that every diagnosis needs. A machine with no GPU never reads the hardware's.
func Warm() {
	families.All()
	faults()
}

// OfCard returns a card's generation, its vendor's catch-all entry, or nil for unknown hardware.
func OfCard(card platforms.Card) *Generation {
	var other *Generation
	for _, g := range hardware().Generations {
		switch {
		case card.Compatible != "" && g.isCompatible(card.Compatible):
			return g.onKernelDriver(card.KernelDriver)
		case card.VendorID == 0 || hex(g.Vendor) != card.VendorID:
		case g.Other && hex(g.From) <= card.DeviceID || g.Other && card.DeviceID == 0:
			other = g
		case containsID(g.IDs, card.DeviceID):
			return g.forDevice(card.DeviceID)
		}
	}
	if other != nil && other.Ignore {
		return other
	}
	if named := byName(card.VendorID, card.Name); named != nil {
		return named
	}
	return other
}

// OfDevice returns the generation of a GPU that is known only by what its driver says, or nil.
func OfDevice(d *platforms.Device) *Generation {
	return OfCard(platforms.Card{VendorID: VendorOf(d), DeviceID: d.DeviceID, Name: d.Name + " " + d.Board})
}

// VendorOf returns the PCI id of a device's vendor if that is NVIDIA, AMD or Intel, and otherwise 0.
func VendorOf(d *platforms.Device) uint32 {
	words := nameWords(d.Vendor + " " + d.Name)
	for _, vendor := range []struct {
		id    uint32
		words []string
	}{
		{platforms.VendorNvidia, []string{"nvidia", "geforce"}},
		{platforms.VendorAMD, []string{"amd", "radeon", "advanced"}},
		{platforms.VendorIntel, []string{"intel"}},
	} {
		if d.VendorID == vendor.id || slices.ContainsFunc(vendor.words, func(w string) bool { return slices.Contains(words, w) }) {
			return vendor.id
		}
	}
	return 0
}

// CardName returns a name such as "NVIDIA Kepler GPU" for a pair of PCI ids, or "" if the vendor is unknown.
func CardName(vendor, device uint32) string {
	if g := OfCard(platforms.Card{VendorID: vendor, DeviceID: device}); g != nil {
		return g.Name
	}
	return ""
}

// MesaDriver returns the word that makes rusticl show a card when it stands in RUSTICL_ENABLE, or "".
func MesaDriver(card platforms.Card) string {
	g := OfCard(card)
	if g == nil || g.Mesa == "nouveau" && card.KernelDriver != "nouveau" {
		return ""
	}
	return g.Mesa
}

// Families returns the driver families that are meant for hardware of a card's make, whether or not they cover
// its generation. It is nil for a management VGA and for unknown hardware.
func Families(card platforms.Card) []platforms.Family {
	g := OfCard(card)
	if g == nil || g.Ignore {
		return nil
	}
	var meant []platforms.Family
	for _, f := range families.All() {
		if f.Vendor != 0 && f.Vendor == card.VendorID || f.Generation == g.ID {
			meant = append(meant, platforms.Family(f.ID))
		}
	}
	if MesaDriver(card) != "" {
		meant = append(meant, platforms.FamilyRusticl)
	}
	return meant
}

type idRange struct{ first, last uint32 }

func containsID(ids string, device uint32) bool {
	return slices.ContainsFunc(rangesOf(ids), func(r idRange) bool { return r.first <= device && device <= r.last })
}

func rangesOf(ids string) (ranges []idRange) {
	for field := range strings.FieldsSeq(ids) {
		first, last, isRange := strings.Cut(field, "-")
		if !isRange {
			last = first
		}
		ranges = append(ranges, idRange{hex(first), hex(last)})
	}
	return ranges
}

// hex returns 0, which is no id, for text that is not one.
func hex(text string) uint32 {
	id, err := strconv.ParseUint(text, 16, 16)
	if err != nil {
		return 0
	}
	return uint32(id)
}

func (g *Generation) isCompatible(name string) bool {
	return slices.ContainsFunc(strings.Fields(g.Compatible), func(start string) bool { return strings.Contains(name, start) })
}

func byName(vendor uint32, name string) *Generation {
	words := nameWords(name)
	for _, g := range hardware().Generations {
		if g.Names == "" || vendor != 0 && g.Vendor != "" && hex(g.Vendor) != vendor {
			continue
		}
		for pattern := range strings.SplitSeq(g.Names, ",") {
			if matchesWords(words, strings.Fields(pattern)) {
				return g
			}
		}
	}
	return nil
}

func nameWords(name string) []string {
	name = strings.NewReplacer("(r)", " ", "(tm)", " ").Replace(strings.ToLower(name))
	return strings.FieldsFunc(name, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// matchesWords reports whether some consecutive words match the globs.
func matchesWords(words, globs []string) bool {
	for start := 0; start+len(globs) <= len(words); start++ {
		if slices.EqualFunc(words[start:start+len(globs)], globs, func(buildAdvice, glob string) bool {
			matched, _ := path.Match(glob, buildAdvice) // The tests check each pattern.
			return matched
		}) {
			return true
		}
	}
	return false
}
