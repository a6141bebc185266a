package clinfo

import (
	"strings"
	"sync"
)

// property is a fact that clinfo prints, independent of its label in each layout.
type property int

const (
	ignored property = iota
	platformCount
	deviceCount
	noDevices
	nullSection
	offlineSection

	loaderName
	loaderVendor
	loaderVersion
	loaderDeclared
	loaderDetected

	platformName
	platformVendor
	platformVersion

	deviceName
	deviceBoard
	deviceVendor
	deviceVendorID
	deviceID
	deviceVersion
	driverVersion
	deviceType
	deviceProfile
	deviceAvailable
	compilerAvailable
	imageSupport
	unifiedMemory
	globalMemory
	maxAllocation
	localMemory
	maxWorkGroup
	pciKhronos
	pciAMD
	pciNvidia
	nvidiaBus
	nvidiaSlot
	nvidiaDomain
	doubleSupport
	doubleWidth
	extensions
	features
	// kernelTest is a sign that clinfo's own kernel failed.
	kernelTest
	// detail is a line that users do not grep for, so its presence shows that a device's block is unfiltered.
	detail
)

func (p property) ofLoader() bool   { return p >= loaderName && p < platformName }
func (p property) ofPlatform() bool { return p >= platformName && p < deviceName }
func (p property) ofDevice() bool   { return p >= deviceName }

// labels maps each layout's names to properties. AMD's end in a colon, and --raw shares the names in capitals with --json.
var labels = sync.OnceValue(func() map[string]property {
	table := map[string]property{}
	for p, names := range map[property][]string{
		ignored:        {"Device Extensions with Version", "Max work group size (AMD)", "Local memory size per CU (AMD)"}, // They begin as other labels do.
		platformCount:  {"Number of platforms", "Number of platforms:", "#PLATFORMS"},
		deviceCount:    {"Number of devices", "Number of devices:", "#DEVICES"},
		noDevices:      {"ERROR: clGetDeviceIDs(-1)"},
		nullSection:    {"NULL platform behavior", "clGetPlatformInfo(NULL,", "clCreateContextFromType(NULL,"},
		offlineSection: {"Number of offline devices", "#OFFDEVICES"},

		loaderName:     {"ICD loader Name", "CL_ICDL_NAME"},
		loaderVendor:   {"ICD loader Vendor", "CL_ICDL_VENDOR"},
		loaderVersion:  {"ICD loader Version", "CL_ICDL_VERSION"},
		loaderDeclared: {"ICD loader Profile", "CL_ICDL_OCL_VERSION"},
		loaderDetected: {"but it seems to support up to", "NOTE: your OpenCL library only supports", "_detected_version"},

		platformName:    {"Platform Name", "Platform Name:", "CL_PLATFORM_NAME"},
		platformVendor:  {"Platform Vendor", "Platform Vendor:", "CL_PLATFORM_VENDOR"},
		platformVersion: {"Platform Version", "Platform Version:", "CL_PLATFORM_VERSION"},

		deviceName:        {"Device Name", "Name:", "CL_DEVICE_NAME"},
		deviceBoard:       {"Device Board Name (AMD)", "Board name:", "CL_DEVICE_BOARD_NAME_AMD"},
		deviceVendor:      {"Device Vendor", "Vendor:", "CL_DEVICE_VENDOR"},
		deviceVendorID:    {"Device Vendor ID", "Vendor ID:", "Device ID:", "CL_DEVICE_VENDOR_ID"}, // AMD's old misnomer
		deviceID:          {"Device PCI-e ID (AMD)", "Device ID (Intel)", "CL_DEVICE_PCIE_ID_AMD", "CL_DEVICE_ID_INTEL"},
		deviceVersion:     {"Device Version", "Version:", "CL_DEVICE_VERSION"},
		driverVersion:     {"Driver Version", "Driver version:", "CL_DRIVER_VERSION"},
		deviceType:        {"Device Type", "Device Type:", "CL_DEVICE_TYPE"},
		deviceProfile:     {"Device Profile", "Profile:", "CL_DEVICE_PROFILE"},
		deviceAvailable:   {"Device Available", "Available:", "CL_DEVICE_AVAILABLE"},
		compilerAvailable: {"Compiler Available", "Compiler available:", "CL_DEVICE_COMPILER_AVAILABLE"},
		imageSupport:      {"Image support", "Image support:", "CL_DEVICE_IMAGE_SUPPORT"},
		unifiedMemory:     {"Unified memory for Host and Device", "Unified memory for Host and Device:", "CL_DEVICE_HOST_UNIFIED_MEMORY"},
		globalMemory:      {"Global memory size", "Global memory size:", "CL_DEVICE_GLOBAL_MEM_SIZE"},
		maxAllocation:     {"Max memory allocation", "Max memory allocation:", "CL_DEVICE_MAX_MEM_ALLOC_SIZE"},
		localMemory:       {"Local memory size", "Local memory size:", "CL_DEVICE_LOCAL_MEM_SIZE"},
		maxWorkGroup:      {"Max work group size", "Max work group size:", "CL_DEVICE_MAX_WORK_GROUP_SIZE"},
		pciKhronos:        {"Device PCI bus info (KHR)", "CL_DEVICE_PCI_BUS_INFO_KHR"},
		pciAMD:            {"Device Topology (AMD)", "Device Topology:", "CL_DEVICE_TOPOLOGY_AMD"},
		pciNvidia:         {"Device Topology (NV)"},
		nvidiaBus:         {"CL_DEVICE_PCI_BUS_ID_NV"},
		nvidiaSlot:        {"CL_DEVICE_PCI_SLOT_ID_NV"},
		nvidiaDomain:      {"CL_DEVICE_PCI_DOMAIN_ID_NV"},
		doubleSupport:     {"Double-precision Floating-point support"},
		doubleWidth:       {"Preferred vector width double:", "CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE"},
		extensions:        {"Device Extensions", "Extensions:", "CL_DEVICE_EXTENSIONS"},
		features:          {"Device OpenCL C features", "CL_DEVICE_OPENCL_C_FEATURES"},
		detail:            {"Latest conformance test passed", "Max work item dimensions", "Address bits"},
	} {
		for _, name := range names {
			table[name] = p
		}
	}
	return table
})

const longestLabel = 7 // words

// field is one labelled line.
type field struct {
	property     property
	label, value string
	// column is the distance from the start of the label to the value.
	column int
	// cut is whether the text stops here, so that the value may be only a part.
	cut bool
}

func (f field) amdLayout() bool { return strings.HasSuffix(f.label, ":") }

// parseLine finds the longest label that a line begins with. It goes by words, as pasting loses the columns.
func parseLine(line string) (field, bool) {
	line = strings.TrimLeft(strings.TrimSpace(line), "`")
	if tag, rest, found := strings.Cut(line, "]"); found && strings.HasPrefix(tag, "[") && strings.Contains(tag, "/") {
		line = strings.TrimSpace(rest) // --raw's [NV/0]
	}
	words := strings.Fields(line)
	for n := min(len(words), longestLabel); n > 0; n-- {
		label := strings.Join(words[:n], " ")
		if p, known := labels()[label]; known {
			f := field{property: p, label: label, value: strings.TrimRight(strings.Join(words[n:], " "), "`")}
			if rest, aligned := strings.CutPrefix(line, label); aligned {
				f.column = len(line) - len(strings.TrimLeft(rest, " "))
			}
			return f, true
		}
	}
	return field{}, false
}
