# Drivers, and how to get each on each system. docs/contributing/driver-table.md explains the keys.
schema: 1
systems:
- id: debian
  also: raspbian
  <<: &apt
    install: "{sudo}apt install"
    update: "{sudo}apt install --only-upgrade"
    reinstall: "{sudo}apt install --reinstall"
    remove: "{sudo}apt autoremove --purge"
    find: ["{sudo}apt install apt-file", "{sudo}apt-file update", "apt-file search {library}"]
    downgrade: ["dpkg -S {library}", apt list --all-versions PACKAGE, "{sudo}apt install PACKAGE=VERSION"]
  # The running kernel's own headers, and the package that follows its updates.
  headers:
  - {flavour: -pve, packages: "proxmox-headers-$(uname -r)"}
  - {flavour: -cloud-, packages: "linux-headers-$(uname -r) linux-headers-cloud-{arch}"}
  - {flavour: -rt-, packages: "linux-headers-$(uname -r) linux-headers-rt-{arch}"}
  - {packages: "linux-headers-$(uname -r) linux-headers-{arch}"}
  releases: {bullseye: "11", bookworm: "12", trixie: "13"}
- id: ubuntu
  <<: *apt
  headers: [{packages: "linux-headers-$(uname -r)"}]
  releases: {bionic: "18.04", focal: "20.04", jammy: "22.04", noble: "24.04", plucky: "25.04", questing: "25.10", resolute: "26.04"}
- id: fedora
  <<: &dnf
    install: "{sudo}dnf install"
    update: "{sudo}dnf upgrade"
    reinstall: "{sudo}dnf reinstall"
    remove: "{sudo}dnf remove"
    find: ["dnf provides '*/'{library}"]
    downgrade: ["rpm -qf {library}", "{sudo}dnf downgrade PACKAGE"]
    headers: [{packages: "kernel-devel-$(uname -r)"}]
- {id: rhel, also: centos almalinux rocky ol, <<: *dnf}
- {id: amzn, <<: *dnf}
- id: ostree
  like: fedora
  install: "{sudo}rpm-ostree install"
  update: "{sudo}rpm-ostree upgrade && rpm -q"
  remove: "{sudo}rpm-ostree uninstall"
  downgrade: ["{sudo}rpm-ostree rollback"]
- id: arch
  also: archlinux
  install: "{sudo}pacman -S"
  update: "{sudo}pacman -Syu" # Arch supports no partial upgrade.
  remove: "{sudo}pacman -Rs"
  find: ["{sudo}pacman -Fy {library}"]
  downgrade: ["pacman -Qo {library}", "{sudo}pacman -U /var/cache/pacman/pkg/EARLIER-FILE"]
  headers: [{packages: '"$(cat /usr/lib/modules/$(uname -r)/pkgbase)-headers"'}]
- {id: manjaro, also: manjaro-arm, like: arch}
- id: opensuse
  also: suse sles opensuse-leap opensuse-tumbleweed
  install: "{sudo}zypper install"
  update: "{sudo}zypper update"
  remove: "{sudo}zypper remove --clean-deps"
  find: ["zypper search --provides {library}"]
  downgrade: ["rpm -qf {library}", "{sudo}zypper install --oldpackage PACKAGE=VERSION"]
- {id: alpine, install: "{sudo}apk add", update: "{sudo}apk add --upgrade", find: ["apk search so:{library}"]}
- {id: nixos, find: ["nix-locate {library}"], downgrade: ["{sudo}nixos-rebuild switch --rollback"]}
- id: conda
  install: "conda install -p {prefix} -c conda-forge"
  update: "conda update -p {prefix} -c conda-forge"
  downgrade: ["conda list -p {prefix} --revisions", "conda install -p {prefix} -c conda-forge PACKAGE=VERSION"]

containers:
- id: docker
  also: gvisor
  run: docker run {options} IMAGE
  gpu: {nvidia: "--gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility", amd: --device /dev/kfd --device /dev/dri, other: --device /dev/dri}
  group: --group-add "$(stat -c %g {path})" ...
  bind: -v {path}:{path}:ro ...
