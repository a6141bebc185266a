package installer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/prefix/stage"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/resolver"
)

// plan works out the next generation from the query, the live one and the machine. It writes nothing.
func (in *installation) plan(ctx context.Context) error {
	if !in.queryIsCurrent {
		if err := in.buildQuery(ctx); err != nil {
			return err
		}
	}
	in.queryIsCurrent = false
	in.query.wanted = slices.DeleteFunc(in.query.wanted, func(w wantedPackage) bool { return slices.Contains(in.args.except, w.Name) })
	if err := in.offerCondaPoCL(ctx); err != nil {
		return err
	}
	state := in.stateOf(in.live, in.target.Stored)
	if err := in.probeWithDrivers(ctx, state, in.options.Probe.Quick); err != nil {
		return err
	}
	// A driver package that shows no device counts as absent, so that the resolver may bring it, or a newer one, again.
	// A runtime that --with-runtime added earlier may be replaced without that flag.
	withRuntime := in.options.WithRuntime
	state.Packages = slices.DeleteFunc(state.Packages, func(pkg Package) bool {
		lost := pkg.isDriver() && !slices.ContainsFunc(in.devicesOf(pkg), func(d platforms.Device) bool { return d.Usable() })
		withRuntime = withRuntime || lost && !pkg.Wanted
		return lost
	})
	if err := in.probeWithDrivers(ctx, state, in.options.Probe.Quick); err != nil {
		return err
	}
	return in.solve(ctx, state, withRuntime)
}

// probeWithDrivers sets result.Machine as it is with the driver packages of a set.
func (in *installation) probeWithDrivers(ctx context.Context, set *State, quick bool) error {
	options := in.probeOptions(in.target.Loader())
	options.Packages, options.Quick = set.drivers(), quick
	err := in.probeWith(ctx, options, in.policy)
	if err == nil {
		in.discountElevation()
	}
	return err
}

// solve resolves the query on result.Machine, which was probed with the driver packages of probed.
func (in *installation) solve(ctx context.Context, probed *State, withRuntime bool) error {
	in.report(KindResolve, "")
	request := resolver.Request{
		Index: in.query.index, Hosts: in.settings.Hosts, Machine: in.forPrefix(), Prefer: in.query.prefer,
		Choice: in.target.Stored.On(in.result.Machine), WithRuntime: withRuntime, Prereleases: in.options.Prereleases,
	}
	for _, w := range in.query.wanted {
		if w.given != nil {
			request.Given = append(request.Given, w.given)
		} else {
			request.Wants = append(request.Wants, w.Requirement)
		}
	}
	plan, err := in.resolve(ctx, &request)
	if err != nil {
		return err
	}
	// To the resolver, the device of an installed driver package is part of the machine. The package must be
	// asked for if that device is chosen, and otherwise goes.
	drivers, wants := in.driversInUse(plan, probed), len(request.Wants)
	for _, p := range plan.Plugins {
		name := drivers[p.Manifest.Name]
		if name != "" && !slices.ContainsFunc(plan.Plugins, func(other resolver.Plugin) bool { return other.Manifest.Name == name }) &&
			!slices.ContainsFunc(request.Wants, func(want manifest.Requirement) bool { return want.Name == name }) {
			request.Wants = append(request.Wants, manifest.Requirement{Name: name})
		}
	}
	if len(request.Wants) > wants {
		if plan, err = in.resolve(ctx, &request); err != nil {
			return err
		}
	}
	for i := range plan.Plugins {
		plan.Plugins[i].Wanted = in.query.find(plan.Plugins[i].Manifest.Name) != nil
	}
	in.chosen, in.drivers = plan, in.driversInUse(plan, probed)
	return in.buildNextGeneration()
}

func (in *installation) resolve(ctx context.Context, request *resolver.Request) (*resolver.Plan, error) {
	if len(request.Wants)+len(request.Given) == 0 {
		return &resolver.Plan{Status: resolver.Ready}, nil
	}
	plan, err := in.resolveWithRuntime(ctx, request)
	in.query.index = request.Index
	// "No such plugin" would be a guess while the index is out of reach.
	failure, refused := errors.AsType[*resolver.Failure](err)
	if in.query.indexErr != nil && err != nil && (!refused || failure.Kind == resolver.KindVersions) {
		return nil, in.query.indexErr
	}
	return plan, err
}

