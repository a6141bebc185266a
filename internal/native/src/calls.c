/* Stands between a loader and its drivers, by editing their dispatch tables. It records calls, and hides devices. */
#include <stdlib.h>
#include <string.h>

#include "native.h"

enum { SLOTS = 139, PLATFORMS = 8, ARGUMENTS = 14, NOT_FOUND = -1, INVALID_VALUE = -30, DEFAULT = 1, CPU = 2, GPU = 4, ALL = -1 };
enum { PLATFORM_INFO = 1, DEVICE_IDS = 2, DEVICE_INFO = 3, CONTEXT = 4, FROM_TYPE = 5, CONTEXT_INFO = 8, QUEUE_INFO = 12, PROGRAM_INFO = 32, BUILD_INFO = 33 };
#define ICD2_TAG 0x4F50454E434C3331

#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m, word n
typedef word (*function)(PARAMETERS);
#define CALL(address, ...) call(address, (word[ARGUMENTS]){__VA_ARGS__})
#define ADD(counter) __atomic_fetch_add(&(counter), 1, __ATOMIC_RELAXED)

static word call(void *address, const word *x) {
    return address ? ((function)address)(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], x[13]) : (word)INVALID_VALUE;
}

/* What is special about a function. OTHER and all after it take an object of the driver's first, and from FINISH on that
 * is a queue. A TRANSFER waits if its third argument says so, and SHARED_MEMORY if its second does. */
enum kind { NEW_CONTEXT, WAIT, OTHER, QUERY, NEW_QUEUE, BUILD, NEW_KERNEL, EVENT_INFO, CALLBACK, FINISH, TRANSFER, SHARED_MEMORY, KERNEL };

/* Name, slot, the version whose table has that slot, the argument that takes the error code (0 if it is returned), kind. */
#define WATCHED(X) \
    X(clGetPlatformInfo, 1, 10, 0, QUERY) \
    X(clGetDeviceInfo, 3, 10, 0, QUERY) \
    X(clCreateContext, 4, 10, 5, NEW_CONTEXT) \
    X(clCreateCommandQueue, 9, 10, 3, NEW_QUEUE) \
    X(clCreateCommandQueueWithProperties, 123, 20, 3, NEW_QUEUE) \
    X(clCreateBuffer, 14, 10, 4, OTHER) \
    X(clCreateImage2D, 15, 10, 7, OTHER) \
    X(clCreateImage3D, 16, 10, 10, OTHER) \
    X(clCreateImage, 96, 12, 5, OTHER) \
    X(clCreateProgramWithSource, 26, 10, 4, OTHER) \
    X(clCreateProgramWithBinary, 27, 10, 6, OTHER) \
    X(clCreateProgramWithIL, 138, 21, 3, OTHER) \
    X(clBuildProgram, 30, 10, 0, BUILD) \
    X(clCompileProgram, 98, 12, 0, BUILD) \
    X(clLinkProgram, 99, 12, 8, OTHER) \
    X(clCreateKernel, 34, 10, 2, NEW_KERNEL) \
    X(clSetKernelArg, 38, 10, 0, OTHER) \
    X(clWaitForEvents, 41, 10, 0, WAIT) \
    X(clGetEventInfo, 42, 10, 0, EVENT_INFO) \
    X(clSetEventCallback, 81, 11, 0, CALLBACK) \
    X(clFinish, 47, 10, 0, FINISH) \
    X(clEnqueueReadBuffer, 48, 10, 0, TRANSFER) \
    X(clEnqueueWriteBuffer, 49, 10, 0, TRANSFER) \
    X(clEnqueueReadImage, 51, 10, 0, TRANSFER) \
    X(clEnqueueMapBuffer, 56, 10, 9, TRANSFER) \
    X(clEnqueueMapImage, 57, 10, 11, TRANSFER) \
    X(clEnqueueReadBufferRect, 86, 11, 0, TRANSFER) \
    X(clEnqueueSVMMemcpy, 128, 20, 0, SHARED_MEMORY) \
    X(clEnqueueSVMMap, 130, 20, 0, SHARED_MEMORY) \
    X(clEnqueueNDRangeKernel, 59, 10, 0, KERNEL) \
    X(clEnqueueTask, 60, 10, 0, KERNEL)

