package probe

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/internal/vmlimit"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/opencl"
)

// childVariable is the variable that makes a process a probe child. Its value is unique to that child,
// so it also marks whatever a driver starts from there.
const childVariable = "CLRESOLVE_PROBE_CHILD"

// job is what a child is to do. It arrives as JSON on standard input.
type job struct {
	// Channel is the inherited descriptor or handle for events. Drivers print on the standard ones.
	Channel uintptr
	// Preload holds the application's libraries, which are in its process before any driver is.
	Preload []string
	// Library is the loader or, with Direct set, the driver.
	Library string
	Direct  bool
	Eager   bool
	// Only, if set, is the one device to list, as a launch's filter hides the driver's others.
	Only *native.Device
	// Drivers are the libraries that a loader's platforms may belong to.
	Drivers []string
	// LinkedIn means that Library cannot be called, and Drivers are just those that it opens, in its order.
	LinkedIn bool
	// Test asks for the test kernel on every device but those in Skip.
	Test bool
	Skip []deviceKey
	// Without, if set, is a resource to give up before anything is loaded.
	Without platforms.Resource
	// Kernels, if set, asks for authors' kernels on one device.
	Kernels *kernelJob
	// Step, if set, asks for a replay.
	Step *stepJob

	// env overrides the parent's variables. An empty value removes one.
	env map[string]string
}

// deviceKey identifies a device across children, whether it was listed through the loader or directly.
type deviceKey struct {
	// Driver is the library or, where that is unknown, the platform's name.
	Driver  string
	Ordinal int
}

// event is one line from a child. Just one field is set.
type event struct {
	Call    string             `json:",omitzero"`
	Loader  *platforms.Loader  `json:",omitzero"`
	Listing *listing           `json:",omitzero"`
	Testing *deviceKey         `json:",omitzero"`
	Tested  *platforms.Outcome `json:",omitzero"`
	// Withheld says that the job's Without has been given up.
	Withheld bool `json:",omitzero"`
	// End distinguishes a child that finished from one in which a driver called exit(0).
	End bool `json:",omitzero"`
}

// listing is what a loader or a driver showed. A platform that a loader lists twice appears once.
type listing struct {
	Outcome   platforms.Outcome
	Platforms []platforms.Platform
	Devices   []listedDevice
}

type listedDevice struct {
	Key      deviceKey
	Position Position
	Facts    platforms.Device
}

var hooked atomic.Bool

// Hook must be the first call in main, and in TestMain. The probe runs drivers in copies of the current
// executable; in such a copy Hook does that work and exits. Otherwise it returns at once.
func Hook() {
	hooked.Store(true)
	if os.Getenv(childVariable) == "" {
		return
	}
	serveIfStandIn()
	vmlimit.Offset()
	runtime.LockOSThread() // Drivers keep state in the thread.
	debug.SetGCPercent(-1)
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		os.Exit(2)
	}
	go func() {
		// The parent holds standard input open for as long as it lives.
		_, _ = io.Copy(io.Discard, os.Stdin)
		child.ExitOrphan(childVariable + "=" + os.Getenv(childVariable))
	}()
	opencl.DieQuietly()

	self, events := os.Getpid(), json.NewEncoder(os.NewFile(j.Channel, "events"))
	send := func(e event) {
		// If a driver forks, the copy may return here too, and must not write events.
		if os.Getpid() != self || events.Encode(e) != nil {
			os.Exit(2)
		}
	}
	var lastCall string
	opencl.OnCall = func(name string) {
		if name != lastCall {
			lastCall = name
			send(event{Call: name})
		}
	}
	j.serve(send)
	send(event{End: true})
	os.Exit(0)
}

