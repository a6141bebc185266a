// Package probe gathers a [platforms.Machine] from this computer.
//
// Loaders and drivers run only in child processes, under a deadline, so a broken one is reported and cannot crash the
// caller. The children are copies of the current executable: a program must call [Hook] first thing in main.
//
// One child lists the devices through the application's loader. Each driver that fails, stalls or is left out there is
// then loaded alone, and likely fixes are tried in further children.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/internal/vmlimit"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
	"github.com/clresolve/clresolve/platforms/internal/hardware"
	"github.com/clresolve/clresolve/platforms/internal/opencl"
)

// DefaultTimeout is the deadline for one driver. It allows for a cold start of a large GPU on a busy machine.
const DefaultTimeout = 15 * time.Second

// Options say which application to probe for, and how thoroughly. The zero value probes the system's loader, with the
// test kernel.
type Options struct {
	// App is the folder of the application's environment: a conda prefix, a venv or a bundle.
	App string
	// Loader is the application's loader, in place of the one that App or the system has.
	Loader string
	// Libraries, if not nil, are those that the program has loaded before any driver, in place of App's own.
	Libraries []string
	// Sysroot is a folder under which to read hardware and system facts. Drivers are found as usual.
	Sysroot string
	// Quick skips the test kernel.
	Quick bool
	// Timeout is the deadline for one driver's listing, and for a test kernel. A kernel whose compiler is still at work
	// gets up to three times as long. After one device hangs, the driver's others share one more deadline.
	// Zero means DefaultTimeout.
	Timeout time.Duration
	// Packages are the drivers that a prefix has installed.
	Packages []Package
	// Env holds the variables that the application starts with, as NAME=VALUE. Nil means this process's own.
	Env []string
	// CacheDir is where callers that keep answers, such as package launch, keep them. Empty means the user's cache folder.
	CacheDir string
}

// Package is an installed driver package.
type Package struct {
	// ICD is the absolute path of the driver's library.
	ICD string
	// Loader is the absolute path of the loader that it brings, if any.
	Loader string
}

// Run probes this machine. A broken loader or driver is part of the answer, not an error.
func Run(ctx context.Context, options Options) (*platforms.Machine, error) {
	early := prestartChild(native.Unwatched(options.Env))
	defer early.discard()
	p, err := newProber(ctx, options)
	if err != nil {
		return nil, err
	}
	p.prestarted = early
	m := p.machine
	m.System, m.Hardware = hardware.Gather(options.Sysroot)
	m.System.AddressLimit = manifest.Size(vmlimit.Tight())
	m.System.Glibc, m.System.Scheduler = opencl.Glibc(), maskingScheduler(p.env)
	recordNativeFacts := p.startNativeFacts()

	for _, library := range p.libraries() {
		p.addDriver(library)
	}
	p.listThroughLoader()
	p.listRemainingAlone()
	p.listFramework()
	p.findUnregistered()
	p.tryVariables()
	p.testDevices()
	p.tryAsCXXProgram()
	p.tryTogether()
	p.tryAddingDrivers()
	p.trySystemFolder()
	p.traceMissingLibraries()
	p.recordSystemFacts()
	p.recordWithheld()
	p.tryServices()
	recordNativeFacts()
	m.Entries = p.entries
	recordLinks(m)
	for i := range m.Drivers {
		m.Drivers[i].Origin = originOf(&m.Drivers[i])
	}
	p.recordFilter()
	m.Identify()
	if err := p.close(); err != nil {
		return nil, err
	}
	return m, nil
}

// prober is one probe under way. Only its children run in parallel; machine is changed by one goroutine.
type prober struct {
	*driverScan
	options Options
	machine *platforms.Machine

	ctx        context.Context
	cancel     context.CancelCauseFunc
	children   sync.WaitGroup
	prestarted prestarted
	// alone gives, for each driver, its listing with no loader. The child starts at the first call.
	alone map[string]func() *childResult
	// failedWithOthers is whether a driver lost a device, or failed the test kernel, under the loader and not alone.
	failedWithOthers bool
	// frameworkSeparate is whether Apple's devices were listed without the application's loader.
	frameworkSeparate bool
}

