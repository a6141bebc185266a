package machinefile

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/clresolve/clresolve/internal/hostlist"
	"github.com/clresolve/clresolve/internal/textfile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// Node is what the report of a cluster's node holds beside its machine. The report's schema is its version.
type Node struct {
	Name string    `json:"name"`
	Time time.Time `json:"time"`
	// Step names the scheduler's job step, and Peers lists all the nodes that it ran on.
	Step  string `json:"step,omitempty"`
	Peers string `json:"peers,omitempty"`
	// Finished is false in the report that a node writes as it begins.
	Finished bool      `json:"finished"`
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Choice is the surveyor's personal choice of device, if the verdicts follow one.
	Choice string `json:"choice,omitempty"`
	// Failure is why the check was refused. It stands for each verdict that is missing.
	Failure *Verdict `json:"failure,omitempty"`
}

// Verdict is how one program or plugin fares on a node. With no name it is about the machine.
type Verdict struct {
	Name    string          `json:"name"`
	Version string          `json:"version,omitempty"`
	Status  resolver.Status `json:"status"`
	Basis   resolver.Basis  `json:"basis"`
	// Devices are the ids of those that it takes or may take, and On is their names, for people.
	Devices []string      `json:"devices,omitempty"`
	On      string        `json:"on,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	Fix     *manifest.Fix `json:"fix,omitempty"`
	// Time is set if the verdict comes from an earlier check than the report.
	Time time.Time `json:"time,omitzero"`
}

// parseReport reads what clresolve wrote in one pass: a cluster has thousands of such files.
// It returns neither a machine nor a node for any other text, which Parse then searches.
func parseReport(data []byte) (Named, error) {
	if !bytes.HasPrefix(data, []byte("{")) {
		data = textfile.DecodeLossy(data) // One that was saved again may have a byte order mark.
	}
	var report struct {
		Schema  int                `json:"schema"`
		Machine *platforms.Machine `json:"machine"`
		Node    *Node              `json:"node"`
	}
	isReport := json.Unmarshal(data, &report) == nil && report.Schema == platforms.SchemaVersion
	m := report.Machine
	switch {
	case !isReport || m != nil && m.Schema != platforms.SchemaVersion:
		return Named{}, nil
	case report.Node != nil && !hostlist.IsName(report.Node.Name):
		return Named{}, invalid("%q cannot be a node's name", report.Node.Name)
	case m == nil:
		return Named{Node: report.Node}, nil
	}
	m.Failures = report.Node.failures()
	return Named{Machine: m, Node: report.Node}, complete(m)
}

// failures returns what the node saw go wrong, which a prediction from its facts would miss. n may be nil.
func (n *Node) failures() (findings []manifest.Finding) {
	for i := 0; n != nil && i < len(n.Verdicts); i++ {
		if v := n.Verdicts[i]; v.Basis == resolver.Observed && v.Status != resolver.Ready {
			failure := manifest.Errorf(manifest.CodeProofFailed, "On %s itself, %s did not compute: %s.", n.Name, v.Name, v.Reason).Findings[0]
			failure.Plugin = v.Name
			findings = append(findings, failure)
		}
	}
	return findings
}
