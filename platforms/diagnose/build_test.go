package diagnose_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// A part adds some facts to a modelled machine. A driver's parts follow it, and apply to the latest driver.
type part func(*platforms.Machine)

const (
	vendors = "/etc/OpenCL/vendors"
	libs    = "/usr/lib/x86_64-linux-gnu/"
	slot    = "0000:01:00.0"
	onboard = "0000:00:02.0"
)

func build(parts ...part) *platforms.Machine {
	m := &platforms.Machine{
		Schema: 1, Source: platforms.SourceProbe, OS: "linux", Arch: "amd64",
		Hardware: platforms.Hardware{Scanned: true, NodesScanned: true},
		Loader: platforms.Loader{
			Outcome: platforms.Outcome{State: platforms.StateOK}, Path: libs + "libOpenCL.so.1",
			API: manifest.APIVersion{Major: 3}, Vendors: []string{vendors},
		},
	}
	all(parts...)(m)
	m.Identify()
	return m
}

func all(parts ...part) part {
	return func(m *platforms.Machine) {
		for _, p := range parts {
			p(m)
		}
	}
}

func distro(id, version string, like ...string) part {
	return func(m *platforms.Machine) {
		m.System.Distro, m.System.DistroVersion, m.System.DistroLike = id, version, like
	}
}

func card(address string, vendor, device uint32, name, module string) part {
	return func(m *platforms.Machine) {
		m.Hardware.Cards = append(m.Hardware.Cards,
			platforms.Card{Address: address, PCI: true, VendorID: vendor, DeviceID: device, Name: name, KernelDriver: module})
	}
}

func nodes(accessible bool, paths ...string) part {
	return func(m *platforms.Machine) {
		for _, path := range paths {
			m.Hardware.Nodes = append(m.Hardware.Nodes, platforms.Node{Path: path, Accessible: accessible, Mode: "crw-rw----", Group: "render"})
		}
	}
}

func nvidiaModule(version string) part {
	return all(nodes(true, "/dev/nvidiactl", "/dev/nvidia-uvm"), func(m *platforms.Machine) { m.Hardware.NvidiaModule = version })
}

func env(name, value string) part {
	return func(m *platforms.Machine) { m.Env = map[string]string{name: value} }
}

func entry(e platforms.Entry) part {
	return func(m *platforms.Machine) { m.Entries = append(m.Entries, e) }
}

// library adds a driver that no entry names.
func library(path, version string) part {
	return func(m *platforms.Machine) {
		m.Drivers = append(m.Drivers, platforms.Driver{
			Library: path, Version: version, Family: platforms.FamilyOf("", path), Outcome: platforms.Outcome{State: platforms.StateOK},
		})
	}
}

func driver(icd, path, version string) part {
	return all(library(path, version), entry(platforms.Entry{Route: platforms.RouteFile, Source: vendors + "/" + icd, Name: path, Library: path, Read: true}))
}

func lastEntry(change func(*platforms.Entry)) part {
	return func(m *platforms.Machine) { change(&m.Entries[len(m.Entries)-1]) }
}

func lastDriver(change func(*platforms.Driver)) part {
	return func(m *platforms.Machine) { change(&m.Drivers[len(m.Drivers)-1]) }
}

func lastDevice(change func(*platforms.Device)) part {
	return func(m *platforms.Machine) { change(&m.Devices[len(m.Devices)-1]) }
}

func outcome(o platforms.Outcome) part {
	return lastDriver(func(d *platforms.Driver) { d.Outcome = o })
}

func needsEnv(name, value string) part {
	env := map[string]string{name: value}
	return all(lastDriver(func(d *platforms.Driver) { d.Env = env }),
		experiment(platforms.Experiment{Guess: platforms.GuessVariables, Env: env, Helped: true}))
}

func device(kind manifest.DeviceType, platform, name, pci, version string, doubles bool) part {
	return func(m *platforms.Machine) {
		d := platforms.Device{
			Name: name, Platform: platform, PCI: pci, Types: []manifest.DeviceType{kind}, Double: &doubles, Visible: true,
			Version: must(manifest.ParseAPIVersion(version)), Extensions: []string{}, Features: []string{}, Memory: 4 << 30,
		}
		if len(m.Drivers) > 0 {
			d.Driver = m.Drivers[len(m.Drivers)-1].Library
		}
		m.Devices = append(m.Devices, d)
	}
}

func experiment(e platforms.Experiment) part {
	return func(m *platforms.Machine) { m.Experiments = append(m.Experiments, e) }
}

func loaderEnds(o platforms.Outcome) part { return func(m *platforms.Machine) { m.Loader.Outcome = o } }

func on(os string) part {
	return func(m *platforms.Machine) {
		m.OS, m.Loader.Vendors, m.Loader.Path, m.Hardware.NodesScanned = os, nil, "", false
	}
}

