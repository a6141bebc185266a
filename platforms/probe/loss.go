package probe

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// findLoss compares what the process finds with what the checker does. A process that has one GPU of several has been
// given that one, so only the want of every device that fits, or of every GPU, counts.
func (s *subject) findLoss(ctx context.Context, inside *platforms.Machine, needs *manifest.Needs) (*platforms.Loss, error) {
	fits := func(d platforms.Device) bool { return d.Usable() && !d.Simulator() && d.Meets(needs).OK() }
	isGPU := func(d platforms.Device) bool { return fits(d) && d.Type() == manifest.GPU }
	hasDevice := slices.ContainsFunc(inside.Devices, func(d platforms.Device) bool { return fits(d) && (d.Visible || d.Family != platforms.FamilyRusticl) })
	if slices.ContainsFunc(inside.Devices, isGPU) {
		return nil, nil
	}
	outside, err := Run(ctx, s.options)
	if err != nil {
		return nil, err
	}
	lost := slices.IndexFunc(outside.Devices, func(d platforms.Device) bool { return d.Visible && isGPU(d) })
	if lost < 0 && !hasDevice {
		lost = slices.IndexFunc(outside.Devices, func(d platforms.Device) bool { return d.Visible && fits(d) })
	}
	if lost < 0 {
		return nil, nil
	}
	loss := &platforms.Loss{Device: outside.Devices[lost]}
	s.findCause(ctx, inside, loss)
	for _, node := range outside.Hardware.Nodes {
		if node.Accessible && !slices.ContainsFunc(inside.Hardware.Nodes, func(n platforms.Node) bool { return n.Path == node.Path && n.Accessible }) && opens(&loss.Device, node.Path) {
			loss.Withheld = append(loss.Withheld, s.withheldByUnit(platforms.Withheld{What: platforms.ResourceDevice, Path: node.Path}))
		}
	}
	if entries := outside.EntriesOf(loss.Device.Driver); len(entries) > 0 && inside.Driver(loss.Device.Driver) == nil {
		if loss.Hidden = entries[0].Source; slices.ContainsFunc(inside.Entries, func(e platforms.Entry) bool { return e.Source == loss.Hidden }) {
			loss.Hidden = loss.Device.Driver
		}
	}
	return loss, nil
}

// opens reports whether a device's driver may need a device file.
func opens(d *platforms.Device, node string) bool {
	family := families.Of(d.Family)
	switch {
	case d.Type() != manifest.GPU:
		return false
	case strings.HasPrefix(node, "/dev/dri/"):
		return family.Nodes == nil || slices.Contains(family.Nodes, families.RenderNode)
	}
	return slices.Contains(family.Nodes, node) || slices.Contains(family.MoreNodes, node)
}

// findCause undoes the process's differences until the device is back. The stand-in always keeps its account, and leaves
// its mounts only with none of its variables and libraries: those are code that the process has chosen.
func (s *subject) findCause(ctx context.Context, inside *platforms.Machine, loss *platforms.Loss) {
	bringsBack := func(g guise) bool {
		m, err := s.standIn(ctx, g)
		return err == nil && slices.ContainsFunc(m.Devices, func(d platforms.Device) bool {
			return d.Visible && d.Usable() && d.Name == loss.Device.Name && d.Family == loss.Device.Family
		})
	}
	g, own := s.guise(), environ.Env(s.ownVariables())
	for _, name := range differingVariables(g.Options.Env, own) {
		changed := g
		if changed.Options.Env = environ.Env(g.Options.Env).With(map[string]string{name: own.Get(name)}); bringsBack(changed) {
			loss.Cause, loss.Variable, loss.Value = platforms.DiffersInVariables, name, own.Get(name)
			return
		}
	}
	folders := map[string]string{}
	for _, name := range []string{"HOME", platforms.ResourceTemp.Variable(), platforms.ResourceCache.Variable()} {
		folders[name] = environ.Env(g.Options.Env).Get(name)
	}
	for _, step := range []struct {
		difference platforms.Difference
		applies    bool
		undo       func()
	}{
		{platforms.DiffersInMemory, g.NoCode, func() { g.NoCode = false }},
		{platforms.DiffersInLibraries, true, func() { g.Programs, g.Loaded = nil, nil }},
		{platforms.DiffersInVariables, true, func() { g.Options.Env = own.With(folders) }},
		{platforms.DiffersInDevices, s.hasOwnDevices(), func() { g.devices = false }},
		{platforms.DiffersInMounts, s.hasOwnMounts(), func() { g.mounts, g.Dir, g.Options.Env, g.NewHome = false, "/", own, true }},
	} {
		if !step.applies {
			continue
		}
		if step.undo(); bringsBack(g) {
			loss.Cause = step.difference
			return
		}
	}
	if runtime.GOOS == "linux" && !s.Ours && inside.Process.Unmatched == nil {
		loss.Cause = platforms.DiffersInAccount
	}
}
