package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/buildlog"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// addNeedsOfBuild adds what a failed build asked for, by its log and its options, and the device lacks.
func addNeedsOfBuild(needs *manifest.Needs, f *trace.Failure, d *platforms.Device) {
	errors := strings.Join(buildlog.ErrorLines(f.Log), "\n")
	if d.Double != nil && !*d.Double && regexp.MustCompile(`\bdouble\d*\b|fp64`).MatchString(errors) {
		needs.Double = new(true)
	}
	for _, name := range regexp.MustCompile(`\bcl_(?:khr|ext|amd|intel|nv|arm)_\w+`).FindAllString(f.Log, -1) {
		if has, known := d.HasExtension(name); known && !has && name != "cl_khr_fp64" && !slices.Contains(needs.Extensions, name) {
			needs.Extensions = append(slices.Clip(needs.Extensions), name)
		}
	}
	if std := regexp.MustCompile(`-cl-std=CL(\d\.\d)`).FindStringSubmatch(f.Options); std != nil {
		if floor, err := manifest.ParseFloor(std[1]); err == nil && len(d.Meets(&manifest.Needs{Version: floor}).Unmet) > 0 {
			needs.Version = floor
		}
	}
}

// failedBuild tells a device that lacks something from a mistake in the kernel, and both from a faulty compiler.
func (j *prediction) failedBuild() (o *obstacle) {
	f, d := j.failure, j.failedDevice()
	var lacks []manifest.Shortfall
	if d != nil {
		var asked manifest.Needs
		addNeedsOfBuild(&asked, f, d)
		lacks = d.Meets(&asked).Unmet
	}
	const invalidOptions = -43
	pointsAtSource := f.Code == invalidOptions || regexp.MustCompile(`(?m)(:\d+(:\d+)?:|line \d+:|\(\d+\):) *(fatal |catastrophic )?error|error: \S+:\d+:\d+:`).MatchString(f.Log)
	mended := slices.ContainsFunc(j.Seen.Trials, Trial.Works)
	switch {
	case j.isKnownBroken():
		o = j.blameDriver(j.observed(manifest.CodeKernelFailed, nil, "its kernel did not build%s, and neither does the simplest", j.place()))
	case len(lacks) > 0:
		o = j.orMachine(j.observed(manifest.CodeNeedUnmet, nil, "its kernel did not build on %s, which %s", deviceWords(d), lacks[0].Text))
	case mended:
		o = j.blameDriver(j.observed(manifest.CodeKernelFailed, nil, "its kernel did not build%s, though it can be built here", j.place()))
	case pointsAtSource:
		o = j.observed(manifest.CodeKernelFailed, authorFixes(), "the compiler found a mistake in its own kernel%s", j.place())
		if slices.ContainsFunc(j.Seen.Trials, func(t Trial) bool { return t.Device != nil && t.Device.Driver != f.Driver && t.Replay != Untried }) {
			o.summary += " The other drivers here refuse it too, so no driver is to blame."
		} else {
			o.summary += " The driver builds other kernels, so it is probably not to blame."
		}
	default:
		o = j.blameDriver(j.observed(manifest.CodeKernelFailed, nil, "the driver's compiler failed%s (%s), and named no mistake in the kernel", j.place(), f.Detail))
	}
	o.log = buildlog.ErrorLines(f.Log)
	return o
}
