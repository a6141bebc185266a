# Families of drivers. docs/contributing/driver-table.md explains the keys. The first match wins, so a narrow mark goes above a wide one.
schema: 1
variables: [OCL_ICD_VENDORS, OCL_ICD_FILENAMES, OCL_ICD_PLATFORM_SORT, OCL_ICD_DEFAULT_PLATFORM, OCL_ICD_ASSUME_ICD_EXTENSION,
  OPENCL_VENDOR_PATH, OPENCL_LAYERS, LD_LIBRARY_PATH, LD_PRELOAD, DYLD_LIBRARY_PATH, DYLD_FALLBACK_LIBRARY_PATH, DYLD_INSERT_LIBRARIES]
watched: [OCL_, OPENCL_, DYLD_]
families:
- id: nvidia
  name: NVIDIA's driver
  platforms: [nvidia cuda]
  libraries: [libnvidia-opencl, nvopencl]
  serves: gpu
  vendor: 0x10de
  files: {linux: libnvidia-opencl.so.1, windows: nvopencl64.dll}
  vendor_only: true
  icd: nvidia.icd
  release_after: [.so.]
  nodes: [/dev/nvidiactl]
  more_nodes: [/dev/nvidia-uvm, /dev/nvidia0]
  hidden_by: [CUDA_VISIBLE_DEVICES]
  hides_none: {CUDA_VISIBLE_DEVICES: [all]} # unchecked: the driver is closed
  variables: [CUDA_DEVICE_ORDER, NVIDIA_VISIBLE_DEVICES, NVIDIA_DRIVER_CAPABILITIES]
  extensions: [cl_nv_]
  compiler: [libnvidia-nvvm, libnvidia-ptxjitcompiler, libnvidia-compiler, libnvidia-gpucomp]
- id: amd
  name: AMD's driver
  platforms: [amd accelerated parallel]
  libraries: [amdocl]
  serves: gpu
  vendor: 0x1002
  files: {linux: libamdocl64.so, windows: amdocl64.dll}
  vendor_only: true
  icd: amdocl64*.icd
  release_after: [/rocm-, /core-]
  packages: [rocm-opencl, rocm-opencl-icd, rocm-opencl-runtime]
  nodes: [/dev/kfd, render]
  hidden_by: [ROCR_VISIBLE_DEVICES, GPU_DEVICE_ORDINAL]
  hides_none: {GPU_DEVICE_ORDINAL: [""]} # ROCm/clr rocdevice.cpp, 6.2
  variables: [HIP_VISIBLE_DEVICES, ROC_ENABLE_PRE_VEGA, ROCM_PATH, HSA_OVERRIDE_GFX_VERSION]
  watched: [ROCR_, ROC_, HSA_]
  extensions: [cl_amd_]
  compiler: [libamd_comgr, libamdocl12cl]
- {id: beignet, name: Beignet, platforms: [intel gen ocl], libraries: [libcl.so], serves: gpu, vendor: 0x8086, os: linux, abandoned: true}
- id: intel
  name: Intel's GPU driver
  platforms: [intel(r) opencl graphics, intel(r) opencl hd graphics, intel(r) opencl uhd graphics]
  libraries: [igdrcl]
  serves: gpu
  vendor: 0x8086
  files: {linux: libigdrcl.so, windows: igdrcl64.dll}
  icd: intel*.icd
  packages: [intel-opencl-icd, intel-opencl, intel-compute-runtime]
  hidden_by: [ZE_AFFINITY_MASK]
  hides_none: {ZE_AFFINITY_MASK: ["", default]} # compute-runtime, parseAffinityMask
  variables: [NEOReadDebugKeys, OverrideGpuAddressSpace, OverrideDefaultFP64Settings, IGC_EnableDPEmulation]
  watched: [NEO_, IGC_, Override]
  extensions: [cl_intel_]
  compiler: [libigc, libigdfcl, libopencl-clang]
- id: intel-cpu
  name: Intel's CPU runtime
  platforms: [intel(r) opencl, intel(r) cpu runtime]
  libraries: [intelocl]
  watched: [CL_CONFIG_]
  serves: cpu
  extensions: [cl_intel_]
  compiler: [libcommon_clang, libOclCpuBackEnd, libclang_compiler]
- id: rusticl
  name: Mesa's rusticl
  platforms: [rusticl]
  libraries: [rusticlopencl]
  serves: gpu
  os: linux
  files: {linux: libRusticlOpenCL.so.1}
  icd: rusticl.icd
  packages: [mesa-opencl-icd, opencl-mesa]
  variables: [RUSTICL_ENABLE, RUSTICL_FEATURES, RUSTICL_DEVICE_TYPE, RUSTICL_CL_VERSION, DRI_PRIME]
  watched: [RUSTICL_, MESA_, GALLIUM_]
  extensions: [cl_arm_]
- {id: clover, name: Clover, platforms: [clover], libraries: [mesaopencl], serves: gpu, vendor: 0x1002, os: linux, abandoned: true, packages: [mesa-opencl-icd]}
- id: pocl
  name: PoCL
  platforms: [portable computing language]
  libraries: [pocl]
  serves: cpu
  files: {linux: libpocl.so.2}
  icd: pocl.icd
  packages: [pocl-opencl-icd, pocl]
  hidden_by: [POCL_DEVICES]
  variables: [POCL_CACHE_DIR, POCL_EXTRA_BUILD_FLAGS, POCL_MEMORY_LIMIT]
  watched: [POCL_]
  extensions: [cl_pocl_, cl_intel_]
  compiler: [libpocl-devices-pthread, libpocl-devices-basic, libclang]
- {id: clon12, name: OpenCLOn12, platforms: [openclon12], libraries: [openclon12], serves: gpu, watched: [CLON12_]}
- {id: apple, name: Apple's driver, platforms: [apple], libraries: [ocl_icd_wrapper_apple], serves: gpu, os: darwin}
- id: mali
  name: Arm's driver
  platforms: [arm platform]
  libraries: [libmali]
  serves: gpu
  generation: mali
  files: {linux: libmali.so}
  vendor_only: true
  extensions: [cl_arm_]
- {id: adreno, name: Qualcomm's driver, platforms: [qualcomm], libraries: [adreno], serves: gpu, generation: adreno, extensions: [cl_qcom_]}
- {id: powervr, name: Imagination's driver, platforms: [powervr], libraries: [libpvrocl], serves: gpu, generation: powervr}
- {id: oclgrind, name: Oclgrind, platforms: [oclgrind], libraries: [oclgrind], serves: simulator, watched: [OCLGRIND_]}
