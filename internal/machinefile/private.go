package machinefile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// productFields describe hardware and software, in words that may happen to be somebody's name. The diagnosis depends
// on them, so only home folders and UUIDs are replaced there.
var productFields = []string{
	"Machine.OS", "Machine.Arch", "System.Distro", "System.DistroLike", "System.Codename", "System.Name", "System.Container",
	"Card.Name", "Card.Address", "Card.Compatible", "Card.KernelDriver", "Hardware.WSLLibraries", "Node.Path",
	"Loader.Name", "Loader.Vendor", "Platform.Name", "Platform.Vendor", "Platform.Version", "Experiment.Devices",
	"Device.ID", "Device.Name", "Device.Board", "Device.Vendor", "Device.Platform", "Device.PlatformVersion", "Device.VersionText",
	"Device.Card", "Device.PCI", "Device.Extensions", "Device.Features", "Device.Switchable", "Finding.Device",
}

// anonymized returns copies with nothing private in them.
func anonymized(m *platforms.Machine, findings []manifest.Finding, private redact.Identity) (*platforms.Machine, []manifest.Finding) {
	type content struct {
		Machine  *platforms.Machine
		Findings []manifest.Finding
	}
	var clone content
	data, _ := json.Marshal(content{m, findings})
	_ = json.Unmarshal(data, &clone) // Both are plain data, so the round trip cannot fail.
	if m.Process != nil {
		private.Users = append(private.Users, m.Process.Account)
	}
	for _, service := range m.Services {
		if m.OS == "windows" { // There a service may run as a person.
			private.Users = append(private.Users, service.Account)
		}
	}
	private.Paths = append(pathsIn(m), private.Paths...)
	for _, f := range findings {
		private.Paths = append(private.Paths, f.File)
	}
	redact.Anonymize(&clone, private, productFields)
	return clone.Machine, clone.Findings
}

// pathsIn returns the paths in a machine's fields. They must be known beforehand, as in running text nothing shows
// where a path with a space ends.
func pathsIn(m *platforms.Machine) []string {
	paths := append([]string{m.Loader.Path}, m.Loader.Vendors...)
	separators := ":"
	if m.OS == "windows" {
		separators = ";"
	}
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		for value := range strings.SplitSeq(m.Env[name], separators) {
			if strings.ContainsAny(value, `/\`) || strings.HasSuffix(name, "_PATH") {
				paths = append(paths, value)
			}
		}
	}
	for _, e := range m.Entries {
		if paths = append(paths, e.Name); e.Route == platforms.RouteFile {
			paths = append(paths, e.Source)
		}
	}
	for _, driver := range m.Drivers {
		paths = append(paths, driver.Library, driver.OwnCXX)
	}
	for _, withheld := range m.System.Withheld {
		paths = append(paths, withheld.Path)
	}
	if p := m.Process; p != nil {
		if paths = slices.Concat(paths, []string{p.Program, p.Loader}, p.Drivers); p.Loss != nil {
			paths = append(paths, p.Loss.Device.Driver, p.Loss.Hidden)
			paths = append(paths, strings.Split(p.Loss.Value, separators)...)
		}
	}
	for _, link := range m.Links {
		paths = append(paths, link.Target)
	}
	if m.App != nil {
		paths = append(paths, m.App.Dir)
		for _, caller := range m.App.Callers {
			paths = append(paths, caller.File, caller.Loader, caller.Newer)
		}
	}
	return paths
}