struct row { char name[NAME]; int slot, since, error_at; enum kind kind; };

static struct driver {
    void *get_extension, *list_platforms, *find_function, **table, *real[SLOTS];
    word platforms[PLATFORMS], shown, shown_platform, shown_type;
    /* current is the device of the newest context, and sorting counts the questions with which ocl-icd ranks platforms. */
    uint32_t platform_count, has_devices, current, sorting;
    /* The ordinal and the PCI bus of the one device to show. Either may be -1. */
    int only, bus;
} drivers[DRIVERS];
static uint32_t driver_count;
static struct { word handle, queue; } devices[DEVICES];

struct record *record;
int is_fork;

void copy_text(char *to, size_t room, const char *from) {
    size_t length = from ? strnlen(from, room - 1) : 0;
    memcpy(to, from ? from : "", length);
    to[length] = 0;
}

/* A full list goes on in its last place. */
static uint32_t next_place(uint32_t *count, uint32_t room) {
    uint32_t place = ADD(*count);
    return place < room ? place : room - 1;
}

void note_failed_open(const char *name, const char *error, int by_loader) {
    struct failed_open *entry = &record->opens[next_place(&record->open_count, OPENS)];
    entry->by_loader = by_loader;
    COPY(entry->name, name);
    COPY(entry->error, error);
}

static uint32_t number_of(struct driver *driver) { return driver - drivers + 1; }

/* An object starts with its driver's table. */
static struct driver *driver_of(word object) {
    struct driver *driver = drivers;
    while (driver < drivers + driver_count - 1 && driver->table != *(void ***)object) driver++;
    return driver;
}

static uint32_t device_of(struct driver *driver, word handle) {
    for (uint32_t n = 0; n < record->device_count && n < DEVICES; n++)
        if (devices[n].handle == handle) return n + 1;
    return driver->current;
}

static uint32_t device_of_queue(struct driver *driver, word queue) {
    for (uint32_t n = 0; n < record->device_count && n < DEVICES; n++)
        if (devices[n].queue == queue) return n + 1;
    word handle = 0;
    CALL(driver->real[QUEUE_INFO], queue, 0x1091, sizeof handle, (word)&handle);
    uint32_t device = device_of(driver, handle);
    if (device) devices[device - 1].queue = queue;
    return device;
}

/* Marks a call as under way. If the process dies or stalls, the mark says where. */
static struct call *enter(const char name[static NAME], struct driver *driver, uint32_t device) {
    if (record && record->refusal.code) record->refusal.code = 0;
    for (struct call *mark = record ? record->calls : NULL; mark && mark < record->calls + CALLS; mark++) {
        if (mark->busy || __atomic_exchange_n(&mark->busy, 1, __ATOMIC_ACQUIRE)) continue;
        mark->driver = number_of(driver), mark->device = device, mark->thread = this_thread(), mark->serial++;
        memcpy(mark->name, name, NAME);
        return mark;
    }
    return NULL;
}
#define ENTER(name, driver) enter((char[NAME]){name}, driver, 0)

static void leave(struct call *mark) {
    if (mark) __atomic_store_n(&mark->busy, 0, __ATOMIC_RELEASE);
}

static uint64_t kernels_so_far(void) {
    uint64_t sum = 0;
    for (int n = 0; n < DEVICES; n++) sum += record->devices[n].kernels;
    return sum;
}

/* Returns the place for a failure's details, or NULL. The first failure after the last kernel always has one. */
static struct failure *note_failure(const char *name, int32_t code, struct driver *driver, uint32_t device) {
    uint64_t kernels = kernels_so_far();
    if (record->failure_count >= FAILURES && record->failures[FAILURES - 1].kernels == kernels) return NULL;
    struct failure *failure = &record->failures[next_place(&record->failure_count, FAILURES)];
    failure->kernels = kernels, failure->code = code, failure->driver = number_of(driver), failure->device = device;
    failure->build = failure->detail[0] = 0;
    COPY(failure->call, name);
    return failure;
}

