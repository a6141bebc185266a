#!/bin/sh
# The main job on arm64, with a real loader and driver. .ci/arm64 runs this under qemu.
set -eu
cd /tmp
# Emulation makes PoCL's compiler some twenty times slower.
slow='--timeout 5m'

# says PATTERN COMMAND... runs a command, and fails unless it succeeds and prints the pattern.
says() {
	pattern=$1
	shift
	"$@" >said 2>&1 && grep -qE "$pattern" said && echo "ok: $*" && return
	cat said
	echo "FAIL: $* does not say: $pattern"
	exit 1
}

says 'linux/arm64' clresolve probe $slow
says 'pocl-cpu .* doubles, .* passed the test kernel' clresolve check $slow

sh /src/testdata/compute/pack.sh compute/compute-1.0.0.tar.gz
clresolve init compute/compute-1.0.0.tar.gz -o compute/clresolve.yaml >/dev/null
says 'arch: arm64' cat compute/clresolve.yaml

# A driver that crashes the loader is found, and kept from the program.
mkdir vendors
cp /etc/OpenCL/vendors/pocl.icd vendors
echo '__attribute__((constructor)) static void crash(void) { *(volatile int *)0 = 0; }' | gcc -shared -o libcrash.so -xc -
echo /tmp/libcrash.so >vendors/crash.icd
export OCL_ICD_VENDORS=/tmp/vendors
says 'driver-crashed' clresolve install ./compute --prefix plugins --json $slow
says '^0.33333333333333331 on ' clresolve run --prefix plugins $slow -- compute

# An ignored signal reaches the program. That takes a few lines of assembly for each processor.
says survived sh -c "trap '' TERM; clresolve run --prefix plugins $slow -- sh -c 'kill \$\$; echo survived'"
