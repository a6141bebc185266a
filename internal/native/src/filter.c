/* On Linux, a driver that stands in for a real one, and shows one of its devices. CLRESOLVE_SHOW is ORDINAL[,BUS];LIBRARY. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "native.h"

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name) {
    static void *driver, *(*find)(const char *);
    const char *shown = getenv("CLRESOLVE_SHOW"), *library = shown ? strchr(shown, ';') : NULL;
    if (!driver && library && (driver = dlopen(library + 1, RTLD_LAZY))) {
        void *real = dlsym(driver, EXTENSION_FUNCTION);
        find = real ? adopt(real, library + 1, shown) : NULL;
    }
    void *found = find ? find(name) : NULL;
    /* ocl-icd takes this one from a driver's symbols too. */
    return !found && find && !strcmp(name, "clGetPlatformInfo") ? dlsym(driver, name) : found;
}