// buildNextGeneration turns the plan into next and its packages.
func (in *installation) buildNextGeneration() error {
	s := in.settings
	next := &store.Generation{
		Number: in.live.Number, Previous: in.live.Previous,
		App: in.store.Portable(s.App), Loader: in.store.Portable(s.Loader), Hosts: s.Hosts,
		Indexes: mapped(s.Indexes, storedLocation), Trust: mapped(s.Trust, storedKey),
	}
	earlier := in.packages
	in.next, in.packages = next, nil
	for _, plugin := range in.chosen.Plugins {
		kept, err := plugin.Manifest.Relocated("")
		if err != nil {
			return err
		}
		e := store.Entry{Manifest: kept, Status: string(plugin.Status), Device: plugin.Device, Driver: in.drivers[kept.Name]}
		if w := in.query.find(kept.Name); w != nil {
			e.Want, e.Source = &w.Requirement, w.source
		}
		if plugin.Artifact != nil {
			p := &stage.Package{Manifest: plugin.Manifest, Artifact: plugin.Artifact, Key: stage.ContentKey(plugin.Artifact, next.App)}
			in.assignFolder(p, earlier)
			e.Artifact, e.Folder, e.Paths = p.Artifact.ID, p.Folder, stage.SearchPaths(p.Artifact)
			in.packages = append(in.packages, p)
		}
		next.Entries = append(next.Entries, e)
	}
	if owner, err := probe.DescribeApp(s.App); s.App != "" && err == nil && owner.Python != nil && hasPython(next) {
		site, err := filepath.Rel(owner.Dir, owner.Python.SitePackages)
		if err != nil {
			return err
		}
		next.Site = filepath.ToSlash(site)
	}
	return nil
}

// assignFolder finds a package's folder. Reading an old copy through is slow, so that waits for the lock,
// and is left out for one that this call has just written.
func (in *installation) assignFolder(p *stage.Package, earlier []*stage.Package) {
	for _, other := range earlier {
		if other.Written && other.Key == p.Key && other.Name() == p.Name() && other.Manifest.Version.Equal(p.Manifest.Version) {
			p.Folder, p.Ready, p.Written = other.Folder, true, true
			return
		}
	}
	p.Folder, p.Ready = in.store.FolderFor(p.Manifest, p.Key, in.live, in.tx != nil)
}

func hasPython(g *store.Generation) bool {
	return slices.ContainsFunc(g.Entries, func(e store.Entry) bool { return len(e.Paths.Python) > 0 })
}

// serialize returns a generation as it would be stored, for comparison.
func serialize(g *store.Generation) string {
	plain := *g
	plain.Format = 0
	plain.Entries = mapped(g.Entries, func(e store.Entry) store.Entry {
		e.Outcome = ""
		return e
	})
	data, _ := json.Marshal(plain) // It is plain data.
	return string(data)
}

// serializeContent is serialize, less what can change while the same files serve the same requests: where things are
// fetched from, and how the machine looked.
func serializeContent(g *store.Generation) string {
	bare := *g
	bare.Indexes, bare.Trust = nil, nil
	bare.Entries = mapped(g.Entries, func(e store.Entry) store.Entry {
		m := *e.Manifest
		m.Artifacts = mapped(m.Artifacts, func(a manifest.Artifact) manifest.Artifact {
			a.URL, a.Mirrors, a.Conda, a.Format, a.Size = "", nil, nil, "", 0
			return a
		})
		e.Manifest, e.Source, e.Status, e.Device, e.Driver = &m, "", "", "", ""
		return e
	})
	slices.SortFunc(bare.Entries, func(a, b store.Entry) int { return strings.Compare(a.Manifest.Name, b.Manifest.Name) })
	return serialize(&bare)
}

// changesBuilds reports whether the plan takes other builds. The same one in a new folder, as after damage, is no change.
func (in *installation) changesBuilds() bool {
	builds := func(g *store.Generation) []string {
		return slices.Sorted(slices.Values(mapped(g.Entries, func(e store.Entry) string { return fmt.Sprintln(e.Manifest.Name, e.Manifest.Version, e.Artifact) })))
	}
	return !slices.Equal(builds(in.live), builds(in.next))
}
