//go:build linux

package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// publishCompute builds the compute plugin for Windows and adds a release of it to an index.
// Its DLL lies behind a symbolic link, and one of its files has a path beyond MAX_PATH.
func (w winePrefix) publishCompute(index, version string, extraFiles ...string) {
	w.Helper()
	tree := w.file("compute")
	if _, err := os.Stat(tree); err != nil {
		w.link(rig.File(w, "/usr/include/CL"), w.file(`include\CL`))
		flags := []string{"-I" + w.file("include"), w.file(currentLoader)}
		library := w.compile(`compute\lib\compute.dll`, append([]string{"-shared", rig.Testdata("compute", "compute.c")}, flags...)...)
		w.compile(`compute\bin\compute.exe`, append([]string{rig.Testdata("compute", "main.c"), library}, flags...)...)
		if err := os.Rename(library, filepath.Join(tree, "lib", "compute-1.dll")); err != nil {
			w.Fatal(err)
		}
		w.link("compute-1.dll", library)
		rig.Write(w, filepath.Join(tree, "share", strings.Repeat("a long name/", 24), "data"), "deep")
	}
	rig.Write(w, filepath.Join(tree, "share", "version"), version)
	for _, name := range extraFiles {
		defer os.Remove(rig.Write(w, filepath.Join(tree, "share", name), "extra"))
	}
	archive := rig.Write(w, w.file(index+`\`+version+`\compute.tar.gz`), "")
	rig.Run(w, "tar", "-czf", archive, "-C", tree, "bin", "lib", "share")
	content, err := os.ReadFile(archive)
	if err != nil {
		w.Fatal(err)
	}
	rig.Write(w, filepath.Join(filepath.Dir(archive), "clresolve.yaml"), fmt.Sprintf(`schema: 1
name: compute
version: %s
opencl: {double: true}
artifacts:
  - {id: windows, os: windows, arch: amd64, url: compute.tar.gz, sha256: %x, paths: {bin: [bin], lib: [lib]}}
`, version, sha256.Sum256(content)))
}

func (w winePrefix) link(target, path string) {
	w.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // Symlink says if it is not there.
	if err := os.Symlink(target, path); err != nil {
		w.Fatal(err)
	}
}

func wineInstall(w winePrefix) {
	const prefix, index = `C:\Program Files\Café Zoë (x64)\plugins`, `C:\index`
	do := func(args ...string) (version, path string) {
		w.Helper()
		if r := w.ask(0, append(args, "--prefix", prefix)...); len(r.Plugins) > 0 && r.Plugins[0].Path != nil {
			return *r.Plugins[0].Version, *r.Plugins[0].Path
		}
		return "", ""
	}
	computes := func() {
		w.Helper()
		w.contains(w.exits(0, `C:\clresolve.exe`, "run", "--prefix", prefix, "--", "compute"), "0.33333333333333331 on ")
	}
	w.publishCompute(index, "1.0.0")
	_, first := do("install", "compute", "--index", index, "--timeout", "90s")
	computes()
	if info, err := os.Lstat(w.file(first + `\lib\compute.dll`)); err != nil || !info.Mode().IsRegular() {
		w.Errorf("the link did not become a file: %v", err)
	}
	w.exits(7, `C:\clresolve.exe`, "run", "--prefix", prefix, "--", "cmd", "/c", "exit", "7")

	release := w.hold(first + `\lib\compute.dll`)
	w.publishCompute(index, "1.1.0")
	upgraded, _ := do("upgrade")
	computes()
	if back, _ := do("rollback"); upgraded != "1.1.0" || back != "1.0.0" {
		w.Errorf("upgraded to %q, and rolled back to %q", upgraded, back)
	}
	computes()
	do("upgrade")
	w.contains(fmt.Sprint(w.ask(0, "gc", "--prefix", prefix).Findings), "still running")
	do("verify")
	release()
	do("gc")
	if _, err := os.Stat(w.file(first)); !os.IsNotExist(err) {
		w.Errorf("the old release is still there (%v)", err)
	}

	w.publishCompute(index, "1.2.0", "aux.txt")
	w.contains(w.finding(w.ask(5, "upgrade", "--prefix", prefix), manifest.CodeArchiveUnsafe).Summary, "aux.txt")
	computes()

	do("use", "none")
	r := w.ask(0, "env", "--prefix", prefix)
	if w.finding(r, manifest.CodeChoiceUnenforced); r.Env["SAS_OPENCL"] != "none" || r.Env["CLRESOLVE_DEVICE"] != "none" {
		w.Errorf("got %v", r.Env)
	}
}

// hold keeps a DLL loaded until the function that it returns is called.
func (w winePrefix) hold(library string) (release func()) {
	w.Helper()
	cmd := w.command(w.Context(), `C:\hold.exe`, library)
	input, _ := cmd.StdinPipe() // Start reports a failure of either.
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		w.Fatal(err)
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); strings.TrimSpace(line) != "held" {
		w.Fatalf("loading %s: %s", library, line)
	}
	return func() {
		input.Close()
		if err := cmd.Wait(); err != nil {
			w.Error(err)
		}
	}
}

// wineRun checks that gc spares a running program's files, and that killing run ends the program.
func wineRun(w winePrefix) {
	const prefix = `C:\running`
	w.publishCompute(`C:\run-index`, "1.0.0")
	w.ask(0, "install", "compute", "--index", `C:\run-index`, "--prefix", prefix, "--quick")
	cmd := w.command(w.Context(), `C:\clresolve.exe`, "run", "--prefix", prefix, "--", `C:\hold.exe`, "kernel32.dll")
	input, _ := cmd.StdinPipe() // Start reports a failure of either.
	output, _ := cmd.StdoutPipe()
	defer input.Close()
	if err := cmd.Start(); err != nil {
		w.Fatal(err)
	}
	said := bufio.NewReader(output)
	if line, _ := said.ReadString('\n'); strings.TrimSpace(line) != "held" {
		w.Fatalf("got %q", line)
	}
	w.ask(0, "remove", "compute", "--prefix", prefix)
	w.contains(fmt.Sprint(w.ask(0, "gc", "--prefix", prefix).Findings), "still running")

	w.exits(0, "taskkill", "/f", "/im", "clresolve.exe")
	// The program's input is still open, so its output ends only if it has been killed too.
	_ = output.(*os.File).SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(said); err != nil {
		w.Errorf("the program outlived run: %v", err)
	}
	_ = cmd.Wait() // It was killed.
	if findings := w.ask(0, "gc", "--prefix", prefix).Findings; len(findings) > 0 {
		w.Errorf("got %+v", findings)
	}
}

func wineCmd(w winePrefix) {
	const prefix = `C:\R&D 100% (a^b) %OS% 'x'!`
	w.publishCompute(`C:\cmd-index`, "1.0.0")
	w.ask(0, "install", "compute", "--index", `C:\cmd-index`, "--prefix", prefix, "--quick")
	script, stderr, code := w.run(`C:\clresolve.exe`, "env", "--shell", "cmd", "--prefix", prefix)
	if code != 0 {
		w.Fatal(stderr)
	}
	rig.Write(w, w.file("env.bat"), script+"compute\nset PATH\n")
	w.contains(w.exits(0, "cmd", "/q", "/c", `C:\env.bat`), "0.33333333333333331 on ", "="+prefix+`\`)
}

// wineBundle runs the post-install script of the manual.
func wineBundle(w winePrefix) {
	const bundle = `C:\My Bundle`
	w.publishCompute(`C:\bundle-index`, "1.0.0")
	w.ask(0, "resolve", "compute", "--index", `C:\bundle-index`, "-o", `C:\clresolve.lock`)
	w.ask(0, "mirror", "--lock", `C:\clresolve.lock`, "-o", bundle+`\mirror.zip`)
	rig.Write(w, w.file(bundle+`\conda-meta\history`), "")
	rig.Write(w, w.file(bundle+`\Scripts\other.txt`), "")
	if err := os.Link(w.file("clresolve.exe"), w.file(bundle+`\Scripts\clresolve.exe`)); err != nil {
		w.Fatal(err)
	}
	rig.Write(w, w.file("post-install.bat"), rig.CodeBlock(w, "bundling.md", "post-install.bat"))
	w = w.with("PREFIX=" + bundle)

	noDriver := w.with("OCL_ICD_VENDORS=" + w.TempDir())
	w.contains(noDriver.exits(0, "cmd", "/c", `C:\post-install.bat`), "OpenCL plugins: failed.")
	w.contains(w.read(w.file(bundle+`\opencl-report.json`)), "driver-missing")

	if output := w.exits(0, "cmd", "/c", `C:\post-install.bat`); strings.Contains(output, "OpenCL plugins:") {
		w.Errorf("the script complained: %s", output)
	}
	w.contains(w.exits(0, bundle+`\Scripts\clresolve.exe`, "run", "--prefix", bundle+`\opencl`, "--", "compute"), "0.33333333333333331 on ")
}
