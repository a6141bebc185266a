package rules

import (
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// unexplained adds machine-wide problems where no card or device explains a failure, so that it always has a cause.
func unexplained(v *facts.View, found []*problem.Problem) (more []*problem.Problem) {
	if v.Fits {
		return nil
	}
	// A driver that is there and at fault is a better answer than "no driver", and a stale entry is not.
	explained := slices.ContainsFunc(found, func(p *problem.Problem) bool {
		return p.Blocks(v) && p.Rank() != problem.RankCleanup && p.Rank() != problem.RankLoader && p.Code() != manifest.CodeHardwareIncapable
	})
	switch {
	case explained:
	case len(v.GPUs) == 0:
		more = append(more, noDriver(v).WithImpact(problem.Suspect))
	case !v.Accepts(manifest.GPU):
		more = append(more, &problem.Problem{Kind: problem.NoDriverForNeeds, Want: v.Needs.String(), Impact: problem.Suspect})
	}
	switch {
	case v.Undecided || len(v.GPUs) > 0 || v.HasGPU() || !v.Accepts(manifest.GPU):
	case v.CardsKnown() && !v.Accepts(manifest.CPU) && explained:
		more = append(more, &problem.Problem{Kind: problem.NoGPU})
	case !v.Hardware.Scanned && len(v.Hardware.Unreadable) > 0:
		more = append(more, &problem.Problem{Kind: problem.CardsUnknown})
	}
	return more
}

// noDriver is the problem of a machine with no device that fits and no card to advise on.
func noDriver(v *facts.View) *problem.Problem {
	p, idle := &problem.Problem{Kind: problem.NoDriver}, idleDrivers(v)
	noGPU := v.CardsKnown() && v.OS != "darwin" && !v.HasGPU() && len(idle) == 0 && v.FolderVariable() == ""
	switch name := v.FolderVariable(); {
	case v.OS == "darwin" && !v.Loader.Own:
		p.Kind = problem.NoDeviceOnMacOS
	case v.Pasted() && len(v.Devices) > 0:
		p.Kind = problem.PasteShowsNoMore
	case v.HasDevice(func(d *platforms.Device) bool { return d.Visible && !d.Simulator() }):
		if p.Kind = problem.NoOtherDevice; noGPU {
			p.Kind = problem.NoOtherNorGPU
		}
	case len(idle) > 0:
		p.Kind = problem.OnlyIdleDrivers
	case name != "":
		p.Kind, p.Name, p.Have = problem.NoDriverInFolder, name, v.Env[name]
	case v.Pasted():
		p.Kind = problem.PasteShowsNone
	case noGPU:
		p.Kind = problem.NoDriverNorGPU
	}
	p.Cite("installed, with no device", strings.Join(idle, ", ")).Cite("the loader reads", strings.Join(v.Loader.Vendors, ", "))
	for _, unread := range v.Hardware.Unreadable {
		p.Cite("could not read", unread)
	}
	switch {
	case !v.CPUDriverMightMeet():
	case v.InSystemFolder(platforms.FamilyPoCL):
		p.Try(unsetFolder(v))
	case len(v.Installed(platforms.FamilyPoCL)) > 0:
		p.Try(remedy.GivePoCLCache)
	}
	if !v.CardsKnown() && v.Accepts(manifest.GPU) && v.OS != "darwin" {
		p.Try(remedy.FindGPU{}, remedy.OtherComputer{})
	}
	return p
}

// idleDrivers names the drivers that load and show no device.
func idleDrivers(v *facts.View) (names []string) {
	for i := range v.Drivers {
		driver := &v.Drivers[i]
		shows := v.HasDevice(func(d *platforms.Device) bool { return d.Visible && d.Driver == driver.Library })
		if !shows && !driver.Outcome.Broken() && families.Of(driver.Family).Serves != families.Simulator {
			names = append(names, v.DriverName(driver))
		}
	}
	for _, platform := range v.Platforms {
		if platform.Driver == "" && platform.Devices == 0 {
			names = append(names, platform.Name)
		}
	}
	return names
}
