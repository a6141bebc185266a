package machinefile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// BugReport returns Markdown fit to attach to a bug: a summary, the devices, the findings, and the machine as JSON,
// which Parse reads back. Private names and paths are replaced throughout, each always by the same word. version is
// clresolve's, and paths are the user's own files that the findings may mention. The arguments are left as they are.
func BugReport(m *platforms.Machine, findings []manifest.Finding, software []resolver.Software, version string, paths ...string) []byte {
	private := redact.LocalIdentity()
	for _, path := range paths {
		if absolute, _ := filepath.Abs(path); path != "" {
			private.Paths = append(private.Paths, path, absolute, filepath.Base(path))
		}
	}
	for _, s := range software {
		private.Paths = append(private.Paths, s.Program, s.Loader)
	}
	return bugReport(m, findings, version, private)
}

func bugReport(m *platforms.Machine, findings []manifest.Finding, version string, private redact.Identity) []byte {
	m, findings = anonymized(m, findings, private)
	var r report
	r.linef("# OpenCL report")
	r.summary(m, version)
	r.devices(m)
	r.findings(findings)
	r.linef("\n## Machine\n")
	r.linef("`clresolve check --machine FILE` reads this whole report. HOME, USER, HOST, NAME and UUID stand for private names.\n")
	data, _ := json.MarshalIndent(m, "", "  ") // A Machine is plain data, which always encodes.
	// A backtick can only be inside a string, where its escape means the same and closes no fence.
	r.WriteString("```json\n" + strings.ReplaceAll(string(data), "`", `\u0060`) + "\n```\n")
	return []byte(r.String())
}

type report struct{ strings.Builder }

// linef writes a line in which the arguments stay text, whatever a driver put in them.
func (r *report) linef(format string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		var escaped strings.Builder
		for _, c := range oneLine(text) {
			if strings.ContainsRune("\\`*_[]<>|&~$", c) {
				escaped.WriteByte('\\')
			}
			escaped.WriteRune(c)
		}
		args[i] = escaped.String()
	}
	fmt.Fprintf(r, format+"\n", args...)
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }), " ")
}

// joined lists the parts that are known.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

func apiText(v manifest.APIVersion) string {
	if v.IsZero() {
		return ""
	}
	return v.String()
}

func yesNo(b *bool) string {
	switch {
	case b == nil:
		return "unknown"
	case *b:
		return "yes"
	}
	return "no"
}

func (r *report) summary(m *platforms.Machine, version string) {
	r.linef("")
	item := func(label, value string) {
		if value != "" {
			r.linef("- %s: %s", label, value)
		}
	}
	system := m.System
	item("clresolve", version)
	item("Source", joined(", ", string(m.Source), m.Label))
	item("System", joined(", ", cmp.Or(system.Name, system.Distro), joined("/", m.OS, m.Arch),
		labelled("kernel", system.Kernel), labelled("glibc", system.Glibc)))
	if system.WSL2 {
		system.Container = joined(", ", system.Container, "WSL2")
	}
	item("Inside", joined(", ", system.Sandbox, system.Container))
	if m.App != nil {
		item("Application", joined(" ", string(m.App.Kind), m.App.Dir))
	}
	item("Loader", joined(", ", joined(" ", m.Loader.Name, m.Loader.Version), labelled("OpenCL", apiText(m.Loader.API)),
		m.Loader.Path, string(m.Loader.Outcome.State)))
	for _, card := range m.Hardware.Cards {
		item("Card", joined(", ", card.Name, card.Address, labelled("kernel driver", card.KernelDriver)))
	}
	for _, driver := range m.Drivers {
		item("Driver", joined(", ", driver.Library, driver.Version, string(driver.Outcome.State)))
	}
}

func (r *report) devices(m *platforms.Machine) {
	r.linef("\n## Devices\n")
	if len(m.Devices) == 0 {
		r.linef("None.")
		return
	}
	r.linef("| Id | Name | Platform | Type | OpenCL | Doubles | Driver | Visible | Test kernel |")
	r.linef("|---|---|---|---|---|---|---|---|---|")
	for _, d := range m.Devices {
		r.linef("| %s | %s | %s | %s | %s | %s | %s | %s | %s |", d.ID, cmp.Or(d.Board, d.Name), d.Platform,
			cmp.Or(string(d.Type()), "unknown"), cmp.Or(apiText(d.Version), "unknown"), yesNo(d.Double),
			cmp.Or(d.DriverVersion, "unknown"), yesNo(&d.Visible), cmp.Or(string(d.Selftest.State), "not run"))
	}
}

func (r *report) findings(findings []manifest.Finding) {
	r.linef("\n## Findings\n")
	if len(findings) == 0 {
		r.linef("None.")
	}
	for _, f := range findings {
		r.linef("- **%s** (%s): %s", string(f.Code), joined(", ", string(f.Severity), f.Plugin, f.Device), f.Summary)
		for _, evidence := range f.Evidence {
			r.linef("  - Evidence: %s", evidence)
		}
		for _, fix := range f.Fixes {
			r.linef("  - Fix (%s): %s", string(fix.Confidence), fix.Summary)
			for _, command := range fix.Commands {
				r.code(command.String())
			}
			for _, name := range slices.Sorted(maps.Keys(fix.Env)) {
				r.code(name + "=" + fix.Env[name])
			}
		}
	}
}

// code writes a command as a code span, between more backticks than it holds.
func (r *report) code(command string) {
	ticks, padding := "`", ""
	for strings.Contains(command, ticks) {
		ticks, padding = ticks+"`", " "
	}
	r.WriteString("    - " + ticks + padding + oneLine(command) + padding + ticks + "\n")
}
