// Package platforms describes a computer's OpenCL set-up as plain, serialisable facts: a [Machine].
//
// Its sub-packages gather a Machine (probe, clinfo, machinefile) and explain one (diagnose).
// Throughout, an empty or nil value means that the source does not say, never that the thing is absent.
package platforms

import "github.com/clresolve/clresolve/manifest"

// SchemaVersion is the newest format of machine files that this release reads.
const SchemaVersion = 1

// Source says where a Machine's facts come from.
type Source string

// A machine was probed, read from clinfo's output, or modelled from published facts.
const (
	SourceProbe  Source = "probe"
	SourceClinfo Source = "clinfo"
	SourceModel  Source = "modelled"
)

// Machine is everything known about one computer, as one application sees it.
type Machine struct {
	Schema int    `json:"schema"`
	Source Source `json:"source"`
	// Label describes a machine that is not this one, in a few words.
	Label string `json:"label,omitempty"`
	// OS and Arch are Go's names.
	OS   string `json:"os,omitempty"`
	Arch string `json:"arch,omitempty"`

	System   System   `json:"system,omitzero"`
	Hardware Hardware `json:"hardware,omitzero"`
	App      *App     `json:"app,omitempty"`
	// Env holds those variables that were set and that change what loaders and drivers answer.
	Env map[string]string `json:"env,omitempty"`
	// Narrowed is whether the facts come from inside a launch that shows one device or none.
	Narrowed bool `json:"narrowed,omitempty"`

	Loader  Loader   `json:"loader,omitzero"`
	Entries []Entry  `json:"entries,omitempty"`
	Drivers []Driver `json:"drivers,omitempty"`
	// Links says where the entries and the application's libraries really lie, if that is elsewhere.
	Links []Link `json:"links,omitempty"`
	// Platforms and Devices hold all that was found, visible to the application or not, in the order found.
	Platforms   []Platform   `json:"platforms,omitempty"`
	Devices     []Device     `json:"devices,omitempty"`
	Experiments []Experiment `json:"experiments,omitempty"`

	// Process is the running program that the facts are about, if they are about one.
	Process *Process `json:"process,omitempty"`

	// Failures are those of programs on that computer, as a pasted error or a node's report tells of them.
	Failures []manifest.Finding `json:"-"`

	// Services and Sandboxed are the programs here that use OpenCL from outside the user's shell.
	Services  []Service   `json:"services,omitempty"`
	Sandboxed []Sandboxed `json:"sandboxed,omitempty"`
	// FlatpakNvidia holds the releases of NVIDIA's libraries that Flatpak has.
	FlatpakNvidia []string `json:"flatpak_nvidia,omitempty"`
}

// System is the operating system around the drivers.
type System struct {
	// Distro, DistroLike and DistroVersion are ID, ID_LIKE and VERSION_ID from os-release.
	Distro        string   `json:"distro,omitempty"`
	DistroLike    []string `json:"distro_like,omitempty"`
	DistroVersion string   `json:"distro_version,omitempty"`
	// Codename is UBUNTU_CODENAME, DEBIAN_CODENAME or VERSION_CODENAME, the first that is set:
	// it tells which release a derivative is built on.
	Codename string `json:"codename,omitempty"`
	// Name is the system's name for people.
	Name string `json:"name,omitempty"`
	// Kernel is the Linux release, or the version of Windows or macOS.
	Kernel string `json:"kernel,omitempty"`
	Glibc  string `json:"glibc,omitempty"`
	// Libstdcxx is the newest GLIBCXX symbol version of the libstdc++ that a program gets, or NoLibstdcxx.
	Libstdcxx string `json:"libstdcxx,omitempty"`
	// CPU is the level of an amd64 processor.
	CPU manifest.CPULevel `json:"cpu,omitempty"`
	// AddressLimit is a tight limit on address space (`ulimit -v`). The probe itself takes 1.2 GiB of it, so a driver
	// that fails under one may yet work in the user's program.
	AddressLimit manifest.Size `json:"address_limit,omitempty"`
	// Withheld holds what the probe could not have, of the things that drivers use. It is read only if a driver fails.
	Withheld []Withheld `json:"withheld,omitempty"`
	// Container names the container runtime, such as "docker", if there is one.
	Container string `json:"container,omitempty"`
	// Sandbox is "flatpak" or "snap" inside one.
	Sandbox string `json:"sandbox,omitempty"`
	WSL2    bool   `json:"wsl2,omitempty"`
	// Scheduler is "Slurm", "PBS" or "LSF" inside a job of theirs that has a mask such as CUDA_VISIBLE_DEVICES.
	Scheduler string `json:"scheduler,omitempty"`
	// Ostree is whether packages are layered on an image, as on Fedora Silverblue. ReadOnly is whether
	// not even root can write /etc.
	Ostree   bool `json:"ostree,omitempty"`
	ReadOnly bool `json:"read_only,omitempty"`
	// User is the name of the account that was probed.
	User   string `json:"user,omitempty"`
	Rights Rights `json:"rights,omitempty"`
	// Packages holds the versions of installed packages that bear on OpenCL. It is read only if a card has no working
	// driver or a test kernel fails.
	Packages map[string]string `json:"packages,omitempty"`
	// Loader32 is whether Windows has a loader for 32-bit programs.
	Loader32 *bool `json:"loader32,omitempty"`
	// Elevated is whether the process ran as a Windows administrator, for whom loaders ignore their variables.
	Elevated bool `json:"elevated,omitempty"`
}

