package cli

import (
	"context"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/launch/repair"
	"github.com/clresolve/clresolve/internal/shell"
)

func (in *invocation) fixCommand() *cobra.Command {
	var yes, undo bool
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Show, make or take back the repairs that need no root",
		Long: `Show the repairs that need no root, such as making the system's healthy drivers visible in a conda environment.
They change only the environment named with --app, or a folder of your own that OCL_ICD_VENDORS names.
Each is checked afterwards, and taken back if it made things worse. System drivers are only ever advised on.`,
		Example: `  clresolve fix --app "$CONDA_PREFIX"
  clresolve fix --app "$CONDA_PREFIX" --yes
  clresolve fix --app "$CONDA_PREFIX" --undo`,
		Args: atMost(0),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "make the repairs")
	cmd.Flags().BoolVar(&undo, "undo", false, "take back the repairs made earlier")
	return in.command(cmd, func(ctx context.Context, _ []string) error {
		prefix, options, err := in.open(installer.OpenToRead)
		if err != nil {
			return err
		}
		mode := installer.FixShow
		if undo {
			mode = installer.FixUndo
		} else if yes {
			mode = installer.FixApply
		}
		fixed, err := prefix.Fix(ctx, mode, options)
		in.reportTarget(fixed.Target)
		switch {
		case undo && err == nil:
			in.listUndone(&fixed.Result)
		case fixed.Machine != nil:
			// Repairs made before a failure stay in force, so they are listed even then.
			if in.listRepairs(fixed, yes); err == nil {
				in.adviseAfterRepairs(fixed, yes)
			}
		}
		return err
	}, probeFlags, quickFlags, prefixFlags)
}

func (in *invocation) listRepairs(result *installer.Fixed, made bool) {
	in.report.SetDevices(result.Machine)
	in.report.Repairs = append([]repair.Repair{}, result.Repairs...)
	changed := false
	for _, r := range result.Repairs {
		switch changed = changed || r.Applied; {
		case r.Applied:
			in.out.Marked(text.Good, "Done: %s.", r.Summary)
		case made:
			continue
		default:
			in.out.Marked(text.Aside, "Would %s.", r.Summary)
		}
		for _, file := range r.Files {
			in.out.Verbatim("    %s", file)
		}
	}
	in.report.Changed = &changed
	for _, note := range result.LeftOut {
		in.report.Add(note)
		in.out.Marked(text.Aside, "%s", note.Summary)
	}
}

func (in *invocation) adviseAfterRepairs(result *installer.Fixed, made bool) {
	if in.report.Add(result.Findings...); len(result.Findings) > 0 {
		in.report.Exit(report.ExitMachine)
	}
	in.report.Add(result.Remaining...)
	again := "clresolve fix"
	if result.Target.App != "" {
		again += " --app " + shell.Quote(runtime.GOOS, result.Target.App)
	}
	in.out.Gap()
	switch {
	case len(result.Repairs) == 0:
		in.out.Line("There is nothing that fix can repair.")
	case !made:
		in.out.Instruct("Nothing has been changed. To go ahead", again+" --yes")
		return
	case *in.report.Changed:
		in.out.Instruct("To take this back", again+" --undo")
	}
	in.out.Findings(in.report.Findings)
}

func (in *invocation) listUndone(result *repair.Result) {
	in.report.Repairs, in.report.Changed = append([]repair.Repair{}, result.Repairs...), new(len(result.Repairs) > 0)
	in.report.Add(result.Findings...)
	for _, r := range result.Repairs {
		in.out.Marked(text.Good, "Taken back: %s.", r.Summary)
	}
	if len(result.Repairs) == 0 {
		in.out.Line("There is no repair to take back.")
	}
	in.out.Findings(result.Findings)
}
