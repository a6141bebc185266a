package platforms

// Resource is something that a driver may need, and that a unit or a sandbox can withhold.
type Resource string

// The resources. The first three are folders that a driver writes in.
const (
	ResourceTemp         Resource = "temp"
	ResourceCache        Resource = "cache"
	ResourceSharedMemory Resource = "shared-memory"
	// ResourceCode is memory that is written and then run, as a compiler at run time needs.
	ResourceCode Resource = "executable-memory"
	// ResourceDevice is a GPU's device file.
	ResourceDevice Resource = "device"
)

// Withheld is a resource that a program cannot have.
type Withheld struct {
	What Resource `json:"what"`
	// Path is the folder or the device file.
	Path string `json:"path,omitempty"`
	// ReadOnly is whether a folder is on a read-only mount, as opposed to being absent or another account's.
	ReadOnly bool `json:"read_only,omitempty"`
	// Setting is the key of a systemd unit that withholds it, if that is known, and Value the key's value.
	Setting string `json:"setting,omitempty"`
	Value   string `json:"value,omitempty"`
}

// Variable returns the variable that moves a folder elsewhere, or "".
func (r Resource) Variable() string {
	return map[Resource]string{ResourceTemp: "TMPDIR", ResourceCache: "XDG_CACHE_HOME"}[r]
}
