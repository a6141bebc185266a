//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

const (
	mingw      = "x86_64-w64-mingw32-gcc"
	khronosKey = `HKEY_LOCAL_MACHINE\SOFTWARE\Khronos\OpenCL\Vendors`
	wowKey     = `HKEY_LOCAL_MACHINE\SOFTWARE\WOW6432Node\Khronos\OpenCL\Vendors`
)

// winePrefix is a Windows machine, as one test sees it.
type winePrefix struct {
	*testing.T
	dir string
	env []string
}

// bootWine makes a prefix with clresolve.exe and hold.exe in C:\. The Linux side has PoCL alone.
func bootWine(t *testing.T) winePrefix {
	if runtime.GOARCH != "amd64" {
		rig.SkipEvenInCI(t, "amd64, for Wine")
	}
	rig.Tool(t, "wine")
	rig.Tool(t, mingw)
	server, root := rig.Tool(t, "wineserver"), t.TempDir()
	vendors := filepath.Dir(rig.Write(t, filepath.Join(root, "vendors", "pocl.icd"), rig.RealDriver(t, "pocl")+"\n"))
	w := winePrefix{T: t, dir: filepath.Join(root, "prefix")}
	w.env = []string{
		"WINEPREFIX=" + w.dir, "LC_ALL=C.UTF-8",
		"WINEDEBUG=-all,err+seh,err+virtual", // So that a program which Wine itself ends does not go without a word.
		// Else Wine's stands in for any OpenCL.dll, and micromamba.exe gets a C library that lacks functions.
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;*opencl,opencl,ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b",
		"GODEBUG=asyncpreemptoff=1", // Wine 8 deadlocks when Go suspends a thread to preempt it.
		"HOME=" + root, "TMPDIR=" + root, "PATH=" + os.Getenv("PATH"), "OCL_ICD_VENDORS=" + vendors, "POCL_CACHE_DIR=" + filepath.Join(scratch, "pocl"),
	}
	serve := func(flag string) {
		cmd := exec.Command(server, flag)
		cmd.Env = w.env
		_ = cmd.Run() // A server that does not start shows in the first command, and one that is gone is fine.
	}
	t.Cleanup(func() {
		serve("-k")
		serve("-w")
	})
	rig.Write(t, w.file("made"), "")
	serve("-p300") // It outlasts the pauses between commands, and not a test that is killed.
	boot := w.command(t.Context(), "wineboot", "--init")
	if err := boot.Start(); err != nil {
		t.Fatal(err)
	}
	w.buildGo("build", "-o", w.file("clresolve.exe"), ".")
	if err := boot.Wait(); err != nil {
		t.Fatalf("wineboot: %v", err)
	}
	w.compile("windows/system32/bcryptprimitives.dll", "-shared", rig.Testdata("wine", "prng.c"), "-ladvapi32")
	w.compile("hold.exe", "-municode", rig.Testdata("wine", "hold.c"))
	return w
}

func (w winePrefix) in(t *testing.T) winePrefix { return winePrefix{t, w.dir, w.env} }

func (w winePrefix) with(variables ...string) winePrefix {
	return winePrefix{w.T, w.dir, slices.Concat(w.env, variables)}
}

// file returns the Linux path of a file on C:.
func (w winePrefix) file(name string) string {
	return filepath.Join(w.dir, "drive_c", strings.ReplaceAll(strings.TrimPrefix(name, `C:\`), `\`, "/"))
}

func (w winePrefix) buildGo(args ...string) {
	w.Helper()
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS=windows", "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("go %q: %v\n%s", args, err, output)
	}
}

func (w winePrefix) compile(name string, args ...string) string {
	w.Helper()
	output := rig.Write(w, w.file(name), "")
	rig.Run(w, mingw, append([]string{"-o", output}, args...)...)
	return output
}

// wineCommand starts Wine with address randomisation off, unless a container forbids that. Debian's Wine has no
// preloader to reserve Windows' fixed addresses, so a process dies at once if Linux puts its heap on 0x7ffe0000.
var wineCommand = sync.OnceValue(func() []string {
	if exec.Command("setarch", "-R", "true").Run() != nil {
		return []string{"wine"}
	}
	return []string{"setarch", "-R", "wine"}
})

func (w winePrefix) command(ctx context.Context, args ...string) *exec.Cmd {
	args = slices.Concat(wineCommand(), args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Dir = w.env, w.file("")
	return cmd
}

// run gives the program files, not pipes: Wine's services inherit them and would hold a pipe open.
func (w winePrefix) run(args ...string) (stdout, stderr string, code int) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 2*time.Minute)
	defer cancel()
	var streams [2]*os.File
	for i := range streams {
		var err error
		if streams[i], err = os.CreateTemp(w.dir, "output"); err != nil {
			w.Fatal(err)
		}
		defer streams[i].Close()
	}
	cmd := w.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = streams[0], streams[1]
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		w.Fatalf("%q: %v", args, err)
	}
	return w.read(streams[0].Name()), w.read(streams[1].Name()), cmd.ProcessState.ExitCode()
}

func (w winePrefix) read(path string) string {
	w.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		w.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// exits runs a program that must end with that code, and returns all that it printed.
func (w winePrefix) exits(want int, args ...string) string {
	w.Helper()
	stdout, stderr, code := w.run(args...)
	w.Logf("> %s\n%.3000s%s", strings.Join(args, " "), stdout, stderr)
	if code != want {
		w.Fatalf("exit code %d, want %d", code, want)
	}
	return stdout + stderr
}

// ask runs clresolve, which must end with that code, and returns its report.
func (w winePrefix) ask(want int, args ...string) (r report.Report) {
	w.Helper()
	stdout, stderr, code := w.run(slices.Concat([]string{`C:\clresolve.exe`}, args, []string{"--json"})...)
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || code != want {
		w.Fatalf("%q: exit code %d, want %d (%v)\n%s%s", args, code, want, err, stdout, stderr)
	}
	return r
}

// finding returns the first finding with that code.
func (w winePrefix) finding(r report.Report, code manifest.Code) manifest.Finding {
	w.Helper()
	i := slices.IndexFunc(r.Findings, func(f manifest.Finding) bool { return f.Code == code })
	if i < 0 {
		w.Fatalf("no %s among %+v", code, r.Findings)
	}
	return r.Findings[i]
}

func (w winePrefix) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// setKeys replaces registry keys for the rest of the test. Each has the lines of a .reg file.
func (w winePrefix) setKeys(keys map[string][]string) {
	w.Helper()
	var remove, add string
	for key, lines := range keys {
		remove += fmt.Sprintf("[-%s]\n\n", key)
		add += fmt.Sprintf("[%s]\n%s\n\n", key, strings.Join(lines, "\n"))
	}
	load := func(content string) error {
		rig.Write(w, w.file("keys.reg"), "REGEDIT4\n\n"+content)
		return w.command(context.Background(), "reg", "import", `C:\keys.reg`).Run()
	}
	if err := load(remove + add); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() {
		if err := load(remove); err != nil {
			w.Error(err)
		}
	})
}

// enabled returns the line that registers a driver under the Khronos key.
func enabled(library string) string { return fmt.Sprintf("%q=dword:00000000", library) }

// driver installs a fake driver whose platform and device are named after it, and returns its path.
func (w winePrefix) driver(name string, settings ...string) string {
	path := `C:\Drivers\` + name + ".dll"
	rig.FakeDriver(w, w.file(path), append([]string{"platform=" + name, "device=" + name}, settings...)...)
	return path
}
