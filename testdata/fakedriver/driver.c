/* A fake OpenCL driver: imitation hardware and real faults, for Linux and Windows. It needs no OpenCL headers.
 *
 * Each copy reads "key=value" lines from its own path with ".conf" appended:
 *
 *   platform, device, board, vendor, driver, version, extensions, features    text that it reports
 *   vendor_id, type (gpu, cpu, accelerator), count, memory (MiB), integrated  numbers that it reports
 *   bus          the PCI bus of the first device; each further device is on the next
 *   decline      offer no platform
 *   part         a library that it opens for itself, and without which it offers no platform (not on Windows)
 *   compiler     likewise, but without it each build fails with an empty log
 *   build_log    the log of a build that fails
 *   devices_if   NAME=TEXT: show devices only if that variable contains the text
 *   doubles_if   NAME=TEXT: likewise for cl_khr_fp64
 *   opens        a device file that it keeps open, and without which it shows no device
 *   scratch      a folder, or $TMPDIR, that it must write in to make a queue (not on Windows)
 *   icd2         leave dispatching to the loader, as ICD 2.0 allows
 *   fault        hang, spin, work (half a second of it), segv, abort, exit, print, fork, daemon, stall (fork, then hang) or, on Windows,
 *                thread (a segv on a thread of the driver's own)
 *   helper       on Windows, the command line of the process that it starts
 *   at           where the fault strikes: load, platforms (the default), devices, build or kernel
 *   while        a file without which the fault does not strike
 *   on           the one device that the fault strikes, counted from 1
 *   source       text that a program must hold for a fault at build, or nobuild, to strike
 *   longer       likewise, the size in bytes that it must exceed
 *   result       stale (the buffer is left as it was), float (doubles lose precision) or nobuild
 *   clash        abort at load or at build if another copy with this key is in the process
 *   log          a file that gets the process id at every load, and that of every process started
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _WIN32
#include <io.h>
#include <process.h>
#include <windows.h>
#define EXPORT __declspec(dllexport)
#else
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>
#define EXPORT __attribute__((visibility("default")))
#endif

enum { MAX_DEVICES = 16, INVALID_VALUE = -30 };

typedef struct { void **dispatch; void *loader_data; int index; } object;

static void *table[160];
static object platform, devices[MAX_DEVICES], other;
static char config[8192];
static size_t config_size;

/* The state of the one kernel run that can be under way. */
static int current_device, in_doubles, source_matches;
static unsigned char buffer[4096];
static char program_source[1 << 18];

static const char *setting(const char *key, const char *otherwise) {
    size_t length = strlen(key);
    for (const char *line = config; line < config + config_size; line += strlen(line) + 1)
        if (!strncmp(line, key, length) && line[length] == '=') otherwise = line + length + 1;
    return otherwise;
}

static long number(const char *key, const char *otherwise) { return strtol(setting(key, otherwise), NULL, 0); }
static int is(const char *key, const char *value) { return !strcmp(setting(key, ""), value); }

static int switched_on(const char *key) {
    char name[128];
    snprintf(name, sizeof name, "%s", setting(key, "="));
    char *text = strchr(name, '=');
    *text++ = 0;
    return !*name || (getenv(name) && strstr(getenv(name), text));
}

static void log_process(long id) {
    FILE *log = fopen(setting("log", ""), "a");
    if (log) fprintf(log, "%ld\n", id), fclose(log);
}

static void hang(void) {
#ifdef _WIN32
    Sleep(INFINITE);
#else
    signal(SIGTERM, SIG_IGN);
    for (;;) pause();
#endif
}

static void start_process(int detached) {
#ifdef _WIN32
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION started;
    char command[1024];
    snprintf(command, sizeof command, "%s", setting("helper", ""));
    if (CreateProcessA(NULL, command, NULL, NULL, TRUE, detached ? DETACHED_PROCESS : 0, NULL, NULL, &startup, &started))
        log_process(started.dwProcessId);
#else
    pid_t id = fork();
    if (id) return log_process(id);
    if (detached) {
        setsid();
        for (int fd = 0; fd < 64; fd++) close(fd);
    }
    hang();
#endif
}

