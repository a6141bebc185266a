package installer

import (
	"time"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/launch/repair"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// Options adjust one call. The zero value probes this machine and uses the stored settings.
type Options struct {
	Settings
	// Forget names stored settings to do without: "app", "loader", "host", "index" or "trust". Install clears them for good.
	Forget []string
	// Fetch configures downloads. Its Progress also gets the installer's own steps.
	Fetch fetch.Options
	// Probe configures the probe. The installer fills in App, Loader, Packages and Env, and CacheDir from Fetch.
	Probe probe.Options
	// Env holds the variables that the application starts with, as NAME=VALUE: those of loaders, drivers and selectors,
	// the search paths and the active environment. Nil means this process's own. clresolve's own folders, the proxy
	// and the package tools always follow this process's.
	Env []string
	// Machine, if set, builds an image for that machine: nothing is probed and no kernel runs.
	Machine *platforms.Machine
	// WithRuntime allows a driver package to be added where no device fits.
	WithRuntime bool
	Prereleases bool
	// Prove has Check run the software's own proof, and the kernels' own tests.
	Prove bool
	// Only has Use store that every other device is to be hidden.
	Only bool
	// Device gives one launch that device and no other. It is named as for Use.
	Device string
	// Program is the program that an Environment is for. Its own environment and its profile are then taken into account.
	Program string
	// Import is the module that Python is about to import. Environment then changes nothing that it need not,
	// and warns if the module will find no device.
	Import string
	// Force has GC delete old packages even where it cannot see all the programs that may use them.
	Force bool
	// LockWait is how long to wait for another process that is changing the prefix. Zero means ten minutes.
	LockWait time.Duration

	// insideLaunch has a call take Env as it is, even if that comes from a launch.
	insideLaunch bool
}

// Result is what a call found and did. Calls return one even beside an error, with as much as they learned.
type Result struct {
	// Prefix is the folder of the prefix that answered.
	Prefix string
	// Machine is nil if the call needed no probe.
	Machine *platforms.Machine
	Plan    *resolver.Plan
	// Software holds, from Check, the software that was asked about, whose statuses and findings are in the Plan too.
	// If nothing was named, it holds the OpenCL users that are installed, and NoUsers tells of an application with none.
	Software []resolver.Software
	NoUsers  bool
	// Repairs are those that Install made for software, whose verdicts are in Software.
	Repairs []repair.Repair
	// State is the prefix after the call.
	State   *State
	Changed bool
	// Added and Removed compare the live set with the one before. From GC, Removed holds what was deleted.
	Added, Removed []Package
	// Findings are the installer's own. Those of the Plan and of an error are not repeated here.
	Findings []manifest.Finding
	// Freed is how many bytes GC gave back.
	Freed manifest.Size
}

// withProbeDefaults returns the options with what the probe takes from the others. A call sees the machine as it is outside any
// launch, since a launch's private vendors folder would pass for the whole machine.
func (o Options) withProbeDefaults() Options {
	if o.Probe.CacheDir == "" {
		o.Probe.CacheDir = o.Fetch.CacheDir
	}
	// Python's hook decides afresh at each start, so what it decided for this one is never part of an answer.
	env := environ.Env(o.Env)
	hook, hooked := env.Lookup(pyhook.Variable)
	if o.Probe.Env = o.Env; !o.insideLaunch || hooked && hook == env.Get("CLRESOLVE_ORIGINALS") {
		o.Probe.Env = launch.Outside(o.Env)
	}
	return o
}
