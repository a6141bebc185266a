package platforms

import (
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// State is how an attempt to use a loader or a driver ended.
type State string

// The ways an attempt ends. The empty state means that none was made.
const (
	// StateOK means that every call returned, though perhaps with no device.
	StateOK State = "ok"
	// StateMissing means that there is no such library.
	StateMissing State = "missing"
	// StateUnloadable means that the library is there but does not load, or is not an OpenCL library.
	StateUnloadable State = "unloadable"
	// StateDeclined means that a driver loaded and offered no platform.
	StateDeclined State = "declined"
	StateCrashed  State = "crashed"
	StateHung     State = "hung"
	// StateFailed means that the test kernel did not build, did not run or gave a wrong result.
	StateFailed State = "failed"
)

// Outcome is the end of one attempt, with its evidence.
type Outcome struct {
	State State `json:"state"`
	// Call is the function that failed or did not return.
	Call string `json:"call,omitempty"`
	// Detail is the linker's error, the signal, the exit status, the error code or the time waited.
	Detail string `json:"detail,omitempty"`
	// Needs names a library that the driver, or its compiler, depends on and did not get.
	Needs string `json:"needs,omitempty"`
	// FoundAt is where that library lies off the search path, if it does.
	FoundAt string `json:"found_at,omitempty"`
	// Refusal is the linker's error, if that library was found and does not load.
	Refusal string `json:"refusal,omitempty"`
	// Output is the last part of what was printed during the attempt.
	Output string `json:"output,omitempty"`
}

// Broken reports whether the attempt met a fault, as opposed to working, declining or not being made.
func (o Outcome) Broken() bool {
	return o.State != "" && o.State != StateOK && o.State != StateDeclined
}

// NeedsNewerCXX reports whether the linker refused a library because the libstdc++ in the process is too old for it.
func (o Outcome) NeedsNewerCXX() bool {
	return strings.Contains(o.Detail, "GLIBCXX_") || strings.Contains(o.Detail, "CXXABI_")
}

// Loader is the libOpenCL that the application calls, and what happened when it listed the devices.
// It crashes or hangs when any of its drivers does.
type Loader struct {
	Outcome Outcome `json:"outcome,omitzero"`
	Path    string  `json:"path,omitempty"`
	// Own is whether it is the application's copy, not the system's.
	Own bool `json:"own,omitempty"`
	// LinkedIn is whether Path is a library of the application's that has the loader inside it.
	LinkedIn bool `json:"linked_in,omitempty"`
	// Name, Vendor and Version are what it says of itself.
	Name    string `json:"name,omitempty"`
	Vendor  string `json:"vendor,omitempty"`
	Version string `json:"version,omitempty"`
	// API is the newest OpenCL version whose functions it exports.
	API manifest.APIVersion `json:"api,omitzero"`
	// Vendors are the folders or registry keys in which it looks for drivers.
	Vendors []string `json:"vendors,omitempty"`
	// SystemAPI is the API level of the system's loader, where the application uses its own instead.
	SystemAPI manifest.APIVersion `json:"system_api,omitzero"`
	// LentAPI is the API level of the driver package's loader that a launch lends, where there is no other.
	LentAPI manifest.APIVersion `json:"lent_api,omitzero"`
}

// Absent reports whether the loader is known to be missing or unloadable. One that crashes or hangs is not absent.
func (l Loader) Absent() bool {
	return l.Outcome.State == StateMissing || l.Outcome.State == StateUnloadable
}

// Route is a way in which a driver is registered.
type Route string

// The routes.
const (
	// RouteFile is an .icd file.
	RouteFile Route = "file"
	// RouteVariable is a library named in OCL_ICD_FILENAMES or OCL_ICD_VENDORS.
	RouteVariable Route = "variable"
	// RouteRegistry is a value under the Khronos key on Windows.
	RouteRegistry Route = "registry"
	// RouteAdapter is OpenCLDriverName on a display adapter or its software component.
	RouteAdapter Route = "adapter"
	// RoutePackage is Microsoft's OpenCLOn12 app package.
	RoutePackage Route = "package"
	// RoutePrefix is a driver package that clresolve installed.
	RoutePrefix Route = "prefix"
)

// Defect is what is wrong with an entry itself.
type Defect string

// The defects.
const (
	DefectEmpty      Defect = "empty"
	DefectCR         Defect = "carriage-return"
	DefectBlank      Defect = "blank"
	DefectBOM        Defect = "byte-order-mark"
	DefectExtraLines Defect = "extra-lines"
	DefectUnreadable Defect = "unreadable"
	// DefectDisabled is a registry value other than DWORD 0.
	DefectDisabled Defect = "disabled"
	// DefectOtherBits is a registration for programs of the other word size.
	DefectOtherBits Defect = "other-bits"
)

// Entry is one registration of a driver.
type Entry struct {
	Route Route `json:"route"`
	// Source is the file, the variable's name or the registry entry.
	Source string `json:"source"`
	// Name is the library that the entry means to name, without stray characters.
	Name string `json:"name,omitempty"`
	// Library is the Driver that Name leads to. It is empty if there is no such file.
	Library string `json:"library,omitempty"`
	// Read is whether the application's loader reads this entry.
	Read bool `json:"read"`
	// Defect is set only where it stops the application's loader from using the entry.
	Defect Defect `json:"defect,omitempty"`
	// Detail is the error for an unreadable entry, the places searched for a library that was not found,
	// or why the loader does not get as far as this entry.
	Detail string `json:"detail,omitempty"`
	// FoundAt is the Driver of that file name that lies off the search path, where Library is empty.
	FoundAt string `json:"found_at,omitempty"`
}

// Family is a line of drivers. Families that clresolve does not know have a name made from the platform's.
type Family string

// The families that code tells apart. The table of families has more.
const (
	FamilyNvidia   Family = "nvidia"
	FamilyAMD      Family = "amd"
	FamilyIntel    Family = "intel"
	FamilyIntelCPU Family = "intel-cpu"
	FamilyRusticl  Family = "rusticl"
	FamilyClover   Family = "clover"
	FamilyPoCL     Family = "pocl"
	FamilyOn12     Family = "clon12"
	FamilyApple    Family = "apple"
	FamilyOclgrind Family = "oclgrind"
)

// Origin says what brought a driver that is not the system's.
type Origin string

// The origins. Each ends the ids of its drivers' devices.
const (
	// OriginPrefix is a driver package of clresolve's.
	OriginPrefix Origin = "prefix"
	// OriginEnv is a package in a conda environment or a venv.
	OriginEnv Origin = "env"
	// OriginLocal is a CPU driver that was put anywhere else outside the system's folders, such as one built by hand.
	OriginLocal Origin = "local"
)

// Driver is one vendor library that exists on the machine, registered or not.
type Driver struct {
	// Library is its real path, and the key by which entries, platforms and devices refer to it.
	Library string `json:"library"`
	Family  Family `json:"family,omitempty"`
	// Origin is empty for a driver of the system's.
	Origin Origin `json:"origin,omitempty"`
	// Version is the release according to its file name or its package, such as 580.178.04.
	Version string `json:"version,omitempty"`
	// Outcome is what it does when asked for its devices, alone, with the application's libraries and without Env.
	Outcome Outcome `json:"outcome,omitzero"`
	// Visible is whether the application's loader shows its platform.
	Visible bool `json:"visible"`
	// Env holds variables with which it was seen to load, or to show more devices or features.
	Env map[string]string `json:"env,omitempty"`
	// OwnCXX is the libstdc++ that it brings, if it does not load in a C++ program, which has the system's older one.
	OwnCXX string `json:"own_cxx,omitempty"`
	// Conflicts are the drivers that work alone but fail in one process with this one.
	Conflicts []string `json:"conflicts,omitempty"`
	// Crashes are those of the last two weeks that Windows' event log places in it, the newest first.
	Crashes []Crash `json:"crashes,omitempty"`
}

// Crash is the end of a program inside a driver.
type Crash struct {
	Date      string `json:"date"`
	Program   string `json:"program"`
	Exception string `json:"exception,omitempty"`
}

// Guess is a kind of experiment.
type Guess string

// The guesses that the probe tests.
const (
	// GuessUnregistered loads a library that no entry leads to.
	GuessUnregistered Guess = "unregistered"
	// GuessVariables loads a driver with Env: a switch, a cache folder or a preloaded library.
	GuessVariables Guess = "variables"
	// GuessSystemFolder points the application's loader at the system's vendors folder.
	GuessSystemFolder Guess = "system-folder"
	// GuessTogether gives the application's loader a private vendors folder with just Drivers in it.
	GuessTogether Guess = "together"
	// GuessWithout runs a working driver without something that a service's unit withholds.
	GuessWithout Guess = "without"
)

// Experiment is a guess that was tested in a child process.
type Experiment struct {
	Guess   Guess             `json:"guess"`
	Drivers []string          `json:"drivers,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Outcome Outcome           `json:"outcome"`
	// Devices are the names of the devices that it showed.
	Devices []string `json:"devices,omitempty"`
	// Helped is whether it showed a device or a feature that was missing without it. For GuessTogether, it is whether
	// the loader showed every working device of Drivers.
	Helped bool `json:"helped"`
	// Without is what GuessWithout took away, and Needed whether a device then stopped working.
	Without Resource `json:"without,omitempty"`
	Needed  bool     `json:"needed,omitempty"`
}

// Driver returns the driver with that library, or nil.
func (m *Machine) Driver(library string) *Driver {
	if i := slices.IndexFunc(m.Drivers, func(d Driver) bool { return d.Library == library }); i >= 0 {
		return &m.Drivers[i]
	}
	return nil
}

// EntriesOf returns the entries that lead, or mean to lead, to a driver's library.
func (m *Machine) EntriesOf(library string) []Entry {
	var entries []Entry
	for _, e := range m.Entries {
		if library != "" && (e.Library == library || e.FoundAt == library) {
			entries = append(entries, e)
		}
	}
	return entries
}

// HealthyDrivers returns the drivers to show an application: those with a usable device, except any that conflicts with
// an earlier one. The drivers of the preferred devices come first.
func (m *Machine) HealthyDrivers(preferred ...*Device) []*Driver {
	devices := slices.Clone(preferred)
	for i := range m.Devices {
		devices = append(devices, &m.Devices[i])
	}
	var healthy []*Driver
	for _, device := range devices {
		driver := m.Driver(device.Driver)
		if driver == nil || !device.Usable() {
			continue
		}
		if !slices.ContainsFunc(healthy, func(other *Driver) bool { return other == driver || driver.ClashesWith(other) }) {
			healthy = append(healthy, driver)
		}
	}
	return healthy
}

// ClashesWith reports whether two drivers must not share a process. Two PoCLs never may:
// they have one SONAME, and whether they crash depends on the order in which they load.
func (d *Driver) ClashesWith(other *Driver) bool {
	twoPoCLs := d.Family == FamilyPoCL && other.Family == FamilyPoCL && d.Library != other.Library
	return twoPoCLs || slices.Contains(d.Conflicts, other.Library)
}
