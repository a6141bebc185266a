package probe

import (
	"maps"
	"slices"
	"sync"

	"github.com/clresolve/clresolve/platforms"
)

// testDevices runs the test kernel wherever the loader's child did not see it pass: one child for each driver.
// A failure under the loader may be another driver's doing, so it gets this second chance. A hang does not,
// as that would double the wait.
func (p *prober) testDevices() {
	if p.options.Quick {
		return
	}
	hasHung := map[string]bool{}
	pending, settled := map[string]map[deviceKey]*platforms.Device{}, []deviceKey{}
	for s, device := range devicesByKey(p.machine) {
		hasHung[device.Driver] = hasHung[device.Driver] || device.Selftest.State == platforms.StateHung
		suspect := device.Selftest.State == platforms.StateFailed || device.Selftest.State == platforms.StateCrashed
		if !suspect && (device.Selftest.State != "" || !device.Usable()) {
			settled = append(settled, s)
			continue
		}
		if pending[device.Driver] == nil {
			pending[device.Driver] = map[deviceKey]*platforms.Device{}
		}
		pending[device.Driver][s] = device
	}

	var tests sync.WaitGroup
	var mu sync.Mutex
	for library, devices := range pending {
		j := p.loaderJob(nil) // For platforms with no library of their own, such as Apple's.
		if driver := p.machine.Driver(library); driver != nil {
			j = p.directJob(library, driver.Env)
		} else if p.frameworkSeparate {
			j = job{Library: framework}
		}
		j.Test, j.Skip = true, slices.Clone(settled)
		tests.Go(func() {
			test := p.testAll
			if hasHung[library] {
				test = p.testEach
			}
			outcomes := test(j, devices)
			mu.Lock()
			defer mu.Unlock()
			for s, device := range devices {
				p.failedWithOthers = p.failedWithOthers || device.Selftest.Broken() && !outcomes[s].Broken()
				device.Selftest = outcomes[s]
			}
		})
	}
	tests.Wait()
}

// testAll tests a driver's devices in one child. If a device crashes that child, the rest go on in a new one.
func (p *prober) testAll(j job, devices map[deviceKey]*platforms.Device) map[deviceKey]platforms.Outcome {
	outcomes := map[deviceKey]platforms.Outcome{}
	for {
		t := p.runDirect(j)
		for s, outcome := range t.tests {
			outcomes[s], j.Skip = outcome, append(j.Skip, s)
		}
		rest := maps.Clone(devices)
		maps.DeleteFunc(rest, func(s deviceKey, _ *platforms.Device) bool { _, tested := outcomes[s]; return tested })
		if len(rest) == 0 {
			return outcomes
		}
		if !t.ended && t.testing != nil && outcomes[*t.testing].State == platforms.StateHung {
			maps.Copy(outcomes, p.testEach(j, rest))
			return outcomes
		}
		if !t.ended && len(t.tests) > 0 {
			continue
		}
		for s := range rest {
			outcomes[s] = platforms.Outcome{State: platforms.StateFailed, Detail: "the device was gone when the test began"}
			if crashedOrHung(t.Outcome) {
				outcomes[s] = t.Outcome
			}
		}
		return outcomes
	}
}

// testEach tests a driver's devices all at once, in a child each. It is for a driver that has hung on another device:
// these may be healthy, and if they hang too they share one deadline.
func (p *prober) testEach(j job, devices map[deviceKey]*platforms.Device) map[deviceKey]platforms.Outcome {
	outcomes := map[deviceKey]platforms.Outcome{}
	var tests sync.WaitGroup
	var mu sync.Mutex
	for s, device := range devices {
		alone := j
		alone.Skip = slices.DeleteFunc(slices.AppendSeq(slices.Clone(j.Skip), maps.Keys(devices)), func(other deviceKey) bool { return other == s })
		tests.Go(func() {
			outcome := p.testAll(alone, map[deviceKey]*platforms.Device{s: device})[s]
			mu.Lock()
			defer mu.Unlock()
			outcomes[s] = outcome
		})
	}
	tests.Wait()
	return outcomes
}

// devicesByKey returns a machine's devices under the keys by which children report them.
func devicesByKey(m *platforms.Machine) map[deviceKey]*platforms.Device {
	devices, ordinals := map[deviceKey]*platforms.Device{}, map[string]int{}
	for i := range m.Devices {
		devices[nextDeviceKey(ordinals, &m.Devices[i])] = &m.Devices[i]
	}
	return devices
}
