// Package wheel hands a verified wheel to an environment's pip or to uv, and says which of its Python
// requirements are unmet. It never solves or fetches them.
package wheel

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms/probe"
)

// Environment is a Python interpreter and what is installed for it.
type Environment struct {
	Python string `json:"-"`
	HasPip bool   `json:"has_pip"`
	// UserBase is where `pip install --user` puts things, pip itself perhaps.
	UserBase string `json:"user_base"`
	// Markers are the variables of PEP 508.
	Markers map[string]string `json:"markers"`
	// Distributions maps names to versions.
	Distributions map[string]string `json:"distributions"`
}

const describeCode = `
import sys
if sys.version_info < (3, 4):
    sys.exit('it is Python %d.%d, and clresolve needs 3.4 or later' % sys.version_info[:2])
sys.path[:] = filter(None, sys.path)
import importlib.util, json, os, platform, site
found = {}
try:
    from importlib.metadata import distributions
except ImportError:  # Before Python 3.8. The folders are named NAME-VERSION.dist-info or NAME-VERSION-pyX.Y.egg-info.
    distributions = list
    for folder in filter(os.path.isdir, sys.path):
        for stem, suffix in map(os.path.splitext, os.listdir(folder)):
            if suffix in ('.dist-info', '.egg-info', '.egg', '.egg-link'):
                found.setdefault(*(stem + '-').split('-')[:2])
for d in distributions():
    try:
        found.setdefault(d.metadata['Name'] or '', d.version or '')
    except Exception:
        pass
print()
print(json.dumps({'has_pip': importlib.util.find_spec('pip') is not None, 'user_base': site.getuserbase(),
    'distributions': found, 'markers': {
    'os_name': os.name, 'sys_platform': sys.platform, 'platform_system': platform.system(),
    'platform_machine': platform.machine(), 'platform_release': platform.release(), 'platform_version': platform.version(),
    'python_version': '%d.%d' % sys.version_info[:2], 'python_full_version': platform.python_version(),
    'platform_python_implementation': platform.python_implementation(), 'implementation_name': sys.implementation.name,
    'implementation_version': '%d.%d.%d' % sys.implementation.version[:3], 'extra': ''}}))
`

// Find describes the Python of an application's folder or, if app is empty, the one on PATH.
func Find(ctx context.Context, app string) (*Environment, error) {
	candidates := []string{"python3", "python"}
	if app != "" {
		described, err := probe.DescribeApp(app)
		if err != nil {
			return nil, err
		}
		if candidates = nil; described.Python != nil {
			candidates = []string{described.Python.Executable}
		}
	}
	for _, candidate := range candidates {
		if python, err := exec.LookPath(candidate); err == nil {
			return Describe(ctx, python)
		}
	}
	return nil, manifest.Errorf(manifest.CodeNeedUnmet, "a wheel needs a Python, and none was found").
		WithFix("name the application's environment with --app")
}

// Describe asks an interpreter about itself.
func Describe(ctx context.Context, python string) (*Environment, error) {
	// -E and not -I: the user's own site-packages count, as they do for the application.
	output, err := child.Run(ctx, child.Command{
		Args: []string{python, "-E", "-B", "-c", describeCode},
		Dir:  filepath.Dir(python),
		Env:  append(os.Environ(), ignorePlugins+"=1"),
	})
	env := &Environment{Python: python}
	if err == nil {
		// A site customisation may print first.
		text := strings.TrimSpace(string(output))
		err = json.Unmarshal([]byte(text[strings.LastIndex(text, "\n")+1:]), env)
	}
	if err != nil && ctx.Err() == nil {
		return nil, manifest.Errorf(manifest.CodeNeedUnmet, "cannot ask the application's Python, %s, what it has: %w", python, err)
	}
	return env, err
}

// ignorePlugins is the variable that makes a prefix's .pth file do nothing, so that the set which is being
// replaced does not pass for part of the environment.
const ignorePlugins = "CLRESOLVE_NO_PLUGINS"

// Install unpacks the wheel, which must have its proper name, into target. Nothing is written but there and in scratch.
// With foreign set, the wheel is for another machine, and its tags are not held against this Python.
func (e *Environment) Install(ctx context.Context, file, target, scratch string, foreign bool) error {
	program, args := e.Python, []string{
		"-E", "-B", "-m", "pip", "--isolated", "install", "--quiet", "--no-input", "--disable-pip-version-check",
		"--no-cache-dir", "--no-compile", "--no-warn-script-location",
	}
	switch {
	case !e.HasPip:
		uv, err := exec.LookPath("uv")
		if err != nil {
			return manifest.Errorf(manifest.CodeNeedUnmet, "%s cannot be installed: %s has no pip, and uv is not on PATH", filepath.Base(file), e.Python).
				WithFix("add pip to the application's environment", manifest.Command{Text: e.Command("ensurepip")})
		}
		program, args = uv, []string{"pip", "install", "--quiet", "--no-config", "--no-cache", "--offline", "--link-mode=copy", "--python", e.Python}
	case foreign:
		args = append(args, tagOptions(filepath.Base(file))...)
	}
	env := append(child.WithHome(os.Environ(), scratch, "PIP_", "UV_"), "PIP_CONFIG_FILE="+os.DevNull, "PYTHONUSERBASE="+e.UserBase, ignorePlugins+"=1")
	command := slices.Concat([]string{program}, args, []string{"--no-index", "--no-deps", "--target", target, file})
	_, err := child.Run(ctx, child.Command{Args: command, Dir: scratch, Env: env})
	if err == nil || ctx.Err() != nil || errors.Is(err, child.ErrDiskFull) {
		return err
	}
	code := manifest.CodeArtifactMismatch
	for _, words := range []string{"not a supported wheel", "requires a different Python", "incompatible with", "does not satisfy Python"} {
		if strings.Contains(err.Error(), words) {
			code = manifest.CodeNeedUnmet
		}
	}
	return manifest.Errorf(code, "%s cannot be installed for %s: %w", filepath.Base(file), e.Python, err)
}

// tagOptions makes pip take the wheel's own tags for those of the Python that it installs for.
func tagOptions(fileName string) []string {
	parts := strings.Split(strings.TrimSuffix(fileName, ".whl"), "-")
	if len(parts) < 5 {
		return nil
	}
	last := func(tags string) string { return tags[strings.LastIndex(tags, ".")+1:] }
	python, abi, platform := last(parts[len(parts)-3]), last(parts[len(parts)-2]), last(parts[len(parts)-1])
	version := strings.TrimLeft(python, "abcdefghijklmnopqrstuvwxyz")
	return []string{
		"--ignore-requires-python", "--implementation=" + strings.TrimSuffix(python, version), "--python-version=" + version,
		"--abi=" + abi, "--platform=" + platform,
	}
}
