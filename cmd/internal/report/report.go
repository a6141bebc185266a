// Package report is the JSON object that every command can print, and the exit code that goes with it.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/clresolve/clresolve/cmd/internal/manual"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/launch/repair"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/internal/trace"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

const schemaVersion = 1

// Report is the outcome of one command. The keys up to Findings are always there; docs/reference/scripting.md has the rest.
type Report struct {
	Schema   int                `json:"schema"`
	OK       bool               `json:"ok"`
	ExitCode int                `json:"exit_code"`
	Status   resolver.Status    `json:"status"`
	Devices  []Device           `json:"devices"`
	Plugins  []Plugin           `json:"plugins"`
	Findings []manifest.Finding `json:"findings"`

	Software []Software   `json:"software,omitzero"`
	Profiles []Profile    `json:"profiles,omitempty"`
	Trace    *trace.Trace `json:"trace,omitempty"`

	Proof   []resolver.Step    `json:"proof,omitempty"`
	Machine *platforms.Machine `json:"machine,omitempty"`
	Process *platforms.Process `json:"process,omitempty"`
	Fleet   []FleetRow         `json:"fleet,omitempty"`
	Node    *machinefile.Node  `json:"node,omitempty"`
	Cluster *Cluster           `json:"cluster,omitempty"`
	Repairs []repair.Repair    `json:"repairs,omitzero"`

	Prefix     string   `json:"prefix,omitempty"`
	App        string   `json:"app,omitempty"`
	Loader     string   `json:"loader,omitempty"`
	Generation int      `json:"generation,omitempty"`
	Choice     string   `json:"choice,omitempty"`
	Only       bool     `json:"only,omitempty"`
	Changed    *bool    `json:"changed,omitempty"`
	Changes    []Change `json:"changes,omitzero"`

	Env   map[string]string `json:"env,omitzero"`
	Unset []string          `json:"unset,omitempty"`

	VirtualPackages []resolver.VirtualPackage `json:"virtual_packages,omitempty"`

	// Entries are the manual's, for explain.
	Entries []manual.Entry `json:"entries,omitempty"`

	// Output is the file or folder that the command wrote.
	Output         string          `json:"output,omitempty"`
	PublicKey      string          `json:"public_key,omitempty"`
	ManifestSchema json.RawMessage `json:"manifest_schema,omitempty"`
	Version        string          `json:"version,omitempty"`
}

// Device is one device in brief. What the source does not say is null.
type Device struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Platform string  `json:"platform"`
	Type     *string `json:"type"`
	OpenCL   *string `json:"opencl"`
	Double   *bool   `json:"double"`
	Usable   bool    `json:"usable"`
	Visible  bool    `json:"visible"`
	Vendor   *string `json:"vendor"`
	Driver   *string `json:"driver_version"`
	Memory   *int64  `json:"memory"`
	PCI      *string `json:"pci"`
	// ICD is the file or registry entry that leads to its driver.
	ICD *string `json:"icd"`
}

// Plugin is one plugin, planned or installed.
type Plugin struct {
	Name       string          `json:"name"`
	Version    *string         `json:"version"`
	Status     resolver.Status `json:"status"`
	Artifact   *string         `json:"artifact"`
	Device     *string         `json:"device"`
	Candidates []string        `json:"candidates"`
	Path       *string         `json:"path"`
	Wanted     bool            `json:"wanted"`
	// Kernels says how far its own kernels were tried, if it names any.
	Kernels resolver.KernelStatus `json:"kernels,omitempty"`
	Yanked  string                `json:"yanked,omitempty"`
	// Reason says, in a fleet or a search, why the plugin is not simply ready.
	Reason string `json:"reason,omitempty"`
	// Basis is there for a cluster's node.
	Basis resolver.Basis `json:"basis,omitempty"`

	// These describe, in a search, the newest release that is not yanked.
	Latest   string `json:"latest,omitempty"`
	Summary  string `json:"summary,omitempty"`
	License  string `json:"license,omitempty"`
	Homepage string `json:"homepage,omitempty"`
}

// Change is what an upgrade does to one package. A version is null where the package comes or goes.
type Change struct {
	Name         string  `json:"name"`
	From         *string `json:"from"`
	To           *string `json:"to"`
	FromArtifact *string `json:"from_artifact"`
	ToArtifact   *string `json:"to_artifact"`
}

// FleetRow is how the plugins fare on one machine of a fleet.
type FleetRow struct {
	Machine string           `json:"machine"`
	Label   string           `json:"label,omitempty"`
	Source  platforms.Source `json:"source"`
	Plugins []Plugin         `json:"plugins"`
}

// New returns the report of a command that has succeeded so far.
func New() *Report {
	return &Report{Schema: schemaVersion, Status: resolver.Ready, Devices: []Device{}, Plugins: []Plugin{}}
}

