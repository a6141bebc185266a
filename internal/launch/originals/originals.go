// Package originals is the record that a launch leaves in its program's variables: how to undo the launch, and what it
// was asked for.
package originals

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/source/locate"
)

// Variable holds the record.
const Variable = "CLRESOLVE_ORIGINALS"

const version = 1

// NoNode is the Node of a launch that has looked at no computer's drivers.
const NoNode = "-"

// Record describes one launch.
type Record struct {
	Version int `json:"version"`
	// Replaced gives a variable's value before and after. Empty means unset.
	Replaced map[string][2]string `json:"replaced"`
	// Prepended gives the folders that went on a search path.
	Prepended map[string][]string `json:"prepended"`
	Flags     Flags               `json:"flags,omitzero"`
	// Guess is the prefix that the launch took without being told. It is left out if the user gave --app, --prefix or --device.
	Guess string `json:"guess,omitempty"`
	// Node is the computer on which the launch was made. A scheduler takes its variables to others.
	Node string `json:"node,omitempty"`
	// Mask is what limited its devices. Each step of a job may be given others.
	Mask string `json:"mask,omitempty"`
}

// Holds reports whether Python's hook must leave the launch alone, where its environment has that prefix. It replaces
// one that guessed another, or that describes other devices than the variables allow.
func (r Record) Holds(prefix string, env environ.Env) bool {
	node, _ := os.Hostname()
	return (r.Guess == "" || r.Guess == prefix || locate.SameFile(r.Guess, prefix)) && (r.Node == "" || r.Node == node && r.Mask == env.Mask())
}

// Flags are what a command inside the launch inherits. The paths are absolute.
type Flags struct {
	Prefix string `json:"prefix,omitempty"`
	App    string `json:"app,omitempty"`
	Loader string `json:"loader,omitempty"`
	Device string `json:"device,omitempty"`
}

// Read returns the record of the launch that the variables come from. Its Version is 0 if there is none.
func Read(env environ.Env) Record {
	data, _ := base64.RawURLEncoding.DecodeString(env.Get(Variable))
	var r Record
	if json.Unmarshal(data, &r) != nil || r.Version != version {
		return Record{}
	}
	return r
}

// Encode returns the value for Variable.
func (r Record) Encode() string {
	r.Version = version
	data, _ := json.Marshal(r) // It is plain data.
	return base64.RawURLEncoding.EncodeToString(data)
}

// Undo returns the changes that take variables back to what they were before their launch, if they come from one.
// It leaves alone those that have been changed since.
func Undo(env environ.Env) map[string]string {
	changes, r := map[string]string{}, Read(env)
	if r.Version == 0 {
		return changes
	}
	for name, values := range r.Replaced {
		// An earlier release set masks. A job that was submitted from there may have been given the same value.
		if env.Get(name) == values[1] && !environ.IsMask(name) {
			changes[name] = values[0]
		}
	}
	for name, folders := range r.Prepended {
		list := strings.Split(env.Get(name), string(filepath.ListSeparator))
		for _, folder := range folders {
			if i := slices.Index(list, folder); i >= 0 {
				list = slices.Delete(list, i, i+1)
			}
		}
		changes[name] = strings.Join(list, string(filepath.ListSeparator))
	}
	changes[Variable] = ""
	return changes
}

// Outside returns the variables as they were before the launch that they come from, if any.
func Outside(env environ.Env) environ.Env {
	if changes := Undo(env); len(changes) > 0 {
		return env.With(changes)
	}
	return env
}
