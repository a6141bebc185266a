package installer

import (
	"context"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/launch/repair"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/platforms/probe"
)

// FixMode says what [Prefix.Fix] does with the repairs.
type FixMode int

// The modes of Fix.
const (
	// FixShow changes nothing.
	FixShow FixMode = iota
	FixApply
	// FixUndo takes back the repairs that were made earlier.
	FixUndo
)

// Fixed is what Fix found and did. Its Findings tell of repairs that were taken back at once, or that could not be.
type Fixed struct {
	repair.Result
	// App is the application that was looked at, if any, and Prefix the folder that lent its settings.
	App, Prefix string
	// Remaining says what is still wrong with the machine. It holds no errors: mending that may well need root.
	Remaining []manifest.Finding
}

// Fix shows, makes or takes back the repairs that need no root. It looks at the application that Check would, but
// writes there only if Options.App names it, or a prefix that was opened by its folder remembers it.
// The result holds the repairs that are in force, even beside an error.
func (p *Prefix) Fix(ctx context.Context, mode FixMode, options Options) (*Fixed, error) {
	lender, looking := p.forApplication(options)
	fixed := &Fixed{Prefix: lender.Dir()}
	_, err := lender.do(ctx, looking, func(j *job) error {
		asked := j.result.State.ProbeOptions(j.options)
		fixed.App = asked.App
		mayWrite := options.App != "" || p.explicit && asked.App == j.result.State.App
		switch {
		case mode != FixUndo:
			return fixed.repair(ctx, asked, mode, mayWrite)
		case !mayWrite && repair.HasRepairs(asked.App):
			return appNotNamedError(asked.App, "--undo")
		case options.App != "":
			// A mistyped folder has no repairs either, and the real one would keep its own.
			if _, err := probe.DescribeApp(options.App); err != nil {
				return err
			}
		}
		undone, err := repair.Undo(ctx, asked)
		fixed.Result = *undone
		return err
	})
	return fixed, err
}

func (f *Fixed) repair(ctx context.Context, asked probe.Options, mode FixMode, mayWrite bool) error {
	m, err := probe.Run(ctx, asked)
	if err != nil {
		return err
	}
	repairs, root := repair.Plan(m)
	result := &repair.Result{Machine: m, Repairs: repairs}
	if mode == FixApply && len(repairs) > 0 {
		if !mayWrite && root == asked.App {
			return appNotNamedError(asked.App, "--yes")
		}
		result, err = repair.Apply(ctx, m, asked)
	}
	if f.Result = *result; err == nil {
		f.Remaining = remainingAfter(result)
	}
	return err
}

func appNotNamedError(app, flag string) error {
	return manifest.Errorf(manifest.CodeUsage, "the environment %s is changed only if it is named", app).
		WithFix("name it", manifest.Own("fix", "--app "+shell.Quote(runtime.GOOS, app)+" "+flag))
}

var fixedByRegistering = []manifest.Code{
	manifest.CodeDriverHidden, manifest.CodeDriverUnregistered, manifest.CodeICDMalformed, manifest.CodeICDDangling,
}

func remainingAfter(result *repair.Result) (remaining []manifest.Finding) {
	// The probe ran before the environment's activation could set any variable.
	activates := slices.ContainsFunc(result.Repairs, func(r repair.Repair) bool { return r.Applied && r.AtActivation() })
	for _, f := range diagnose.Explain(result.Machine, nil).Findings {
		if isError(f) {
			f.Severity = manifest.SeverityWarning
		}
		// Advice to register a driver by hand would repeat the repair that has just been taken back.
		if len(result.Findings) > 0 && slices.Contains(fixedByRegistering, f.Code) {
			f.Fixes = nil
		}
		if f.Code != manifest.CodeDriverDisabled || !activates {
			remaining = append(remaining, f)
		}
	}
	return remaining
}
