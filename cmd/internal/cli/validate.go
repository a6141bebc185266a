package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/internal/author"
	"github.com/clresolve/clresolve/internal/source/catalog"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

func (in *invocation) validateCommand() *cobra.Command {
	var artifacts, strict bool
	var format string
	cmd := &cobra.Command{
		Use:   "validate [FILE|DIR|URL...]",
		Short: "Find the mistakes in manifests",
		Long: `Report every mistake in each manifest, with its line, and warn of what is valid but cannot be meant.
A folder is searched for manifests; the default is the current one. With --index it also checks the dependencies.`,
		Example: `  clresolve validate clresolve.yaml
  clresolve validate plugins/ --artifacts --strict --format github`,
	}
	cmd.Flags().BoolVar(&artifacts, "artifacts", false, "fetch each artifact and compare it with what the manifest says")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().StringVar(&format, "format", "text", "`text`, or github for annotations in GitHub Actions")
	return in.command(cmd, func(ctx context.Context, args []string) error {
		if format != "text" && format != "github" {
			return usagef("--format takes text or github, not %q", format)
		}
		client, err := in.client()
		if err != nil {
			return err
		}
		defer client.Close()
		options := author.Options{Paths: args, Artifacts: artifacts, Client: client}
		if settings := in.flags.options.Settings; len(settings.Indexes) > 0 {
			if options.Index, err = catalog.Open(ctx, client, catalog.Sources{Indexes: settings.Indexes, Trust: settings.Trust}); err != nil {
				return err
			}
		}
		results, err := author.Validate(ctx, options)
		in.progress.stop()
		for _, result := range results {
			in.showValidation(result, strict, format == "github")
		}
		return err
	}, sourceFlags)
}

func (in *invocation) showValidation(result author.Result, strict, annotate bool) {
	counts := map[manifest.Severity]int{}
	for _, f := range result.Findings {
		counts[f.Severity]++
		if annotate {
			in.out.Annotation(f)
		} else {
			in.out.Excerpt(f, result.Source)
		}
	}
	in.report.Findings = append(in.report.Findings, result.Findings...)
	failures, warnings := counts[manifest.SeverityError], counts[manifest.SeverityWarning]
	status := resolver.Ready
	if failures > 0 || strict && warnings > 0 {
		status = resolver.Failed
		// An artifact that could not be fetched is no proof of a bad manifest.
		unreachable := failures > 0 && !slices.ContainsFunc(result.Findings, func(f manifest.Finding) bool {
			return f.Severity == manifest.SeverityError && report.ExitCodeOf(f.Code) != report.ExitIntegrity
		})
		if unreachable && in.report.ExitCode != report.ExitUsage {
			in.report.Exit(report.ExitIntegrity)
		} else {
			in.report.Exit(report.ExitUsage)
		}
	}
	if result.Manifest != nil {
		in.report.Plugins = append(in.report.Plugins, report.Planned(resolver.Plugin{Manifest: result.Manifest, Status: status}))
	}
	switch {
	case status == resolver.Failed:
		in.out.Marked(text.Bad, "%s has %s and %s.", result.File, text.Count(failures, "error"), text.Count(warnings, "warning"))
	case warnings > 0:
		in.out.Marked(text.Caution, "%s is valid (%s), with %s.", result.File, text.Title(result.Manifest), text.Count(warnings, "warning"))
	default:
		in.out.Marked(text.Good, "%s is valid (%s).", result.File, text.Title(result.Manifest))
	}
}
