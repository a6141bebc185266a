package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/prefix/stage"
)

// stager returns a Stager for the job's prefix. The job must hold the lock.
func (j *job) stager() *stage.Stager {
	return &stage.Stager{
		Tx: j.tx, Client: j.client, App: j.settings.App, Machine: j.options.Machine,
		Python: j.interpreter, CondaForge: j.condaForge,
		OnUnpack:  func(name string) { j.report(KindUnpack, name) },
		OnTool:    func(name string) { j.report(KindManager, name) },
		OnWarning: j.addFinding, OnStep: j.onStep,
	}
}

// isLive reports whether a package was in the prefix's live set, in the same folder, before this call.
func (j *job) isLive(p *stage.Package) bool {
	e := j.live.Entry(p.Name())
	return e != nil && e.Folder == p.Folder
}

// needsRestoring reports whether a package that stays in the set has lost files or is closed to the prefix's users.
func (in *installation) needsRestoring(p *stage.Package) bool {
	return in.isLive(p) && (in.store.IsPrivate(p.Folder) || slices.ContainsFunc(in.store.QuickCheck(p.Folder), isUnavailable))
}

// restore puts back what the packages that stay have lost. It leaves edited files to Verify.
func (in *installation) restore(ctx context.Context) (restored bool, _ error) {
	for _, p := range in.packages {
		if !in.needsRestoring(p) {
			continue
		}
		e := *in.live.Entry(p.Name())
		e.Manifest, e.Artifact = p.Manifest, p.Artifact.ID // These have today's locations, and their credentials.
		if err := in.restoreFiles(ctx, e, isUnavailable); err != nil {
			return restored, stage.WithPluginName(p.Name(), err)
		}
		restored = true
	}
	return restored, nil
}
