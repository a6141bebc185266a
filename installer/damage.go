package installer

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/prefix/wheel"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// isUnavailable reports whether a file is out of reach, as opposed to edited.
func isUnavailable(d store.Damage) bool { return d.Kind != store.Changed }

func (j *job) warnIfDamaged(name string, damage []store.Damage) {
	if len(damage) > 0 {
		j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeFileModified, name,
			"some files of %s have been changed or removed since it was installed", name), repairAdvice))
	}
}

// examineFiles looks at the files of those plugins of a plan that are installed. With askPython it also compares the
// wheels' requirements with the application's Python.
func (j *job) examineFiles(ctx context.Context, plan *resolver.Plan, askPython bool) map[string]check.Files {
	found := map[string]check.Files{}
	for _, plugin := range plan.Plugins {
		e := j.live.Entry(plugin.Manifest.Name)
		if e == nil || versionOf(e.Manifest) != versionOf(plugin.Manifest) {
			continue
		}
		files := check.Files{Unusable: j.whyUnusable(e)}
		// A launch puts the plugin on any Python's path.
		if owner := j.target.OtherOwner(); owner != "" && len(e.Paths.Python) > 0 && !j.target.InLaunch && !j.isImage() {
			files.Lacks = []manifest.Finding{installedElsewhere(e, owner, j.target.Env.Dir)}
		} else if askPython && stage.IsWheel(plugin.Artifact) && stage.IsWheel(e.Build()) && plugin.Artifact.SHA256 == e.Build().SHA256 {
			files.Lacks = j.unmetRequirements(ctx, j.packageOf(*e))
		}
		found[e.Manifest.Name] = files
	}
	if file := j.store.DamagedHookFile(j.live); file != "" {
		j.addFinding(withReinstall(finding(manifest.SeverityWarning, manifest.CodeFileModified, "",
			"%s is missing or has been changed, so the application finds its plugins only under `clresolve run`.", file), "restore it"))
	}
	return found
}

// installedElsewhere is the finding for a Python plugin that is judged for another environment than the one that has it.
func installedElsewhere(e *store.Entry, owner, env string) manifest.Finding {
	name := e.Manifest.Name
	f := finding(manifest.SeverityWarning, manifest.CodeNeedUnmet, name, "%s is installed for %s, so Python in %s cannot import it.", name, owner, env)
	return withFix(f, "install it there too, with "+ownPrefixFlags(env))
}

// unmetRequirements tells of each requirement of an installed wheel that neither the environment nor the set meets.
func (j *job) unmetRequirements(ctx context.Context, pkg Package) (lacks []manifest.Finding) {
	if j.isImage() && (j.settings.App == "" || j.options.Machine.OS != runtime.GOOS) {
		return nil // The Python here says nothing of the one there.
	}
	name := pkg.Manifest.Name
	python, err := j.interpreter(ctx)
	if err != nil {
		j.addFinding(finding(manifest.SeverityWarning, manifest.CodeNeedUnknown, name, "the Python requirements of %s were not checked: %v", name, err))
		return nil
	}
	var search []string
	for _, other := range j.result.State.Packages {
		search = append(search, other.Paths.Python...)
	}
	for _, lack := range python.UnmetRequirements(pkg.Path, search) {
		has := "which the application's environment lacks"
		if lack.Found != "" {
			has = "but the application's environment has " + lack.Found
		}
		f := finding(manifest.SeverityWarning, manifest.CodeNeedUnmet, name, "%s needs the Python package %s, %s", name, lack.Requirement, has)
		lacks = append(lacks, withFix(f, "install it there", manifest.Shell(python.Command("pip", "install", lack.Requirement))...))
	}
	return lacks
}

// interpreter describes the application's Python or, with no application, the one on PATH.
func (j *job) interpreter(ctx context.Context) (_ *wheel.Environment, err error) {
	if j.python == nil {
		j.python, err = wheel.Find(ctx, j.settings.App)
	}
	return j.python, err
}

func (j *job) whyUnusable(e *store.Entry) *manifest.Finding {
	name := e.Manifest.Name
	if e.Folder == "" {
		return nil
	}
	if err := searchPathError(j.packageOf(*e)); err != nil {
		return &err.Findings[0]
	}
	damage := j.store.QuickCheck(e.Folder)
	i := slices.IndexFunc(damage, isUnavailable)
	if i < 0 {
		j.warnIfDamaged(name, damage)
		return nil
	}
	file, advice := filepath.Join(j.store.Path(e.Folder), damage[i].File.Path), "restore its files"
	if damage[i].Kind == store.Unreadable {
		advice = "have the prefix's owner restore its permissions"
	}
	cause := withReinstall(finding(manifest.SeverityError, manifest.CodeFileModified, name, "%s cannot run: %s %s.", name, file, damage[i].Problem), advice)
	cause.File = file
	return &cause
}

// damagedPointerFinding is the finding for a prefix whose live generation had to be recovered.
func (j *job) damagedPointerFinding(severity manifest.Severity) manifest.Finding {
	f := finding(severity, manifest.CodeFileModified, "",
		"%s is missing or damaged, so the newest set of plugins, generation %d, is taken for the live one.", j.store.PointerFile(), j.live.Number)
	f.File = j.store.PointerFile()
	return withFix(f, "write it again", manifest.Own("verify", "--repair"))
}

func (j *job) warnOfDamagedRecords() {
	if j.live != nil && j.live.Recovered {
		j.addFinding(j.damagedPointerFinding(manifest.SeverityWarning))
	}
	if j.target.Stored.Damaged {
		j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeFileModified, "",
			"The stored choice of device in %s is damaged, so the choice is automatic.", j.Dir()), "choose again", manifest.Own("use", "auto")))
	}
}
