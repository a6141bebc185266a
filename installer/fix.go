package installer

import (
	"context"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/internal/launch/repair"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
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
	// Target says which prefix, environment and loader were looked at.
	Target *Result
	// LeftOut tells of the working drivers that are not registered, because of another.
	LeftOut []manifest.Finding
	// Remaining says what is still wrong with the machine. It holds no errors: mending that may well need root.
	Remaining []manifest.Finding
}

// Fix shows, makes or takes back the repairs that need no root. It looks at the application that Check would, but
// writes there only if Options.App names it, or a prefix that was opened by its folder remembers it.
// The result holds the repairs that are in force, even beside an error.
func (p *Prefix) Fix(ctx context.Context, mode FixMode, options Options) (*Fixed, error) {
	fixed := &Fixed{}
	var err error
	fixed.Target, err = p.do(ctx, options, func(j *job) error {
		asked := j.probeOptions(j.target.Loader())
		if mode == FixUndo {
			return fixed.undo(ctx, j, asked)
		}
		made, err := j.repair(ctx, asked, mode)
		if fixed.Result = *made; made.Machine != nil {
			fixed.LeftOut = repair.LeftOut(made.Machine)
		}
		if err == nil {
			err = j.reload()
			fixed.Remaining = remainingAfter(made, runtime.GOOS == "windows" && err == nil && j.isHooked(j.target.Env, made.Machine))
		}
		return err
	})
	return fixed, err
}

// mayChange reports whether the user has named an environment as the one to change.
func (j *job) mayChange(env string) bool { return j.target.Named && env == j.target.Env.Dir }

// repair plans the repairs for one loader and, under FixApply, makes them.
func (j *job) repair(ctx context.Context, asked probe.Options, mode FixMode) (*repair.Result, error) {
	m, err := j.probes.For(ctx, asked, probes.ReadOnly)
	if err != nil {
		return &repair.Result{}, err
	}
	repairs, root := repair.Plan(m)
	if mode == FixShow || len(repairs) == 0 {
		return &repair.Result{Machine: m, Repairs: repairs}, nil
	}
	if root == asked.App && !j.mayChange(root) {
		return &repair.Result{}, appNotNamedError(root, "--yes")
	}
	return repair.Apply(ctx, m, func() (*platforms.Machine, error) {
		j.probes.Forget()
		return j.probes.For(ctx, asked, probes.ReadOnly)
	})
}

func (f *Fixed) undo(ctx context.Context, j *job, asked probe.Options) error {
	if !j.mayChange(asked.App) && repair.HasRepairs(asked.App) {
		return appNotNamedError(asked.App, "--undo")
	}
	// Refuse an --app that does not exist. "Nothing to undo" would hide the typing mistake, and the repairs would stay.
	if _, err := probe.DescribeApp(asked.App); j.options.App != "" && err != nil {
		return err
	}
	undone, err := repair.Undo(ctx, asked)
	f.Result = *undone
	return err
}

func appNotNamedError(app, flag string) error {
	return manifest.Errorf(manifest.CodeUsage, "the environment %s is changed only if it is named", app).
		WithFix("name it", manifest.Own("fix", "--app "+shell.Quote(runtime.GOOS, app)+" "+flag))
}

var fixedByRegistering = []manifest.Code{
	manifest.CodeDriverHidden, manifest.CodeDriverUnregistered, manifest.CodeICDMalformed, manifest.CodeICDDangling,
}

// remainingAfter leaves out, if the application is hooked, what a launch mends.
func remainingAfter(result *repair.Result, hooked bool) (remaining []manifest.Finding) {
	// The probe ran before the environment's activation could set any variable.
	activates := slices.ContainsFunc(result.Repairs, func(r repair.Repair) bool { return r.Applied && r.AtActivation() })
	for _, f := range manifest.AsWarnings(diagnose.Explain(result.Machine, nil).Findings) {
		if hooked && f.Code == manifest.CodeDriverHidden && slices.ContainsFunc(f.Fixes, func(fix manifest.Fix) bool { return fix.Kind == manifest.FixRun }) {
			continue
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