#ifdef _WIN32
static DWORD WINAPI crash(void *unused) { return *(volatile int *)8 = 0; }
#endif

static void reach(const char *place) {
    if (is("clash", place) && strlen(getenv("FAKE_DRIVERS_LOADED")) > 1) {
        fputs("CommandLine Error: Option 'enable-value-profiling' registered more than once!\n", stderr);
        abort();
    }
    if (strcmp(setting("at", "platforms"), place)) return;
    if (setting("while", NULL) && access(setting("while", ""), F_OK)) return;
    if (number("on", "0") && number("on", "0") != current_device + 1) return;
    if (is("fault", "fork") || is("fault", "daemon") || is("fault", "stall")) start_process(is("fault", "daemon"));
    if (is("fault", "hang") || is("fault", "stall")) hang();
#ifdef _WIN32
    if (is("fault", "thread")) WaitForSingleObject(CreateThread(NULL, 0, crash, NULL, 0, NULL), INFINITE);
#endif
    for (volatile unsigned turn = 0; is("fault", "spin");) turn++;
    for (clock_t start = clock(); is("fault", "work") && clock() - start < CLOCKS_PER_SEC / 2;) continue;
    if (is("fault", "segv")) *(volatile int *)8 = 0;
    if (is("fault", "abort")) abort();
    if (is("fault", "exit")) exit(0);
    if (is("fault", "print")) printf("{\"End\":true}\n\033[31mdriver chatter"), fflush(stdout);
}

static int answer(const void *value, size_t length, size_t size, void *out, size_t *size_out) {
    if (out && size < length) return INVALID_VALUE;
    if (out) memcpy(out, value, length);
    if (size_out) *size_out = length;
    return 0;
}

#define TEXT_ANSWER(text) answer(text, strlen(text) + 1, size, out, size_out)
#define ANSWER(type, ...) answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), size, out, size_out)

static int lacks(const char *key) {
#ifdef _WIN32
    return 0;
#else
    return !is(key, "") && !dlopen(setting(key, ""), RTLD_NOW);
#endif
}

static int list_platforms(uint32_t room, void **out, uint32_t *count) {
    reach("platforms");
    int declines = number("decline", "0") || lacks("part");
    if (count) *count = !declines;
    if (declines) return -1001;
    if (out && room) *out = &platform;
    return 0;
}

static int platform_info(void *self, uint32_t query, size_t size, void *out, size_t *size_out) {
    switch (query) {
    case 0x900: return TEXT_ANSWER("FULL_PROFILE");
    case 0x901: return TEXT_ANSWER("OpenCL 3.0 fake");
    case 0x902: return TEXT_ANSWER(setting("platform", "Fake"));
    case 0x903: return TEXT_ANSWER(setting("vendor", "Fake vendor"));
    case 0x904: return TEXT_ANSWER(setting("platform_extensions", "cl_khr_icd"));
    case 0x920: return TEXT_ANSWER("FAKE");
    }
    return INVALID_VALUE;
}

static uint64_t device_type(void) { return is("type", "cpu") ? 2 : is("type", "accelerator") ? 8 : 4; }

static int list_devices(void *self, uint64_t type, uint32_t room, void **out, uint32_t *count) {
    reach("devices");
    static FILE *node;
    if (!node) node = fopen(setting("opens", ""), "r+");
    uint32_t have = (node || !setting("opens", NULL)) && switched_on("devices_if") && type & (device_type() | 1) ? number("count", "1") : 0;
    if (count) *count = have;
    for (uint32_t i = 0; out && i < have && i < room; i++) out[i] = &devices[i];
    return have ? 0 : -1;
}

