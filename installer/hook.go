package installer

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// FollowedBy returns the prefix that an application's Python follows through its start-up hook, or nil if none names it.
func FollowedBy(app string) *Prefix {
	described, err := probe.DescribeApp(appFolder(app))
	if appFolder(app) == "" || err != nil || described.Python == nil {
		return nil
	}
	followed := store.FollowedBy(described.Python.SitePackages)
	if followed == nil {
		return nil
	}
	prefix, _ := Open(followed.Dir()) // The path is absolute.
	return prefix
}

// refreshHook updates the hook of a prefix that has nothing else to change. The prefix may be read-only.
func (j *job) refreshHook(ctx context.Context) {
	if j.store.HookOutdated(j.live) && j.lock(ctx) == nil {
		_ = j.tx.UpdateHook(j.live)
	}
}

// choiceNeedsApp reports whether storing a choice makes the prefix name an application, so that the choice reaches it.
func (j *job) choiceNeedsApp(choice string) bool {
	if choice == "" || j.options.App == "" || j.live.App != "" || j.isImage() {
		return false
	}
	app, err := probe.DescribeApp(j.settings.App)
	if err != nil || app.Python == nil {
		return false
	}
	// The wheel's hook follows the default prefix unasked, in any number of environments.
	usual, _ := DefaultDir()
	return j.Dir() != usual || !hasWheel(app)
}

// hookForChoice gives the application the hook through which a newly stored choice reaches it.
func (j *job) hookForChoice(ctx context.Context, choice string) error {
	if !j.choiceNeedsApp(choice) {
		_ = j.tx.UpdateHook(j.live) // The choice is stored in any case, and `verify` reports a damaged hook.
		return nil
	}
	next := *j.live
	next.App, j.choice = j.store.Portable(j.settings.App), choice
	return j.commit(ctx, &next)
}

// hookApplies reports whether the application's Python will apply this prefix's launch environment by itself.
func (j *job) hookApplies() bool { return j.hookAppliesOn(j.result.Machine) }

// hookAppliesOn is hooked for the application through which a machine, which may be nil, was probed.
func (j *job) hookAppliesOn(m *platforms.Machine) bool {
	if j.isImage() || m == nil || m.App == nil || m.App.Python == nil || j.variables().Get(pyhook.OffVariable) != "" {
		return false
	}
	// By the time of an import, the library that was to be replaced may be loaded.
	if slices.ContainsFunc(m.Drivers, func(d platforms.Driver) bool { return d.Env["LD_PRELOAD"] != "" }) {
		return false
	}
	live, err := j.store.Live()
	if err != nil {
		return false
	}
	if followed := store.FollowedBy(m.App.Python.SitePackages); followed != nil {
		return sameFile(followed.Dir(), j.Dir()) && (j.store.HookWorks(live) || hasWheel(m.App))
	}
	usual, _ := DefaultDir()
	return hasWheel(m.App) && (j.Dir() == usual || live.Number == 0 && j.choice == "")
}

// hasWheel reports whether clresolve's own wheel is installed in an application's environment.
func hasWheel(app *platforms.App) bool {
	exists := func(elements ...string) bool {
		_, err := os.Stat(filepath.Join(elements...))
		return err == nil
	}
	return exists(app.Python.SitePackages, pyhook.Hook{}.PathFile()) && (exists(app.Dir, "bin", "clresolve") || exists(app.Dir, "Scripts", "clresolve.exe"))
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

// planForPlainStart returns the plan for an application that is started plainly. The argument of plan is Request.Now.
func (j *job) planForPlainStart(plan func(now bool) (*resolver.Plan, error)) (*resolver.Plan, error) {
	if j.hookApplies() {
		if launched, err := plan(false); err == nil && j.markReadyByHook(launched) {
			return launched, nil
		}
	}
	return plan(true)
}

// markReadyByHook marks as ready the plugins that need a launch and get it from the hook. It reports whether that is all of them.
func (j *job) markReadyByHook(plan *resolver.Plan) bool {
	all := true
	for i := range plan.Plugins {
		switch p := &plan.Plugins[i]; {
		case p.Status != resolver.NeedsRun:
		case p.Device != "" && needsOnlyImport(p):
			p.Status, p.Diagnosis = resolver.Ready, nil
			j.addFinding(finding(manifest.SeverityNote, manifest.CodeDriverHidden, "",
				"Python reaches %s through clresolve's start-up hook. Other programs need `clresolve run`.", p.Device))
		default:
			all = false
		}
	}
	// That the loader needs help to find a driver is no longer anything to act on.
	for i, f := range plan.Findings {
		if all && plan.Status == resolver.NeedsRun && f.Code == manifest.CodeDriverHidden {
			plan.Findings[i].Severity = manifest.SeverityNote
		}
	}
	plan.Status = worstStatus(plan.Plugins)
	return all
}

// needsOnlyImport reports whether importing a plugin is all it takes to use it. The hook loads a plugin's libraries,
// but only a library path makes sure that the linker takes them.
func needsOnlyImport(p *resolver.Plugin) bool {
	if software := p.Manifest.Software; p.Artifact == nil {
		return software == nil || len(software.Modules) > 0
	}
	paths := searchPaths(p.Artifact)
	return len(paths.Python) > 0 && len(paths.Lib) == 0
}

func worstStatus(plugins []resolver.Plugin) resolver.Status {
	worst := resolver.Ready
	for _, p := range plugins {
		worst = worst.Worse(p.Status)
	}
	return worst
}
