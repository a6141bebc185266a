package clinfo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

func describeDevice(r record) platforms.Device {
	d := platforms.Device{
		Name:        cmp.Or(r.text(deviceName), unnamedDevice),
		Vendor:      r.text(deviceVendor),
		VendorID:    uint32(r.number(deviceVendorID)),
		DeviceID:    uint32(r.number(deviceID)),
		Memory:      manifest.Size(r.number(globalMemory)),
		Allocation:  manifest.Size(r.number(maxAllocation)),
		LocalMemory: manifest.Size(r.number(localMemory)),
		WorkGroup:   int64(r.number(maxWorkGroup)),
		PCI:         pciAddress(r),
		Extensions:  r.list(extensions),
		Integrated:  r.flag(unifiedMemory),
		Images:      r.flag(imageSupport),
		Available:   r.flag(deviceAvailable),
		Compiler:    r.flag(compilerAvailable),
		Embedded:    r.text(deviceProfile) == "EMBEDDED_PROFILE",
	}
	d.Version, _ = manifest.ParseAPIVersion(r.text(deviceVersion))
	if !r[deviceVersion].cut {
		d.VersionText = r.text(deviceVersion)
	}
	if !r[driverVersion].cut {
		d.DriverVersion = r.text(driverVersion)
	}
	for _, t := range []manifest.DeviceType{manifest.GPU, manifest.Accelerator, manifest.CPU} {
		if strings.Contains(strings.ToLower(r.text(deviceType)), string(t)) {
			d.Types = append(d.Types, t)
		}
	}
	// AMD's driver prints placeholders for a board that it cannot name.
	if board := r.text(deviceBoard); !strings.HasPrefix(board, "Unknown") && !strings.HasPrefix(board, "Device ") {
		d.Board = board
	}
	// The column layout gives each feature a line, so output filtered by grep may hold only some of them.
	if r.has(detail) || strings.HasPrefix(r[features].label, "CL_") {
		d.Features = r.list(features)
		slices.Sort(d.Features)
	}
	// A device with no compiler is not expected to build anything.
	if r.has(kernelTest) && (d.Compiler == nil || *d.Compiler) {
		failure, _ := kernelFailure(r[kernelTest].value)
		d.Selftest = cmp.Or(failure, platforms.Outcome{State: platforms.StateFailed, Call: "clBuildProgram"})
	}
	d.Double = hasDouble(r, d.Extensions)
	if d.Double != nil && *d.Double && !slices.Contains(d.Extensions, "cl_khr_fp64") {
		d.Extensions = nil // The list contradicts the line on doubles, so it was clipped.
	}
	return d
}

func hasDouble(r record, whole []string) *bool {
	switch support := r[doubleSupport].value; {
	case support == "(cl_khr_fp64)", slices.Contains(strings.Fields(r.text(extensions)), "cl_khr_fp64"):
		return new(true)
	case whole != nil, support == "(n/a)", r.text(doubleWidth) == "0":
		return new(false)
	}
	return nil
}

// list returns the names in a list, or nil unless the whole of it is there.
func (r record) list(p property) []string {
	f, found := r[p]
	if !found || f.cut || strings.HasPrefix(f.value, "<") {
		return nil
	}
	names, seen := []string{}, map[string]bool{}
	for word := range strings.FieldsSeq(f.value) {
		if name, _, _ := strings.Cut(word, ":"); strings.Contains(name, "_") && !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

func (r record) flag(p property) *bool {
	switch r.text(p) {
	case "Yes", "CL_TRUE", "true", "1":
		return new(true)
	case "No", "CL_FALSE", "false", "0":
		return new(false)
	}
	return nil
}

// number reads 4318, 0x10de or AMD's 10deh. It returns 0 for anything else.
func (r record) number(p property) uint64 {
	word, _, more := strings.Cut(r.text(p), " ")
	if r[p].cut && !more {
		return 0
	}
	if digits, hex := strings.CutSuffix(word, "h"); hex {
		word = "0x" + digits
	}
	n, err := strconv.ParseUint(word, 0, 63)
	if err != nil {
		return 0
	}
	return n
}

// address is a place on the PCI bus.
type address struct{ domain, bus, device, function int64 }

// String masks the numbers, as clinfo prints AMD's bytes signed: bus c1 comes out as ffffffc1 or -63.
func (a address) String() string {
	return fmt.Sprintf("%04x:%02x:%02x.%d", a.domain, a.bus&0xff, a.device&0x1f, a.function&7)
}

func pciAddress(r record) string {
	for _, p := range []property{pciKhronos, pciAMD} {
		if a, ok := parseAddress(r.text(p)); ok {
			return a.String()
		}
	}
	a, ok := parseAddress(r.text(pciNvidia))
	if r.text(nvidiaBus) != "" && r.text(nvidiaSlot) != "" {
		slot := int64(r.number(nvidiaSlot))
		a, ok = address{int64(r.number(nvidiaDomain)), int64(r.number(nvidiaBus)), slot >> 3, slot & 7}, true
	}
	if !ok {
		return ""
	}
	// clinfo splits NVIDIA's slot into device and function, but a GPU is function 0:
	// where that fails, the driver gave the plain device number.
	if a.function != 0 {
		a.device, a.function = a.device<<3|a.function, 0
	}
	return a.String()
}

// parseAddress reads "PCI-E, 0000:01:00.0", "PCI-E, 01:00.0" and "PCI[ B#1, D#0, F#0 ]".
func parseAddress(text string) (address, bool) {
	var a, short address
	if _, err := fmt.Sscanf(text, "PCI-E, %x:%x:%x.%d", &a.domain, &a.bus, &a.device, &a.function); err == nil {
		return a, a.domain >= 0
	}
	if _, err := fmt.Sscanf(text, "PCI-E, %x:%x.%d", &short.bus, &short.device, &short.function); err == nil {
		return short, true
	}
	_, err := fmt.Sscanf(text, "PCI[ B#%d, D#%d, F#%d ]", &short.bus, &short.device, &short.function)
	return short, err == nil
}
