package repair

import (
	"path/filepath"
	"slices"

	"github.com/clresolve/clresolve/internal/launch/pyhook"
	"github.com/clresolve/clresolve/internal/prefix/store"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/platforms"
)

// startupHook gives an environment's Python the start-up hook, where a launch would show it a driver that it lacks.
// It is the one repair on Windows, whose loader reads no folder.
func startupHook(m *platforms.Machine, healthy []*platforms.Driver) []Repair {
	if m.App == nil || m.App.Python == nil || !launchWouldHelp(m, healthy) {
		return nil
	}
	site, files := m.App.Python.SitePackages, store.RepairHook()
	if files == nil || pyhook.HasRepair(site) || locate.IsFile(filepath.Join(site, pyhook.Hook{}.PathFile())) || store.FollowedBy(site) != nil {
		return nil
	}
	r := Repair{Summary: "give the environment's Python the start-up hook, which shows it the drivers that work"}
	for _, file := range files {
		r.change(filepath.Join(site, file.Name), &file.Content)
	}
	return []Repair{r}
}

func launchWouldHelp(m *platforms.Machine, healthy []*platforms.Driver) bool {
	return (!m.Loader.Absent() || !m.Loader.LentAPI.IsZero()) && slices.ContainsFunc(m.Devices, func(d platforms.Device) bool {
		return !d.Visible && d.Usable() && d.Barrier == "" && slices.Contains(healthy, m.Driver(d.Driver))
	})
}
