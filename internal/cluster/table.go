package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/clresolve/clresolve/internal/check"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Question is what to make of the reports.
type Question struct {
	// Nodes, if not nil, are the nodes of the table, with a report or without.
	Nodes []string
	// Programs are as check takes them. With none, the table has all that the nodes checked.
	Programs []string
	// Needs, if not nil, must be met by the device that a program takes.
	Needs *manifest.Needs
	// Predict judges programs, or with none the Needs, by the machines' facts. It returns a row for each machine.
	Predict func(programs []string, machines []*platforms.Machine) ([][]check.Brief, error)
}

// Table is how each program fares on each node.
type Table struct {
	// Programs names the columns. "" is OpenCL itself.
	Programs []string
	Members  []*Member
	Groups   []Group
}

func sameName(a, b string) bool { return a == b || manifest.FoldName(a) == manifest.FoldName(b) }

// Tabulate takes each verdict from the node's own report, and predicts only where that has none.
func Tabulate(files []machinefile.Named, q Question) (*Table, error) {
	t := &Table{Members: roster(files, q.Nodes)}
	var checked []string
	for _, file := range files {
		for i := 0; file.Node != nil && i < len(file.Node.Verdicts); i++ {
			if name := file.Node.Verdicts[i].Name; !slices.Contains(checked, name) {
				checked = append(checked, name)
			}
		}
	}
	var unchecked []string
	for _, arg := range q.Programs {
		if i := slices.IndexFunc(checked, func(name string) bool { return sameName(name, arg) }); i >= 0 {
			t.addProgram(checked[i])
		} else {
			unchecked = append(unchecked, arg)
		}
	}
	predictions := map[*Member][]check.Brief{}
	for _, name := range t.Programs {
		// A name that only the nodes know cannot be predicted, and stays unknown where it was not checked.
		_, _ = t.predict(predictions, q, []string{name}, func(m *Member) bool { _, has := m.reported(name); return !has && !m.wasRefused() })
	}
	if q.Programs == nil {
		t.Programs = checked
	}
	if unchecked != nil || t.Programs == nil {
		names, err := t.predict(predictions, q, unchecked, func(m *Member) bool { return unchecked != nil || !m.wasRefused() })
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			t.addProgram(name)
		}
	}
	for _, m := range t.Members {
		for _, name := range t.Programs {
			v := m.verdict(name, predictions[m])
			v.Name = name
			m.Cells = append(m.Cells, meeting(q.Needs, v, m.Machine))
		}
	}
	t.Groups = groupsOf(t.Members)
	return t, nil
}

func (t *Table) addProgram(name string) {
	if !slices.Contains(t.Programs, name) {
		t.Programs = append(t.Programs, name)
	}
}

// predict adds predictions for the members that lack them, and returns the names that they are about.
func (t *Table) predict(into map[*Member][]check.Brief, q Question, programs []string, lacks func(*Member) bool) (names []string, _ error) {
	var members []*Member
	var machines []*platforms.Machine
	for _, m := range t.Members {
		if m.Silence == "" && m.Machine != nil && lacks(m) {
			members, machines = append(members, m), append(machines, m.Machine)
		}
	}
	if members == nil {
		if programs == nil {
			return []string{""}, nil
		}
		return programs, nil
	}
	rows, err := q.Predict(programs, machines)
	if err != nil {
		return nil, err
	}
	for i, m := range members {
		into[m] = append(into[m], rows[i]...)
	}
	for _, brief := range rows[0] {
		names = append(names, brief.Name)
	}
	return names, nil
}

func (m *Member) verdict(name string, predictions []check.Brief) Verdict {
	unknown := Verdict{Status: resolver.Unknown, Basis: resolver.Predicted, Reason: cmp.Or(m.Silence, "it was not checked there")}
	if m.Silence != "" {
		return unknown
	}
	if v, has := m.reported(name); has {
		return v
	}
	if i := slices.IndexFunc(predictions, func(b check.Brief) bool { return sameName(b.Name, name) }); i >= 0 {
		v := verdictOf(predictions[i], m.Machine)
		if v.Status == resolver.Ready && name != "" {
			v.Reason = "if it is installed there"
		}
		return v
	}
	if m.wasRefused() {
		return *m.Node.Failure
	}
	return unknown
}

// meeting returns a verdict as it stands for a job with needs of its own, such as a GPU.
func meeting(needs *manifest.Needs, v Verdict, m *platforms.Machine) Verdict {
	if needs == nil || v.Status != resolver.Ready || m == nil {
		return v
	}
	doubt := Verdict{Name: v.Name, Version: v.Version, Status: resolver.Unknown, Basis: v.Basis, Reason: "its device is not known"}
	if len(v.Devices) == 0 {
		return doubt
	}
	for _, id := range v.Devices {
		d := m.Device(id)
		if d == nil {
			return doubt
		}
		if fit := d.Meets(needs); !fit.OK() {
			if len(fit.Unmet) > 0 && len(v.Devices) == 1 {
				doubt.Status = resolver.Failed
			}
			doubt.Reason = "its device, " + nameOf(d) + ", " + slices.Concat(fit.Unmet, fit.Unknown)[0].Text
			return doubt
		}
	}
	return v
}

// Older returns the nodes whose answers are from before a time.
func (t *Table) Older(than time.Time) (names []string) {
	for _, m := range t.Members {
		isOld := func(v Verdict) bool { return !v.Time.IsZero() && v.Time.Before(than) }
		if m.Silence == "" && m.Node != nil && (m.Node.Time.Before(than) || slices.ContainsFunc(m.Cells, isOld)) {
			names = append(names, m.Name)
		}
	}
	return names
}

// Personal returns the nodes whose verdicts follow a choice of device that only their surveyor has.
func (t *Table) Personal() (names []string) {
	for _, m := range t.Members {
		if m.Silence == "" && m.Node != nil && m.Node.Choice != "" {
			names = append(names, m.Name)
		}
	}
	return names
}

// Placement says where a job may go.
type Placement struct {
	// Fit are the nodes where it computes, and Predicted those of them where that was not seen. Unfit are all others.
	Fit, Predicted, Unfit []string
}

// Place returns the placement of a job that runs the programs of these columns.
func (t *Table) Place(columns ...int) (p Placement) {
	for _, m := range t.Members {
		switch {
		case !m.isNode:
		case slices.ContainsFunc(columns, func(c int) bool { return m.Cells[c].Status != resolver.Ready }):
			p.Unfit = append(p.Unfit, m.Name)
		case slices.ContainsFunc(columns, func(c int) bool { return m.Cells[c].Basis != resolver.Observed }):
			p.Fit, p.Predicted = append(p.Fit, m.Name), append(p.Predicted, m.Name)
		default:
			p.Fit = append(p.Fit, m.Name)
		}
	}
	return p
}
