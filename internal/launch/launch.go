// Package launch builds the environment in which an application finds its plugins and the right device:
// search paths, a private vendors folder with the healthy drivers alone, the variables that those drivers need,
// and the chosen device in each host's terms.
package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// Request describes what is to be launched.
type Request struct {
	// Plugins are the installed builds, dependencies first.
	Plugins []resolver.Plugin
	// Paths are the plugins' absolute folders for the search paths, in the same order.
	Paths []manifest.Paths
	// Choice is the user's choice of device. Only hides every other device, as far as the system allows.
	Choice string
	Only   bool
	// Device, if set, takes the place of both for this launch: an id, a type, or a piece of an id or a name.
	Device string
	// Plugin, if set, is the one whose device to select, where no device suits them all.
	Plugin string
	// Software holds the profiles of what is known to be in the launch, each with the version that is installed.
	Software []*manifest.Manifest
	// IfNeeded leaves a healthy machine's OpenCL as it is, unless there is a choice or a plugin that needs a device.
	IfNeeded bool
	Probe    probe.Options
}

// Environment is a way to start an application.
type Environment struct {
	// Variables holds the variables to set. An empty value means that the variable must be removed.
	Variables map[string]string
	// Machine is nil when OpenCL is switched off, as no driver is loaded then.
	Machine *platforms.Machine
	// Plan gives each plugin's device. It is nil when Machine is.
	Plan *resolver.Plan
	// Device is the device that the hosts' selectors name, or nil.
	Device *platforms.Device
	// Positions holds the devices that the application is shown, by id. It is nil where its view is left as it is.
	Positions map[string]probe.Position
	// Findings are warnings: the application can start, though not as it should.
	Findings []manifest.Finding

	// base is what the launch builds on: the request's variables, outside any earlier launch.
	base environ.Env
}

// Prepare returns the environment for a request, as changes to its Probe.Env or this process's own. Any earlier launch
// is undone first. It reuses the last probe while the drivers, their variables and the boot are unchanged. A stored device that has gone is an error,
// and the Environment then holds what was learnt.
func Prepare(ctx context.Context, request Request) (*Environment, error) {
	go diagnose.Warm()
	undone := undo(request.Probe.Env)
	request.Probe.Env = Outside(request.Probe.Env)
	e := &Environment{Variables: map[string]string{}, base: request.Probe.Env}
	if err := e.addSearchPaths(request.Paths); err != nil {
		return e, err
	}
	c, err := openCache(request.Probe)
	if err != nil {
		return e, err
	}
	defer c.save()
	if request.Choice == resolver.ChoiceNone && request.Device == "" {
		err = e.switchOff(ctx, c, request)
	} else {
		err = e.switchOn(ctx, c, request)
	}
	if err != nil {
		return e, err
	}
	if e.Variables["OCL_ICD_VENDORS"] != "" && joinsVendors(request.Software) {
		e.set(map[string]string{"CONDA_PREFIX": ""}) // It then leaves the variable alone.
	}
	e.recordOriginals()
	maps.Copy(undone, e.Variables)
	e.Variables = undone
	return e, nil
}

func (e *Environment) switchOff(ctx context.Context, c *cache, request Request) error {
	view, err := c.view(ctx, &platforms.Machine{}, nil, nil)
	if errors.Is(err, errNoFolder) {
		view = &probe.View{Env: map[string]string{"OCL_ICD_VENDORS": os.DevNull, "OCL_ICD_FILENAMES": ""}, Confined: true}
	} else if err != nil {
		return err
	}
	e.set(view.Env)
	e.set(offSwitches(request.possible()))
	if !view.Confined {
		e.warn(manifest.CodeChoiceUnenforced, "",
			"OpenCL is switched off for hosts that have a switch, but this application's loader gives no way to hide its drivers.")
	}
	return nil
}

func (e *Environment) switchOn(ctx context.Context, c *cache, request Request) error {
	m, err := c.machine(ctx)
	if err != nil {
		return err
	}
	e.Machine = m
	if request.Device != "" {
		d, err := selection.Find(m, request.Device)
		if err != nil {
			return err
		}
		request.Choice, request.Only = d.ID, true
	}
	plain := selection.Plain(m, &manifest.Needs{})
	if err := e.choose(ctx, request, plain); err != nil {
		return err
	}
	if request.IfNeeded && request.Choice == "" && !slices.ContainsFunc(e.Plan.Plugins, needsDevice) && isHealthy(m, plain) &&
		(e.base.Get("CONDA_PREFIX") == "" || !joinsVendors(request.Software)) {
		e.Device = nil
		return nil
	}

	// There is nothing to hide, and an empty folder would take away a driver that a child's own loader finds.
	if state := m.Loader.Outcome.State; len(m.Drivers)+len(m.Devices) == 0 && state != platforms.StateCrashed && state != platforms.StateHung {
		return nil
	}

	view, err := e.show(ctx, c, request, plain)
	if errors.Is(err, errNoFolder) {
		e.warn(manifest.CodeChoiceUnenforced, "free some space, or set XDG_CACHE_HOME or TMPDIR to a folder that you can write",
			"The program gets the drivers as they are registered, because %v.", err)
		view = plainView(plain)
	} else if err != nil {
		return err
	}
	e.set(view.Env)
	e.Positions = view.Positions
	if err := e.addPackagedLoader(view, request.Probe.Packages); err != nil {
		return err
	}
	e.warnOfLoaderFault(view)
	e.selectDevice(request, plain, view)
	return nil
}

