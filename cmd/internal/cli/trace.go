package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/early"
	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/output"
)

func (in *invocation) traceCommand() *cobra.Command {
	var bugReport string
	w := installer.Watch{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	cmd := &cobra.Command{
		Use:   "trace -- COMMAND [ARG...]",
		Short: "Run any program, and say whether it computed with OpenCL, and on what",
		Long: `Run a command once, as it would run plainly, and watch its OpenCL calls and those of its children. Its input and
output pass through, and the verdict follows on standard error: the device on which its kernels ran, or the cause and
a fix that was tried. Ctrl-C gives the verdict too.

The exit code is 0 if it computed, 3 if it tried OpenCL and did not, 7 if no use was seen, and 125 if it could not start.`,
		Example: `  clresolve trace -- python denoise.py
  clresolve trace --for 20s -- darktable
  clresolve trace --rerun -- ./simulate small.cfg`,
		Args: someArguments,
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().BoolVar(&w.Rerun, "rerun", false, "run it again for each likely fix, and report the first that works")
	cmd.Flags().DurationVar(&w.For, "for", 0, "end a window or a daemon after this `DURATION`, such as 20s")
	cmd.Flags().StringVar(&bugReport, "bug-report", "", bugReportUsage)
	return in.command(cmd, func(ctx context.Context, args []string) error {
		if w.For < 0 {
			return usagef("--for takes a time to come, such as 20s")
		}
		prefix, options, err := in.open(installer.OpenToRead)
		if err != nil {
			return err
		}
		// The command may have run for hours by the time that a name is refused.
		if err := output.BugReport.Check(bugReport); bugReport != "" && err != nil {
			return err
		}
		if w.Args, in.out = args, in.errs; in.flags.json || in.flags.print != "" {
			w.Stdout = os.Stderr
		}
		ctx, stop := untilInterrupted(ctx)
		defer stop()
		result, err := prefix.Trace(ctx, w, options)
		in.reportTarget(result)
		if in.report.Trace = result.Trace; err != nil {
			return err
		}
		in.report.SetSoftware(result.Software)
		in.out.Software(result.Software[0])
		in.showPlan(result, nil, nil)
		in.report.ExitCode = report.ExitCodeOfPlan(result.Plan)
		return in.writeBugReport(bugReport, result, in.report.Findings, args)
	}, prefixFlags, probeFlags)
}

// untilInterrupted returns a context for a command that shares our terminal, and so gets its keys too. It ends a little
// after Ctrl-C, so that the command can end in its own way first, and not at all if that has merely gone back to its prompt.
func untilInterrupted(parent context.Context) (context.Context, func()) {
	const grace = 3 * time.Second
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	ignored := early.Ignored()
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !slices.Contains(ignored, s) && !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	for _, s := range ignored { // The command then inherits that.
		signal.Ignore(s)
	}
	go func() {
		defer signal.Stop(signals)
		for {
			select {
			case <-ctx.Done():
				return
			case s := <-signals:
				if s == os.Interrupt || s == syscall.SIGQUIT {
					time.Sleep(grace)
				}
				if s != os.Interrupt || !isAtPrompt() {
					cancel()
				}
			}
		}
	}()
	return ctx, cancel
}
