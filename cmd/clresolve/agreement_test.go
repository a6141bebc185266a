package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/testdata/rig"
)

// opened prints the device that pyopencl really opens, and the loader that it really maps.
const opened = `
import pyopencl
print(pyopencl.create_some_context(interactive=False).devices[0].name)
print(next(line.split()[-1] for line in open("/proc/self/maps") if "/libOpenCL.so" in line))
`

// Every command, and a Python that is started plainly, must take the same prefix, loader and device.
// The environment conda has a loader of its own, and project/.venv takes the system's. Left alone, pyopencl takes the
// device one in both.
func TestAllCommandsAgreeOnTheTarget(t *testing.T) {
	root, system := t.TempDir(), rig.Loader(t)
	rig.File(t, "/usr/lib/python3/dist-packages/pyopencl")
	rig.File(t, "/usr/bin/time")
	rig.File(t, "/usr/bin/flock")
	rig.Run(t, rig.Tool(t, "micromamba"), "create", "-qy", "-p", root+"/conda", "-c", "conda-forge", "python=3.12", "pyopencl")
	rig.Run(t, "/usr/bin/python3", "-m", "venv", "--without-pip", "--system-site-packages", root+"/project/.venv")
	for name, memory := range map[string]string{"one": "4096", "two": "1024"} {
		library := rig.FakeDriver(t, root+"/lib"+name+".so", "platform="+name, "device="+name, "memory="+memory)
		rig.Write(t, root+"/vendors/"+name+".icd", library+"\n")
	}
	rig.Write(t, root+"/opened.py", opened)
	rig.Write(t, root+"/needs.yaml", "{schema: 1, name: needs, version: 1.0.0, opencl: {}}")
	const usual, own, conda, venv = "home/.local/share/clresolve", "conda/opencl", "conda", "project/.venv"
	for name, c := range map[string]struct {
		// setUp is run first. wrapper stands before each clresolve, and behind stands before the Python that run starts.
		setUp, wrapper, flags, behind string
		prefix, env                   string
		// onlyRun is set where no other command can know the environment.
		// onlyHook is set where not even run can, and Python's hook has to put its launch right.
		onlyRun, onlyHook bool
	}{
		"named":                     {setUp: "use two --app conda", flags: "--app conda", prefix: usual, env: conda},
		"named by its Python":       {setUp: "use two --app conda --prefix " + own, flags: "--app conda/bin/python", prefix: own, env: conda},
		"a bundle's own prefix":     {setUp: "use two --app conda --prefix " + own, flags: "--app conda", prefix: own, env: conda},
		"a project":                 {setUp: "use two --app project --prefix p", flags: "--app project", prefix: "p", env: venv},
		"active":                    {setUp: "use two --app conda --prefix " + own, wrapper: "CONDA_PREFIX=$PWD/conda", prefix: own, env: conda},
		"remembered":                {setUp: "use two --app conda", prefix: usual, env: conda},
		"remembered, and named":     {setUp: "use two --app conda --prefix p", wrapper: "VIRTUAL_ENV=$PWD/" + venv, flags: "--prefix p", prefix: "p", env: conda},
		"active beside remembered":  {setUp: "use one --app conda; clresolve use two --app project --prefix p", wrapper: "VIRTUAL_ENV=$PWD/" + venv, prefix: "p", env: venv},
		"inside a launch":           {setUp: "use two --app conda --prefix p", wrapper: "clresolve run --prefix p --", prefix: "p", env: conda},
		"the program's":             {setUp: "use two --app conda --prefix p", wrapper: "VIRTUAL_ENV=$PWD/" + venv, prefix: "p", env: conda, onlyRun: true},
		"behind env and time":       {setUp: "use two --app conda --prefix p", behind: "env -u A B=1 time -o /dev/null", prefix: "p", env: conda, onlyRun: true},
		"behind a shell":            {setUp: "use two --app conda --prefix p", behind: `sh -c '"$@"' -`, prefix: "p", env: conda, onlyHook: true},
		"behind an unknown wrapper": {setUp: "use two --app project --prefix p; clresolve use one", behind: "flock lock", prefix: "p", env: venv, onlyHook: true},
		"an outer --device":         {setUp: "use one --app conda --prefix p", wrapper: "clresolve run --device two --", prefix: "p", env: conda, onlyRun: true},
	} {
		t.Run(name, func(t *testing.T) {
			shell := func(line string) string {
				cmd := exec.Command("sh", "-c", line)
				cmd.Dir, cmd.Env = root, []string{"HOME=" + root + "/home", "OCL_ICD_VENDORS=" + root + "/vendors", "PATH=" + filepath.Dir(program()) + ":/usr/bin:/bin"}
				var complaints strings.Builder
				cmd.Stderr = &complaints
				output, err := cmd.Output()
				if err != nil {
					t.Fatalf("%s: %v\n%s%s", line, err, output, &complaints)
				}
				return string(output)
			}
			shell("rm -rf home p conda/opencl conda/lib/*/site-packages/*clresolve* project/.venv/lib/*/site-packages/*; mkdir home; clresolve " + c.setUp)
			loader := map[string]string{conda: root + "/conda/lib/libOpenCL.so.1", venv: system}[c.env]
			agree := func(who, device, itsLoader string) {
				if !strings.HasSuffix(device, "two") || !sameFile(itsLoader, loader) {
					t.Errorf("%s takes %q through %q, and not two through %s", who, device, itsLoader, loader)
				}
			}
			python := c.env + "/bin/python opened.py"
			starts := []string{c.wrapper + " clresolve run " + c.flags + " -- " + c.behind + " " + python}
			if !strings.Contains(c.wrapper, "--device") {
				starts = append(starts, python)
			}
			for _, start := range starts {
				device, itsLoader, _ := strings.Cut(strings.TrimSpace(shell(start)), "\n")
				agree(start, device, itsLoader)
			}
			commands := []struct {
				line   string
				device func(report.Report) string
			}{
				{"run --report r.json %s -- " + c.behind + " " + python + " >/dev/null; cat r.json", func(r report.Report) string { return r.Env["CLRESOLVE_DEVICE"] }},
				{"env --json %s", func(r report.Report) string { return r.Env["CLRESOLVE_DEVICE"] }},
				{"use --json %s", func(r report.Report) string { return r.Choice }},
				{"check pyopencl --quick --json %s", func(r report.Report) string { return *r.Software[0].Device }},
				{"check ./needs.yaml --json %s", func(r report.Report) string { return *r.Plugins[0].Device }},
				{"install ./needs.yaml --json %s", func(r report.Report) string { return *r.Plugins[0].Device }},
				{"list --json %s", func(r report.Report) string { return *r.Plugins[0].Device }},
				{"fix --json %s", func(r report.Report) string { return r.Choice }},
			}
			if c.onlyRun {
				commands = commands[:1]
			} else if c.onlyHook {
				commands = nil
			}
			for _, command := range commands {
				var answer report.Report
				if err := json.Unmarshal([]byte(shell(c.wrapper+" clresolve "+strings.Replace(command.line, "%s", c.flags, 1))), &answer); err != nil {
					t.Fatal(err)
				}
				agree(command.line, command.device(answer), answer.Loader)
				if answer.Prefix != filepath.Join(root, c.prefix) || answer.App != filepath.Join(root, c.env) {
					t.Errorf("%s takes the prefix %s and the environment %s", command.line, answer.Prefix, answer.App)
				}
			}
		})
	}
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
