// Package conda drives micromamba, mamba and conda.
package conda

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// FindTool returns a program that installs conda packages: on PATH, named by MAMBA_EXE or CONDA_EXE, or in the
// installation that the application's environment, which may be "", belongs to.
func FindTool(app string) (string, error) {
	return firstProgram(slices.Concat(toolsOnPath(), bundledTools(app)))
}

// FindUserTool returns a conda tool for work that depends on the user's settings. It prefers the tool that last changed
// the environment, and then one from the same installation.
func FindUserTool(app string) (string, error) {
	return firstProgram(slices.Concat(historyTools(app), bundledTools(app), toolsOnPath()))
}

func firstProgram(candidates []string) (string, error) {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", manifest.Errorf(manifest.CodeNeedUnmet, "there is no micromamba, mamba or conda to install conda packages with").
		WithFix("put micromamba, a single file that needs no root, on PATH, or name it in MAMBA_EXE")
}

func toolsOnPath() []string {
	return []string{"micromamba", os.Getenv("MAMBA_EXE"), "mamba", os.Getenv("CONDA_EXE"), "conda"}
}

func bundledTools(app string) (candidates []string) {
	if app == "" {
		return nil
	}
	bases := []string{app}
	if envs := filepath.Dir(app); filepath.Base(envs) == "envs" {
		bases = append(bases, filepath.Dir(envs))
	}
	for _, base := range bases {
		// A constructor bundle has _conda even if it ships no conda.
		for _, name := range []string{
			"bin/micromamba", "Library/bin/micromamba", "bin/mamba", "Library/bin/mamba", "bin/conda", "Scripts/conda", "_conda", "_conda.exe",
		} {
			candidates = append(candidates, filepath.Join(base, name))
		}
	}
	return candidates
}

// historyTools returns the tools that an environment's history names, the latest first.
func historyTools(app string) (candidates []string) {
	history, err := os.ReadFile(filepath.Join(app, "conda-meta", "history"))
	if app == "" || err != nil {
		return nil
	}
	command := regexp.MustCompile(`(?m)^# cmd: ((?:.*?[/\\])?(micromamba|mamba|conda)(?:\.exe)?) (?:create|install|update|remove|env) `)
	for _, match := range slices.Backward(command.FindAllStringSubmatch(string(history), -1)) {
		// A relative path meant something only in the folder where it was typed.
		if filepath.IsAbs(match[1]) {
			candidates = append(candidates, match[1])
		}
		candidates = append(candidates, match[2])
	}
	return candidates
}

// ToolName returns "micromamba", "mamba" or "conda": the one that last changed an environment, or "" if that is not known.
func ToolName(app string) string {
	for _, tool := range historyTools(app) {
		if !filepath.IsAbs(tool) {
			return tool
		}
	}
	return ""
}

func isMamba(tool string) bool { return strings.Contains(filepath.Base(tool), "mamba") }
