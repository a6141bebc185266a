// Package trace runs a program under watch, and returns what it did with OpenCL as plain facts. It judges nothing.
package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Trace is one run of a command.
type Trace struct {
	// ExitCode is nil if a signal ended the command.
	ExitCode *int    `json:"exit_code"`
	Signal   *string `json:"signal"`
	// Processes are those that turned to OpenCL, in the order in which they did.
	Processes []*Process `json:"processes"`
	// Idle are those that had a loader, and never called it.
	Idle []*Process `json:"-"`
	// Unseen says why some calls or all could not be seen, or is "".
	Unseen string `json:"unseen,omitempty"`
	// Blind is whether no call at all could be seen. The processes then tell only of their loaders.
	Blind bool `json:"-"`
	// LeftRunning is whether processes that the command started outlived it, and had not yet turned to OpenCL.
	LeftRunning bool `json:"-"`
	// Stopped is whether the command was ended from outside, and Duration how long it ran.
	Stopped  bool          `json:"stopped"`
	Duration time.Duration `json:"-"`
}

// Process is what one process did. It shares this with the children that it forks once it has begun.
type Process struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
	// Loader is the file that looked for drivers: a library, or whatever has a loader linked into it. It may be "".
	Loader  string   `json:"loader"`
	Drivers []Driver `json:"drivers"`
	Devices []Device `json:"devices"`
	Builds  []Build  `json:"builds"`
	// Kernels is how many launches the drivers accepted.
	Kernels uint64 `json:"kernels"`
	// Finished is whether it was seen to wait for one, and to get an answer.
	Finished bool `json:"finished"`
	// Forked is whether a fork called a driver that its parent had started.
	Forked   bool      `json:"forked,omitempty"`
	Failures []Failure `json:"failures"`
	// Refused is its last call, if that was a query which the driver refused.
	Refused *Refusal `json:"refused,omitempty"`
	// Unopened are the libraries that it, or a driver, tried and failed to open. Many are tried that are not needed.
	Unopened []Unopened `json:"unopened"`

	// These are for a replay, and are never shown: they may hold secrets, and the user's own code.
	Variables environ.Env `json:"-"`
	// Changes holds the variables that were set or, with no value, removed since the command started.
	Changes   map[string]string `json:"-"`
	Libraries []string          `json:"-"`
	Folder    string            `json:"-"`
}

// Driver is a library that the loader tried.
type Driver struct {
	Library string `json:"library"`
	// Error is the linker's, if it did not load.
	Error     string `json:"error,omitempty"`
	Platforms int    `json:"platforms"`
	// Asked holds the types of device that the program asked it for.
	Asked []manifest.DeviceType `json:"asked"`
}

// Device is one that a driver had in this process.
type Device struct {
	// ID is set by [Process.Identify].
	ID     string              `json:"id"`
	Name   string              `json:"name"`
	Type   manifest.DeviceType `json:"type"`
	Driver string              `json:"driver"`
	// Offered is whether it was of a type that the program asked for.
	Offered bool   `json:"offered"`
	Kernels uint64 `json:"kernels"`

	ordinal int
}

// Build is one call of a driver's compiler.
type Build struct {
	Device  string `json:"device"`
	Options string `json:"options"`
	Log     string `json:"log"`
	OK      bool   `json:"ok"`

	device int
}

// Refusal is a query of a platform or a device, or a request for devices, that failed.
type Refusal struct {
	Call   string `json:"call"`
	Query  uint32 `json:"query"`
	Code   int32  `json:"code"`
	Driver string `json:"driver"`
	// Room is the size of the program's buffer, and Needed that of the answer, or 0 if there is none.
	Room   uint32 `json:"room"`
	Needed uint32 `json:"needed"`
}

// Unopened is a library that did not load.
type Unopened struct {
	Name  string `json:"name"`
	Error string `json:"error"`
}

// The calls that have a meaning of their own.
const (
	// CallOpen stands for opening a loader or a driver, on any system.
	CallOpen = "dlopen"
	// CallDevices is refused by each platform that has no device of the type.
	CallDevices = "clGetDeviceIDs"
	// CallBuild stands for clCompileProgram too.
	CallBuild = "clBuildProgram"
)

