package manifest

// Software says how to find and test a program or library that clresolve does not install, and how to select its
// device. A manifest with this block and no artifacts is a profile. docs/reference/profiles.md explains each key.
type Software struct {
	// Untried means that the rules were read in the software's source but never tested.
	Untried bool `json:"untried,omitempty"`
	// BasedOn names a built-in profile that does the OpenCL work, and whose rules apply where this one has none.
	BasedOn string `json:"based_on,omitempty"`

	// Distributions and Modules are the names that Python installs and imports it by.
	Distributions []string `json:"distributions,omitempty"`
	Modules       []string `json:"modules,omitempty"`
	// Programs are the file names of its executables, without ".exe".
	Programs []string `json:"programs,omitempty"`
	// File is for a plugin of those programs: its path from their folder, with * for its version.
	File string `json:"file,omitempty"`
	// Conda and Pip are the packages to install to get a build with OpenCL, the software's own package first.
	Conda []string `json:"conda,omitempty"`
	Pip   []string `json:"pip,omitempty"`
	// PlainBuilds are the builds that have no OpenCL, whatever the driver.
	PlainBuilds []PlainBuild `json:"plain_builds,omitempty"`

	// Without is what happens when no device fits. Empty means WithoutFails.
	Without Without `json:"without,omitempty"`
	// WithoutNote says the same to the user, as a clause: "it computes in C".
	WithoutNote string         `json:"without_note,omitempty"`
	Optional    []OptionalNeed `json:"optional,omitempty"`
	Loader      LoaderUse      `json:"loader,omitzero"`

	// Takes is how it chooses a device by itself: the first rule that matches a device decides.
	// Nil means that its choice is not known. Empty means that it uses no device unless the user names one.
	Takes []DeviceRule `json:"takes,omitzero"`
	// SkipsUnfit means that it passes over devices that do not meet its needs.
	SkipsUnfit bool `json:"skips_unfit,omitempty"`
	// Choosing tells the user how to give it another device, as an imperative clause.
	Choosing  string       `json:"choosing,omitempty"`
	Settings  SettingsFile `json:"settings,omitzero"`
	Selectors []Selector   `json:"selectors,omitempty"`
	Off       []OffSwitch  `json:"off,omitempty"`
	Proof     *Proof       `json:"proof,omitempty"`
}

// Without is what software does when it finds no device.
type Without string

// Without a device, the software does not work at all, fails only when asked for OpenCL, or computes without OpenCL.
const (
	WithoutFails    Without = "fails"
	WithoutPartial  Without = "partial"
	WithoutFallback Without = "fallback"
)

// Origin is the kind of package that the software was installed from.
type Origin string

// The origins that a profile can tell apart.
const (
	OriginConda Origin = "conda"
	OriginWheel Origin = "wheel"
)

// PlainBuild matches builds of the software that have no OpenCL support.
type PlainBuild struct {
	From Origin `json:"from"`
	// OS is Go's name. Empty means any.
	OS string `json:"os,omitempty"`
	// Unless is a pattern for conda's build strings, such as "cpu_*". The builds that it matches do have OpenCL.
	Unless string `json:"unless,omitempty"`
	// Instead says where to get a build that has OpenCL, as an imperative clause.
	Instead string `json:"instead,omitempty"`
}

// OptionalNeed is a need without which the software still computes on the device.
type OptionalNeed struct {
	OpenCL *Needs `json:"opencl"`
	// Loss is what the user gives up, as a clause: "it does not interpolate".
	Loss string `json:"loss"`
}

// WheelLoader is the way in which a Linux wheel brings its own loader.
type WheelLoader string

// A bundled loader is a file beside the modules, and a static one is linked into them.
const (
	WheelBundled WheelLoader = "bundled"
	WheelStatic  WheelLoader = "static"
)

// LoaderUse is how software finds its OpenCL loader. The zero value means that it links its environment's loader.
type LoaderUse struct {
	// Through names the built-in profile, such as pyopencl, by which it calls OpenCL. That must be installed too.
	Through string      `json:"through,omitempty"`
	Wheel   WheelLoader `json:"wheel,omitempty"`
	// Opens are the file names that it tries at run time on Linux, in order.
	Opens []string `json:"opens,omitempty"`
	// Variable and Key are an environment variable and a setting with which the user names another loader.
	Variable string `json:"variable,omitempty"`
	Key      string `json:"key,omitempty"`
	// JoinsVendors holds the versions that, in an active conda environment, turn OCL_ICD_VENDORS
	// into a list, which no loader reads.
	JoinsVendors Range `json:"joins_vendors,omitzero"`
}