// known returns nil for a zero value, which stands for "not said".
func known[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// SetTarget records the prefix, the environment and the loader that a call worked on, and what that prefix has stored.
func (r *Report) SetTarget(result *installer.Result) {
	r.Prefix, r.App, r.Loader = result.Prefix, result.App, result.Loader
	if state := result.State; state != nil {
		r.Generation, r.Choice, r.Only = state.Generation, cmp.Or(state.Choice, resolver.ChoiceAuto), state.Only
	}
}

// SetDevices lists the devices of a machine, which may be nil.
func (r *Report) SetDevices(m *platforms.Machine) {
	if m == nil {
		return
	}
	r.Devices = []Device{}
	for _, d := range m.Devices {
		brief := Device{
			ID: d.ID, Name: d.Name, Platform: d.Platform, Type: known(string(d.Type())), Double: d.Double,
			Usable: d.Usable(), Visible: d.Visible,
			Vendor: known(d.Vendor), Driver: known(d.DriverVersion), Memory: known(int64(d.Memory)), PCI: known(d.PCI),
		}
		if !d.Version.IsZero() {
			brief.OpenCL = new(d.Version.String())
		}
		if entries := m.EntriesOf(d.Driver); len(entries) > 0 {
			brief.ICD = &entries[0].Source
		}
		r.Devices = append(r.Devices, brief)
	}
}

// Planned describes a member of a plan.
func Planned(p resolver.Plugin) Plugin {
	plugin := Plugin{
		Name: p.Manifest.Name, Status: p.Status, Device: known(p.Device), Candidates: append([]string{}, p.Candidates...), Wanted: p.Wanted,
		Kernels: p.Kernels, Yanked: p.Manifest.Yanked,
	}
	if p.Manifest.Version != nil {
		plugin.Version = new(p.Manifest.Version.String())
	}
	if p.Artifact != nil {
		plugin.Artifact = &p.Artifact.ID
	}
	return plugin
}

// InBrief describes a cell of a table.
func InBrief(b check.Brief) Plugin {
	return Plugin{
		Name: b.Name, Version: known(b.Version), Status: b.Status, Artifact: known(b.Artifact), Device: known(b.Device),
		Candidates: append([]string{}, b.Candidates...), Wanted: true, Kernels: b.Kernels, Yanked: b.Yanked, Reason: b.Reason,
	}
}

// SetChanges lists each package that comes, goes, or gets another version or build.
func (r *Report) SetChanges(changes []installer.Change) {
	describe := func(pkg *installer.Package) Plugin {
		if pkg == nil {
			return Plugin{}
		}
		return Planned(resolver.Plugin{Manifest: pkg.Manifest, Artifact: pkg.Artifact})
	}
	r.Changes = []Change{}
	for _, change := range changes {
		from, to := describe(change.From), describe(change.To)
		r.Changes = append(r.Changes, Change{change.Name, from.Version, to.Version, from.Artifact, to.Artifact})
	}
}

// SetPlugins lists a plan's members, except the nameless one that stands for the machine itself.
// Those installed in state, which may be nil, get their paths.
func (r *Report) SetPlugins(plugins []resolver.Plugin, state *installer.State) {
	r.Plugins = []Plugin{}
	for _, p := range plugins {
		plugin := Planned(p)
		if state != nil && p.Artifact != nil {
			same := func(pkg installer.Package) bool {
				return pkg.Manifest.Name == p.Manifest.Name && pkg.Artifact != nil && pkg.Artifact.ID == p.Artifact.ID && pkg.Artifact.SHA256 == p.Artifact.SHA256
			}
			if i := slices.IndexFunc(state.Packages, same); i >= 0 {
				plugin.Path = known(state.Packages[i].Path)
			}
		}
		if plugin.Name != "" {
			r.Plugins = append(r.Plugins, plugin)
		}
	}
}

// Add appends findings that are not there yet.
func (r *Report) Add(findings ...manifest.Finding) {
	for _, f := range findings {
		if !slices.ContainsFunc(r.Findings, func(other manifest.Finding) bool { return Same(f, other) }) {
			r.Findings = append(r.Findings, f)
		}
	}
}

// Same reports whether two findings say the same thing, whatever their severity.
func Same(a, b manifest.Finding) bool {
	return a.Code == b.Code && a.Summary == b.Summary && a.Plugin == b.Plugin && a.Device == b.Device &&
		a.ICD == b.ICD && a.File == b.File && a.Line == b.Line && a.Column == b.Column
}

// JSON returns the object, with no null in place of a list and nothing in it that a terminal would act on.
// Advised commands act on the prefix, which is a quoted argument or "".
func (r *Report) JSON(prefix string) ([]byte, error) {
	out := *r
	out.OK, out.Findings = r.ExitCode == ExitOK, []manifest.Finding{}
	for _, f := range r.Findings {
		f.Evidence, f.Fixes = append([]string{}, f.Evidence...), append([]manifest.Fix{}, f.Fixes...)
		for i := range f.Fixes {
			f.Fixes[i] = *CompleteFix(&f.Fixes[i], prefix)
		}
		out.Findings = append(out.Findings, f)
	}
	return Marshal(out, "  ")
}

// CompleteFix returns a copy of a fix, which may be nil, as the JSON has it. Its commands act on the prefix.
func CompleteFix(original *manifest.Fix, prefix string) *manifest.Fix {
	if original == nil {
		return nil
	}
	fix := *original
	fix.Kind, fix.Commands = cmp.Or(fix.Kind, manifest.FixOther), append([]manifest.Command{}, fix.Commands...)
	for i, command := range fix.Commands {
		fix.Commands[i] = command.OnPrefix(prefix)
	}
	if fix.Env == nil {
		fix.Env = map[string]string{}
	}
	return &fix
}

// Marshal writes a value and a newline in ASCII alone, so that it reads the same under any Windows code page.
func Marshal(value any, indent string) ([]byte, error) {
	var plain, escaped bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	for _, r := range plain.String() {
		if r < 0x7f {
			escaped.WriteByte(byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.Bytes(), nil
}
