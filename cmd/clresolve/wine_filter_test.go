//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

// sees starts a command under `clresolve run`, and expects the devices that the client prints, and a choice that holds.
func (w winePrefix) sees(want, device string, command ...string) {
	w.Helper()
	stdout, stderr, code := w.run(slices.Concat(launchOn(device), command)...)
	if got := strings.Join(strings.Fields(stdout), " "); got != want || strings.Contains(stderr, "choice-unenforced") || code != 0 && want != "" || code != 3 && want == "" {
		w.Errorf("on %s, %q saw %q, want %q; exit code %d\n%s", device, command, got, want, code, stderr)
	}
}

func launchOn(device string) []string {
	return []string{`C:\clresolve.exe`, "run", "--app", condaApp, "--prefix", `C:\empty`, "--device", device, "--"}
}

func wineOnly(w winePrefix) {
	twins, other := w.driver("Twin", "count=2", "bus=1"), w.driver("Other", `log=C:\other.log`)
	w.setKeys(map[string][]string{khronosKey: {enabled(strings.ToUpper(other)), enabled(twins)}})
	w.sees("Other@0 Twin@1 Twin@2", "auto", client, condaLoader)
	if env := w.ask(0, "env", "--app", condaApp, "--prefix", `C:\empty`).Env; env["OCL_ICD_FILENAMES"] != "" {
		w.Errorf("a healthy machine's programs get %s", env["OCL_ICD_FILENAMES"])
	}
	w.sees("Other@0", "other", client, condaLoader)

	loads := w.read(w.file("other.log"))
	w.sees("Twin@2", "02:00", client, condaLoader)
	w.sees("", "off", client, condaLoader)
	w.compile("linked.exe", "-DLINKED", "-DVARIABLE", rig.Testdata("wine", "client.c"), rig.Testdata("wine", "loader.c"))
	w.sees("Twin@1", "01:00", `C:\linked.exe`)
	w.sees("", "off", `C:\linked.exe`)
	if w.read(w.file("other.log")) != loads {
		w.Error("a hidden driver was loaded")
	}

	// Inside a launch, check sees what the program does, and another launch may choose again.
	inside := w.exits(0, append(launchOn("02:00"), `C:\clresolve.exe`, "check")...)
	if w.contains(inside, "twin-02:00.0"); strings.Contains(inside, "01:00.0") || strings.Contains(inside, "Other") || strings.Contains(inside, "clresolv.dll") {
		w.Errorf("got:\n%s", inside)
	}
	w.contains(w.exits(3, append(launchOn("off"), `C:\clresolve.exe`, "check")...), "The launch that this runs in", "shows no device")
	w.sees("Twin@1", "off", append(launchOn("01:00"), client, condaLoader)...)
	w.sees("Other@0 Twin@1 Twin@2", "02:00", append(launchOn("auto"), client, condaLoader)...)

	// The variables of env hold against a driver that is installed later.
	env := w.ask(0, "env", "--app", condaApp, "--prefix", `C:\empty`, "--device", "02:00").Env
	shell := w
	for name, value := range env {
		shell = shell.with(name + "=" + value)
	}
	w.setKeys(map[string][]string{khronosKey: {enabled(w.driver("Later")), enabled(other), enabled(twins)}})
	if got := shell.exits(0, client, condaLoader); got != "Twin@2\n" {
		w.Errorf("got %q", got)
	}
}

// wineUnfiltered has the loaders that cannot be made to hide a driver.
func wineUnfiltered(w winePrefix) {
	w.setKeys(map[string][]string{khronosKey: {enabled(w.driver("Twin", "count=2", "bus=1"))}})
	for loader, fixes := range map[string]int{currentLoader: 1, oldLoader: 0} {
		for device, want := range map[string]string{"off": "no way to hide its drivers", "02:00": "no way here to hide twin-01:00.0"} {
			f := w.finding(w.ask(0, "env", "--loader", loader, "--prefix", `C:\empty`, "--device", device), manifest.CodeChoiceUnenforced)
			if w.contains(f.Summary, want); len(f.Fixes) != fixes || fixes > 0 && !strings.Contains(fmt.Sprint(f.Fixes), "administrator") {
				w.Errorf("%s: got %+v", loader, f.Fixes)
			}
		}
		w.contains(w.exits(0, `C:\clresolve.exe`, "run", "--loader", loader, "--prefix", `C:\empty`, "--device", "off", "--", client, loader), "Twin@1\nTwin@2\n")
	}
	// There is no 32-bit compiler, so the client's header is made to say i386. It then fails to start.
	image, err := os.ReadFile(w.file(client))
	if err != nil {
		w.Fatal(err)
	}
	rig.Write(w, w.file("narrow.exe"), strings.Replace(string(image), "PE\x00\x00\x64\x86", "PE\x00\x00\x4c\x01", 1))
	_, stderr, _ := w.run(append(launchOn("off"), `C:\narrow.exe`)...)
	w.contains(stderr, "narrow.exe is not built for amd64")
}

