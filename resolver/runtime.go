package resolver

import (
	"path"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// runtime is one release of a driver package that counts as present.
type runtime struct {
	manifest *manifest.Manifest
	// device is what the package promises. It is nil once the machine shows what the package really offers.
	device *platforms.Device
}

func newRuntime(m *manifest.Manifest, machine *platforms.Machine) *runtime {
	rt := &runtime{manifest: m}
	if slices.ContainsFunc(machine.Entries, rt.owns) {
		return rt
	}
	offer := m.Provides
	rt.device = &platforms.Device{
		Name: title(m), Platform: m.Name, Family: platforms.FamilyOf("", offer.ICD),
		Types: []manifest.DeviceType{offer.Device}, Version: offer.Version, Double: &offer.Double,
		// What is not promised counts as lacking: a driver is a large download to make on a guess.
		Extensions: append([]string{}, offer.Extensions...),
		Features:   append([]string{"__opencl_c_int64"}, offer.Features...),
	}
	if offer.Double {
		rt.device.Features = append(rt.device.Features, "__opencl_c_fp64")
	}
	if rt.device.Family == platforms.FamilyPoCL {
		rt.device.Platform = "Portable Computing Language"
	}
	if callsFramework(machine) {
		rt.device.Driver, rt.device.Barrier = offer.ICD, platforms.BarrierLoader
	}
	return rt
}

// callsFramework reports whether the application's loader is Apple's framework, which takes no other driver.
// A driver package's own loader does not help, as it stands in only where there is none.
func callsFramework(m *platforms.Machine) bool {
	unnamed := m.Loader.Path == "" && m.Loader.Name == "" // An ICD loader names itself to clinfo.
	return m.OS == "darwin" && !m.Loader.Absent() && (unnamed || strings.Contains(m.Loader.Path, "/OpenCL.framework/"))
}

// owns reports whether an ICD entry belongs to the installed package.
func (rt *runtime) owns(e platforms.Entry) bool {
	file := path.Base(rt.manifest.Provides.ICD)
	return e.Route == platforms.RoutePrefix && slices.ContainsFunc([]string{e.Name, e.Source, e.Library}, func(library string) bool {
		// Library is a real path, so it may end in more version numbers.
		return strings.HasPrefix(library[strings.LastIndexAny(library, `/\`)+1:], file)
	})
}

// serves reports whether a device is the package's, promised or real.
func (rt *runtime) serves(m *platforms.Machine, d *platforms.Device) bool {
	return rt != nil && d != nil && (d == rt.device || slices.ContainsFunc(m.EntriesOf(d.Driver), rt.owns))
}

func (rt *runtime) providesLoader(m *platforms.Machine, d *platforms.Device) bool {
	return rt.serves(m, d) && rt.manifest.Provides.Loader != ""
}

// search returns the best attempt, with a driver package where one helps. If one would help but was not
// allowed, offer is the attempt with it.
func (c *catalog) search(j *judge) (best, offer *attempt) {
	best = c.solve(j, c.wanted)
	if j == nil || !j.refusedAny && best.penalty() == 0 {
		return best, nil
	}
	base := best
	var retry *attempt
	for _, name := range c.driverNames() {
		_, present := base.Chosen[name]
		if _, needed := c.ignoringMachine().Chosen[name]; needed {
			present = true
		}
		mayAdd := j.choice == ChoiceAuto && base.status() != Unknown
		for _, trial := range c.trialJudges(j, name) {
			if present {
				a := c.solve(trial, c.wanted)
				if _, kept := a.Chosen[name]; kept && (a.beats(best) || best == base && !base.beats(a) && a.usesRuntime()) {
					best = a
					continue
				}
			}
			if !mayAdd || best.penalty() == 0 || offer != nil && offer.penalty() == 0 {
				continue
			}
			a := c.solve(trial, append(slices.Clip(c.wanted), name))
			switch helps := a.status() == Ready && a.beats(best); {
			case helps && c.WithRuntime:
				best = a
			case helps && (offer == nil || a.beats(offer)):
				offer = a
			case retry == nil && (present || c.WithRuntime):
				retry = c.solve(trial, c.wanted)
			}
		}
	}
	// Explain the failure that remains with the driver package, so as not to blame a plugin that the package would fix.
	if best.Derivation != nil && retry != nil && retry.Derivation != nil && !retry.blamesRuntime() {
		return retry, nil
	}
	return best, offer
}

// findDrivers returns the names of the driver packages, the wanted ones first.
func (c *catalog) findDrivers() []string {
	names := slices.Clone(c.Index.Providers())
	for _, m := range c.Given {
		if m.Provides != nil {
			names = append(names, m.Name)
		}
	}
	slices.Sort(names)
	slices.SortStableFunc(names, func(a, b string) int {
		return compareBool(!slices.Contains(c.wanted, a), !slices.Contains(c.wanted, b))
	})
	return slices.Compact(names)
}

// trialJudges returns a judge for each release of a driver package that suits the machine, best first.
func (c *catalog) trialJudges(j *judge, name string) (judges []*judge) {
	p := c.pkg(name)
	for version := range c.candidates(name).All() {
		r := c.release(p, version)
		if r.rules.Unavailable != "" || r.manifest.Provides == nil || j.release(r.manifest).grade != suits {
			continue
		}
		rt := newRuntime(r.manifest, j.machine)
		if j.pinned() {
			rt.device = nil
		}
		position := len(judges)
		if version == p.preferred {
			position = 0
		}
		judges = slices.Insert(judges, position, newJudge(j.machine, j.choice, j.now, rt))
	}
	return judges
}

// penalty counts the plugins that fall back to a build without OpenCL. A failed or unknown attempt scores worse than
// any count.
func (a *attempt) penalty() (count int) {
	const noAnswer = 1 << 30
	switch a.status() {
	case Failed:
		return noAnswer + 1
	case Unknown:
		return noAnswer
	}
	for _, m := range a.members {
		if m.degraded() {
			count++
		}
	}
	return count
}

func (a *attempt) beats(other *attempt) bool { return a.penalty() < other.penalty() }

// onRuntime reports whether the named plugin's best device is the driver package's.
func (a *attempt) onRuntime(name string) bool {
	return slices.ContainsFunc(a.members, func(m *member) bool { return m.manifest.Name == name && a.served(m) })
}

func (a *attempt) usesRuntime() bool { return slices.ContainsFunc(a.members, a.served) }

func (a *attempt) served(m *member) bool {
	return m.usesDevice() && a.judge.runtime.serves(a.judge.machine, m.pairs[0].device)
}

// blamesRuntime reports whether a derivation rests on the release of the driver package that was tried.
func (a *attempt) blamesRuntime() bool {
	for _, fact := range a.Derivation.Facts() {
		if fact.Package == a.judge.runtime.manifest.Name {
			return true
		}
	}
	return false
}

const runtimeFlag = "--with-runtime"

func isOffer(f manifest.Fix) bool { return f.Kind == manifest.FixWithRuntime }

// withoutOffer removes the offer of a driver package, for a plugin that has a device and so would not get one.
func withoutOffer(fixes []manifest.Fix) []manifest.Fix {
	return slices.DeleteFunc(slices.Clone(fixes), isOffer)
}

// withOffer adds the offer of a driver package to the fixes for a build. An offer that names the package replaces a
// general one, and an offer that is known not to help is removed.
func (c *catalog) withOffer(fixes []manifest.Fix, j *judge, b *build, offer *attempt) []manifest.Fix {
	place := slices.IndexFunc(fixes, isOffer)
	if place < 0 {
		place = len(fixes)
	}
	fixes = withoutOffer(fixes)
	var summary string
	switch {
	case offer != nil:
		summary = "install with " + runtimeFlag + ", which adds the driver package " + title(offer.judge.runtime.manifest) + " and needs no root"
	case b == nil || !j.cpuWouldDo(b) || len(c.driverNames()) > 0:
		return fixes
	case c.WithRuntime:
		summary = "add an index that has a driver package, since " + runtimeFlag + " found none"
	case !diagnose.CPUDriverMightMeet(j.machine, b.fit.needs):
		return fixes
	default:
		summary = "install with " + runtimeFlag + ", which gets a CPU driver from conda-forge and needs no root"
	}
	return slices.Insert(fixes, place, adviceOf(manifest.FixWithRuntime, summary))
}

// cpuWouldDo reports whether a build lacks only a device, would take a CPU, and has none to try.
func (j *judge) cpuWouldDo(b *build) bool {
	return j.choice == ChoiceAuto && b.fit != nil && b.system.grade <= assumed && b.fit.grade == refused &&
		b.fit.distance > 0 && slices.Contains(b.fit.needs.Types(), manifest.CPU) &&
		(b.fit.needs.Loader.Bundled || !callsFramework(j.machine)) &&
		!slices.ContainsFunc(j.machine.Devices, func(d platforms.Device) bool {
			return d.Type() == manifest.CPU && d.Usable() && !d.Simulator()
		})
}
