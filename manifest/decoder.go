package manifest

import (
	"io/fs"
	"sync"

	"github.com/Masterminds/semver/v3"
)

// decoder reads values out of a document's tree. It records each mistake and carries on with a zero value.
type decoder struct {
	*document
	// ranges and floors cache parsed ranges by their text. An index repeats a few of them thousands of times, and
	// parsing one takes longer than the rest of an entry. Either may be nil.
	ranges, floors *sync.Map
	// folder has the files that kernels name. It is nil for a manifest that must hold their text itself.
	folder fs.FS
	// pendingKernels are the kernels read so far, whose files are not loaded yet.
	pendingKernels []kernelAt
}

// manifest reads the whole document. The result is valid only if no mistake was recorded.
func (d *decoder) manifest() *Manifest {
	m := &Manifest{}
	if d.root == nil || d.refuseNewerSchema() {
		return m
	}
	manifestValue.read(d, d.root, m)
	if m.Provides != nil && len(m.Artifacts) == 0 {
		d.failf(d.root.child("provides").at(), "a driver package needs an artifact that holds the driver")
	}
	d.loadKernelSources(m)
	return m
}

// refuseNewerSchema makes a newer schema the only finding, as nothing else in such a file can be judged.
func (d *decoder) refuseNewerSchema() bool {
	n := d.root.child("schema")
	if n == nil {
		return false
	}
	schema, err := parseSchema(n.text)
	if err != nil || schema <= SchemaVersion {
		return false
	}
	d.mistakes = newerSchema("manifest", schema).Findings
	d.mistakes[0].File, d.mistakes[0].Line, d.mistakes[0].Column = d.file, n.line, n.column
	return true
}

func newerSchema(what string, schema int) *Error {
	return Errorf(CodeSchemaUnsupported, "the %s has schema %d, and this clresolve reads only up to schema %d",
		what, schema, SchemaVersion).WithFix("upgrade clresolve")
}

// napariManifest reads the name, the version and the opencl block of a napari.yaml, and ignores its other keys.
func (d *decoder) napariManifest() *Manifest {
	m := &Manifest{Schema: SchemaVersion, Version: semver.MustParse("0.0.0")}
	if n := d.root.child("name"); n != nil {
		nameValue.read(d, n, &m.Name)
	} else {
		d.failf(d.root.at(), `the key "name" is missing from the manifest`)
	}
	if n := d.root.child("version"); n != nil {
		if version, err := parseVersion(n.text); err == nil {
			m.Version = version
		} else if release, err := parseRelease(n.text); err == nil {
			m.Version = release
		}
	}
	if n := d.root.child("opencl"); n != nil {
		openCLValue.read(d, n, &m.OpenCL)
	} else {
		d.failf(d.root.at(), `this napari manifest has no top-level "opencl" block, so it states no needs`)
	}
	d.loadKernelSources(m)
	return m
}

func (d *decoder) parseRange(text string) (Range, error) {
	return parseCached(d.ranges, text, ParseRange)
}

func (d *decoder) parseFloor(text string) (Range, error) {
	return parseCached(d.floors, text, ParseFloor)
}

func parseCached[T any](known *sync.Map, text string, parse func(string) (T, error)) (T, error) {
	if known == nil {
		return parse(text)
	}
	if r, ok := known.Load(text); ok {
		return r.(T), nil
	}
	r, err := parse(text)
	if err == nil {
		known.Store(text, r)
	}
	return r, err
}
