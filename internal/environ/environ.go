// Package environ reads a list of environment variables as package os reads this process's.
package environ

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Env holds NAME=VALUE entries, of which the last for a name counts. Nil stands for this process's own, as in exec.Cmd.
type Env []string

// List returns the entries. The caller may change them.
func (e Env) List() []string {
	if e == nil {
		return os.Environ()
	}
	return slices.Clone(e)
}

// Lookup is os.LookupEnv.
func (e Env) Lookup(name string) (value string, set bool) {
	if e == nil {
		return os.LookupEnv(name)
	}
	for _, entry := range slices.Backward(e) {
		if sets(entry, name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Get is os.Getenv.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With returns a copy with the changes made. An empty value removes a variable.
func (e Env) With(changes map[string]string) Env {
	changed := e.List()
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if changed = slices.DeleteFunc(changed, func(entry string) bool { return sets(entry, name) }); changes[name] != "" {
			changed = append(changed, name+"="+changes[name])
		}
	}
	return changed
}

func sets(entry, name string) bool {
	if len(entry) <= len(name) || entry[len(name)] != '=' {
		return false
	}
	return entry[:len(name)] == name || runtime.GOOS == "windows" && strings.EqualFold(entry[:len(name)], name)
}

// LookPath is exec.LookPath. Like that, it never finds a program through a relative folder on PATH.
func (e Env) LookPath(name string) (string, error) {
	if e == nil || filepath.Base(name) != name {
		return exec.LookPath(name)
	}
	for _, folder := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// FindCommand looks for a command that the user typed as env(1) does. Unlike LookPath it goes through relative and
// empty entries of PATH too, and it has a default for PATH. On Windows the current folder comes after PATH, as
// cmd searches it and PowerShell does not.
func (e Env) FindCommand(name string) (string, error) {
	if runtime.GOOS == "windows" {
		path, err := e.LookPath(name)
		if here, missing := exec.LookPath(`.\` + name); err != nil && missing == nil {
			return filepath.Abs(here)
		}
		return path, err
	}
	if strings.Contains(name, "/") {
		return e.LookPath(name)
	}
	var denied error
	for folder := range strings.SplitSeq(e.SearchPath(), ":") {
		file := cmp.Or(folder, ".") + "/" + name
		if path, err := exec.LookPath(file); err == nil {
			return path, nil
		}
		if _, err := os.Stat(file); err == nil && denied == nil && name != "" {
			denied = fmt.Errorf("%s: %w", file, os.ErrPermission)
		}
	}
	return "", &exec.Error{Name: name, Err: cmp.Or(denied, exec.ErrNotFound)}
}

// SearchPath returns PATH or, if that is not set, what a Unix system searches then.
func (e Env) SearchPath() string {
	if path, set := e.Lookup("PATH"); set || runtime.GOOS == "windows" {
		return path
	}
	return "/bin:/usr/bin"
}

// ActiveApp returns the folder of the active venv or conda environment, or "".
func (e Env) ActiveApp() string {
	for _, variable := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		if info, err := os.Stat(e.Get(variable)); err == nil && info.IsDir() {
			return e.Get(variable)
		}
	}
	return ""
}

// Scheduler returns "Slurm", "PBS" or "LSF" inside one of its jobs, and otherwise "".
func (e Env) Scheduler() string {
	for _, s := range [][2]string{{"SLURM_JOB_ID", "Slurm"}, {"PBS_JOBID", "PBS"}, {"LSB_JOBID", "LSF"}} {
		if e.Get(s[0]) != "" {
			return s[1]
		}
	}
	return ""
}

// IsMask reports whether a variable is one by which a scheduler gives a job its devices. Nothing may widen that.
func IsMask(name string) bool {
	return strings.HasSuffix(name, "_VISIBLE_DEVICES") || slices.Contains(Masks, name)
}

// Masks are the ones that schedulers set.
var Masks = []string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}

// Mask returns the Masks that are set, as one text.
func (e Env) Mask() (text string) {
	for _, name := range Masks {
		if value, isSet := e.Lookup(name); isSet {
			text += name + "=" + value + " "
		}
	}
	return text
}
