//go:build linux

package main

import (
	"os"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// windowsEnvironment lays out a conda environment or a venv with a Python that need not run.
func (w winePrefix) windowsEnvironment(dir, marker string) {
	rig.Write(w, w.file(dir+`\`+marker), "version = 3.10.1\n")
	for _, file := range []string{"python.exe", "python310.dll", `Lib\site-packages\pip\__init__.py`} {
		rig.Write(w, w.file(dir+`\`+file), "")
	}
}

func wineBatch(w winePrefix) {
	w.compile("args.exe", rig.Write(w, w.file("args.c"), `#include <stdio.h>
		int main(int n, char **a) { FILE *f = fopen("C:\\args.txt", "w"); while (*++a) fprintf(f, "[%s]", *a); return 0; }`))
	const forward = "@C:\\args.exe %*\r\n"
	rig.Write(w, w.file(`R&D tools\x.bat`), forward)
	for verb, code := range map[string]int{"run": 0, "trace": 7} {
		start := []string{`C:\clresolve.exe`, verb, "--prefix", `C:\empty`, "--", `C:\R&D tools\x.bat`}
		w.exits(code, append(start, "R&D.tif", "a>b", "", `C:\my data\`, "x|y")...)
		if got := w.read(w.file("args.txt")); got != `[R&D.tif][a>b][][C:\my data\][x|y]` {
			w.Errorf("%s: got %s", verb, got)
		}
		rig.Write(w, w.file("args.txt"), "")
		w.contains(w.exits(125, append(start, "%OS%.tif")...), "in place of %OS%")
	}
	// As in cmd, a program in the current folder needs no path.
	w.exits(0, "cmd", "/c", `cd /d C:\ & clresolve.exe run --prefix empty -- args here`)
	w.contains(w.read(w.file("args.txt")), "[here]")

	w.windowsEnvironment(`C:\forge`, `conda-meta\history`)
	rig.Write(w, w.file(`condabin\mamba.bat`), forward)
	w.finding(w.with(`WINEPATH=C:\condabin`).ask(5, "install", "pyopencl@>=2024", "--app", `C:\forge`, "--quick"), manifest.CodePackageManager)
	w.contains(w.read(w.file("args.txt")), "[pyopencl>=2024]")
	if _, err := os.Stat(w.file("2024")); err == nil {
		w.Error("cmd took the range for a redirection")
	}
}

func wineAdvice(w winePrefix) {
	w.setKeys(map[string][]string{khronosKey: {enabled(w.driver("Healthy"))}})
	w.windowsEnvironment(`C:\Zoë 李`, "pyvenv.cfg")
	rig.Write(w, w.file(`Zoë 李\Lib\site-packages\pyopencl-2025.1.dist-info\METADATA`), "Name: pyopencl\nVersion: 2025.1\n")
	check := []string{`C:\clresolve.exe`, "check", "pyopencl", "--quick", "--app", `C:\Zoë 李`, "--loader", currentLoader}
	stale := w.with("PYOPENCL_CTX=9")
	w.contains(stale.exits(3, append([]string{"cmd", "/c"}, check...)...), `set "PYOPENCL_CTX=`)
	// Only a shell's name tells its language, so cmd can play PowerShell under cmd.
	rig.Write(w, w.file("pwsh.exe"), string(must(os.ReadFile(w.file(`windows\system32\cmd.exe`)))))
	w.contains(stale.exits(3, append([]string{"cmd", "/c", `C:\pwsh.exe`, "/c"}, check...)...), "$env:PYOPENCL_CTX = ")

	const prefix = `C:\Zoë 李\opencl`
	w.publishCompute(`C:\advice-index`, "1.0.0")
	w.ask(0, "install", "compute", "--index", `C:\advice-index`, "--prefix", prefix, "--quick")
	for flag, want := range map[string]string{"--shell=powershell": "Zo' + [char]0x00EB + ' ' + [char]0x674E + '", "--json": `Zo\u00eb \u674e`} {
		w.contains(w.exits(0, `C:\clresolve.exe`, "env", "--prefix", prefix, flag), want)
	}
	script, _, _ := w.run(`C:\clresolve.exe`, "env", "--prefix", prefix, "--shell", "cmd")
	// Wine's cmd reads a batch file in one code page whatever chcp says, so only the way back can be seen.
	rig.Write(w, w.file("env.bat"), "chcp 850\n"+script+"chcp >C:\\said.txt\n")
	w.exits(98, w.console(), "interrupt", `C:\never`, `cmd /c C:\env.bat`)
	w.contains(script+w.read(w.file("said.txt")), "chcp 65001", "page: 850")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w winePrefix) console() string {
	w.compile("console.exe", rig.Testdata("wine", "console.c"))
	return `C:\console.exe`
}

func wineCtrlC(w winePrefix) {
	w.windowsEnvironment(`C:\venv`, "pyvenv.cfg")
	w.compile(`C:\venv\python.exe`, rig.Testdata("wine", "console.c"))
	w.exits(130, w.console(), "interrupt", `C:\tool-started`, `C:\clresolve.exe install pyopencl --app C:\venv --quick`)
	if _, err := os.Stat(w.file("tool-undone")); err != nil {
		w.Errorf("pip was not interrupted: %v", err)
	}
}

func wineDoubleClick(w winePrefix) {
	w.contains(w.exits(0, w.console(), "click", "Press Enter", `C:\clresolve.exe`), "passed the test kernel")
	w.contains(w.exits(7, w.console(), "click", "Press Enter", `C:\clresolve.exe C:\hold.exe`), "hold.exe shows no sign")
	if output := w.exits(0, `C:\clresolve.exe`); strings.Contains(output, "Press Enter") {
		w.Errorf("it waited with no console: %s", output)
	}
}
