package repair

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/platforms"
)

// packageKind is the KIND in clresolve-KIND-N.icd for a link to a driver package's ICD file in its prefix.
const packageKind = "package"

// packageFile returns the ICD file that a prefix keeps for the driver package among the entries, or "".
func packageFile(entries []platforms.Entry) string {
	if i := slices.IndexFunc(entries, func(e platforms.Entry) bool { return e.Route == platforms.RoutePrefix }); i >= 0 {
		return store.ICDFileOf(entries[i].Name)
	}
	return ""
}

// isRegisteredByRepair reports whether the loader finds a driver only because of an earlier repair.
func isRegisteredByRepair(m *platforms.Machine, library string) bool {
	read := slices.DeleteFunc(m.EntriesOf(library), func(e platforms.Entry) bool { return !e.Read })
	return len(read) > 0 && !slices.ContainsFunc(read, func(e platforms.Entry) bool { return !e.IsOurs() })
}

// supersededBy returns the working driver for whose sake an entry from an earlier repair must go, or nil.
func (s repairRoot) supersededBy(m *platforms.Machine, healthy []*platforms.Driver, e platforms.Entry) *platforms.Driver {
	driver := m.Driver(e.Library)
	if driver == nil || !s.owns(e) || !isRegisteredByRepair(m, e.Library) || slices.Contains(healthy, driver) {
		return nil
	}
	if i := slices.IndexFunc(healthy, func(other *platforms.Driver) bool { return driver.ClashesWith(other) && isLoaded(m, other) }); i >= 0 {
		return healthy[i]
	}
	return nil
}

// obsoleteRegistrations removes what earlier repairs registered and is now in the way: a driver that clashes with one
// that the application has gained since, such as a second PoCL, and a link to a driver package that has gone.
func (s repairRoot) obsoleteRegistrations(m *platforms.Machine, healthy []*platforms.Driver) (repairs []Repair) {
	for _, e := range m.Entries {
		r, name := Repair{}, filepath.Base(e.Source)
		if rival := s.supersededBy(m, healthy, e); rival != nil {
			r.Summary, r.hides = fmt.Sprintf("remove %s, whose driver can crash a program that also loads %s", name, rival.Library), e.Library
		} else if _, err := os.Stat(e.Source); os.IsNotExist(err) && s.owns(e) && strings.HasPrefix(name, platforms.RepairPrefix+packageKind) {
			r.Summary = fmt.Sprintf("remove %s, whose driver package has gone", name)
		} else {
			continue
		}
		r.change(filepath.Join(s.vendors, name), nil)
		repairs = append(repairs, r)
	}
	return repairs
}
