package installer

import (
	"context"
	"slices"

	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// Resolve returns the plan that Install would follow, and changes nothing. In a prefix that holds plugins,
// Result.Added and Result.Removed say how the set would change. With Options.Machine, what is installed plays no part.
func (p *Prefix) Resolve(ctx context.Context, question Question, options Options) (*Result, error) {
	return p.do(ctx, options, func(j *job) error {
		j.kernels.evenIfQuick = true
		if j.isImage() || len(j.live.Entries) == 0 || len(question.Plugins) == 0 || question.Needs != nil {
			request, err := j.buildRequestWithInstalled(ctx, question)
			if err != nil {
				return err
			}
			return j.resolveRequest(ctx, request, false)
		}
		if err := j.probeReadOnly(ctx); err != nil {
			return err
		}
		return (&installation{job: j, args: installArgs{plugins: question.Plugins}}).preview(ctx)
	})
}

// PreviewUpgrade returns what [Prefix.Upgrade] would add and remove, and changes nothing in the prefix.
// It runs no kernel's test, so the upgrade itself may still fall back to another build.
func (p *Prefix) PreviewUpgrade(ctx context.Context, names []string, options Options) (*Result, error) {
	return p.do(ctx, options, func(j *job) error {
		return (&installation{job: j, args: installArgs{upgrade: true, upgradeOnly: names}}).preview(ctx)
	})
}

func (in *installation) preview(ctx context.Context) error {
	if err := in.plan(ctx); err != nil {
		return err
	}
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

// buildRequestWithInstalled is request for a question about this prefix: what is installed can be asked about, and depended on,
// with no index at hand.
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

// resolveRequest resolves a request on the machine. With now, it asks what works when the application is started plainly.
func (j *job) resolveRequest(ctx context.Context, request resolver.Request, now bool) (err error) {
	namesPlugins := len(request.Wants) > 0 || slices.ContainsFunc(request.Given, func(m *manifest.Manifest) bool { return m.Name != "" })
	if !j.isImage() {
		request.Prefer = versionsOf(j.live)
	}
	if err := j.probeReadOnly(ctx); err != nil {
		return err
	}
	request.Machine = j.result.Machine
	// The choice is about this machine, and switching OpenCL off does not change whether it works.
	if !j.isImage() && (j.choice != resolver.ChoiceNone || namesPlugins) {
		request.Choice = j.choice
	}
	resolve := func(now bool) (*resolver.Plan, error) {
		request.Now = now
		return j.resolveWithRuntime(ctx, &request)
	}
	if now {
		j.result.Plan, err = j.planForPlainStart(resolve)
	} else {
		j.result.Plan, err = resolve(false)
	}
	if err == nil && now && !j.isImage() && namesPlugins {
		j.failDamaged(j.result.Plan)
		j.warnOfUnmetPythonRequirements(ctx)
	}
	return err
}
