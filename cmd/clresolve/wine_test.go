//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/cmd/internal/report"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/testdata/rig"
)

// Stand-ins for three builds of Khronos's loader. A process under Wine is an administrator's, unless ORDINARY_USER is set.
const (
	currentLoader = `C:\current\OpenCL.dll`
	oldLoader     = `C:\old\OpenCL.dll`
	condaApp      = `C:\conda`
	condaLoader   = condaApp + `\Library\bin\OpenCL.dll`
	client        = `C:\client.exe`
	anyDevice     = `C:\needs\clresolve.yaml`
)

// TestWine runs the Windows build. The stories share one prefix and its registry, so they take turns.
func TestWine(t *testing.T) {
	w := bootWine(t)
	loader := rig.Testdata("wine", "loader.c")
	w.compile(oldLoader, "-shared", loader)
	w.compile(currentLoader, "-shared", loader, "-DADAPTERS", "-DVARIABLE", "-DGUARDED")
	w.compile(condaLoader, "-shared", loader, "-DADAPTERS", "-DVARIABLE")
	w.compile(client, rig.Testdata("wine", "client.c"))
	rig.Write(t, w.file(condaApp+`\conda-meta\history`), "")
	rig.Write(t, w.file(anyDevice), "schema: 1\nname: needs\nversion: 1.0.0\nopencl: {}\n")
	for _, story := range []struct {
		name string
		tell func(winePrefix)
	}{
		{"kernel", wineKernel}, {"registry", wineRegistry}, {"adapter", wineAdapter}, {"crash", wineCrash}, {"hang", wineHang},
		{"variable", wineVariable}, {"unregistered", wineUnregistered}, {"process", wineProcess},
		{"only", wineOnly}, {"unfiltered", wineUnfiltered}, {"left-out", wineLeftOut},
		{"programs", winePrograms}, {"32-bit", wine32Bit}, {"history", wineHistory},
		{"batch", wineBatch}, {"advice", wineAdvice}, {"ctrl-c", wineCtrlC}, {"double-click", wineDoubleClick},
		{"hook", wineHook}, {"stories", wineStories},
		{"install", wineInstall}, {"run", wineRun}, {"cmd", wineCmd}, {"bundle", wineBundle}, {"units", wineUnits},
	} {
		t.Run(story.name, func(t *testing.T) { story.tell(w.in(t)) })
	}
}

func wineKernel(w winePrefix) {
	w.contains(w.exits(0, `C:\clresolve.exe`, "check", "--timeout", "90s"), "pocl-cpu", "passed the test kernel")
	m := w.ask(0, "probe").Machine
	if m.OS != "windows" || !strings.HasPrefix(m.System.Name, "Windows") || !m.System.Elevated || !m.Hardware.Scanned {
		w.Errorf("got %s, %+v, %+v", m.OS, m.System, m.Hardware)
	}
	w.finding(w.ask(3, "check", "--loader", `C:\nowhere\OpenCL.dll`), manifest.CodeLoaderMissing)
}

func wineRegistry(w winePrefix) {
	healthy, off, text, late := w.driver("Healthy"), w.driver("off"), w.driver("text"), w.driver("zlate")
	// The driver imports a DLL that is there, which imports one that is not.
	gone := w.compile(`Drivers\gone.dll`, "-shared", rig.Write(w, w.file("gone.c"), "void gone(void) {}"))
	middle := w.compile(`Drivers\middle.dll`, "-shared", rig.Write(w, w.file("middle.c"), "void gone(void); void middle(void) { gone(); }"), gone)
	w.compile(`Drivers\needy.dll`, "-shared", rig.Write(w, w.file("needy.c"), "void middle(void); void use(void) { middle(); }"), middle)
	if err := os.Remove(gone); err != nil {
		w.Fatal(err)
	}
	rig.Write(w, w.file(`Drivers\narrow.dll`), w.as32Bit(middle))
	w.setKeys(map[string][]string{
		khronosKey: { // Wine lists values by name.
			enabled(strings.ToUpper(healthy)), enabled(`C:\Drivers\narrow.dll`), enabled(`C:\Drivers\needy.dll`),
			fmt.Sprintf("%q=dword:00000001", off), enabled(`C:\Drivers\stale.dll`), fmt.Sprintf(`%q="enabled"`, text), enabled(late),
		},
		wowKey: {enabled(`C:\Drivers\x86.dll`)},
	})
	m := w.ask(0, "probe", "--loader", currentLoader).Machine
	var got []string
	for _, e := range m.Entries {
		got = append(got, fmt.Sprintf("%s read=%t found=%t %s", e.Name, e.Read, e.Library != "", e.Defect))
	}
	if want := []string{
		`C:\DRIVERS\HEALTHY.DLL read=true found=true `, `C:\Drivers\narrow.dll read=true found=true other-bits`,
		`C:\Drivers\needy.dll read=true found=true `, `C:\Drivers\off.dll read=true found=true disabled`,
		`C:\Drivers\stale.dll read=true found=false `, `C:\Drivers\text.dll read=true found=true disabled`,
		`C:\Drivers\zlate.dll read=false found=true `, `C:\Drivers\x86.dll read=false found=false other-bits`,
	}; !slices.Equal(got, want) {
		w.Errorf("entries:\n%s", strings.Join(got, "\n"))
	}
	for _, d := range m.Devices {
		if d.Visible != (d.Driver == healthy) {
			w.Errorf("got %+v", d)
		}
	}
	r := w.ask(0, "check", "--loader", currentLoader)
	if len(r.Devices) != 4 || slices.ContainsFunc(r.Devices, func(d report.Device) bool { return !d.Usable }) {
		w.Errorf("got %+v", r.Devices)
	}
	w.contains(w.finding(r, manifest.CodeDriverUnloadable).Summary, "needy.dll", "it needs gone.dll")
	w.contains(w.finding(r, manifest.CodeICDDangling).Summary, "stale.dll")
	w.contains(fmt.Sprint(r.Findings), `reg add HKLM\SOFTWARE\Khronos\OpenCL\Vendors /v `)

	// A launch must not remember a driver that has been switched off since.
	env := []string{"env", "--loader", currentLoader, "--prefix", `C:\empty`}
	before := w.ask(0, env...).Env["CLRESOLVE_DEVICE"]
	w.setKeys(map[string][]string{khronosKey: {fmt.Sprintf("%q=dword:00000001", healthy), enabled(off)}})
	if after := w.ask(0, env...).Env["CLRESOLVE_DEVICE"]; before != "healthy-healthy" || after != "off-off" {
		w.Errorf("the device was %q, and then %q", before, after)
	}
}