// NoLibstdcxx is System.Libstdcxx on a Linux system that has none.
const NoLibstdcxx = "none"

// Libstdcxx returns the GLIBCXX version that a build's code gets, and whether that is the application's own.
// A library, unlike a program, is loaded into the application, where the application's copy comes first.
func (m *Machine) Libstdcxx(forLibrary bool) (version string, ofApp bool) {
	if forLibrary && m.App != nil && m.App.Libstdcxx != "" {
		return m.App.Libstdcxx, true
	}
	return m.System.Libstdcxx, false
}

// Translates reports whether this is an Arm machine that runs programs of an architecture in translation, as with Rosetta.
func (m *Machine) Translates(arch string) bool {
	return arch == "amd64" && m.Arch == "arm64" && (m.OS == "darwin" || m.OS == "windows")
}

// UseTranslatedBuild is the advice for such programs.
const UseTranslatedBuild = "use clresolve's amd64 build, which runs here too; it is the one that pip installs into an x86-64 environment"

// Hardware is what the operating system says of the graphics hardware, whatever drivers there are.
type Hardware struct {
	// Scanned is whether the list of cards could be read. Only then does an absent card mean no card.
	Scanned bool   `json:"scanned"`
	Cards   []Card `json:"cards,omitempty"`
	// NodesScanned is whether the device folder could be read. Only then does an absent node mean no node.
	NodesScanned bool   `json:"nodes_scanned,omitempty"`
	Nodes        []Node `json:"nodes,omitempty"`
	// NvidiaModule is the version of NVIDIA's loaded kernel module.
	NvidiaModule string `json:"nvidia_module,omitempty"`
	// NvidiaOpenModule is whether that is the open module.
	NvidiaOpenModule bool `json:"nvidia_open_module,omitempty"`
	// NvidiaModuleBuilt is whether the running kernel has such a module on disk, and SecureBoot whether it must be
	// signed. Both are read only where an NVIDIA card lacks the module.
	NvidiaModuleBuilt *bool `json:"nvidia_module_built,omitempty"`
	SecureBoot        bool  `json:"secure_boot,omitempty"`
	// WSLLibraries are the file names in the folder where WSL2 mounts the Windows driver's libraries.
	WSLLibraries []string `json:"wsl_libraries,omitempty"`
	// Unreadable says what could not be read, and why.
	Unreadable []string `json:"unreadable,omitempty"`
}

