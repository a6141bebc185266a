package machinefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"sync"

	"github.com/clresolve/clresolve/internal/machinefile/clinfo"
	"github.com/clresolve/clresolve/internal/machinefile/paste"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// MaxSize is the most bytes that Parse reads.
const MaxSize = clinfo.MaxSize

const (
	// maxObjects bounds the search for the machine among other JSON in the same text.
	maxObjects = 32
	maxItems   = 4096
)

var (
	objectStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*\{`) })
	quoting     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(?:[ \t]*[>#])+`) })
)

// Parse reads the output of `clresolve probe --json`, a bare Machine in JSON, a bug report or clinfo's output.
// Text around it, such as a prompt or a fence, is ignored, as are unknown keys. The error is a *manifest.Error.
// A program's error in the text goes into the machine's Failures or, where there is no machine, into that error.
func Parse(data []byte) (*platforms.Machine, error) {
	m, err := parseMachine(data)
	failure, _ := errors.AsType[*manifest.Error](err)
	showsNoDevice := failure != nil && (errors.Is(err, clinfo.ErrUnrecognized) || failure.Code() == manifest.CodeNeedUnknown)
	if !showsNoDevice && (m == nil || m.Source != platforms.SourceClinfo) {
		return m, err
	}
	var listed []string
	for i := 0; m != nil && i < len(m.Devices); i++ {
		listed = append(listed, m.Devices[i].Name)
	}
	evidence := paste.Read(clinfo.Lines(data), listed...)
	switch {
	case showsNoDevice && evidence.Findings != nil:
		failure.Findings = evidence.Findings
	case evidence.OfProgram && m != nil:
		m.Failures = evidence.Findings
	}
	return m, err
}

func parseMachine(data []byte) (*platforms.Machine, error) {
	if len(data) > MaxSize {
		return nil, manifest.Errorf(manifest.CodeUsage, "the file is larger than %s, which no description of a machine is", manifest.Size(MaxSize))
	}
	text := textfile.DecodeLossy(data)
	// No layout of clinfo has these keys.
	if !slices.ContainsFunc([]string{`"schema"`, `"machine"`, `"source"`}, func(key string) bool { return bytes.Contains(text, []byte(key)) }) {
		return clinfo.Parse(text)
	}
	m, err := findMachine(quoting().ReplaceAll(text, nil))
	if m != nil {
		return m, nil
	}
	m, clinfoErr := clinfo.Parse(text)
	if err != nil && clinfoErr != nil {
		return nil, err
	}
	return m, clinfoErr
}

// envelope holds the keys by which the kinds of object are told apart.
type envelope struct {
	Schema   int             `json:"schema"`
	Machine  json.RawMessage `json:"machine"`
	ExitCode json.RawMessage `json:"exit_code"`
	Source   json.RawMessage `json:"source"`
	Devices  json.RawMessage `json:"devices"`
	Hardware json.RawMessage `json:"hardware"`
}

// bareMachine reports whether the object is meant as a Machine, even one that lacks its schema or its source.
func (e envelope) bareMachine() bool {
	facts := e.Devices != nil || e.Hardware != nil
	return e.Schema != 0 && (facts || e.Source != nil) || facts && e.Source != nil
}

// findMachine returns the first machine among the JSON objects that begin a line. If there is none, the error is about
// the likeliest object, or nil if no object resembles a machine.
func findMachine(text []byte) (*platforms.Machine, error) {
	var reason error
	for offset, tries := 0, 0; tries < maxObjects; tries++ {
		at := objectStart().FindIndex(text[offset:])
		if at == nil {
			break
		}
		start := offset + at[1] - 1
		decoder := json.NewDecoder(bytes.NewReader(text[start:]))
		var object json.RawMessage
		if err := decoder.Decode(&object); err != nil {
			if reason == nil {
				reason = brokenJSON(text, start, err)
			}
			offset = start + 1
			continue
		}
		offset = start + len(object)
		var keys envelope
		_ = json.Unmarshal(object, &keys) // A key of the wrong type is reported by decodeMachine.
		switch {
		case keys.Schema > platforms.SchemaVersion:
			return nil, tooNew(keys.Schema)
		case bytes.HasPrefix(keys.Machine, []byte("{")):
			return decodeMachine(keys.Machine, keys.Schema)
		case keys.ExitCode != nil:
			reason = manifest.Errorf(manifest.CodeUsage, "this is the result of a clresolve command, and it holds no machine").
				WithFix("save the output of probe on that machine", manifest.Own("probe", "--json > machine.json"))
		case reason == nil && keys.bareMachine():
			return decodeMachine(object, 0)
		}
	}
	return nil, reason
}

