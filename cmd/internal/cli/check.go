package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/hostlist"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/internal/output"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

const bugReportUsage = "write Markdown to attach to a bug, with no personal details, to `FILE`"

// needFlags state needs without a manifest.
type needFlags struct {
	version string
	double  bool
	types   []string
}

func (n needFlags) needs() (needs *manifest.Needs, err error) {
	if n.version == "" && !n.double && n.types == nil {
		return nil, nil
	}
	needs = &manifest.Needs{Double: &n.double}
	if n.version != "" {
		if needs.Version, err = manifest.ParseFloor(n.version); err != nil {
			return nil, usagef("--opencl: %w", err)
		}
	}
	for _, word := range n.types {
		deviceType, err := manifest.ParseDeviceType(word)
		if err != nil {
			return nil, usagef("--device-type: %w", err)
		}
		needs.Device = append(needs.Device, deviceType)
	}
	return needs, nil
}

func (in *invocation) checkCommand() *cobra.Command {
	var stated needFlags
	var fleet bool
	var required []string
	var bugReport, nodeReports, nodeList string
	cmd := &cobra.Command{
		Use:   "check [NAME|PATH|PLUGIN...]",
		Short: "Say whether OpenCL, or a program, works here, and if not, why",
		Long: `Say whether things would work if they were started now, with no help: the device that each will take, or the
cause and the fix. A NAME is a plugin in an --index, an installed package, or one that "clresolve profiles" lists.
For napari, Fiji or ImageJ it judges the OpenCL plugins. A PATH is a program, a script, a notebook, a wheel or a manifest.
Installed software that has a built-in proof is run on a small
computation, and a pass is remembered. Anything else is predicted, and "clresolve trace" shows what it really does.

With no argument it asks whether any device works and each GPU is in use or, with --prefix, whether the installed
plugins still fit; and it lists the installed software that uses OpenCL. It looks through the active conda
environment or venv, if there is one, and installs nothing.`,
		Example: `  clresolve check
  clresolve check darktable
  clresolve check pyopencl
  clresolve check --pid 812
  clresolve check --opencl 1.2 --double --device-type gpu
  clresolve check ./clresolve.yaml --machine clinfo.txt
  clresolve check ./clresolve.yaml --fleet`,
	}
	cmd.Flags().BoolVar(&in.flags.options.Prove, "prove", false, "run the software's proof afresh, even one that its own manifest names, or a plugin's kernel tests")
	cmd.Flags().IntVar(&in.flags.options.PID, "pid", 0, "judge the running process `PID`, such as a service, a Flatpak or a notebook's kernel")
	cmd.Flags().StringVar(&stated.version, "opencl", "", "need a device whose OpenCL version is in `RANGE`; 1.2 means 1.2 or later")
	cmd.Flags().BoolVar(&stated.double, "double", false, "need double precision")
	cmd.Flags().StringSliceVar(&stated.types, "device-type", nil, "need a device of this `TYPE`: gpu, cpu or accelerator, best first")
	cmd.Flags().BoolVar(&fleet, "fleet", false, "make a table for the built-in machines, or for each --machine")
	cmd.Flags().StringSliceVar(&required, "require", nil, "fail if the table leaves out this `MACHINE`, a name or a pattern; after NAME:degraded a build without OpenCL will do")
	cmd.Flags().StringVar(&nodeReports, "node-report", "", "write this node's facts and verdicts into a `DIR` that a cluster shares, for --fleet --machine DIR")
	cmd.Flags().StringVar(&nodeList, "nodes", "", "the `LIST` of a cluster's nodes for the table, such as gpu[01-16]; --print nodelist or exclude gives those for a job")
	cmd.Flags().StringVar(&bugReport, "bug-report", "", bugReportUsage)
	return in.command(cmd, func(ctx context.Context, args []string) error {
		postponeCollection(len(in.flags.machines) > 0)
		needs, err := stated.needs()
		if err != nil {
			return err
		}
		nodes, err := hostlist.Expand(nodeList)
		if cmd.Flags().Changed("nodes") && nodes == nil {
			return usagef("--nodes: %w", cmp.Or(err, errors.New("the list is empty")))
		}
		isCluster := nodes != nil || in.flags.printsNodes()
		if isCluster && len(in.flags.machines) == 0 {
			return usagef("--nodes and --print nodelist or exclude need the nodes' reports").WithFix("add --machine DIR")
		}
		fleet = fleet || isCluster || len(required) > 0
		if in.flags.options.Prove && (fleet || len(in.flags.machines) > 0) {
			return usagef("--prove runs software on this machine, so it takes no --machine or --fleet")
		}
		if cmd.Flags().Changed("pid") && (in.flags.options.PID == 0 || fleet || len(in.flags.machines) > 0) {
			return usagef("--pid takes the id of a process that is running on this machine, and no --machine or --fleet")
		}
		question := installer.Question{Plugins: args, Needs: needs, Installed: in.flags.prefix != ""}
		if cmd.Flags().Changed("node-report") {
			if nodeReports == "" || fleet || len(in.flags.machines) > 0 || in.flags.options.PID != 0 || in.flags.report+bugReport != "" {
				return usagef("--node-report takes a folder, and no --machine, --fleet, --pid, --report or --bug-report")
			}
			return in.checkNode(ctx, question, nodeReports)
		}
		if fleet || len(in.flags.machines) > 1 || slices.ContainsFunc(in.flags.machines, isFolder) {
			if bugReport != "" {
				return usagef("--bug-report describes one machine, not a fleet")
			}
			return in.checkFleet(ctx, question, nodes, required)
		}
		_, err = in.check(ctx, question, bugReport)
		return err
	}, quickFlags, probeFlags, machineFlags, sourceFlags, choiceFlags, prefixFlags)
}

