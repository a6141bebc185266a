package probe

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/drivertable"
)

// trial is a guess that a driver would offer more with some variables set.
type trial struct {
	// family is the kind of driver that it is for. Empty means any.
	family platforms.Family
	// settings returns what to try, one after another until one helps. It returns nothing if the guess does not apply.
	settings func(p *prober, driver *platforms.Driver) []map[string]string
}

// trials run in order, each on top of those that helped before it.
var trials = []trial{
	{"", newerCXXRuntime},
	{platforms.FamilyPoCL, writablePoCLCache},
	{"", writableFolders},
	{platforms.FamilyAMD, forUnservedCard(map[string]string{"ROC_ENABLE_PRE_VEGA": "1"})},
	{platforms.FamilyIntel, forUnservedCard(map[string]string{"NEOReadDebugKeys": "1", "OverrideGpuAddressSpace": "48"})},
	{platforms.FamilyRusticl, rusticlForCards},
	{platforms.FamilyRusticl, rusticlOnCPU},
	{platforms.FamilyRusticl, rusticlDoubles},
}

func (p *prober) tryVariables() {
	for _, guess := range trials {
		for i := range p.machine.Drivers {
			driver := &p.machine.Drivers[i]
			if crashedOrHung(driver.Outcome) || guess.family != "" && guess.family != driver.Family {
				continue
			}
			for _, setting := range guess.settings(p, driver) {
				if p.trySetting(driver, setting) {
					break
				}
			}
		}
	}
}

// trySetting loads the driver with more variables, and keeps them if they bring a device or a feature that works.
func (p *prober) trySetting(driver *platforms.Driver, setting map[string]string) bool {
	env := map[string]string{}
	maps.Copy(env, driver.Env)
	maps.Copy(env, setting)
	known := p.devicesOf(driver.Library)
	if slices.ContainsFunc(known, func(d *platforms.Device) bool { return d.Selftest.State == platforms.StateHung }) {
		return false
	}
	j := p.directJob(driver.Library, env)
	// New devices are tested later like any other. Known devices are tested now, as new features must not break them.
	j.Test = !p.options.Quick && len(known) > 0
	t := p.runDirect(j)
	after, gained := mergeListing(known, t)
	// If all that is known came through the loader, the gain may be from loading the driver alone.
	if gained && driver.Visible && driver.Env == nil {
		p.runControl(driver)
		after, gained = mergeListing(p.devicesOf(driver.Library), t)
	}
	p.record(platforms.GuessVariables, []string{driver.Library}, env, t, gained)
	if gained {
		driver.Env = env
		p.replaceDevices(driver, after, t)
	}
	return gained
}

// runControl loads a driver that the loader shows, alone and with no more variables. If it does better so, another
// driver is to blame.
func (p *prober) runControl(driver *platforms.Driver) {
	known := p.devicesOf(driver.Library)
	j := p.directJob(driver.Library, nil)
	j.Test = slices.ContainsFunc(known, func(d *platforms.Device) bool { return d.Selftest.Broken() })
	t := p.runDirect(j)
	if after, gained := mergeListing(known, t); gained {
		p.failedWithOthers = true
		p.replaceDevices(driver, after, t)
	}
}

// replaceDevices gives a driver new devices and, if it has no platform yet, those that the child listed.
func (p *prober) replaceDevices(driver *platforms.Driver, devices []platforms.Device, t *childResult) {
	m := p.machine
	m.Devices = append(slices.DeleteFunc(m.Devices, func(d platforms.Device) bool { return d.Driver == driver.Library }), devices...)
	if !slices.ContainsFunc(m.Platforms, func(listed platforms.Platform) bool { return listed.Driver == driver.Library }) {
		p.addListing(&childResult{listing: listing{Platforms: t.Platforms}}, false)
	}
}

