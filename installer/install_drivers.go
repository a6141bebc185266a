package installer

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// maxDriverRounds allows for adding a driver package, for dropping the one that it replaces, and for one to spare.
const maxDriverRounds = 3

// installAndTestDrivers installs the plan's driver packages, runs the test kernel on the new ones and resolves again with
// their real devices, until the plan has just the drivers that the machine was probed with.
func (in *installation) installAndTestDrivers(ctx context.Context) error {
	for round := 0; !in.isImage(); round++ {
		state := in.stateOf(in.next, in.target.Stored)
		packages := slices.DeleteFunc(slices.Clone(in.packages), func(p *stage.Package) bool { return p.Manifest.Provides == nil })
		if slices.Equal(state.drivers(), in.probed.Packages) && !in.reliesOnUntestedDriver() {
			break
		}
		if round == maxDriverRounds {
			return manifest.Errorf(manifest.CodeInternal, "the choice of driver packages does not settle")
		}
		var unproven []string
		for _, p := range packages {
			if !in.isLive(p) || p.Name() == in.chosen.Runtime {
				unproven = append(unproven, p.Name())
			}
		}
		if err := in.stager().Add(ctx, packages); err != nil {
			return err
		}
		for _, name := range unproven {
			in.report(KindSelftest, name)
		}
		if err := in.probeWithDrivers(ctx, state, in.options.Probe.Quick && len(unproven) == 0); err != nil {
			return err
		}
		for _, pkg := range state.Packages {
			if slices.Contains(unproven, pkg.Manifest.Name) {
				if err := in.checkSelftest(pkg); err != nil {
					return err
				}
				in.query.prefer[pkg.Manifest.Name] = pkg.Manifest.Version
			}
		}
		in.onStep("proved")
		if err := in.solve(ctx, state, false); err != nil {
			return err
		}
	}
	return nil
}

// reliesOnUntestedDriver reports whether the plan rests on a manifest's word for a device that could be tried here.
func (in *installation) reliesOnUntestedDriver() bool {
	return !in.isImage() && in.chosen.Runtime != ""
}

// checkSelftest returns an error unless a device of the driver package has passed the test kernel.
func (j *job) checkSelftest(pkg Package) error {
	var evidence []string
	note := func(subject string, o platforms.Outcome) {
		parts := slices.DeleteFunc([]string{subject, string(o.State), o.Call, o.Detail, o.Output}, func(s string) bool { return s == "" })
		evidence = append(evidence, strings.Join(parts, ": "))
	}
	why := "it shows no device"
	if driver := j.driverOf(pkg); driver == nil {
		why = "it has no library at " + pkg.Manifest.Provides.ICD
	} else if driver.Outcome.Broken() {
		why = fmt.Sprintf("its library does not work here (%s)", strings.TrimSuffix(string(driver.Outcome.State)+": "+driver.Outcome.Detail, ": "))
		note(pkg.Manifest.Provides.ICD, driver.Outcome)
	}
	for _, device := range j.devicesOf(pkg) {
		if device.Usable() && device.Selftest.State == platforms.StateOK {
			return nil
		}
		why = "its device did not pass the test kernel"
		note(device.Name, device.Selftest)
	}
	f := finding(manifest.SeverityError, manifest.CodeSelftestFailed, pkg.Manifest.Name,
		"the driver package %s %s was not installed: %s", pkg.Manifest.Name, versionOf(pkg.Manifest), why)
	f.Evidence = evidence
	return &manifest.Error{Findings: []manifest.Finding{withFix(f, "send this report to the package's maintainer, or install a system driver")}}
}

// driverOf returns what the probe found of a driver package's library, or nil.
func (j *job) driverOf(pkg Package) *platforms.Driver {
	if !pkg.isDriver() || j.isImage() {
		return nil
	}
	library, err := os.Stat(pkg.driver().ICD)
	for i, driver := range j.result.Machine.Drivers {
		if other, otherErr := os.Stat(driver.Library); err == nil && otherErr == nil && os.SameFile(library, other) {
			return &j.result.Machine.Drivers[i]
		}
	}
	return nil
}

func (j *job) devicesOf(pkg Package) []platforms.Device {
	driver := j.driverOf(pkg)
	return slices.DeleteFunc(slices.Clone(j.result.Machine.Devices), func(d platforms.Device) bool {
		return driver == nil || d.Driver != driver.Library
	})
}

// driversInUse maps each plugin that computes on a driver package's device to that package.
func (j *job) driversInUse(plan *resolver.Plan, probed *State) map[string]string {
	owners := map[string]string{"": plan.Runtime}
	for _, pkg := range probed.Packages {
		for _, device := range j.devicesOf(pkg) {
			owners[device.ID] = pkg.Manifest.Name
		}
	}
	drivers := map[string]string{}
	for _, p := range plan.Plugins {
		if p.Needs != nil && owners[p.Device] != p.Manifest.Name {
			drivers[p.Manifest.Name] = owners[p.Device]
		}
	}
	return drivers
}
