//go:build linux

package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clresolve/clresolve/testdata/rig"
)

const (
	basePython   = `C:\base`
	systemLoader = `windows\system32\opencl.dll`
)

// wineStories runs the scripts in testdata/wine/stories. The README there lists their commands.
func wineStories(w winePrefix) {
	w.prepareStories()
	s := &story{}
	testscript.RunT(inTurn{w.T}, testscript.Params{
		Dir: rig.Testdata("wine", "stories"),
		Setup: func(env *testscript.Env) error {
			*s = story{winePrefix: w.in(env.T().(inTurn).T)}
			return s.begin(env, filepath.Base(s.Name()))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"win": s.win, "set": s.set, "python": s.python, "register": s.register, "loader": s.loader, "wheel": s.wheel, "json": jsonHas,
		},
	})
}

// inTurn runs one script at a time, as they share the registry.
type inTurn struct{ *testing.T }

func (inTurn) Parallel()     {}
func (inTurn) Verbose() bool { return testing.Verbose() }

func (t inTurn) Run(name string, run func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { run(inTurn{t}) })
}

// createEnvironment makes a conda environment for Windows from conda-forge.
func (w winePrefix) createEnvironment(dir string, specs ...string) {
	create := []string{"CONDA_OVERRIDE_WIN=10", rig.Tool(w, "micromamba"), "create", "-qy", "-p", w.file(dir), "--platform", "win-64", "-c", "conda-forge"}
	rig.Run(w, "env", append(create, specs...)...)
	// Linux's micromamba puts pure Python where Linux has it.
	rig.Run(w, "sh", "-c", `cd "$0"; [ ! -d lib ] || { cp -al lib/python*/site-packages Lib && rm -r lib; }`, w.file(dir))
}

// newPython makes a copy of conda-forge's Python, with numpy and pip.
func (w winePrefix) newPython(dir string) {
	if _, err := os.Stat(w.file(basePython)); err != nil {
		w.createEnvironment(basePython, "python=3.10", "numpy", "pip", "setuptools")
		// Wine's own C library starts faster.
		rig.Run(w, "find", w.file(basePython), "-name", "ucrtbase.dll", "-delete")
	}
	rig.Run(w, "sh", "-c", `mkdir -p "$1" && cp -al "$0"/. "$1" && cp --remove-destination "$0"/conda-meta/history "$1"/conda-meta`, w.file(basePython), w.file(dir))
}

