package trace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// sharedWithDrivers starts the names of the libraries that drivers need too, and get the program's copy of.
var sharedWithDrivers = []string{
	"libgcc_s.", "libstdc++.", "libz.", "libzstd.", "libtinfo.", "libffi.", "libxml2.", "libelf.", "libdrm", "libhwloc.", "libtbb", "libLLVM", "libclang", "libSPIRV",
}

// SharedLibraries returns those that the process had loaded before any driver, and that a driver may need too. It is never nil.
func (p *Process) SharedLibraries() []string {
	shared := []string{}
	for _, start := range sharedWithDrivers {
		for _, library := range p.Libraries {
			if strings.HasPrefix(filepath.Base(library), start) && filepath.IsAbs(library) {
				shared = append(shared, library)
			}
		}
	}
	return shared
}

// HasLinkedLoader reports whether its loader is part of another library or of the program, and cannot be loaded alone.
func (p *Process) HasLinkedLoader() bool {
	return p.Loader != "" && !binary.IsLoaderFile(filepath.Base(p.Loader))
}

// Identify gives the process's devices their ids. It returns a copy of the probed machine in which what the process
// met has replaced what the probe did.
func (p *Process) Identify(probed *platforms.Machine) *platforms.Machine {
	m := *probed
	m.Drivers, m.Devices, m.Platforms = slices.Clone(m.Drivers), slices.Clone(m.Devices), slices.Clone(m.Platforms)
	for i := range p.Drivers {
		seen := &p.Drivers[i]
		driver := driverNamed(&m, seen.Library)
		if driver != nil {
			seen.Library = driver.Library
		}
		if driver != nil && seen.Error != "" && !driver.Outcome.Broken() {
			driver.Outcome, driver.Visible = platforms.Outcome{State: platforms.StateUnloadable, Detail: seen.Error}, false
			m.Devices = slices.DeleteFunc(m.Devices, func(d platforms.Device) bool { return d.Driver == driver.Library })
			m.Platforms = slices.DeleteFunc(m.Platforms, func(listed platforms.Platform) bool { return listed.Driver == driver.Library })
		}
	}
	for i := range p.Devices {
		p.Devices[i].ID = p.Devices[i].findIn(&m).ID
	}
	idOf := func(number int) string {
		if number < 1 || number > len(p.Devices) {
			return ""
		}
		return p.Devices[number-1].ID
	}
	for i := range p.Builds {
		p.Builds[i].Device = idOf(p.Builds[i].device)
	}
	for i := range p.Failures {
		f := &p.Failures[i]
		driver := driverNamed(&m, f.Driver)
		if f.Device = idOf(f.device); driver != nil {
			f.Driver = driver.Library
		}
		// A driver that fails to load stays marked as being opened until the process next calls the linker.
		if f.Call == CallOpen && f.Driver != "" && (driver == nil || driver.Outcome.State == platforms.StateUnloadable) {
			f.Call, f.Driver = "", ""
		}
	}
	return &m
}

// driverNamed returns the driver that a path, or an entry's bare name, leads to, or nil.
func driverNamed(m *platforms.Machine, name string) *platforms.Driver {
	for _, entry := range m.Entries {
		if entry.Name == name && m.Driver(name) == nil {
			name = entry.Library
		}
	}
	return m.Driver(name)
}

// findIn returns the machine's device, and adds it if the probe did not find it.
func (d Device) findIn(m *platforms.Machine) *platforms.Device {
	var alike *platforms.Device
	ordinal := 0
	for i := range m.Devices {
		known := &m.Devices[i]
		if known.Driver != d.Driver && known.Driver != "" {
			continue
		}
		if strings.TrimSpace(known.Name) == d.Name && (alike == nil || ordinal == d.ordinal) {
			alike = known
		}
		ordinal++
	}
	if alike != nil {
		return alike
	}
	m.Devices = append(m.Devices, platforms.Device{Name: d.Name, Types: []manifest.DeviceType{d.Type}, Driver: d.Driver, Visible: true})
	m.Identify()
	return &m.Devices[len(m.Devices)-1]
}
