// Package manager has an environment's own package manager install software into it: conda, mamba, micromamba,
// pixi, pip or uv. The tool runs with the user's settings, and clresolve cannot take back what it does.
package manager

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/prefix/conda"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// Command is one run of a package manager.
type Command struct {
	// Tool is its name in a sentence.
	Tool string
	// Args are the program and its arguments, as a user would type them.
	Args []string
	// isConda is whether it answers in conda's JSON.
	isConda bool
	// then is a command that must follow, or nil.
	then []string
}

// String returns the command as a shell reads it.
func (c *Command) String() string { return shell.Line(runtime.GOOS, c.Args...) }

// Choose returns the command that gives an environment a build of a profile's software that has OpenCL, in one of
// the versions. In a conda environment, conda-forge's package comes before the wheel.
func Choose(ctx context.Context, env *app.Environment, profile *manifest.Manifest, versions manifest.Range, offline bool) (*Command, error) {
	rules, facts, project := profile.Software, env.Facts(), env.Project()
	var plain *manifest.PlainBuild
	var build string
	hasOpenCL := func(origin manifest.Origin) bool {
		i := slices.IndexFunc(rules.PlainBuilds, func(b manifest.PlainBuild) bool {
			return b.From == origin && cmp.Or(b.OS, runtime.GOOS) == runtime.GOOS
		})
		if i >= 0 {
			plain, build = &rules.PlainBuilds[i], rules.PlainBuilds[i].Unless
		}
		return i < 0 || build != "" && origin == manifest.OriginConda
	}
	var origin manifest.Origin
	var packages []string
	switch {
	case facts.Kind == platforms.AppConda && rules.Conda != nil && hasOpenCL(manifest.OriginConda):
		origin, packages = manifest.OriginConda, rules.Conda
	case facts.Python != nil && rules.Pip != nil && hasOpenCL(manifest.OriginWheel):
		origin, packages = manifest.OriginWheel, rules.Pip
	case plain != nil:
		return nil, manifest.Errorf(manifest.CodeNeedUnmet, "the %s build of %s has no OpenCL, whatever the driver", plain.From, profile.Name).
			WithFix(cmp.Or(plain.Instead, "get a build that has it"))
	case rules.Pip != nil:
		return nil, manifest.Errorf(manifest.CodeUsage, "%s has no Python to install %s for", env.Dir, profile.Name).
			WithFix("give --app a venv, or a conda environment with Python in it")
	default:
		return nil, manifest.Errorf(manifest.CodeNotFound, "no package of %s is known that could go into %s", profile.Name, env.Dir).
			WithFix("see whether it would run, and install it from your distribution or its makers", manifest.Own("check", profile.Name))
	}
	var command *Command
	var err error
	switch {
	case project.Tool != "":
		command, err = withProject(ctx, project, origin, offline)
	case origin == manifest.OriginConda:
		command, err = withConda(facts, offline)
	default:
		command, err = withPip(facts, offline)
	}
	if err != nil {
		return nil, err
	}
	specifier, err := specifierOf(versions)
	if err != nil {
		return nil, err
	}
	for _, name := range packages {
		// A package with a profile of its own, such as pyopencl, is only the way to OpenCL.
		if other := profiles.Named(name); build != "" && (other == nil || other.Name == profile.Name) {
			specifier = " " + cmp.Or(specifier, "*") + " " + build
		}
		command.Args, specifier = append(command.Args, name+specifier), ""
	}
	return command, nil
}

func withConda(app *platforms.App, offline bool) (*Command, error) {
	tool, err := conda.FindUserTool(app.Dir)
	// The profiles describe conda-forge's builds. The user's channels stay, as the environment may have come from them.
	args := []string{tool, "install", "--yes", "--prefix", app.Dir, "--channel", "conda-forge"}
	if offline {
		args = append(args, "--offline")
	}
	return &Command{Tool: strings.TrimSuffix(filepath.Base(tool), ".exe"), Args: args, isConda: true}, err
}

// withPip takes uv for a venv that uv made, and for an environment that has no pip.
func withPip(app *platforms.App, offline bool) (*Command, error) {
	python := app.Python.Executable
	config, _ := os.ReadFile(filepath.Join(app.Dir, "pyvenv.cfg")) // Only a venv has one.
	_, noPip := os.Stat(filepath.Join(app.Python.SitePackages, "pip"))
	uv, noUV := exec.LookPath(filepath.Join(filepath.Dir(python), "uv"))
	if noUV != nil {
		uv, noUV = exec.LookPath("uv")
	}
	command := &Command{Tool: "pip", Args: []string{python, "-m", "pip", "install", "--prefer-binary"}}
	offlineFlag := "--no-index"
	switch {
	case noUV == nil && (noPip != nil || regexp.MustCompile(`(?m)^uv *=`).Match(config)):
		command.Tool, command.Args, offlineFlag = "uv", []string{uv, "pip", "install", "--python", python}, "--offline"
	case noPip != nil:
		return nil, manifest.Errorf(manifest.CodeNeedUnmet, "%s has no pip, and there is no uv on PATH", app.Dir).
			WithFix("give it pip", manifest.Command{Text: shell.Line(runtime.GOOS, python, "-m", "ensurepip")})
	}
	if offline {
		command.Args = append(command.Args, offlineFlag)
	}
	return command, nil
}

// specifierOf writes a range in the notation that conda and pip share.
func specifierOf(versions manifest.Range) (string, error) {
	if versions.String() == "*" {
		return "", nil
	}
	comparison := regexp.MustCompile(`^(>=|<=|>|<|!=|=|) *v?(\d+(?:\.\d+){0,2})$`)
	var parts []string
	for part := range strings.SplitSeq(versions.String(), ",") {
		match := comparison.FindStringSubmatch(strings.TrimSpace(part))
		if match == nil {
			return "", manifest.Errorf(manifest.CodeUsage, "the range %s cannot be passed to conda or pip", versions).
				WithFix("write it as comparisons with commas between them, such as >=1.2,<2")
		}
		// In SemVer's ranges, 1.2 stands for every 1.2.x.
		operator, version := match[1], match[2]
		if operator == "" || operator == "=" {
			operator = "=="
		}
		if (operator == "==" || operator == "!=") && strings.Count(version, ".") < 2 {
			version += ".*"
		}
		parts = append(parts, operator+version)
	}
	return strings.Join(parts, ","), nil
}

// Run runs the command, with no input. An error gives the tool's own reason.
func (c *Command) Run(ctx context.Context) (err error) {
	if c.isConda {
		_, err = conda.Run(ctx, nil, c.Args[0], c.Args[1:]...)
		return err
	}
	env := append(os.Environ(), "PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "NO_COLOR=1")
	_, err = child.Run(ctx, child.Command{Args: c.Args, Env: env, Graceful: true})
	if err != nil && c.Tool == "pip" {
		return fmt.Errorf("pip under %w", err)
	}
	if err == nil && c.then != nil {
		_, err = child.Run(ctx, child.Command{Args: c.then, Env: env, Graceful: true})
	}
	return err
}