// wineLeftOut has drivers that would take a program down, one of them as soon as it is opened.
func wineLeftOut(w winePrefix) {
	w.setKeys(map[string][]string{khronosKey: {
		enabled(w.driver("Early", "fault=exit", "at=load")), enabled(w.driver("First")), enabled(w.driver("Second")), enabled(w.driver("segv", "fault=segv")),
	}})
	if stdout, _, _ := w.run(client, condaLoader); stdout != "" {
		w.Errorf("started plainly, it saw %q", stdout)
	}
	r := w.ask(3, "check", anyDevice, "--app", condaApp)
	if w.contains(fmt.Sprint(w.finding(r, manifest.CodeDriverCrashed).Fixes), "leaves this driver out"); r.Status != "needs-run" {
		w.Errorf("the status is %s", r.Status)
	}
	w.sees("First@0 Second@0", "auto", client, condaLoader)
	w.sees("Second@0", "second", client, condaLoader)
	w.sees("", "off", client, condaLoader)
	if inside := w.exits(0, append(launchOn("auto"), `C:\clresolve.exe`, "check")...); strings.Contains(inside, "segv") {
		w.Errorf("got:\n%s", inside)
	}
}

// wineHook starts conda-forge's Python plainly. Its pyopencl and lightgbm are stand-ins that list the devices.
func wineHook(w winePrefix) {
	const app, loader = `C:\python`, `C:\python\Library\bin\OpenCL.dll`
	w.newPython(app)
	for _, name := range []string{"pyopencl", "lightgbm"} {
		site := w.file(app + `\Lib\site-packages\` + name)
		rig.Write(w, site+"/__init__.py", w.read(rig.Testdata("fakedriver", "buses.py")))
		rig.Write(w, site+"-4.6.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: "+name+"\nVersion: 4.6.0\n")
		rig.Write(w, site+"-4.6.0.dist-info/INSTALLER", "pip\n")
	}
	w.compile(loader, "-shared", rig.Testdata("wine", "loader.c"), "-DVARIABLE")
	twins := enabled(w.driver("Twin", "count=2", "bus=1"))
	w.setKeys(map[string][]string{khronosKey: {twins, enabled(w.driver("segv", "fault=segv"))}})
	use := func(choice ...string) report.Report {
		return w.ask(0, slices.Concat([]string{"use", "--app", app, "--prefix", `C:\hooked`}, choice)...)
	}
	python := func() string {
		cmd := w.command(w.Context(), app+`\python.exe`, "-c", "import pyopencl", loader)
		cmd.WaitDelay = time.Second // Python needs pipes, which Wine's services may hold open.
		output, err := cmd.CombinedOutput()
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			w.Errorf("%v\n%s", err, output)
		}
		return string(output)
	}

	use("02:00", "--only")
	w.contains(python(), "[2]")
	use("01:00")
	w.contains(python(), "[1, 2]")
	// Wine's user is an administrator, for whom the loader inside LightGBM's wheel takes no filter.
	w.contains(w.finding(use("off"), manifest.CodeChoiceUnenforced).Summary, "built into lightgbm")
	w.contains(python(), "[]")

	// Nor does the system's loader. Then check names the device, and Python warns.
	w.setKeys(map[string][]string{khronosKey: {twins}})
	w.compile(loader, "-shared", rig.Testdata("wine", "loader.c"), "-DVARIABLE", "-DGUARDED")
	w.contains(python(), "[1, 2]", "no way to hide its drivers", "without administrator rights")
	w.contains(w.exits(0, `C:\clresolve.exe`, "check", "pyopencl", "--quick", "--app", app), "twin-01:00.0", "choice-unenforced")
}
