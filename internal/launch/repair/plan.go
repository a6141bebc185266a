// Package repair mends an OpenCL set-up in the ways that need no root: it edits ICD files in a folder that is the
// application's or the user's own, and has a conda environment set the variables that its drivers need.
// On Windows it gives the application's Python the start-up hook instead.
// It never touches the system's drivers. Every change is recorded first, so that it can be taken back.
package repair

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Repair is one thing to mend.
type Repair struct {
	// Summary is an imperative sentence that starts in lower case.
	Summary string `json:"summary"`
	// Files are the files that it writes or removes.
	Files []string `json:"files"`
	// Applied is whether it is in force.
	Applied bool `json:"applied"`

	// contents gives each file's new text, or nil to remove it.
	contents []*string
	// reveals is the driver that the application should see afterwards, if there is one.
	reveals string
	// hides is the driver that gives way to another with which it cannot share a process, if there is one.
	hides string
	// atActivation is set where the probe has tried the cure itself, and a new probe would not show it.
	atActivation bool
}

// AtActivation reports whether the repair takes effect only when the environment is next activated.
func (r Repair) AtActivation() bool { return r.atActivation }

// repairRoot is the place in which repairs may be made.
type repairRoot struct {
	// root holds the journal and everything that is changed.
	root string
	// vendors is the folder of ICD files, if the loader reads one under root.
	vendors string
}

// repairRootOf returns the folder that the user pointed the loader at, or else the application's.
func repairRootOf(m *platforms.Machine) repairRoot {
	var app string
	if m.App != nil {
		app = m.App.Dir
	}
	for _, folder := range m.Loader.Vendors {
		chosen := folder == m.Env["OCL_ICD_VENDORS"] || folder == m.Env["OPENCL_VENDOR_PATH"]
		folder, _ = filepath.Abs(folder)
		// Links decide whose a folder is: people replace an environment's with a link to the system's.
		target := evalSymlinks(folder)
		info, err := os.Stat(folder)
		switch {
		case m.OS == "windows", err == nil && !info.IsDir(), target == evalSymlinks(platforms.SystemVendors):
		case app != "" && locate.Within(evalSymlinks(app), target):
			relative, _ := filepath.Rel(evalSymlinks(app), target) // locate.Within has tried it.
			return repairRoot{app, filepath.Join(app, relative)}
		case chosen && err == nil && !isSystemFolder(target):
			return repairRoot{folder, folder}
		}
	}
	return repairRoot{root: app}
}

// evalSymlinks follows the links in as much of an absolute path as exists.
func evalSymlinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(evalSymlinks(parent), filepath.Base(path))
	}
	return path
}

func isSystemFolder(folder string) bool {
	return slices.ContainsFunc([]string{"/etc", "/usr", "/opt", "/run/opengl-driver", "/nix"}, func(dir string) bool { return locate.Within(dir, folder) })
}

// Plan returns the repairs that would help a probed machine, in the order in which to make them,
// and the folder under which they all lie.
func Plan(m *platforms.Machine) (repairs []Repair, root string) {
	s := repairRootOf(m)
	healthy := driversToKeep(m)
	if s.vendors != "" {
		repairs = slices.Concat(s.obsoleteRegistrations(m, healthy), s.removals(m, healthy), s.registrations(m, healthy))
	}
	if m.OS == "windows" {
		repairs = startupHook(m, healthy)
	} else if m.App != nil && m.App.Kind == platforms.AppConda && s.root == m.App.Dir {
		repairs = append(repairs, s.activation(m, healthy)...)
	}
	return repairs, s.root
}

// driversToKeep returns the healthy drivers. Of two that clash, it keeps the one that the application loads by
// itself, and failing that one that an earlier repair registered.
func driversToKeep(m *platforms.Machine) []*platforms.Driver {
	var native, registered []*platforms.Device
	for i := range m.Devices {
		switch d := &m.Devices[i]; {
		case isRegisteredByRepair(m, d.Driver):
			registered = append(registered, d)
		case d.Visible || m.Driver(d.Driver) != nil && isLoaded(m, m.Driver(d.Driver)):
			native = append(native, d)
		}
	}
	return m.HealthyDrivers(append(native, registered...)...)
}

// LeftOut explains each working driver that Plan does not register, because of another that the application loads.
func LeftOut(m *platforms.Machine) (notes []manifest.Finding) {
	if repairRootOf(m).vendors == "" {
		return nil
	}
	healthy := driversToKeep(m)
	for i := range m.Drivers {
		driver := &m.Drivers[i]
		works := slices.ContainsFunc(m.Devices, func(d platforms.Device) bool { return d.Driver == driver.Library && d.Usable() })
		if rival := conflictingDriver(m, healthy, driver); works && rival != nil && !isLoaded(m, driver) {
			notes = append(notes, manifest.Finding{
				Code: manifest.CodeDriverConflict, Severity: manifest.SeverityNote,
				Summary: fmt.Sprintf("%s is left out: it can crash a program that also loads %s.", driver.Library, rival.Library),
			})
		}
	}
	return notes
}

// conflictingDriver returns a driver that is loaded or will be, and that cannot share a process with this one, or nil.
func conflictingDriver(m *platforms.Machine, healthy []*platforms.Driver, driver *platforms.Driver) *platforms.Driver {
	for i := range m.Drivers {
		if other := &m.Drivers[i]; driver.ClashesWith(other) && (isLoaded(m, other) || slices.Contains(healthy, other)) {
			return other
		}
	}
	return nil
}

