package installer

import (
	"context"
	"maps"
	"slices"

	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
)

// Remove takes plugins out of the live set, with whatever only they needed. Their files stay until GC, for
// Rollback. Fewer wants never need other versions, so it reads no index.
func (p *Prefix) Remove(ctx context.Context, names []string, options Options) (*Result, error) {
	options.forOwner = true
	return p.do(ctx, options, func(j *job) error {
		if !j.isUnused() {
			if err := j.lock(ctx); err != nil {
				return err
			}
		}
		names, err := j.installedNames(names)
		if err != nil || len(names) == 0 {
			return err
		}
		needed, err := neededWithout(j.live, names)
		if err != nil {
			return err
		}
		next := *j.live
		next.Entries = slices.DeleteFunc(slices.Clone(next.Entries), func(e store.Entry) bool { return !needed[e.Manifest.Name] })
		if !hasPython(&next) {
			next.Site = ""
		}
		return j.commit(ctx, &next)
	})
}

// neededWithout returns the packages that the other wants need, or an error if one of names is among them.
func neededWithout(g *store.Generation, names []string) (map[string]bool, error) {
	// Each step of the walk remembers the want that it started from, which is what a user can remove.
	type visit struct{ name, want string }
	var queue []visit
	for _, e := range g.Entries {
		if name := e.Manifest.Name; e.Want != nil && !slices.Contains(names, name) {
			queue = append(queue, visit{name, name})
		}
	}
	needed, seen, users := map[string]bool{}, map[visit]bool{}, map[string][]string{}
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		e := g.Entry(v.name)
		if e == nil || seen[v] {
			continue
		}
		needed[v.name], seen[v], users[v.name] = true, true, append(users[v.name], v.want)
		for _, name := range append(slices.Collect(maps.Keys(e.Manifest.Requires)), e.Driver) {
			queue = append(queue, visit{name, v.want})
		}
	}
	for _, name := range names {
		if needed[name] {
			wants := wordlist.Join(slices.Sorted(slices.Values(users[name])), "and")
			return nil, stage.WithPluginName(name, manifest.Errorf(manifest.CodeVersionConflict, "%s cannot be removed: it is needed by %s", name, wants).
				WithFix("remove "+wants+" with it"))
		}
	}
	return needed, nil
}
