package report

import (
	"context"
	"errors"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// The exit codes.
const (
	ExitOK         = 0
	ExitUnexpected = 1
	ExitUsage      = 2
	ExitMachine    = 3
	ExitVersions   = 4
	ExitIntegrity  = 5
	ExitPrefix     = 6
	ExitUnknown    = 7
	// ExitRun is every failure of `run` itself, so that it cannot be taken for the command's.
	ExitRun = 125
	// ExitInterrupted is what shells give for Ctrl-C.
	ExitInterrupted = 130
)

// ExitCodeOf returns the exit code for an error finding's code.
func ExitCodeOf(code manifest.Code) int {
	switch code {
	case manifest.CodeInternal:
		return ExitUnexpected
	case manifest.CodeUsage, manifest.CodeManifestInvalid, manifest.CodeSchemaUnsupported, manifest.CodeArtifactMismatch:
		return ExitUsage
	case manifest.CodeNotFound, manifest.CodeVersionConflict:
		return ExitVersions
	case manifest.CodeDownloadFailed, manifest.CodeDigestMismatch, manifest.CodeSignatureInvalid,
		manifest.CodeArchiveUnsafe, manifest.CodeFileModified, manifest.CodePackageManager, manifest.CodeReleaseChanged:
		return ExitIntegrity
	case manifest.CodePrefixUnavailable:
		return ExitPrefix
	case manifest.CodeNeedUnknown:
		return ExitUnknown
	}
	return ExitMachine
}

// ExitCodeOfPlan returns the exit code of a check that has come to a verdict.
func ExitCodeOfPlan(plan *resolver.Plan) int {
	switch {
	case plan.Status == resolver.Ready, plan.Status == resolver.Degraded:
		return ExitOK
	case plan.Status == resolver.Unknown:
		return ExitUnknown
	case len(plan.Findings) > 0 && plan.Findings[0].Code == manifest.CodeFileModified:
		return ExitIntegrity
	}
	return ExitMachine
}

// Exit marks the report as a failure.
func (r *Report) Exit(code int) {
	r.ExitCode, r.Status = code, resolver.Failed
	if code == ExitUnknown {
		r.Status = resolver.Unknown
	}
}

// Fail records an error, ahead of the findings so far, and returns the findings that it consists of.
func (r *Report) Fail(err error) []manifest.Finding {
	var findings []manifest.Finding
	failure, refused := errors.AsType[*resolver.Failure](err)
	explained, isExplained := errors.AsType[*manifest.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		r.Exit(ExitInterrupted)
		findings = manifest.Errorf(manifest.CodeInternal, "interrupted").Findings
	case refused:
		r.Exit(map[resolver.Kind]int{
			resolver.KindMachine: ExitMachine, resolver.KindVersions: ExitVersions, resolver.KindUnknown: ExitUnknown,
		}[failure.Kind])
		r.SetPlugins(failure.Plugins, nil)
		r.Proof, findings = failure.Proof, failure.Findings
	case isExplained:
		r.Exit(ExitCodeOf(explained.Code()))
		findings = explained.Findings
	default:
		r.Exit(ExitUnexpected)
		findings = manifest.Errorf(manifest.CodeInternal, "%v", err).Findings
	}
	earlier := r.Findings
	r.Findings = nil
	r.Add(findings...)
	r.Add(earlier...)
	return findings
}
