package hardware

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/internal/families"
)

// knownServices are the accounts that packages make for programs which compute with OpenCL, and their units.
var knownServices = []platforms.Service{
	{Account: "fahclient", Unit: "FAHClient.service"},
	{Account: "fah-client", Unit: "fah-client.service"},
	{Account: "fah", Unit: "foldingathome.service"},
	{Account: "boinc", Unit: "boinc-client.service"},
	{Account: "jellyfin", Unit: "jellyfin.service"},
	{Account: "emby", Unit: "emby-server.service"},
}

// unitFolders are where systemd looks for units, highest priority first.
var unitFolders = []string{"/etc/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system"}

// Services returns the background users of OpenCL under sysroot or on this machine: the known ones, and any whose
// unit starts a program in appDir.
func Services(sysroot, appDir string, nodes []platforms.Node) (services []platforms.Service) {
	if len(nodes) == 0 {
		return nil
	}
	root := tree{sysroot}
	passwd, groups := root.text("/etc/passwd"), root.text("/etc/group")
	for _, s := range append(unitsIn(root, appDir), knownServices...) {
		unit := readUnit(root, s.Unit)
		if users := unit["User"]; users != nil {
			s.Account = users[len(users)-1]
		}
		user := accountNamed(passwd, s.Account)
		if user == nil || user[2] == "0" || slices.ContainsFunc(services, func(other platforms.Service) bool { return other.Account == s.Account }) {
			continue
		}
		member := slices.Concat(groupsOf(groups, user), unit["Group"], unit["SupplementaryGroups"])
		for _, node := range nodes {
			mode, _ := strconv.ParseUint(node.Mode, 8, 32)
			if mode&0o006 != 0o006 && (mode&0o060 != 0o060 || !slices.Contains(member, node.Group)) {
				s.Closed = append(s.Closed, node.Path)
			}
		}
		if len(unit) == 0 {
			s.Unit = ""
		} else {
			s.Variables = unitVariables(root, unit)
		}
		services = append(services, s)
	}
	return services
}

// unitsIn returns the units that start a program in a folder.
func unitsIn(root tree, appDir string) (services []platforms.Service) {
	if appDir == "" {
		return nil
	}
	for _, folder := range unitFolders[:2] {
		names, _ := root.list(folder)
		for _, name := range names {
			if strings.HasSuffix(name, ".service") && strings.Contains(root.text(path.Join(folder, name)), "ExecStart="+root.inside(appDir)+"/") {
				services = append(services, platforms.Service{Unit: name, OfApp: true})
			}
		}
	}
	return services
}

// readUnit returns the words of each setting of a unit and its drop-ins.
func readUnit(root tree, name string) map[string][]string {
	var text string
	for _, folder := range unitFolders {
		text = cmp.Or(text, root.text(path.Join(folder, name)))
	}
	dropIns := path.Join(unitFolders[0], name+".d")
	files, _ := root.list(dropIns)
	for _, file := range files {
		text += "\n" + root.text(path.Join(dropIns, file))
	}
	settings := map[string][]string{}
	for line := range strings.Lines(text) {
		if key, value, found := strings.Cut(line, "="); found {
			key = strings.TrimSpace(key)
			settings[key] = append(settings[key], strings.Fields(value)...)
		}
	}
	return settings
}

func unitVariables(root tree, unit map[string][]string) []string {
	names := []string{}
	for _, word := range unit["Environment"] {
		name, _, _ := strings.Cut(strings.Trim(word, `"'`), "=")
		names = append(names, name)
	}
	for _, file := range unit["EnvironmentFile"] {
		names = slices.AppendSeq(names, maps.Keys(root.settings(strings.TrimPrefix(file, "-"))))
	}
	// Only the variables of drivers and loaders are kept: the others may be private.
	names = slices.DeleteFunc(names, func(name string) bool { return !families.IsRecorded(name) })
	slices.Sort(names)
	return names
}
