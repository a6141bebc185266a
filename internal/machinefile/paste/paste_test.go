package paste_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/machinefile/clinfo"
	"github.com/clresolve/clresolve/internal/machinefile/paste"
	"github.com/clresolve/clresolve/testdata/rig"
)

// told returns the first finding's code, summary and last fix, or "".
func told(text string) string {
	findings := paste.Read(clinfo.Lines([]byte(text))).Findings
	if findings == nil {
		return ""
	}
	f := findings[0]
	return fmt.Sprint(f.Severity, " ", f.Code, " ", f.Summary, f.Fixes[len(f.Fixes)-1].Commands)
}

const noPlatform = "\npyopencl._cl.LogicError: clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR\n"

func TestWhatAPasteShows(t *testing.T) {
	for _, c := range []struct{ text, code, want string }{
		{"ImportError: libOpenCL.so.1: cannot open shared object file: No such file or directory", "loader-missing", "loader, libOpenCL.so.1."},
		{"The code execution cannot proceed because OpenCL.dll was not found.", "loader-missing", "OpenCL.dll"},
		{"java.lang.UnsatisfiedLinkError: Unable to load library 'OpenCL':", "loader-missing", "clresolve check"},
		{"ImportError: /opt/x/_cl.so: undefined symbol: clSVMAlloc", "loader-too-old", "needs clSVMAlloc,"},
		{"./tool: /opt/cuda/libOpenCL.so.1: version `OPENCL_2.2' not found (required by ./tool)", "loader-too-old", "OPENCL_2.2"},
		{"symbol clSVMFree, version OPENCL_2.0 not defined in file libOpenCL.so.1 with link time reference", "loader-too-old", "OPENCL_2.0"},
		{"The procedure entry point clCreateProgramWithIL could not be located", "loader-too-old", "clCreateProgramWithIL"},
		{"ImportError: DLL load failed while importing _cl: The specified procedure could not be found.", "need-unknown", "too old"},
		{"ImportError: DLL load failed while importing _cl: Das angegebene Modul wurde nicht gefunden.", "need-unknown", "could not load a DLL"},
		{"0.03 [opencl_init] could not get platforms: -1001", "driver-missing", "no OpenCL platform"},
		{"ATTENTION! No OpenCL, HIP or CUDA compatible platform found.", "driver-missing", "no OpenCL platform"},
		{"lightgbm.basic.LightGBMError: No OpenCL device found", "need-unmet", "no OpenCL device"},
		{"[LightGBM] [Fatal] GPU Tree Learner was not enabled in this build.", "need-unmet", "build of LightGBM has no OpenCL"},
		{"EXCEPTION_ACCESS_VIOLATION\nC  [jhdf5.dll+0x1d]\nDynamic libraries:\n0x7f - 0x8f C:\\igdrcl64.dll", "need-unknown", "no driver is named"},
		{"clGetDeviceIDs(-1)", "need-unmet", "no OpenCL device"},
		{"pyopencl._cl.RuntimeError: clBuildProgram failed: BUILD_PROGRAM_FAILURE", "kernel-failed", "clresolve trace"},
		{"pyopencl._cl.LogicError: create_buffer failed: INVALID_BUFFER_SIZE", "call-failed", "refused the memory"},
		{"OpenCL error: -4", "call-failed", "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
		{"clFinish failed with error code -5", "call-failed", "CL_OUT_OF_RESOURCES"},
		{"clEnqueueNDRangeKernel(): CL_INVALID_WORK_GROUP_SIZE", "call-failed", "CL_INVALID_WORK_GROUP_SIZE."},
		{"Failed to initialize NVML: Driver/library version mismatch", "module-mismatch", "kernel module"},
		{"$ ./blur --opencl\nCommandLine Error: Option 'h' registered more than once!", "driver-conflict", "LLVM"},

		{"SIGSEGV (0xb)\nC  [libc.so.6+0x9a]\nNative frames:\nC  [libnvidia-opencl.so.1+0x1f]", "program-crashed", "NVIDIA's driver"},
		{"received signal SIGSEGV\n#0  0x7f in memset () from /lib/libc.so.6\n#1  0x7e in ?? () from /opt/rocm/lib/libamdocl64.so", "program-crashed", "AMD's driver"},
		{"received signal SIGSEGV\n#0  0x7f in f(int) ()\n   from /usr/lib64/libamdocl64.so", "program-crashed", "AMD's driver"},
		{"Process 7 (a) dumped core.\nStack trace of thread 7:\n#0  0x7f n/a (libMesaOpenCL.so.1 + 0x3a)", "program-crashed", "Clover"},
		{"a[81]: segfault at 8 ip 7f sp 7e error 4 in libpocl.so.2.10.0[7f00+9000]", "program-crashed", "PoCL"},
		{"Faulting application name: a.exe\nFaulting module name: nvopencl64.dll, version: 31.0", "program-crashed", "NVIDIA's driver"},
		{"0xC0000005: Access violation\n \tamdocl64.dll!00007ffe()\tUnknown", "program-crashed", "AMD's driver"},
		// A driver that is merely loaded, or waits in another thread, is not blamed.
		{"SIGSEGV\nC  [libjpeg.so+0x10]\nDynamic libraries:\n7f00-7f10 r-xp 0 08:01 5 /usr/lib/libnvidia-opencl.so.1", "need-unknown", "no driver is named"},
		{"OpenCL on\nSIGSEGV\nThread 2 (Thread 0x7f):\n#1  0x7e in ?? () from /lib/libpocl.so.2", "need-unknown", "no driver is named"},
		{"opencl-demo dumped core\nStack trace of thread 7:\n#0  0x7f f (a + 0x1)\nStack trace of thread 8:\n#0  0x7f n/a (libpocl.so.2 + 0x3a)", "need-unknown", "no driver is named"},

		{`File "/home/a b/miniconda3/envs/x/lib/python3.9/site-packages/pyopencl/a.py"` + noPlatform, "driver-missing", "--app '/home/a b/miniconda3/envs/x' "},
		{`File ~/mambaforge/lib/python3.13t/site-packages/pyopencl/a.py:4, in f()` + noPlatform, "driver-missing", "--app ~/mambaforge "},
		{`File "C:\Users\A B\anaconda3\envs\x\Lib\site-packages\pyopencl\a.py"` + noPlatform, "driver-missing", `--app "C:\Users\A B\anaconda3\envs\x" `},
		{`File ~\anaconda3\envs\x\lib\site-packages\pyopencl\a.py:4` + noPlatform, "driver-missing", "[clresolve check --bug-report"},
		{`File "/w/$(id)/.venv/lib/python3.12/site-packages/pyopencl/a.py"` + noPlatform, "driver-missing", "load.[clresolve check --app '/w/$(id)/.venv' "},
		{`File "/home/a/.local/lib/python3.12/site-packages/pyopencl/a.py"` + noPlatform, "driver-missing", "platform. The text cannot show whether a driver is absent, hidden or fails to load.[clresolve check --bug"},
	} {
		quoted := "> " + strings.ReplaceAll(c.text, "\n", "\r\n> ")
		for _, text := range []string{c.text, "\ufeffIt says:\n```\n" + c.text + "\n```\nAny idea?", quoted} {
			if got := told(text); !strings.HasPrefix(got, "error "+c.code+" ") || !strings.Contains(got, c.want) {
				t.Errorf("%q\n got %s\nwant %s with %s", text, got, c.code, c.want)
			}
		}
	}
}

func TestWhatShowsNothing(t *testing.T) {
	for _, text := range []string{
		"", "Segmentation fault (core dumped)", "RuntimeError: CUDA_ERROR_INVALID_VALUE", "usb: DEVICE_NOT_FOUND, error -1",
		"import pyopencl\nImportError: libGL.so.1: cannot open shared object file",
		"import pyopencl\nImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by scipy.so)",
		"if (err == CL_DEVICE_NOT_FOUND) return;", "---> 12 except pyopencl.status_code.OUT_OF_RESOURCES:",
		"pyopencl-2024.1 on linux-64, error-free", "OpenCL is fast: error 0",
		"Semaphore types  <printDeviceInfo:105: get CL_DEVICE_SEMAPHORE_TYPES_KHR : error -30>",
	} {
		if got := told(text); got != "" {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestRealListingsTellOfNoProgram(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(rig.Shared(t, "clinfo"), "*.txt"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if evidence := paste.Read(clinfo.Lines(data)); err != nil || evidence.OfProgram {
			t.Errorf("%s: %v, %v", file, evidence.Findings, err)
		}
	}
}
