// Package launch builds the environment in which an application finds its plugins and the right device:
// search paths, a private vendors folder with the healthy drivers alone, the variables that those drivers need,
// and the chosen device in each program's terms.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// Request describes what is to be launched.
type Request struct {
	Target *app.Target
	// Software is what is known to be in the launch.
	Software []*app.Software
	// Probe holds the options for seeing the machine through the launch's loader.
	Probe  probe.Options
	Probes *probes.Cache
	// Plugins are the installed builds, dependencies first, and Paths their absolute folders for the search paths.
	Plugins []resolver.Plugin
	Paths   []manifest.Paths
	// Plugin, if set, is the one whose device to select, where no device suits them all.
	Plugin string
	// ForHook leaves a healthy machine's OpenCL as it is, unless there is a choice or a plugin that needs a device.
	ForHook bool
}

// Environment is a way to start an application.
type Environment struct {
	// Variables holds the variables to set. An empty value means that the variable must be removed.
	Variables map[string]string
	// Machine is nil when OpenCL is switched off, as no driver is loaded then.
	Machine *platforms.Machine
	// Plan gives each plugin's device. It is nil when Machine is.
	Plan *resolver.Plan
	// Choice is the user's, as [app.Target.ChoiceOn] gives it.
	Choice string
	// Device is the device that the programs' selectors name, or nil.
	Device *platforms.Device
	// Positions holds the devices that the application is shown, by id. It is nil where its view is left as it is.
	Positions map[string]probe.Position
	// Findings are warnings: the application can start, though not as it should.
	Findings []manifest.Finding

	// Refusal is why the hook's launch shows no device, though one was chosen, or nil.
	Refusal *manifest.Finding
	// Provisional is whether the drivers could not be looked at, so that nothing may be remembered.
	Provisional bool

	// base is what the launch builds on: the request's variables, outside any earlier launch.
	base environ.Env
	// deferred is whether the drivers are left to a launch on the computer that the program will run on.
	deferred bool
	// only is whether every device but the chosen one is to be hidden.
	only bool
	// view is what the application's loader was seen to show. It is nil where that is left as it is.
	view *probe.View
}

// Prepare returns the environment for a request, as changes to the caller's variables: any earlier launch is undone.
// It reuses the last probe while the drivers, their variables and the boot are unchanged. A stored device that has
// gone is an error, and the Environment then holds what was learnt.
func Prepare(ctx context.Context, request Request) (e *Environment, err error) {
	go diagnose.Warm()
	e = &Environment{Variables: map[string]string{}, base: request.Target.Variables}
	if err := e.addSearchPaths(request.Paths); err != nil {
		return e, err
	}
	switch scheduler := request.Target.Scheduler; {
	case request.Target.IsOff():
		err = e.switchOff(ctx, request)
	case scheduler != "":
		e.deferred = true
		e.warn(manifest.CodeChoiceUnenforced, "start the program through `clresolve run` inside the job, unless it is a Python with the start-up hook",
			"The job gets the drivers of its node as they are, since %s may take it to another computer.", scheduler)
	default:
		err = e.switchOn(ctx, request)
	}
	// An import cannot be refused, so where it must not take another device it is shown none.
	if refusal, ok := errors.AsType[*manifest.Error](err); ok && request.ForHook && request.Target.HasChoice() {
		e.Refusal, e.Plan, e.Device, e.Positions = &manifest.AsWarnings(refusal.Findings)[0], nil, nil, nil
		err = e.switchOff(ctx, request)
	} else if errors.Is(err, probe.ErrBusy) && !request.Target.HasChoice() {
		e.warn(manifest.CodeNeedUnknown, "", "The program gets the drivers as they are registered, because %v.", err)
		e.Provisional, err = true, nil
	}
	e.Provisional = e.Provisional || e.Refusal != nil && e.Machine == nil
	if err != nil {
		return e, err
	}
	if e.Variables["OCL_ICD_VENDORS"] != "" && request.joinsVendors() {
		e.set(map[string]string{"CONDA_PREFIX": ""}) // It then leaves the variable alone.
	}
	native.KeepWatching(e.base, e.Variables)
	// A hook's launch is not the user's doing, so the programs that Python starts inherit nothing from it.
	if request.ForHook {
		e.recordOriginals(originals.Flags{}, "")
	} else {
		e.recordOriginals(request.Target.Flags, request.Target.Guess())
	}
	for name, value := range request.Target.Undone {
		if _, isSet := e.Variables[name]; !isSet {
			e.Variables[name] = value
		}
	}
	return e, nil
}

func (e *Environment) switchOff(ctx context.Context, request Request) error {
	e.Choice = resolver.ChoiceNone
	view, err := request.Probes.ViewOfNone(ctx, request.Probe)
	if errors.Is(err, probes.ErrNoFolder) {
		view = &probe.View{Env: map[string]string{"OCL_ICD_VENDORS": os.DevNull, "OCL_ICD_FILENAMES": ""}, Confined: true}
	} else if err != nil {
		return err
	}
	e.apply(view, request)
	e.set(offSwitches(request.possible()))
	if !view.Confined {
		e.warn(manifest.CodeChoiceUnenforced, hidingFix(view),
			"OpenCL is switched off for programs that have a switch, but this application's loader gives no way to hide its drivers.")
	}
	return nil
}