// isLoaded reports whether the application's loader finds a driver.
func isLoaded(m *platforms.Machine, driver *platforms.Driver) bool {
	return driver.Visible || slices.ContainsFunc(m.EntriesOf(driver.Library), func(e platforms.Entry) bool {
		return e.Read && e.Defect == "" && e.Library != ""
	})
}

// owns reports whether an entry is a file directly in the folder. One in a subfolder may be the system's, behind a link.
func (s repairRoot) owns(e platforms.Entry) bool {
	path, _ := filepath.Abs(e.Source)
	return e.Route == platforms.RouteFile && e.Read && evalSymlinks(filepath.Dir(path)) == evalSymlinks(s.vendors) && e.Defect != platforms.DefectUnreadable
}

// isLinkedTo reports whether an entry that other programs read is a link to this one.
func isLinkedTo(m *platforms.Machine, e platforms.Entry) bool {
	return slices.ContainsFunc(m.Entries, func(other platforms.Entry) bool {
		return m.App != nil && !m.InApp(other.Source) && m.InApp(e.Source) && m.ContentOf(other.Source) == m.PlaceOf(e.Source)
	})
}

// removals takes out the entries that stop the loader from working, and those that repeat another.
func (s repairRoot) removals(m *platforms.Machine, healthy []*platforms.Driver) (repairs []Repair) {
	fatal := Repair{}
	var reasons []string
	for _, e := range m.Entries {
		driver, name := m.Driver(e.Library), filepath.Base(e.Source)
		if driver == nil || !e.Read || e.Defect != "" {
			continue
		}
		_, spare := m.RepeatedEntries(e.Library)
		clashes := !slices.Contains(healthy, driver) && slices.ContainsFunc(healthy, func(d *platforms.Driver) bool {
			return slices.Contains(d.Conflicts, driver.Library)
		})
		switch state := driver.Outcome.State; {
		case !s.owns(e), s.supersededBy(m, healthy, e) != nil:
		case state == platforms.StateCrashed || state == platforms.StateHung:
			reasons = append(reasons, fmt.Sprintf("%s (its driver %s)", name, state))
			fatal.change(filepath.Join(s.vendors, name), nil)
		case isLinkedTo(m, e):
		case clashes:
			reasons = append(reasons, name+" (its driver fails beside another)")
			fatal.change(filepath.Join(s.vendors, name), nil)
		case slices.Contains(spare, e):
			r := Repair{Summary: fmt.Sprintf("remove %s, which registers %s a second time", name, e.Name)}
			r.change(filepath.Join(s.vendors, name), nil)
			repairs = append(repairs, r)
		}
	}
	if reasons == nil {
		return repairs
	}
	// These go as one, since the loader works again only when the last is gone.
	fatal.Summary = "remove " + strings.Join(reasons, ", ")
	return append([]Repair{fatal}, repairs...)
}

// registrations gives each healthy driver that the loader does not find a good ICD file.
func (s repairRoot) registrations(m *platforms.Machine, healthy []*platforms.Driver) (repairs []Repair) {
	taken := map[string]bool{}
	for _, driver := range healthy {
		entries := m.EntriesOf(driver.Library)
		if isLoaded(m, driver) || driver.Family == platforms.FamilyOclgrind || conflictingDriver(m, healthy, driver) != nil {
			continue
		}
		r, content := Repair{}, stableLibraryName(driver, entries)+"\n"
		if len(driver.Env) == 0 { // One that needs variables may show nothing without them.
			r.reveals = driver.Library
		}
		if i := slices.IndexFunc(entries, s.owns); i >= 0 {
			name := filepath.Base(entries[i].Source)
			r.Summary = fmt.Sprintf("rewrite %s so that the loader finds %s", name, driver.Library)
			r.change(filepath.Join(s.vendors, name), &content)
		} else {
			r.Summary = fmt.Sprintf("register %s with the application's loader", driver.Library)
			kind := string(cmp.Or(driver.Family, "driver"))
			// A link follows the system's or the prefix's file through updates, which move libraries.
			if file := packageFile(entries); file != "" {
				kind, content = packageKind, linkPrefix+file
			} else if i := slices.IndexFunc(entries, isCleanFile); i >= 0 {
				content = linkPrefix + entries[i].Source
			}
			r.change(s.freeName(kind, taken), &content)
		}
		repairs = append(repairs, r)
	}
	return repairs
}

func isCleanFile(e platforms.Entry) bool {
	return e.Route == platforms.RouteFile && e.Defect == "" && e.Library != ""
}

// stableLibraryName prefers a name that survives a driver update to the versioned file behind it.
func stableLibraryName(driver *platforms.Driver, entries []platforms.Entry) string {
	if i := slices.IndexFunc(entries, func(e platforms.Entry) bool { return e.Library != "" }); i >= 0 {
		return entries[i].Name
	}
	if stem, versioned := strings.CutSuffix(driver.Library, "."+driver.Version); versioned {
		if target, err := filepath.EvalSymlinks(stem + ".1"); err == nil && target == driver.Library {
			return stem + ".1"
		}
	}
	return driver.Library
}

func (s repairRoot) freeName(kind string, taken map[string]bool) string {
	for n := 1; ; n++ {
		path := filepath.Join(s.vendors, fmt.Sprintf("%s%s-%d.icd", platforms.RepairPrefix, kind, n))
		if _, err := os.Lstat(path); err != nil && !taken[path] {
			taken[path] = true
			return path
		}
	}
}

func (r *Repair) change(path string, content *string) {
	r.Files, r.contents = append(r.Files, path), append(r.contents, content)
}
