/* A small OpenCL.dll that finds drivers where Khronos's does. Wine's own lists the Linux side's drivers instead.
 *
 * As it stands it is an old release, which reads the Khronos key alone. With -DVARIABLE it reads OCL_ICD_FILENAMES
 * too, and with -DGUARDED it ignores that variable in an administrator's process. With -DADAPTERS it reads the
 * first display adapter's key.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#ifndef EXPORT
#define EXPORT __declspec(dllexport)
#endif

static void *platforms[16];
static uint32_t count;

static void add(const char *name) {
    HMODULE driver = LoadLibraryExA(name, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    void *(*find)(const char *) = driver ? (void *)GetProcAddress(driver, "clGetExtensionFunctionAddress") : NULL;
    int (*list)(uint32_t, void **, uint32_t *) = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    if (!list || count == 16 || list(1, &platforms[count], NULL)) return;
    for (uint32_t i = 0; i < count; i++)
        if (platforms[i] == platforms[count]) return;
    count++;
}

static void add_from_variable(void) {
#ifdef GUARDED
    BYTE label[128];
    DWORD size;
    LoadLibraryA("bcryptprimitives.dll"); /* It decides what kind of user this is. */
    if (GetTokenInformation((HANDLE)-4, TokenIntegrityLevel, label, sizeof label, &size) &&
        *GetSidSubAuthority(((TOKEN_MANDATORY_LABEL *)label)->Label.Sid, 0) > SECURITY_MANDATORY_MEDIUM_RID)
        return;
#endif
#ifdef VARIABLE
    static char names[4096];
    GetEnvironmentVariableA("OCL_ICD_FILENAMES", names, sizeof names);
    for (char *name = strtok(names, ";"); name; name = strtok(NULL, ";")) add(name);
#endif
}

static void add_from_registry(void) {
    char name[1024];
    DWORD length = sizeof name, type, value, size;
    HKEY key;
#ifdef ADAPTERS
    if (!RegGetValueA(HKEY_LOCAL_MACHINE, "SYSTEM\\CurrentControlSet\\Control\\Class\\{4d36e968-e325-11ce-bfc1-08002be10318}\\0042",
                      "OpenCLDriverName", RRF_RT_REG_MULTI_SZ, NULL, name, &length))
        add(name);
#endif
    if (RegOpenKeyExA(HKEY_LOCAL_MACHINE, "SOFTWARE\\Khronos\\OpenCL\\Vendors", 0, KEY_READ, &key)) return;
    for (DWORD i = 0; length = sizeof name, size = sizeof value, !RegEnumValueA(key, i, name, &length, NULL, &type, (BYTE *)&value, &size); i++)
        if (type == REG_DWORD && value == 0) add(name);
}

EXPORT int clGetPlatformIDs(uint32_t room, void **out, uint32_t *count_out) {
    static int scanned;
    if (!scanned++) add_from_variable(), add_from_registry();
    if (count_out) *count_out = count;
    if (out) memcpy(out, platforms, min(room, count) * sizeof *out);
    return count ? 0 : -1001;
}

/* Every argument of these functions fits in a word, and none has more than nine. */
typedef uintptr_t word;
#define FORWARD(name, slot, object) \
    EXPORT word name(word a, word b, word c, word d, word e, word f, word g, word h, word i) { \
        return (*(word(***)())(object))[slot](a, b, c, d, e, f, g, h, i); \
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
FORWARD(clFinish, 47, a)
FORWARD(clEnqueueReadBuffer, 48, a)
FORWARD(clEnqueueNDRangeKernel, 59, a)
