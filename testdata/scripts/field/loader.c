/* A stand-in for an application's own OpenCL 1.0 loader. Like the CUDA toolkit's, it reads OCL_ICD_FILENAMES and puts
 * no slash after OCL_ICD_VENDORS. Built with -DWHEEL it is like a pyopencl wheel's instead:
 * it reads the usual vendors folder, and one in the package, unless OCL_ICD_VENDORS names a library. */
#include <dlfcn.h>
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef intptr_t word;

static void *platforms[16];
static uint32_t found;

static void load(const char *name) {
    void *driver = dlopen(name, RTLD_NOW);
    if (!driver || found == 16) return;
    void *(*find)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    int (*list)(uint32_t, void **, uint32_t *) = find("clIcdGetPlatformIDsKHR");
    uint32_t count = 0;
    if (!list(0, NULL, &count) && count && !list(1, &platforms[found], NULL)) found++;
}

static void load_folder(const char *format, const char *folder) {
    char text[4096];
    glob_t files;
    snprintf(text, sizeof text, format, folder);
    if (glob(text, 0, NULL, &files)) return;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "r");
        if (file && fscanf(file, "%4095[^\n]", text) == 1) load(text);
        if (file) fclose(file);
    }
    globfree(&files);
}

#ifdef WHEEL
static void load_all(void) {
    const char *vendors = getenv("OCL_ICD_VENDORS");
    struct stat status;
    if (vendors && *vendors && (stat(vendors, &status) || !S_ISDIR(status.st_mode))) return load(vendors);
    load_folder("%s/*.icd", vendors && *vendors ? vendors : "/etc/OpenCL/vendors");
    load_folder("%s/.libs/*.icd", getenv("PYOPENCL_HOME"));
}
#else
static void load_all(void) {
    char *names = strdup(getenv("OCL_ICD_FILENAMES") ?: ""), *rest;
    for (char *name = strtok_r(names, ":", &rest); name; name = strtok_r(NULL, ":", &rest)) load(name);
    free(names);
    load_folder("%s*.icd", getenv("OCL_ICD_VENDORS") ?: "/etc/OpenCL/vendors/");
}
#endif

int clGetPlatformIDs(uint32_t room, void **out, uint32_t *count) {
    if (!found) load_all();
    for (uint32_t i = 0; out && i < room && i < found; i++) out[i] = platforms[i];
    if (count) *count = found;
    return found ? 0 : -1001;
}

/* Every other call goes to a slot in the dispatch table of its first argument, or of the first in a list. */
#define FORWARD(name, slot, object)                                                    \
    word name(word a, word b, word c, word d, word e, word f, word g, word h, word i) { \
        word (**table)(word, word, word, word, word, word, word, word, word) = *(void **)(object); \
        return table[slot](a, b, c, d, e, f, g, h, i);                                 \
    }

FORWARD(clGetPlatformInfo, 1, a)
FORWARD(clGetDeviceIDs, 2, a)
FORWARD(clGetDeviceInfo, 3, a)
FORWARD(clCreateContext, 4, *(word *)c)
FORWARD(clCreateCommandQueue, 9, a)
FORWARD(clCreateBuffer, 14, a)
FORWARD(clCreateProgramWithSource, 26, a)
FORWARD(clBuildProgram, 30, a)
FORWARD(clGetProgramBuildInfo, 33, a)
FORWARD(clCreateKernel, 34, a)
FORWARD(clSetKernelArg, 38, a)
FORWARD(clEnqueueReadBuffer, 48, a)
FORWARD(clEnqueueNDRangeKernel, 59, a)
