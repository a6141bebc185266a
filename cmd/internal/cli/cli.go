// Package cli is clresolve's command line: flags in, a library call, and text or JSON out.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/cmd/internal/text"
	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// invocation is one run of the program.
type invocation struct {
	flags          flags
	report         *report.Report
	stdout, stderr *stream
	// out takes a command's answer, and errs what went wrong. Either may be silenced for a machine reader.
	out, errs *text.Printer
	progress  progress
	// opened is the folder of the prefix that was opened. Another may answer in place of the default one.
	opened string
	// started is whether the command line was understood.
	started bool
	// footer, if set, writes what belongs after the verdict, even if that is a failure.
	footer func()
	// startCommand, if set, starts the user's command once all else is done, and returns its exit code.
	startCommand func() (int, error)
}

// Main runs a command line and returns the exit code.
func Main(args []string) int {
	if isDoubleClick(args) {
		return checkAndWait(args)
	}
	// A signal stays ignored if it was, as SIGHUP is under nohup and SIGINT in a background job.
	stops := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), stops...)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C kills at once.
	// A closed pipe must not kill us before the report is written. Ignoring the signal would pass to run's command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	if Version == "" {
		Version = moduleVersion()
	}
	mask := redact.Masker(args)
	in := &invocation{report: report.New(), stdout: &stream{file: os.Stdout, mask: mask}, stderr: &stream{file: os.Stderr, mask: mask}}
	in.progress.out = in.stderr
	root := in.root()
	root.SetOut(in.stdout)
	root.SetErr(in.stderr)
	root.SetArgs(args)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		in.defineCompletions(root) // Only a shell asks for these.
	}
	cmd, err := execute(ctx, root)
	if !in.started {
		if err = cmp.Or(err, in.stdout.failure()); err == nil {
			return report.ExitOK // It was help, or completion.
		}
		in.flags.parseOutputFlags(args)
		in.openPrinters()
		if _, explained := errors.AsType[*manifest.Error](err); !explained {
			err = commandLineError(cmd, args, err)
		}
	}
	if err == nil && in.startCommand != nil {
		if err = in.writeReportFile(); err == nil {
			var code int
			if code, err = in.startCommand(); err == nil {
				return code
			}
		}
	}
	return in.conclude(cmd, err)
}

// execute turns a panic into an error, so that an installer still gets its report and its exit code.
func execute(ctx context.Context, root *cobra.Command) (cmd *cobra.Command, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			bug := manifest.Errorf(manifest.CodeInternal, "clresolve has a bug: %v", cause)
			bug.Findings[0].Evidence = []string{string(debug.Stack())}
			cmd, err = root, bug
		}
	}()
	return root.ExecuteContextC(ctx)
}

// conclude reports the outcome in the forms that were asked for.
func (in *invocation) conclude(cmd *cobra.Command, err error) int {
	in.progress.stop()
	if err != nil {
		printer := in.errs
		findings := in.report.Fail(err)
		if failure, refused := errors.AsType[*resolver.Failure](err); refused {
			if cmd.Name() == "check" {
				printer = in.out // A refusal is the answer that was asked for.
			}
			printer.Failure(failure)
		} else {
			printer.Findings(findings)
		}
	}
	if in.footer != nil {
		in.footer()
	}
	in.saveReport(cmd)
	switch {
	case in.flags.json:
		data, _ := in.report.JSON(in.out.Prefix) // It is plain data.
		_, _ = in.stdout.Write(data)
	case in.flags.print != "":
		fmt.Fprintln(in.stdout, in.printed())
	}
	if err := in.stdout.failure(); err != nil {
		(&text.Printer{Out: in.stderr}).Findings(in.report.Fail(err))
		in.saveReport(cmd)
	}
	if in.flags.exitZero || in.hasAnswered() {
		return report.ExitOK
	}
	return in.report.ExitCode
}

// saveReport settles the exit code and writes the --report file. A failure to start a command exits 125.
func (in *invocation) saveReport(cmd *cobra.Command) {
	settle := func() {
		if (cmd.Name() == "run" || cmd.Name() == "trace" && in.report.Trace == nil) && in.report.ExitCode != report.ExitOK {
			in.report.ExitCode = report.ExitRun
		}
	}
	settle()
	if err := in.writeReportFile(); err != nil {
		said := len(in.report.Findings)
		if findings := in.report.Fail(err); len(in.report.Findings) > said { // It may be why the command was refused.
			in.errs.Findings(findings)
		}
		settle()
	}
}

func (in *invocation) writeReportFile() error {
	path := in.flags.report
	if path == "" {
		return nil
	}
	in.flags.report = "" // A second try would fail in the same way.
	data, err := in.report.JSON(in.out.Prefix)
	if err == nil {
		err = output.Report.Write(path, []byte(in.stdout.mask(string(data))))
	}
	if err == nil {
		in.flags.report = path
	}
	return err
}

// openPrinters keeps prose off a stream that a program is reading.
func (in *invocation) openPrinters() {
	out, errs := in.stdout, in.stderr
	if in.flags.print != "" {
		out = in.stderr
	}
	if in.flags.progress == progressJSON {
		errs = in.stdout
	}
	in.out, in.errs = in.printerOn(out), in.printerOn(errs)
	if out == errs {
		in.errs = in.out
	}
}

func (in *invocation) printerOn(s *stream) *text.Printer {
	p := &text.Printer{Out: s, Width: terminalWidth(s.file), Verbose: in.flags.verbose, OS: runtime.GOOS}
	if in.flags.prefix != "" {
		p.Prefix = shell.Quote(runtime.GOOS, in.flags.prefix)
	}
	if in.flags.json || in.flags.print != "" && in.flags.progress == progressJSON {
		p.Out = io.Discard
	}
	p.Colour = os.Getenv("NO_COLOR") == "" && isTerminal(s.file)
	return p
}

// isTerminal reports whether a stream is a terminal that understands escape sequences.
func isTerminal(stream *os.File) bool {
	return term.IsTerminal(int(stream.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(stream)
}

func usagef(format string, args ...any) *manifest.Error {
	return manifest.Errorf(manifest.CodeUsage, format, args...)
}
