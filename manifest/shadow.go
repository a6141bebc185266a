package manifest

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// target is a system and an architecture, either of which may be empty for any.
type target struct{ os, arch string }

// build is an artifact with its merged needs.
type build struct {
	*Artifact
	needs *Needs
}

// comparedAtEachEnd keeps the search linear. An artifact is compared with this many of the first builds for its target
// and this many of the latest, which covers all builds in a handwritten manifest.
const comparedAtEachEnd = 32

// shadowOf returns an earlier artifact that shadows a, or nil. Call it for each artifact in order.
func (l *linter) shadowOf(a *Artifact) *Artifact {
	later, own := build{a, l.m.NeedsOf(a)}, target{a.OS, a.Arch}
	for _, t := range slices.Compact([]target{{}, {"", a.Arch}, {a.OS, ""}, own}) {
		for _, earlier := range l.builds[t] {
			if shadows(earlier, later) {
				return earlier.Artifact
			}
		}
	}
	if l.builds[own] = append(l.builds[own], later); len(l.builds[own]) > 2*comparedAtEachEnd {
		l.builds[own] = slices.Delete(l.builds[own], comparedAtEachEnd, comparedAtEachEnd+1)
	}
	return nil
}

// shadows reports whether the later artifact can never be chosen, because the earlier one fits every machine that it
// fits and ranks higher. The earlier one's target must include the later one's. When in doubt it returns false, as a
// false warning would fail an author's strict validation.
func shadows(earlier, later build) bool {
	if earlier.CPU > later.CPU || !coversGlibc(earlier.Glibc, later.Glibc) || !coversLibstdcxx(earlier.Libstdcxx, later.Libstdcxx) ||
		!coversWheel(earlier.Artifact, later.Artifact) || len(earlier.Conda) > 0 && len(later.Conda) == 0 {
		return false
	}
	first, second := earlier.needs, later.needs
	if first == nil || second == nil {
		// A build without OpenCL ranks last wherever it stands, and is the only kind left when no device works.
		return first == second
	}
	return coversNeeds(first, second)
}

// coversWheel is false if the earlier artifact is a wheel whose tags, which limit it to some Pythons and systems, the
// later one does not share.
func coversWheel(earlier, later *Artifact) bool {
	tags := func(a *Artifact) string {
		parts := strings.Split(a.FileName(), "-")
		return strings.Join(parts[max(0, len(parts)-3):], "-")
	}
	return earlier.Packing() != FormatWheel || later.Packing() == FormatWheel && tags(earlier) == tags(later)
}

func coversGlibc(wide, narrow Range) bool {
	return coversSeries(wide, narrow, func(minor uint64) *semver.Version { return semver.New(2, minor, 0, "", "") })
}

func coversLibstdcxx(wide, narrow Range) bool {
	return coversSeries(wide, narrow, func(patch uint64) *semver.Version { return semver.New(3, 4, patch, "", "") })
}

// coversSeries compares two ranges over the first hundred releases of a library.
func coversSeries(wide, narrow Range, release func(uint64) *semver.Version) bool {
	if wide.IsZero() || narrow.IsZero() || wide.text == narrow.text {
		return wide.text == narrow.text || wide.IsZero()
	}
	for i := range uint64(100) {
		if v := release(i); narrow.Contains(v) && !wide.Contains(v) {
			return false
		}
	}
	return true
}

func coversAPI(wide, narrow Range) bool {
	return wide.IsZero() || wide.text == narrow.text ||
		!slices.ContainsFunc(apiVersions, func(v APIVersion) bool { return narrow.ContainsAPI(v) && !wide.ContainsAPI(v) })
}

// coversNeeds reports whether every device and loader that meet narrow also meet wide and rank as high under it.
func coversNeeds(wide, narrow *Needs) bool {
	return !slices.ContainsFunc(needKeys, func(key needKey) bool { return !key.covers(wide, narrow) })
}

func coversTypes(wide, narrow *Needs) bool {
	for rank, t := range narrow.Types() {
		if i := slices.Index(wide.Types(), t); i < 0 || i > rank {
			return false
		}
	}
	return true
}

// coversAny reports whether narrow, or each of its alternatives, implies one of wide's alternatives.
func coversAny(wide, narrow *Needs) bool {
	implies := func(block Needs) bool {
		return slices.ContainsFunc(wide.Any, func(alternative Needs) bool { return coversNeeds(&alternative, &block) })
	}
	return len(wide.Any) == 0 || implies(*narrow) ||
		len(narrow.Any) > 0 && !slices.ContainsFunc(narrow.Any, func(block Needs) bool { return !implies(block) })
}

// allFeatures returns the features that a 3.x device must have, named or implied.
func (n *Needs) allFeatures() []string {
	if n.Implies20() {
		return append(Features20(), n.Features...)
	}
	return n.Features
}

func (d Deny) matchesSame(other Deny) bool {
	return strings.EqualFold(d.Platform, other.Platform) && strings.EqualFold(d.Vendor, other.Vendor) &&
		strings.EqualFold(d.Name, other.Name) && strings.EqualFold(d.Version, other.Version) && d.Driver.String() == other.Driver.String()
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}
