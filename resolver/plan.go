// Package resolver chooses the versions, builds and devices of a set of plugins for one machine,
// or shows that there is no choice that works. It is pure: it opens no file and loads no driver.
//
// [Resolve] makes a [Plan], [Lock] pins versions for other machines, and [Assign] chooses devices
// for builds that are installed already.
package resolver

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// The values of Request.Choice that are not a device's id.
const (
	ChoiceAuto = "auto"
	ChoiceNone = "none"
)

// Request is a question for the resolver.
type Request struct {
	// Index holds the plugins that may be chosen. It may be nil.
	Index *manifest.Index
	Wants []manifest.Requirement
	// Given are manifests named by path or URL. They are wanted, and they shadow the index.
	// One with no name and no version asks about the machine itself.
	Given []*manifest.Manifest
	// Hosts are the host applications. A plugin's range for a host that is not here is not checked.
	Hosts []manifest.Host
	// Machine is the computer to resolve for. With nil, hardware is ignored and no builds are chosen.
	Machine *platforms.Machine
	// Prefer holds installed or locked versions, which are kept where they can be.
	Prefer map[string]*semver.Version
	// Choice is the user's choice of device: "" or ChoiceAuto, ChoiceNone, or a device's id.
	Choice string
	// Now asks what would work if the application started with no help from `clresolve run`.
	Now bool
	// WithRuntime lets a driver package join the plan when no local device fits.
	WithRuntime bool
	// Prereleases admits pre-releases that no range names.
	Prereleases bool
}

// Status says how well a plugin, or a whole plan, will work.
type Status string

// The statuses, best first.
const (
	Ready Status = "ready"
	// Degraded means that a plugin fell back to its build without OpenCL.
	Degraded Status = "degraded"
	// NeedsRun means that the device fits only in the environment that `clresolve run` sets up.
	NeedsRun Status = "needs-run"
	// Incomplete means that an installed wheel lacks a Python package that it requires. Only the installer says so.
	Incomplete Status = "incomplete"
	// Unknown means that the facts do not say.
	Unknown Status = "unknown"
	Failed  Status = "failed"
)

// Worse returns the worse of two statuses.
func (s Status) Worse(other Status) Status { return worse(s, other) }

func worse(a, b Status) Status {
	order := []Status{Ready, Degraded, NeedsRun, Incomplete, Unknown, Failed}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// Plan is a set of plugins that work together on a machine.
type Plan struct {
	// Status is the worst of the plugins'.
	Status Status
	// Plugins has each plugin after those it requires, cycles aside.
	Plugins  []Plugin
	Findings []manifest.Finding
	// Device is the id of the device that every plugin with OpenCL uses, or "" if there is no such device.
	Device string
	// Runtime names the driver package among Plugins whose device, not yet seen on the machine, the plan counts on.
	Runtime string
}

// Plugin is one member of a plan.
type Plugin struct {
	// Manifest is never nil. Its Version is nil for a name that no index has.
	Manifest *manifest.Manifest
	// Artifact is nil if the manifest only states needs, if there was no machine, or if no build fits.
	Artifact *manifest.Artifact
	// Needs is what the chosen build needs or, if none fits, the closest. It is nil for a build without OpenCL.
	Needs  *manifest.Needs
	Status Status
	// Device is the chosen device's id. It is "" without OpenCL, and for the device of Plan.Runtime.
	Device string
	// Candidates are the ids of all the devices that fit, best first.
	Candidates []string
	// Kernels says how far the kernels of the chosen build were tried on its device.
	Kernels KernelStatus
	// Wanted is whether it was asked for, and not just required.
	Wanted bool
	// Diagnosis says what on the machine keeps a plugin from being Ready. It is nil if nothing does.
	Diagnosis *diagnose.Report
	// Fallback says why better builds were passed over, as a clause to follow "because". It is "" if none was.
	Fallback string
	// Reason says why no build fits, as Refusal.Reason does. It is "" if one does.
	Reason string
}
