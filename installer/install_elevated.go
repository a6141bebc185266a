package installer

import (
	"slices"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// An administrator on Windows installs for ordinary users, whose loader takes the drivers that it refuses here.

// discountElevation makes result.Machine what an ordinary user has.
func (in *installation) discountElevation() {
	m := in.result.Machine
	m.Devices, in.barred = slices.Clone(m.Devices), nil
	for i := range m.Devices {
		if d := &m.Devices[i]; d.Barrier == platforms.BarrierElevated {
			d.Barrier, in.barred = "", append(in.barred, d.ID)
		}
	}
}

// awaitsOrdinaryUser reports, with a warning, whether elevation is all that keeps the programs from a device.
func (in *installation) awaitsOrdinaryUser(programs []check.Program) bool {
	awaits := !slices.ContainsFunc(programs, func(p check.Program) bool {
		return !p.LooksReady() && !slices.ContainsFunc(p.Machine.Devices, func(d platforms.Device) bool {
			isBarred := d.Barrier == platforms.BarrierElevated
			d.Barrier = ""
			return isBarred && d.Meets(p.Needs().OpenCL).Unmet == nil
		}) || p.Proof != nil && !p.Proof.Passed()
	})
	in.warnOfElevation(awaits)
	return awaits
}

func (in *installation) warnOfElevation(applies bool) {
	if applies {
		in.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeDriverHidden, "",
			"The driver passed the test kernel, but the application's loader will not take it in an administrator's process."),
			"start the application without administrator rights, and check it from there", manifest.Own("check")))
	}
}
