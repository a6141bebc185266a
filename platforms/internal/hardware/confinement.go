package hardware

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms"
)

// ownFolders are the settings that make a writable folder for a unit, and where each puts it.
var ownFolders = map[string]string{
	"StateDirectory": "/var/lib", "CacheDirectory": "/var/cache", "RuntimeDirectory": "/run", "LogsDirectory": "/var/log",
}

// deviceGroups gives the name in /proc/devices, by which DeviceAllow can mean a device file, for the start of its path.
var deviceGroups = map[string][]string{
	"/dev/dri/":       {"drm"},
	"/dev/kfd":        {"kfd"},
	"/dev/nvidia":     {"nvidia", "nvidia-frontend", "nvidiactl"},
	"/dev/nvidia-uvm": {"nvidia-uvm"},
}

// withheld returns what the unit's settings keep from a driver, given its account's home folder.
func (u unit) withheld(root tree, home string, nodes []platforms.Node) (all []platforms.Withheld) {
	add := func(what platforms.Resource, path, setting string) {
		if setting != "" {
			isFolder := what != platforms.ResourceDevice && path != ""
			all = append(all, platforms.Withheld{What: what, Path: path, ReadOnly: isFolder, Setting: setting, Value: u.valueOf(setting)})
		}
	}
	variables := u.variables(root)
	variables["HOME"] = cmp.Or(variables["HOME"], home)
	for _, folder := range driverFolders(func(name string) string { return variables[name] }) {
		add(folder.What, folder.Path, u.forbidsWriting(folder.Path))
	}
	if u.isOn("MemoryDenyWriteExecute") {
		add(platforms.ResourceCode, "", "MemoryDenyWriteExecute")
	}
	for _, node := range nodes {
		add(platforms.ResourceDevice, node.Path, u.forbidsDevice(node.Path))
	}
	return all
}

// valueOf returns a setting's value, unless that is a list.
func (u unit) valueOf(setting string) string {
	if setting == "DeviceAllow" || strings.HasSuffix(setting, "Paths") {
		return ""
	}
	return u.last(setting)
}

// forbidsWriting returns the setting that closes a folder, or "". As in systemd, the longest path decides.
func (u unit) forbidsWriting(folder string) (setting string) {
	longest := -1
	rule := func(holds bool, closedBy string, paths ...string) {
		for _, above := range paths {
			if holds && isWithin(folder, above) && len(above) >= longest {
				longest, setting = len(above), closedBy
			}
		}
	}
	homes, home := []string{"/home", "/root", "/run/user"}, u.last("ProtectHome")
	rule(u.last("ProtectSystem") == "strict", "ProtectSystem", "/")
	rule(u.isOn("DynamicUser"), "DynamicUser", "/")
	rule(true, "", "/dev") // Those two leave it alone.
	rule(u.isOn("ProtectHome") || home == "read-only" || home == "tmpfs", "ProtectHome", homes...)
	rule(u.isOn("PrivateTmp") || u.last("PrivateTmp") == "disconnected" || u.isOn("DynamicUser"), "", "/tmp", "/var/tmp")
	for key, parent := range ownFolders {
		for _, name := range u[key] {
			rule(true, "", path.Join(parent, name))
		}
	}
	rule(true, "", u.paths("ReadWritePaths", "ReadWriteDirectories", "BindPaths")...)
	rule(true, "", slices.DeleteFunc(u.paths("TemporaryFileSystem"), func(dir string) bool { return slices.Contains(u["TemporaryFileSystem"], dir+":ro") })...)
	rule(true, "ReadOnlyPaths", u.paths("ReadOnlyPaths", "ReadOnlyDirectories")...)
	rule(true, "InaccessiblePaths", u.paths("InaccessiblePaths", "InaccessibleDirectories")...)
	return setting
}

// forbidsDevice returns the setting that closes a device file, or "".
func (u unit) forbidsDevice(node string) string {
	covers := func(key string) bool {
		return slices.ContainsFunc(u.paths(key), func(above string) bool { return isWithin(node, above) })
	}
	switch policy := u.last("DevicePolicy"); {
	case covers("InaccessiblePaths"):
		return "InaccessiblePaths"
	case u.isOn("PrivateDevices") && (!covers("BindPaths") || !u.allowsDevice(node)):
		return "PrivateDevices"
	case u.allowsDevice(node):
		return ""
	case policy == "closed" || policy == "strict":
		return "DevicePolicy"
	case len(u["DeviceAllow"]) > 0: // Naming any device closes the rest.
		return "DeviceAllow"
	}
	return ""
}

// allowsDevice reports whether DeviceAllow opens a device file for reading and writing.
func (u unit) allowsDevice(node string) bool {
	var kind string
	for start := range deviceGroups {
		if strings.HasPrefix(node, start) && len(start) > len(kind) {
			kind = start
		}
	}
	words := u["DeviceAllow"]
	for i, word := range words {
		access := "rwm"
		if i+1 < len(words) && strings.Trim(words[i+1], "rwm") == "" {
			access = words[i+1]
		}
		pattern, isGroup := strings.CutPrefix(word, "char-")
		inGroup := isGroup && slices.ContainsFunc(deviceGroups[kind], func(group string) bool {
			matches, _ := path.Match(pattern, group)
			return matches
		})
		if (word == node || inGroup) && strings.Contains(access, "r") && strings.Contains(access, "w") {
			return true
		}
	}
	return false
}

// paths returns the paths that some settings list, without their marks and options.
func (u unit) paths(keys ...string) (paths []string) {
	for _, key := range keys {
		for _, word := range u[key] {
			parts := strings.Split(strings.TrimLeft(word, "-+"), ":")
			if len(parts) > 1 && path.IsAbs(parts[1]) { // A bind mount's destination.
				parts = parts[1:]
			}
			paths = append(paths, path.Clean(parts[0]))
		}
	}
	return paths
}

func isWithin(name, folder string) bool {
	return folder == "/" || strings.HasPrefix(name+"/", folder+"/")
}

// driverFolders returns the folders in which drivers write, under some variables.
func driverFolders(getenv func(string) string) []platforms.Withheld {
	folders := []platforms.Withheld{
		{What: platforms.ResourceTemp, Path: cmp.Or(getenv(platforms.ResourceTemp.Variable()), "/tmp")},
		{What: platforms.ResourceCache, Path: cmp.Or(getenv(platforms.ResourceCache.Variable()), path.Join(getenv("HOME"), ".cache"))},
		{What: platforms.ResourceSharedMemory, Path: "/dev/shm"},
	}
	// A path with one of systemd's specifiers, such as %C, or with no home before it, cannot be judged.
	return slices.DeleteFunc(folders, func(f platforms.Withheld) bool { return !path.IsAbs(f.Path) })
}
