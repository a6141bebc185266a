package text

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/internal/cluster"
	"github.com/clresolve/clresolve/internal/hostlist"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/resolver"
)

// outcomeWords are for what was seen, and for a prediction.
var outcomeWords = map[resolver.Status][2]string{
	resolver.Ready:    {"computes", "should compute"},
	resolver.Degraded: {"runs without OpenCL", "will run without OpenCL"},
	resolver.NeedsRun: {"needs clresolve run", "will need clresolve run"},
	resolver.Unknown:  {"unknown", "unknown"},
}

func outcomeOf(v cluster.Verdict) string {
	words, known := outcomeWords[v.Status]
	if !known {
		words = [2]string{"fails", "will fail"}
	}
	if v.Basis == resolver.Observed {
		return words[0]
	}
	return words[1]
}

func programName(name string) string { return cmp.Or(name, "OpenCL") }

// Cluster writes the table of a cluster's nodes, the fixes, and where to send a job.
func (p *Printer) Cluster(t *cluster.Table) {
	var rows [][]string
	var unexplained string
	for _, g := range t.Groups {
		if slices.ContainsFunc(g.Cells, func(v cluster.Verdict) bool { return v.Status != resolver.Ready && v.Fix == nil }) {
			unexplained = cmp.Or(unexplained, g.Nodes[0])
		}
		head := hostlist.Compress(g.Nodes) + " (" + Count(len(g.Nodes), "node") + "): "
		if g.Silence != "" {
			rows = append(rows, []string{head + "never answered: " + g.Silence})
			continue
		}
		rows = append(rows, []string{head + cmp.Or(g.Has, "not probed")})
		for _, v := range g.Cells {
			detail := v.Reason
			if v.Status == resolver.Ready && v.On != "" {
				detail = strings.TrimSuffix("on "+v.On+", "+v.Reason, ", ")
			}
			rows = append(rows, []string{"  " + strings.TrimSpace(programName(v.Name)+" "+v.Version), outcomeOf(v), detail})
		}
	}
	p.Table("", rows)
	if old := t.Older(time.Now().AddDate(0, 0, -7)); old != nil {
		p.Gap()
		p.Marked(Caution, "The reports of %s are more than a week old.", hostlist.Compress(old))
	}
	if personal := t.Personal(); personal != nil {
		p.Gap()
		p.Marked(Caution, "The verdicts of %s follow the surveyor's own choice of device. Other users may fare otherwise.", hostlist.Compress(personal))
	}
	p.clusterFixes(t.Groups)
	if unexplained != "" {
		p.Gap()
		p.Line("Where no fix is shown, as on %s, run the check on that node for the whole story.", unexplained)
	}
	for column, name := range t.Programs {
		p.placement(programName(name), t.Place(column))
	}
}

// clusterFixes writes each fix once, with all the nodes and programs that it is for.
func (p *Printer) clusterFixes(groups []cluster.Group) {
	type use struct {
		fix             manifest.Fix
		nodes, programs []string
	}
	var uses []*use
	byKey := map[string]*use{}
	for _, g := range groups {
		for _, v := range g.Cells {
			key := cluster.FixKey(v)
			if key == "" {
				continue
			}
			if byKey[key] == nil {
				byKey[key] = &use{fix: *v.Fix}
				uses = append(uses, byKey[key])
			}
			u := byKey[key]
			if u.nodes = append(u.nodes, g.Nodes...); !slices.Contains(u.programs, programName(v.Name)) {
				u.programs = append(u.programs, programName(v.Name))
			}
		}
	}
	for _, u := range uses {
		p.Gap()
		p.Line("On %s, for %s:", hostlist.Compress(u.nodes), wordlist.Join(u.programs, "and"))
		p.fix("Fix", u.fix)
	}
}

func (p *Printer) placement(name string, place cluster.Placement) {
	p.Gap()
	all, predicted := Count(len(place.Fit)+len(place.Unfit), "node"), len(place.Predicted)
	switch seen := len(place.Fit) - predicted; {
	case place.Fit == nil:
		p.Marked(Bad, "%s is known to compute on none of %s.", name, all)
		return
	case seen == 0:
		p.Marked(Likely, "%s should compute on %d of %s. That is a prediction.", name, predicted, all)
	case predicted > 0:
		p.Marked(Likely, "%s computes on %d of %s, and should on %d more.", name, seen, all, predicted)
	default:
		p.Marked(Good, "%s computes on %d of %s.", name, seen, all)
	}
	if place.Unfit != nil {
		p.Instruct("  For a job on any of them", "--exclude="+shell.Quote("linux", hostlist.Compress(place.Unfit)))
	}
	p.Instruct("  For a job on all of them", "--nodelist="+shell.Quote("linux", hostlist.Compress(place.Fit)))
}