func wineAdapter(w winePrefix) {
	const class, id = `{4d36e968-e325-11ce-bfc1-08002be10318}`, `PCI\VEN_10DE&DEV_2503&SUBSYS_00000000&REV_A1`
	library := w.driver("geforce", "platform=NVIDIA CUDA", "vendor_id=0x10de")
	w.setKeys(map[string][]string{
		`HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Enum\` + id + `\1`: {
			`"Class"="Display"`, `"ClassGUID"="` + class + `"`, `"DeviceDesc"="NVIDIA GeForce RTX 3060"`, `"Service"="nvlddmkm"`,
			fmt.Sprintf(`"Driver"=%q`, class+`\0042`), fmt.Sprintf(`"HardwareID"=hex(7):%s,00,00`, hexList(id)),
		},
		`HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Class\` + class + `\0042`: {
			`"DriverVersion"="32.0.15.6094"`, fmt.Sprintf(`"OpenCLDriverName"=hex(7):%s,00,00`, hexList(library)),
		},
	})
	m := w.ask(0, "probe", "--loader", currentLoader).Machine
	want := platforms.Card{
		Address: id + `\1`, PCI: true, VendorID: 0x10de, DeviceID: 0x2503,
		Name: "NVIDIA GeForce RTX 3060", KernelDriver: "nvlddmkm", DriverVersion: "32.0.15.6094",
	}
	if !slices.Contains(m.Hardware.Cards, want) || len(m.Entries) != 1 || m.Entries[0].Route != platforms.RouteAdapter ||
		len(m.Devices) != 1 || !m.Devices[0].Visible || m.Devices[0].Card != want.Address {
		w.Errorf("got %+v\n%+v\n%+v", m.Hardware, m.Entries, m.Devices)
	}
	// An application's old loader reads neither the adapter's key nor the variable, so no launch helps.
	r := w.ask(3, "check", anyDevice, "--loader", oldLoader)
	if w.finding(r, manifest.CodeDriverHidden); r.Status != "failed" {
		w.Errorf("the status is %s", r.Status)
	}
	w.exits(3, `C:\clresolve.exe`, "check", anyDevice, "--loader", oldLoader)
}

func hexList(text string) string { return strings.ReplaceAll(fmt.Sprintf("% x", text), " ", ",") }

func wineCrash(w winePrefix) {
	healthy := w.driver("Healthy")
	w.setKeys(map[string][]string{khronosKey: {
		enabled(healthy), enabled(w.driver("segv", "fault=segv")), enabled(w.driver("thread", "fault=thread")),
	}})
	m := w.ask(0, "probe", "--loader", currentLoader).Machine
	for _, o := range []platforms.Outcome{m.Loader.Outcome, m.Drivers[1].Outcome, m.Drivers[2].Outcome} {
		if o.State != platforms.StateCrashed || o.Detail != "access violation, exception 0xC0000005" || strings.Contains(o.Output, "goroutine") || strings.Contains(o.Output, "rip ") {
			w.Errorf("got %+v", o)
		}
	}
	// No launch can keep a registered driver from a loader that ignores an administrator's variables.
	for _, args := range [][]string{{"check", anyDevice}, {"install", anyDevice, "--prefix", `C:\crashed`}} {
		r := w.ask(3, append(args, "--loader", currentLoader)...)
		if f := w.finding(r, manifest.CodeDriverCrashed); r.Status != "failed" || f.Severity != manifest.SeverityError || strings.Contains(fmt.Sprint(r.Findings), "clresolve run") {
			w.Errorf("%s: got %s, %+v", args[0], r.Status, r.Findings)
		}
	}
	w.exits(3, `C:\clresolve.exe`, "check", anyDevice, "--loader", currentLoader)
	w.contains(w.exits(0, `C:\clresolve.exe`, "run", "--loader", currentLoader, "--prefix", `C:\crashed`, "--", "cmd", "/c", "echo", "started"), "started", "crashes", "no way to leave")
}

func wineHang(w winePrefix) {
	w.setKeys(map[string][]string{khronosKey: {enabled(w.driver("stall", "fault=stall", `helper=C:\hold.exe`, `log=C:\stall.log`))}})
	w.contains(w.finding(w.ask(3, "check", "--loader", currentLoader, "--timeout", "6s"), manifest.CodeDriverHung).Summary, "stall.dll")
	if started := strings.Fields(w.read(w.file("stall.log"))); len(started) < 2 {
		w.Errorf("the driver started no helper: %q", started)
	}
	if running := w.exits(0, "wmic", "process", "get", "name"); !strings.Contains(unwiden(running), "wmic.exe") ||
		strings.Contains(unwiden(running), "hold.exe") || strings.Contains(unwiden(running), "clresolve.exe") {
		w.Errorf("still running:\n%s", running)
	}
}

// unwiden makes UTF-16 output searchable.
func unwiden(text string) string { return strings.ReplaceAll(text, "\x00", "") }

func wineVariable(w winePrefix) {
	healthy, crashing := w.driver("Healthy"), w.driver("segv", "fault=segv")
	icd := rig.Write(w, w.file(condaApp+`\Library\etc\OpenCL\vendors\healthy.icd`), healthy+"\r\n")
	defer os.Remove(icd)
	launch := func(w winePrefix) {
		w.Helper()
		if r := w.ask(3, "check", anyDevice, "--app", condaApp); r.Status != "needs-run" {
			w.Errorf("the status is %s", r.Status)
		}
		if env := w.ask(0, "env", "--app", condaApp, "--prefix", `C:\empty`).Env; env["OCL_ICD_FILENAMES"] != healthy || env["CLRESOLVE_DEVICE"] != "healthy-healthy" {
			w.Errorf("got %v", env)
		}
	}
	launch(w) // The environment is not activated.
	w.exits(3, `C:\clresolve.exe`, "check", anyDevice, "--app", condaApp)
	launch(w.with("ocl_icd_filenames=" + crashing + ";" + healthy))

	w = w.with("Ocl_Icd_Filenames=" + healthy)
	w.ask(0, "check", anyDevice, "--app", condaApp)
	r := w.ask(3, "check", anyDevice, "--loader", currentLoader)
	if w.contains(w.finding(r, manifest.CodeDriverHidden).Summary, "administrator"); r.Status != "failed" {
		w.Errorf("the status is %s", r.Status)
	}
}

func wineUnregistered(w winePrefix) {
	for _, name := range []string{`nvopencl64.dll`, `DriverStore\FileRepository\u0401234.inf_amd64_1f\B401180\amdocl64.dll`} {
		defer os.Remove(rig.FakeDriver(w, w.file(`windows\system32\`+strings.ToLower(name)), "device="+name[len(name)-12:]))
	}
	r := w.ask(3, "check", "--app", condaApp)
	w.finding(r, manifest.CodeDriverUnregistered)
	w.contains(strings.ToLower(fmt.Sprint(r.Findings)), `reg add`, `system32\nvopencl64.dll`, `b401180\amdocl64.dll`)
}

// wineUnits runs the tests that are for Windows alone.
func wineUnits(w winePrefix) {
	w = w.with("CLRESOLVE_TEST_CLIENT="+client, "CLRESOLVE_TEST_LOADER="+condaLoader, "CLRESOLVE_TEST_DRIVER="+w.driver("units"))
	root := rig.Testdata("..")
	files := strings.Fields(rig.Run(w, "find", root, "-name", "*_windows_test.go"))
	if len(files) == 0 {
		w.Fatal("no Windows tests were found")
	}
	for _, file := range files {
		var names []string
		for line := range strings.Lines(w.read(file)) {
			if name, _, _ := strings.Cut(line, "("); strings.HasPrefix(name, "func Test") {
				names = append(names, strings.TrimPrefix(name, "func "))
			}
		}
		w.buildGo("test", "-c", "-vet=off", "-o", w.file("units.exe"), filepath.Dir(file))
		output := w.exits(0, `C:\units.exe`, "-test.v", "-test.run", "^("+strings.Join(names, "|")+")$")
		for _, name := range names {
			w.contains(output, "--- PASS: "+name)
		}
	}
}
