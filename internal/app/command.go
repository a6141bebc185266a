package app

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/source/locate"
)

// wrappers start the program that is among their arguments, and have no environment of their own.
var wrappers = strings.Fields("env time timeout nice ionice nohup setsid stdbuf taskset numactl chrt xvfb-run strace ltrace " +
	"prime-run optirun srun mpirun mpiexec")

// schedulers run their work on other computers, with the variables of this one.
var schedulers = strings.Fields("srun sbatch qsub bsub")

// findProgram returns the program that a command really starts, or nil if that cannot be told.
func (t *Target) findProgram(command []string) *Program {
	vars := t.Variables.With(map[string]string{"PATH": strings.Join(append(t.pluginFolders(), t.Variables.SearchPath()), string(filepath.ListSeparator))})
	for i, word := range command {
		if name, value, assigns := strings.Cut(word, "="); i > 0 && assigns && name == "PATH" {
			vars = vars.With(map[string]string{name: value})
			continue
		}
		path, err := vars.FindCommand(word)
		name := strings.TrimSuffix(filepath.Base(path), ".exe")
		if err == nil && slices.Contains(schedulers, name) {
			t.Scheduler = name
		}
		project := environmentOfRun(t.Variables, name, command[i+1:])
		switch {
		case err != nil && i == 0 && filepath.IsAbs(word) && locate.IsFile(word): // A script that is only checked.
			return readProgram(t.Variables, word, t.scriptEnvironment())
		case err != nil && i == 0:
			return nil
		case err != nil, slices.Contains(wrappers, name): // A wrapper's own options are no programs.
		case project != "":
			return &Program{Path: path, Env: At(t.Variables, project), isScript: true}
		default:
			return readProgram(t.Variables, path, nil)
		}
	}
	return nil
}

// scriptEnvironment returns the environment for a script that names no interpreter of its own, or nil for PATH's.
func (t *Target) scriptEnvironment() *Environment {
	if t.Env.Dir == "" && t.Env.Python == "" {
		return nil
	}
	return t.Env
}

// pluginFolders returns the folders that a launch puts on PATH, in their order there.
func (t *Target) pluginFolders() (folders []string) {
	for _, e := range slices.Backward(t.Live.Entries) {
		for _, folder := range e.Paths.Bin {
			folders = append(folders, filepath.Join(t.Store.Path(e.Folder), folder))
		}
	}
	return folders
}