/* Healthy programs have many queries refused, so only one that is the last call counts. */
static void note_refusal(const struct row *row, int32_t code, struct driver *driver, const word *x) {
    size_t needed = 0;
    CALL(driver->real[row->slot], x[0], x[1], 0, 0, (word)&needed);
    record->refusal = (struct refusal){code, number_of(driver), x[1], x[2], x[3] ? needed : 0, ""};
    COPY(record->refusal.call, row->name);
}

static void copy_log(char *to, size_t room, struct driver *driver, word program, uint32_t device) {
    size_t size = 0;
    word handle = device ? devices[device - 1].handle : 0;
    char *log = handle && !(int32_t)CALL(driver->real[BUILD_INFO], program, handle, 0x1183, 0, 0, (word)&size) ? calloc(size + 1, 1) : NULL;
    if (log) CALL(driver->real[BUILD_INFO], program, handle, 0x1183, size, (word)log);
    copy_text(to, room, log);
    free(log);
}

/* Returns the build's number. Its source is kept, unless that of a failure since the last kernel is there. */
static uint32_t note_build(struct driver *driver, uint32_t device, const word *x) {
    uint32_t place = next_place(&record->build_count, BUILDS);
    record->builds[place].device = device, record->builds[place].code = record->builds[place].log[0] = 0;
    COPY(record->builds[place].options, (const char *)x[3]);
    uint64_t kernels = kernels_so_far();
    for (int n = 0; n < FAILURES; n++)
        if (record->source_build && record->failures[n].build == record->source_build && record->failures[n].kernels == kernels) return place + 1;
    record->source[0] = 0;
    record->source_build = (int32_t)CALL(driver->real[PROGRAM_INFO], x[0], 0x1164, sizeof record->source - 1, (word)record->source) ? 0 : place + 1;
    return place + 1;
}

/* Tells whether a call that has succeeded shows that earlier commands have ended. */
static int has_waited(enum kind kind, const word *x) {
    if (kind == EVENT_INFO) return (uint32_t)x[1] == 0x11D3 && x[3] && !*(int32_t *)x[3];
    return kind == WAIT || kind == CALLBACK || kind == FINISH || (kind == TRANSFER && (uint32_t)x[2]) || (kind == SHARED_MEMORY && (uint32_t)x[1]);
}

static word watch(const struct row *row, word *x) {
    struct driver *driver = driver_of(row->kind == NEW_CONTEXT ? *(word *)x[2] : row->kind == WAIT ? *(word *)x[1] : x[0]);
    uint32_t device = driver->current, build = 0;
    if (row->kind == NEW_CONTEXT) record->current = device = driver->current = device_of(driver, *(word *)x[2]);
    if (row->kind == NEW_QUEUE) device = device_of(driver, x[1]);
    if (row->kind >= FINISH) device = driver->current = device_of_queue(driver, x[0]);
    if (row->kind == BUILD) build = note_build(driver, device = x[2] ? device_of(driver, *(word *)x[2]) : device, x);
    int32_t own_code = 0, *code = &own_code;
    if (row->error_at && x[row->error_at]) code = (int32_t *)x[row->error_at];
    if (row->error_at) x[row->error_at] = (word)code;

    if (is_fork && row->kind != QUERY) record->in_fork = 1;
    struct call *mark = enter(row->name, driver, device);
    word result = call(driver->real[row->slot], x);
    leave(mark);

    int32_t error = !row->error_at ? (int32_t)result : result ? 0 : *code;
    if (row->kind == KERNEL && !error && device) ADD(record->devices[device - 1].kernels);
    if (!error && !record->has_result && has_waited(row->kind, x)) record->has_result = kernels_so_far() != 0;
    /* A new queue may have the address of one that was released. */
    for (int n = 0; row->kind == NEW_QUEUE && n < DEVICES; n++) devices[n].queue = n + 1 == (int)device ? result : 0;
    if (build) record->builds[build - 1].code = error, copy_log(record->builds[build - 1].log, PATH, driver, x[0], device);
    if (error && row->kind == QUERY) note_refusal(row, error, driver, x);
    struct failure *failure = error && row->kind != EVENT_INFO && row->kind != QUERY ? note_failure(row->name, error, driver, device) : NULL;
    if (failure && build) failure->build = build, copy_log(failure->detail, sizeof failure->detail, driver, x[0], device);
    if (failure && row->kind == NEW_KERNEL) COPY(failure->detail, (const char *)x[1]);
    return result;
}