func (e *Environment) switchOn(ctx context.Context, request Request) error {
	m, err := request.Probes.For(ctx, request.Probe, probes.Reuse)
	if err != nil {
		return err
	}
	e.Machine = m
	if e.Choice, e.only, err = request.Target.ChoiceOn(m); err != nil {
		return err
	}
	plain := selection.Plain(m, &manifest.Needs{})
	kind, isStored := request.Target.Stored.Type(), request.Target.Flags.Device == "" && !e.only
	isDefault, hasNone := request.Target.Chooser == app.ByAdministrator, e.Choice == ""
	// A selector, such as one for each rank of a job, says more than a type of device or somebody else's default does.
	if named := userDevices(request.possible(), plain); isStored && named != nil &&
		(isDefault || !slices.ContainsFunc(named, func(d *platforms.Device) bool { return d.Type() != kind })) {
		e.Choice = ""
	}
	if err := e.choose(ctx, request, plain); err != nil {
		return err
	}
	if kind != "" && hasNone && isStored && !isDefault {
		e.warn(manifest.CodeFallbackChosen, "to refuse instead, choose again with --only", "You chose %s, and this machine has none that works, so the choice is automatic.", kind.Noun())
	}
	if request.ForHook && e.Choice == "" && !slices.ContainsFunc(e.Plan.Plugins, needsDevice) && isHealthy(m, plain) &&
		(e.base.Get("CONDA_PREFIX") == "" || !request.joinsVendors()) {
		e.Device = nil
		return nil
	}

	// There is nothing to hide, and an empty folder would take away a driver that a child's own loader finds.
	if state := m.Loader.Outcome.State; len(m.Drivers)+len(m.Devices) == 0 && state != platforms.StateCrashed && state != platforms.StateHung {
		return nil
	}

	view, err := e.show(ctx, request, plain)
	if errors.Is(err, probes.ErrNoFolder) {
		const fix = "free some space, or set XDG_CACHE_HOME or TMPDIR to a folder that you can write"
		if e.only && e.Choice != "" && !slices.Equal(plain.Devices(), []*platforms.Device{e.Device}) {
			return manifest.Errorf(manifest.CodePrefixUnavailable, "%s cannot be made the only device, because %w", e.Choice, err).WithFix(fix)
		}
		e.warn(manifest.CodeChoiceUnenforced, fix, "The program gets the drivers as they are registered, because %v.", err)
		view = plainView(plain)
	} else if err != nil {
		return err
	}
	e.apply(view, request)
	e.Positions = view.Positions
	if err := e.addPackagedLoader(view, request.Probe); err != nil {
		return err
	}
	e.warnOfLoaderFault(view)
	e.selectDevice(request, plain, view)
	return nil
}

func needsDevice(p resolver.Plugin) bool { return p.Needs != nil }

// show returns the application's view of the drivers: all the healthy ones, or the chosen device alone if that was
// asked for or if nothing else holds the software to it.
func (e *Environment) show(ctx context.Context, request Request, plain selection.Listing) (*probe.View, error) {
	m, chosen := e.Machine, e.Choice != ""
	alone := func() (*probe.View, error) { return request.Probes.ViewOfOne(ctx, request.Probe, m, e.Device) }
	if chosen && e.only {
		return alone()
	}
	var named []*platforms.Device
	if !chosen {
		named = userDevices(request.possible(), plain)
	}
	drivers := e.driversToShow(plain, named, request.ForHook)
	view, err := request.Probes.View(ctx, request.Probe, m, drivers)
	if err != nil || e.Device == nil || !e.Device.Usable() {
		return view, err
	}
	shown := selection.Measured(m, view.Positions)
	if _, isShown := view.Positions[e.Device.ID]; !isShown && (chosen || len(drivers) > 1) && named == nil {
		return alone() // The others get in its way after all.
	} else if isShown && chosen && mayTakeAnother(request.present(), chosenSelectors(request.possible(), shown, e.Device), shown, e.Device) != nil {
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

// warnOfLoaderFault tells of a loader that will take the application down, where no driver can be kept from it.
func (e *Environment) warnOfLoaderFault(view *probe.View) {
	code, verb := manifest.CodeDriverCrashed, "crashes"
	if view.Outcome.State == platforms.StateHung {
		code, verb = manifest.CodeDriverHung, "hangs"
	}
	if (view.Outcome.State == platforms.StateCrashed || view.Outcome.State == platforms.StateHung) && view.Env["OCL_ICD_VENDORS"] == "" {
		e.warn(code, "ask which driver is to blame with `clresolve check`",
			"The OpenCL loader %s (%s), and gives clresolve no way to leave a registered driver out.", verb, view.Outcome.Detail)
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
	if e.Choice == "" || e.Device == nil {
		software := request.possible()
		variables := automaticSelectors(software, plain, shown, e.Device)
		if !slices.ContainsFunc(e.Plan.Plugins, needsDevice) {
			dropLossySelectors(variables, software, shown, e.Device)
		}
		dropReservedSelectors(variables, software, request.present())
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
	who := wordlist.Join(mayTakeAnother(request.present(), variables, shown, e.Device), "and")
	if who == "" && e.only && others != nil {
		who = "a program that reads no selector"
	}
	if who != "" {
		e.warn(manifest.CodeChoiceUnenforced, hidingFix(view), "There is no way here to hide %s, so %s may not take %s.",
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

// Files returns the files that the launch's own variables name.
func (e *Environment) Files() []string {
	if e.view == nil {
		return nil
	}
	return []string{e.view.Env["OCL_ICD_VENDORS"], e.view.Filter}
}
