package hardware

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/platforms"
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

// Services returns the background users of OpenCL under sysroot or on this machine: the known ones, and any whose
// unit starts a program in appDir.
func Services(sysroot, appDir string, nodes []platforms.Node) (services []platforms.Service) {
	root := tree{sysroot}
	passwd, groups := root.text("/etc/passwd"), root.text("/etc/group")
	for _, s := range append(unitsIn(root, appDir), knownServices...) {
		unit := readUnit(root, unitFolders, s.Unit)
		s.Account = cmp.Or(unit.last("User"), s.Account, "root")
		user := accountNamed(passwd, s.Account)
		if len(unit) == 0 {
			s.Unit = ""
		} else {
			s.Variables, s.Withheld = recordedNames(unit.variables(root)), unit.withheld(root, homeOf(user), nodes)
		}
		hasAccount := user != nil && user[2] != "0" && len(nodes) > 0
		isKnown := slices.ContainsFunc(services, func(other platforms.Service) bool {
			return other.Account == s.Account && (s.Withheld == nil || other.Unit == s.Unit)
		})
		if isKnown || !hasAccount && s.Withheld == nil {
			continue
		}
		if hasAccount {
			s.Closed = closedTo(slices.Concat(groupsOf(groups, user), unit["Group"], unit["SupplementaryGroups"]), nodes)
		}
		services = append(services, s)
	}
	return services
}

// ServiceOf completes a running service with what its unit says.
func ServiceOf(sysroot string, s platforms.Service, nodes []platforms.Node) *platforms.Service {
	root, folders := tree{sysroot}, unitFolders
	home := homeOf(accountNamed(root.text("/etc/passwd"), s.Account))
	if s.OfUser {
		folders = []string{home + "/.config/systemd/user", "/etc/systemd/user", home + "/.local/share/systemd/user", "/usr/lib/systemd/user"}
	}
	if unit := readUnit(root, folders, s.Unit); len(unit) > 0 {
		s.Variables, s.Withheld = recordedNames(unit.variables(root)), unit.withheld(root, home, nodes)
	}
	return &s
}

// closedTo returns the device files that an account with some groups may not open.
func closedTo(groups []string, nodes []platforms.Node) (closed []string) {
	for _, node := range nodes {
		mode, _ := strconv.ParseUint(node.Mode, 8, 32)
		if mode&0o006 != 0o006 && (mode&0o060 != 0o060 || !slices.Contains(groups, node.Group)) {
			closed = append(closed, node.Path)
		}
	}
	return closed
}

// unitsIn returns the units that start a program in a folder.
func unitsIn(root tree, appDir string) (services []platforms.Service) {
	if appDir == "" {
		return nil
	}
	for _, folder := range []string{"/etc/systemd/system", "/usr/lib/systemd/system"} {
		names, _ := root.list(folder)
		for _, name := range names {
			if strings.HasSuffix(name, ".service") && strings.Contains(root.text(path.Join(folder, name)), "ExecStart="+root.inside(appDir)+"/") {
				services = append(services, platforms.Service{Unit: name, OfApp: true})
			}
		}
	}
	return services
}
