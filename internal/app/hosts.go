package app

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
)

// host is an application that uses OpenCL only through its plugins.
type host struct {
	// entryPoints are the groups under which its Python plugins name themselves.
	entryPoints []string
	// launcher starts the name of a program in its plugins' profiles, and folders are where people unpack it.
	launcher string
	folders  []string
}

var fiji = host{launcher: "fiji", folders: []string{"~/Fiji*", "~/Desktop/Fiji*", "~/Applications/Fiji*", "/Applications/Fiji*", "/opt/Fiji*", `C:\Fiji*`}}

var hosts = map[string]host{
	"napari": {entryPoints: []string{"napari.manifest", "napari.plugin"}},
	"fiji":   fiji, "imagej": fiji, "imagej2": fiji,
}

// PluginsOf returns the OpenCL plugins of a host, and whether the name is a host's. A Python host that is not
// installed is an error. Any other's known plugins are returned even so, to ask whether they would run.
func (t *Target) PluginsOf(name string) (plugins []*Software, isHost bool, err error) {
	h, isHost := hosts[manifest.FoldName(name)]
	switch {
	case !isHost:
		return nil, false, nil
	case h.launcher != "":
		return t.pluginsBeside(h), true, nil
	}
	i := slices.IndexFunc(t.places(), func(e *Environment) bool { _, has := e.byName()[manifest.FoldName(name)]; return has })
	if i < 0 {
		return nil, true, manifest.Errorf(manifest.CodeNotFound, "%s is not installed for %s", name, cmp.Or(t.pythonPlace().Python, "any Python on PATH")).
			WithFix("activate its environment, or name that", manifest.Own("check", manifest.FoldName(name), "--app FOLDER"))
	}
	env := t.places()[i]
	for _, d := range env.distributions() {
		if points := d.entryPoints(); !slices.ContainsFunc(h.entryPoints, func(group string) bool { return points[group] != nil }) {
			continue
		}
		if profile, _ := d.profile(); profile != nil { // Plain `check` tells of a manifest that cannot be read.
			plugins = append(plugins, env.ofDistribution(profile, d))
		} else if s := env.optionalUser(d.name); s != nil {
			plugins = append(plugins, s)
		}
	}
	return plugins, true, nil
}

func (t *Target) pluginsBeside(h host) (plugins []*Software) {
	home, _ := os.UserHomeDir()
	for _, profile := range profiles.All() {
		if profile.Software.File == "" || !slices.ContainsFunc(profile.Software.Programs, func(name string) bool { return strings.HasPrefix(name, h.launcher) }) {
			continue
		}
		s := t.OfProfile(profile)
		for _, pattern := range h.folders {
			folders, _ := filepath.Glob(strings.Replace(pattern, "~", home, 1))
			for i := 0; i < len(folders) && !s.Installed && !t.Named; i++ {
				if found := At(t.Variables, folders[i]).Find(profile); found.Installed {
					s = found
				}
			}
		}
		plugins = append(plugins, s)
	}
	return plugins
}
