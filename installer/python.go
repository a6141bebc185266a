package installer

import (
	"context"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/prefix/wheel"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

func isWheel(a *manifest.Artifact) bool {
	return a != nil && len(a.Conda) == 0 && a.Packing() == manifest.FormatWheel
}

// pythonEnvironment describes the application's Python or, with no application, the one on PATH.
func (j *job) pythonEnvironment(ctx context.Context) (_ *wheel.Environment, err error) {
	if j.python == nil {
		j.python, err = wheel.Find(ctx, j.settings.App)
	}
	return j.python, err
}

// warnOfUnmetPythonRequirements warns of each requirement of an installed wheel in the plan that neither the environment nor
// the set meets, and marks that plugin as incomplete.
func (j *job) warnOfUnmetPythonRequirements(ctx context.Context) {
	if j.isImage() && (j.settings.App == "" || j.options.Machine.OS != runtime.GOOS) {
		return // The Python here says nothing of the one there.
	}
	plan := j.result.Plan
	var search []string
	for _, pkg := range j.result.State.Packages {
		search = append(search, pkg.Paths.Python...)
	}
	for _, pkg := range j.result.State.Packages {
		name := pkg.Manifest.Name
		i := slices.IndexFunc(plan.Plugins, func(p resolver.Plugin) bool {
			return p.Manifest.Name == name && isWheel(p.Artifact) && isWheel(pkg.Artifact) && p.Artifact.SHA256 == pkg.Artifact.SHA256
		})
		if i < 0 {
			continue
		}
		env, err := j.pythonEnvironment(ctx)
		if err != nil {
			j.addFinding(finding(manifest.SeverityWarning, manifest.CodeNeedUnknown, name, "the Python requirements of %s were not checked: %v", name, err))
			continue
		}
		for _, lack := range env.UnmetRequirements(pkg.Path, search) {
			has := "which the application's environment lacks"
			if lack.Found != "" {
				has = "but the application's environment has " + lack.Found
			}
			f := finding(manifest.SeverityWarning, manifest.CodeNeedUnmet, name, "%s needs the Python package %s, %s", name, lack.Requirement, has)
			j.addFinding(withFix(f, "install it there", manifest.Command{Text: env.Command("pip", "install", lack.Requirement)}))
			plan.Plugins[i].Status, plan.Status = plan.Plugins[i].Status.Worse(resolver.Incomplete), plan.Status.Worse(resolver.Incomplete)
		}
	}
}
