// Package installer manages a prefix: a folder that holds one live set of plugins, and the sets before it.
// [Open] returns a [Prefix], which has a method for each of clresolve's commands that uses one.
//
// Each call that changes a prefix is all or nothing, waits for other processes, and never removes a file
// that clresolve did not put there. docs/contributing/prefix.md has the layout and the guarantees.
//
// # Terms
//
//   - A generation is one numbered set of packages. The live one is the one in use.
//   - A receipt lists the files of one installed package, with their checksums.
//   - A driver package is a package that holds an OpenCL driver.
//   - The application is the conda environment, venv or folder whose programs use the plugins.
//   - Software is a program or Python package that is installed outside the prefix, and that a profile describes.
//   - An image is a prefix that is built for another machine, given as [Options.Machine].
//   - The hook is the Python start-up code that applies a prefix's launch environment on import.
//
// # Source files
//
// Each call runs as a job (job.go), which holds the call's target, its result and the prefix's lock.
// A command starts in the file of its name:
//
//	check             check.go; check_fleet.go for many machines. subjects.go reads the question, and examine.go gathers the evidence
//	install, upgrade  install.go, which lists the steps; install_*.go, a file for each
//	run, env          run.go, run_environment.go
//	the others        fix.go, gc.go, list.go, probe.go, remove.go, resolve.go, rollback.go,
//	                  search.go, use.go, verify.go
//
// The public types are in prefix.go, options.go, settings.go and state.go. The remaining files serve several commands.
//
// docs/contributing/architecture.md shows the packages that do the work.
package installer
