package installer

import (
	"context"

	"github.com/clresolve/clresolve/manifest"
)

// Rollback makes the set before the live one live again, with its settings. Each call goes one further back.
// The choice of device stays as it is.
func (p *Prefix) Rollback(ctx context.Context, options Options) (*Result, error) {
	options.forOwner = true
	return p.do(ctx, options, func(j *job) error {
		if j.isUnused() {
			return noRollbackError("nothing was ever installed in " + j.Dir())
		}
		if err := j.lock(ctx); err != nil {
			return err
		}
		before, err := j.store.Previous(j.live)
		switch {
		case err != nil:
			return err
		case j.live.Previous == 0:
			return noRollbackError("this is the prefix's first set of plugins")
		case before == nil:
			return noRollbackError("`clresolve gc` has removed the earlier sets")
		}
		if err := j.switchTo(ctx, before, j.tx.Switch); err != nil {
			return err
		}
		for _, pkg := range j.result.Added {
			if pkg.Path != "" {
				j.warnIfDamaged(pkg.Manifest.Name, j.store.QuickCheck(before.Entry(pkg.Manifest.Name).Folder))
			}
		}
		return nil
	})
}

func noRollbackError(why string) error {
	return manifest.Errorf(manifest.CodeNotFound, "there is nothing to go back to: %s", why).
		WithFix("install the version that you want, as NAME@VERSION, or remove the plugin")
}
