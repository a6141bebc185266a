# Libraries and tools that drivers need, and the package of each. The routes are as in advice.yaml.
# For any other library the advice is the system's command that finds its package.
schema: 1
libraries:
- id: tinfo5
  title: the old terminal library libtinfo.so.5
  provides: [libtinfo.so.5]
  routes:
  - {for: debian-11 debian-12 ubuntu-18.04 ubuntu-20.04 ubuntu-22.04, packages: libtinfo5, source: "Debian index, 11 and 12; Ubuntu unchecked"}
  - {for: fedora rhel, packages: ncurses-compat-libs, unconfirmed: true, source: unchecked}
  - {for: arch, from: the AUR, tool: yay -S, packages: ncurses5-compat-libs, source: "a copy of its PKGBUILD, 6.5"}
- id: numa
  title: the NUMA library
  provides: [libnuma.so.1]
  routes:
  - {for: debian ubuntu, packages: libnuma1, source: "Debian index, 11 to 13; Ubuntu unchecked"}
  - {for: fedora rhel, packages: numactl-libs, unconfirmed: true, source: unchecked}
  - {for: arch, packages: numactl, unconfirmed: true, source: unchecked}
- id: elf
  title: the ELF library
  provides: [libelf.so.1]
  routes:
  - {for: debian-11 debian-12 ubuntu-18.04 ubuntu-20.04 ubuntu-22.04, packages: libelf1, source: "Debian index, 11 and 12; Ubuntu unchecked"}
  - {for: debian ubuntu, packages: libelf1t64, source: "Debian index, 13; Ubuntu unchecked"}
- {id: drm-amdgpu, title: the library for the amdgpu kernel driver, provides: [libdrm_amdgpu.so.1], routes: [{for: debian ubuntu, packages: libdrm-amdgpu1, source: "Debian index, 11 to 13; Ubuntu unchecked"}]}
- {id: gmm, title: Intel's graphics memory library, provides: [libigdgmm.so.12], routes: [{for: debian-11, none: true}, {for: debian ubuntu, packages: libigdgmm12, source: "Debian index, 12 and 13; Ubuntu unchecked"}]}
- {id: tbb, title: Intel's threading library, provides: [libtbb.so.12], routes: [{for: debian-11, none: true}, {for: debian ubuntu, packages: libtbb12, source: "Debian index, 12 and 13; Ubuntu unchecked"}]}
- {id: hwloc, title: the hwloc library, provides: [libhwloc.so.15], routes: [{for: debian ubuntu, packages: libhwloc15, source: "Debian index, 11 to 13; Ubuntu unchecked"}]}
- {id: zstd, title: the Zstandard library, provides: [libzstd.so.1], routes: [{for: debian ubuntu, packages: libzstd1, source: "Debian index, 11 to 13; Ubuntu unchecked"}]}
- id: igc
  title: Intel's graphics compiler
  provides: [libigc.so.1, libigdfcl.so.1]
  routes:
  - {for: debian-11 debian-12, packages: libigc1 libigdfcl1, source: "Debian index, 11 and 12"}
  - {for: ubuntu-20.04 ubuntu-22.04 ubuntu-24.04, packages: libigc1 libigdfcl1, unconfirmed: true, source: unchecked}
- id: nvidia-compiler
  title: the compiler of NVIDIA's driver
  provides: [libnvidia-nvvm.so, libnvidia-ptxjitcompiler.so]
  routes: [{for: debian, from: Debian's non-free section, packages: libnvidia-nvvm4 libnvidia-ptxjitcompiler1, source: "Debian index, 11 to 13"}]

- id: linker
  title: a linker and the C library's start-up files, which the driver needs for every kernel
  routes:
  - {for: debian ubuntu, packages: binutils gcc libc6-dev, source: "Debian index, 12; Ubuntu unchecked"}
  - {for: fedora rhel amzn opensuse, packages: binutils gcc glibc-devel, unconfirmed: true, source: unchecked}
  - {for: arch, packages: binutils gcc, unconfirmed: true, source: unchecked}
  - {for: alpine, packages: binutils gcc musl-dev, unconfirmed: true, source: unchecked}
  - {for: linux, say: "install {title} (usually binutils, gcc and the C library's development package)"}
- id: rocm-device-libs
  title: ROCm's device libraries, of the same release as the driver
  routes:
  - {for: debian-13, packages: rocm-device-libs-17, source: "Debian index, 13"}
  - {for: debian-12, packages: rocm-device-libs, source: "Debian index, 12"}
  - {for: ubuntu fedora rhel arch, packages: rocm-device-libs, unconfirmed: true, source: unchecked}
  - {for: linux, say: "install {title} (usually a package called rocm-device-libs)"}
- id: libclc
  title: libclc, of the LLVM release that Mesa was built with
  routes:
  - {for: fedora arch, packages: libclc, unconfirmed: true, source: unchecked}
  - {for: linux, say: "install {title} (a package called libclc, or libclc-NN with LLVM's number)"}
- id: clang-headers
  title: Clang's OpenCL headers, of the LLVM release that the driver was built with
  routes:
  - {for: linux, say: "install {title} (libclang-common-NN-dev on Debian and Ubuntu, elsewhere clang)", unconfirmed: true}
