package cli

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/installer"
	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/cluster"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// checkNode is check with its report in a folder that many nodes share. The report is written first as unfinished, so
// that an older one does not stand for a node that hangs or is killed.
func (in *invocation) checkNode(ctx context.Context, question installer.Question, folder string) error {
	node, err := cluster.Begin()
	if err != nil {
		return err
	}
	in.report.Node, in.flags.report = node, filepath.Join(folder, node.Name+".json")
	earlier, _ := machinefile.LoadReports([]string{in.flags.report}, "", "") // There is none at first.
	begun := *in.report
	in.report.Exit(report.ExitUnknown)
	err = in.writeReportFile()
	if *in.report = begun; err != nil {
		return err
	}
	// A thousand nodes write to one terminal, so each gets a line.
	out := *in.out
	in.out.Out = io.Discard
	result, err := in.check(ctx, question, "")
	in.footer = func() { out.Line("%s: %s", node.Name, in.report.Status) }
	if ctx.Err() != nil {
		return err
	}
	in.report.Machine = result.Machine
	cluster.Finish(node, result.Machine, result.Software, result.Plan, err)
	for i := range node.Verdicts {
		node.Verdicts[i].Fix = report.CompleteFix(node.Verdicts[i].Fix, in.out.Prefix)
	}
	if node.Failure != nil {
		node.Failure.Fix = report.CompleteFix(node.Failure.Fix, in.out.Prefix)
	}
	if result.IsPersonalChoice {
		node.Choice = cmp.Or(result.State.Choice, resolver.ChoiceAuto)
	}
	for _, file := range earlier {
		cluster.KeepEarlier(node, result.Machine, file)
	}
	return err
}

// hasAnswered reports whether this is a node that has written its report. It then exits 0, as srun may end all its
// tasks when one fails.
func (in *invocation) hasAnswered() bool {
	return in.report.Node != nil && in.report.Node.Finished && in.flags.report != ""
}

// checkCluster writes one table of the nodes' reports. nodes is nil unless the user named them.
func (in *invocation) checkCluster(ctx context.Context, question installer.Question, files []machinefile.Named, nodes, required []string) error {
	prefix, options, err := in.open(installer.OpenToRead)
	if err != nil {
		return err
	}
	asked := cluster.Question{Nodes: nodes, Needs: question.Needs}
	if len(question.Plugins) > 0 {
		asked.Programs = question.Plugins
	}
	asked.Predict = func(programs []string, machines []*platforms.Machine) ([][]check.Brief, error) {
		if programs != nil {
			return prefix.Survey(ctx, installer.Question{Plugins: programs}, machines, options)
		}
		return prefix.Survey(ctx, question, machines, options)
	}
	table, err := cluster.Tabulate(files, asked)
	if err != nil {
		return err
	}
	in.progress.stop()
	in.report.SetCluster(table)
	if in.flags.printsNodes() {
		if in.report.Cluster.Nodelist == "" {
			return manifest.Errorf(manifest.CodeNeedUnmet, "no node is known to suit this job").WithFix("leave out --print to see why")
		}
	} else {
		in.out.Cluster(table)
	}
	var groups [][]string
	rows := make([][]check.Brief, len(table.Groups))
	for i, g := range table.Groups {
		groups = append(groups, g.Nodes)
		for _, v := range g.Cells {
			rows[i] = append(rows[i], cluster.Brief(v))
		}
	}
	return check.Require(required, groups, rows)
}

// printed returns what --print asks for. After a failure that is the status: srun and sbatch refuse that word, where
// an empty list would let the job go anywhere.
func (in *invocation) printed() string {
	if c := in.report.Cluster; c != nil && in.flags.printsNodes() && in.report.ExitCode == report.ExitOK {
		return map[string]string{printNodelist: c.Nodelist, printExclude: c.Exclude}[in.flags.print]
	}
	return string(in.report.Status)
}