#define WRAPPER(name, ...) \
    static const struct row row_##name = {#name, __VA_ARGS__}; \
    static word watch_##name(PARAMETERS) { return watch(&row_##name, (word[]){a, b, c, d, e, f, g, h, i, j, k, l, m, n}); }
WATCHED(WRAPPER)
#define ENTRY(name, ...) {#name, &row_##name, watch_##name},
static const struct { const char *name; const struct row *row; function wrapper; } wrappers[] = {WATCHED(ENTRY)};

/* Asks as Khronos, NVIDIA and AMD each have it. Returns -1 if none answers. */
static int bus_of(struct driver *driver, word device) {
    uint32_t answer[6] = {0};
    if (!(int32_t)CALL(driver->real[DEVICE_INFO], device, 0x410F, 16, (word)answer)) return answer[1];
    if (!(int32_t)CALL(driver->real[DEVICE_INFO], device, 0x4008, 4, (word)answer)) return answer[0];
    return (int32_t)CALL(driver->real[DEVICE_INFO], device, 0x4037, 24, (word)answer) ? -1 : ((uint8_t *)answer)[21];
}

static uint64_t type_of(struct driver *driver, word device) {
    uint64_t type = 0;
    CALL(driver->real[DEVICE_INFO], device, 0x1000, sizeof type, (word)&type);
    return type;
}

static void note_device(struct driver *driver, word device, int ordinal) {
    if (!record) return;
    uint32_t place = next_place(&record->device_count, DEVICES);
    struct device_facts *facts = &record->devices[place];
    devices[place].handle = device, facts->type = type_of(driver, device), facts->driver = number_of(driver), facts->ordinal = ordinal;
    CALL(driver->real[DEVICE_INFO], device, 0x102B, sizeof facts->name - 1, (word)facts->name);
}

/* Numbers a driver's devices as the probe does: through all its platforms, from 0. It picks one as Device.Among does. */
static void find_devices(struct driver *driver) {
    if (__atomic_exchange_n(&driver->has_devices, 1, __ATOMIC_ACQUIRE)) return;
    int ordinal = 0, shown_ordinal = 0;
    driver->shown = 0;
    for (word *platform = driver->platforms; platform < driver->platforms + driver->platform_count; platform++) {
        word list[DEVICES];
        uint32_t count = 0;
        if ((int32_t)CALL(driver->real[DEVICE_IDS], *platform, (uint32_t)ALL, DEVICES, (word)list, (word)&count)) continue;
        for (word *handle = list; handle < list + count && handle < list + DEVICES; handle++, ordinal++) {
            if (driver->only < 0) note_device(driver, *handle, ordinal);
            else if (driver->bus < 0 ? ordinal == driver->only : bus_of(driver, *handle) == driver->bus && (!driver->shown || ordinal == driver->only))
                driver->shown = *handle, driver->shown_platform = *platform, shown_ordinal = ordinal;
        }
    }
    if (driver->shown) driver->shown_type = type_of(driver, driver->shown) | DEFAULT, note_device(driver, driver->shown, shown_ordinal);
}

static void note_question(struct driver *driver, word type, int only_counts) {
    static const uint32_t ranking[] = {GPU, CPU, ALL};
    if (!record) return;
    struct driver_facts *facts = &record->drivers[number_of(driver) - 1];
    record->loading[0] = 0;
    driver->sorting += driver->sorting == facts->asks && only_counts && driver->sorting < 3 * driver->platform_count && (uint32_t)type == ranking[driver->sorting % 3];
    facts->asks++, facts->asked |= (uint32_t)type;
    if (driver->sorting == facts->asks && driver->sorting % 3 == 0) facts->asked = 0;
}