- id: podman
  run: podman run {options} IMAGE
  gpu: {nvidia: --device nvidia.com/gpu=all, amd: --device /dev/kfd --device /dev/dri, other: --device /dev/dri}
  group: --group-add keep-groups ...
  bind: -v {path}:{path}:ro ...
- id: apptainer
  also: singularity
  run: apptainer exec {options} IMAGE COMMAND
  gpu: {nvidia: --nv --bind /etc/OpenCL, amd: --rocm --bind /etc/OpenCL, other: --bind /dev/dri}
  bind: --bind {path} ...
- id: kubernetes
  set: the pod's specification
  gpu:
    nvidia: "`nvidia.com/gpu: 1` under resources.limits"
    amd: "`amd.com/gpu: 1` under resources.limits"
    intel: "`gpu.intel.com/i915: 1` under resources.limits"
    other: the GPU's resource under resources.limits
  group: the group of {path} under securityContext.supplementalGroups
- id: other
  set: the container's configuration
  gpu: {nvidia: "/dev/nvidia* and the host's NVIDIA libraries", amd: /dev/kfd and /dev/dri, other: /dev/dri}
  group: the group that owns {path}
  unconfirmed: true

drivers:
- id: loader
  title: the OpenCL loader
  routes:
  - {for: ubuntu-18.04 ubuntu-20.04, opencl: "2.2", packages: ocl-icd-libopencl1, source: unchecked}
  - {for: debian ubuntu, packages: ocl-icd-libopencl1, source: "Debian index, 11 to 13; Ubuntu unchecked"}
  - {for: fedora, versions: ">=41", packages: OpenCL-ICD-Loader, source: "a copy of its spec, 3.1; Red Hat bug 2332429, Fedora 41"}
  - {for: fedora, packages: ocl-icd, source: "coreos/rpm-ostree issue 5195, Fedora 41"}
  - {for: arch, packages: ocl-icd, source: "Arch's former packaging repository has it; today's unchecked"}
  - {for: rhel amzn, packages: ocl-icd, unconfirmed: true, source: unchecked}
  - {for: opensuse, packages: libOpenCL1, source: "Factory's spec, 2.2.13"}
  - {for: alpine, packages: opencl-icd-loader, source: "aports, 2.2.12"}
  - {for: nixos, say: "add pkgs.ocl-icd to the application's build inputs or library path"}
  - {for: conda, packages: ocl-icd, source: "conda-forge, 2.3.4"}
  - {for: conda-darwin conda-windows, packages: khronos-opencl-icd-loader, source: its feedstock; builds unchecked}
  - {for: windows, say: "install or reinstall the graphics card's driver, which brings OpenCL.dll"}
  - {for: darwin, say: "update or reinstall macOS, of which the OpenCL framework is a part"}
  - {for: linux, say: "install your distribution's OpenCL loader, usually a package called ocl-icd"}

# For programs that open the loader as libOpenCL.so.
- id: loader-link
  title: the loader's development package, which has the name libOpenCL.so
  routes:
  - {for: debian ubuntu, packages: ocl-icd-opencl-dev, source: "Debian index, 11 to 13; Ubuntu unchecked"}
  # Each of Fedora's two loaders has its own, and they conflict.
  - {for: fedora, packages: "'pkgconfig(OpenCL)'", unconfirmed: true, source: unchecked}
  - {for: rhel, packages: ocl-icd-devel, unconfirmed: true, source: unchecked}
  - {for: opensuse, packages: ocl-icd-devel, source: "Factory's spec, 2.2.13"}

# What lets conda's loader see the system's drivers.
- id: bridge
  title: the package that shows the system's drivers to conda's loader
  routes:
  - {for: conda, packages: ocl-icd-system, source: "conda-forge, 1.0.0"}
  - {for: conda-darwin, packages: ocl_icd_wrapper_apple, source: unchecked}

