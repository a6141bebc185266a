package probe

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/prefix/conda"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
	"github.com/clresolve/clresolve/platforms/internal/hardware"
)

// recordSystemFacts records what the advice needs beyond the drivers: who else uses OpenCL here and, if
// anything is amiss, which packages are installed.
func (p *prober) recordSystemFacts() {
	m, sysroot := p.machine, p.options.Sysroot
	if sysroot == "" {
		addHistory(m)
	}
	if m.App != nil {
		m.App.Tool = conda.ToolName(m.App.Dir)
	}
	if runtime.GOOS != "linux" && sysroot == "" {
		return
	}
	appDir := ""
	if m.App != nil {
		appDir, m.App.Callers = m.App.Dir, findCallers(m.App, m.Loader, p.linker)
	}
	if m.System.Sandbox == "" && m.System.Container == "" {
		m.Services = hardware.Services(sysroot, appDir, m.Hardware.Nodes)
		m.Sandboxed, m.FlatpakNvidia = hardware.Sandboxes(sysroot, appDir)
	}
	if len(p.unservedCards()) > 0 || slices.ContainsFunc(m.Devices, func(d platforms.Device) bool { return d.Selftest.Broken() }) {
		m.System.Packages = hardware.Packages(sysroot)
	}
	for i := range m.Drivers {
		m.Drivers[i].Version = releaseOf(m, &m.Drivers[i])
	}
}

// releaseOf returns a driver's release from its path or else from its package, or "".
func releaseOf(m *platforms.Machine, driver *platforms.Driver) string {
	family := families.Of(driver.Family)
	release := family.ReleaseIn(driver.Library)
	// Of two copies, only the one in the system's folders is the package's. Intel's has a folder of its own there.
	alone := !slices.ContainsFunc(m.Drivers, func(other platforms.Driver) bool {
		return other.Family == driver.Family && other.Library != driver.Library
	})
	inSystem := slices.Contains(systemLibraryFolders(), strings.TrimSuffix(filepath.Dir(driver.Library), "/intel-opencl"))
	if inApp := m.App != nil && strings.HasPrefix(driver.Library, m.App.Dir+"/"); inSystem || alone && !inApp {
		for _, name := range family.Packages {
			release = cmp.Or(release, m.System.Packages[name])
		}
	}
	return release
}
