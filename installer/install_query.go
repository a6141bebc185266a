package installer

import (
	"context"
	"errors"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
)

// installArgs is what the caller asked for.
type installArgs struct {
	plugins []string
	lock    string
	// except names those of plugins that are software, and so do not go into the prefix.
	except  []string
	upgrade bool
	// upgradeOnly is empty to upgrade everything.
	upgradeOnly []string
}

// query is the arguments laid over what the prefix has: all that the resolver needs but the machine.
type query struct {
	wanted []wantedPackage
	// published is what the indexes hold, and index that with the installed and the locked versions.
	published, index *manifest.Index
	prefer           map[string]*semver.Version
	// indexErr says why the remembered indexes are left out, if they are.
	indexErr error
}

type wantedPackage struct {
	manifest.Requirement
	// given is the manifest, and source its place, if it was named by path or URL.
	given  *manifest.Manifest
	source string
}

func (q *query) find(name string) *wantedPackage {
	if i := slices.IndexFunc(q.wanted, func(w wantedPackage) bool { return w.Name == name }); i >= 0 {
		return &q.wanted[i]
	}
	return nil
}

// add replaces any earlier wish for the same name.
func (q *query) add(w wantedPackage) {
	if earlier := q.find(w.Name); earlier != nil {
		*earlier = w
	} else {
		q.wanted = append(q.wanted, w)
	}
}

func (in *installation) buildQuery(ctx context.Context) (err error) {
	q := &in.query
	*q = query{prefer: map[string]*semver.Version{}}
	for _, e := range in.live.Entries {
		q.prefer[e.Manifest.Name] = e.Manifest.Version
		switch {
		case e.Source != "":
			q.add(wantedPackage{manifest.Requirement{Name: e.Manifest.Name}, e.Manifest, e.Source})
		case e.Want != nil:
			q.add(wantedPackage{Requirement: *e.Want})
		}
	}
	if err := in.openIndexes(ctx); err != nil {
		return err
	}
	if q.index, err = withInstalled(q.published, in.live); err != nil {
		return err
	}
	if in.args.lock != "" {
		if err := in.addLock(ctx); err != nil {
			return err
		}
	}
	if in.args.upgrade {
		return in.unpinUpgrades(ctx)
	}
	return in.addPlugins(ctx)
}

// openIndexes goes on without remembered indexes that are out of reach, as a bundle's mirror is once its
// installer has finished. The installed manifests may well be enough.
func (in *installation) openIndexes(ctx context.Context) (err error) {
	if len(in.settings.Indexes) == 0 {
		return nil
	}
	in.query.published, err = catalog.Open(ctx, in.client, catalog.Sources{Indexes: in.settings.Indexes, Trust: in.settings.Trust})
	if err == nil || len(in.options.Indexes) > 0 || in.args.upgrade || !isUnreachable(ctx, err) {
		return err
	}
	in.query.indexErr = err
	in.addFinding(finding(manifest.SeverityWarning, manifest.CodeDownloadFailed, "", "the remembered index was left out: %v", err))
	return nil
}

// isUnreachable tells a source that is gone from one that is forged or that the user stopped reading.
func isUnreachable(ctx context.Context, err error) bool {
	known, ok := errors.AsType[*manifest.Error](err)
	return ctx.Err() == nil && (!ok || known.Code() != manifest.CodeSignatureInvalid)
}

// addLock lets a lock's versions stand in place of the installed ones, so that it gives the same in any prefix.
func (in *installation) addLock(ctx context.Context) error {
	q := &in.query
	lock, err := catalog.ReadLock(ctx, in.client, in.settings.Trust, in.args.lock)
	if err != nil {
		return err
	}
	yanked, unasked, err := catalog.YankedSince(ctx, in.client, in.settings.Trust, lock, q.published)
	if err != nil {
		return err
	}
	for _, f := range unasked {
		in.addFinding(f)
	}
	if lock, err = catalog.PreferIndex(lock, q.published); err != nil {
		return err
	}
	q.published = manifest.Layer(yanked, q.published)
	for _, name := range lock.Index.Names() {
		releases := lock.Index.Releases(name)
		q.prefer[name] = releases[0].Version // This admits a locked pre-release too.
		if w := q.find(name); w != nil {
			w.given, w.source = nil, ""
			if !slices.ContainsFunc(releases, func(r *manifest.Release) bool { return w.Range.Contains(r.Version) }) {
				w.Range = manifest.Range{}
			}
		}
	}
	for _, want := range lock.Wants {
		q.add(wantedPackage{Requirement: want})
	}
	q.index = manifest.Layer(lock.Index, q.index)
	return nil
}

