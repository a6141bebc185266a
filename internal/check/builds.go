package check

import (
	"cmp"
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
	features := regexp.MustCompile(`__opencl_c_\w+`).FindAllString(errors, -1)
	// From OpenCL C 2.0 a plain pointer is generic. It is private only on a device that lacks that.
	if regexp.MustCompile(`-cl-std=CL[23]`).MatchString(f.Options) && regexp.MustCompile(` to [a-z ]*'[a-z ]*__private .*changes address space`).MatchString(errors) {
		features = append(features, "__opencl_c_generic_address_space")
	}
	for _, name := range features {
		if has, known := d.HasFeature(name); known && !has && !slices.Contains(needs.Features, name) {
			needs.Features = append(slices.Clip(needs.Features), name)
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
	const invalidBuildOptions, invalidCompilerOptions = -43, -66
	refusesOptions := f.Code == invalidBuildOptions || f.Code == invalidCompilerOptions
	lacksHeader := regexp.MustCompile(`' file not found|(?i:(cannot|could not) open source file)`).MatchString(f.Log)
	pointsAtSource := regexp.MustCompile(`(?m)(:\d+(:\d+)?:|line \d+:|\(\d+\):) *(fatal |catastrophic )?error|error: \S+:\d+:\d+:`).MatchString(f.Log)
	mended := slices.ContainsFunc(j.Seen.Trials, Trial.Works)
	switch {
	case j.isKnownBroken():
		o = j.blameDriver(j.observed(manifest.CodeKernelFailed, nil, "its kernel did not build%s, and neither does the simplest", j.place()))
	case len(lacks) > 0:
		o = j.orMachine(j.observed(manifest.CodeNeedUnmet, nil, "its kernel did not build on %s, which %s", deviceWords(d), lacks[0].Text))
	case j.hasDecimalCommas():
		name := j.numericLocale()
		fix := fixes(manifest.FixSetVariables, "have it write numbers with a point")
		fix[0].Env = map[string]string{name: "C"}
		o = j.observed(manifest.CodeKernelFailed, fix, "it wrote numbers into its kernel with a decimal comma, as your locale has them")
	case regexp.MustCompile(`-I ?"[^"]* `).MatchString(f.Options) && (lacksHeader || refusesOptions):
		o = j.observed(manifest.CodeKernelFailed, fixes(manifest.FixInvestigate, "move it to a folder that has no space in its path"),
			"its kernel did not build%s, most likely as an include folder has a space in its path, which some drivers cannot take", j.place())
	case mended:
		o = j.blameDriver(j.observed(manifest.CodeKernelFailed, nil, "its kernel did not build%s, though it can be built here", j.place()))
	case refusesOptions:
		o = j.observed(manifest.CodeKernelFailed, fixes(manifest.FixInvestigate, "send this to its authors, who must give this driver other options"),
			"the compiler%s refused its build options (%s)", j.place(), f.Detail)
	case lacksHeader:
		o = j.observed(manifest.CodeKernelFailed, fixes(manifest.FixInvestigate, "start it from the folder that holds that file, or put the file where the compiler looks"),
			"the compiler did not find a file that its kernel includes. It looks in the folders of the -I options, and some look in the working folder")
	case pointsAtSource:
		o = j.observed(manifest.CodeKernelFailed, authorFixes(), "the compiler found a mistake in its own kernel%s", j.place())
		if slices.ContainsFunc(j.Seen.Trials, func(t Trial) bool { return t.Device != nil && t.Device.Driver != f.Driver && t.Replay != Untried }) {
			o.summary += " The other drivers here refuse it too, so no driver is to blame."
		} else {
			o.summary += " The driver builds other kernels. No other compiler was tried on this one."
		}
	default:
		o = j.blameDriver(j.observed(manifest.CodeKernelFailed, nil, "the driver's compiler failed%s (%s), and named no mistake in the kernel", j.place(), f.Detail))
	}
	if o.log = buildlog.ErrorLines(f.Log); refusesOptions || lacksHeader {
		o.log = append(o.log, "Options: "+cmp.Or(j.failedOptions(), "none"), "Working folder: "+j.process.Folder)
	}
	return o
}

// numericLocale returns the variable to set for the process to write numbers as C does.
func (j *prediction) numericLocale() string {
	if j.process.Variables.Get("LC_ALL") != "" {
		return "LC_ALL"
	}
	return "LC_NUMERIC"
}

// hasDecimalCommas reports whether a failed build holds a number such as 0,5f, which no compiler takes.
func (j *prediction) hasDecimalCommas() bool {
	f := j.failure
	return f != nil && f.Call == trace.CallBuild && j.Machine.OS != "windows" && strings.Contains(f.Log, "constant") &&
		regexp.MustCompile(`[^\w.]\d+,\d+f\b`).MatchString(f.Source+" "+f.Options)
}

// failedOptions returns the options of the first build that failed, as they may be shown.
func (j *prediction) failedOptions() string {
	if i := slices.IndexFunc(j.process.Builds, func(b trace.Build) bool { return !b.OK && b.Device == j.failure.Device }); i >= 0 {
		return j.process.Builds[i].Options
	}
	return ""
}
