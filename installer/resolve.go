package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Resolve returns the plan that Install would follow, and changes nothing. In a prefix that holds plugins,
// Result.Added and Result.Removed say how the set would change. With Options.Machine, what is installed plays no part.
func (p *Prefix) Resolve(ctx context.Context, question Question, options Options) (*Result, error) {
	options.forOwner = true
	return p.do(ctx, options, func(j *job) error {
		j.buildKernels = true
		if !j.isImage() && len(j.live.Entries) > 0 && len(question.Plugins) > 0 && question.Needs == nil {
			return (&installation{job: j, args: installArgs{plugins: question.Plugins}, policy: probes.ReadOnly}).preview(ctx)
		}
		request, err := j.buildRequestWithInstalled(ctx, question)
		if err != nil {
			return err
		}
		if err := j.probe(ctx, probes.ReadOnly); err != nil {
			return err
		}
		j.setMachine(&request, j.forPrefix(), j.target.Stored.On(j.result.Machine))
		j.result.Plan, err = j.resolveWithRuntime(ctx, &request)
		return err
	})
}

// Lock pins the versions that each of the machines needs or, with none, the newest that agree with each other.
func (p *Prefix) Lock(ctx context.Context, plugins []string, machines []*platforms.Machine, options Options) (lock *manifest.Lock, err error) {
	_, err = p.do(ctx, options, func(j *job) error {
		request, err := j.buildRequest(ctx, Question{Plugins: plugins})
		if err == nil {
			lock, err = resolver.Lock(request, machines)
		}
		return err
	})
	return lock, err
}

// PreviewUpgrade returns what [Prefix.Upgrade] would add and remove, and changes nothing in the prefix.
// It runs no kernel's test, so the upgrade itself may still fall back to another build.
func (p *Prefix) PreviewUpgrade(ctx context.Context, names []string, options Options) (*Result, error) {
	options.forOwner = true
	return p.do(ctx, options, func(j *job) error {
		return (&installation{job: j, args: installArgs{upgrade: true, upgradeOnly: names}}).preview(ctx)
	})
}

func (in *installation) preview(ctx context.Context) error {
	if err := in.plan(ctx); err != nil {
		return err
	}
	in.result.Plan = in.chosen
	in.result.Added, in.result.Removed = in.missingFrom(in.live, in.next), in.missingFrom(in.next, in.live)
	return nil
}

func (j *job) buildRequest(ctx context.Context, question Question) (request resolver.Request, err error) {
	request = resolver.Request{Hosts: j.settings.Hosts, WithRuntime: j.options.WithRuntime, Prereleases: j.options.Prereleases}
	if request.Given, request.Wants, err = catalog.Plugins(ctx, j.client, j.settings.Trust, question.Plugins); err != nil {
		return request, err
	}
	hasDependencies := slices.ContainsFunc(request.Given, func(m *manifest.Manifest) bool { return len(m.Requires) > 0 })
	if len(j.settings.Indexes) > 0 && (len(j.options.Indexes) > 0 || len(request.Wants) > 0 || hasDependencies || request.WithRuntime) {
		if request.Index, err = catalog.Open(ctx, j.client, catalog.Sources{Indexes: j.settings.Indexes, Trust: j.settings.Trust}); err != nil {
			return request, err
		}
		j.result.Findings = append(j.result.Findings, request.Index.Findings()...)
	}
	if question.Needs != nil {
		request.Given = append(request.Given, &manifest.Manifest{OpenCL: question.Needs})
	} else if len(question.Plugins) == 0 {
		request.Given = append(request.Given, &manifest.Manifest{OpenCL: &manifest.Needs{}})
	}
	return request, nil
}

// buildRequestWithInstalled lets a request name what is installed, or depend on it, with no index at hand.
func (j *job) buildRequestWithInstalled(ctx context.Context, question Question) (resolver.Request, error) {
	request, err := j.buildRequest(ctx, question)
	if err != nil {
		return request, err
	}
	installed, err := manifest.NewIndex(j.result.State.manifests()...)
	if err == nil {
		request.Index = manifest.Layer(request.Index, installed)
		request.Wants = respell(request.Wants, request.Index)
	}
	return request, err
}

// setMachine points a request at a machine.
func (j *job) setMachine(request *resolver.Request, m *platforms.Machine, choice string) {
	request.Machine = m
	if j.isImage() {
		return // What is installed here, and the choice of device, are about this machine.
	}
	request.Prefer = versionsOf(j.live)
	// Switching OpenCL off does not change whether the machine works.
	if choice != resolver.ChoiceNone || namesPlugins(*request) {
		request.Choice = choice
	}
}

func namesPlugins(request resolver.Request) bool {
	return len(request.Wants) > 0 || slices.ContainsFunc(request.Given, func(m *manifest.Manifest) bool { return m.Name != "" })
}
