package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// python is the system's, for which the distribution packages pyopencl.
const python = "/usr/bin/python3"

const oneKernel = `
import numpy, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
data = numpy.arange(64, dtype=numpy.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
program = cl.Program(context, "__kernel void twice(__global int *x) { x[get_global_id(0)] *= 2; }").build()
program.twice(queue, data.shape, None, buffer)
cl.enqueue_copy(queue, data, buffer)
print("sum", data.sum())
`

// probe uses the system's own drivers.
func probe(b *bench) error {
	example, err := filepath.Abs("testdata/examples/hello")
	if err != nil {
		return err
	}
	if _, err := b.output(b.clresolve, "install", example, "--prefix", "hello"); err != nil {
		return err
	}
	var (
		list     = &contender{label: "`clinfo -l`", args: []string{"clinfo", "-l"}, check: prints("Device #0")}
		full     = &contender{label: "`clinfo --json`", args: []string{"clinfo", "--json"}, check: prints("CL_DEVICE_NAME")}
		pyopencl = &contender{label: "pyopencl, one kernel", args: []string{python, "-c", oneKernel}, check: prints("sum 4032")}
		quick    = &contender{label: "`check --quick`", args: []string{b.clresolve, "check", "--quick"}, check: prints("✓")}
		check    = &contender{label: "`check`", args: []string{b.clresolve, "check"}, check: prints("✓")}
		env      = &contender{label: "`env`, warm", args: []string{b.clresolve, "env", "--prefix", "hello"}, check: prints("PYOPENCL_CTX")}
		version  = &contender{label: "`--version`", args: []string{b.clresolve, "--version"}, check: prints("clresolve")}
	)
	if err := b.race(31, list, quick, full, check, pyopencl, env, version); err != nil {
		return err
	}
	b.row(quick, list, target{ratio: 1.3})
	b.row(quick, full, target{ratio: 1})
	b.row(check, pyopencl, target{ratio: 0.4})
	b.row(env, list, target{ratio: 0.2})
	b.row(version, list, target{})
	if err := b.checkByName(); err != nil {
		return err
	}

	drivers, err := filepath.Glob("/etc/OpenCL/vendors/*.icd")
	for i, file := range drivers {
		drivers[i] = filepath.Base(file)
	}
	fmt.Printf("\nDrivers: %s.\n", strings.Join(drivers, ", "))
	return err
}
