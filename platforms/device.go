package platforms

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
)

// Platform is one OpenCL platform, with or without devices.
type Platform struct {
	Name    string `json:"name"`
	Vendor  string `json:"vendor,omitempty"`
	Version string `json:"version,omitempty"`
	Family  Family `json:"family,omitempty"`
	// Driver is the library behind it, where that is known.
	Driver string `json:"driver,omitempty"`
	// Devices is how many devices it lists.
	Devices int  `json:"devices"`
	Visible bool `json:"visible"`
}

// CustomDevice is the type of a device that runs only built-in kernels. No manifest can ask for one.
const CustomDevice manifest.DeviceType = "custom"

// Barrier is a reason why not even `clresolve run` can make a device visible. Barriers occur only on Windows and macOS,
// whose loaders cannot be pointed at a private folder of ICD files.
type Barrier string

// The barriers.
const (
	// BarrierFault means that a registered driver crashes or hangs the loader, and cannot be excluded.
	BarrierFault Barrier = "fault"
	// BarrierElevated means that the loader ignores added drivers in an administrator's process.
	BarrierElevated Barrier = "elevated"
	// BarrierLoader means that the loader cannot be made to load the device's driver.
	BarrierLoader Barrier = "loader"
)

// Device is one OpenCL device under one driver. A card with two drivers is two devices.
type Device struct {
	// ID is short, tells identical devices apart and survives driver updates. See Machine.Identify.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Board is the product's name, where Name is a code such as gfx900.
	Board    string `json:"board,omitempty"`
	Vendor   string `json:"vendor,omitempty"`
	VendorID uint32 `json:"vendor_id,omitempty"`
	// DeviceID is the PCI device id, which only Intel's and AMD's drivers tell.
	DeviceID uint32 `json:"device_id,omitempty"`
	// Types holds each type that the device claims: only a simulator claims several.
	Types []manifest.DeviceType `json:"types,omitempty"`

	Platform        string `json:"platform"`
	PlatformVersion string `json:"platform_version,omitempty"`
	Family          Family `json:"family,omitempty"`
	// Driver is the library behind it, where that is known.
	Driver        string `json:"driver,omitempty"`
	DriverVersion string `json:"driver_version,omitempty"`
	// PCI is its address, such as 0000:01:00.0, as the driver tells it.
	PCI string `json:"pci,omitempty"`
	// Card is the Address of its Card.
	Card string `json:"card,omitempty"`

	Version manifest.APIVersion `json:"version,omitzero"`
	// VersionText is the whole CL_DEVICE_VERSION string, such as "OpenCL 1.1 Mesa 22.3".
	VersionText string `json:"version_text,omitempty"`
	// Extensions is nil where the source does not list them.
	Extensions []string `json:"extensions,omitzero"`
	// Features are the OpenCL C features that a 3.x device lists. Ask HasFeature, which also covers older devices.
	Features []string `json:"features,omitzero"`
	// Double is whether it has cl_khr_fp64.
	Double *bool `json:"double,omitempty"`
	// Switchable are the extensions and features that it gains under its driver's Env.
	Switchable []string      `json:"switchable,omitempty"`
	Memory     manifest.Size `json:"memory,omitempty"`
	// Allocation is the largest buffer, LocalMemory what a work-group shares, and WorkGroup its most work-items.
	Allocation  manifest.Size `json:"allocation,omitempty"`
	LocalMemory manifest.Size `json:"local_memory,omitempty"`
	WorkGroup   int64         `json:"work_group,omitempty"`
	// ComputeUnits and Clock, in MHz, are what some programs estimate its speed from.
	ComputeUnits int64 `json:"compute_units,omitempty"`
	Clock        int64 `json:"clock,omitempty"`
	// Integrated is whether it shares the computer's main memory.
	Integrated *bool `json:"integrated,omitempty"`
	Images     *bool `json:"images,omitempty"`
	// Embedded is whether it has the embedded profile, in which 64-bit integers are optional.
	Embedded  bool  `json:"embedded,omitempty"`
	Available *bool `json:"available,omitempty"`
	Compiler  *bool `json:"compiler,omitempty"`

	// Visible is whether the application's loader lists it without `clresolve run`.
	Visible bool `json:"visible"`
	// Barrier is why a device that is not Visible stays hidden even under `clresolve run`.
	Barrier Barrier `json:"barrier,omitempty"`
	// Selftest is the outcome of the test kernel. Its state is empty if none ran.
	Selftest Outcome `json:"selftest,omitzero"`
	// Kernels holds the results of authors' kernels, by [manifest.Kernel.Digest]. A machine file has none.
	Kernels map[string]KernelResult `json:"-"`
}

// Device returns the device with that id, or nil.
func (m *Machine) Device(id string) *Device {
	if i := slices.IndexFunc(m.Devices, func(d Device) bool { return d.ID == id }); i >= 0 {
		return &m.Devices[i]
	}
	return nil
}

// Usable reports whether nothing known stops the device from running kernels.
func (d *Device) Usable() bool {
	return !isFalse(d.Available) && !isFalse(d.Compiler) && !d.Selftest.Broken()
}

// Type returns the device's main type, or "" if it is unknown.
func (d *Device) Type() manifest.DeviceType {
	if len(d.Types) == 0 {
		return ""
	}
	return d.Types[0]
}

// Simulator reports whether the device only imitates hardware, and so is never chosen automatically.
func (d *Device) Simulator() bool {
	return d.Family == FamilyOclgrind || len(d.Types) >= 3 || containsFold(d.Platform, "Emulation Platform")
}

// Layered reports whether the driver runs on top of another API, such as Direct3D, Vulkan or CUDA.
func (d *Device) Layered() bool {
	return d.Family == FamilyOn12 || containsFold(d.Platform, "clvk") ||
		d.Family == FamilyRusticl && containsFold(d.Name, "zink") ||
		d.Family == FamilyPoCL && d.Type() == manifest.GPU
}

// HasExtension reports whether the device has the extension, and whether the source says.
func (d *Device) HasExtension(name string) (has, known bool) {
	if name == "cl_khr_fp64" && d.Double != nil {
		return *d.Double, true
	}
	return slices.ContainsFunc(d.Extensions, equalFold(name)), d.Extensions != nil
}

// HasFeature reports whether the device has an OpenCL C feature, and whether the source says.
// Devices before 3.0 list none, so theirs follow from their version, extensions and queries.
func (d *Device) HasFeature(name string) (has, known bool) {
	if d.Version.Major >= 3 && d.Features != nil {
		return slices.Contains(d.Features, name), true
	}
	switch name {
	case "__opencl_c_fp64":
		return d.HasExtension("cl_khr_fp64")
	case "__opencl_c_images":
		return isTrue(d.Images), d.Images != nil
	case "__opencl_c_3d_image_writes":
		return d.HasExtension("cl_khr_3d_image_writes")
	}
	if d.Version.IsZero() || d.Version.Major >= 3 {
		return false, false
	}
	switch name {
	case "__opencl_c_int64":
		if d.Embedded {
			return d.HasExtension("cles_khr_int64")
		}
		return true, true
	case "__opencl_c_subgroups":
		if d.Version.Major == 2 && d.Version.Minor >= 1 {
			return true, true
		}
		return d.HasExtension("cl_khr_subgroups")
	case "__opencl_c_read_write_images":
		return d.Version.Major == 2 && isTrue(d.Images), d.Version.Major < 2 || d.Images != nil
	}
	return d.Version.Major == 2 && slices.Contains(manifest.Features20(), name), true
}

func isTrue(b *bool) bool  { return b != nil && *b }
func isFalse(b *bool) bool { return b != nil && !*b }
