package launch

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/launch/originals"
	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/launch/selection"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// Answer returns the launch as steps for a Python that is running already, and whose linker has read its variables.
// prefix is the quoted argument that advised commands need, or "".
func (e *Environment) Answer(prefix string) *pyhook.Answer {
	a := &pyhook.Answer{}
	if len(e.Variables) > 1 { // Otherwise it holds only the record of having changed nothing.
		for _, name := range slices.Sorted(maps.Keys(e.Variables)) {
			a.Add(pyhook.Set, name, e.Variables[name])
		}
		a.Add(pyhook.Set, pyhook.Variable, e.Variables[originals.Variable])
	}
	for _, library := range strings.FieldsFunc(e.Variables["LD_PRELOAD"], func(r rune) bool { return r == ' ' || r == ':' }) {
		if !strings.Contains(e.base.Get("LD_PRELOAD"), library) {
			a.Add(pyhook.Preload, library, warningText(manifest.Errorf(manifest.CodeDriverUnloadable, "An OpenCL driver needs %s, but another copy is loaded already.", library).
				WithFix("start the program through clresolve.", manifest.Own("run", "-- COMMAND")).Findings[0], prefix))
		}
	}
	for _, folder := range filepath.SplitList(e.Variables[probe.LibraryPathVariable()]) {
		if slices.Contains(filepath.SplitList(e.base.Get(probe.LibraryPathVariable())), folder) {
			continue
		}
		a.Add(pyhook.Folder, folder, "")
		files, _ := os.ReadDir(folder)
		for _, file := range files {
			if binary.IsLoaderFile(file.Name()) {
				a.Add(pyhook.Load, filepath.Join(folder, file.Name()), "")
			}
		}
	}
	for flag, holds := range map[string]bool{
		pyhook.HasDevice: e.Machine != nil && slices.ContainsFunc(e.Machine.Devices, func(d platforms.Device) bool { return d.Usable() }),
		pyhook.Chosen:    e.Choice != "",
	} {
		if holds {
			a.Add(pyhook.Flag, flag, "")
		}
	}
	e.addWarnings(a, prefix)
	return a
}

// addWarnings adds the findings that say why an import will find no device.
func (e *Environment) addWarnings(a *pyhook.Answer, prefix string) {
	if e.Refusal != nil {
		a.Add(pyhook.Warn, warningText(*e.Refusal, prefix), "")
	}
	for _, f := range e.Findings {
		var plugin *resolver.Plugin
		for i := 0; e.Plan != nil && i < len(e.Plan.Plugins); i++ {
			if e.Plan.Plugins[i].Manifest.Name == f.Plugin {
				plugin = &e.Plan.Plugins[i]
			}
		}
		switch {
		case f.Severity != manifest.SeverityWarning || f.Plugin == "" && f.Code != manifest.CodeFallbackChosen:
		case plugin == nil:
			a.Add(pyhook.Warn, warningText(f, prefix), "")
		case plugin.Status == resolver.Failed:
			a.Add(pyhook.Warn, warningText(f, prefix), pyhook.ForPlugin)
		}
	}
}

// warningText gives a finding and its first fix. The hook escapes each line, so they hold no line break of their own.
func warningText(f manifest.Finding, prefix string) string {
	lines := []string{f.Summary}
	for _, fix := range f.Fixes[:min(1, len(f.Fixes))] {
		lines = append(lines, "Fix: "+fix.Summary)
		for _, command := range fix.Commands {
			lines = append(lines, "    "+command.OnPrefix(prefix).String())
		}
	}
	for i := range lines {
		lines[i] = strings.ReplaceAll(lines[i], "\n", `\n`)
	}
	return strings.Join(lines, "\n")
}

// Dependencies returns what a launch for the request rests on.
func (r Request) Dependencies() (probe.Dependencies, error) {
	on, err := probe.DependenciesOf(r.Probe)
	on.Files = append(on.Files, r.Target.Files()...)
	on.Variables = append(on.Variables, "CLRESOLVE_", "CONDA_PREFIX", "VIRTUAL_ENV", "PATH", "PYTHONPATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "LOCALAPPDATA")
	for _, s := range r.possible() {
		rules := s.Profile.Software
		on.Files = append(on.Files, selection.SettingsPaths(rules.Settings)...)
		on.Variables = append(on.Variables, rules.Loader.Variable)
		on.Variables = slices.AppendSeq(on.Variables, maps.Keys(offSwitches([]selection.Chooser{s})))
		for _, off := range rules.Off {
			on.Variables = append(on.Variables, off.Variable)
		}
	}
	return on, err
}
