package repair

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/platforms"
)

const (
	scriptHeader = "# Written by `clresolve fix`. `clresolve fix --undo` removes it.\n"
	// The scripts keep the user's own value of a variable, and give it back.
	setVariable     = "[ -z \"${%[1]s+set}\" ] || export CLRESOLVE_SAVED_%[1]s=\"$%[1]s\"\nexport %[1]s=%[2]s\n"
	restoreVariable = "unset %[1]s\n[ -z \"${CLRESOLVE_SAVED_%[1]s+set}\" ] || export %[1]s=\"$CLRESOLVE_SAVED_%[1]s\"\nunset CLRESOLVE_SAVED_%[1]s\n"
)

// activation has `conda activate` set the drivers' switches. Cures that are tied to one user, or that would reach
// every program in the shell, are left to `clresolve run`.
func (s repairRoot) activation(m *platforms.Machine, healthy []*platforms.Driver) []Repair {
	switches := map[string]string{}
	for _, driver := range healthy {
		maps.Copy(switches, driver.Env)
	}
	for _, name := range []string{"LD_PRELOAD", "POCL_CACHE_DIR", platforms.ResourceTemp.Variable(), platforms.ResourceCache.Variable()} {
		delete(switches, name)
	}
	if len(switches) == 0 {
		return nil
	}
	path := filepath.Join(s.root, "etc", "conda", "activate.d", "clresolve.sh")
	current, _ := os.ReadFile(path)
	// Keep the variables of an earlier repair. In an active environment they are already set, so the probe does not
	// report them as needed.
	for name, value := range m.Env {
		if _, needed := switches[name]; !needed && strings.Contains(string(current), assignment(name, value)) {
			switches[name] = value
		}
	}
	activate, deactivate, names := scriptHeader, scriptHeader, slices.Sorted(maps.Keys(switches))
	for _, name := range names {
		activate += assignment(name, switches[name])
		deactivate += fmt.Sprintf(restoreVariable, name)
	}
	if string(current) == activate {
		return nil
	}
	r := Repair{Summary: "set " + strings.Join(names, " and ") + " each time the environment is activated, from the next time on", atActivation: true}
	r.change(path, &activate)
	r.change(filepath.Join(s.root, "etc", "conda", "deactivate.d", "clresolve.sh"), &deactivate)
	return []Repair{r}
}

func assignment(name, value string) string {
	return fmt.Sprintf(setVariable, name, shell.SingleQuote(value))
}
