package platforms

import (
	"cmp"
	"slices"
	"strings"
)

// SystemVendors is where a distribution's loader looks for ICD files.
const SystemVendors = "/etc/OpenCL/vendors"

// RepairPrefix starts the name of each ICD file that `clresolve fix` adds.
const RepairPrefix = "clresolve-"

// Link is a file or a folder that really lies elsewhere, because it or a folder above it is a symbolic link.
type Link struct {
	Path   string `json:"path"`
	Target string `json:"target"`
}

// IsOurs reports whether `clresolve fix` added the entry.
func (e Entry) IsOurs() bool {
	_, name := splitPath(e.Source)
	return e.Route == RouteFile && strings.HasPrefix(name, RepairPrefix)
}

// PlaceOf returns the file that moving or removing a path would really affect: it follows the links among its folders.
func (m *Machine) PlaceOf(path string) string {
	folder, name := splitPath(path)
	if target := m.target(folder); target != "" {
		return target + "/" + name
	}
	// A machine file may record no links, and conda's package ocl-icd-system always makes this one.
	if strings.HasSuffix(folder, "/ocl-icd-system") {
		return SystemVendors + "/" + name
	}
	return path
}

// ContentOf returns the file that writing to a path would really affect: it follows all links.
func (m *Machine) ContentOf(path string) string { return cmp.Or(m.target(path), m.PlaceOf(path)) }

// InApp reports whether a file really lies in the application's folder.
func (m *Machine) InApp(path string) bool {
	return m.App != nil && strings.HasPrefix(m.PlaceOf(path), m.App.Dir+"/")
}

func (m *Machine) target(path string) string {
	if i := slices.IndexFunc(m.Links, func(l Link) bool { return l.Path == path }); i >= 0 {
		return m.Links[i].Target
	}
	return ""
}

func splitPath(path string) (folder, name string) {
	i := strings.LastIndexAny(path, `/\`)
	return path[:max(i, 0)], path[i+1:]
}

// Reach says how far the effect of removing an entry goes.
type Reach int

// The reaches, narrowest first.
const (
	// ReachOurs is that of an entry that `clresolve fix` added.
	ReachOurs Reach = iota
	// reachApp is that of another file inside the application's folder.
	reachApp
	// ReachShared is that of an entry which other programs may read too.
	ReachShared
)

// ReachOf returns how far the effect of removing an entry goes.
func (m *Machine) ReachOf(e Entry) Reach {
	switch {
	case e.IsOurs() && (m.App == nil || m.InApp(e.Source) || m.PlaceOf(e.Source) == e.Source):
		return ReachOurs
	case e.Route == RouteFile && m.InApp(e.Source):
		return reachApp
	}
	return ReachShared
}

// RepeatedEntries returns the ICD files through which the loader finds a driver, the one to keep first, and those of
// the others that can go with no loss to any program.
func (m *Machine) RepeatedEntries(library string) (all, spare []Entry) {
	all = slices.DeleteFunc(m.EntriesOf(library), func(e Entry) bool {
		return !e.Read || e.Library == "" || e.Defect != "" || e.Route != RouteFile
	})
	isLink := func(e Entry) int {
		if m.ContentOf(e.Source) != m.PlaceOf(e.Source) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(m.ReachOf(b), m.ReachOf(a)), cmp.Compare(isLink(a), isLink(b)), comparePackaged(a.Source, b.Source))
	})
	for _, e := range all[min(1, len(all)):] {
		kept, place := all[0].Source, m.PlaceOf(e.Source)
		keptFolder, _ := splitPath(m.PlaceOf(kept))
		folder, _ := splitPath(place)
		isNeeded := place == m.PlaceOf(kept) || place == m.ContentOf(kept) ||
			m.ReachOf(e) == ReachShared && folder != keptFolder // Whoever reads only that folder has no other.
		if !isNeeded && !slices.ContainsFunc(spare, func(other Entry) bool { return m.PlaceOf(other.Source) == place }) {
			spare = append(spare, e)
		}
	}
	return all, spare
}

// comparePackaged puts first the ICD file that more likely belongs to an installed package: the one whose name is a
// prefix of the other's, or else the one with the newer release.
func comparePackaged(a, b string) int {
	_, a = splitPath(strings.TrimSuffix(a, ".icd"))
	_, b = splitPath(strings.TrimSuffix(b, ".icd"))
	if strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
		return cmp.Compare(len(a), len(b))
	}
	numbers := func(name string) []string {
		return strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' })
	}
	return slices.CompareFunc(numbers(b), numbers(a), func(x, y string) int { return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y)) })
}