func needsDevice(p resolver.Plugin) bool { return p.Needs != nil }

// show returns the application's view of the drivers: all the healthy ones, or the chosen device alone if that was
// asked for or if nothing else holds the software to it.
func (e *Environment) show(ctx context.Context, c *cache, request Request, plain selection.Listing) (*probe.View, error) {
	m, chosen := e.Machine, request.Choice != ""
	alone := func() (*probe.View, error) {
		return c.view(ctx, m, slices.DeleteFunc([]*platforms.Driver{m.Driver(e.Device.Driver)}, func(d *platforms.Driver) bool { return d == nil }), e.Device)
	}
	if chosen && request.Only {
		return alone()
	}
	var named []*platforms.Device
	if !chosen {
		named = userDevices(request.possible(), plain)
	}
	drivers := e.driversToShow(plain, named)
	view, err := c.view(ctx, m, drivers, nil)
	if err != nil || e.Device == nil || !e.Device.Usable() {
		return view, err
	}
	shown := selection.Measured(m, view.Positions)
	if _, isShown := view.Positions[e.Device.ID]; !isShown && len(drivers) > 1 && named == nil {
		return alone() // The others get in its way after all.
	} else if isShown && chosen && straying(request.present(), chosenSelectors(request.possible(), shown, e.Device), shown, e.Device) != nil {
		return alone()
	}
	return view, nil
}

// plainView is the view of a launch that can change nothing.
func plainView(plain selection.Listing) *probe.View {
	view := &probe.View{Positions: map[string]probe.Position{}}
	for i, platform := range plain {
		for k, d := range platform.Devices {
			view.Positions[d.ID] = probe.Position{Platform: i, Device: k}
		}
	}
	return view
}

// warnOfLoaderFault tells of a loader that will take the application down, where it cannot be given a private folder.
func (e *Environment) warnOfLoaderFault(view *probe.View) {
	code, verb := manifest.CodeDriverCrashed, "crashes"
	if view.Outcome.State == platforms.StateHung {
		code, verb = manifest.CodeDriverHung, "hangs"
	}
	if (view.Outcome.State == platforms.StateCrashed || view.Outcome.State == platforms.StateHung) && view.Env["OCL_ICD_VENDORS"] == "" {
		e.warn(code, "ask which driver is to blame with `clresolve check`",
			"The OpenCL loader %s (%s), and on this system clresolve cannot leave a registered driver out.", verb, view.Outcome.Detail)
	}
}

// selectDevice sets the selectors, and says where they cannot hold the user's choice.
func (e *Environment) selectDevice(request Request, plain selection.Listing, view *probe.View) {
	if e.Device != nil {
		if position, isShown := view.Positions[e.Device.ID]; isShown {
			e.set(ownSelectors(e.Device, position))
		} else {
			why := strings.TrimSpace(string(view.Outcome.State) + " " + view.Outcome.Detail)
			e.warn(manifest.CodeChoiceUnenforced, "ask why with `clresolve check`",
				"The application's loader does not show %s (loader: %s), so no device is selected.", e.Device.ID, why)
			e.Device = nil
		}
	}
	shown := selection.Measured(e.Machine, view.Positions)
	if request.Choice == "" || e.Device == nil {
		software := request.possible()
		variables := automaticSelectors(software, plain, shown, e.Device)
		if !slices.ContainsFunc(e.Plan.Plugins, needsDevice) {
			dropLossySelectors(variables, software, shown, e.Device)
		}
		e.set(variables)
		return
	}
	variables := chosenSelectors(request.possible(), shown, e.Device)
	e.set(variables)
	var others []string
	for _, d := range shown.Devices() {
		if d != e.Device {
			others = append(others, d.ID)
		}
	}
	who := wordlist.Join(straying(request.present(), variables, shown, e.Device), "and")
	if who == "" && request.Only && others != nil {
		who = "a program that reads no selector"
	}
	if who != "" {
		e.warn(manifest.CodeChoiceUnenforced, "", "There is no way here to hide %s, so %s may not take %s.",
			wordlist.Join(others, "and"), who, e.Device.ID)
	}
}

func (e *Environment) warn(code manifest.Code, fix, format string, args ...any) {
	f := manifest.Finding{Code: code, Severity: manifest.SeverityWarning, Summary: fmt.Sprintf(format, args...)}
	if fix != "" {
		f.Fixes = []manifest.Fix{{Summary: fix, Confidence: manifest.Documented}}
	}
	e.Findings = append(e.Findings, f)
}
