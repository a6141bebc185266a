package remedy

import (
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// MoreFacts gets a fuller description of the machine.
type MoreFacts struct{}

func (MoreFacts) advise(v *facts.View) *Advice {
	summary := "describe that machine afresh, on the machine itself"
	if v.Pasted() {
		summary = "get the whole output of clinfo, with no options, from that machine, or the output of this command there"
	}
	return own(manifest.FixInvestigate, summary, manifest.Own("probe", "--json"))
}

// FindGPU is for a machine that may have a GPU of which the facts say nothing.
type FindGPU struct{}

func (FindGPU) advise(v *facts.View) *Advice {
	switch {
	case len(v.GPUs) > 0 || v.HasGPU() || v.CardsKnown() || !v.Accepts(manifest.GPU) || v.OS == "darwin":
		return nil
	case v.Pasted():
		return own(manifest.FixInvestigate, "run clresolve on that computer, where it can see the hardware and name the driver", manifest.Own("check"))
	case v.System.WSL2:
		return documented(manifest.FixInstallDriver,
			"for an Intel GPU, install Intel's GPU compute runtime inside WSL2; for any other, run the application on Windows itself")
	case v.InContainer():
		runtime := drivertable.ContainerOf(v.System.Container)
		return documented(manifest.FixContainer, "if the host has a GPU, start the container with it ("+
			runtime.GPUOptions(platforms.FamilyNvidia)+" for NVIDIA, "+runtime.GPUOptions(platforms.FamilyAMD)+" for AMD, "+runtime.GPUOptions("")+" for others)")
	case v.System.Sandbox != "":
		return openSandbox(v)
	}
	return documented(manifest.FixInstallDriver, "if the computer has a GPU, install its maker's OpenCL driver")
}

// OtherComputer is what is left to say when nothing that could be installed is known to help.
type OtherComputer struct{}

func (OtherComputer) advise(v *facts.View) *Advice {
	return documented(manifest.FixOtherHardware, "use a computer that has "+v.Needs.String()+", or a build that needs less")
}
