package installer

import (
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/resolver"
)

// quickDamage compares a package with its receipt by kind, size and permissions. It reads no file's content.
func (j *job) quickDamage(folder string) []store.Damage {
	damage, known := j.damageCache[folder]
	if !known {
		damage = j.store.QuickCheck(folder)
		j.damageCache[folder] = damage
	}
	return damage
}

// isUnavailable reports whether a file is out of reach, as opposed to edited.
func isUnavailable(d store.Damage) bool { return d.Kind != store.Changed }

func (j *job) warnIfDamaged(name, folder string) {
	if len(j.quickDamage(folder)) > 0 {
		j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeFileModified, name,
			"some files of %s have been changed or removed since it was installed", name), repairAdvice))
	}
}

// failDamaged marks as failed the installed plugins of a plan that cannot work for want of their files,
// and those that require them.
func (j *job) failDamaged(plan *resolver.Plan) {
	failed := map[string]bool{}
	for i := range plan.Plugins {
		plugin := &plan.Plugins[i]
		name, e := plugin.Manifest.Name, j.live.Entry(plugin.Manifest.Name)
		if e == nil || versionOf(e.Manifest) != versionOf(plugin.Manifest) {
			continue
		}
		cause := j.whyUnusable(e, failed)
		if cause == nil {
			continue
		}
		failed[name], plugin.Status, plan.Status = true, resolver.Failed, resolver.Failed
		plugin.Diagnosis = &diagnose.Report{Fixes: cause.Fixes}
		plan.Findings = slices.Insert(plan.Findings, 0, *cause)
	}
	if file := j.store.DamagedHookFile(j.live); file != "" {
		j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeFileModified, "",
			"%s is missing or has been changed, so the application finds its plugins only under `clresolve run`.", file), "restore it", manifest.Own("install")))
	}
}

func (j *job) whyUnusable(e *store.Entry, failed map[string]bool) *manifest.Finding {
	name := e.Manifest.Name
	for required := range e.Manifest.Requires {
		if failed[required] {
			return new(finding(manifest.SeverityError, manifest.CodeFileModified, name, "%s cannot run, as a plugin that it requires cannot.", name))
		}
	}
	if e.Folder == "" {
		return nil
	}
	if err := searchPathError(j.packageOf(*e)); err != nil {
		return &err.Findings[0]
	}
	damage := j.quickDamage(e.Folder)
	i := slices.IndexFunc(damage, isUnavailable)
	if i < 0 {
		j.warnIfDamaged(name, e.Folder)
		return nil
	}
	file, advice := filepath.Join(j.store.Path(e.Folder), damage[i].File.Path), "restore its files"
	if damage[i].Kind == store.Unreadable {
		advice = "have the prefix's owner restore its permissions"
	}
	cause := withFix(finding(manifest.SeverityError, manifest.CodeFileModified, name, "%s cannot run: %s %s.", name, file, damage[i].Problem), advice, manifest.Own("install"))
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
	if j.choiceDamaged {
		j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodeFileModified, "",
			"The stored choice of device in %s is damaged, so the choice is automatic.", j.Dir()), "choose again", manifest.Own("use", "auto")))
	}
}