// DeviceRule picks one of the devices that match all of its keys.
type DeviceRule struct {
	Type DeviceType `json:"type,omitempty"`
	// Vendors are substrings of the platform's vendor, of which one must match.
	Vendors []string `json:"vendors,omitempty"`
	// NameLacks is a case-sensitive substring that the device's name must not contain.
	NameLacks     string `json:"name_lacks,omitempty"`
	FirstPlatform bool   `json:"first_platform,omitempty"`
	// By is empty for ByFirst.
	By By `json:"by,omitempty"`
}

// By is the way in which a DeviceRule chooses among several devices.
type By string

// First and last are in the loader's order. ByAny means an unpredictable choice, and ByAll every matching device.
const (
	ByFirst  By = "first"
	ByLast   By = "last"
	ByMemory By = "memory"
	BySpeed  By = "speed"
	ByAny    By = "any"
	ByAll    By = "all"
)

// SettingsFile is where the software keeps the user's settings.
type SettingsFile struct {
	// Files start with "home/" or "config/". The first that exists counts.
	Files []string `json:"files"`
	// Overrules means that a setting takes precedence over a variable for the same thing.
	Overrules bool `json:"overrules,omitempty"`
}

// Selector is one way for the user to name a device. Of several that are set, the first counts.
type Selector struct {
	// Parts narrow the devices down, in order.
	Parts []SelectorPart `json:"parts"`
	// Set says when a launch sets it. Empty means SetAlways.
	Set       SetWhen `json:"set,omitempty"`
	MatchCase bool    `json:"match_case,omitempty"`
	// Types gives the words for each device type, where they are not GPU, CPU and ACCELERATOR. A launch writes the first.
	Types map[DeviceType][]string `json:"types,omitempty"`
	// Automatic are the values that name no device and leave the choice to the software.
	Automatic []string `json:"automatic,omitempty"`
	// Also holds variables that a launch sets together with the selector. Enforce holds more, which it sets only if
	// the user chose the device.
	Also    map[string]string `json:"also,omitempty"`
	Enforce map[string]string `json:"enforce,omitempty"`
	// LoneDevice gives, by software name, the versions that refuse a device index if the platform has only one device.
	LoneDevice map[string]Range `json:"lone_device,omitempty"`
	// NumbersOnly gives, by software name, the versions that read any value other than a number as 0.
	NumbersOnly map[string]Range `json:"numbers_only,omitempty"`
}

// SetWhen says when a launch sets a selector.
type SetWhen string

// SetChosen is for a selector that also switches OpenCL on, and so is set only once the user has chosen a device.
const (
	SetAlways SetWhen = "always"
	SetChosen SetWhen = "chosen"
	SetNever  SetWhen = "never"
)

// SelectorPart is a variable, a key of the settings file, or both.
type SelectorPart struct {
	Variable string `json:"variable,omitempty"`
	Key      string `json:"key,omitempty"`
	// Fields are what its value holds, with colons between them.
	Fields []SelectorField `json:"fields"`
	// Default is the value to assume when this part is unset and another part is set.
	Default string `json:"default,omitempty"`
}

// SelectorField is what one colon-separated field of a selector's value identifies.
type SelectorField string

// A platform or a device is given by its index or by a substring of its name. A device's index counts only the devices
// that match the earlier fields.
const (
	FieldPlatform     SelectorField = "platform"
	FieldDevice       SelectorField = "device"
	FieldPlatformName SelectorField = "platform_name"
	FieldDeviceName   SelectorField = "device_name"
	FieldVendor       SelectorField = "vendor"
	FieldType         SelectorField = "type"
	FieldPlaidMLID    SelectorField = "plaidml_id"
)

// OffSwitch is a variable or a setting that turns off the software's use of OpenCL, or of some devices.
type OffSwitch struct {
	Variable string `json:"variable,omitempty"`
	// Key may hold {platform} and {device}: their names in lower-case letters and digits.
	Key string `json:"key,omitempty"`
	// Matches is a regular expression for the whole value, in any letter case.
	Matches string `json:"matches"`
	// Type limits the switch to one type of device.
	Type DeviceType `json:"type,omitempty"`
	// Value is what a launch sets the variable to when OpenCL is switched off.
	Value string `json:"value,omitempty"`
}

// Proof is a small computation of the software's own, and what it must print.
type Proof struct {
	// Python is code for the software's interpreter. Command is a program beside the software's own, and its arguments.
	Python  string            `json:"python,omitempty"`
	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Expect holds regular expressions that must all match the output. A group named "device" gives the device's name.
	Expect []string `json:"expect"`
	// Platform, if set, is a substring of the name of the only platform on which the proof is meaningful.
	Platform string `json:"platform,omitempty"`
	// Silent means that it prints the same without OpenCL, so that it counts only where its calls can be watched.
	Silent bool `json:"silent,omitempty"`
}

// IsProfile reports whether the manifest describes software that something else installs.
func (m *Manifest) IsProfile() bool { return m.Software != nil && len(m.Artifacts) == 0 }
