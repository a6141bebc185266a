package platforms

import (
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// NeedReach is implied by every opencl block: the application must be able to see the device.
const NeedReach manifest.Need = "reach"

// Meets compares the device with needs, which must not be nil. It does not judge the need on the loader.
func (d *Device) Meets(needs *manifest.Needs) manifest.Fit {
	fit := needs.Judge(&manifest.Offer{
		Types: d.Types, Version: d.Version, HasExtension: d.HasExtension, HasFeature: d.HasFeature, Switchable: d.Switchable,
		Memory: d.Memory, Allocation: d.Allocation, LocalMemory: d.LocalMemory, WorkGroup: d.WorkGroup,
		Platform: d.Platform, Vendor: d.Vendor, Name: strings.TrimSpace(d.Name + " " + d.Board),
		VersionText: d.VersionText, DriverVersion: d.DriverVersion, KernelFault: d.kernelFault,
	})
	if text := d.unreachableReason(needs); text != "" {
		fit.Unmet = append(fit.Unmet, manifest.Shortfall{Need: NeedReach, Text: text})
	}
	return fit
}

// unreachableReason says why not even a launch through clresolve can show the device, or returns "".
func (d *Device) unreachableReason(needs *manifest.Needs) string {
	switch {
	case d.Barrier == "":
	case d.Barrier == BarrierFault:
		return "works by itself, but cannot be reached while the loader crashes or hangs"
	case d.Barrier == BarrierElevated:
		return "works by itself, but cannot be shown to an application that runs as administrator"
	case !needs.Loader.Bundled || d.Driver == "": // A build's own loader can be given any ICD driver.
		return "works by itself, but cannot be shown to the application's loader"
	}
	return ""
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func equalFold(want string) func(string) bool {
	return func(text string) bool { return strings.EqualFold(text, want) }
}