// withInstalled adds the installed versions that the index has dropped, or never had, so that they can be kept.
func withInstalled(index *manifest.Index, live *store.Generation) (*manifest.Index, error) {
	var manifests []*manifest.Manifest
	for _, e := range live.Entries {
		m, releases := e.Manifest, index.Releases(e.Manifest.Name)
		listed := slices.ContainsFunc(releases, func(r *manifest.Release) bool {
			if m.Version == nil || !r.Version.Equal(m.Version) {
				return false
			}
			_, err := r.Manifest()
			return err == nil
		})
		if listed || m.Version == nil {
			continue
		}
		manifests = append(manifests, m)
		for _, r := range releases {
			if other, err := r.Manifest(); err == nil {
				manifests = append(manifests, other)
			}
		}
	}
	installed, err := manifest.NewIndex(manifests...)
	if err != nil {
		return nil, err
	}
	return manifest.Layer(installed, index), nil
}

func (in *installation) addPlugins(ctx context.Context) error {
	given, wants, err := catalog.Plugins(ctx, in.client, in.settings.Trust, in.args.plugins)
	if err != nil {
		return err
	}
	for i, want := range wants {
		// A prefix keeps one range for each name, so the second would silently replace the first.
		if slices.ContainsFunc(wants[:i], func(w manifest.Requirement) bool { return w.Name == want.Name && w.String() != want.String() }) {
			return manifest.Errorf(manifest.CodeUsage, "%s is named twice, with different ranges", want.Name).
				WithFix("name it once; a comma joins two ranges, as in NAME@>=1.2,<2")
		}
		// A plugin that came by path or URL stays tied to it while no index has its name.
		earlier := in.query.find(want.Name)
		if earlier == nil || earlier.given == nil || !want.Range.IsZero() || len(in.query.published.Releases(want.Name)) > 0 {
			in.query.add(wantedPackage{Requirement: want})
		}
	}
	locations := slices.DeleteFunc(slices.Clone(in.args.plugins), func(arg string) bool { return !manifest.IsLocation(arg) })
	for i, m := range given {
		source := m.Origin
		if len(locations) == len(given) && locate.IsRemote(locations[i]) {
			source = locations[i] // Not where it redirects to: that is one release, and this may be "latest".
		}
		in.query.add(wantedPackage{manifest.Requirement{Name: m.Name}, m, redact.URL(source)})
	}
	return nil
}

// unpinUpgrades frees the packages to be upgraded from their installed versions.
func (in *installation) unpinUpgrades(ctx context.Context) error {
	names, err := in.installedNames(in.args.upgradeOnly)
	if err != nil {
		return err
	}
	for _, e := range in.live.Entries {
		name := e.Manifest.Name
		if len(names) > 0 && !slices.Contains(names, name) {
			continue
		}
		delete(in.query.prefer, name)
		if e.Source == "" {
			continue
		}
		given, _, err := catalog.Plugins(ctx, in.client, in.settings.Trust, []string{e.Source})
		switch {
		case err == nil && len(given) == 1 && given[0].Name == name:
			in.query.find(name).given = given[0]
		case err == nil:
			in.addFinding(finding(manifest.SeverityWarning, manifest.CodeNotFound, name, "%s stays as it is: %s now describes another plugin", name, e.Source))
		case isUnreachable(ctx, err):
			in.addFinding(finding(manifest.SeverityWarning, manifest.CodeDownloadFailed, name, "%s stays as it is: %v", name, err))
		default:
			return err
		}
	}
	return nil
}