func (o Options) validate() error {
	if !hooked.Load() {
		return errors.New("probe: the program must call probe.Hook first thing in main")
	}
	if o.Sysroot != "" && !isFolder(o.Sysroot) {
		return manifest.Errorf(manifest.CodeUsage, "the sysroot %s is not a folder", o.Sysroot)
	}
	return nil
}

func newProber(ctx context.Context, options Options) (*prober, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	s, err := scanDrivers(options)
	if err != nil {
		return nil, err
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	p := &prober{driverScan: s, options: options, alone: map[string]func() *childResult{}}
	p.machine = &platforms.Machine{
		Schema: platforms.SchemaVersion, Source: platforms.SourceProbe, OS: runtime.GOOS, Arch: runtime.GOARCH,
		App: s.app, Env: variablesWhere(s.env, families.IsRecorded),
	}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	return p, nil
}

// close ends the children whose results were not needed, and returns the error that stopped the probe, if any.
func (p *prober) close() error {
	err := context.Cause(p.ctx)
	p.cancel(nil)
	p.children.Wait()
	return err
}

// run spawns a child. If that is impossible the whole probe is cancelled, so callers need no error path.
func (p *prober) run(ctx context.Context, j job, limits deadlines) *childResult {
	j.Preload = slices.Concat(p.preloaded(), j.Preload)
	limits.test = p.options.Timeout
	if ctx.Err() != nil {
		return &childResult{}
	}
	c, err := p.prestarted.takeFor(j, p.env)
	if err != nil {
		p.cancel(fmt.Errorf("starting a child process to load the drivers in: %w", err))
		return &childResult{}
	}
	t := c.do(ctx, j, limits)
	if t.starved {
		p.cancel(ErrBusy)
	}
	return t
}

// preloaded returns the libraries that the application has loaded before any driver.
func (p *prober) preloaded() []string {
	if p.options.Libraries == nil && p.app != nil {
		return p.app.Libraries
	}
	return p.options.Libraries
}

// directJob loads a driver with no loader, in the mode that the application's loader would use.
func (p *prober) directJob(library string, env map[string]string) job {
	j := job{Library: p.paths[library], Direct: true, Eager: !p.loader.oclICD, env: env}
	if p.filter.narrows(library) {
		j.Only = &p.filter.rule.Device
	}
	return j
}

func (p *prober) runDirect(j job) *childResult {
	return p.run(p.ctx, j, deadlines{listing: p.options.Timeout})
}

func (p *prober) loaderJob(env map[string]string) job {
	j := job{Library: p.loader.path, Drivers: slices.Sorted(maps.Values(p.paths)), env: map[string]string{}}
	maps.Copy(j.env, env)
	if p.loader.wheelHome != "" {
		j.env["PYOPENCL_HOME"] = p.loader.wheelHome // As importing pyopencl does. Some builds crash without it.
	}
	if p.loader.linkedIn {
		p.actAsLoader(&j)
	}
	return j
}

// loaderDeadline gives a loader the time of all its drivers, so that several slow ones do not pass for a hang.
func (p *prober) loaderDeadline(drivers int) deadlines {
	return deadlines{listing: p.options.Timeout * time.Duration(max(1, drivers))}
}

func (p *prober) addDriver(library string) {
	p.machine.Drivers = append(p.machine.Drivers, platforms.Driver{Library: library, Family: platforms.FamilyOf("", library)})
	j := p.directJob(library, nil)
	p.alone[library] = sync.OnceValue(func() *childResult { return p.runDirect(j) })
}

func crashedOrHung(o platforms.Outcome) bool {
	return o.State == platforms.StateCrashed || o.State == platforms.StateHung
}

// devicesOf returns the devices of a driver, in its own order.
func (p *prober) devicesOf(library string) (devices []*platforms.Device) {
	for i := range p.machine.Devices {
		if p.machine.Devices[i].Driver == library {
			devices = append(devices, &p.machine.Devices[i])
		}
	}
	return devices
}
