package manager

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/shell"
	"github.com/clresolve/clresolve/manifest"
)

// withProject adds packages through a project's own tool. Any other would leave its lock untrue, and the tool's next
// run would take them out again.
func withProject(ctx context.Context, project app.Project, origin manifest.Origin, offline bool) (*Command, error) {
	tool, err := exec.LookPath(project.Tool)
	if err != nil {
		// Each tool names itself to the programs that it starts.
		tool, err = exec.LookPath(os.Getenv(map[string]string{"pixi": "PIXI_EXE", "uv": "UV"}[project.Tool]))
	}
	if err != nil {
		return nil, manifest.Errorf(manifest.CodeNeedUnmet, "%s is a %s project, and there is no %[2]s on PATH to add packages with", project.Dir, project.Tool).
			WithFix("put " + project.Tool + " on PATH, and try again")
	}
	command := &Command{Tool: project.Tool}
	switch {
	case project.Tool == "uv" && offline:
		command.Args = []string{tool, "add", "--project", project.Dir, "--offline"}
	case project.Tool == "uv":
		command.Args = []string{tool, "add", "--project", project.Dir}
	case offline:
		return nil, manifest.Errorf(manifest.CodeUsage, "pixi cannot add packages offline").WithFix("leave out --offline")
	default:
		command.Args = []string{tool, "add", "--manifest-path", project.Dir}
		if origin == manifest.OriginWheel {
			command.Args = append(command.Args, "--pypi")
		}
		feature, err := pixiFeature(ctx, tool, project)
		if err != nil {
			return nil, err
		}
		if feature != pixiDefault {
			command.Args = append(command.Args, "--feature", feature)
		}
		// pixi add installs only the default environment.
		if project.Environment != pixiDefault || feature != pixiDefault {
			command.then = []string{tool, "install", "--manifest-path", project.Dir, "--environment", project.Environment}
		}
	}
	return command, nil
}

// pixiDefault is the name of pixi's default environment, and of its default feature.
const pixiDefault = "default"

// pixiFeature returns the feature through which a package gets into the project's environment. Of that environment's
// features it takes the one that the fewest others share, and the default one in a tie.
func pixiFeature(ctx context.Context, pixi string, project app.Project) (string, error) {
	var info struct {
		Environments []struct {
			Name     string   `json:"name"`
			Features []string `json:"features"`
		} `json:"environments_info"`
	}
	args := []string{pixi, "info", "--json", "--manifest-path", project.Dir}
	output, err := child.Run(ctx, child.Command{Args: args})
	if err == nil {
		err = json.Unmarshal(output, &info)
	}
	if err != nil {
		return "", manifest.Errorf(manifest.CodePackageManager, "pixi did not describe the project %s: %w", project.Dir, err).
			WithFix("run it yourself for the whole message", manifest.Command{Text: shell.Line(runtime.GOOS, args...)})
	}
	var own []string
	users := map[string]int{}
	for _, env := range info.Environments {
		for _, feature := range env.Features {
			users[feature]++
		}
		if env.Name == project.Environment {
			own = env.Features
		}
	}
	if len(own) == 0 {
		return "", manifest.Errorf(manifest.CodeUsage, "the manifest of %s gives the environment %s no feature to add packages to", project.Dir, project.Environment).
			WithFix("list it under [environments] with a feature, or give --app another environment")
	}
	narrowest := slices.MinFunc(own, func(a, b string) int { return users[a] - users[b] })
	if slices.Contains(own, pixiDefault) && users[pixiDefault] == users[narrowest] {
		return pixiDefault, nil
	}
	return narrowest, nil
}
