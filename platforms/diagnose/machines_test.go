package diagnose_test

import (
	"os"

	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/testdata/rig"
)

// stored is the machine in a file under testdata/cases.
func stored(file string) part {
	data := must(os.ReadFile(rig.Testdata("cases", file)))
	return func(m *platforms.Machine) { *m = *must(machinefile.Parse(data)) }
}

func kernel(release string) part { return func(m *platforms.Machine) { m.System.Kernel = release } }

func inside(runtime string) part { return func(m *platforms.Machine) { m.System.Container = runtime } }

func buildFails(log string) part {
	return lastDevice(func(d *platforms.Device) {
		d.Selftest = platforms.Outcome{State: platforms.StateFailed, Call: "clBuildProgram", Detail: "error -11", Output: log}
	})
}

// wholeMachineScenarios are machines on which the advice for one card alone would be wrong.
func wholeMachineScenarios() []scenario {
	of := func(name, lead, fix, never string) scenario {
		return scenario{name, "", stored("machines/" + name + ".json"), lead, fix, never}
	}
	second, onNouveau := "0000:02:00.0", card(slot, 0x10de, 0x2503, "GeForce RTX 3060", "nouveau")
	return []scenario{
		of("gt710-beside-rtx4090", "warning driver-unsuitable", "", "470"),
		of("debian13-nvidia-nouveau", "error driver-missing", "linux-headers-amd64", ""),
		of("debian13-pascal-open-module", "error module-mismatch", "nvidia-kernel-dkms", "nvidia-open"),
		of("mint21-kepler", "error driver-missing", "nvidia-driver-470-server", "nvidia-driver-470 "),
		of("kepler-on-535", "error driver-unsuitable", "nvidia-driver-470-server", "nvidia-driver-470 "),
		of("manjaro-nvidia", "error driver-missing", "linux612-nvidia", "nvidia-open"),
		of("ubuntu24-arrow-lake", "error driver-missing", "newest release", "apt install intel"),
		of("ubuntu22-raptor-lake", "error driver-unsuitable", "release 24.39", "newest,NEOReadDebugKeys,intel-opencl-icd"),
		of("geforce-7025", "error hardware-incapable", "pocl", "nvidia"),
		of("amd-pci-domain-2", "", "", "apt"),
		of("apptainer-without-nv", "error driver-missing", "--nv", "docker"),
		of("amazon-linux-t4", "error driver-missing", "nvidia-release", "RPM Fusion"),
		of("windows-code-43", "error module-mismatch", "restart", ""),
		{"windows-code-12", "gpu", all(windows, func(m *platforms.Machine) { m.Hardware.Cards[0].Problem = 12 }), "error module-mismatch", "firmware", "nvidia.com"},
		{"windows-code-28", "gpu", all(windows, func(m *platforms.Machine) { m.Hardware.Cards[0].Problem = 28 }), "error driver-missing", "nvidia.com", "Roll Back Driver on"},
		{"paste-kernel-build-fails", "", stored("pastes/kernel-build-fails.txt"), "error selftest-failed", "rocm-device-libs", ""},
		{"paste-missing-library", "", stored("pastes/missing-library.txt"), "error driver-unloadable", "libnuma1", ""},

		{"kepler-on-linux-614", "gpu", all(stored("machines/mint21-kepler.json"), kernel("6.14.0-29-generic")), "error driver-missing", "long-term kernel", "470-server"},
		{"arch-stock-kernel", "gpu", all(arch, kernel("6.17.1-arch1-1"), onNouveau), "error driver-missing", "pacman -S nvidia-open opencl", "dkms"},
		{"pascal-beside-ampere", "gpu", all(arch, onNouveau, card(second, 0x10de, 0x1b80, "GeForce GTX 1080", "nouveau")), "error driver-missing", "580xx", "nvidia-open"},
		{"gen9-beside-battlemage", "", all(ubuntu24, uhd620, neo("Intel(R) UHD Graphics 620"), lastDriver(func(d *platforms.Driver) { d.Version = "23.43" }),
			card(slot, 0x8086, 0xe20b, "Arc B580", "xe")), "warning driver-unsuitable", "legacy1", ""},
		{"secure-boot", "gpu", all(debian12, onNouveau, func(m *platforms.Machine) { m.Hardware.SecureBoot = true }), "error driver-missing", "mokutil", ""},
		{"module-not-built", "gpu", all(debian12, kernel("6.1.0-37-amd64"), card(slot, 0x10de, 0x2503, "GeForce RTX 3060", ""), nvidia("535.2"), declines,
			func(m *platforms.Machine) { m.Hardware.NvidiaModuleBuilt = new(false) }), "error module-mismatch", "linux-headers", "modprobe"},
		{"silverblue", "gpu", all(fedora, rx6800, func(m *platforms.Machine) { m.System.Ostree = true }), "error driver-missing", "rpm-ostree install rocm-opencl", "dnf"},
		{"podman-without-gpu", "gpu", all(fedora, inside("podman"), rtx3060), "error driver-missing", "nvidia.com/gpu=all", "docker"},
		{"kubernetes-without-gpu", "gpu", all(ubuntu24, inside("kubernetes"), rtx3060), "error driver-missing", "resources.limits", "docker"},
		{"rocket-lake-ubuntu20", "gpu", all(distro("ubuntu", "20.04"), card(onboard, 0x8086, 0x4c8a, "UHD Graphics 750", "i915"), render,
			driver("intel.icd", libs+"intel-opencl/libigdrcl.so", "20.35.17767"), declines), "error driver-unsuitable", "21.40", "mesa-opencl-icd"},
		{"arrow-lake-release-unknown", "gpu", all(fedora, card(onboard, 0x8086, 0x7d51, "Arc 140T", "i915"), render, idleNEO), "error driver-unsuitable", "dnf upgrade intel-opencl", ""},
		{"clover-package-installed", "gpu 1.2", all(distro("ubuntu", "22.04"), hd7970, clover), "error driver-unsuitable", "another distribution", "mesa-opencl-icd"},
		{"old-pocl-cannot-meet", "3.0", distro("ubuntu", "22.04"), "error driver-missing", "--with-runtime", "pocl-opencl-icd"},
		{"nixos-no-loader", "", all(distro("nixos", "25.05"), noLoader, pocl, unseen), "", "", ""},
		{"powervr", "gpu", func(m *platforms.Machine) {
			m.Hardware.Cards = []platforms.Card{{Address: "fd00000.gpu", Compatible: "img,img-axe", KernelDriver: "pvrsrvkm"}}
		}, "error driver-missing", "libPVROCL.so", ""},

		{"cpu-newer-than-pocl", "", all(debian12, pocl, buildFails("error: unknown target CPU 'generic'")), "error selftest-failed", "newer LLVM", "linker"},
		{"unknown-build-log", "", all(debian12, pocl, buildFails("note: odd\nerror: no idea")), "error selftest-failed", "the log", "linker,reinstall"},
		{"rocm-lacks-tinfo", "", all(distro("ubuntu", "20.04"), rx6800, rocm, outcome(platforms.Outcome{State: platforms.StateUnloadable, Needs: "libtinfo.so.5"})),
			"error driver-unloadable", "apt install libtinfo5", "reinstall"},
		{"mesa-beside-rocm", "", all(ubuntu24, rx6800, rocm, gfx1030, idleMesa), "warning driver-conflict", "clresolve run --device amd-01:00.0", ""},
		{"layered-beside-native", "", all(windows, registered(nvopencl), windowsRTX, registered(`C:\Apps\OpenCLOn12.dll`),
			device(manifest.GPU, "OpenCLOn12", "NVIDIA GeForce RTX 3060", "", "3.0", false)), "warning driver-conflict", "OpenCLOn12", "clresolve run"},
		{"address-limit", "", all(debian12, loaderEnds(segfault), driver("pocl.icd", libs+"libpocl.so.2", ""), outcome(segfault),
			func(m *platforms.Machine) { m.System.AddressLimit = 1536 << 20 }), "error driver-crashed", "ulimit", "remove,reinstall"},
	}
}
