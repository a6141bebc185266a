package main

import (
	"fmt"
	"time"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/internal/cluster"
	"github.com/clresolve/clresolve/internal/hostlist"
	"github.com/clresolve/clresolve/internal/machinefile"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/resolver"
)

// fleet times the table of a cluster, from the nodes' own verdicts and from predictions.
func fleet(b *bench) error {
	const large, small = 5000, 500
	for _, size := range []int{large, small} {
		if err := b.writeReports(size); err != nil {
			return err
		}
	}
	for _, question := range []struct{ label, program, answer string }{
		{"observed", "pyopencl", "pyopencl computes on %d of %d nodes"},
		{"predicted", "clpeak", "clpeak should compute on %d of %d nodes"},
	} {
		table := func(size int) *contender {
			return &contender{
				label: fmt.Sprintf("%d reports, %s", size, question.label),
				args:  []string{b.clresolve, "check", question.program, "--fleet", "--machine", fmt.Sprint("reports-", size)},
				check: prints(fmt.Sprintf(question.answer, size/len(nodeKinds)*(len(nodeKinds)-1), size+size/silentEvery)),
			}
		}
		ours, tenth := table(large), table(small)
		if err := b.race(5, ours, tenth); err != nil {
			return err
		}
		b.row(ours, tenth, target{ratio: 12, memory: 300, time: 5 * time.Second})
	}
	return nil
}

// nodeKinds take turns, which makes the lists of nodes as long as they get. One kind has no driver.
var nodeKinds = []struct {
	machine string
	cards   int
}{{"nvidia-rtx4070", 8}, {"nvidia-twins", 2}, {"rocm-rx7900", 4}, {"pocl-only", 0}, {"no-driver", 0}}

// silentEvery says how many reports there are for each node that never answered.
const silentEvery = 100

func (b *bench) writeReports(size int) error {
	names := make([]string, size+size/silentEvery)
	for i := range names {
		names[i] = fmt.Sprintf("node%04d", i)
	}
	peers := hostlist.Compress(names)
	for i, name := range names[:size] {
		kind := nodeKinds[i%len(nodeKinds)]
		m, err := machinefile.Load(kind.machine, "", "")
		if err != nil {
			return err
		}
		multiply(m, kind.cards)
		verdict := resolver.Software{
			Profile: &manifest.Manifest{Name: "pyopencl"}, Version: "2025.1", Installed: true, Machine: m,
			Basis: resolver.Observed, Status: resolver.Failed, Reason: "no driver is installed",
		}
		for j := range m.Devices {
			m.Devices[j].Memory += manifest.Size(i) // No two nodes are quite the same.
			verdict.Status, verdict.Reason, verdict.Device = resolver.Ready, "", m.Devices[0].ID
		}
		r := report.New()
		r.Machine, r.Node = m, &machinefile.Node{Name: name, Time: time.Now(), Step: "1.0", Peers: peers}
		r.SetDevices(m)
		cluster.Finish(r.Node, m, []resolver.Software{verdict}, &resolver.Plan{}, nil)
		data, err := r.JSON("")
		if err == nil {
			err = b.write(fmt.Sprintf("reports-%d/%s.json", size, name), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// multiply adds copies of a machine's first card and device until it has that many.
func multiply(m *platforms.Machine, cards int) {
	for n := len(m.Devices); n < cards; n++ {
		card, device := m.Hardware.Cards[0], m.Devices[0]
		card.Address = fmt.Sprintf("0000:%x:00.0", 0xa0+n)
		device.ID, device.PCI, device.Card = "", card.Address, card.Address
		m.Hardware.Cards, m.Devices = append(m.Hardware.Cards, card), append(m.Devices, device)
	}
	m.Identify()
}
