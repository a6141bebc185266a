package remedy

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
)

// Step is a remedy that is the same on every machine.
type Step struct {
	kind     manifest.FixKind
	say      string
	commands []manifest.Command
	// root puts sudo before the commands. host marks a change that only a container's host can make.
	root, host, unconfirmed bool
}

// The fixed steps, in the order of the chain from hardware to application.
var (
	Restart           = Step{kind: manifest.FixRestart, say: "restart the computer"}
	EnableCard        = Step{kind: manifest.FixKernelModule, say: "enable it there", root: true}
	SetUpFirmware     = Step{kind: manifest.FixKernelModule, say: "enable the card in the firmware settings, or update the firmware", root: true}
	Reconnect         = Step{kind: manifest.FixRestart, say: "switch the computer off, connect the card again, and start it"}
	ReturnCard        = Step{kind: manifest.FixKernelModule, say: "use it from that virtual machine, or give it back to its own kernel driver", root: true}
	AskMaker          = Step{kind: manifest.FixInvestigate, say: "ask the maker of this hardware for an OpenCL driver", unconfirmed: true}
	RestartAfterSleep = Step{
		kind: manifest.FixRestart, unconfirmed: true,
		say: "restart the computer, as NVIDIA's driver can lose the card in suspend; if that does not help, update the driver",
	}

	CheckKernelDriver = Step{
		kind: manifest.FixInvestigate, commands: manifest.Shell("dmesg"), root: true, host: true, unconfirmed: true,
		say: "check that the kernel was not started with nomodeset, that the card's firmware package is installed, and that the kernel is newer than the card",
	}
	LoadNvidia = Step{
		kind: manifest.FixKernelModule, commands: manifest.Shell("modprobe nvidia"), root: true, host: true,
		say: "load the module; if that fails, it was not built for this kernel or Secure Boot refuses it",
	}
	LoadUVM = Step{
		kind: manifest.FixKernelModule, say: "load it", commands: manifest.Shell("modprobe nvidia_uvm", "nvidia-modprobe -u -c 0"), root: true, host: true,
	}
	EnrolKey = Step{
		kind: manifest.FixKernelModule, root: true, host: true, unconfirmed: true,
		say: "enrol the key that signs the module (with mokutil --import) and restart, or switch Secure Boot off in the firmware settings",
	}
	BlacklistNouveau = Step{
		kind: manifest.FixKernelModule, root: true, host: true,
		say: "add modprobe.blacklist=nouveau to the kernel's options and restart; that replaces the display driver with NVIDIA's, so take the option out to go back",
	}
	RemoveOldCard    = Step{kind: manifest.FixOtherHardware, say: "take out the older card, or give up its display, and check again"}
	RestartForModule = Step{
		kind: manifest.FixRestart, commands: manifest.Shell("reboot"), root: true,
		say: "restart the computer, which loads the updated module; if they still differ, reinstall one version of the driver",
	}
	UseHostLibraries = Step{
		kind: manifest.FixContainer,
		say:  "take NVIDIA's libraries out of the image, so that the container toolkit lends the host's; if they are the host's, restart the host",
	}
	MoveToAmdgpu = Step{
		kind: manifest.FixKernelModule, root: true, unconfirmed: true,
		say: "move the card to the amdgpu kernel driver, which loses its analogue outputs, with the kernel options " +
			"radeon.si_support=0 amdgpu.si_support=1 radeon.cik_support=0 amdgpu.cik_support=1",
	}

	MatchWordSize     = Step{kind: manifest.FixInstallDriver, say: "replace the driver with the build that matches the application, 64-bit or 32-bit", root: true}
	FindDriverLibrary = Step{
		kind: manifest.FixRegisterDriver, say: "give that library's full path in its ICD file under /etc/OpenCL/vendors or, if it is gone, reinstall the driver",
	}
	RegisterBoth = Step{kind: manifest.FixInstallDriver, say: "reinstall the driver from its maker, which registers both its 32-bit and its 64-bit library"}

	CheckLoaderPath = Step{kind: manifest.FixInstallLoader, say: "check that this is the right path to the loader and, if it is, reinstall the application"}
	UseICDBuild     = Step{kind: manifest.FixOtherBuild, say: "use a build of the application that has an ICD loader, such as conda-forge's"}
	UseSystemOpenCL = Step{kind: manifest.FixInstallLoader, say: "use the system's OpenCL in place of the application's own loader"}
	DropElevation   = Step{kind: manifest.FixOther, say: "start the application without administrator's rights"}
	LeaveService    = Step{kind: manifest.FixOther, say: "reinstall it, and leave the choice to install it as a service unticked", root: true}
	ActivateConda   = Step{kind: manifest.FixSetVariables, say: "activate the environment before starting the application"}

	CheckThere = Step{
		kind: manifest.FixInvestigate, commands: []manifest.Command{manifest.Own("check")},
		say: "run clresolve on that computer, where it can try each driver alone",
	}
	LiftLimit  = Step{kind: manifest.FixInvestigate, say: "check again where `ulimit -v` is unlimited, such as on a compute node"}
	WaitLonger = Step{
		kind: manifest.FixInvestigate, commands: []manifest.Command{manifest.Own("check", "--timeout 2m")},
		say: "try again with more time, as PoCL builds its first kernel slowly on a busy computer",
	}
	GivePoCLCache = Step{
		kind: manifest.FixSetVariables, unconfirmed: true,
		say: "give PoCL, which is installed but shows no device, a folder that it can write in POCL_CACHE_DIR, or reinstall it",
	}
)

func (s Step) advise(v *facts.View) *Advice {
	if s.host && v.InContainer() {
		return onHost()
	}
	a := documented(s.kind, s.say)
	a.Commands = slices.Clone(s.commands)
	if s.root {
		a.sudo(v)
	}
	if s.unconfirmed {
		a.unconfirmed()
	}
	return a
}

func onHost() *Advice {
	return documented(manifest.FixKernelModule, "have the card's kernel driver put right on the host, as a container cannot change it").asRoot()
}
