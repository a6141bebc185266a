package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/resolver"
)

// Plugins is the evidence on a set of plugins.
type Plugins struct {
	// Plan is the resolver's answer, from the machine alone.
	Plan *resolver.Plan
	// Hooked is whether the application's Python applies the launch by itself.
	Hooked bool
	// Installed holds, by name, what was found of the plugins whose files are in the prefix.
	Installed map[string]Files
}

// Files is what was found of one installed plugin.
type Files struct {
	// Unusable is why they cannot work, or nil.
	Unusable *manifest.Finding
	// Lacks tells of each Python package that a wheel requires and does not have.
	Lacks []manifest.Finding
}

// HookSuffices reports whether Python's hook gives each plugin of a launch's plan all the launch that it needs.
func HookSuffices(plan *resolver.Plan) bool {
	return !slices.ContainsFunc(plan.Plugins, func(p resolver.Plugin) bool { return p.Status == resolver.NeedsRun && !needsOnlyImport(p) })
}

// needsOnlyImport reports whether importing a plugin is all it takes to use it. The hook loads a plugin's libraries,
// but only a library path makes sure that the linker takes them.
func needsOnlyImport(p resolver.Plugin) bool {
	if p.Device == "" {
		return false
	}
	if software := p.Manifest.Software; p.Artifact == nil {
		return software == nil || len(software.Modules) > 0
	}
	paths := stage.SearchPaths(p.Artifact)
	return len(paths.Python) > 0 && len(paths.Lib) == 0
}

func judgePlugins(e Plugins) *resolver.Plan {
	plan := &resolver.Plan{Status: resolver.Ready, Device: e.Plan.Device, Runtime: e.Plan.Runtime}
	if len(e.Plan.Plugins) == 0 {
		plan.Status = e.Plan.Status
	}
	var causes, others []manifest.Finding
	unusable := map[string]bool{}
	for _, p := range e.Plan.Plugins {
		files, isInstalled := e.Installed[p.Manifest.Name]
		if isInstalled && slices.ContainsFunc(slices.Collect(maps.Keys(p.Manifest.Requires)), func(name string) bool { return unusable[name] }) {
			files.Unusable = &manifest.Finding{
				Code: manifest.CodeFileModified, Severity: manifest.SeverityError, Plugin: p.Manifest.Name,
				Summary: p.Manifest.Name + " cannot run, as a plugin that it requires cannot.",
			}
		}
		switch {
		case files.Unusable != nil:
			p.Status, p.Diagnosis = resolver.Failed, &diagnose.Report{Fixes: files.Unusable.Fixes}
			unusable[p.Manifest.Name], causes = true, append(causes, *files.Unusable)
		case e.Hooked && p.Status == resolver.NeedsRun && needsOnlyImport(p):
			p.Status, p.Diagnosis = resolver.Ready, nil
			others = append(others, manifest.Finding{
				Code: manifest.CodeDriverHidden, Severity: manifest.SeverityNote,
				Summary: fmt.Sprintf("Python reaches %s through clresolve's start-up hook. Other programs need `clresolve run`.", p.Device),
			})
		}
		if files.Lacks != nil {
			p.Status, others = p.Status.Worse(resolver.Incomplete), append(others, files.Lacks...)
		}
		plan.Plugins, plan.Status = append(plan.Plugins, p), plan.Status.Worse(p.Status)
	}
	plan.Findings = slices.Concat(causes, e.Plan.Findings, others)
	// That the loader needs help to find a driver is then nothing to act on.
	if e.Hooked && e.Plan.Status == resolver.NeedsRun && HookSuffices(e.Plan) {
		for i, f := range plan.Findings {
			if f.Code == manifest.CodeDriverHidden {
				plan.Findings[i].Severity = manifest.SeverityNote
			}
		}
	}
	return plan
}
