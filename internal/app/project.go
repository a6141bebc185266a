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

// pyproject is the manifest that any Python project may have, whatever its tool.
const pyproject = "pyproject.toml"

// projectKind says how a tool lays a project out.
type projectKind struct {
	tool string
	// marks are the files of which a project has one, unless its pyproject.toml has a table whose name starts with table.
	marks []string
	table string
	// envs is a pattern for its environments, and create is the tool's command that makes one.
	envs, create string
	// projectFlags and envFlags are the options by which its `run` is given a project and one of the environments.
	projectFlags, envFlags []string
}

var projectKinds = []projectKind{
	{
		tool: "pixi", marks: []string{"pixi.toml", "pixi.lock"}, table: "tool.pixi", envs: ".pixi/envs/*", create: "install --manifest-path",
		projectFlags: []string{"-m", "--manifest-path"}, envFlags: []string{"-e", "--environment"},
	},
	{tool: "uv", marks: []string{"uv.lock"}, envs: ".venv", create: "sync --project", projectFlags: []string{"--project", "--directory"}},
}

// manages reports whether a folder is one of the tool's projects.
func (k projectKind) manages(dir string) bool {
	return hasAny(dir, k.marks) || k.table != "" && strings.Contains(string(readFile(filepath.Join(dir, pyproject))), "["+k.table)
}

func hasAny(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return locate.IsFile(filepath.Join(dir, name)) })
}

// Project returns the project that the environment belongs to.
func (e *Environment) Project() Project {
	if e.Dir == "" {
		return Project{}
	}
	// The environment may be named by a link into its project, or be a link out of it.
	real, _ := filepath.EvalSymlinks(e.Dir)
	for _, env := range []string{e.Dir, cmp.Or(real, e.Dir)} {
		for _, kind := range projectKinds {
			dir := filepath.Join(env, strings.Repeat("../", strings.Count(kind.envs, "/")+1))
			if slices.Contains(glob(dir, kind.envs), env) && kind.manages(dir) {
				return Project{kind.tool, dir, filepath.Base(env)}
			}
		}
	}
	return Project{}
}

// environmentOfProject returns the environment that a project's folder, manifest or lock stands for. Any other path is
// returned as it is.
func environmentOfProject(vars environ.Env, dir string) (string, error) {
	name := filepath.Base(dir)
	isMark := slices.ContainsFunc(projectKinds, func(k projectKind) bool { return slices.Contains(k.marks, name) })
	if (isMark || name == pyproject) && locate.IsFile(dir) {
		dir = filepath.Dir(dir)
	}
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
		if len(envs) == 1 {
			return envs[0], nil
		} else if len(envs) > 1 {
			return "", manifest.Errorf(manifest.CodeUsage, "the project %s has several environments, and none is the default", dir).
				WithFix("give --app one of " + wordlist.Join(envs, "or"))
		}
	}
	for _, kind := range projectKinds {
		if kind.manages(dir) {
			return "", manifest.Errorf(manifest.CodeUsage, "the %s project %s has no environment yet", kind.tool, dir).
				WithFix("make it first", manifest.Shell(kind.tool+" "+kind.create+" "+shell.Quote(runtime.GOOS, dir))...)
		}
	}
	// A bundle may ship a pyproject.toml too, beside a Python or a loader of its own.
	if hasAny(dir, []string{pyproject}) && At(vars, dir).Python == "" && probe.LoaderOf(dir) == "" {
		return "", manifest.Errorf(manifest.CodeUsage, "the project %s has no environment yet", dir).
			WithFix("make its .venv, as `uv sync` does, or give --app the environment if that is kept elsewhere")
	}
	return dir, nil
}

// environmentOfRun returns the environment in which `pixi run` or `uv run` starts its program, or "" for any other command.
func environmentOfRun(vars environ.Env, tool string, args []string) string {
	i := slices.IndexFunc(projectKinds, func(k projectKind) bool { return k.tool == tool })
	if i < 0 || !slices.Contains(args, "run") {
		return ""
	}
	kind := projectKinds[i]
	dir := absolute(cmp.Or(optionValue(args, kind.projectFlags), "."))
	for glob(dir, kind.envs) == nil && !kind.manages(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if name := optionValue(args, kind.envFlags); name != "" {
		dir = filepath.Join(dir, filepath.Dir(kind.envs), name)
	}
	env, _ := environmentOfProject(vars, dir)
	if env == "" || probe.AppOf(filepath.Join(env, "python")) != env { // The tool will make one that is missing.
		return ""
	}
	return env
}

// optionValue returns the value that a tool's own options give one of the flags, or "". Those options end at the first
// word that cannot be an option's value. If that misleads, the environment's hook puts the launch right.
func optionValue(args, flags []string) string {
	mayBeValue := false
	for i, arg := range args {
		isOption := strings.HasPrefix(arg, "-")
		if !isOption && !mayBeValue && arg != "run" {
			break
		}
		for _, flag := range flags {
			if arg == flag && i+1 < len(args) {
				return args[i+1]
			} else if value, isJoined := strings.CutPrefix(arg, flag); isJoined {
				return strings.TrimPrefix(value, "=")
			}
		}
		mayBeValue = isOption && !strings.Contains(arg, "=")
	}
	return ""
}
