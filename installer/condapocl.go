package installer

import (
	"cmp"
	"context"
	"errors"

	"github.com/clresolve/clresolve/internal/prefix/conda"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// resolveWithRuntime is [resolver.Resolve] with conda.PoCLName on offer if the request allows a driver package
// and its index has none. It then adds that to the request's index. The conda tool runs only if PoCL would help.
func (j *job) resolveWithRuntime(ctx context.Context, request *resolver.Request) (*resolver.Plan, error) {
	resolve := func() (*resolver.Plan, error) { return resolver.Resolve(*request) }
	plan, err := j.withKernels(ctx, resolve)
	if !request.WithRuntime || j.isImage() || len(request.Index.Providers()) > 0 || err == nil && plan.Status == resolver.Ready {
		return plan, err
	}
	trial := *request
	trial.Index = withManifestFirst(conda.PoCLManifest(nil), request.Index)
	if helped, _ := resolver.Resolve(trial); helped == nil || helped.Runtime != conda.PoCLName {
		return plan, err
	}
	solved, solveErr := j.solvePoCL(ctx)
	if solveErr != nil {
		j.warnOfCondaFailure("--with-runtime could not get PoCL from conda-forge", solveErr)
		return plan, cmp.Or(ctx.Err(), err)
	}
	request.Index = withManifestFirst(solved, request.Index)
	return j.withKernels(ctx, resolve)
}

// offerCondaPoCL adds conda-forge's present packages to the query if conda.PoCLName is named or is being upgraded.
func (in *installation) offerCondaPoCL(ctx context.Context) error {
	q, installed := &in.query, in.live.Entry(conda.PoCLName) != nil
	_, kept := q.prefer[conda.PoCLName]
	if kept || !installed && q.find(conda.PoCLName) == nil || len(q.published.Releases(conda.PoCLName)) > 0 || in.isImage() {
		return nil
	}
	solved, err := in.solvePoCL(ctx)
	switch _, explained := errors.AsType[*manifest.Error](err); {
	case err == nil:
		q.index = withManifestFirst(solved, q.index)
	case installed:
		in.warnOfCondaFailure(conda.PoCLName+" stays as it is", err)
		return ctx.Err()
	case !explained:
		return manifest.Errorf(manifest.CodeDownloadFailed, "PoCL could not be had from conda-forge: %w", err)
	}
	return err
}

// warnOfCondaFailure turns a conda tool's failure into a warning.
func (j *job) warnOfCondaFailure(outcome string, cause error) {
	f := finding(manifest.SeverityWarning, manifest.CodeDownloadFailed, conda.PoCLName, "%s: %v", outcome, cause)
	if known, ok := errors.AsType[*manifest.Error](cause); ok {
		f.Code, f.Fixes = known.Code(), known.Findings[0].Fixes
	}
	j.addFinding(f)
}

func withManifestFirst(m *manifest.Manifest, index *manifest.Index) *manifest.Index {
	alone, _ := manifest.NewIndex(m) // One manifest with a name and a version cannot be refused.
	return manifest.Layer(alone, index)
}

// condaForge returns the user's conda tool, set up to get packages from conda-forge.
func (j *job) condaForge() (conda.Forge, error) {
	tool, err := conda.FindUserTool(cmp.Or(j.condaApp, j.target.Env.Dir))
	return conda.Forge{Tool: tool, Offline: j.options.Fetch.Offline}, err
}

// solvePoCL returns the manifest of conda-forge's current PoCL. After one success, the job does not run the tool again.
func (j *job) solvePoCL(ctx context.Context) (*manifest.Manifest, error) {
	if j.solvedPoCL != nil {
		return j.solvedPoCL, nil
	}
	forge, err := j.condaForge()
	if err == nil {
		j.solvedPoCL, err = forge.SolvePoCL(ctx)
	}
	return j.solvedPoCL, err
}
