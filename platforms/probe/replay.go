package probe

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/opencl"
)

// Step is what a program was doing when it failed: finding a device, opening it, and perhaps building on it.
type Step struct {
	// Device is the id of the device that it took, if any. If it took none, the first of the Types will do.
	Device string
	Types  []manifest.DeviceType
	// FirstPlatform is whether it looked no further than that.
	FirstPlatform bool
	// Source, if not empty, is built with the Options, in the folder Dir.
	Source, Options, Dir string
}

// stepJob has a child replay a step.
type stepJob struct {
	Step
	Key deviceKey
}

// Replay takes a step through the options' loader, with their libraries and variables, and then runs the test kernel.
// The step's device is one of m's.
func Replay(ctx context.Context, options Options, m *platforms.Machine, step Step) (platforms.Outcome, error) {
	p, err := newProberFor(ctx, options, m)
	if err != nil {
		return platforms.Outcome{}, err
	}
	j := p.loaderJob(nil)
	j.Step = &stepJob{Step: step}
	for key, device := range devicesByKey(m) {
		if device.ID == step.Device {
			j.Step.Key = key
		}
	}
	t := p.run(p.ctx, j, p.loaderDeadline(1))
	if t.Outcome.Broken() {
		return t.Outcome, p.close()
	}
	return cmp.Or(t.tests[j.Step.Key], platforms.Outcome{State: platforms.StateMissing}), p.close()
}

// serve runs in the child.
func (s *stepJob) serve(shown listing, devices []opencl.Device, send func(event)) {
	index := slices.IndexFunc(shown.Devices, func(listed listedDevice) bool { return listed.Key == s.Key })
	if s.Device == "" {
		index = slices.IndexFunc(shown.Devices, func(listed listedDevice) bool {
			return (s.Types == nil || slices.Contains(s.Types, listed.Facts.Type())) && (!s.FirstPlatform || listed.Position.Platform == 0)
		})
	}
	if index < 0 {
		return
	}
	send(event{Testing: &s.Key})
	var outcome platforms.Outcome
	if s.Source != "" {
		_ = os.Chdir(s.Dir) // Without its folder, a build that has includes fails everywhere alike.
		_, outcome = devices[index].Open().Build(s.Source, s.Options)
	}
	if !outcome.Broken() {
		outcome = devices[index].Selftest(false)
	}
	send(event{Tested: &outcome})
}
