/* What the parts of the library share. internal/trace/record.go mirrors the record, field for field. */
#include <stddef.h>
#include <stdint.h>

#define EXTENSION_FUNCTION "clGetExtensionFunctionAddress"

enum { PATH = 1024, NAME = 40, DRIVERS = 16, DEVICES = 64, CALLS = 32, BUILDS = 64, FAILURES = 16, OPENS = 48, RECORDS = 128 };

/* Every argument of an OpenCL function fits in a word. */
typedef uintptr_t word;

/* A driver's or a device's number is its index plus one, so that 0 means none. */
struct call { uint32_t busy, driver, device, serial; uint64_t thread; char name[NAME]; };
struct driver_facts { uint64_t asked; uint32_t platforms, asks; char library[PATH]; };
struct device_facts { uint64_t kernels, type; uint32_t driver, ordinal; char name[256]; };
struct build { int32_t code; uint32_t device; char options[PATH], log[PATH]; };
struct failure { uint64_t kernels; int32_t code; uint32_t driver, device, build; char call[NAME], detail[8192]; };
struct failed_open { uint32_t by_loader; char name[PATH], error[PATH]; };

/* One process's facts. It is a mapped file, so it outlives a crash, and it never grows. */
struct record {
    uint32_t size, pid;
    struct call calls[CALLS];
    /* The driver that the loader is opening. */
    char loading[PATH];

    uint32_t driver_count, device_count, build_count, failure_count, open_count, has_loader, fault, source_build;
    /* is_idle: its loader has not been called. has_result: it has seen a kernel end. in_fork: a fork has called a driver. */
    uint32_t is_idle, has_result, in_fork;
    /* Whether the fault was a call of the address 0, and the device of the newest context. */
    uint32_t called_null, current;
    /* The query that a driver refused, if no call has followed. */
    struct refusal { int32_t code; uint32_t driver, query, room, needed; char call[NAME]; } refusal;
    uint64_t fault_thread, exit_thread;
    char program[PATH], folder[PATH], loader[PATH], fault_module[PATH];
    struct driver_facts drivers[DRIVERS];
    struct device_facts devices[DEVICES];
    struct build builds[BUILDS];
    struct failure failures[FAILURES];
    struct failed_open opens[OPENS];
    /* Lists of strings, as they were when the loader started. */
    char libraries[64 << 10], variables[64 << 10];
    /* The source of the build source_build. */
    char source[512 << 10];
};

/* It is NULL unless the process is watched. */
extern struct record *record;
/* It is true in the fork of a process that had started a driver. */
extern int is_fork;

/* Returns what a loader should get in place of a driver's clGetExtensionFunctionAddress.
 * If only is not NULL it starts with ORDINAL[,BUS], and the driver shows no other device. */
void *adopt(void *get_extension, const char *library, const char *only);

void note_failed_open(const char *name, const char *error, int by_loader);
void copy_text(char *to, size_t room, const char *from);
#define COPY(to, from) copy_text(to, sizeof(to), from)

/* Each system has its own of these. */
uint64_t this_thread(void);
int make_writable(void *address, size_t size);
