package paste

import (
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/shell"
)

var (
	sitePackages = lazy(`((?:\b[A-Za-z]:[\\/]|~[\\/]|/)[^"':<>|]*?)[\\/](?:lib(?:64)?/python[\d.t]+|[Ll]ib)[\\/]site-packages[\\/]`)
	condaFolder  = lazy(`(?i)conda|miniforge|mamba|[\\/]envs[\\/]`)
	venvFolder   = lazy(`(?i)venv|virtualenv|[\\/]\.?env$|\.pyenv[\\/].*[\\/]envs[\\/]`)
)

// environment is the conda environment or venv that a traceback's files lie in. The zero value is none.
type environment struct {
	dir     string
	isConda bool
}

// environmentIn goes by the innermost frame, as that is the package that called OpenCL.
func environmentIn(lines []string) environment {
	for _, line := range slices.Backward(lines) {
		if !strings.Contains(line, "site-packages") {
			continue
		}
		switch match := sitePackages().FindStringSubmatch(line); {
		case match == nil:
		case venvFolder().MatchString(match[1]):
			return environment{dir: match[1]}
		case condaFolder().MatchString(match[1]):
			return environment{dir: match[1], isConda: true}
		default:
			return environment{}
		}
	}
	return environment{}
}

func (e environment) onWindows() bool { return strings.ContainsAny(e.dir, `\:`) }

// argument returns the folder as its owner's shell takes it, or "" if no one spelling suits each of their shells.
func (e environment) argument() string {
	rest, inHome := strings.CutPrefix(e.dir, "~")
	switch {
	case e.dir == "", e.onWindows() && (inHome || strings.ContainsAny(e.dir, "$%`")):
		return ""
	case e.onWindows():
		return shell.Cmd.Quote(e.dir)
	case inHome:
		return "~/" + shell.Quote("linux", rest[1:])
	}
	return shell.Quote("linux", e.dir)
}