func registered(dll string) part {
	return all(library(dll, ""), entry(platforms.Entry{
		Route: platforms.RouteRegistry, Source: `HKLM\SOFTWARE\Khronos\OpenCL\Vendors\` + dll, Name: dll, Library: dll, Read: true,
	}))
}

var (
	debian12 = distro("debian", "12")
	ubuntu24 = distro("ubuntu", "24.04", "debian")
	arch     = distro("arch", "")
	fedora   = distro("fedora", "43")
	unseen   = lastDevice(func(d *platforms.Device) { d.Visible = false })
	unread   = lastEntry(func(e *platforms.Entry) { e.Read = false })
	declines = outcome(platforms.Outcome{State: platforms.StateDeclined})
	noLoader = loaderEnds(platforms.Outcome{State: platforms.StateMissing})
	render   = nodes(true, "/dev/dri/renderD128")
	pocl     = all(driver("pocl.icd", libs+"libpocl.so.2.10.0", ""), device(manifest.CPU, "Portable Computing Language", "pthread-Xeon", "", "3.0", true))
	idleMesa = all(driver("mesa.icd", libs+"libMesaOpenCL.so.1", ""), driver("rusticl.icd", libs+"libRusticlOpenCL.so.1", ""))
	idleNEO  = all(driver("intel.icd", libs+"intel-opencl/libigdrcl.so", ""), declines)
	rocm     = driver("amdocl64.icd", "/opt/rocm/lib/libamdocl64.so", "")
	hd7970   = all(card(slot, 0x1002, 0x6798, "Radeon HD 7970", "radeon"), render)
	clover   = all(driver("mesa.icd", libs+"libMesaOpenCL.so.1", ""), device(manifest.GPU, "Clover", "AMD TAHITI (DRM 2.50.0)", "", "1.1", true))
	rx6800   = card(slot, 0x1002, 0x73bf, "Radeon RX 6800", "amdgpu")
	gfx1030  = device(manifest.GPU, "AMD Accelerated Parallel Processing", "gfx1030", slot, "2.0", true)
	uhd620   = all(card(onboard, 0x8086, 0x5917, "Intel UHD Graphics 620", "i915"), render)
	irisXe   = all(card(onboard, 0x8086, 0x9a49, "Intel Iris Xe Graphics", "i915"), render)
	rtx3060  = card(slot, 0x10de, 0x2503, "GeForce RTX 3060", "nvidia")
	cuda     = device(manifest.GPU, "NVIDIA CUDA", "NVIDIA GeForce RTX 3060", slot, "3.0", true)
	docker   = part(func(m *platforms.Machine) { m.System.Container = "docker" })
	conda    = part(func(m *platforms.Machine) {
		const dir = "/home/me/my envs/napari"
		m.App = &platforms.App{Kind: platforms.AppConda, Dir: dir, Loader: dir + "/lib/libOpenCL.so.1", Vendors: dir + "/etc/OpenCL/vendors"}
		m.Loader.Own, m.Loader.Path, m.Loader.Vendors = true, m.App.Loader, []string{m.App.Vendors}
	})
)

func nvidia(version string) part {
	return driver("nvidia.icd", libs+"libnvidia-opencl.so."+version, version)
}

func neo(name string) part {
	return all(driver("intel.icd", libs+"intel-opencl/libigdrcl.so", ""), device(manifest.GPU, "Intel(R) OpenCL Graphics", name, onboard, "3.0", false))
}

// needs reads words such as "gpu double 1.2 loader=3.0".
func needs(words string) *manifest.Needs {
	if words == "" {
		return nil
	}
	n := &manifest.Needs{}
	for buildReport := range strings.FieldsSeq(words) {
		switch level, isLoader := strings.CutPrefix(buildReport, "loader="); {
		case buildReport == "gpu" || buildReport == "cpu":
			n.Device = append(n.Device, manifest.DeviceType(buildReport))
		case buildReport == "double":
			n.Double = new(true)
		case buildReport == "bundled":
			n.Loader.Bundled = true
		case buildReport == "no-clover":
			n.Deny = []manifest.Deny{{Platform: "Clover", Reason: "hangs in the first kernel"}}
		case strings.HasPrefix(buildReport, "cl_"):
			n.Extensions = append(n.Extensions, buildReport)
		case isLoader:
			n.Loader.Level = must(manifest.ParseFloor(level))
		default:
			n.Version = must(manifest.ParseFloor(buildReport))
		}
	}
	return n
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func showFix(fix manifest.Fix) string {
	text := fmt.Sprintf("%s [%s", fix.Summary, fix.Confidence)
	if fix.Root {
		text += ", root"
	}
	text += "]\n"
	for _, command := range fix.Commands {
		text += "      " + command.String() + "\n"
	}
	for _, name := range slices.Sorted(maps.Keys(fix.Env)) {
		text += "      export " + name + "=" + fix.Env[name] + "\n"
	}
	return text
}

// show writes out a whole report. A finding's fixes are given by number if the report lists them.
func show(report diagnose.Report) string {
	var text strings.Builder
	for _, c := range report.Causes {
		fmt.Fprintf(&text, "%s | %s\n", c.Subject, c.Text)
	}
	var listed []string
	for i, fix := range report.Fixes {
		listed = append(listed, showFix(fix))
		fmt.Fprintf(&text, "  Fix %d: %s", i+1, listed[i])
	}
	for _, f := range report.Findings {
		fmt.Fprintf(&text, "%s %s: %s\n", f.Severity, f.Code, f.Summary)
		if about := strings.TrimSpace(f.Device + " " + f.ICD); about != "" {
			fmt.Fprintf(&text, "    about %s\n", about)
		}
		for _, evidence := range f.Evidence {
			fmt.Fprintf(&text, "    %s\n", evidence)
		}
		for _, fix := range f.Fixes {
			if i := slices.Index(listed, showFix(fix)); i >= 0 {
				fmt.Fprintf(&text, "    see fix %d\n", i+1)
			} else {
				fmt.Fprintf(&text, "    fix: %s", showFix(fix))
			}
		}
	}
	return text.String()
}
