package diagnose_test

import (
	"github.com/clresolve/clresolve/platforms"
)

func inJob(scheduler string) part {
	return func(m *platforms.Machine) { m.System.Scheduler = scheduler }
}

func mali(kernelDriver string) part {
	return func(m *platforms.Machine) {
		m.Hardware.Cards = []platforms.Card{{Address: "fb000000.gpu", Compatible: "arm,mali-bifrost", KernelDriver: kernelDriver}}
	}
}

// sourceScenarios hold the advice to what distributions and drivers' own code say.
func sourceScenarios() []scenario {
	of := func(name, lead, fix, never string) scenario {
		return scenario{name, "", stored("machines/" + name + ".json"), lead, fix, never}
	}
	const missing, disabled = "error driver-missing", "error driver-disabled"
	pascal := card(slot, 0x10de, 0x1b80, "GeForce GTX 1080", "nouveau")
	hawaii := all(card(slot, 0x1002, 0x67b0, "Radeon R9 290X", "radeon"), render)
	masked := all(ubuntu24, rtx3060, nvidiaModule("580.1"), nvidia("580.1"), declines, env("CUDA_VISIBLE_DEVICES", ""))
	moved := all(on("darwin"), conda, pocl, unread, unseen, func(m *platforms.Machine) { m.Loader.Vendors = []string{"/old/place/etc/OpenCL/vendors"} })
	return []scenario{
		of("amd-ordinal-all", disabled, "unset GPU_DEVICE_ORDINAL", ""),
		of("amd-ordinal-empty", "error driver-unsuitable", "", "GPU_DEVICE_ORDINAL"),
		of("intel-hidden-by-mask", disabled, "unset ZE_AFFINITY_MASK", "dnf upgrade"),
		of("ubuntu22-raptor-lake-no-driver", missing, "release 24.39", "newest"),
		of("nixos-kepler", missing, `allowUnfree = true; hardware.graphics.enable = true; services.xserver.videoDrivers = [ "nvidia" ]; nixpkgs.config.nvidia.acceptLicense`, ""),
		{"nixos-intel", "gpu", all(distro("nixos", "25.11"), irisXe), missing, "hardware.graphics.enable = true", "allowUnfree"},
		{"rocm-package-renamed", "gpu", all(ubuntu24, rx6800), missing, "amdrocm-opencl", ""},
		{"fedora40-loader", "", all(distro("fedora", "40"), noLoader, pocl, unseen), "error loader-missing", "install ocl-icd", "OpenCL-ICD-Loader"},
		{"fedora43-loader", "", all(fedora, noLoader, pocl, unseen), "error loader-missing", "install OpenCL-ICD-Loader", "ocl-icd"},
		{"fedora42-rocm", "gpu", all(distro("fedora", "42"), rx6800), missing, "--allowerasing", ""},
		{"fedora43-pascal", "gpu", all(fedora, pascal), missing, "akmod-nvidia xorg", "580xx"},
		{"silverblue43-pascal", "gpu", all(fedora, pascal, func(m *platforms.Machine) { m.System.Ostree = true }), missing, "akmod-nvidia xorg", "580xx"},
		{"fedora44-pascal", "gpu", all(distro("fedora", "44"), pascal), missing, "akmod-nvidia-580xx", "akmod-nvidia "},
		{"opensuse-module-595", "gpu", all(distro("opensuse-tumbleweed", ""), rtx3060, nvidiaModule("595.84")), missing, "nvidia-compute-G07", "G06"},
		{"conda-moved-on-macos", "", moved, "error driver-hidden", "", "ocl-icd"},
		{"mali-on-vendor-kernel", "gpu", all(ubuntu24, mali("mali")), missing, "libmali", "rusticl"},
		{"mali-on-panfrost", "gpu", all(ubuntu24, mali("panfrost")), missing, "rusticl", "libmali"},
		{"gcn2-on-radeon", "", all(ubuntu24, hawaii), missing, "rusticl", ""},
		{"gcn2-before-rusticl", "gpu", all(distro("debian", "11"), hawaii), missing, "Mesa's rusticl", "PoCL"},
		{"halves-not-from-pocl", "cl_khr_fp16", all(ubuntu24, rtx3060, nvidia("580.1"), cuda), "error need-unmet", "use a computer", "PoCL"},
		{"halves-not-behind-variable", "cl_khr_fp16", all(debian12, env("OCL_ICD_VENDORS", "/empty"), systemSeen), missing, "use a computer", "PoCL"},
		{"mask-outside-job", "gpu", masked, disabled, "unset CUDA_VISIBLE_DEVICES", ""},
		{"mask-in-slurm-job", "gpu", all(masked, inJob("Slurm")), disabled, "--gres=gpu:1", "unset"},
		{"mask-in-lsf-job", "gpu", all(stored("machines/intel-hidden-by-mask.json"), inJob("LSF")), disabled, "ask the scheduler", "unset"},
	}
}
