package platforms

// Process is a running program. A Machine that has one was probed in that process's own context.
type Process struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
	// Service is the systemd service that it belongs to, if any.
	Service *Service `json:"service,omitempty"`
	// SandboxApp is the name of its Flatpak or snap.
	SandboxApp string `json:"sandbox_app,omitempty"`
	// Notebook is whether it is the kernel of a Jupyter notebook.
	Notebook bool `json:"notebook,omitempty"`

	// Loader and Drivers are those that it has loaded.
	Loader  string   `json:"loader,omitempty"`
	Drivers []string `json:"drivers,omitempty"`
	// Stale holds the loader and the drivers that were replaced or installed after it had started.
	Stale []string `json:"stale,omitempty"`
	// Filtered is whether it has a filter on system calls, which the probe did not have.
	Filtered bool `json:"filtered,omitempty"`
	// Loss is a device that works outside the process and not in it, or nil.
	Loss *Loss `json:"loss,omitempty"`
}

// Difference is a way in which a process's context can differ from that of whoever checks it.
type Difference string

// The differences, in the order in which they are undone.
const (
	// DiffersInMemory is a ban on memory that is written and then run.
	DiffersInMemory Difference = "memory"
	// DiffersInLibraries is the C++ runtime that the process has loaded.
	DiffersInLibraries Difference = "libraries"
	DiffersInLoader    Difference = "loader"
	DiffersInVariables Difference = "variables"
	DiffersInMounts    Difference = "mounts"
	// DiffersInAccount covers its groups and its home folder too.
	DiffersInAccount Difference = "account"
	// DiffersInDevices is a control group that closes device files.
	DiffersInDevices Difference = "devices"
)

// Loss is a device that a process lacks, with the difference whose undoing brought it back.
type Loss struct {
	Device Device `json:"device"`
	// Cause is empty if no undoing brought it back.
	Cause Difference `json:"cause,omitempty"`
	// Variable is set if that one variable was enough. Value is what it was set to, and nil if it was unset.
	Variable string  `json:"variable,omitempty"`
	Value    *string `json:"value,omitempty"`
	// Loader is the loader through which the device works outside.
	Loader string `json:"loader,omitempty"`
}
