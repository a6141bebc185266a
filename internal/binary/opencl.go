package binary

import (
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/manifest"
)

// apiLevels lists the functions that each version of OpenCL added, oldest first.
// A loader may lack the optional ones, which are deprecated or for OpenGL, and still be of that level.
var apiLevels = []struct {
	version        manifest.APIVersion
	core, optional string
}{
	// One function is enough to tell a loader from any other library.
	{manifest.APIVersion{Major: 1}, "clGetPlatformIDs", `
		clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext clCreateContextFromType clRetainContext
		clReleaseContext clGetContextInfo clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue
		clGetCommandQueueInfo clSetCommandQueueProperty clCreateBuffer clCreateImage2D clCreateImage3D
		clRetainMemObject clReleaseMemObject clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo
		clCreateSampler clRetainSampler clReleaseSampler clGetSamplerInfo clCreateProgramWithSource
		clCreateProgramWithBinary clRetainProgram clReleaseProgram clBuildProgram clUnloadCompiler clGetProgramInfo
		clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel clSetKernelArg
		clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo clRetainEvent clReleaseEvent
		clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer
		clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
		clEnqueueCopyBufferToImage clEnqueueMapBuffer clEnqueueMapImage clEnqueueUnmapMemObject
		clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clEnqueueMarker clEnqueueWaitForEvents
		clEnqueueBarrier clGetExtensionFunctionAddress clCreateFromGLBuffer clCreateFromGLTexture2D
		clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo
		clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects`},
	{manifest.APIVersion{Major: 1, Minor: 1}, `
		clCreateSubBuffer clSetMemObjectDestructorCallback clCreateUserEvent clSetUserEventStatus clSetEventCallback
		clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect`, ""},
	{manifest.APIVersion{Major: 1, Minor: 2}, `
		clCreateSubDevices clRetainDevice clReleaseDevice clCreateImage clCreateProgramWithBuiltInKernels
		clCompileProgram clLinkProgram clUnloadPlatformCompiler clGetKernelArgInfo clEnqueueFillBuffer
		clEnqueueFillImage clEnqueueMigrateMemObjects clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
		clGetExtensionFunctionAddressForPlatform`, "clCreateFromGLTexture"},
	{manifest.APIVersion{Major: 2}, `
		clCreateCommandQueueWithProperties clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree
		clCreateSamplerWithProperties clSetKernelArgSVMPointer clSetKernelExecInfo clEnqueueSVMFree
		clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap`, ""},
	{manifest.APIVersion{Major: 2, Minor: 1}, `
		clSetDefaultDeviceCommandQueue clGetDeviceAndHostTimer clGetHostTimer clCreateProgramWithIL clCloneKernel
		clGetKernelSubGroupInfo clEnqueueSVMMigrateMem`, ""},
	{manifest.APIVersion{Major: 2, Minor: 2}, "clSetProgramSpecializationConstant", "clSetProgramReleaseCallback"},
	{manifest.APIVersion{Major: 3}, "clCreateBufferWithProperties clCreateImageWithProperties clSetContextDestructorCallback", ""},
	{manifest.APIVersion{Major: 3, Minor: 1}, "clGetKernelSuggestedLocalWorkSize", ""},
}

var functionLevels = sync.OnceValue(func() map[string]manifest.APIVersion {
	levels := map[string]manifest.APIVersion{}
	for _, level := range apiLevels {
		for name := range strings.FieldsSeq(level.core + " " + level.optional) {
			levels[name] = level.version
		}
	}
	return levels
})

// LoaderLevel returns the newest OpenCL version whose functions a loader exports,
// or the zero version for a library that is no loader.
func LoaderLevel(has func(symbol string) bool) manifest.APIVersion {
	if !has(apiLevels[0].core) {
		return manifest.APIVersion{}
	}
	lacks := func(symbol string) bool { return !has(symbol) }
	for _, level := range slices.Backward(apiLevels[1:]) {
		if !slices.ContainsFunc(strings.Fields(level.core), lacks) {
			return level.version
		}
	}
	return apiLevels[0].version
}

// isLoaderName recognises libOpenCL.so.1, OpenCL.dll and Apple's framework, and the copies that wheel tools
// rename with a hash, such as libOpenCL-1ef0e16e.so.1.0.0. Clang's libopencl-clang is something else.
func isLoaderName(library string) bool {
	name := strings.ToLower(library[strings.LastIndexAny(library, `/\`)+1:])
	stem, _, _ := strings.Cut(strings.TrimPrefix(name, "lib"), ".")
	stem, hash, _ := strings.Cut(stem, "-")
	return stem == "opencl" && strings.Trim(hash, "0123456789abcdef-") == ""
}

func (info *Info) addImport(symbol string) {
	if level, ok := functionLevels()[symbol]; ok {
		info.Imports = appendNew(info.Imports, symbol)
		info.raiseAPI(level, symbol)
	}
}

func (info *Info) addExport(symbol string) {
	if _, ok := functionLevels()[symbol]; ok {
		info.Exports = appendNew(info.Exports, symbol)
	}
}

func (info *Info) raiseAPI(level manifest.APIVersion, symbol string) {
	// A tie goes by name, so that the answer does not depend on the linker's order.
	if order := level.Compare(info.API); order > 0 || order == 0 && strings.HasPrefix(symbol, "cl") && symbol < info.APISymbol {
		info.API, info.APISymbol = level, symbol
	}
}

// deriveOpenCL derives what follows from the libraries and symbols that a format's reader found.
func (info *Info) deriveOpenCL() {
	slices.Sort(info.Imports)
	slices.Sort(info.Exports)
	if i := slices.IndexFunc(info.Needed, isLoaderName); i >= 0 {
		info.OpenCLLibrary = info.Needed[i]
		info.raiseAPI(apiLevels[0].version, info.OpenCLLibrary)
	}
	info.LinksOpenCL = !info.API.IsZero()
	info.LoaderAPI = LoaderLevel(func(symbol string) bool { return slices.Contains(info.Exports, symbol) })
}
