package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

// Group is the nodes that have the same devices, drivers and system, and on which each program fares the same.
type Group struct {
	Nodes []string
	// Has describes them. It is "" if they gave no facts.
	Has string
	// Silence and Cells are as in each Member, but for the devices' ids.
	Silence string
	Cells   []Verdict
}

// groupsOf returns the groups in the order of their first nodes, and those that gave no answer last.
func groupsOf(members []*Member) (groups []Group) {
	index := map[string]int{}
	isSilent := func(m *Member) bool { return m.Silence != "" }
	answered := slices.DeleteFunc(slices.Clone(members), isSilent)
	for _, m := range append(answered, slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return !isSilent(m) })...) {
		group := Group{Silence: m.Silence, Cells: m.Cells}
		if m.Silence == "" && m.Machine != nil {
			group.Has = describe(m.Machine)
		}
		var key strings.Builder
		fmt.Fprintf(&key, "%q %q", group.Has, group.Silence)
		for _, v := range m.Cells {
			fmt.Fprintf(&key, "%q", []string{v.Version, string(v.Status), string(v.Basis), v.On, v.Reason, FixKey(v)})
		}
		i, known := index[key.String()]
		if !known {
			i, index[key.String()], groups = len(groups), len(groups), append(groups, group)
		}
		groups[i].Nodes = append(groups[i].Nodes, m.Name)
	}
	return groups
}

// FixKey is equal for two verdicts with the same fix, and "" for one with none.
func FixKey(v Verdict) string {
	if v.Fix == nil {
		return ""
	}
	return fmt.Sprint(v.Fix.Summary, v.Fix.Commands, v.Fix.Env)
}

// describe leaves out what differs among like nodes, such as addresses and free memory.
func describe(m *platforms.Machine) string {
	counts := map[string]int{}
	var kinds []string
	add := func(kind string) {
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
	}
	for i, d := range m.Devices {
		if d.DriverVersion == "" {
			add(nameOf(&m.Devices[i]))
		} else {
			add(nameOf(&m.Devices[i]) + " (driver " + d.DriverVersion + ")")
		}
	}
	for _, card := range m.Hardware.Cards {
		if !slices.ContainsFunc(m.Devices, func(d platforms.Device) bool { return d.Card == card.Address }) {
			add(cmp.Or(card.Name, "a card") + " (no device)")
		}
	}
	slices.Sort(kinds)
	for i, kind := range kinds {
		if counts[kind] > 1 {
			kinds[i] = fmt.Sprintf("%d × %s", counts[kind], kind)
		}
	}
	has := cmp.Or(strings.Join(kinds, ", "), "no device")
	if system := cmp.Or(m.System.Name, m.OS); system != "" {
		has += "; " + strings.TrimSuffix(system+", "+m.Arch, ", ")
	}
	return has
}
