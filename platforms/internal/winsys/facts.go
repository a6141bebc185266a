// Package winsys knows how Windows registers display adapters and OpenCL drivers.
//
// The system calls only fill in [Facts]. All that follows from them is pure, and is tested on any system.
package winsys

// Facts holds the raw answers of Windows.
type Facts struct {
	// Version is major, minor and build.
	Version [3]uint32 `json:"version"`
	Server  bool      `json:"server,omitempty"`
	// Elevated is whether the process runs above medium integrity.
	Elevated bool `json:"elevated,omitempty"`

	// Devices are the present devices of the display class, and the PCI display controllers that have no driver.
	Devices []Device `json:"devices,omitempty"`
	// DevicesError says why they could not be listed.
	DevicesError string `json:"devices_error,omitempty"`

	// Vendors and Vendors32 are the values of the Khronos key in the two registry views, in the registry's order.
	Vendors   []Value `json:"vendors,omitempty"`
	Vendors32 []Value `json:"vendors32,omitempty"`
	// Adapters holds OpenCLDriverName of each running adapter that has one, as the graphics kernel tells it.
	Adapters []string `json:"adapters,omitempty"`
	// Packages are the folders of the installed OpenCLOn12 app packages.
	Packages []string `json:"packages,omitempty"`
}

// Value is a value under the Khronos key. Its name is the driver.
type Value struct {
	Name string `json:"name"`
	// Type is a REG_ constant, and Size the length of the data in bytes.
	Type   uint32 `json:"type"`
	Size   int    `json:"size"`
	Number uint64 `json:"number,omitempty"`
}

// Device is a display adapter, or a software component of one.
type Device struct {
	// ID is the instance id, such as PCI\VEN_10DE&DEV_25A2&SUBSYS_0A611028&REV_A1\4&1F2B3C4D&0&0008.
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Service string `json:"service,omitempty"`
	// Bus and Slot are its bus number and its address on that bus.
	Bus  *uint32 `json:"bus,omitempty"`
	Slot *uint32 `json:"slot,omitempty"`
	// Status holds the DN_ flags, and Problem the code that Device Manager shows.
	Status  uint32 `json:"status,omitempty"`
	Problem uint32 `json:"problem,omitempty"`

	// Key is its software key under Control\Class, and the next four are values there.
	Key           string `json:"key,omitempty"`
	DriverVersion string `json:"driver_version,omitempty"`
	DriverDate    string `json:"driver_date,omitempty"`
	Driver        string `json:"driver,omitempty"`
	Driver32      string `json:"driver32,omitempty"`

	// Installed is the day on which it last got a driver.
	Installed string `json:"installed,omitempty"`

	Components []Device `json:"components,omitempty"`
}

const (
	statusNeedsRestart  = 0x100
	problemNeedsRestart = 14
)

func (d Device) awaitsReboot() bool {
	return d.Status&statusNeedsRestart != 0 || d.Problem == problemNeedsRestart
}