static int device_info(object *self, uint32_t query, size_t size, void *out, size_t *size_out) {
    char text[4096] = "";
    switch (query) {
    case 0x1000: return ANSWER(uint64_t, device_type());
    case 0x1001: return ANSWER(uint32_t, number("vendor_id", "0"));
    case 0x1004: return ANSWER(size_t, 256);
    case 0x1010: return ANSWER(uint64_t, (uint64_t)number("memory", "4096") << 18);
    case 0x1023: return ANSWER(uint64_t, 32768);
    case 0x1016: case 0x1027: case 0x1028: return ANSWER(uint32_t, 1);
    case 0x101F: return ANSWER(uint64_t, (uint64_t)number("memory", "4096") << 20);
    case 0x102B: return TEXT_ANSWER(setting("device", "Fake GPU"));
    case 0x102C: return TEXT_ANSWER(setting("vendor", "Fake vendor"));
    case 0x102D: return TEXT_ANSWER(setting("driver", "1.0"));
    case 0x102E: return TEXT_ANSWER("FULL_PROFILE");
    case 0x1031: return ANSWER(void *, &platform);
    case 0x1035: return ANSWER(uint32_t, number("integrated", "0"));
    case 0x4038: return TEXT_ANSWER(setting("board", ""));
    case 0x410F: return ANSWER(uint32_t, 0, number("bus", "0") + self->index, number("slot", "0"), 0);
    case 0x102F:
        snprintf(text, sizeof text, "OpenCL %s fake", setting("version", "1.2"));
        return TEXT_ANSWER(text);
    case 0x1030:
        snprintf(text, sizeof text, "%s%s%s", setting("extensions", "cl_khr_fp64"),
                 setting("doubles_if", NULL) && switched_on("doubles_if") ? " cl_khr_fp64" : "",
                 setting("bus", NULL) ? " cl_khr_pci_bus_info" : "");
        return TEXT_ANSWER(text);
    case 0x106F: {
        size_t length = 0;
        int used;
        for (const char *rest = setting("features", ""); sscanf(rest, "%63s%n", text + length + 4, &used) == 1; rest += used)
            length += 68;
        return answer(text, length, size, out, size_out);
    }
    }
    return INVALID_VALUE;
}

static void *created(int *error) {
    if (error) *error = 0;
    return &other;
}

static void *create_context(void *properties, uint32_t count, object **list, void *notify, void *data, int *error) {
    current_device = list[0]->index;
    return created(error);
}

static int context_info(void *context, uint32_t query, size_t size, void *out, size_t *size_out) {
    return query == 0x1081 ? ANSWER(void *, &devices[current_device]) : query == 0x1083 ? ANSWER(uint32_t, 1) : INVALID_VALUE;
}

static void *create_queue(void *context, void *device, uint64_t properties, int *error) {
#ifndef _WIN32
    const char *folder = is("scratch", "$TMPDIR") ? getenv("TMPDIR") : setting("scratch", NULL);
    if (setting("scratch", NULL) && access(folder && *folder ? folder : "/tmp", W_OK)) return *error = -6, NULL;
#endif
    return created(error);
}

/* pyopencl makes its queue in the way of OpenCL 2.0, and so fails on a driver that passes the probe. */
static void *refuse_queue(void *context, void *device, void *properties, int *error) { return *error = -59, NULL; }

static void *create_kernel(void *program, const char *name, int *error) { return created(error); }
static int succeed(void) { return 0; }

static void *create_buffer(void *context, uint64_t flags, size_t size, void *from, int *error) {
    if (from && size <= sizeof buffer) memcpy(buffer, from, size);
    return created(error);
}

static void *create_program(void *context, uint32_t count, const char **source, size_t *lengths, int *error) {
    in_doubles = strstr(source[0], "double") != NULL;
    source_matches = strstr(source[0], setting("source", "")) && (long)strlen(source[0]) > number("longer", "0");
    snprintf(program_source, sizeof program_source, "%.*s", lengths && *lengths ? (int)*lengths : (int)strlen(source[0]), source[0]);
    return created(error);
}

static int build_program(void) {
    if (source_matches) reach("build");
    return (is("result", "nobuild") && source_matches) || lacks("compiler") ? -11 : 0;
}

static int program_info(void *program, uint32_t query, size_t size, void *out, size_t *size_out) {
    return query == 0x1164 ? TEXT_ANSWER(program_source) : INVALID_VALUE;
}

