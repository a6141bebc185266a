/* A user's own OpenCL program, for the tests of `trace`. It needs no OpenCL headers. Its arguments are KEY=VALUE:
 *
 *   open      the name under which it opens the loader
 *   type      gpu or cpu, in place of any device
 *   first     look at the first platform alone
 *   strict    ask every platform for devices first, and give up if one has none
 *   next      go on to the next device if one fails
 *   quiet     exit 0 whatever happens, as a program does that falls back to the CPU
 *   source    a file with the kernel "work", which takes one buffer
 *   options   its build options
 *   local     the work-group size
 *   launches  how many times to launch the kernel
 *   room      the size of its buffer for a platform's version
 *   query     the number of a query that a device must answer
 *   before    what it does before it builds: crash, or svm to call a function of OpenCL 2.0
 *   skip      "read", to leave without the result
 *   fork      compute once, and then again in a fork
 *   then      crash or wait, once it has computed
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef uintptr_t word;
static char **arguments, source[1 << 16] = "kernel void work(global float *x) { x[get_global_id(0)] *= 3; }";
static void *loader;

static const char *setting(const char *key, const char *otherwise) {
    for (char **argument = arguments; *argument; argument++)
        if (!strncmp(*argument, key, strlen(key)) && (*argument)[strlen(key)] == '=') return *argument + strlen(key) + 1;
    return otherwise;
}

typedef word (*function)(word, word, word, word, word, word, word, word, word);
static word call(void *address, const word *x) { return ((function)address)(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8]); }
#define CL(name, ...) call(dlsym(loader, #name), (word[9]){__VA_ARGS__})

static int compute(word device) {
    char name[256] = "", *text = source;
    float data[64] = {1, 2};
    size_t items = 64, local = atoi(setting("local", "0"));
    if ((int32_t)CL(clGetDeviceInfo, device, strtol(setting("query", "0x102B"), NULL, 0), sizeof name, (word)name)) return 0;
    word context = CL(clCreateContext, 0, 1, (word)&device);
    if (!strcmp(setting("before", ""), "crash")) *(volatile int *)8 = 0;
    if (!strcmp(setting("before", ""), "svm")) CL(clSVMAlloc, context, 1, 64);
    word queue = context ? CL(clCreateCommandQueue, context, device) : 0;
    word program = queue ? CL(clCreateProgramWithSource, context, 1, (word)&text) : 0;
    if (!program || (int32_t)CL(clBuildProgram, program, 1, (word)&device, (word)setting("options", ""))) return 0;
    word kernel = CL(clCreateKernel, program, (word) "work"), buffer = CL(clCreateBuffer, context, 1 << 5, sizeof data, (word)data);
    if (!kernel || (int32_t)CL(clSetKernelArg, kernel, 0, sizeof buffer, (word)&buffer)) return 0;
    void *launch = dlsym(loader, "clEnqueueNDRangeKernel");
    for (int n = atoi(setting("launches", "1")); n > 0; n--)
        if ((int32_t)call(launch, (word[9]){queue, kernel, 1, 0, (word)&items, local ? (word)&local : 0})) return 0;
    if (setting("skip", NULL)) _exit(0);
    if ((int32_t)CL(clEnqueueReadBuffer, queue, buffer, 1, 0, sizeof data, (word)data)) return 0;
    CL(clGetDeviceInfo, device, 0x102B, sizeof name, (word)name);
    return printf("computed on %s\n", name);
}

static int try_devices(void) {
    word platforms[16], devices[16], type = !strcmp(setting("type", ""), "gpu") ? 4 : !strcmp(setting("type", ""), "cpu") ? 2 : 0xFFFFFFFF;
    uint32_t platform_count = 0, count;
    CL(clGetPlatformIDs, 16, (word)platforms, (word)&platform_count);
    for (uint32_t p = 0; p < platform_count && setting("strict", NULL); p++)
        if ((int32_t)CL(clGetDeviceIDs, platforms[p], type, 0, 0, (word)&count)) return 0;
    for (uint32_t p = 0; p < platform_count && (p == 0 || !setting("first", NULL)); p++) {
        char version[256];
        if ((int32_t)CL(clGetPlatformInfo, platforms[p], 0x901, atoi(setting("room", "256")), (word)version)) return 0;
        if ((int32_t)CL(clGetDeviceIDs, platforms[p], type, 16, (word)devices, (word)&count)) continue;
        for (uint32_t d = 0; d < count; d++) {
            int computed = compute(devices[d]);
            if (computed || !setting("next", NULL)) return computed;
        }
    }
    return 0;
}

int main(int count, char **list) {
    (void)count, arguments = list;
    FILE *file = fopen(setting("source", ""), "r");
    if (file) source[fread(source, 1, sizeof source - 1, file)] = 0;
    loader = dlopen(setting("open", "libOpenCL.so.1"), RTLD_NOW);
    if (!loader || !try_devices()) return puts("no OpenCL") && !setting("quiet", NULL);
    fflush(stdout);
    if (setting("fork", NULL)) return fork() ? wait(NULL) < 0 : !try_devices();
    if (!strcmp(setting("then", ""), "crash")) *(volatile int *)8 = 0;
    if (!strcmp(setting("then", ""), "wait")) pause();
    return 0;
}
