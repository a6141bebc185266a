/* On Linux, the preloaded library that watches a process. It does nothing until the process turns to OpenCL.
 *
 * Every loader first reads OCL_ICD_FILENAMES or OCL_ICD_VENDORS, then opens each driver and looks up one function in it. That holds for one
 * that is linked in, and for one with no layers. dlopen and dlsym depend on who calls them, hence the tail calls. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include "native.h"

#define EXPORT __attribute__((visibility("default")))
#ifdef __x86_64__
#define OLDEST_GLIBC "GLIBC_2.2.5"
#define FAULT_ADDRESS(context) context->uc_mcontext.gregs[REG_RIP]
#else
#define OLDEST_GLIBC "GLIBC_2.17"
#define FAULT_ADDRESS(context) context->uc_mcontext.pc
#endif

static void *(*real_dlopen)(const char *, int), *(*real_dlsym)(void *, const char *), *loader;
static char *(*real_dlerror)(void), records[PATH];
static int has_tried;
extern int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *);
/* The last dlopen, whose outcome shows only in dlerror. */
static struct { uint64_t thread; int by_loader; char name[PATH]; } pending;

static char *variable(const char *name) {
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=') return *entry + length + 1;
    return NULL;
}

/* Another library's constructor may call in before this one's has run. */
static void start(void) {
    static int has_folder;
    /* A sanitizer calls in even before there are variables. */
    if (!has_folder && environ) COPY(records, variable("CLRESOLVE_RECORDS")), has_folder = 1;
    if (real_dlsym) return;
    real_dlopen = dlvsym(RTLD_NEXT, "dlopen", OLDEST_GLIBC);
    real_dlerror = dlvsym(RTLD_NEXT, "dlerror", OLDEST_GLIBC);
    real_dlsym = dlvsym(RTLD_NEXT, "dlsym", OLDEST_GLIBC);
}

static Dl_info module_at(void *address) {
    Dl_info module = {0};
    dladdr(address, &module);
    return module;
}

static void on_fault(int number, siginfo_t *info, void *context) {
    if (!record->fault) {
        record->fault = number, record->fault_thread = this_thread();
        void *address = context ? (void *)FAULT_ADDRESS(((ucontext_t *)context)) : NULL;
        record->called_null = context && !address;
        COPY(record->fault_module, module_at(address).dli_fname);
    }
    signal(number, SIG_DFL);
    if (!info || info->si_code <= 0) raise(number); /* Otherwise the instruction faults again. */
}

/* It leaves a program's own handlers alone. */
static void catch_faults(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    struct sigaction before, ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t n = 0; n < sizeof faults / sizeof *faults; n++)
        if (!sigaction(faults[n], NULL, &before) && before.sa_handler == SIG_DFL) sigaction(faults[n], &ours, NULL);
}

static int open_record(void) {
    struct rlimit limit;
    if (!records[0] || __atomic_exchange_n(&has_tried, 1, __ATOMIC_ACQUIRE)) return record != NULL;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < sizeof *record) return 0;
    char path[PATH + 16];
    int file = -1, errno_before = errno;
    for (int n = 0; file < 0 && n < RECORDS; n++)
        snprintf(path, sizeof path, "%s/%d", records, n), file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* With the room reserved, a full disk cannot kill the program later. */
    struct record *mapped = posix_fallocate(file, 0, sizeof *record) ? MAP_FAILED : mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped != MAP_FAILED) {
        mapped->pid = getpid(), mapped->size = sizeof *record, mapped->is_idle = 1;
        if (readlink("/proc/self/exe", mapped->program, PATH - 1) < 0 || !getcwd(mapped->folder, PATH)) mapped->folder[0] = 0;
        record = mapped;
        catch_faults();
    }
    errno = errno_before;
    return record != NULL;
}

/* Adds to a list of strings, which an empty one ends. */
static void append(char *list, size_t room, size_t *used, const char *text) {
    size_t size = strlen(text) + 1;
    if (size > 1 && *used + size < room) memcpy(list + *used, text, size), list[*used += size] = 0;
}

static int note_library(struct dl_phdr_info *module, size_t size, void *used) {
    (void)size;
    append(record->libraries, sizeof record->libraries, used, module->dlpi_name);
    return 0;
}

