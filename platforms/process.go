package platforms

// Process is a running program. A Machine that has one was probed by a stand-in, which had that program's account,
// variables, loader, C++ runtime, mounts and allowed devices.
type Process struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
	Account string `json:"account,omitempty"`
	// Service is the systemd service that it belongs to, if any.
	Service *Service `json:"service,omitempty"`
	// SandboxApp is the name of its Flatpak or snap, and Contained whether it is in a container that the checker is not in.
	SandboxApp string `json:"sandbox_app,omitempty"`
	Contained  bool   `json:"contained,omitempty"`
	// Notebook is whether it is the kernel of a Jupyter notebook.
	Notebook bool `json:"notebook,omitempty"`

	// Loader and Drivers are those that it has loaded.
	Loader  string   `json:"loader,omitempty"`
	Drivers []string `json:"drivers,omitempty"`
	// Replaced holds those of them whose files have been deleted or replaced since.
	Replaced []string `json:"replaced,omitempty"`
	// Newer holds the drivers that it has not loaded, and that were installed or registered after it had started.
	Newer []string `json:"newer,omitempty"`
	// Unopened holds the drivers that it has loaded, and that offer a GPU of which it has no device file open.
	Unopened []string `json:"unopened,omitempty"`
	// SetLater names the variables of drivers and loaders that it has changed since it started.
	SetLater []string `json:"set_later,omitempty"`

	// Unprobed says why there was no stand-in, and Detail is the error. The Machine then holds nothing else.
	Unprobed Unprobed `json:"unprobed,omitempty"`
	Detail   string   `json:"detail,omitempty"`
	// Unmatched holds the ways in which the stand-in differed from it after all.
	Unmatched []Difference `json:"unmatched,omitempty"`
	// Filtered is whether it has a filter on system calls or a security profile, which a stand-in never has.
	Filtered bool `json:"filtered,omitempty"`
	// Loss is a device that works outside the process and not in it, or nil.
	Loss *Loss `json:"loss,omitempty"`
}

// Unprobed is a reason why a process can have no stand-in.
type Unprobed string

// The process may not be read, its mounts or its account may not be taken on, it has 32 bits, or the stand-in failed.
const (
	UnprobedClosed    Unprobed = "closed"
	UnprobedMounts    Unprobed = "mounts"
	UnprobedAccount   Unprobed = "account"
	UnprobedOtherBits Unprobed = "other-bits"
	UnprobedFailed    Unprobed = "failed"
)

// Difference is a way in which a process's context can differ from that of whoever checks it.
type Difference string

// The differences, in the order in which they are undone.
const (
	// DiffersInMemory is a ban on memory that is written and then run.
	DiffersInMemory Difference = "memory"
	// DiffersInLibraries is the loader and the C++ runtime that the process has loaded.
	DiffersInLibraries Difference = "libraries"
	DiffersInVariables Difference = "variables"
	// DiffersInDevices is a control group that closes device files.
	DiffersInDevices Difference = "devices"
	DiffersInMounts  Difference = "mounts"
	// DiffersInAccount covers its groups too. It is never undone, and is to blame when nothing else is.
	DiffersInAccount Difference = "account"
)

// Loss is a device that a process lacks, with the difference whose undoing brought it back.
type Loss struct {
	Device Device `json:"device"`
	// Cause is empty if it was not found.
	Cause Difference `json:"cause,omitempty"`
	// Variable is set if changing that one variable was enough. Value is what it was set to, and "" if it was unset.
	Variable string `json:"variable,omitempty"`
	Value    string `json:"value,omitempty"`
	// Withheld holds the device's files that the process may not open.
	Withheld []Withheld `json:"withheld,omitempty"`
	// Hidden is the driver's library or its entry, if the process does not find that.
	Hidden string `json:"hidden,omitempty"`
}
