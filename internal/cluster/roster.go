package cluster

import (
	"slices"

	"github.com/clresolve/clresolve/internal/hostlist"
	"github.com/clresolve/clresolve/internal/machinefile"
)

// Member is one node, or a machine whose file lay among the reports.
type Member struct {
	machinefile.Named
	// Silence says why the node has no answer. It is "" if it has one.
	Silence string
	// Cells has a verdict for each program of the table.
	Cells []Verdict
	// isNode is whether the scheduler knows the name, which it must for a job to be accepted.
	isNode bool
}

// roster returns each node once, in order, with its newest report. The nodes are the expected ones or, if there are
// none, all that the files tell of.
func roster(files []machinefile.Named, expected []string) []*Member {
	byName := map[string]*Member{}
	steps := map[[2]string]*machinefile.Node{}
	for _, file := range files {
		node, old := file.Node, byName[file.Name]
		if old == nil || node != nil && (old.Node == nil || node.Time.After(old.Node.Time)) {
			byName[file.Name] = &Member{Named: file, isNode: node != nil}
		}
		if node != nil && node.Peers != "" {
			steps[[2]string{node.Step, node.Peers}] = node
		}
	}
	expect := func(name string) *Member {
		if byName[name] == nil {
			byName[name] = &Member{Named: machinefile.Named{Name: name}, Silence: "no report"}
		}
		byName[name].isNode = true
		return byName[name]
	}
	for _, m := range byName {
		if m.Unreadable {
			m.Silence = "its report cannot be read"
		} else if m.Node != nil && !m.Node.Finished {
			m.Silence = "the check began and has not finished"
		}
	}
	latest := map[string]*machinefile.Node{}
	for _, step := range steps {
		peers, _ := hostlist.Expand(step.Peers) // A damaged list only adds no names.
		for _, name := range peers {
			if latest[name] == nil || step.Time.After(latest[name].Time) {
				latest[name] = step
			}
		}
	}
	for name, step := range latest {
		// An old pass must not stand for a node that has failed to answer since.
		if m := expect(name); m.Node != nil && !m.Unreadable && m.Node.Step != step.Step && m.Node.Time.Before(step.Time) {
			m.Silence = "no report from job step " + step.Step + ", only an older one"
		}
	}
	if expected == nil {
		for name := range byName {
			expected = append(expected, name)
		}
	} else {
		for _, name := range expected {
			expect(name)
		}
	}
	var members []*Member
	for _, name := range slices.Compact(slices.SortedFunc(slices.Values(expected), hostlist.Compare)) {
		members = append(members, byName[name])
	}
	return members
}

// reported returns the node's own verdict on a program.
func (m *Member) reported(name string) (Verdict, bool) {
	if m.Node == nil {
		return Verdict{}, false
	}
	if i := slices.IndexFunc(m.Node.Verdicts, func(v Verdict) bool { return sameName(v.Name, name) }); i >= 0 {
		return m.Node.Verdicts[i], true
	}
	return Verdict{}, false
}

func (m *Member) wasRefused() bool { return m.Node != nil && m.Node.Failure != nil }