static void note_loader(Dl_info module) {
    loader = module.dli_fbase, record->has_loader = 1;
    COPY(record->loader, module.dli_fname);
}

/* Notes the process as it is when its loader begins to look for drivers. CUDA's then cuts up its variables in place. */
static void note_start(void *caller) {
    if (!record->is_idle && module_at(caller).dli_fbase == loader) return;
    note_loader(module_at(caller));
    size_t libraries = 0, variables = 0;
    if (!record->driver_count) dl_iterate_phdr(note_library, &libraries);
    for (char **entry = environ; entry && *entry; entry++) append(record->variables, sizeof record->variables, &variables, *entry);
    record->is_idle = 0;
}

static char *read_variable(const char *name, void *caller) {
    if (name[0] == 'O' && (!strcmp(name, "OCL_ICD_VENDORS") || !strcmp(name, "OCL_ICD_FILENAMES")) && (start(), open_record())) note_start(caller);
    return variable(name);
}

EXPORT char *getenv(const char *name) { return read_variable(name, __builtin_return_address(0)); }

/* A process with raised privileges preloads nothing, so these need not look for them. CUDA's loader has the older name. */
EXPORT char *secure_getenv(const char *name) { return read_variable(name, __builtin_return_address(0)); }
EXPORT char *__secure_getenv(const char *name) { return read_variable(name, __builtin_return_address(0)); }

static int find_loader(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *name = strrchr(module->dlpi_name, '/');
    if (name && !strncmp(name, "/libOpenCL", 10) && open_record()) note_loader((Dl_info){.dli_fname = module->dlpi_name, .dli_fbase = (void *)module->dlpi_addr});
    return loader != NULL;
}

/* A fork that has yet to start its drivers gets a record of its own. */
static void after_fork(void) {
    is_fork = record && record->driver_count;
    if (!is_fork) record = NULL, loader = NULL, has_tried = 0;
}

__attribute__((constructor)) static void begin(void) {
    start();
    __register_atfork(NULL, NULL, after_fork, NULL);
    if (!loader) dl_iterate_phdr(find_loader, NULL);
}

static int is_in_call(void) {
    for (int n = 0; record && n < CALLS; n++)
        if (record->calls[n].busy && record->calls[n].thread == this_thread()) return 1;
    return 0;
}

static char *note_outcome(char *error) {
    if (pending.thread != this_thread()) return error;
    pending.thread = 0;
    int is_loader = strstr(pending.name, "libOpenCL") != NULL;
    if (!error && is_loader && !loader) dl_iterate_phdr(find_loader, NULL);
    if (error && (is_loader || pending.by_loader || strstr(error, "libOpenCL") || strstr(error, "OPENCL_") || is_in_call()) && open_record())
        note_failed_open(pending.name, error, pending.by_loader);
    if (error && pending.by_loader) record->loading[0] = 0;
    return error;
}

/* The linker drops an unread error at its next call, so reading it just before takes nothing from the program. */
static void settle(void) {
    start();
    if (pending.thread == this_thread()) note_outcome(real_dlerror());
}

EXPORT char *dlerror(void) { return start(), note_outcome(real_dlerror()); }

EXPORT void *dlopen(const char *name, int mode) {
    settle();
    if (name && !(mode & RTLD_NOLOAD)) {
        COPY(pending.name, name);
        pending.by_loader = loader && module_at(__builtin_return_address(0)).dli_fbase == loader, pending.thread = this_thread();
        if (pending.by_loader && record->is_idle) note_start(__builtin_return_address(0)); /* An old loader reads no variable. */
        if (pending.by_loader) COPY(record->loading, name);
    }
    __attribute__((musttail)) return real_dlopen(name, mode);
}

EXPORT void *dlsym(void *library, const char *name) {
    settle();
    if (!loader || strcmp(name, EXTENSION_FUNCTION) || module_at(__builtin_return_address(0)).dli_fbase != loader)
        __attribute__((musttail)) return real_dlsym(library, name);
    struct link_map *driver;
    void *real = dlinfo(library, RTLD_DI_LINKMAP, &driver) ? NULL : real_dlsym(library, name);
    record->loading[0] = 0;
    return real ? adopt(real, driver->l_name, NULL) : NULL;
}

__attribute__((destructor)) static void finish(void) {
    settle();
    if (record && record->pid == (uint32_t)getpid()) record->exit_thread = this_thread();
}