// Card is one piece of graphics hardware.
type Card struct {
	// Address is a PCI address such as 0000:01:00.0 or, with PCI false, the system's name for the device.
	Address string `json:"address"`
	PCI     bool   `json:"pci"`
	// VendorID and DeviceID are the PCI ids.
	VendorID uint32 `json:"vendor_id,omitempty"`
	DeviceID uint32 `json:"device_id,omitempty"`
	Name     string `json:"name,omitempty"`
	// Compatible is the device-tree name of a GPU that is not on PCI, such as "arm,mali-valhall-csf".
	Compatible string `json:"compatible,omitempty"`
	// KernelDriver is the module or Windows service bound to the card. Empty means none, unless
	// KernelDriverUnknown is set.
	KernelDriver        string `json:"kernel_driver,omitempty"`
	KernelDriverUnknown bool   `json:"kernel_driver_unknown,omitempty"`
	// DriverVersion is the version of the Windows display driver.
	DriverVersion string `json:"driver_version,omitempty"`
	// DriverDate is the day of that release and DriverInstalled the day on which the card got it, as year-month-day.
	DriverDate      string `json:"driver_date,omitempty"`
	DriverInstalled string `json:"driver_installed,omitempty"`
	// EarlierDriver is the newest older release for the card that Windows still keeps.
	EarlierDriver DriverRelease `json:"earlier_driver,omitzero"`
	// BasicDisplay is whether Windows runs the card on its fallback driver, which has no OpenCL.
	BasicDisplay bool `json:"basic_display,omitempty"`
	// AwaitsReboot is whether Windows waits for a restart before it starts the card's driver.
	AwaitsReboot bool `json:"awaits_reboot,omitempty"`
	// Problem is the code under which Windows's Device Manager shows the card as not running: 22 is disabled.
	Problem uint32 `json:"problem,omitempty"`
	// RenderNode is the card's /dev/dri/renderD* node, as the kernel names it.
	RenderNode string `json:"render_node,omitempty"`
}

// DriverRelease is one release of a Windows display driver.
type DriverRelease struct {
	Version string `json:"version"`
	Date    string `json:"date,omitempty"`
}

// Node is a device file that exists, such as /dev/kfd.
type Node struct {
	// Path is the path on the machine described, without any sysroot.
	Path string `json:"path"`
	// Accessible is whether this user can read and write it.
	Accessible bool   `json:"accessible"`
	Mode       string `json:"mode,omitempty"`
	Group      string `json:"group,omitempty"`
	// AwaitsLogin is whether the user has joined Group, but not yet in this login.
	AwaitsLogin bool `json:"awaits_login,omitempty"`
}

// AppKind is a kind of application environment.
type AppKind string

// The kinds of environment. A bundle is any other folder.
const (
	AppConda  AppKind = "conda"
	AppVenv   AppKind = "venv"
	AppBundle AppKind = "bundle"
)

// App is the application's own environment.
type App struct {
	Kind AppKind `json:"kind"`
	Dir  string  `json:"dir"`
	// Tool is the one that last changed a conda environment: conda, mamba or micromamba.
	Tool string `json:"tool,omitempty"`
	// Loader is the OpenCL loader that the application brings, if it does.
	Loader string `json:"loader,omitempty"`
	// Vendors is a folder of ICD files that belongs to that loader. It need not exist.
	Vendors string `json:"vendors,omitempty"`
	// ReadsSystem is whether that loader also finds the system's drivers, as a pyopencl wheel's does.
	ReadsSystem bool `json:"reads_system,omitempty"`
	// Callers are the programs and jars of a bundle that use OpenCL.
	Callers []Caller `json:"callers,omitempty"`
	// Libraries are the application's copies of libraries that drivers need too, such as libstdc++.
	Libraries []string `json:"libraries,omitempty"`
	// Libstdcxx is the newest GLIBCXX symbol version of its own libstdc++, if it has one.
	Libstdcxx string  `json:"libstdcxx,omitempty"`
	Python    *Python `json:"python,omitempty"`
}

// Python is an application's interpreter.
type Python struct {
	Executable string `json:"executable"`
	// Implementation is "cp" or "pp", as in wheel tags.
	Implementation string `json:"implementation"`
	// Version is major.minor.
	Version      string `json:"version"`
	FreeThreaded bool   `json:"free_threaded,omitempty"`
	SitePackages string `json:"site_packages"`
}
