//go:build linux

package manager

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestPixiAddsToAFeatureOfTheEnvironment(t *testing.T) {
	dir := t.TempDir()
	const pixi = `#!/bin/sh
echo '{"environments_info": [{"name": "default", "features": ["default"]}, {"name": "gpu", "features": ["gpu"]},
  {"name": "dev", "features": ["gpu", "lint", "default"]}, {"name": "empty", "features": []}]}'
`
	if err := os.Chmod(rig.Write(t, dir+"/pixi", pixi), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	for env, want := range map[string]string{
		"default": "add --manifest-path P.",
		"gpu":     "add --manifest-path P --feature gpu.",
		"dev":     "add --manifest-path P --feature lint.",
		"empty":   "no feature to add packages to",
		"stale":   "no feature to add packages to",
	} {
		var got string
		if command, err := withProject(t.Context(), app.Project{Tool: "pixi", Dir: "P", Environment: env}, manifest.OriginConda, false); err == nil {
			got = strings.Join(command.Args, " ") + "."
		} else {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", env, got, want)
		}
	}
}

func TestTheCommandSuitsTheEnvironment(t *testing.T) {
	const (
		python = "bin/python lib/python3.12/site-packages/a.py "
		pip    = python + "lib/python3.12/site-packages/pip/a.py "
		conda  = "conda-meta/history bin/mamba "
	)
	for _, c := range []struct{ files, request, want string }{
		{conda + pip, "silx", "ENV/bin/mamba install --yes --prefix ENV --channel conda-forge silx-base pyopencl"},
		{conda, "pyopencl@2024.1", "ENV/bin/mamba install --yes --prefix ENV --channel conda-forge pyopencl==2024.1.*"},
		{conda, "lightgbm@>=4.6", "ENV/bin/mamba install --yes --prefix ENV --channel conda-forge lightgbm >=4.6 cpu_* liblightgbm * cpu_*"},
		{conda + pip, "opencv", "ENV/bin/python -m pip install --prefer-binary opencv-python-headless"},
		{conda + pip, "mot@>=0.11, <1, !=0.11.2", "ENV/bin/python -m pip install --prefer-binary mot>=0.11,<1,!=0.11.2 setuptools<82"},
		{"pyvenv.cfg bin/uv " + pip, "silx", "ENV/bin/uv pip install --python ENV/bin/python silx pyopencl"},
		{"bin/uv " + python, "pyopencl==2024.1.2", "ENV/bin/uv pip install --python ENV/bin/python pyopencl==2024.1.2"},
		{python, "pyopencl", "ENV has no pip, and there is no uv"},
		{pip, "pyopencl@^2024", "the range ^2024 cannot be passed"},
		{conda, "mot", "ENV has no Python"},
		{conda + pip, "ffmpeg", "the conda build of ffmpeg has no OpenCL"},
		{conda + pip, "darktable", "no package of darktable is known"},
	} {
		for _, name := range []string{"PATH", "MAMBA_EXE", "CONDA_EXE"} {
			t.Setenv(name, "")
		}
		dir := t.TempDir()
		for file := range strings.FieldsSeq(c.files) {
			if err := os.Chmod(rig.Write(t, filepath.Join(dir, file), "uv = 0.9.0\n"), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		want, err := manifest.ParseRequirement(c.request)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		if command, err := Choose(t.Context(), app.At(nil, dir), profiles.Named(want.Name), want.Range, false); err == nil {
			got = strings.Join(command.Args, " ") + "."
			c.want += "."
		} else {
			got = err.Error()
		}
		if !strings.HasPrefix(strings.ReplaceAll(got, dir, "ENV"), c.want) {
			t.Errorf("%s among %s: got %s", c.request, c.files, got)
		}
	}
}
