package manifest

// DeviceType is a kind of OpenCL device.
type DeviceType string

// The device types, in the default order of preference.
const (
	GPU         DeviceType = "gpu"
	Accelerator DeviceType = "accelerator"
	CPU         DeviceType = "cpu"
)

// Needs is what one device must offer. The zero value is any working device,
// and a nil *Needs is no need for OpenCL at all.
type Needs struct {
	// None is set for `opencl: none`. NeedsOf never sets it, and returns nil instead.
	None bool `json:"-"`

	Version Range `json:"version,omitzero"`
	// Double is nil where the block does not mention it. False means "not required".
	Double *bool `json:"double,omitempty"`
	// Device lists the acceptable types, best first.
	Device     []DeviceType `json:"device,omitzero"`
	Extensions []string     `json:"extensions,omitzero"`
	Features   []string     `json:"features,omitzero"`
	// Memory is the least global memory, in bytes.
	Memory Size `json:"memory,omitzero"`
	// Allocation is the largest single buffer that the device must allow.
	Allocation Size `json:"allocation,omitzero"`
	// LocalMemory is the least memory that a work-group shares.
	LocalMemory Size `json:"local_memory,omitzero"`
	// WorkGroup is how many work-items the device must allow in a work-group.
	WorkGroup int64 `json:"work_group,omitzero"`
	// Any holds alternatives, of which at least one must be met too.
	Any  []Needs `json:"any,omitzero"`
	Deny []Deny  `json:"deny,omitempty"`
	// Kernels must each build on the device, and pass their tests.
	Kernels []Kernel `json:"kernels,omitzero"`
	// Loader is a need on the loader, not on the device.
	Loader LoaderNeed `json:"loader,omitzero"`

	// versionWithoutFeatures records, after a merge, that Version came from a block with no features of its own.
	versionWithoutFeatures bool
}

// LoaderNeed is the API level that a binary imports, or the fact that it brings its own loader.
type LoaderNeed struct {
	Bundled bool
	Level   Range
}

// Deny rules out the devices that match all of its keys.
type Deny struct {
	// Platform, Vendor and Name match as case-insensitive substrings.
	Platform string `json:"platform,omitempty"`
	Vendor   string `json:"vendor,omitempty"`
	Name     string `json:"name,omitempty"`
	// Version matches likewise, in the device's whole CL_DEVICE_VERSION string, such as "OpenCL 1.1 Mesa 22.3".
	Version string `json:"version,omitempty"`
	// Driver is a range of driver versions, which are compared number by number.
	Driver DriverRange `json:"driver,omitzero"`
	Reason string      `json:"reason,omitempty"`
}

// NeedsOf returns what the artifact needs once its block is merged over the manifest's, or nil if it needs no OpenCL. A
// nil artifact stands for a manifest that only states needs.
func (m *Manifest) NeedsOf(a *Artifact) *Needs {
	var merged *Needs
	blocks := []*Needs{m.OpenCL}
	if a != nil {
		blocks = append(blocks, a.OpenCL)
	}
	for _, block := range blocks {
		switch {
		case block == nil:
		case block.None:
			merged = nil
		case merged == nil:
			merged = &Needs{}
			fallthrough
		default:
			for _, key := range needKeys {
				key.merge(merged, block)
			}
		}
	}
	if merged != nil {
		merged.Kernels = m.withSources(merged.Kernels)
	}
	return merged
}

// WantsDouble reports whether double precision is required.
func (n *Needs) WantsDouble() bool { return n.Double != nil && *n.Double }

// Types returns the acceptable device types, best first.
func (n *Needs) Types() []DeviceType {
	if len(n.Device) == 0 {
		return []DeviceType{GPU, Accelerator, CPU}
	}
	return n.Device
}

// Features20 returns the features that OpenCL 2.0 requires and 3.0 made optional.
// Those for images are left out, as a 2.0 device need not have images.
func Features20() []string {
	return []string{
		"__opencl_c_atomic_order_acq_rel", "__opencl_c_atomic_order_seq_cst",
		"__opencl_c_atomic_scope_all_devices", "__opencl_c_atomic_scope_device",
		"__opencl_c_device_enqueue", "__opencl_c_generic_address_space", "__opencl_c_pipes",
		"__opencl_c_program_scope_global_variables", "__opencl_c_work_group_collective_functions",
	}
}

// Implies20 reports whether a 3.x device must have all of Features20: the version floor is 2.x,
// and its block does not name the features that it uses.
func (n *Needs) Implies20() bool {
	return n.Version.OldestAPI().Major == 2 && (n.Features == nil || n.versionWithoutFeatures)
}
