package resolver

import (
	"cmp"
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
)

// judge compares manifests with one machine.
type judge struct {
	machine *platforms.Machine
	choice  string
	now     bool
	// installed is whether the builds are in place already.
	installed bool
	// runtime is the driver package that counts as present, or nil.
	runtime *runtime

	verdicts map[*manifest.Manifest]*verdict
	fits     map[needsKey]*fit
	glibc    map[string]check
	bad      map[*platforms.Device]bool
	// refusedAny is whether the machine has ruled out any release.
	refusedAny bool
}

// newJudge returns nil for a nil machine.
func newJudge(m *platforms.Machine, choice string, now bool, rt *runtime) *judge {
	if m == nil {
		return nil
	}
	return &judge{
		machine: m, choice: cmp.Or(choice, ChoiceAuto), now: now, runtime: rt,
		verdicts: map[*manifest.Manifest]*verdict{}, fits: map[needsKey]*fit{}, glibc: map[string]check{}, bad: map[*platforms.Device]bool{},
	}
}

// pinned reports whether the user has chosen one device.
func (j *judge) pinned() bool { return j.choice != ChoiceAuto && j.choice != ChoiceNone }

// build is one artifact, or a manifest without any, as the machine sees it.
type build struct {
	// check is the worse of system and fit.
	check
	artifact *manifest.Artifact
	position int
	system   check
	// fit is nil for a build without OpenCL, and for a build for another system.
	fit    *fit
	opencl bool
}

// verdict is one release as the machine sees it.
type verdict struct {
	manifest *manifest.Manifest
	builds   []*build
	// grade is suits, doubtful or refused.
	grade grade
}

// release judges every build of a manifest.
func (j *judge) release(m *manifest.Manifest) *verdict {
	if v := j.verdicts[m]; v != nil {
		return v
	}
	artifacts := make([]*manifest.Artifact, max(1, len(m.Artifacts)))
	for i := range m.Artifacts {
		artifacts[i] = &m.Artifacts[i]
	}
	j.verdicts[m] = j.builds(m, artifacts)
	return j.verdicts[m]
}

func (j *judge) builds(m *manifest.Manifest, artifacts []*manifest.Artifact) *verdict {
	v := &verdict{manifest: m, builds: make([]*build, len(artifacts))}
	withOpenCL, plain := refused, refused
	for i, a := range artifacts {
		needs := m.NeedsOf(a)
		if needs == nil && m.Name == "" {
			needs = &manifest.Needs{}
		}
		if m.Name == "" && j.machine.LoaderPerProgram() { // The question is about the machine, not about one build.
			needs = new(*needs)
			needs.Loader.Bundled = true
		}
		b := &build{artifact: a, position: i, system: j.checkSystem(a), opencl: needs != nil}
		b.check, v.builds[i] = b.system, b
		switch {
		case b.grade == foreign:
		case needs == nil:
			plain = min(plain, b.grade)
		default:
			b.fit = j.fit(needs)
			b.check = b.system.and(b.fit.check)
			withOpenCL = min(withOpenCL, b.grade)
		}
	}
	// Do not fall back to a build without OpenCL while an OpenCL build might fit, unless the user switched OpenCL off.
	if v.grade = withOpenCL; withOpenCL == refused || j.choice == ChoiceNone {
		v.grade = min(withOpenCL, plain)
	}
	if v.grade == assumed {
		v.grade = suits
	}
	j.refusedAny = j.refusedAny || v.grade == refused
	return v
}

// closest returns the build that is nearest to running, or nil if all are for other systems. The last wins a tie, as
// authors list the least demanding last.
func (v *verdict) closest() (best *build) {
	for _, b := range v.builds {
		if b.grade > assumed && b.grade < foreign && compareDistance(b, best) <= 0 {
			best = b
		}
	}
	return best
}

// compareDistance orders builds that do not fit by how near they come, with nil last.
func compareDistance(a, b *build) int {
	if a == nil || b == nil {
		return compareBool(a == nil, b == nil)
	}
	order := cmp.Or(
		cmp.Compare(a.grade, b.grade),
		compareBool(a.system.grade == refused, b.system.grade == refused),
		compareBool(a.fit == nil, b.fit == nil),
	)
	if order != 0 || a.fit == nil {
		return order
	}
	return cmp.Compare(a.fit.distance, b.fit.distance)
}

// reason says why a release does not suit, as a clause to follow its name.
func (j *judge) reason(v *verdict) string {
	if b := v.closest(); b != nil {
		return b.text
	}
	return "has no build for " + j.systemOf(v)
}

func (j *judge) systemOf(v *verdict) string {
	system := systemName(j.machine.OS, j.machine.Arch)
	if python := pythonOf(j.machine); python != nil && slices.ContainsFunc(v.builds, func(b *build) bool {
		return b.artifact != nil && b.artifact.Packing() == manifest.FormatWheel
	}) {
		system += " with " + pythonName(python)
	}
	return system
}

// diagnosis reports the machine's OpenCL problems that affect a build, and their fixes.
func (j *judge) diagnosis(m *manifest.Manifest, b *build) diagnose.Report {
	var report diagnose.Report
	switch {
	case b == nil:
		return report
	case b.fit == nil || b.system.grade == refused:
	case m.Name == "" && isEmptyNeeds(b.fit.needs):
		report = diagnose.Explain(j.machine, nil)
	default:
		report = *j.explain(b.fit)
	}
	report.Fixes = slices.Clone(report.Fixes)
	if b.fix != "" && b.grade > assumed {
		report.Fixes = slices.Insert(report.Fixes, 0, advice(b.fix))
	}
	return report
}

func isEmptyNeeds(n *manifest.Needs) bool {
	bare := *n
	if !bare.WantsDouble() {
		bare.Double = nil
	}
	return keyOf(&bare) == keyOf(&manifest.Needs{})
}

func advice(summary string, commands ...manifest.Command) manifest.Fix {
	return adviceOf(manifest.FixOther, summary, commands...)
}

func adviceOf(kind manifest.FixKind, summary string, commands ...manifest.Command) manifest.Fix {
	return manifest.Fix{Kind: kind, Summary: summary, Commands: commands, Confidence: manifest.Documented}
}
