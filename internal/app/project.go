package app

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/internal/source/locate"
	"github.com/clresolve/clresolve/internal/wordlist"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Project is a folder whose tool makes an environment from a lock. Packages must go in through that tool.
type Project struct {
	// Tool is "pixi" or "uv", or "" for an environment that belongs to no project.
	Tool string
	Dir  string
	// Environment is the name of the environment's own folder.
	Environment string
}

// projectKinds says how each tool lays a project out.
var projectKinds = []struct {
	tool string
	// marks are the files of which a project has one, and envs is a pattern for its environments.
	marks []string
	envs  string
	// create is the tool's command that makes the environment.
	create string
	// projectFlags and envFlags are the options by which its `run` is given a project and one of the environments.
	projectFlags, envFlags []string
}{
	{"pixi", []string{"pixi.toml", "pixi.lock"}, ".pixi/envs/*", "install --manifest-path", []string{"-m", "--manifest-path"}, []string{"-e", "--environment"}},
	{"uv", []string{"uv.lock"}, ".venv", "sync --project", []string{"--project", "--directory"}, nil},
}

func hasAny(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return locate.IsFile(filepath.Join(dir, name)) })
}

// Project returns the project that the environment belongs to.
func (e *Environment) Project() Project {
	for _, kind := range projectKinds {
		dir := filepath.Join(e.Dir, strings.Repeat("../", strings.Count(kind.envs, "/")+1))
		if e.Dir != "" && hasAny(dir, kind.marks) && slices.Contains(glob(dir, kind.envs), e.Dir) {
			return Project{kind.tool, dir, filepath.Base(e.Dir)}
		}
	}
	return Project{}
}

// environmentOfProject returns the environment that a project's folder stands for. Any other path is returned as it is.
func environmentOfProject(vars environ.Env, dir string) (string, error) {
	if !locate.IsFolder(dir) || probe.AppOf(filepath.Join(dir, "python")) == dir {
		return dir, nil
	}
	for _, kind := range projectKinds {
		envs := glob(dir, kind.envs)
		for _, preferred := range []string{vars.ActiveApp(), filepath.Join(dir, filepath.Dir(kind.envs), "default")} {
			if i := slices.IndexFunc(envs, func(env string) bool { return locate.SameFile(env, preferred) }); i >= 0 {
				return envs[i], nil
			}
		}
		switch {
		case len(envs) == 1:
			return envs[0], nil
		case len(envs) > 1:
			return "", manifest.Errorf(manifest.CodeUsage, "the project %s has several environments, and none is the default", dir).
				WithFix("give --app one of " + wordlist.Join(envs, "or"))
		case hasAny(dir, kind.marks):
			return "", manifest.Errorf(manifest.CodeUsage, "the %s project %s has no environment yet", kind.tool, dir).
				WithFix("make it first", manifest.Shell(kind.tool+" "+kind.create+" "+shell.Quote(runtime.GOOS, dir))...)
		}
	}
	return dir, nil
}

// environmentOfRun returns the environment in which `pixi run` or `uv run` starts its program, or "" for any other command.
func environmentOfRun(vars environ.Env, tool string, args []string) string {
	for _, kind := range projectKinds {
		if kind.tool != tool || !slices.Contains(args, "run") {
			continue
		}
		options := toolOptions(args, slices.Concat(kind.projectFlags, kind.envFlags))
		value := func(flags []string) (found string) {
			for _, flag := range flags {
				found = cmp.Or(found, options[flag])
			}
			return found
		}
		for dir := absolute(cmp.Or(value(kind.projectFlags), ".")); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if !hasAny(dir, kind.marks) {
				continue
			} else if name := value(kind.envFlags); name != "" {
				dir = filepath.Join(dir, filepath.Dir(kind.envs), name)
			}
			if env, _ := environmentOfProject(vars, dir); locate.IsFolder(env) { // The tool will make one that is missing.
				return env
			}
			break
		}
	}
	return ""
}

// toolOptions returns the values of those flags that stand before the program, whose own may have the same names.
func toolOptions(args, flags []string) map[string]string {
	values := map[string]string{}
	for i := 0; i < len(args) && (args[i] == "run" || strings.HasPrefix(args[i], "-")); i++ {
		name, value, isJoined := strings.Cut(args[i], "=")
		if slices.Contains(flags, name) && !isJoined && i+1 < len(args) {
			i++
			value = args[i]
		}
		values[name] = value
	}
	return values
}
