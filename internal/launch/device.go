package launch

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/check/kernels"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// choose sets Plan and Device.
func (e *Environment) choose(ctx context.Context, request Request, plain selection.Listing) (err error) {
	m := e.Machine
	assign := func() (*resolver.Plan, error) { return resolver.Assign(m, request.Plugins, e.Choice), nil }
	if e.Plan, err = kernels.Resolve(ctx, m, kernels.Options{Probe: request.Probe}, assign); err != nil {
		return err
	}
	if i := slices.IndexFunc(e.Plan.Findings, func(f manifest.Finding) bool { return f.Code == manifest.CodeDeviceGone }); i >= 0 {
		return &manifest.Error{Findings: e.Plan.Findings[i : i+1]}
	}
	e.Findings = warnings(e.Plan)

	id := e.Plan.Device
	var users []string
	for _, plugin := range e.Plan.Plugins {
		if plugin.Device != "" {
			users = append(users, plugin.Manifest.Name)
		}
		if plugin.Manifest.Name != request.Plugin {
			continue
		}
		if plugin.Status == resolver.Failed {
			e.Findings = nil
			return &manifest.Error{Findings: e.Plan.Findings}
		}
		id = plugin.Device
	}
	switch {
	case e.Choice != "":
		id = e.Choice
	case id != "":
	case len(users) == 0:
		id = bestForAnyProgram(m, plain)
	case request.Plugin == "":
		e.warn(manifest.CodeChoiceUnenforced, "name the plugin that this launch is for with --plugin",
			"No one device suits %s, so none is selected.", wordlist.Join(users, "and"))
	}
	e.Device = m.Device(id)
	return nil
}

// bestForAnyProgram returns the id of the best device that is safe to give a program whose needs are unknown. It must
// support doubles and images if the program's usual device does, and its driver must not clash with one now in use.
func bestForAnyProgram(m *platforms.Machine, plain selection.Listing) string {
	needs, working := &manifest.Needs{}, usable(plain.Devices())
	if len(working) > 0 {
		needs.Double = working[0].Double
		if has, _ := working[0].HasFeature("__opencl_c_images"); has {
			needs.Features = []string{"__opencl_c_images"}
		}
	}
	inUse := slices.DeleteFunc(m.HealthyDrivers(working...), func(driver *platforms.Driver) bool {
		return !slices.ContainsFunc(working, func(d *platforms.Device) bool { return d.Driver == driver.Library })
	})
	for _, id := range resolver.Fit(m, &manifest.Manifest{OpenCL: needs}, "", false).Plugins[0].Candidates {
		if driver := m.Driver(m.Device(id).Driver); driver == nil || !slices.ContainsFunc(inUse, driver.ClashesWith) {
			return id
		}
	}
	return ""
}

func usable(devices []*platforms.Device) []*platforms.Device {
	return slices.DeleteFunc(devices, func(d *platforms.Device) bool { return !d.Usable() || d.Simulator() })
}

// driversToShow returns the healthy drivers, and those of the devices that the user's selectors name.
// The ones that the application sees plainly come first and in the same order, so that numbers keep their meaning.
func (e *Environment) driversToShow(plain selection.Listing, named []*platforms.Device, forHook bool) []*platforms.Driver {
	m, wanted := e.Machine, slices.Clone(named)
	if e.Device != nil {
		wanted = append(wanted, e.Device)
	}
	for _, plugin := range e.Plan.Plugins {
		if device := m.Device(plugin.Device); device != nil {
			wanted = append(wanted, device)
		}
	}
	drivers := slices.DeleteFunc(m.HealthyDrivers(wanted...), func(driver *platforms.Driver) bool {
		// Under a simulator everything crawls, and a program that takes the first GPU would take that one.
		// The hook may be too late to preload a library, which must not cost it a chosen device of another driver.
		isRisk := driver.Family == platforms.FamilyOclgrind || forHook && e.Choice != "" && driver.Env["LD_PRELOAD"] != ""
		return isRisk && !slices.ContainsFunc(wanted, func(d *platforms.Device) bool { return d.Driver == driver.Library })
	})
	for _, d := range named {
		if driver := m.Driver(d.Driver); driver != nil && !slices.Contains(drivers, driver) {
			drivers = append(drivers, driver)
		}
	}
	seen := plain.Devices()
	place := func(driver *platforms.Driver) int {
		if i := slices.IndexFunc(seen, func(d *platforms.Device) bool { return d.Driver == driver.Library }); i >= 0 {
			return i
		}
		return len(seen)
	}
	slices.SortStableFunc(drivers, func(a, b *platforms.Driver) int { return place(a) - place(b) })
	return drivers
}

// isHealthy reports whether a program that is started plainly sees all that a launch would show it, and nothing broken.
func isHealthy(m *platforms.Machine, plain selection.Listing) bool {
	seen := plain.Devices()
	if len(seen) == 0 || len(plain[0].Devices) == 0 || slices.ContainsFunc(seen, func(d *platforms.Device) bool { return !d.Usable() }) {
		return false
	}
	drivers := m.HealthyDrivers(seen...)
	return !slices.ContainsFunc(selection.Healthy(m).Devices(), func(d *platforms.Device) bool {
		return !slices.Contains(seen, d) && slices.Contains(drivers, m.Driver(d.Driver))
	})
}

// warnings returns what a plan says of installed plugins that no longer fit. The application may be of use without
// them, so they do not stop a launch. What is merely wrong with the machine is not repeated at every one.
func warnings(plan *resolver.Plan) (found []manifest.Finding) {
	for _, f := range plan.Findings {
		// A plain build that is still the best there is was explained when it was installed.
		settled := slices.ContainsFunc(plan.Plugins, func(p resolver.Plugin) bool {
			return p.Manifest.Name == f.Plugin && p.Status == resolver.Degraded && p.Diagnosis != nil
		})
		if f.Plugin != "" && f.Severity != manifest.SeverityNote && !settled {
			f.Severity = manifest.SeverityWarning
			found = append(found, f)
		}
	}
	return found
}