func brokenJSON(text []byte, start int, err error) error {
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	if !isSyntax {
		return manifest.Errorf(manifest.CodeUsage, "the machine file stops in the middle of its JSON: it was cut short")
	}
	failure := manifest.Errorf(manifest.CodeUsage, "the machine file is not valid JSON: %w", err)
	before := text[:start+int(syntax.Offset)-1]
	failure.Findings[0].Line = 1 + bytes.Count(before, []byte("\n"))
	failure.Findings[0].Column = len(before) - bytes.LastIndexByte(before, '\n')
	return failure
}

func tooNew(schema int) error {
	return manifest.Errorf(manifest.CodeSchemaUnsupported,
		"the machine file has schema %d, and this clresolve reads only up to %d", schema, platforms.SchemaVersion).
		WithFix("use a newer clresolve")
}

func decodeMachine(object []byte, outerSchema int) (*platforms.Machine, error) {
	// A newer format may give keys other types, so its number is looked at before anything can fail.
	var keys envelope
	if _ = json.Unmarshal(object, &keys); keys.Schema > platforms.SchemaVersion {
		return nil, tooNew(keys.Schema)
	}
	m := &platforms.Machine{Schema: outerSchema}
	if err := json.Unmarshal(object, m); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, invalid("its %s cannot be a JSON %s", mistyped.Field, mistyped.Value)
		}
		return nil, invalid("%w", err)
	}
	if err := complete(m); err != nil {
		return nil, err
	}
	return m, nil
}

// complete validates a decoded machine, and fills in what follows from its facts.
func complete(m *platforms.Machine) error {
	if err := validate(m); err != nil {
		return err
	}
	m.Identify()
	return nil
}

func invalid(format string, args ...any) error {
	return manifest.Errorf(manifest.CodeUsage, "the machine file is invalid: "+format, args...)
}

// validate refuses a machine that contradicts itself, and normalizes its OS, architecture and device types.
func validate(m *platforms.Machine) (err error) {
	m.Source = cmp.Or(m.Source, platforms.SourceModel)
	switch {
	case m.Schema < 1:
		return invalid(`it needs "schema": %d`, platforms.SchemaVersion)
	case !slices.Contains([]platforms.Source{platforms.SourceProbe, platforms.SourceClinfo, platforms.SourceModel}, m.Source):
		return invalid("its source is %q, not probe, clinfo or modelled", m.Source)
	case max(len(m.Devices), len(m.Platforms), len(m.Drivers), len(m.Entries), len(m.Hardware.Cards)) > maxItems:
		return invalid("a list in it has more than %d items", maxItems)
	}
	goos, arch := m.OS, m.Arch
	m.OS, m.Arch = "", ""
	if err = Fill(m, goos, arch); err != nil {
		return invalid("%w", err)
	}
	for _, d := range m.Devices {
		for i := range d.Types {
			if d.Types[i] == platforms.CustomDevice {
				continue
			}
			if d.Types[i], err = manifest.ParseDeviceType(string(d.Types[i])); err != nil {
				return invalid("device %q: %w", d.Name, err)
			}
		}
		if d.Memory < 0 {
			return invalid("device %q has negative memory", d.Name)
		}
	}
	return cmp.Or(
		unique("devices have the id", m.Devices, func(d platforms.Device) string { return d.ID }),
		unique("drivers have the library", m.Drivers, func(d platforms.Driver) string { return d.Library }),
		unique("cards have the address", m.Hardware.Cards, func(c platforms.Card) string { return c.Address }),
	)
}

func unique[T any](what string, items []T, key func(T) string) error {
	seen := map[string]bool{}
	for _, item := range items {
		if key(item) != "" && seen[key(item)] {
			return invalid("two %s %q", what, key(item))
		}
		seen[key(item)] = true
	}
	return nil
}
