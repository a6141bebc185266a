/* A launcher may replace LD_PRELOAD or clear every variable, and a sandbox or another account may not be able to read this
 * library. So each program that is started gets it if, and only if, it can load it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "native.h"

#define EXPORT __attribute__((visibility("default")))

enum way { EXECVE, EXECVPE, SPAWN, SPAWNP };
static void *real[4];
static char self[PATH], records[PATH];

/* After a fork, the linker's locks may be held for ever. */
__attribute__((constructor)) static void find_functions(void) {
    if (real[SPAWNP]) return;
    Dl_info module = {0};
    dladdr(self, &module);
    COPY(self, module.dli_fname), COPY(records, getenv("CLRESOLVE_RECORDS"));
    real[EXECVE] = dlsym(RTLD_NEXT, "execve"), real[EXECVPE] = dlsym(RTLD_NEXT, "execvpe");
    real[SPAWN] = dlsym(RTLD_NEXT, "posix_spawn"), real[SPAWNP] = dlsym(RTLD_NEXT, "posix_spawnp");
}

/* It may run after vfork, so it keeps to the stack. */
static int start_program(enum way way, pid_t *pid, const char *file, const void *actions, const void *attributes, char *const arguments[], char *const variables[]) {
    find_functions();
    const char *others = "";
    size_t count = 0, kept = 0;
    for (; variables && variables[count]; count++)
        if (!strncmp(variables[count], "LD_PRELOAD=", 11)) others = variables[count] + 11;
    char *changed[count + 3], preload[strlen(others) + PATH + 16], folder[PATH + 32];
    const char *at = strstr(others, self), *rest = at ? at + strlen(self) : "";
    int has_folder = 0, is_readable = !access(self, R_OK);
    for (size_t n = 0; n < count; n++) {
        has_folder |= !strncmp(variables[n], "CLRESOLVE_RECORDS=", 18);
        if (strncmp(variables[n], "LD_PRELOAD=", 11)) changed[kept++] = variables[n];
    }
    if (is_readable) snprintf(preload, sizeof preload, "LD_PRELOAD=%s%s%s", at ? "" : self, at || !*others ? "" : ":", others);
    else snprintf(preload, sizeof preload, "LD_PRELOAD=%.*s%s", (int)(at ? (size_t)(at - others) : strlen(others)), others, rest + (*rest != 0));
    snprintf(folder, sizeof folder, "CLRESOLVE_RECORDS=%s", records);
    if (preload[11]) changed[kept++] = preload;
    if (!has_folder) changed[kept++] = folder;
    changed[kept] = NULL;
    char *const *given = records[0] ? changed : variables;
    if (way <= EXECVPE) return ((int (*)(const char *, char *const *, char *const *))real[way])(file, arguments, given);
    return ((int (*)(pid_t *, const char *, const void *, const void *, char *const *, char *const *))real[way])(pid, file, actions, attributes, arguments, given);
}

#define SPAWNER(name, way) \
    EXPORT int name(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[]) { \
        return start_program(way, pid, file, actions, attributes, arguments, variables); \
    }
SPAWNER(posix_spawn, SPAWN)
SPAWNER(posix_spawnp, SPAWNP)
EXPORT int execve(const char *file, char *const arguments[], char *const variables[]) { return start_program(EXECVE, NULL, file, NULL, NULL, arguments, variables); }
EXPORT int execv(const char *file, char *const arguments[]) { return start_program(EXECVE, NULL, file, NULL, NULL, arguments, environ); }
EXPORT int execvp(const char *file, char *const arguments[]) { return start_program(EXECVPE, NULL, file, NULL, NULL, arguments, environ); }
