package launch

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/platforms/probe"
)

// originalsVariable carries, into the launched environment, what it takes to undo the launch.
const originalsVariable = "CLRESOLVE_ORIGINALS"

type originals struct {
	Version int `json:"version"`
	// Replaced gives a variable's value before and after. Empty means unset.
	Replaced map[string][2]string `json:"replaced"`
	// Prepended gives the folders that went on a search path.
	Prepended map[string][]string `json:"prepended"`
}

// set adds variables, leaving out those that are to be removed and are not there.
func (e *Environment) set(variables map[string]string) {
	for name, value := range variables {
		if _, present := e.base.Lookup(name); value != "" || present {
			e.Variables[name] = value
		}
	}
}

func (e *Environment) recordOriginals() {
	record := originals{Version: 1, Replaced: map[string][2]string{}, Prepended: map[string][]string{}}
	for name, value := range e.Variables {
		if before := e.base.Get(name); name == "PATH" || name == "PYTHONPATH" || name == probe.LibraryPathVariable() {
			record.Prepended[name] = strings.Split(strings.TrimSuffix(value, listSeparator+before), listSeparator)
		} else {
			record.Replaced[name] = [2]string{before, value}
		}
	}
	data, _ := json.Marshal(record) // It is plain data.
	e.Variables[originalsVariable] = base64.RawURLEncoding.EncodeToString(data)
}

// undo returns the changes that take variables back to what they were before a launch. It leaves alone those that
// have been changed since.
func undo(env environ.Env) map[string]string {
	changes := map[string]string{}
	data, _ := base64.RawURLEncoding.DecodeString(env.Get(originalsVariable))
	var record originals
	if json.Unmarshal(data, &record) != nil || record.Version != 1 {
		return changes
	}
	for name, values := range record.Replaced {
		if env.Get(name) == values[1] {
			changes[name] = values[0]
		}
	}
	for name, folders := range record.Prepended {
		list := strings.Split(env.Get(name), listSeparator)
		for _, folder := range folders {
			if i := slices.Index(list, folder); i >= 0 {
				list = slices.Delete(list, i, i+1)
			}
		}
		changes[name] = strings.Join(list, listSeparator)
	}
	changes[originalsVariable] = ""
	return changes
}

// Outside returns variables, given as in exec.Cmd's Env, as they were before the launch that they come from, if any.
func Outside(env []string) []string {
	if changes := undo(env); len(changes) > 0 {
		return environ.Env(env).With(changes)
	}
	return env
}

// Leave takes this process's variables back to what they were before a launch environment was entered, except those
// that have been changed since. It returns the names of the variables that it changed.
// [Prepare] and package installer need no such call: they look outside a launch by themselves.
func Leave() (changed []string) {
	changes := undo(nil)
	_ = setAll(changes) // Only a name that was never a variable's can fail.
	return slices.Collect(maps.Keys(changes))
}

// Enter sets the variables in this process, for the programs that it goes on to start. It leaves any earlier launch
// first, so one call of Leave is always enough.
func (e *Environment) Enter() error {
	Leave()
	return setAll(e.Variables)
}

func setAll(variables map[string]string) (err error) {
	for name, value := range variables {
		if value == "" {
			err = errors.Join(err, os.Unsetenv(name))
		} else {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}
