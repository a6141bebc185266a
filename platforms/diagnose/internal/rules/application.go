package rules

import (
	"iter"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/facts"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/problem"
	"github.com/clresolve/clresolve/platforms/diagnose/internal/remedy"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// These rules are for OpenCL that works in the user's shell, and not in the program that is meant to use it.

// stuckCallers finds the application's programs and jars that do not get a loader they can use.
func stuckCallers(v *facts.View) (found []*problem.Problem) {
	if v.App == nil || v.Loader.Absent() {
		return nil
	}
	for _, c := range v.App.Callers {
		p := &problem.Problem{Name: facts.Base(c.File), Have: c.LoaderAPI.String(), Want: c.API.String(), Names: []string{c.Loader}}
		switch {
		case !c.Stuck():
			continue
		case c.Loader == "":
			p.Kind, p.Want = problem.LoaderNameMissing, c.Opens
			p.Try(remedy.InstallLoaderLink{Name: c.Opens}, remedy.LinkLoader{Name: c.Opens})
		case c.Newer != "":
			p.Kind = problem.LoaderShadowed
			p.Try(remedy.PreferLoader{Caller: c}, remedy.RetireLoader{Caller: c}).Cite("newer loader", c.Newer)
		default:
			p.Kind = problem.CallerTooNew
			p.Try(remedy.InstallLoader{Update: true, Level: c.API})
		}
		if v.App.Stuck() && !v.Needs.Loader.Bundled {
			p.WithImpact(problem.StopsAll)
		}
		found = append(found, p.Cite("program", c.File).Cite("loader", c.Loader))
	}
	return found
}

// workingGPUs yields each card with the best of its devices that the user's shell can use.
func workingGPUs(v *facts.View) iter.Seq2[*facts.Unit, *platforms.Device] {
	return func(yield func(*facts.Unit, *platforms.Device) bool) {
		for _, u := range v.GPUs {
			if i := slices.IndexFunc(u.Devices, func(d *platforms.Device) bool { return d.Usable() && v.Sees(d) }); i >= 0 && !yield(u, u.Devices[i]) {
				return
			}
		}
	}
}

// irrelevant reports whether a service or a sandbox is unrelated to the application whose needs were given.
func irrelevant(v *facts.View, ofApp bool) bool { return v.Stated && !ofApp }

// blockedServices finds services that lack the user's groups, or a variable without which the driver shows nothing.
func blockedServices(v *facts.View) (found []*problem.Problem) {
	for i := range v.Services {
		s := &v.Services[i]
		for u, d := range workingGPUs(v) {
			p := (&problem.Problem{Unit: u, Name: s.Account, Device: d.ID}).HarmlessIf(irrelevant(v, s.OfApp))
			closed := slices.DeleteFunc(v.NodesOf(u, d.Family), func(n platforms.Node) bool { return !slices.Contains(s.Closed, n.Path) })
			const name = "RUSTICL_ENABLE"
			switch {
			case s.NoGPU:
				p.Kind, p.Name = problem.ServiceWithoutGPU, s.Unit
				p.Try(remedy.LeaveService)
			case len(closed) > 0:
				p.Kind = problem.ServiceDenied
				withNodes(p, closed).Try(remedy.OpenNodes{Nodes: closed, Service: s})
			case d.Family == platforms.FamilyRusticl && v.Env[name] != "" && s.Variables != nil && !slices.Contains(s.Variables, name):
				p.Kind, p.Name, p.Want = problem.ServiceLacksVariable, s.Unit, name
				p.Try(remedy.SetForService{Service: s, Name: name})
			default:
				continue
			}
			found = append(found, p)
		}
	}
	return found
}

// staleFlatpak finds that Flatpak has no copy of NVIDIA's libraries for the loaded module.
func staleFlatpak(v *facts.View) []*problem.Problem {
	module := v.Hardware.NvidiaModule
	apps := slices.DeleteFunc(slices.Clone(v.Sandboxed), func(app platforms.Sandboxed) bool { return app.Sandbox != platforms.Flatpak })
	if module == "" || len(apps)+len(v.FlatpakNvidia) == 0 || slices.Contains(v.FlatpakNvidia, module) {
		return nil
	}
	p := &problem.Problem{Kind: problem.FlatpakStale, Have: module}
	p.HarmlessIf(irrelevant(v, slices.ContainsFunc(apps, func(app platforms.Sandboxed) bool { return app.OfApp })))
	return nonNil(p.Try(remedy.UpdateFlatpak{}).Cite("Flatpak has", strings.Join(v.FlatpakNvidia, ", ")))
}

// sandboxesWithoutGPU finds Flatpaks and snaps that see none of the GPUs which work outside them. Both kinds of sandbox
// provide the host's NVIDIA driver, and no other.
func sandboxesWithoutGPU(v *facts.View) (found []*problem.Problem) {
	var unit *facts.Unit
	var device *platforms.Device
	for u, d := range workingGPUs(v) {
		if unit == nil || d.Family == platforms.FamilyNvidia {
			unit, device = u, d
		}
	}
	for _, app := range v.Sandboxed {
		p := (&problem.Problem{Name: app.Name, Have: app.Sandbox}).HarmlessIf(irrelevant(v, app.OfApp))
		switch {
		case unit == nil:
			continue
		case app.NoGPU:
			p.Kind = problem.SandboxHasNoGPU
			p.Try(remedy.GrantGPU{App: app})
		case device.Family != platforms.FamilyNvidia && !slices.Contains(app.Variables, "RUSTICL_ENABLE"):
			p.Kind, p.Driver = problem.SandboxHidesDriver, v.DriverOf(device)
			p.Try(remedy.SwitchOnInFlatpak{App: app, Unit: unit})
		default:
			continue
		}
		found = append(found, p.Try(remedy.LeaveSandbox{App: app}))
	}
	return found
}

// secondDrivers finds a driver that breaks some programs when it is loaded beside a card's own: one with a known
// conflict, or one that is layered on another API.
func secondDrivers(v *facts.View) (found []*problem.Problem) {
	for _, second := range v.LoadedDrivers() {
		if p := secondDriver(v, second); p != nil {
			found = append(found, p.HarmlessIf(v.Stated && v.App == nil))
		}
	}
	return found
}

func secondDriver(v *facts.View, second *platforms.Driver) *problem.Problem {
	shows := func(d *platforms.Device) bool {
		return d.Visible && d.Type() == manifest.GPU && d.Family == second.Family && d.Driver == second.Library
	}
	p := ofDriver(v, problem.LayeredDuplicate, second)
	var served []*facts.Unit
	for _, u := range slices.Concat(v.GPUs, v.Others) {
		native := nativeDevice(v, u)
		if native == nil || shows(native) {
			continue
		}
		served = append(served, u)
		if fault := drivertable.FaultOf(drivertable.Observation{Family: second.Family, Symptom: drivertable.Beside, Beside: native.Family}); fault != nil {
			p.Kind, p.Fault = problem.KnownConflict, fault
		} else if v.HasDevice(func(d *platforms.Device) bool { return shows(d) && d.Layered() && v.MayBeOn(u, d) }) {
			p.Names = append(p.Names, u.Name)
		} else {
			continue
		}
		if p.Remedies == nil {
			p.Try(remedy.RunOn{Device: native})
		}
	}
	if p.Remedies == nil {
		return nil
	}
	// It must stay if it is some card's only driver. OpenCLOn12 also lists Windows's software adapter, which is no card.
	needed := v.HasDevice(func(d *platforms.Device) bool {
		return shows(d) && !strings.Contains(d.Name, "Basic Render") && !slices.ContainsFunc(served, func(u *facts.Unit) bool { return v.MayBeOn(u, d) })
	})
	if needed {
		return p.HarmlessIf(true)
	}
	return p.Try(remedy.Disable{Driver: second}, remedy.Uninstall{Driver: second})
}

// nativeDevice returns a unit's working device under its own vendor's driver, or nil.
func nativeDevice(v *facts.View, u *facts.Unit) *platforms.Device {
	for _, d := range u.Devices {
		if family := families.Of(d.Family); d.Type() == manifest.GPU && d.Usable() && v.Sees(d) && family.Vendor != 0 && !family.Abandoned {
			return d
		}
	}
	return nil
}