static int build_info(void *program, void *device, uint32_t query, size_t size, void *out, size_t *size_out) {
    const char *log = setting("build_log", is("compiler", "") ? "error: the back end is missing" : "");
    return TEXT_ANSWER(log);
}

/* The only kernel that this hardware knows is the probe's. */
static int run_kernel(void *queue, void *kernel, uint32_t dimensions, size_t *offset, size_t *items) {
    reach("kernel");
    for (size_t i = 0; i < *items && !is("result", "stale"); i++) {
        double *wide = (double *)buffer + i;
        float *narrow = (float *)buffer + i;
        if (!in_doubles) *narrow = *narrow * 3 + i;
        else *wide = is("result", "float") ? (float)*wide * 3 + i : *wide * 3 + i;
    }
    return 0;
}

static int read_buffer(void *queue, void *memory, uint32_t blocking, size_t offset, size_t size, void *out) {
    memcpy(out, buffer, size);
    return 0;
}

static const struct { const char *name; int slot; void *address; } functions[] = {
    {"clGetPlatformInfo", 1, platform_info}, {"clGetDeviceIDs", 2, list_devices}, {"clGetDeviceInfo", 3, device_info},
    {"clCreateContext", 4, create_context}, {"clCreateCommandQueue", 9, create_queue},
    {"clCreateBuffer", 14, create_buffer}, {"clCreateProgramWithSource", 26, create_program},
    {"clBuildProgram", 30, build_program}, {"clGetProgramBuildInfo", 33, build_info},
    {"clCreateKernel", 34, create_kernel}, {"clSetKernelArg", 38, succeed},
    {"clEnqueueReadBuffer", 48, read_buffer}, {"clEnqueueNDRangeKernel", 59, run_kernel},
    {"clRetainContext", 6, succeed}, {"clReleaseContext", 7, succeed}, {"clGetContextInfo", 8, context_info},
    {"clGetProgramInfo", 32, program_info}, {"clFinish", 47, succeed},
    {"clRetainDevice", 94, succeed}, {"clReleaseDevice", 95, succeed}, {"clCreateCommandQueueWithProperties", 123, refuse_queue},
};

static void *function_for_platform(void *self, const char *name) {
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (!strcmp(name, functions[i].name)) return functions[i].address;
    return NULL;
}

static int set_dispatch_data(void *self, void *data) {
    platform.loader_data = other.loader_data = data;
    for (int i = 0; i < MAX_DEVICES; i++) devices[i].loader_data = data;
    return 0;
}

EXPORT void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return list_platforms;
    if (!number("icd2", "0")) return strcmp(name, "clGetPlatformInfo") ? NULL : platform_info;
    if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return function_for_platform;
    return strcmp(name, "clIcdSetPlatformDispatchDataKHR") ? NULL : set_dispatch_data;
}

static void read_config(void) {
    char path[4096] = "";
#ifdef _WIN32
    HMODULE self;
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, config, &self);
    GetModuleFileNameA(self, path, sizeof path - 8);
#else
    Dl_info self;
    if (!dladdr(config, &self) || !realpath(self.dli_fname, path)) return;
#endif
    FILE *file = fopen(strcat(path, ".conf"), "r");
    if (!file) return;
    config_size = fread(config, 1, sizeof config - 1, file);
    fclose(file);
    for (size_t i = 0; i < config_size; i++)
        if (config[i] == '\n') config[i] = 0;
}

__attribute__((constructor)) static void load(void) {
    read_config();
    log_process(getpid());
    platform.dispatch = other.dispatch = table;
    for (int i = 0; i < MAX_DEVICES; i++) devices[i] = (object){table, NULL, i};
    if (number("icd2", "0"))
        table[0] = table[31] = (void *)0x4F50454E434C3331;
    else
        for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) table[functions[i].slot] = functions[i].address;
    if (setting("clash", NULL)) putenv(getenv("FAKE_DRIVERS_LOADED") ? "FAKE_DRIVERS_LOADED=many" : "FAKE_DRIVERS_LOADED=1");
    reach("load");
}
