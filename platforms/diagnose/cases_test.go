package diagnose_test

import (
	"fmt"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

type scenario struct {
	name, needs string
	machine     part
	// lead is the severity and code of the first finding that is not a note, or "" for none.
	lead string
	// fix is part of the first fix, and never lists, with commas, what no fix may hold.
	fix, never string
}

var (
	segfault  = platforms.Outcome{State: platforms.StateCrashed, Call: "clGetDeviceIDs", Detail: "SIGSEGV"}
	llvmClash = platforms.Outcome{State: platforms.StateCrashed, Detail: "SIGABRT", Output: "Option 'help' registered more than once!"}
	together  = part(func(m *platforms.Machine) {
		e := platforms.Experiment{Guess: platforms.GuessTogether, Outcome: platforms.Outcome{State: platforms.StateOK}, Helped: true}
		for _, driver := range m.HealthyDrivers() {
			e.Drivers = append(e.Drivers, driver.Library)
		}
		m.Experiments = append(m.Experiments, e)
	})
	systemSeen = experiment(platforms.Experiment{
		Guess: platforms.GuessSystemFolder, Drivers: []string{libs + "libpocl.so.2.10.0"}, Devices: []string{"pthread-Xeon"}, Helped: true,
		Env: map[string]string{"OCL_ICD_VENDORS": vendors},
	})
	nvopencl = `C:\Windows\System32\DriverStore\FileRepository\nv disp\nvopencl64.dll`
	windows  = all(on("windows"), card(`PCI\VEN_10DE`, 0x10de, 0x2503, "GeForce RTX 3060", "nvlddmkm"))
	appleGPU = all(on("darwin"), device(manifest.GPU, "Apple", "Apple M4 Pro", "", "1.2", false))
	fpga     = all(device(manifest.Accelerator, "Intel(R) FPGA SDK for OpenCL(TM)", "Arria 10", "", "1.0", false),
		lastDevice(func(d *platforms.Device) { d.Compiler = new(false) }))
	pasted = part(func(m *platforms.Machine) {
		m.Source, m.OS, m.Hardware, m.Loader = platforms.SourceClinfo, "", platforms.Hardware{}, platforms.Loader{}
	})
)

// fieldScenarios model public reports of OpenCL failing.
var fieldScenarios = []scenario{
	{"windows-no-loader", "", all(windows, noLoader), "error loader-missing", "NVIDIA", "apt"},
	{"container-no-icd", "", all(ubuntu24, docker, rtx3060, nvidiaModule("580.1"), library(libs+"libnvidia-opencl.so.580.1", "580.1"), cuda, unseen, together),
		"error driver-unregistered", "echo libnvidia-opencl.so.1 | sudo tee /etc/OpenCL/vendors/nvidia.icd", "apt install"},
	{"library-off-the-path", "", all(debian12, rx6800, rocm, gfx1030, unseen,
		lastEntry(func(e *platforms.Entry) { e.Name, e.FoundAt, e.Library = "libamdocl64.so", e.Library, "" }), together),
		"error icd-dangling", "echo /opt/rocm/lib/libamdocl64.so", "apt install"},
	{"wsl2-nvidia", "", all(ubuntu24, card(slot, 0x1414, 0x008e, "", "dxgkrnl"), func(m *platforms.Machine) {
		m.System.WSL2, m.Hardware.WSLLibraries = true, []string{"libcuda.so.1"}
	}), "error driver-missing", "PoCL", "nvidia-driver,libnvidia,NVIDIA's driver"},
	{"conda-hides-system", "", all(ubuntu24, conda, rx6800, rocm, unread, gfx1030, unseen, systemSeen, together),
		"error driver-hidden", "clresolve fix --app '/home/me/my envs/napari' --yes", "apt install,rocm-opencl"},
	{"old-libstdcxx", "", all(ubuntu24, rx6800, rocm, gfx1030, unseen, needsEnv("LD_PRELOAD", libs+"libstdc++.so.6"),
		outcome(platforms.Outcome{State: platforms.StateUnloadable, Detail: "/opt/core/libstdc++.so.6: version `GLIBCXX_3.4.29' not found"}),
		func(m *platforms.Machine) {
			m.App = &platforms.App{Kind: platforms.AppBundle, Dir: "/opt/core", Libraries: []string{"/opt/core/libstdc++.so.6"}}
		}), "error driver-unloadable", "LD_PRELOAD", "apt install"},
	{"render-group", "", all(ubuntu24, rx6800, rocm, nodes(false, "/dev/kfd", "/dev/dri/renderD128")),
		"error device-permission", "usermod -a -G render", "rocm-opencl"},
	{"rusticl-off", "", all(arch, rx6800, render, env("RUSTICL_ENABLE", "1"), driver("rusticl.icd", libs+"libRusticlOpenCL.so.1", ""),
		needsEnv("RUSTICL_ENABLE", "radeonsi"), device(manifest.GPU, "rusticl", "AMD Radeon RX 6800", slot, "3.0", false), unseen),
		"error driver-disabled", "RUSTICL_ENABLE=radeonsi", "pacman"},
	{"gen9-dropped-nixos", "", all(distro("nixos", "25.05"), uhd620, driver("intel-neo.icd", "/nix/store/neo/libigdrcl.so", "25.18.1"), declines),
		"error driver-unsuitable", "intel-compute-runtime-legacy1", "upgrade,update"},
	{"macos-hd4000-doubles", "double", all(on("darwin"), device(manifest.GPU, "Apple", "HD Graphics 4000", "", "1.2", false)),
		"error hardware-incapable", "brew install pocl", "Intel"},
	{"two-llvms", "", all(arch, loaderEnds(llvmClash), pocl, unseen,
		lastDriver(func(d *platforms.Driver) { d.Conflicts = []string{libs + "libMesaOpenCL.so.1"} }),
		driver("mesa.icd", libs+"libMesaOpenCL.so.1", ""),
		lastDriver(func(d *platforms.Driver) { d.Conflicts = []string{libs + "libpocl.so.2.10.0"} }),
		experiment(platforms.Experiment{Guess: platforms.GuessTogether, Drivers: []string{libs + "libpocl.so.2.10.0"}, Outcome: llvmClash}), together),
		"error driver-conflict", "clresolve run", "pacman,pocl.icd.disabled"},
	{"leftover-icds", "", all(fedora, rx6800, driver("amdocl64_50700_1.icd", "/opt/rocm/lib/libamdocl64.so", ""), gfx1030, func(m *platforms.Machine) {
		for release := range 3 {
			e := m.Entries[0]
			e.Source = fmt.Sprintf("%s/amdocl64_60%d00_1.icd", vendors, release)
			m.Entries = append(m.Entries, e)
		}
	}), "warning icd-duplicate", "keep amdocl64_60200_1.icd", "dnf"},
	{"windows-unregistered", "", all(windows, library(nvopencl, ""), cuda, unseen, lastDevice(func(d *platforms.Device) { d.VendorID = 0x10de })),
		"error driver-unregistered", `/v "` + nvopencl + `"`, "nvidia.com"},
	{"opencl3-without-2", "gpu 2.0", all(ubuntu24, uhd620, neo("Intel(R) UHD Graphics 620")), "error need-unmet", "build that needs less", "apt"},
	{"loader-lacks-function", "loader=3.0", all(debian12, pocl, func(m *platforms.Machine) { m.Loader.API.Major = 2 }),
		"error loader-too-old", "ocl-icd-libopencl1", "pocl"},
	{"two-loaders-h100", "gpu", all(ubuntu24, docker, card(slot, 0x10de, 0x2330, "NVIDIA H100", "nvidia"), nvidiaModule("580.178.04"), pocl,
		nvidia("580.178.04"), cuda, unseen, lastEntry(func(e *platforms.Entry) {
			e.Route, e.Source, e.Name, e.Read = platforms.RouteVariable, "OCL_ICD_FILENAMES", "libnvidia-opencl.so.1", false
		})), "error driver-hidden", "nvidia.icd", "apt install"},
}

var cardScenarios = []scenario{
	{"hd7970-arch", "gpu 1.2 double", all(arch, card(onboard, 0x8086, 0x4680, "Intel UHD Graphics 770", "i915"), hd7970, clover, neo("Intel(R) UHD Graphics 770")),
		"error driver-unsuitable", "sudo pacman -S opencl-mesa\n      export RUSTICL_ENABLE=radeonsi\n      export RUSTICL_FEATURES=fp64", "ROCm,pocl"},
	{"hd7970-debian12", "gpu 1.2 double", all(debian12, hd7970, clover, driver("rusticl.icd", libs+"libRusticlOpenCL.so.1", "")),
		"error driver-unsuitable", "backports", "ROCm,apt install mesa"},
	{"hd7970-hangs", "", all(arch, hd7970, clover, lastDevice(func(d *platforms.Device) {
		d.Selftest = platforms.Outcome{State: platforms.StateHung, Call: "clFinish", Detail: "no answer in 10s"}
	})), "error driver-hung", "opencl-mesa", "ROCm"},
	{"hd7970-clover-works", "", all(fedora, hd7970, clover), "warning driver-known-bad", "mesa-libOpenCL", "ROCm"},
	{"hd7970-denied", "no-clover", all(fedora, hd7970, clover), "error driver-unsuitable", "mesa-libOpenCL", "ROCm"},
	{"hd7970-rocm", "gpu", all(ubuntu24, hd7970, rocm), "error driver-unsuitable", "mesa-opencl-icd", "ROCm"},
	{"kepler-ubuntu", "gpu", all(ubuntu24, card(slot, 0x10de, 0x1180, "", "")), "error driver-missing", "nvidia-driver-470", "580,pocl"},
	{"kepler-new-driver", "gpu", all(debian12, card(slot, 0x10de, 0x1180, "GeForce GTX 680", ""), nvidia("535.2")), "error driver-unsuitable", "tesla-470", "modprobe"},
	{"pascal-arch", "gpu", all(arch, card(slot, 0x10de, 0x1b80, "GeForce GTX 1080", ""), nvidia("590.48")), "error driver-unsuitable", "nvidia-580xx-dkms", "nvidia-open"},
	{"pascal-mint", "", all(distro("linuxmint", "22", "ubuntu", "debian"), card(slot, 0x10de, 0x1b80, "GeForce GTX 1080", "nvidia"), nvidiaModule("535.2"), pocl),
		"warning driver-missing", "apt install libnvidia-compute-535", "nvidia-driver-,pocl"},
	{"blackwell-debian13", "gpu", all(distro("debian", "13"), card(slot, 0x10de, 0x2b85, "GeForce RTX 5090", "")), "error driver-missing", "nvidia-open", "non-free"},
	{"blackwell-closed-module", "gpu", all(ubuntu24, card(slot, 0x10de, 0x2b85, "GeForce RTX 5090", "nvidia"), nvidiaModule("575.1"), nvidia("575.1")),
		"error module-mismatch", "nvidia-driver-575-open", "libnvidia-compute"},
	{"fermi-too-old", "1.2", all(fedora, card(slot, 0x10de, 0x1080, "GeForce GTX 580", "nouveau")), "error hardware-incapable", "pocl", "nvidia"},
	{"nouveau", "gpu", all(fedora, card(slot, 0x10de, 0x2503, "GeForce RTX 3060", "nouveau"), render, idleMesa), "error driver-missing", "akmod-nvidia", "mesa"},
	{"nouveau-with-library", "gpu", all(arch, card(slot, 0x10de, 0x2503, "GeForce RTX 3060", "nouveau"), nvidia("590.48"), declines),
		"error module-mismatch", "nvidia-open", "opencl-nvidia,nvidia-modprobe"},
	{"nvidia-updated", "", all(ubuntu24, rtx3060, nvidiaModule("550.54.14"), nvidia("550.120"), declines), "error module-mismatch", "reboot", "libnvidia-compute"},
	{"nvidia-masked", "gpu", all(ubuntu24, rtx3060, nvidiaModule("580.1"), nvidia("580.1"), declines, env("CUDA_VISIBLE_DEVICES", "")),
		"error driver-disabled", "unset CUDA_VISIBLE_DEVICES", "apt"},
	{"container-without-gpu", "gpu", all(ubuntu24, docker, rtx3060), "error driver-missing", "--gpus all", "apt"},
	{"container-given-one-of-two", "gpu", all(ubuntu24, docker, rtx3060, card("0000:02:00.0", 0x10de, 0x2503, "GeForce RTX 3060", "nvidia"),
		nvidiaModule("580.1"), nvidia("580.1"), cuda), "", "", ""},
	{"container-without-node", "gpu", all(ubuntu24, docker, rx6800, rocm), "error device-permission", "--device /dev/kfd", "usermod,apt"},
	{"twins-without-address", "gpu", all(ubuntu24, rtx3060, card("0000:02:00.0", 0x10de, 0x2503, "GeForce RTX 3060", "nvidia"), nvidia("580.1"),
		device(manifest.GPU, "NVIDIA CUDA", "GeForce RTX 3060", "", "3.0", true), device(manifest.GPU, "NVIDIA CUDA", "GeForce RTX 3060", "", "3.0", true)), "", "", ""},
	{"conda-and-no-driver", "gpu", all(fedora, conda, rx6800, nodes(false, "/dev/kfd")), "error driver-missing", "ocl-icd-system", "pocl"},
	{"iris-xe-doubles", "double", all(ubuntu24, irisXe, neo("Intel(R) Iris(R) Xe Graphics")), "error hardware-incapable", "pocl-opencl-icd", "intel-opencl"},
	{"iris-xe-gpu-doubles", "gpu double", all(ubuntu24, irisXe), "error hardware-incapable", "use a computer", "apt"},
	{"gen9-debian12", "gpu", all(debian12, uhd620, idleMesa), "error driver-missing", "apt install intel-opencl-icd", "legacy"},
	{"gen9-debian12-silent", "gpu", all(debian12, uhd620, idleNEO), "error driver-unsuitable", "rusticl", "legacy,apt install intel"},
	{"gen9-ubuntu26", "gpu", all(distro("ubuntu", "26.04"), uhd620), "error driver-missing", "intel-opencl-icd-legacy", ""},
	{"gen9-fedora", "gpu", all(fedora, uhd620, idleNEO), "error driver-unsuitable", "legacy", "dnf"},
	{"lunar-lake-ubuntu24", "gpu", all(ubuntu24, card(onboard, 0x8086, 0x64a0, "Intel Arc 140V", "xe"), render), "error driver-missing", "newest release", "apt install intel"},
	{"rusticl-doubles-off", "double", all(arch, hd7970, driver("rusticl.icd", libs+"libRusticlOpenCL.so.1", ""), needsEnv("RUSTICL_FEATURES", "fp64"),
		device(manifest.GPU, "rusticl", "Radeon HD 7970", slot, "3.0", false), lastDevice(func(d *platforms.Device) { d.Switchable = []string{"cl_khr_fp64"} })),
		"error driver-disabled", "RUSTICL_FEATURES=fp64", "pacman"},
	{"ryzen-confirmed-id", "gpu", all(arch, card(slot, 0x1002, 0x1638, "Cezanne", "amdgpu"), render), "error driver-missing", "opencl-mesa", "unconfirmed"},
	{"ryzen-unconfirmed-id", "gpu", all(arch, card(slot, 0x1002, 0x15bf, "Phoenix", "amdgpu"), render), "error driver-missing", "[unconfirmed", ""},
	{"unconfirmed-lowest-release", "gpu", all(arch, card(slot, 0x8086, 0x56a5, "Intel Arc A380", "i915"), render,
		driver("intel.icd", libs+"intel-opencl/libigdrcl.so", "22.14"), declines), "error driver-unsuitable", "[unconfirmed", ""},
	{"server-vga", "", all(distro("rocky", "9.4", "rhel"), card(slot, 0x1a03, 0x2000, "ASPEED", "ast")), "error driver-missing", "pocl", "ASPEED"},
	{"unknown-card-and-distro", "gpu", all(distro("void", ""), card(slot, 0xabcd, 0x0001, "", "")), "error driver-missing", "maker", "sudo"},
	{"new-nvidia-unknown-distro", "gpu", all(distro("void", ""), card(slot, 0x10de, 0x7777, "", "")), "error driver-missing", "unconfirmed", "sudo"},
}

var softwareScenarios = []scenario{
	{"healthy", "double", all(debian12, idleMesa, idleNEO, pocl), "", "", ""},
	{"cpu-only-needs-gpu", "gpu", all(debian12, idleMesa, idleNEO, pocl), "error need-unmet", "use a computer", "apt"},
	{"idle-drivers-only", "", all(debian12, idleMesa, idleNEO), "error driver-missing", "pocl-opencl-icd", "mesa,intel"},
	{"simulator-only", "", all(debian12, driver("oclgrind.icd", libs+"liboclgrind-rt-icd.so", ""), device(manifest.CPU, "Oclgrind", "Oclgrind Simulator", "", "1.2", true)),
		"error driver-missing", "pocl-opencl-icd", ""},
	{"nothing-at-all", "", all(debian12, noLoader), "error loader-missing", "ocl-icd-libopencl1\n      sudo apt install pocl-opencl-icd", ""},
	{"bundled-loader", "bundled", all(debian12, noLoader, pocl, unseen), "", "", ""},
	{"own-folder-empty", "", all(debian12, env("OCL_ICD_VENDORS", "/tmp/empty"), systemSeen), "error driver-missing", "unset OCL_ICD_VENDORS", "apt"},
	{"own-folder-and-card", "", all(debian12, rtx3060, env("OCL_ICD_VENDORS", "/tmp/empty"), systemSeen), "error driver-missing", "nvidia-opencl-icd", "pocl"},
	{"crash-beside-pocl", "", all(debian12, loaderEnds(segfault), driver("bad.icd", "/opt/it's/libbad.so", ""), outcome(segfault), pocl, unseen, together),
		"error driver-crashed", "clresolve run", "apt"},
	{"loader-crashes-alone", "", all(debian12, loaderEnds(segfault), pocl, unseen), "error driver-crashed", "ocl-icd", "pocl"},
	{"missing-dependency", "", all(debian12, pocl, driver("bad.icd", "/opt/libbad.so", ""),
		outcome(platforms.Outcome{State: platforms.StateUnloadable, Needs: "libz.so.9", Detail: "libz.so.9: cannot open shared object file"})),
		"warning driver-unloadable", "libz.so.9", ""},
	{"crlf", "", all(debian12, pocl, unseen, lastEntry(func(e *platforms.Entry) { e.Defect = platforms.DefectCR }), together), "error icd-malformed", "sudo tee", "apt"},
	{"stale-entry", "", all(debian12, pocl, entry(platforms.Entry{Route: platforms.RouteFile, Source: vendors + "/old; rm.icd", Name: "libgone.so", Read: true})),
		"warning icd-dangling", "sudo mv -i '/etc/OpenCL/vendors/old; rm.icd'", ""},
	{"wrong-result", "", all(debian12, pocl, lastDevice(func(d *platforms.Device) {
		d.Selftest = platforms.Outcome{State: platforms.StateFailed, Detail: "got 0, want 42"}
	})), "error selftest-failed", "reinstall PoCL", "apt install,linker"},
	{"unwritable-home", "", all(debian12, pocl, unseen, needsEnv("POCL_CACHE_DIR", "/tmp/pocl")), "error driver-disabled", "POCL_CACHE_DIR", "apt"},
	{"own-loader-outdated", "loader=2.1", all(windows, registered(nvopencl), cuda, func(m *platforms.Machine) {
		m.Loader.Own, m.Loader.API, m.Loader.SystemAPI = true, manifest.APIVersion{Major: 1, Minor: 2}, manifest.APIVersion{Major: 3}
	}), "error loader-too-old", "its copy", "nvidia.com"},
	{"windows-basic-display", "gpu", all(on("windows"), card("PCI", 0x1002, 0x6798, "", "BasicDisplay"), func(m *platforms.Machine) { m.Hardware.Cards[0].BasicDisplay = true }),
		"error driver-missing", "legacy Adrenalin", "Mesa"},
	{"windows-reboot", "gpu", all(windows, func(m *platforms.Machine) { m.Hardware.Cards[0].AwaitsReboot = true }), "error module-mismatch", "restart", "install"},
	{"windows-disabled", "gpu", all(windows, registered(nvopencl), cuda, unseen, lastDevice(func(d *platforms.Device) { d.VendorID = 0x10de }),
		lastEntry(func(e *platforms.Entry) { e.Defect = platforms.DefectDisabled })), "error icd-malformed", "/d 0", "nvidia.com"},
	{"windows-stale", "", all(windows, entry(platforms.Entry{Route: platforms.RouteRegistry, Source: "HKLM", Name: nvopencl, Read: true})),
		"error driver-missing", "nvidia.com", "apt"},
	{"apple-silicon-doubles", "double", appleGPU, "error hardware-incapable", "brew install pocl", ""},
	{"macos-conda", "", all(appleGPU, unseen, conda), "error driver-hidden", "ocl_icd_wrapper_apple", "brew"},
	{"pasted-list", "1.2", all(device(manifest.GPU, "NVIDIA CUDA", "GeForce RTX 3070", "", "3.0", true), pasted,
		lastDevice(func(d *platforms.Device) { d.Version = manifest.APIVersion{} })), "error need-unknown", "clinfo", "install"},
	{"pasted-tahiti", "gpu 1.2", all(device(manifest.GPU, "Clover", "Tahiti", "", "1.1", true), pasted), "error driver-unsuitable", "rusticl", "sudo,ROCm"},
	{"pasted-twin-drivers", "gpu 1.2", all(device(manifest.GPU, "Clover", "AMD RAVEN", "", "1.1", true),
		device(manifest.GPU, "AMD Accelerated Parallel Processing", "AMD gfx902", "", "2.0", true), pasted), "", "", "rusticl"},
	{"fpga-only", "", all(debian12, driver("Altera.icd", "/opt/libalteracl.so", ""), fpga), "error driver-missing", "pocl-opencl-icd", ""},
	{"pasted-fpga", "", all(fpga, pasted), "error driver-missing", "", "sudo"},
	{"pasted-nothing", "gpu", pasted, "error driver-missing", "clresolve check", "sudo"},
}