static int32_t list_devices(word platform, word type, uint32_t room, word *list, uint32_t *count) {
    struct driver *driver = driver_of(platform);
    struct call *mark = ENTER("clGetDeviceIDs", driver);
    note_question(driver, type, !list);
    int32_t code = driver->only < 0 ? (int32_t)CALL(driver->real[DEVICE_IDS], platform, type, room, (word)list, (word)count) : 0;
    find_devices(driver);
    leave(mark);
    if (record && code) record->refusal = (struct refusal){code, number_of(driver), type, 0, 0, "clGetDeviceIDs"};
    if (driver->only < 0) return code;
    if (list ? !room : !count) return INVALID_VALUE;
    int fits = platform == driver->shown_platform && type & driver->shown_type;
    if (count) *count = fits;
    if (list && fits) *list = driver->shown;
    return fits ? 0 : NOT_FOUND;
}

static word context_from_type(struct driver *driver, word properties, word type, word notify, word data, int32_t *code_out) {
    struct call *mark = ENTER("clCreateContextFromType", driver);
    note_question(driver, type, 0);
    int32_t code = NOT_FOUND;
    word context = 0, list[DEVICES] = {0};
    if (driver->only < 0) context = CALL(driver->real[FROM_TYPE], properties, type, notify, data, (word)&code);
    else if (type & driver->shown_type) context = CALL(driver->real[CONTEXT], properties, 1, (word)&driver->shown, notify, data, (word)&code);
    find_devices(driver);
    if (record && context) CALL(driver->real[CONTEXT_INFO], context, 0x1081, sizeof list, (word)list), record->current = driver->current = device_of(driver, list[0]);
    if (record && !context && code != NOT_FOUND) note_failure("clCreateContextFromType", code, driver, 0);
    leave(mark);
    if (code_out) *code_out = code;
    return context;
}

static int32_t list_platforms(struct driver *, uint32_t, word *, uint32_t *);
static void *get_extension(struct driver *, const char *);

/* These functions are given no object that tells the driver, so each driver has its own. */
#define EACH_DRIVER(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define THUNKS(n) \
    static void *extension_##n(const char *name) { return get_extension(&drivers[n], name); } \
    static int32_t platforms_##n(uint32_t room, word *list, uint32_t *count) { return list_platforms(&drivers[n], room, list, count); } \
    static word from_type_##n(word a, word b, word c, word d, int32_t *e) { return context_from_type(&drivers[n], a, b, c, d, e); }
EACH_DRIVER(THUNKS)
#define THUNK_ENTRY(n) {extension_##n, platforms_##n, from_type_##n},
static const struct { void *get_extension, *list_platforms, *from_type; } thunks[DRIVERS] = {EACH_DRIVER(THUNK_ENTRY)};

/* Under ICD 2.0 the loader builds the table itself, and asks for each function by name. */
static void *find_function(word platform, const char *name) {
    struct driver *driver = driver_of(platform);
    void *real = (void *)CALL(driver->find_function, platform, (word)name);
    if (real && !strcmp(name, "clGetDeviceIDs")) return list_devices;
    if (real && !strcmp(name, "clCreateContextFromType")) return thunks[driver - drivers].from_type;
    for (size_t n = 0; real && record && n < sizeof wrappers / sizeof *wrappers; n++)
        if (!strcmp(name, wrappers[n].name)) return driver->real[wrappers[n].row->slot] = real, wrappers[n].wrapper;
    return real;
}

static void patch(struct driver *driver, int slot, void *wrapper) {
    void **place = &driver->table[slot];
    if (*place && make_writable(place, sizeof *place)) driver->real[slot] = *place, *place = wrapper;
}