// check reports the verdict on one machine. The result is never nil.
func (in *invocation) check(ctx context.Context, question installer.Question, bugReport string) (*installer.Result, error) {
	prefix, options, err := in.open(installer.OpenToRead)
	if err != nil {
		return &installer.Result{}, err
	}
	result, err := prefix.Check(ctx, question, options)
	in.reportTarget(result)
	in.out.NoUsers = result.NoUsers
	in.report.SetSoftware(result.Software)
	if options.PID == 0 && options.Machine == nil && result.Machine != nil && len(question.Plugins) == 0 {
		in.footer = func() {
			in.out.View(result.Machine)
			in.out.Choice(result.State.Choice, result.State.Only)
			in.out.Users(result.Software)
		}
	}
	in.progress.stop()
	for _, software := range result.Software {
		switch {
		case options.PID != 0:
			in.report.Process = result.Machine.Process
			in.out.Process(software)
		case len(question.Plugins) > 0:
			in.out.Software(software)
		default:
			in.out.LeaveToTable(software)
		}
	}
	in.showPlan(result, err, func(resolver.Plugin) string { return "can run here" })
	if err == nil {
		in.report.ExitCode = report.ExitCodeOfPlan(result.Plan)
	}
	findings := in.report.Findings
	if failure, refused := errors.AsType[*resolver.Failure](err); refused {
		findings = failure.Findings
	} else if failure, explained := errors.AsType[*manifest.Error](err); explained {
		findings = failure.Findings
	}
	return result, cmp.Or(in.writeBugReport(bugReport, result, findings, question.Plugins), err)
}

// writeBugReport writes one if it was asked for and there is a machine to describe. Of the user's arguments, it hides
// those that are files.
func (in *invocation) writeBugReport(file string, result *installer.Result, findings []manifest.Finding, args []string) error {
	if file == "" || result.Machine == nil {
		return nil
	}
	private := append(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !locate.IsFile(arg) && !isFolder(arg) }), result.Prefix)
	if err := output.BugReport.Write(file, machinefile.BugReport(result.Machine, findings, result.Software, Version, private...)); err != nil {
		return err
	}
	in.wrote(file)
	in.errs.Line("Wrote the bug report to %s.", file)
	return nil
}

// showPlan reports a result's machine and, unless the call failed, its plan.
func (in *invocation) showPlan(result *installer.Result, err error, verb func(resolver.Plugin) string) {
	in.progress.stop()
	in.report.SetDevices(result.Machine)
	if plan := result.Plan; err == nil && plan != nil {
		in.report.Status = plan.Status
		in.report.SetPlugins(plan.Plugins, result.State)
		in.report.Add(plan.Findings...)
		in.out.Plan(plan, result.Machine, verb)
	}
	in.report.Add(result.Findings...)
	if err == nil {
		// What concerns the plugins comes before what concerns the machine.
		in.out.Findings(slices.DeleteFunc(slices.Clone(in.report.Findings), func(f manifest.Finding) bool { return f.Plugin == "" }))
		in.out.Findings(in.report.Findings)
	}
}