// Failure is a call that failed or never returned, or a crash outside any call.
type Failure struct {
	// State is failed, crashed or hung, or unloadable for a loader. It is "" for a call that was merely cut short.
	State platforms.State `json:"state"`
	Call  string          `json:"call"`
	// Code is the OpenCL error, if any. Detail is that in words, the linker's error, the signal or the time waited.
	Code   int32  `json:"code,omitempty"`
	Detail string `json:"detail"`
	// Driver and Device are those that were called, and Module the library that crashed or did not load. Any may be "".
	Driver string `json:"driver"`
	Device string `json:"device"`
	Module string `json:"module"`
	// Final is whether the process launched no kernel after it.
	Final bool `json:"final"`
	// Log is that of a build, and Kernel the name that clCreateKernel was given.
	Log    string `json:"log,omitempty"`
	Kernel string `json:"kernel,omitempty"`

	// Source and Options are those of a build, where they are known.
	Source, Options string `json:"-"`
	// Faulted is true of a crash by a bad address or instruction, as against an abort.
	Faulted bool `json:"-"`
	// CalledNull is true of a crash by calling the address 0. Device is then the one that the process had last opened.
	CalledNull bool `json:"-"`
	// Waited is how long a call that was cut short had lasted.
	Waited time.Duration `json:"-"`

	device int
}

// IsOpenCLs reports whether the failure lies in a loader, a driver or a call to one.
func (f *Failure) IsOpenCLs() bool { return f.State != "" && f.Call+f.Driver != "" }

// Fatal returns the failure that kept the process from computing, or nil: a crash or a hang in a driver, else the first
// call that failed for good.
func (p *Process) Fatal() (first *Failure) {
	for i := range p.Failures {
		f := &p.Failures[i]
		if f.Final && f.IsOpenCLs() && (first == nil || f.State == platforms.StateCrashed || f.State == platforms.StateHung) {
			first = f
		}
	}
	return first
}

// Crash returns the process's crash outside any watched call and any driver, or nil.
func (p *Process) Crash() *Failure {
	if i := slices.IndexFunc(p.Failures, func(f Failure) bool { return f.State == platforms.StateCrashed && !f.IsOpenCLs() }); i >= 0 {
		return &p.Failures[i]
	}
	return nil
}

// Computed reports whether the process saw a kernel end, and nothing failed for good.
func (p *Process) Computed() bool { return p.Finished && p.Fatal() == nil }

// Offered returns the devices that were of a type that it asked for.
func (p *Process) Offered() []Device {
	return slices.DeleteFunc(slices.Clone(p.Devices), func(d Device) bool { return !d.Offered })
}

// Wanted returns the types of device that it asked for, or nil if any would have done.
func (p *Process) Wanted() (types []manifest.DeviceType) {
	if f := p.Fatal(); f != nil && f.Device == "" {
		return nil // The question may have been the loader's own, which ranks the platforms by their GPUs.
	}
	for _, driver := range p.Drivers {
		types = append(types, driver.Asked...)
	}
	if types = slices.Compact(slices.Sorted(slices.Values(types))); len(types) == len(deviceTypes) {
		return nil
	}
	return types
}

// AskedFirstOnly reports whether it asked one driver for devices, and none of the others.
func (p *Process) AskedFirstOnly() bool {
	listed := slices.DeleteFunc(slices.Clone(p.Drivers), func(d Driver) bool { return d.Platforms == 0 })
	return len(listed) > 1 && len(slices.DeleteFunc(listed, func(d Driver) bool { return len(d.Asked) == 0 })) == 1
}

// Used returns the ids of the devices on which it launched kernels, the busiest first. With no launch, they are
// those on which it built.
func (p *Process) Used() (ids []string) {
	for _, d := range slices.SortedStableFunc(slices.Values(p.Devices), func(a, b Device) int { return cmp.Compare(b.Kernels, a.Kernels) }) {
		if d.Kernels > 0 || p.Kernels == 0 && slices.ContainsFunc(p.Builds, func(b Build) bool { return b.OK && b.Device == d.ID }) {
			ids = append(ids, d.ID)
		}
	}
	return ids
}

// IsThwarted reports whether the process met a fatal failure or found no device. One that only lists devices is not.
func (p *Process) IsThwarted() bool {
	return p.Fatal() != nil || p.Kernels == 0 && len(p.Offered()) == 0
}

// Succeeded reports whether the command exited with 0, or was still running when it was ended.
func (t *Trace) Succeeded() bool { return t.Stopped || t.ExitCode != nil && *t.ExitCode == 0 }

// Main returns the process that tells how the command fared, or nil if none was seen to call OpenCL. One that was thwarted
// is passed over if a later one computed and the command succeeded, as when it tries devices in child processes.
func (t *Trace) Main() (main *Process) {
	if t.Blind {
		return nil
	}
	rank := func(p *Process) int {
		switch {
		case p.Fatal() != nil:
			return 3
		case p.IsThwarted():
			return 2
		case p.Finished:
			return 1
		}
		return 0
	}
	for _, p := range t.Processes {
		if main == nil || rank(p) > rank(main) || rank(main) == 0 && len(p.Builds) >= len(main.Builds) || p.Computed() && t.Succeeded() {
			main = p
		}
	}
	return main
}

// Computed reports whether the command computed with OpenCL.
func (t *Trace) Computed() bool { return t.Main() != nil && t.Main().Computed() }
