package installer

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/manifest"
)

const (
	repairAdvice = "mend the prefix with `clresolve verify --repair`"
	// maxListed is how many damaged files of one package get a finding each.
	maxListed = 20
)

// Verify compares the live packages with their receipts, and returns a file-modified error for what differs.
// With repair it first mends what it can, from the cache, the packages' sources or Options.Indexes.
func (p *Prefix) Verify(ctx context.Context, repair bool, options Options) (*Result, error) {
	options.forOwner = true
	return p.do(ctx, options, func(j *job) error {
		findings, err := j.findDamage(ctx, repairAdvice)
		if err == nil && repair && len(findings) > 0 {
			if err = j.repairPackages(ctx); err == nil {
				findings, err = j.findDamage(ctx, "move what is in its way, which clresolve did not put there, and repair again")
			}
		}
		if err == nil && len(findings) > 0 {
			return &manifest.Error{Findings: findings}
		}
		return err
	})
}

func (j *job) findDamage(ctx context.Context, advice string) (findings []manifest.Finding, _ error) {
	add := func(plugin, file, problem, advice string) {
		f := finding(manifest.SeverityError, manifest.CodeFileModified, plugin, "%s %s", file, problem)
		f.File = file
		findings = append(findings, withFix(f, advice))
	}
	for _, e := range j.live.Entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if e.Folder == "" {
			continue
		}
		name, dir := e.Manifest.Name, j.store.Path(e.Folder)
		receipt, err := j.store.Receipt(e.Folder)
		if err != nil {
			add(name, dir, "cannot be checked: "+err.Error(), advice)
			continue
		}
		if !receipt.WorksAt(dir) {
			add(name, dir, "was installed at "+receipt.FixedPath+", and works only there", "install it again with `clresolve install`")
			continue
		}
		damage := store.Check(dir, receipt.Files, true)
		for _, d := range damage[:min(len(damage), maxListed)] {
			add(name, filepath.Join(dir, d.File.Path), d.Problem, advice)
		}
		if len(damage) > maxListed {
			add(name, dir, "has more changed or missing files than are listed here", advice)
		}
	}
	if j.live.Recovered {
		findings = append(findings, j.damagedPointerFinding(manifest.SeverityError))
	}
	if file := j.store.DamagedHookFile(j.live); file != "" {
		add("", file, "is missing or has been changed, so the application does not find its plugins", advice)
	}
	return findings, nil
}

func (j *job) repairPackages(ctx context.Context) error {
	if err := j.lock(ctx); err != nil {
		return err
	}
	// A wheel is made again for the Python that it was made for.
	j.settings.App = j.result.State.App
	for _, e := range j.live.Entries {
		if e.Folder == "" {
			continue
		}
		if err := j.restoreFiles(ctx, e, func(store.Damage) bool { return true }); err != nil {
			return stage.WithPluginName(e.Manifest.Name, err)
		}
	}
	j.result.Changed = j.result.Changed || j.store.DamagedHookFile(j.live) != ""
	return j.tx.UpdateHook(j.live)
}

// restoreFiles restores a package's permissions, and those of its damaged files that wanted accepts.
func (j *job) restoreFiles(ctx context.Context, e store.Entry, wanted func(store.Damage) bool) error {
	dir := j.store.Path(e.Folder)
	receipt, lost := j.store.Receipt(e.Folder)
	find := func() []store.Damage {
		return slices.DeleteFunc(store.Check(dir, receipt.Files, true), func(d store.Damage) bool { return !wanted(d) })
	}
	if lost == nil {
		if !receipt.WorksAt(dir) {
			return nil
		}
		if j.store.IsPrivate(e.Folder) || len(j.store.QuickCheck(e.Folder)) > 0 {
			j.tx.MatchPermissions(dir, receipt.Files)
			j.result.Changed = true
		}
		if len(find()) == 0 {
			return nil
		}
	}
	fresh, err := j.unpackAgain(ctx, e)
	if err != nil {
		return err
	}
	if lost != nil {
		receipt = fresh.Receipt
	}
	if err := j.tx.Restore(e.Folder, receipt, find(), fresh.Dir); err != nil {
		return err
	}
	j.result.Changed = true
	j.addFinding(finding(manifest.SeverityNote, manifest.CodeFileModified, e.Manifest.Name, "the files of %s were restored", e.Manifest.Name))
	return nil
}

// unpackAgain unpacks an installed package again, beside the damaged one.
func (j *job) unpackAgain(ctx context.Context, e store.Entry) (fresh store.Staged, err error) {
	if len(j.options.Indexes) > 0 {
		if e.Manifest, err = j.relocateToIndexes(ctx, e.Manifest); err != nil {
			return fresh, err
		}
	}
	p := &stage.Package{Manifest: e.Manifest, Artifact: e.Build(), Key: stage.ContentKey(e.Build(), j.live.App), Folder: e.Folder}
	return j.stager().FreshCopy(ctx, p)
}

// relocateToIndexes returns a manifest that fetches its files from the indexes, where those have the same ones.
func (j *job) relocateToIndexes(ctx context.Context, m *manifest.Manifest) (*manifest.Manifest, error) {
	index, err := catalog.Open(ctx, j.client, catalog.Sources{Indexes: j.settings.Indexes, Trust: j.settings.Trust})
	if err != nil {
		return nil, err
	}
	lock := &manifest.Lock{}
	if lock.Index, err = manifest.NewIndex(m); err != nil {
		return nil, err
	}
	if lock, err = catalog.PreferIndex(lock, index); err != nil {
		return nil, err
	}
	return lock.Index.Releases(m.Name)[0].Manifest()
}