func (j job) serve(send func(event)) {
	if giveUp(j.Without) {
		send(event{Withheld: true})
	}
	for _, library := range j.Preload {
		_, _ = opencl.Open(library, false) // A library that does not load cannot affect the drivers.
	}
	found, err := j.platforms(send)
	shown := listing{Outcome: platforms.Outcome{State: platforms.StateOK}}
	if failure := (*opencl.Error)(nil); errors.As(err, &failure) {
		shown.Outcome = platforms.Outcome{State: platforms.StateDeclined, Call: failure.Call, Detail: failure.Error()}
	} else if err != nil {
		shown.Outcome = platforms.Outcome{State: platforms.StateUnloadable, Detail: err.Error()}
	} else if j.Direct && len(found) == 0 {
		shown.Outcome.State = platforms.StateDeclined
	}
	devices := shown.describe(found, j.owners(found))
	if j.Only != nil {
		devices = shown.keep(*j.Only, devices)
	}
	send(event{Listing: &shown})
	if j.Kernels != nil {
		j.Kernels.serve(shown, devices, send)
	}
	if j.Step != nil {
		j.Step.serve(shown, devices, send)
	}

	for i, listed := range shown.Devices {
		if j.Test && listed.Facts.Usable() && !slices.Contains(j.Skip, listed.Key) {
			send(event{Testing: &listed.Key})
			double, _ := listed.Facts.HasExtension("cl_khr_fp64")
			send(event{Tested: new(devices[i].Selftest(double))})
		}
	}
}

func (j job) platforms(send func(event)) ([]opencl.Platform, error) {
	if j.LinkedIn {
		return j.driversPlatforms(), nil
	}
	library, err := opencl.Open(j.Library, j.Eager)
	if err != nil {
		return nil, err
	}
	if j.Direct {
		return library.DriverPlatforms()
	}
	// Send the API level first, in case a driver crashes the loader.
	loader := platforms.Loader{API: binary.LoaderLevel(library.Exports)}
	send(event{Loader: &loader})
	found, err := library.LoaderPlatforms()
	loader.Name, loader.Vendor, loader.Version = library.LoaderInfo()
	send(event{Loader: &loader})
	return found, err
}

// owners maps each platform's handle to its driver, by asking each loaded driver for its handles.
func (j job) owners(found []opencl.Platform) map[uintptr]string {
	owners := map[uintptr]string{}
	for _, path := range j.Drivers {
		if driver, ok := opencl.Loaded(path); ok {
			handles, _ := driver.DriverHandles()
			for _, handle := range handles {
				owners[handle] = realPath(path)
			}
		}
	}
	for _, platform := range found {
		switch {
		case j.Direct:
			owners[platform.Handle] = realPath(j.Library)
		case owners[platform.Handle] == "" && runtime.GOOS != "darwin":
			owners[platform.Handle] = realPath(platform.Owner())
		}
	}
	return owners
}

// describe fills in the platforms and devices, and returns the devices in the same order.
func (l *listing) describe(found []opencl.Platform, owners map[uintptr]string) (devices []opencl.Device) {
	seen, ordinals := map[uintptr]bool{}, map[string]int{}
	for platformIndex, platform := range found {
		if seen[platform.Handle] {
			continue
		}
		seen[platform.Handle] = true
		about := platform.Facts()
		about.Driver = owners[platform.Handle]
		for deviceIndex, device := range platform.Devices() {
			facts := device.Facts()
			facts.Platform, facts.PlatformVersion, facts.Driver = about.Name, about.Version, about.Driver
			l.Devices = append(l.Devices, listedDevice{nextDeviceKey(ordinals, &facts), Position{platformIndex, deviceIndex}, facts})
			devices = append(devices, device)
			about.Devices++
		}
		l.Platforms = append(l.Platforms, about)
	}
	return devices
}

// keep narrows a driver's own listing as the filter would, and returns what is left of its devices.
func (l *listing) keep(only native.Device, devices []opencl.Device) []opencl.Device {
	var addresses []string
	for _, listed := range l.Devices {
		addresses = append(addresses, listed.Facts.PCI)
	}
	i := only.Among(addresses)
	if i < 0 {
		l.Platforms, l.Devices = nil, nil
		return nil
	}
	listed := l.Devices[i]
	platform := l.Platforms[min(listed.Position.Platform, len(l.Platforms)-1)]
	platform.Devices, listed.Key.Ordinal, listed.Position = 1, 0, Position{}
	l.Platforms, l.Devices = []platforms.Platform{platform}, []listedDevice{listed}
	return devices[i : i+1]
}

// nextDeviceKey numbers devices as they come, each driver's from zero.
func nextDeviceKey(ordinals map[string]int, d *platforms.Device) deviceKey {
	s := deviceKey{Driver: d.Driver}
	if s.Driver == "" {
		s.Driver = d.Platform
	}
	s.Ordinal = ordinals[s.Driver]
	ordinals[s.Driver]++
	return s
}
