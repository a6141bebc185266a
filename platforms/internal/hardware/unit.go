package hardware

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/platforms/internal/families"
)

// unitFolders are where systemd looks for the system's units, highest priority first.
var unitFolders = []string{
	"/etc/systemd/system.control", "/run/systemd/transient", "/etc/systemd/system", "/run/systemd/system",
	"/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system",
}

// unit holds the words of each setting under [Service].
type unit map[string][]string

// readUnit reads a unit and its drop-ins. It is empty if there is no such unit, or if that is masked.
func readUnit(root tree, folders []string, name string) unit {
	names := []string{name}
	if template, _, isInstance := strings.Cut(name, "@"); isInstance {
		names = append(names, template+"@.service")
	}
	var file string
	// A drop-in hides any of the same name that has a lower priority. Those under service.d are for every service.
	dropIns := map[string]string{}
	for _, name := range append(names, "service") {
		for _, folder := range folders {
			if file == "" && root.exists(path.Join(folder, name)) {
				file = path.Join(folder, name)
			}
			files, _ := root.list(path.Join(folder, name+".d"))
			for _, dropIn := range files {
				if strings.HasSuffix(dropIn, ".conf") {
					dropIns[dropIn] = cmp.Or(dropIns[dropIn], path.Join(folder, name+".d", dropIn))
				}
			}
		}
	}
	u := unit{}
	if u.add(root.text(file)); len(u) == 0 {
		return u
	}
	for _, dropIn := range slices.Sorted(maps.Keys(dropIns)) {
		u.add(root.text(dropIns[dropIn]))
	}
	return u
}

// add applies one file. An empty value clears what earlier lines have set.
func (u unit) add(text string) {
	inService := false
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line = strings.TrimSpace(line)
		key, value, isSetting := strings.Cut(line, "=")
		switch key = strings.TrimSpace(key); {
		case strings.HasPrefix(line, "["):
			inService = line == "[Service]"
		case !inService || !isSetting:
		case value == "":
			delete(u, key)
		default:
			for word := range strings.FieldsSeq(value) {
				u[key] = append(u[key], strings.Trim(word, `"'`))
			}
		}
	}
}

// last returns the value of a setting that has just one.
func (u unit) last(key string) string {
	if words := u[key]; len(words) > 0 {
		return words[len(words)-1]
	}
	return ""
}

func (u unit) isOn(key string) bool {
	return slices.Contains([]string{"1", "yes", "y", "true", "t", "on"}, strings.ToLower(u.last(key)))
}

// variables returns those that the unit sets.
func (u unit) variables(root tree) map[string]string {
	variables := map[string]string{}
	for _, word := range u["Environment"] {
		name, value, _ := strings.Cut(word, "=")
		variables[name] = value
	}
	for _, file := range u["EnvironmentFile"] {
		maps.Copy(variables, root.settings(strings.TrimPrefix(file, "-")))
	}
	return variables
}

// recordedNames returns the names of the variables of drivers and loaders. The others may be private.
func recordedNames(variables map[string]string) []string {
	names := slices.AppendSeq([]string{}, maps.Keys(variables))
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return !families.IsRecorded(name) })
}
