package inspect

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// Mismatch returns an artifact-mismatch finding, positioned at the artifact's key, or as near as the file allows.
func Mismatch(m *manifest.Manifest, a *manifest.Artifact, severity manifest.Severity, summary string, key ...string) manifest.Finding {
	index := slices.IndexFunc(m.Artifacts, func(other manifest.Artifact) bool { return other.ID == a.ID })
	f := manifest.Finding{Code: manifest.CodeArtifactMismatch, Severity: severity, Summary: summary, Plugin: m.Name}
	f.File = redact.URL(m.Origin)
	f.Line, f.Column = m.Position(append([]string{"artifacts", strconv.Itoa(index)}, key...)...)
	return f
}

// report collects the findings about one artifact.
type report struct {
	*Summary
	m        *manifest.Manifest
	a        *manifest.Artifact
	findings []manifest.Finding
}

// entry is the finding that was added last.
type entry struct {
	*manifest.Finding
	r *report
}

// add reports something about the artifact: the text goes on from "Build x of plugin".
func (r *report) add(severity manifest.Severity, format string, args ...any) entry {
	summary := fmt.Sprintf("Build %s of %s %s.", r.a.ID, r.m.Name, fmt.Sprintf(format, args...))
	r.findings = append(r.findings, Mismatch(r.m, r.a, severity, summary))
	return entry{&r.findings[len(r.findings)-1], r}
}

// at moves the finding to one of the artifact's keys.
func (e entry) at(key ...string) entry {
	moved := Mismatch(e.r.m, e.r.a, "", "", key...)
	e.Line, e.Column = moved.Line, moved.Column
	return e
}

// atTop moves the finding to a key outside the artifacts.
func (e entry) atTop(key ...string) entry {
	e.Line, e.Column = e.r.m.Position(key...)
	return e
}

// atLoader moves the finding to the loader key that holds for the artifact, or to where one belongs.
func (e entry) atLoader() entry {
	states := func(block *manifest.Needs) bool {
		return block != nil && (block.Loader.Bundled || !block.Loader.Level.IsZero())
	}
	if !states(e.r.a.OpenCL) && states(e.r.m.OpenCL) {
		return e.atTop("opencl", "loader")
	}
	return e.at("opencl", "loader")
}

func (e entry) fix(format string, args ...any) {
	e.Fixes = append(e.Fixes, manifest.Fix{Summary: fmt.Sprintf(format, args...), Confidence: manifest.Documented})
}

func errorIf(sure bool) manifest.Severity {
	if sure {
		return manifest.SeverityError
	}
	return manifest.SeverityWarning
}
