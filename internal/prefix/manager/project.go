package manager

import (
	"os"
	"os/exec"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/manifest"
)

// withProject adds packages through a project's own tool. Any other would leave its lock untrue, and the tool's next
// run would take them out again.
func withProject(project app.Project, origin manifest.Origin, offline bool) (*Command, error) {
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
		// pixi add installs only the default environment.
		if project.Environment != "default" {
			command.then = []string{tool, "install", "--manifest-path", project.Dir, "--environment", project.Environment}
		}
	}
	return command, nil
}
