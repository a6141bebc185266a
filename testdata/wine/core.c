/* The native part of the stand-ins for pyopencl, which links OpenCL.dll, and LightGBM, which has loader.c compiled in. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static cl_device_id device;

/* Takes a device by its indexes, and returns its name and its bus, or NULL if there is none. */
__declspec(dllexport) const char *take(unsigned platform, unsigned index, unsigned *bus) {
    static char name[256];
    cl_platform_id platforms[16];
    cl_device_id devices[16];
    cl_uint count = 0, address[4] = {0};
    if (clGetPlatformIDs(16, platforms, &count) || platform >= count) return NULL;
    if (clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, 16, devices, &count) || index >= count) return NULL;
    clGetDeviceInfo(device = devices[index], CL_DEVICE_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(device, 0x410F, sizeof address, address, NULL);
    *bus = address[1];
    return name;
}

/* Runs a kernel that takes an input, an output of the same size, and a number. */
__declspec(dllexport) int run(const char *source, const char *name, unsigned dimensions, const size_t *items, size_t size, void *in, void *out, int number) {
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    int error = clBuildProgram(program, 1, &device, "", NULL, NULL);
    if (error) return error;
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_mem from = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, in, NULL), to = clCreateBuffer(context, 0, size, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof from, &from), clSetKernelArg(kernel, 1, sizeof to, &to), clSetKernelArg(kernel, 2, sizeof number, &number);
    error = clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, items, NULL, 0, NULL, NULL);
    return error ? error : clEnqueueReadBuffer(queue, to, CL_TRUE, 0, size, out, 0, NULL, NULL);
}
