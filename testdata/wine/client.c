/* A program that prints each device as NAME@BUS, and launches a kernel on the last. It exits with 3 if there is none.
 *
 * Its argument is the loader to open. With -DLINKED, and loader.c compiled in, it takes none.
 */
#include <stdint.h>
#include <stdio.h>
#include <windows.h>

typedef uintptr_t word;

static HMODULE loader;

static word call(const char *name, const word *x) {
    return ((word(*)())GetProcAddress(loader, name))(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8]);
}
#define CALL(name, ...) call(#name, (word[9]){__VA_ARGS__})

int main(int argc, char **argv) {
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
#ifdef LINKED
    loader = GetModuleHandleA(NULL);
#else
    loader = LoadLibraryA(argv[1]);
#endif
    if (!loader) return 2;
    word platforms[16], devices[16], last = 0;
    uint32_t platform_count = 0;
    CALL(clGetPlatformIDs, 16, (word)platforms, (word)&platform_count);
    for (uint32_t p = 0; p < platform_count; p++) {
        uint32_t count = 0, address[4] = {0};
        CALL(clGetDeviceIDs, platforms[p], 0xFFFFFFFF, 16, (word)devices, (word)&count);
        for (uint32_t d = 0; d < count; d++) {
            char name[256] = "";
            CALL(clGetDeviceInfo, last = devices[d], 0x102B, sizeof name, (word)name);
            CALL(clGetDeviceInfo, last, 0x410F, sizeof address, (word)address);
            printf("%s@%u\n", name, address[1]);
        }
    }
    fflush(stdout);
    if (!last) return 3;
    const char *source = "kernel void one(void) {}";
    size_t items = 1;
    word context = CALL(clCreateContext, 0, 1, (word)&last), program = CALL(clCreateProgramWithSource, context, 1, (word)&source);
    if ((int32_t)CALL(clBuildProgram, program, 1, (word)&last, (word) "-DONE")) return 1;
    word queue = CALL(clCreateCommandQueue, context, last), kernel = CALL(clCreateKernel, program, (word) "one");
    return (int32_t)CALL(clEnqueueNDRangeKernel, queue, kernel, 1, 0, (word)&items) || (int32_t)CALL(clFinish, queue);
}