- id: pocl
  family: pocl
  title: PoCL, which runs OpenCL on the CPU
  opencl: "3.0"
  lacks: [cl_khr_fp16] # Debian's 3.1 and conda-forge's 7.1 on x86-64
  doubles: true
  routes:
  - {for: debian-11 ubuntu-18.04 ubuntu-20.04 ubuntu-22.04, opencl: "1.2", packages: pocl-opencl-icd, source: "Debian index, 11; Ubuntu unchecked"}
  - {for: debian ubuntu, packages: pocl-opencl-icd, source: "Debian index, 11 to 13; Ubuntu unchecked"}
  - {for: fedora, packages: pocl, source: unchecked}
  - {for: arch, packages: pocl, source: "Arch's former packaging repository has it; today's unchecked"}
  - {for: opensuse, packages: pocl, source: "Factory's spec, 6.0"}
  - {for: alpine, packages: pocl, unconfirmed: true, source: unchecked}
  - {for: nixos, option: "hardware.graphics.enable = true; hardware.graphics.extraPackages = [ pkgs.pocl ];", source: "nixpkgs, 6.0"}
  - {for: conda, packages: pocl, source: "conda-forge, 7.1"}
  - {for: conda-darwin, packages: pocl, source: its feedstock; builds unchecked}
  - {for: rhel, say: "install PoCL, which runs OpenCL on the CPU, from EPEL if it has it for your release, or else as pocl from conda-forge", unconfirmed: true}
  - for: darwin
    say: install PoCL, which runs OpenCL on the CPU (the application must use an ICD loader, as Apple's framework cannot see it)
    commands: [brew install pocl]
  - {for: linux, say: "install PoCL, which runs OpenCL on the CPU (usually a package called pocl)"}

- id: intel-cpu
  family: intel-cpu
  title: Intel's runtime for OpenCL on the CPU
  opencl: "3.0"
  features20: true
  doubles: true
  routes:
  - {for: conda-windows, packages: intel-opencl-rt, source: unchecked}
  - {for: windows, say: "install Intel's CPU Runtime for OpenCL Applications, which runs on AMD processors too (from Intel's site, or intel-opencl-rt from conda-forge)"}

- id: nvidia
  family: nvidia
  title: NVIDIA's driver
  opencl: "3.0"
  doubles: true
  latest: "595"
  module: open
  routes:
  - &wsl
    for: wsl2
    say: use PoCL built with its CUDA back end (pocl-cuda on conda-forge), or run the application on Windows itself
    unconfirmed: true
  - &debian11
    {for: debian-11, ships: "470", module: closed, builds: true, from: Debian's non-free section, packages: nvidia-opencl-icd, kernel: nvidia-kernel-dkms nvidia-driver, source: "Debian index, 11"}
  - &debian12
    {for: debian-12, ships: "535", module: closed, builds: true, from: Debian's non-free section, packages: nvidia-opencl-icd, kernel: nvidia-kernel-dkms nvidia-driver, source: "Debian index, 12"}
  - &debian13
    {for: debian-13, ships: "550", module: closed, builds: true, from: Debian's non-free section, packages: nvidia-opencl-icd, kernel: nvidia-kernel-dkms nvidia-driver, source: "Debian index, 13"}
  - &debian
    {for: debian, ships: "550", module: closed, builds: true, from: Debian's non-free section, packages: nvidia-opencl-icd, kernel: nvidia-kernel-dkms nvidia-driver, unconfirmed: true, source: "Debian index, 11 to 13"}
  - &ubuntuold
    {for: ubuntu-18.04 ubuntu-20.04, ships: "535", module: closed, builds: true, packages: "libnvidia-compute-{branch}", kernel: "nvidia-driver-{branch}", unconfirmed: true, source: unchecked}
  - &ubuntu {for: ubuntu, ships: "580", module: closed, builds: true, packages: "libnvidia-compute-{branch}", kernel: "nvidia-driver-{branch}", source: unchecked}
  - &fedora43
    for: fedora
    versions: "<=43"
    ships: "580"
    builds: true
    from: RPM Fusion
    packages: xorg-x11-drv-nvidia-cuda
    kernel: akmod-nvidia
    note: &akmods The module takes some minutes to build, so restart only once `modinfo nvidia` finds it.
    source: RPM Fusion spec, 580 in Fedora 41 to 43 and 595 in 44; akmod unchecked
  - &fedora
    for: fedora
    builds: true
    from: RPM Fusion
    packages: xorg-x11-drv-nvidia-cuda
    kernel: akmod-nvidia
    note: *akmods
    source: RPM Fusion spec, 580 in Fedora 41 to 43 and 595 in 44; akmod unchecked
  - &rhel {for: rhel, builds: true, from: RPM Fusion, packages: xorg-x11-drv-nvidia-cuda, kernel: akmod-nvidia, note: *akmods, unconfirmed: true, source: "RPM Fusion spec, 570 in EL 8 and 9 and 580 in 10; akmod unchecked"}
  - &amzn
    for: amzn-2023
    builds: true
    from: NVIDIA's repository for Amazon Linux
    commands: ["{sudo}dnf install nvidia-release"]
    packages: nvidia-driver-cuda
    kernel: kmod-nvidia-open-dkms
    unconfirmed: true
    source: unchecked
  - &arch {for: arch, flavour: -arch, packages: opencl-nvidia, kernel: nvidia-open, source: unchecked}
  - &archdkms {for: arch, builds: true, packages: opencl-nvidia, kernel: nvidia-open-dkms, source: unchecked}
  - for: manjaro
    module: closed
    packages: opencl-nvidia
    kernel: linux{series}-nvidia
    note: &perkernel Each kernel that you start needs its own such package; Manjaro's mhwd can install them all.
    unconfirmed: true
    source: unchecked
  - &opensuse {for: opensuse, ships: "580", from: NVIDIA's repository, packages: nvidia-compute-G06, kernel: nvidia-open-driver-G06-signed-kmp-default, unconfirmed: true, source: "openSUSE/nvidia-driver-G06 spec, 575; module unchecked"}
  - &g07 {for: opensuse, ships: "595", from: NVIDIA's repository, packages: nvidia-compute-G07, kernel: nvidia-open-driver-G07-signed-kmp-default, unconfirmed: true, source: "Factory's module package, 595; library only in others' scripts"}
  - &alpine {for: alpine, first: true, say: "use a distribution built on glibc, as NVIDIA makes no driver for musl", unconfirmed: true}
  - &nixos {for: nixos, option: 'nixpkgs.config.allowUnfree = true; hardware.graphics.enable = true; services.xserver.videoDrivers = [ "nvidia" ]; hardware.nvidia.open = true;', source: "nixpkgs, 595.84; options unchecked"}
  - &windows {for: windows, module: either, say: "{install} {title} (https://www.nvidia.com/drivers) and restart"}
  - &linux {for: linux, maker: true, say: "{install} {title}, with its OpenCL part, from your distribution or from NVIDIA (https://www.nvidia.com/drivers)"}

- id: nvidia-open
  family: nvidia
  title: NVIDIA's driver 570 or later with the open kernel module
  opencl: "3.0"
  doubles: true
  latest: "595"
  module: open
  routes:
  - *wsl
  - {for: debian, builds: true, from: "NVIDIA's own repository (Debian 12 and 13 have none new enough)", packages: nvidia-opencl-icd, kernel: nvidia-open, unconfirmed: true, source: unchecked}
  - {for: ubuntu, ships: "580", builds: true, packages: "libnvidia-compute-{branch}", kernel: "nvidia-driver-{branch}-open", source: unchecked}
  - *fedora43
  - *fedora
  - *rhel
  - *amzn
  - *arch
  - *archdkms
  - {for: manjaro, packages: opencl-nvidia, kernel: "linux{series}-nvidia-open", note: *perkernel, unconfirmed: true, source: unchecked}
  - *opensuse
  - *g07
  - *alpine
  - *nixos
  - {for: windows, module: either, say: "{install} NVIDIA's current driver (https://www.nvidia.com/drivers) and restart"}
  - *linux

- id: nvidia-580
  family: nvidia
  title: NVIDIA's driver of branch 580 or earlier (the last for Maxwell, Pascal and Volta cards)
  opencl: "3.0"
  doubles: true
  latest: "580"
  module: closed
  routes:
  - *wsl
  - *debian11
  - *debian12
  - *debian13
  - *debian
  - *ubuntuold
  - *ubuntu
  - *fedora43
  - {for: fedora, builds: true, from: RPM Fusion (before Fedora 44 leave out -580xx), packages: xorg-x11-drv-nvidia-580xx-cuda, kernel: akmod-nvidia-580xx, note: *akmods, source: unchecked}
  - {for: rhel, builds: true, from: RPM Fusion (leave out -580xx while its main driver is 580 or earlier), packages: xorg-x11-drv-nvidia-580xx-cuda, kernel: akmod-nvidia-580xx, note: *akmods, unconfirmed: true, source: unchecked}
  - {for: arch, builds: true, from: the AUR, tool: yay -S, packages: opencl-nvidia-580xx, kernel: nvidia-580xx-dkms, source: "a copy of its PKGBUILD, 580"}
  - {for: manjaro, packages: opencl-nvidia-580xx, kernel: "linux{series}-nvidia-580xx", note: *perkernel, unconfirmed: true, source: unchecked}
  - {for: opensuse, from: NVIDIA's repository, packages: nvidia-compute-G06, kernel: nvidia-driver-G06-kmp-default, unconfirmed: true, source: "openSUSE/nvidia-driver-G06 spec, 575; module unchecked"}
  - *alpine
  - {for: nixos, option: 'nixpkgs.config.allowUnfree = true; hardware.graphics.enable = true; services.xserver.videoDrivers = [ "nvidia" ]; hardware.nvidia = { open = false; package = config.boot.kernelPackages.nvidiaPackages.legacy_580; };', source: "nixpkgs, 580.173"}
  - *windows
  - *linux

- id: nvidia-470
  family: nvidia
  title: NVIDIA's driver of branch 470 (the last for Kepler cards)
  opencl: "3.0"
  doubles: true
  latest: "470"
  module: closed
  routes:
  - *wsl
  - *debian11
  - {for: debian-12, linux: "<6.13", builds: true, from: Debian's non-free section, packages: nvidia-tesla-470-opencl-icd, kernel: nvidia-tesla-470-driver, source: "Debian index, 12"}
  # Without -server these names lead to branch 535, which ignores Kepler.
  - {for: ubuntu-20.04 ubuntu-22.04 ubuntu-24.04, linux: "<6.14", builds: true, packages: libnvidia-compute-470-server, kernel: nvidia-driver-470-server, source: unchecked}
  - for: ubuntu-22.04 ubuntu-24.04
    first: true
    say: "start Ubuntu's long-term kernel from the boot menu and check again, as {title} does not build for Linux 6.14 or later"
    commands: ["{sudo}apt install linux-generic"]
  - {for: fedora, builds: true, from: RPM Fusion, packages: xorg-x11-drv-nvidia-470xx-cuda, kernel: akmod-nvidia-470xx, note: *akmods, source: "RPM Fusion spec, Fedora 40 to 44; akmod unchecked"}
  - {for: rhel, builds: true, from: RPM Fusion, packages: xorg-x11-drv-nvidia-470xx-cuda, kernel: akmod-nvidia-470xx, note: *akmods, source: "RPM Fusion spec, EL 7 to 9; akmod unchecked"}
  - {for: arch, builds: true, from: the AUR, tool: yay -S, packages: opencl-nvidia-470xx, kernel: nvidia-470xx-dkms, source: "a copy of its PKGBUILD, 470"}
  - {for: manjaro, packages: opencl-nvidia-470xx, kernel: "linux{series}-nvidia-470xx", note: *perkernel, unconfirmed: true, source: unchecked}
  - {for: opensuse, from: NVIDIA's repository, packages: nvidia-computeG05, kernel: nvidia-gfxG05-kmp-default, unconfirmed: true, source: "named in the G06 spec, 575; module unchecked"}
  - *alpine
  - {for: nixos, option: 'nixpkgs.config.allowUnfree = true; hardware.graphics.enable = true; services.xserver.videoDrivers = [ "nvidia" ]; nixpkgs.config.nvidia.acceptLicense = true; hardware.nvidia.package = config.boot.kernelPackages.nvidiaPackages.legacy_470;', source: "nixpkgs' licence check; release unchecked"}
  - *windows
  - for: linux
    linux: "<6.10"
    maker: true
    say: &legacy "{install} {title} from your distribution, if it still has it, or from NVIDIA (https://www.nvidia.com/drivers); it may not build for a recent kernel"
    unconfirmed: true

- id: nvidia-390
  family: nvidia
  title: NVIDIA's driver of branch 390 (the last for Fermi cards)
  opencl: "1.1"
  doubles: true
  latest: "390"
  module: closed
  routes:
  - *wsl
  - {for: ubuntu-18.04 ubuntu-20.04 ubuntu-22.04, linux: "<6.8", builds: true, packages: libnvidia-compute-390, kernel: nvidia-driver-390, unconfirmed: true, source: unchecked}
  - {for: fedora, builds: true, from: RPM Fusion, packages: xorg-x11-drv-nvidia-390xx-cuda, kernel: akmod-nvidia-390xx, note: *akmods, unconfirmed: true, source: "RPM Fusion spec, Fedora 40; later ones unchecked"}
  - {for: arch, builds: true, from: the AUR, tool: yay -S, packages: opencl-nvidia-390xx, kernel: nvidia-390xx-dkms, source: "a copy of its PKGBUILD, 390"}
  - {for: manjaro, packages: opencl-nvidia-390xx, kernel: "linux{series}-nvidia-390xx", note: *perkernel, unconfirmed: true, source: unchecked}
  - *windows
  - {for: linux, linux: "<6.2", maker: true, say: *legacy, unconfirmed: true}

- id: nvidia-340
  family: nvidia
  title: NVIDIA's driver of branch 340 (the last for this card, ended in 2019)
  opencl: "1.1"
  doubles: true
  latest: "340"
  module: closed
  routes: [*wsl, *windows, {for: linux, linux: "<5.5", maker: true, say: *legacy, unconfirmed: true}]

- id: rocm
  family: amd
  title: AMD's ROCm OpenCL runtime
  opencl: "2.0"
  doubles: true
  latest: "7.1"
  routes:
  - for: debian-12
    from: "AMD's repository (https://rocm.docs.amd.com)"
    packages: rocm-opencl-runtime
    note: &amdrocm From ROCm 7.13 the package is named as in amdrocm-opencl7.13, and does not register the driver; check again for the command that does.
    unconfirmed: true
    source: ROCm's install guide, 7.13, and ROCm/legacy-rocm-build issue 6631; the repository unchecked
  - {for: debian-13, ships: "5.7.1", packages: rocm-opencl-icd, source: "Debian index, 13"}
  - {for: ubuntu-22.04 ubuntu-24.04 rhel, from: "AMD's repository (https://rocm.docs.amd.com)", packages: rocm-opencl-runtime, note: *amdrocm, source: "ROCm's install guide, 7.13, and ROCm/legacy-rocm-build issue 6631; the repository unchecked"}
  - {for: ubuntu-25.10 ubuntu-26.04, packages: rocm-opencl-icd, source: unchecked}
  - for: fedora
    versions: ">=41, <=42"
    packages: rocm-opencl
    note: &swap If that conflicts with OpenCL-ICD-Loader, let ocl-icd replace it, as dnf's --allowerasing does.
    source: a copy of its spec, release unknown; zelikos/davincibox pull 158
  - {for: fedora, packages: rocm-opencl, source: "a copy of its spec, release unknown; zelikos/davincibox pull 158"}
  - {for: arch, packages: rocm-opencl-runtime, source: "Arch's former packaging repository has it; today's unchecked"}
  - {for: opensuse, from: "AMD's repository (https://rocm.docs.amd.com)", packages: rocm-opencl-runtime, note: *amdrocm, unconfirmed: true, source: "ROCm's install guide, 7.13, and ROCm/legacy-rocm-build issue 6631; the repository unchecked"}
  - {for: nixos, option: "hardware.amdgpu.opencl.enable = true;", source: "nixpkgs amdgpu.nix, release unknown"}
  - {for: linux, maker: true, say: "{install} {title} from your distribution or from AMD (https://rocm.docs.amd.com)"}

- id: rusticl
  family: rusticl
  title: Mesa's rusticl driver
  opencl: "3.0"
  doubles: true
  doubles_from: "23.2"
  routes: &mesa
  # The Mesa of these is older than rusticl.
  - {for: debian, versions: "<12", none: true}
  - {for: ubuntu, versions: "<22.04", none: true}
  - {for: fedora, versions: "<38", none: true}
  - {for: debian-12, ships: "22.3.6", holds: clover, packages: mesa-opencl-icd, source: "Debian index, 12"}
  - {for: debian-12, ships: "25.0", from: "bookworm-backports, or move to Debian 13,", tool: "{sudo}apt install -t bookworm-backports", packages: mesa-opencl-icd, source: "Debian index, 12 backports"}
  - {for: debian-13, ships: "25.0", holds: clover, packages: mesa-opencl-icd, source: "Debian index, 13"}
  - {for: ubuntu-22.04, ships: "23.2", holds: clover, packages: mesa-opencl-icd, unconfirmed: true, source: unchecked}
  - {for: debian ubuntu, holds: clover, packages: mesa-opencl-icd, source: "Debian index, 11 to 13; Ubuntu unchecked"}
  - {for: fedora, versions: ">=41, <=42", holds: clover, packages: mesa-libOpenCL, note: *swap, source: "a copy of its spec, 25.3; ublue-os/main pull 692"}
  - {for: fedora, holds: clover, packages: mesa-libOpenCL, source: "a copy of its spec, 25.3; ublue-os/main pull 692"}
  - {for: arch, packages: opencl-mesa, source: "a copy of its PKGBUILD, release unknown"}
  - {for: opensuse, packages: Mesa-libRusticlOpenCL, source: "a copy of its spec, release unknown"}
  - {for: alpine, packages: mesa-rusticl, source: unchecked}
  - {for: nixos, option: "hardware.graphics.enable = true; hardware.graphics.extraPackages = [ pkgs.mesa.opencl ];", unconfirmed: true, source: unchecked}
  - {for: linux, say: "{install} your distribution's package of {title}"}

- {id: rusticl-r600, family: rusticl, title: Mesa's rusticl driver (experimental on this card), opencl: "3.0", routes: *mesa}

- id: neo
  family: intel
  title: Intel's GPU compute runtime
  opencl: "3.0"
  doubles: true
  latest: "25.40"
  routes:
  - {for: debian-11, ships: "20.44", packages: intel-opencl-icd, source: "Debian index, 11"}
  - {for: debian-12, ships: "22.43", packages: intel-opencl-icd, source: "Debian index, 12"}
  - {for: ubuntu-20.04, ships: "20.13", packages: intel-opencl-icd, source: unchecked}
  - {for: ubuntu-22.04, ships: "22.14", packages: intel-opencl-icd, source: unchecked}
  - {for: ubuntu-24.04, ships: "23.43", packages: intel-opencl-icd, source: unchecked}
  - for: ubuntu-18.04 ubuntu-20.04
    ships: "21.40"
    say: "{install} {title} from the .deb files of Intel's release 21.40 (https://github.com/intel/compute-runtime/releases)"
  - for: debian-11
    ships: "22.39"
    say: "{install} {title} from the .deb files of Intel's release 22.39 (https://github.com/intel/compute-runtime/releases)"
    source: intel/compute-runtime issue 576, 22.42
  - for: debian-12 ubuntu-22.04
    ships: "24.39"
    say: "{install} {title} from the .deb files of Intel's release 24.39, as later ones may need glibc 2.38 (https://github.com/intel/compute-runtime/releases)"
    source: intel/intel-graphics-compiler issue 350, 24.45
  - {for: debian-11 debian-12 ubuntu-18.04 ubuntu-20.04 ubuntu-22.04, none: true} # Intel's newest releases need a newer glibc.
  - {for: debian-13 ubuntu-24.04, say: "{install} {title} from the .deb files of Intel's newest release (https://github.com/intel/compute-runtime/releases)"}
  - {for: ubuntu, packages: intel-opencl-icd, source: unchecked}
  - {for: fedora, packages: intel-opencl, source: "a copy of its spec, release unknown"}
  - {for: opensuse, packages: intel-opencl, source: "Factory's package, 26.40"}
  - {for: rhel, from: EPEL, packages: intel-opencl, unconfirmed: true, source: unchecked}
  - {for: arch, packages: intel-compute-runtime, source: "Arch's former packaging repository has it; today's unchecked"}
  - {for: nixos, option: "hardware.graphics.enable = true; hardware.graphics.extraPackages = [ pkgs.intel-compute-runtime ];", source: unchecked}
  - {for: linux, maker: true, say: "{install} {title} from your distribution or from Intel (https://github.com/intel/compute-runtime/releases)"}

- id: neo-legacy
  family: intel
  title: the legacy line of Intel's GPU compute runtime
  opencl: "3.0"
  doubles: true
  latest: "24.35"
  library: legacy
  routes:
  - {for: ubuntu-20.04, ships: "20.13", regular: true, title: Intel's GPU compute runtime, packages: intel-opencl-icd, source: unchecked}
  - {for: debian-11, ships: "20.44", regular: true, title: Intel's GPU compute runtime, packages: intel-opencl-icd, source: "Debian index, 11"}
  - {for: debian-12, ships: "22.43", regular: true, title: Intel's GPU compute runtime, packages: intel-opencl-icd, source: "Debian index, 12"}
  - {for: ubuntu-22.04, ships: "22.14", regular: true, title: Intel's GPU compute runtime, packages: intel-opencl-icd, source: unchecked}
  - {for: ubuntu-24.04, ships: "23.43", regular: true, title: Intel's GPU compute runtime, packages: intel-opencl-icd, source: unchecked}
  - {for: debian-12 debian-13 ubuntu-22.04 ubuntu-24.04, say: "{install} {title}, intel-opencl-icd-legacy1, from the .deb files of Intel's release 24.35 (https://github.com/intel/compute-runtime/releases)"}
  - {for: ubuntu-25.10 ubuntu-26.04, packages: intel-opencl-icd-legacy, source: unchecked}
  - {for: arch, from: the AUR, tool: yay -S, packages: intel-compute-runtime-legacy, source: "a copy of its PKGBUILD, 24.35"}
  - {for: nixos, option: "hardware.graphics.enable = true; hardware.graphics.extraPackages = [ pkgs.intel-compute-runtime-legacy1 ];", source: "nixpkgs has the package, release unknown"}
  - {for: linux, maker: true, say: "{install} {title} (legacy1, release 24.35) from your distribution, if it has it, or from Intel (https://github.com/intel/compute-runtime/releases)"}

- id: beignet
  family: beignet
  title: Beignet
  opencl: "1.2"

- id: mali
  family: mali
  title: Arm's Mali driver
  opencl: "3.0"
  routes:
  - {for: linux, say: "{install} the board maker's libmali package, and name its library in /etc/OpenCL/vendors/mali.icd", unconfirmed: true}

- id: powervr
  family: powervr
  title: Imagination's PowerVR driver
  opencl: "3.0"
  routes:
  - {for: linux, say: "{install} the board maker's package of {title}, and name libPVROCL.so in an ICD file", unconfirmed: true}

- id: amd
  family: amd
  title: AMD's Adrenalin driver
  opencl: "2.0"
  doubles: true
  routes: [{for: windows, say: "{install} {title} for this card (https://www.amd.com/support) and restart"}]
- id: amd-legacy
  family: amd
  title: AMD's legacy Adrenalin driver (22.6.1)
  opencl: "2.0"
  doubles: true
  routes: [&amdold {for: windows, say: "{install} {title}, the last for this card (https://www.amd.com/support), and restart", unconfirmed: true}]
- {id: amd-terascale, family: amd, title: AMD's Catalyst driver (15.7.1), opencl: "1.2", doubles: true, routes: [*amdold]}
- id: intel-arc
  family: intel
  title: Intel's Arc graphics driver
  opencl: "3.0"
  doubles: true
  routes: [&intel {for: windows, say: "{install} {title} (https://www.intel.com/support) and restart"}]
- {id: intel-gen12, family: intel, title: Intel's graphics driver for 11th to 14th generation processors, opencl: "3.0", routes: [*intel]}
- {id: intel-gen9, family: intel, title: Intel's legacy graphics driver for 6th to 10th generation processors, opencl: "3.0", doubles: true, routes: [*intel]}
- id: intel-old
  family: intel
  title: Intel's last graphics driver for this processor
  opencl: "2.0"
  doubles: true
  routes: [{for: windows, say: "{install} {title} (https://www.intel.com/support) and restart", unconfirmed: true}]
- id: clon12
  family: clon12
  title: Microsoft's OpenCL, OpenGL and Vulkan Compatibility Pack
  opencl: "3.0"
  routes: [{for: windows, say: "{install} {title} from the Microsoft Store (id 9NQPSL29BFFF)"}]