static void take_table(struct driver *driver, word platform) {
    static const struct { const char *name; int slot; } used[] = {
        {"clGetPlatformInfo", PLATFORM_INFO}, {"clGetDeviceIDs", DEVICE_IDS}, {"clGetDeviceInfo", DEVICE_INFO}, {"clCreateContext", CONTEXT},
        {"clCreateContextFromType", FROM_TYPE}, {"clGetContextInfo", CONTEXT_INFO}, {"clGetCommandQueueInfo", QUEUE_INFO},
        {"clGetProgramInfo", PROGRAM_INFO}, {"clGetProgramBuildInfo", BUILD_INFO}};
    void **table = *(void ***)platform;
    for (uint32_t n = 0; n < driver_count; n++)
        if (drivers[n].table == table) return; /* Two libraries lead to one driver. */
    driver->table = table;
    if ((word)table[0] == ICD2_TAG) driver->find_function = (void *)CALL(driver->get_extension, (word) "clIcdGetFunctionAddressForPlatformKHR");
    for (size_t n = 0; n < sizeof used / sizeof *used; n++)
        driver->real[used[n].slot] = driver->find_function ? (void *)CALL(driver->find_function, platform, (word)used[n].name) : table[used[n].slot];
    /* An old driver's table is short. One of ICD 2.0 may fill its table too, for old loaders. */
    char text[256] = "OpenCL 1.0";
    CALL(driver->real[PLATFORM_INFO], platform, 0x901, sizeof text, (word)text);
    int version = (text[7] - '0') * 10 + text[9] - '0';
    patch(driver, DEVICE_IDS, list_devices);
    patch(driver, FROM_TYPE, thunks[driver - drivers].from_type);
    for (size_t n = 0; record && n < sizeof wrappers / sizeof *wrappers; n++)
        if (version >= wrappers[n].row->since) patch(driver, wrappers[n].row->slot, wrappers[n].wrapper);
}

static int32_t list_platforms(struct driver *driver, uint32_t room, word *list, uint32_t *count) {
    struct call *mark = ENTER("clGetPlatformIDs", driver);
    int32_t code = CALL(driver->list_platforms, room, (word)list, (word)count);
    uint32_t found = 0;
    if (!code && !driver->platform_count && !(int32_t)CALL(driver->list_platforms, 0, 0, (word)&found) && found) {
        found = found < PLATFORMS ? found : PLATFORMS;
        if (!(int32_t)CALL(driver->list_platforms, found, (word)driver->platforms)) driver->platform_count = found, take_table(driver, driver->platforms[0]);
        if (record) record->drivers[number_of(driver) - 1].platforms = found;
    }
    if (!code && driver->only >= 0) {
        find_devices(driver);
        if (count) *count = driver->shown != 0;
        if (list) *list = driver->shown_platform;
        code = driver->shown ? 0 : -1001;
    }
    leave(mark);
    return code;
}

static void *get_extension(struct driver *driver, const char *name) {
    struct call *mark = ENTER(EXTENSION_FUNCTION, driver);
    void *real = (void *)CALL(driver->get_extension, (word)name);
    leave(mark);
    if (real && !strcmp(name, "clIcdGetPlatformIDsKHR")) return driver->list_platforms = real, thunks[driver - drivers].list_platforms;
    if (real && !strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return driver->find_function = real, (void *)find_function;
    return real;
}

void *adopt(void *real, const char *library, const char *only) {
    uint32_t n = 0;
    /* A driver that declined may have been unloaded, and another may now lie at its address. */
    while (n < driver_count && (drivers[n].get_extension != real || (record && strncmp(record->drivers[n].library, library, PATH - 1)))) n++;
    if (n == DRIVERS) return real;
    if (n == driver_count) {
        char *rest = "";
        drivers[n].only = only ? strtol(only, &rest, 10) : -1;
        drivers[n].bus = *rest == ',' ? strtol(rest + 1, NULL, 16) : -1;
        drivers[n].get_extension = real, driver_count++;
    }
    /* A driver that was unloaded and has come back has a new table. */
    void **table = drivers[n].table;
    if (table && table[DEVICE_IDS] && table[DEVICE_IDS] != (void *)list_devices) drivers[n].table = NULL, drivers[n].platform_count = drivers[n].has_devices = 0;
    if (record) COPY(record->drivers[n].library, library), record->driver_count = driver_count, record->loading[0] = 0;
    return thunks[n].get_extension;
}
