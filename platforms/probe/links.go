package probe

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

// recordLinks notes where the files that advice may move or rewrite really lie.
func recordLinks(m *platforms.Machine) {
	if runtime.GOOS == "windows" {
		return // Its entries are in the registry, and resolving a path there also respells it.
	}
	var files []string
	for _, e := range m.Entries {
		if e.Route == platforms.RouteFile {
			files = append(files, e.Source)
		}
	}
	if m.App != nil {
		files = append(files, m.App.Libraries...)
		for _, caller := range m.App.Callers {
			files = append(files, caller.Loader)
		}
	}
	record := func(path, usual string) {
		link := platforms.Link{Path: path, Target: realPath(path)}
		// The application may itself be named through a link, and what lies inside it keeps that name.
		if m.App != nil {
			if inside, found := strings.CutPrefix(link.Target, realPath(m.App.Dir)+"/"); found {
				link.Target = filepath.Join(m.App.Dir, inside)
			}
		}
		if link.Target != usual && link.Target != path && !slices.Contains(m.Links, link) {
			m.Links = append(m.Links, link)
		}
	}
	for _, file := range files {
		record(filepath.Dir(file), "")
		record(file, m.PlaceOf(file))
	}
}
