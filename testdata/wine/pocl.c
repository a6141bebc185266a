/* A driver that computes: it hands each call to Linux's PoCL, through the copy of Wine's opencl.dll in C:\host. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

typedef uintptr_t word;
typedef struct { void **dispatch; word real; } object;

static void *table[160];
static object platform = {table}, device = {table};
static HMODULE host;

static word call(const char *name, const word *x) {
    return ((word(*)())GetProcAddress(host, name))(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8]);
}
#define CALL(name, ...) call(#name, (word[9]){__VA_ARGS__})
#define REAL(x) ((object *)(x))->real
#define ENTRY(name, result) static word name(word a, word b, word c, word d, word e, word f, word g, word h, word i) { return result; }

static object *buffers[64];
static size_t buffer_count;

static word wrap(word real) {
    object *o = malloc(sizeof *o);
    *o = (object){table, real};
    return real ? (word)o : 0;
}

static word one(object *o, word room, word out, word count) {
    if (count) *(uint32_t *)count = o != NULL;
    if (o && out && (uint32_t)room) *(object **)out = o;
    return o ? 0 : -1;
}

/* An argument that names a buffer must name the real one. */
static word argument(word size, word value) {
    for (size_t n = 0; size == sizeof(word) && n < 64; n++)
        if (buffers[n] && buffers[n] == *(object **)value) return (word)&buffers[n]->real;
    return value;
}

static word device_info(word self, word query, word size, word out, word used) {
    if ((uint32_t)query == 0x1031 && out) return *(object **)out = &platform, 0;
    return CALL(clGetDeviceInfo, device.real, query, size, out, used);
}

static word platform_info(word self, word query, word size, word out, word used) {
    const char *text = (uint32_t)query == 0x904 ? "cl_khr_icd" : (uint32_t)query == 0x920 ? "POCL" : NULL;
    if (!text) return CALL(clGetPlatformInfo, platform.real, query, size, out, used);
    if (out) strncpy((char *)out, text, size);
    if (used) *(size_t *)used = strlen(text) + 1;
    return 0;
}

ENTRY(list_platforms, one(&platform, a, b, c))
ENTRY(list_devices, one(b & 3 ? &device : NULL, c, d, e))
ENTRY(create_context, wrap(CALL(clCreateContext, 0, 1, (word)&device.real, 0, 0, f)))
ENTRY(create_queue, wrap(CALL(clCreateCommandQueue, REAL(a), device.real, c, d)))
ENTRY(create_buffer, (word)(buffers[buffer_count++ % 64] = (object *)wrap(CALL(clCreateBuffer, REAL(a), b, c, d, e))))
ENTRY(create_program, wrap(CALL(clCreateProgramWithSource, REAL(a), b, c, d, e)))
ENTRY(build_program, CALL(clBuildProgram, REAL(a), 0, 0, d))
ENTRY(build_info, CALL(clGetProgramBuildInfo, REAL(a), device.real, c, d, e, f))
ENTRY(program_info, CALL(clGetProgramInfo, REAL(a), b, c, d, e))
ENTRY(create_kernel, wrap(CALL(clCreateKernel, REAL(a), b, c)))
ENTRY(set_argument, CALL(clSetKernelArg, REAL(a), b, c, argument(c, d)))
ENTRY(read_buffer, CALL(clEnqueueReadBuffer, REAL(a), REAL(b), c, d, e, f))
ENTRY(run_kernel, CALL(clEnqueueNDRangeKernel, REAL(a), REAL(b), c, d, e, f))
ENTRY(finish, CALL(clFinish, REAL(a)))
ENTRY(refuse, -30)

__declspec(dllexport) void *clGetExtensionFunctionAddress(const char *name) {
    if (!host && (host = LoadLibraryA("C:\\host\\opencl.dll"))) {
        CALL(clGetPlatformIDs, 1, (word)&platform.real);
        CALL(clGetDeviceIDs, platform.real, 2, 1, (word)&device.real);
        for (size_t n = 0; n < sizeof table / sizeof *table; n++) table[n] = refuse;
        table[1] = platform_info, table[2] = list_devices, table[3] = device_info, table[4] = create_context, table[9] = create_queue;
        table[14] = create_buffer, table[26] = create_program, table[30] = build_program, table[32] = program_info, table[33] = build_info;
        table[34] = create_kernel, table[38] = set_argument, table[47] = finish, table[48] = read_buffer, table[59] = run_kernel;
    }
    if (!device.real) return NULL;
    return !strcmp(name, "clIcdGetPlatformIDsKHR") ? (void *)list_platforms : !strcmp(name, "clGetPlatformInfo") ? platform_info : NULL;
}