// mergeListing returns a driver's devices in their new order, and whether the new listing has more and lost nothing. A
// device that was known keeps the facts that hold without the variables, and notes the rest as switchable.
func mergeListing(before []*platforms.Device, t *childResult) (after []platforms.Device, gained bool) {
	unmatched := slices.Clone(before)
	for _, listed := range t.Devices {
		now, test := listed.Facts, t.tests[listed.Key]
		i := slices.IndexFunc(unmatched, func(d *platforms.Device) bool { return d.Name == now.Name && d.PCI == now.PCI })
		if i < 0 {
			now.Selftest = test
			after, gained = append(after, now), true
			continue
		}
		known := *unmatched[i]
		unmatched = slices.Delete(unmatched, i, i+1)
		if test.Broken() && known.Usable() {
			return nil, false
		}
		if known.Selftest.Broken() && test.State == platforms.StateOK {
			known.Selftest, known.Visible, gained = test, false, true // It works only with help.
		}
		had := slices.Concat(known.Extensions, known.Features, known.Switchable)
		for _, name := range slices.Concat(now.Extensions, now.Features) {
			if !slices.Contains(had, name) {
				known.Switchable, gained = append(known.Switchable, name), true
			}
		}
		after = append(after, known)
	}
	return after, gained && len(unmatched) == 0
}

// writablePoCLCache gives PoCL a cache folder that it can write. PoCL lists no device if it cannot make the folder, and
// fails to build if the folder is there and is someone else's.
func writablePoCLCache(p *prober, driver *platforms.Driver) []map[string]string {
	devices := p.devicesOf(driver.Library)
	if driver.Outcome.Broken() || len(devices) > 0 && (!devices[0].Selftest.Broken() || p.poclCanCache()) {
		return nil
	}
	scratch, err := ScratchDir()
	if err != nil {
		return nil
	}
	return []map[string]string{{"POCL_CACHE_DIR": filepath.Join(scratch, "pocl")}}
}

func (p *prober) poclCanCache() bool {
	caches := cmp.Or(p.env.Get("XDG_CACHE_HOME"), filepath.Join(p.env.Get("HOME"), ".cache"))
	dir, err := os.MkdirTemp(cmp.Or(p.env.Get("POCL_CACHE_DIR"), filepath.Join(caches, "pocl", "kcache")), "")
	return err == nil && os.Remove(dir) == nil
}

// forUnservedCard tries a fixed setting on a driver that loads and yet shows nothing for a card that it should cover.
func forUnservedCard(setting map[string]string) func(*prober, *platforms.Driver) []map[string]string {
	return func(p *prober, driver *platforms.Driver) []map[string]string {
		if driver.Outcome.Broken() || len(p.devicesOf(driver.Library)) > 0 || p.lacksHardware(driver.Family) {
			return nil
		}
		return []map[string]string{setting}
	}
}

func rusticlForCards(p *prober, driver *platforms.Driver) []map[string]string {
	idle := mesaDrivers(p.unservedCards())
	if len(idle) == 0 || driver.Outcome.Broken() {
		return nil
	}
	// The variable replaces the distribution's default list, so what works now must be named too.
	served := mesaDrivers(p.cardsWhere(true, func(d platforms.Device) bool { return d.Driver == driver.Library }))
	if slices.ContainsFunc(p.devicesOf(driver.Library), func(d *platforms.Device) bool { return strings.HasPrefix(d.Name, "llvmpipe") }) {
		served = append(served, "llvmpipe")
	}
	names := slices.Compact(slices.Sorted(slices.Values(append(idle, served...))))
	return []map[string]string{{"RUSTICL_ENABLE": strings.Join(names, ",")}}
}

func mesaDrivers(cards []platforms.Card) (names []string) {
	for _, card := range cards {
		if name := drivertable.MesaDriver(card); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// rusticlOnCPU is a last resort, as llvmpipe is slow.
func rusticlOnCPU(p *prober, driver *platforms.Driver) []map[string]string {
	if p.anyUsable() || driver.Outcome.Broken() {
		return nil
	}
	return []map[string]string{{"RUSTICL_ENABLE": "llvmpipe"}}
}

func rusticlDoubles(p *prober, driver *platforms.Driver) []map[string]string {
	lacksDoubles := func(d *platforms.Device) bool { return d.Double != nil && !*d.Double }
	features := p.env.Get("RUSTICL_FEATURES")
	if strings.Contains(features, "fp64") || !slices.ContainsFunc(p.devicesOf(driver.Library), lacksDoubles) {
		return nil
	}
	return []map[string]string{{"RUSTICL_FEATURES": strings.TrimPrefix(features+",fp64", ",")}}
}
