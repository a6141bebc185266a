// Package cluster makes a node's report, and one table of the reports of many nodes. It schedules nothing.
package cluster

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/hostlist"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Begin returns this node's report as it is before any check. The name is the scheduler's, which may not be the host's.
func Begin() (*machinefile.Node, error) {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	node := &machinefile.Node{Name: cmp.Or(os.Getenv("SLURMD_NODENAME"), host), Time: time.Now().UTC()}
	if !hostlist.IsName(node.Name) {
		return nil, manifest.Errorf(manifest.CodeUsage, "%q cannot be a node's name", node.Name).WithFix("set SLURMD_NODENAME")
	}
	// A batch job may inherit the step of whoever submitted it, on other nodes.
	peers := os.Getenv("SLURM_STEP_NODELIST")
	if names, _ := hostlist.Expand(peers); slices.Contains(names, node.Name) {
		node.Step, node.Peers = os.Getenv("SLURM_JOB_ID")+"."+os.Getenv("SLURM_STEP_ID"), peers
	}
	return node, nil
}

// Finish records what came of the node's check: the verdicts on software, and a plan or the reason why there is none.
func Finish(node *machinefile.Node, m *platforms.Machine, software []resolver.Software, plan *resolver.Plan, err error) {
	node.Finished = true
	for _, s := range software {
		v := verdictOf(check.BriefOfSoftware(s), s.Machine)
		if v.Version, v.Basis = s.Version, s.Basis; !s.Installed {
			// That it would compute is of no use to a job.
			v = Verdict{Name: v.Name, Status: resolver.Failed, Basis: resolver.Observed, Reason: "it is not installed"}
			v.Fix = &manifest.Fix{Kind: manifest.FixOther, Summary: "install it there, or name its environment with --app", Confidence: manifest.Documented}
		}
		node.Verdicts = append(node.Verdicts, v)
	}
	if err != nil {
		node.Failure = new(verdictOf(check.BriefOfPlugin("", nil, err), m))
		return
	}
	for _, p := range plan.Plugins {
		if p.Wanted || p.Manifest.Name == "" {
			alone := &resolver.Plan{Status: p.Status, Plugins: []resolver.Plugin{p}, Findings: plan.Findings}
			node.Verdicts = append(node.Verdicts, verdictOf(check.BriefOfPlugin(p.Manifest.Name, alone, nil), m))
		}
	}
}

// KeepEarlier adds an earlier report's verdicts on other programs, unless the node's devices have changed since.
func KeepEarlier(node *machinefile.Node, m *platforms.Machine, earlier machinefile.Named) {
	isSame := func(a, b platforms.Device) bool {
		return a.ID == b.ID && a.DriverVersion == b.DriverVersion && a.Usable() == b.Usable()
	}
	if earlier.Node == nil || earlier.Machine == nil || m == nil || earlier.Node.Choice != node.Choice || !slices.EqualFunc(m.Devices, earlier.Machine.Devices, isSame) {
		return
	}
	for _, v := range earlier.Node.Verdicts {
		if v.Basis == resolver.Observed && node.Failure == nil && !slices.ContainsFunc(node.Verdicts, func(fresh Verdict) bool { return sameName(fresh.Name, v.Name) }) {
			v.Time = cmp.Or(v.Time, earlier.Node.Time)
			node.Verdicts = append(node.Verdicts, v)
		}
	}
}

// Verdict is one cell of the table.
type Verdict = machinefile.Verdict

// verdictOf returns a brief as a prediction. m may be nil if it names no device.
func verdictOf(b check.Brief, m *platforms.Machine) Verdict {
	v := Verdict{Name: b.Name, Version: b.Version, Status: b.Status, Basis: resolver.Predicted, Reason: b.Reason, Fix: b.Fix, Devices: b.Candidates}
	if b.Device != "" {
		v.Devices = []string{b.Device}
	}
	var names []string
	for _, id := range v.Devices {
		if m != nil && m.Device(id) != nil {
			id = nameOf(m.Device(id))
		}
		if !slices.Contains(names, id) {
			names = append(names, id)
		}
	}
	v.On = wordlist.Join(names, "or")
	return v
}

func nameOf(d *platforms.Device) string { return cmp.Or(d.Board, d.Name) }

// Brief returns a cell as a fleet's table holds it.
func Brief(v Verdict) check.Brief {
	b := check.Brief{Name: v.Name, Version: v.Version, Status: v.Status, Reason: v.Reason, Candidates: v.Devices, Fix: v.Fix}
	if len(v.Devices) == 1 {
		b.Device = v.Devices[0]
	}
	return b
}
