package rules

import (
	"math"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

func nvidiaUnderWSL(v *facts.View, u *facts.Unit, best *drivertable.Line) *problem.Problem {
	if !v.System.WSL2 || best.Family != platforms.FamilyNvidia {
		return nil
	}
	return ofCard(problem.NvidiaUnderWSL, u).Try(remedy.Install{Unit: u, Line: best})
}

// conflictingCard finds an NVIDIA card that cannot have its driver because of another: they share no release, or the other
// works through a newer one. Of two that share none, the one in use wins, or else the newer.
func conflictingCard(v *facts.View, u *facts.Unit, best *drivertable.Line) *problem.Problem {
	if best.Family != platforms.FamilyNvidia || v.NvidiaModuleServes(u) {
		return nil
	}
	inUse := v.SharingDriver(u, best)
	for _, other := range v.GPUs {
		if other == u || other.Card.VendorID != u.Card.VendorID || other.Generation == nil || other.ReservedForVM() {
			continue
		}
		line := other.LineOf(best.Family, v.OS)
		shared := best.Serves(other.Generation) || line != nil && line.Serves(u.Generation)
		newer := line != nil && slices.Compare(manifest.VersionNumbers(line.Latest), manifest.VersionNumbers(best.Latest)) > 0
		downgrade := newer && other.Card.KernelDriver == "nvidia" &&
			slices.Compare(manifest.VersionNumbers(v.Hardware.NvidiaModule), append(manifest.VersionNumbers(best.Latest), math.MaxInt)) > 0
		p := &problem.Problem{Kind: problem.BlockedByOtherCard, Unit: u, Other: other, Want: moduleNeeds(u), Have: moduleNeeds(other)}
		switch {
		case shared && downgrade:
			p.Have = "its present " + v.Hardware.NvidiaModule + " to stay as it is"
			return p
		case shared:
		case newer:
			return p
		case slices.Contains(inUse, other):
			return p.Try(remedy.RemoveOldCard)
		}
	}
	return nil
}

func moduleNeeds(u *facts.Unit) string {
	words := u.Generation.ReleaseWords(platforms.FamilyNvidia)
	if u.Generation.Module != "" {
		words += " with the " + u.Generation.Module + " kernel module"
	}
	return words
}

func unbound(u *facts.Unit) bool { return u.Card.KernelDriver == "" && !u.Card.KernelDriverUnknown }

func noKernelDriver(v *facts.View, c cardDriver) *problem.Problem {
	if !v.HasLinuxKernel() || c.line.Family == platforms.FamilyNvidia || !unbound(c.unit) || v.Node(v.RenderNode(c.unit)) != nil {
		return nil
	}
	return ofCard(problem.NoKernelDriver, c.unit).Try(remedy.CheckKernelDriver).Cite("library", c.driver.Library)
}

func wrongNvidiaModule(v *facts.View, c cardDriver) *problem.Problem {
	if !v.HasLinuxKernel() || c.line.Family != platforms.FamilyNvidia {
		return nil
	}
	u, module, release := c.unit, v.Hardware.NvidiaModule, v.ReleaseOf(c.driver)
	var p *problem.Problem
	switch built := v.Hardware.NvidiaModuleBuilt; {
	case module == "" && facts.IsFalse(built):
		p = (&problem.Problem{Kind: problem.ModuleNotBuilt, Unit: u, Have: v.System.Kernel}).Try(remedy.InstallModule{Unit: u, Line: c.line})
	case module == "" && built != nil && v.Hardware.SecureBoot:
		p = ofCard(problem.ModuleUnsigned, u).Try(remedy.EnrolKey)
	case u.Card.KernelDriver == "nouveau" && built != nil && *built:
		p = ofCard(problem.OnNouveau, u).Try(remedy.BlacklistNouveau)
	case u.Card.KernelDriver == "nouveau":
		p = ofCard(problem.OnNouveau, u).Try(remedy.InstallModule{Unit: u, Line: c.line})
	case module != "" && release != "" && !sameRelease(release, module):
		p = &problem.Problem{Kind: problem.ModuleVersion, Unit: u, Have: module, Want: release}
		if v.InContainer() {
			return p.Try(remedy.UseHostLibraries)
		}
		p.Try(remedy.RestartForModule)
	case v.WrongModuleKind(u):
		p = (&problem.Problem{Kind: problem.ModuleKind, Unit: u, Want: u.Generation.Module}).Try(remedy.InstallModule{Unit: u, Line: c.line})
	case unbound(u) && module == "":
		p = ofCard(problem.ModuleUnloaded, u).Try(remedy.LoadNvidia)
	case v.Node("/dev/nvidiactl") != nil && v.Node("/dev/nvidia-uvm") == nil:
		p = ofCard(problem.NoUVM, u).Try(remedy.LoadUVM)
	default:
		return nil
	}
	return p.Cite("kernel module", module).Cite("library", c.driver.Library)
}

// sameRelease compares versions as far as both go, since a file's name may leave off the last number.
func sameRelease(a, b string) bool {
	first, second := manifest.VersionNumbers(a), manifest.VersionNumbers(b)
	shared := min(len(first), len(second))
	return slices.Equal(first[:shared], second[:shared])
}
