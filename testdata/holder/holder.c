/* A program for `check --pid`. It sets each NAME=VALUE among its arguments, counts the OpenCL devices, prints its id and
 * that count, and stays until its own file is gone. With the argument "idle" it makes no OpenCL call. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int clGetPlatformIDs(unsigned, void **, unsigned *);
int clGetDeviceIDs(void *, unsigned long long, unsigned, void **, unsigned *);

int main(int argc, char **argv) {
    void *platforms[8];
    unsigned listed = 0, devices = 0;
    for (int i = 1; i < argc; i++)
        if (strchr(argv[i], '=')) putenv(argv[i]);
    if (strcmp(argv[argc - 1], "idle")) clGetPlatformIDs(8, platforms, &listed);
    for (unsigned i = 0; i < listed && i < 8; i++) {
        unsigned count = 0;
        clGetDeviceIDs(platforms[i], 0xffffffff, 0, NULL, &count);
        devices += count;
    }
    printf("process %d has %u devices\n", getpid(), devices);
    fflush(stdout);
    for (int tenths = 0; tenths < 3000 && !access(argv[0], F_OK); tenths++) usleep(100000);
}
