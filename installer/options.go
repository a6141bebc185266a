package installer

import (
	"slices"
	"time"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/internal/launch/repair"
	"github.com/clresolve/clresolve/internal/trace"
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
	// Prove has Check run the software's own proof afresh, even an author's, and the kernels' own tests. Without it,
	// Check runs or reuses only the built-in proofs of the software that is named, and with Probe.Quick none.
	Prove bool
	// PID has Check judge that running process, as Result.Software[0]. Result.Machine is then as the process finds it.
	PID int
	// Only has Use store that every other device is to be hidden.
	Only bool
	// Device gives one launch that device and no other. It is named as for Use.
	Device string
	// Import is the module that Python is about to import. Environment then changes nothing that it need not,
	// and warns if the module will find no device.
	Import string
	// Force has GC delete old packages even where it cannot see all the programs that may use them.
	Force bool
	// LockWait is how long to wait for another process that is changing the prefix. Zero means ten minutes.
	LockWait time.Duration

	// stayInLaunch has a call take Env as it is, even if that comes from a launch.
	stayInLaunch bool
	// These are the fields of the same names in [app.Request].
	forOwner, isLaunch, mayCreate bool
	// command is the program that the call is about, with its arguments.
	command []string
}

// Result is what a call found and did. Calls return one even beside an error, with as much as they learned.
type Result struct {
	// Prefix is the folder of the prefix that answered, App that of the environment, and Loader the environment's loader.
	// Each may be empty.
	Prefix, App, Loader string
	// Hooked is whether the Python of App follows the prefix by itself.
	Hooked bool
	// The stored choice may be the default of a shared environment, or one user's in place of that.
	IsSharedChoice, IsPersonalChoice bool
	// Machine is nil if the call needed no probe.
	Machine *platforms.Machine
	Plan    *resolver.Plan
	// Software holds, from Check, the software that was asked about, whose statuses and findings are in the Plan too.
	// If nothing was named, it holds the OpenCL users that are installed, and NoUsers tells of an application with none.
	Software []resolver.Software
	NoUsers  bool
	// Trace is what the command of [Prefix.Trace] did.
	Trace *trace.Trace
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

// Change is what a call does to one package. From is nil if it comes, and To if it goes.
type Change struct {
	Name     string
	From, To *Package
}

// Changes pairs up Added and Removed.
func (r *Result) Changes() (changes []Change) {
	find := func(packages []Package, name string) *Package {
		if i := slices.IndexFunc(packages, func(pkg Package) bool { return pkg.Manifest.Name == name }); i >= 0 {
			return &packages[i]
		}
		return nil
	}
	for _, pkg := range slices.Concat(r.Added, r.Removed) {
		if name := pkg.Manifest.Name; !slices.ContainsFunc(changes, func(c Change) bool { return c.Name == name }) {
			changes = append(changes, Change{name, find(r.Removed, name), find(r.Added, name)})
		}
	}
	return changes
}
