package probe

import (
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/platforms/internal/opencl"
)

// A loader that is linked into a DLL cannot be called, and loading that DLL would run the application's code. So its
// rules are read from the file, and a child opens in turn the drivers that those rules lead to.

// HoldsLoader reports whether a DLL has a loader linked into it, and calls no other. [Options.Loader] may name it.
func HoldsLoader(path string) bool {
	if runtime.GOOS != "windows" {
		return false
	}
	info, err := binary.Inspect(path)
	return err == nil && !info.LinksOpenCL && readLoader(path, true).linkedIn
}

// actAsLoader has a loader's job open the drivers that the linked-in loader would under the job's variables.
func (p *prober) actAsLoader(j *job) {
	options := p.options
	options.Env, j.LinkedIn = p.env.With(j.env), true
	s, err := scanDrivers(options)
	if err != nil {
		p.cancel(err)
		return
	}
	j.Drivers = nil
	for _, e := range s.entries {
		if path := s.paths[e.Library]; e.Read && e.Defect == "" && path != "" && !slices.Contains(j.Drivers, path) {
			j.Drivers = append(j.Drivers, path)
		}
		if s.filter.narrows(e.Library) {
			j.Only = &s.filter.rule.Device
		}
	}
}

// driversPlatforms lists the platforms of the job's drivers. Like a loader, it passes over those that offer none.
func (j job) driversPlatforms() (found []opencl.Platform) {
	for _, path := range j.Drivers {
		if driver, err := opencl.Open(path, true); err == nil {
			own, _ := driver.DriverPlatforms()
			found = append(found, own...)
		}
	}
	return found
}
