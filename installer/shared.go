package installer

import (
	"context"
	"path/filepath"
	"runtime"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/procs"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// compileSharedHook leaves bytecode for the users of a shared environment, who cannot write their own and would compile
// the hook at each start. It is best effort.
func (j *job) compileSharedHook(ctx context.Context) {
	folder, env := j.store.HookFolder(j.live), app.At(j.target.Variables, j.store.Absolute(j.live.App))
	if folder != "" && j.store.IsShared(j.live.App) && env.Python != "" && !j.isImage() && !locate.IsFolder(filepath.Join(folder, "__pycache__")) {
		_, _ = child.Run(ctx, child.Command{Args: []string{env.Python, "-I", "-S", "-m", "compileall", "-q", folder}})
	}
}

// rememberShared has later commands that name no environment find a shared one's prefix, as they would have found the
// default prefix. It is best effort: the user may have no home.
func (j *job) rememberShared(ctx context.Context) {
	env := j.target.Env
	if j.asked.explicit || j.asked.isStandIn || j.options.App == "" || j.Dir() != env.InnerPrefix() || j.asked.store.SharedApp() == env.Dir {
		return
	}
	if tx, err := j.asked.store.Begin(ctx, j.options.LockWait, func(string) {}); err == nil {
		_ = tx.SetSharedApp(env.Dir)
		tx.End()
	}
}

// warnIfClosedToOthers points out a shared environment that leans on a prefix which its other users cannot read.
func (j *job) warnIfClosedToOthers() {
	env := j.target.Env
	if j.options.App == "" || j.isImage() || !env.IsShared() {
		return
	}
	warn := func(closed string, release manifest.Command) {
		j.addFinding(withFix(finding(manifest.SeverityWarning, manifest.CodePrefixUnavailable, "", "Other users of %s get none of this, as it leads to %s, which is closed to them.", env.Dir, closed),
			"release the environment, and then repeat the commands that set it up, which will put everything inside it", release))
	}
	if j.result.Hooked && j.live.App != "" && !procs.IsShared(j.Dir()) {
		warn(j.Dir(), manifest.Own("install", "--forget app"))
	}
	entries, _ := filepath.Glob(filepath.Join(env.Dir, "etc", "OpenCL", "vendors", platforms.RepairPrefix+"*"))
	for _, entry := range entries {
		if file, err := filepath.EvalSymlinks(entry); err == nil && !procs.IsShared(filepath.Dir(file)) {
			warn(file, manifest.Own("fix", "--undo --app", shell.Quote(runtime.GOOS, env.Dir)))
		}
	}
}
