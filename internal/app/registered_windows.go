package app

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows/registry"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/manifest"
)

const currentVersion = `SOFTWARE\Microsoft\Windows\CurrentVersion\`

// installations returns the programs that Settings lists, those that the Run box knows, and the folders in the usual places.
func installations(vars environ.Env) (all []installation) {
	eachKey(currentVersion+"Uninstall", func(_ string, key registry.Key) {
		dir := textOf(key, "InstallLocation")
		if dir == "" { // NSIS writes none unless it is told to.
			uninstaller, _, _ := strings.Cut(textOf(key, "UninstallString"), `"`)
			dir = filepath.Dir(uninstaller)
		}
		all = append(all, installation{name: textOf(key, "DisplayName"), dir: dir, version: textOf(key, "DisplayVersion")})
	})
	eachKey(currentVersion+"App Paths", func(name string, key registry.Key) {
		all = append(all, installation{name: name, dir: filepath.Dir(textOf(key, ""))})
	})
	for _, parent := range []string{vars.Get("ProgramFiles"), vars.Get("ProgramFiles(x86)"), filepath.Join(vars.Get("LOCALAPPDATA"), "Programs")} {
		for _, name := range fileNames(parent) {
			all = append(all, installation{name: name, dir: filepath.Join(parent, name)})
		}
	}
	return slices.DeleteFunc(all, func(i installation) bool { return !filepath.IsAbs(i.dir) })
}

// registeredPythons returns the folders of python.org's Pythons, the newest first. By default they are not on PATH.
func registeredPythons() (folders []string) {
	versions := map[string]string{}
	eachKey(`SOFTWARE\Python\PythonCore`, func(version string, key registry.Key) {
		if paths, err := registry.OpenKey(key, "InstallPath", registry.QUERY_VALUE); err == nil {
			if dir := textOf(paths, ""); filepath.IsAbs(dir) {
				folders, versions[dir] = append(folders, dir), version
			}
			paths.Close()
		}
	})
	slices.SortStableFunc(folders, func(a, b string) int {
		return slices.Compare(manifest.VersionNumbers(versions[b]), manifest.VersionNumbers(versions[a]))
	})
	return folders
}

// eachKey visits the keys under a path: the user's, the machine's, and those of 32-bit installers.
func eachKey(path string, visit func(name string, key registry.Key)) {
	for i, root := range []registry.Key{registry.CURRENT_USER, registry.LOCAL_MACHINE, registry.LOCAL_MACHINE} {
		access := registry.READ | [...]uint32{0, registry.WOW64_64KEY, registry.WOW64_32KEY}[i]
		parent, err := registry.OpenKey(root, path, access)
		if err != nil {
			continue
		}
		names, _ := parent.ReadSubKeyNames(0)
		for _, name := range names {
			if key, err := registry.OpenKey(parent, name, access); err == nil {
				visit(name, key)
				key.Close()
			}
		}
		parent.Close()
	}
}

// textOf returns a value with its variables expanded, and with no quotes around it.
func textOf(key registry.Key, name string) string {
	text, kind, _ := key.GetStringValue(name)
	if kind == registry.EXPAND_SZ {
		text, _ = registry.ExpandString(text)
	}
	return strings.Trim(text, `"`)
}