// prepareStories builds the stand-ins for what conda-forge has for Windows and CI cannot get, and a channel of them.
func (w winePrefix) prepareStories() {
	w.createEnvironment(`C:\mamba`, "micromamba", "ucrt", "vc14_runtime")
	source := func(name string) string { return rig.Testdata("wine", name) }
	w.compile("with.exe", source("with.c"))
	w.copy(w.file(systemLoader), `host\opencl.dll`)
	w.Cleanup(func() { w.copy(w.file(`host\opencl.dll`), systemLoader) })
	w.link(rig.File(w, "/usr/include/CL"), w.file(`headers\CL`))
	core := []string{"-shared", "-I" + w.file("headers"), source("core.c")}
	for _, name := range []string{"pyopencl", "lightgbm", "napari"} {
		site := `packages\` + name + `\Lib\site-packages\` + name
		if err := os.CopyFS(w.file(site), os.DirFS(source("python/"+name))); err != nil {
			w.Fatal(err)
		}
		rig.Write(w, w.file(site+`-7.1.dist-info\METADATA`), "Metadata-Version: 2.1\nName: "+name+"\nVersion: 7.1\n")
		rig.Write(w, w.file(site+`-7.1.dist-info\INSTALLER`), "pip\n")
	}
	w.compile(`packages\pyopencl\Lib\site-packages\pyopencl\core.dll`, append(core, w.file(currentLoader))...)
	w.compile(`packages\lightgbm\Lib\site-packages\lightgbm\bin\lib_lightgbm.dll`, append(core, source("loader.c"), "-DEXPORT=", "-DVARIABLE", "-DGUARDED")...)
	w.compile(`packages\pocl-cpu\Library\bin\pocl.dll`, "-shared", source("pocl.c"))
	w.copy(w.file(condaLoader), `packages\khronos-opencl-icd-loader\Library\bin\OpenCL.dll`)

	records := map[string]any{}
	for name, depends := range map[string][]string{"pyopencl": {"khronos-opencl-icd-loader"}, "pocl-cpu": {}, "khronos-opencl-icd-loader": {}} {
		tree, file := w.file(`packages\`+name), name+"-7.1-0.tar.bz2"
		record := map[string]any{"name": name, "version": "7.1", "build": "0", "build_number": 0, "depends": depends, "subdir": "win-64"}
		files := rig.Run(w, "find", tree, "-type", "f", "-printf", `%P\n`)
		rig.Write(w, tree+"/info/files", files)
		w.writeJSON(tree+"/info/index.json", record)
		archive := rig.Write(w, w.file(`channels\conda-forge\win-64\`+file), "")
		rig.Run(w, "tar", slices.Concat([]string{"-cjf", archive, "-C", tree, "info/files", "info/index.json"}, strings.Fields(files))...)
		content, _ := os.ReadFile(archive) // The tool refuses a wrong digest.
		record["sha256"], record["size"], records[file] = fmt.Sprintf("%x", sha256.Sum256(content)), len(content), record
	}
	rig.Write(w, w.file(`channels\.condarc`), "channel_alias: file:///C:/channels\nmirrored_channels: {conda-forge: ['file:///C:/channels/conda-forge']}\n")
	w.writeJSON(w.file(`channels\conda-forge\win-64\repodata.json`), map[string]any{"packages": records})
	w.writeJSON(w.file(`channels\conda-forge\noarch\repodata.json`), map[string]any{"packages": map[string]any{}})
}

func (w winePrefix) writeJSON(path string, value any) {
	data, _ := json.Marshal(value) // It is plain data.
	rig.Write(w, path, string(data))
}

// copy replaces a file on C:, and leaves the other links to it alone.
func (w winePrefix) copy(from, name string) {
	rig.Run(w, "install", "-D", from, w.file(name))
}

// story is the state of one script.
type story struct {
	winePrefix
	// folder is its working folder, and drivers are the lines under the Khronos key.
	folder  string
	drivers []string
}

// begin gives a script the folder C:\NAME, and an ordinary user with a home there, on a machine with no OpenCL at all.
func (s *story) begin(env *testscript.Env, name string) error {
	s.folder = `C:\` + name
	env.Cd = s.file(s.folder)
	env.Setenv("TESTDATA", rig.Testdata())
	s.winePrefix = s.with("ORDINARY_USER=1", `CONDARC=C:\channels\.condarc`, `SET_PATH=C:\;C:\windows\system32;C:\mamba\Library\bin`)
	s.setHome(s.folder + `\home`)
	return errors.Join(os.CopyFS(env.Cd, os.DirFS(env.WorkDir)), os.RemoveAll(s.file(systemLoader)))
}

func (s *story) setHome(home string) {
	rig.Write(s, s.file(home+`\AppData\Local\Temp\made`), "")
	for name, folder := range map[string]string{
		"USERPROFILE": "", "APPDATA": `\AppData\Roaming`, "LOCALAPPDATA": `\AppData\Local`, "TEMP": `\AppData\Local\Temp`, "TMP": `\AppData\Local\Temp`,
	} {
		s.winePrefix = s.with("SET_" + name + "=" + home + folder)
	}
}

func (s *story) set(_ *testscript.TestScript, _ bool, args []string) {
	for _, variable := range args {
		if home, isHome := strings.CutPrefix(variable, "HOME="); isHome {
			s.setHome(home)
		} else {
			s.winePrefix = s.with("SET_" + variable)
		}
	}
}

func (s *story) win(ts *testscript.TestScript, _ bool, args []string) {
	ctx, cancel := context.WithTimeout(s.Context(), 3*time.Minute)
	defer cancel()
	cmd := s.command(ctx, append([]string{`C:\with.exe`}, args[1:]...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.file(s.folder), ts.Stdout(), ts.Stderr()
	cmd.WaitDelay = time.Second // Python needs pipes, which Wine's services may hold open.
	if err := cmd.Run(); cmd.ProcessState == nil || strconv.Itoa(cmd.ProcessState.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit code %s", err, args[0])
	}
}

func (s *story) python(_ *testscript.TestScript, _ bool, args []string) {
	s.newPython(args[0])
	for _, name := range args[1:] {
		rig.Run(s, "cp", "-al", s.file(`packages\`+name)+"/.", s.file(args[0]))
	}
}

func (s *story) wheel(_ *testscript.TestScript, _ bool, args []string) {
	rig.Run(s, "go", "run", "-C", rig.Testdata(".."), "./cmd/internal/release", "-version", args[0], "-targets", "windows/amd64", "-o", s.file(s.folder+`\dist`))
}

func (s *story) register(_ *testscript.TestScript, negated bool, args []string) {
	switch {
	case negated:
		s.drivers = nil
	case args[0] == "pocl":
		s.drivers = append(s.drivers, enabled(`C:\packages\pocl-cpu\Library\bin\pocl.dll`))
	default:
		s.drivers = append(s.drivers, enabled(s.driver(args[0], args[1:]...)))
	}
	s.setKeys(map[string][]string{khronosKey: s.drivers})
}

func (s *story) loader(ts *testscript.TestScript, negated bool, _ []string) {
	if ts.Check(os.RemoveAll(s.file(systemLoader))); !negated {
		s.copy(s.file(currentLoader), systemLoader)
	}
}
