package conda

// Driver is a CPU driver on conda-forge.
type Driver struct {
	// Packages are the names that bring it, the most telling first.
	Packages []string
	// ICD is its library on each system. Only the Linux ones have been tried.
	ICD map[string]string
	// Glibc is the oldest that it runs on, where its packages do not say.
	Glibc string
	// OpenCL3Since is the first major version known to offer OpenCL 3.0. Older ones are said to offer 1.2.
	OpenCL3Since int
	// MeasuredVersion is the major version that Extensions and Features were read from.
	MeasuredVersion int
	// Extensions and Features are names, separated by spaces.
	Extensions, Features string
	// NeedsLinker is whether it runs ld to build a kernel.
	NeedsLinker bool
}

const (
	cpuExtensions = `cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics
		cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics
		cl_khr_int64_extended_atomics cl_khr_3d_image_writes cl_khr_il_program cl_khr_fp64 `
	cpuFeatures = `__opencl_c_fp64 __opencl_c_int64 __opencl_c_images __opencl_c_3d_image_writes __opencl_c_read_write_images
		__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device
		__opencl_c_atomic_scope_all_devices __opencl_c_generic_address_space __opencl_c_program_scope_global_variables
		__opencl_c_subgroups __opencl_c_work_group_collective_functions `
)

// PoCL returns the driver that --with-runtime brings where no index has one.
func PoCL() Driver {
	return Driver{
		Packages:     []string{"pocl-cpu", "pocl", "pocl-cpu-minimal"},
		ICD:          map[string]string{"linux": "lib/libpocl.so.2", "darwin": "lib/libpocl.2.dylib", "windows": "Library/bin/pocl.dll"},
		OpenCL3Since: 3, MeasuredVersion: 7, Extensions: cpuExtensions + "cl_khr_subgroups", Features: cpuFeatures, NeedsLinker: true,
	}
}

// Drivers returns all the known drivers.
func Drivers() []Driver {
	return []Driver{PoCL(), {
		Packages:     []string{"intel-opencl-rt"},
		ICD:          map[string]string{"linux": "lib/intel-ocl-cpu/libintelocl.so"},
		Glibc:        "2.28",
		OpenCL3Since: 2023, MeasuredVersion: 2026, Extensions: cpuExtensions, Features: cpuFeatures + "__opencl_c_device_enqueue __opencl_c_pipes",
	}}
}

// Linker returns the package that has ld on a system, or "" where no driver needs one from us.
func Linker(goos, arch string) string {
	return map[string]string{"linux/amd64": "ld_impl_linux-64", "linux/arm64": "ld_impl_linux-aarch64"}[goos+"/"+arch]
}

// Loader returns the package that has a system's loader, and the loader's file. macOS always has one.
func Loader(goos string) (name, file string) {
	row := map[string][2]string{"linux": {"ocl-icd", "lib/libOpenCL.so.1"}, "windows": {"khronos-opencl-icd-loader", "Library/bin/OpenCL.dll"}}[goos]
	return row[0], row[1]
}
