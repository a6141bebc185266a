package report

import (
	"github.com/clresolve/clresolve/internal/cluster"
	"github.com/clresolve/clresolve/internal/hostlist"
)

// Cluster is the table of a cluster. Its lists of nodes are in Slurm's compact form.
type Cluster struct {
	Groups   []NodeGroup `json:"groups"`
	Programs []Placement `json:"programs"`
	// Nodelist and Exclude are for a job that runs all the programs.
	Nodelist string `json:"nodelist"`
	Exclude  string `json:"exclude"`
}

// NodeGroup is nodes that are alike.
type NodeGroup struct {
	Nodes    string `json:"nodes"`
	Count    int    `json:"count"`
	Answered bool   `json:"answered"`
	Has      string `json:"has,omitempty"`
	// Verdicts lack the devices' ids, which differ from node to node.
	Verdicts []cluster.Verdict `json:"verdicts"`
}

// Placement says where one program computes.
type Placement struct {
	Name      string `json:"name"`
	Nodelist  string `json:"nodelist"`
	Exclude   string `json:"exclude"`
	Predicted string `json:"predicted"`
}

// SetCluster records a table, and each node that gave its facts as a machine of the fleet.
func (r *Report) SetCluster(t *cluster.Table) {
	r.Cluster = &Cluster{}
	var columns []int
	for column, name := range t.Programs {
		place := t.Place(column)
		r.Cluster.Programs = append(r.Cluster.Programs, Placement{name, hostlist.Compress(place.Fit), hostlist.Compress(place.Unfit), hostlist.Compress(place.Predicted)})
		columns = append(columns, column)
	}
	place := t.Place(columns...)
	r.Cluster.Nodelist, r.Cluster.Exclude = hostlist.Compress(place.Fit), hostlist.Compress(place.Unfit)
	for _, g := range t.Groups {
		group := NodeGroup{Nodes: hostlist.Compress(g.Nodes), Count: len(g.Nodes), Answered: g.Silence == "", Has: g.Has}
		for _, v := range g.Cells {
			v.Devices, v.Fix = nil, CompleteFix(v.Fix, "")
			group.Verdicts = append(group.Verdicts, v)
		}
		r.Cluster.Groups = append(r.Cluster.Groups, group)
	}
	for _, m := range t.Members {
		if m.Silence != "" || m.Machine == nil {
			continue
		}
		row := FleetRow{Machine: m.Name, Label: m.Machine.Label, Source: m.Machine.Source}
		for _, v := range m.Cells {
			cell := InBrief(cluster.Brief(v))
			cell.Basis = v.Basis
			row.Plugins = append(row.Plugins, cell)
		}
		r.Fleet = append(r.Fleet, row)
	}
}
