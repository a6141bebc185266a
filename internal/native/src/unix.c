#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "native.h"

uint64_t this_thread(void) { return (uint64_t)pthread_self(); }

/* A table of addresses is never among code, so the page need not stay executable. */
int make_writable(void *address, size_t size) {
    word start = (word)address & -(word)getpagesize();
    return !mprotect((void *)start, (word)address + size - start, PROT_READ | PROT_WRITE);
}
