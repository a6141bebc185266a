//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

const softwareKey = `HKEY_LOCAL_MACHINE\SOFTWARE\`

// place writes a file for the rest of the test.
func (w winePrefix) place(name, content string) {
	path := rig.Write(w, w.file(name), content)
	w.Cleanup(func() { _ = os.Remove(path) })
}

// as32Bit returns a copy of a program whose header says i386, as there is no 32-bit compiler.
func (w winePrefix) as32Bit(path string) string {
	return strings.Replace(string(must(os.ReadFile(path))), "PE\x00\x00\x64\x86", "PE\x00\x00\x4c\x01", 1)
}

func winePrograms(w winePrefix) {
	w.setKeys(map[string][]string{
		khronosKey: {enabled(w.driver("Healthy"))},
		softwareKey + `WOW6432Node\Microsoft\Windows\CurrentVersion\Uninstall\x`: {
			`"DisplayName"="GIMP 2.10.38"`, `"DisplayVersion"="2.10.38"`, fmt.Sprintf(`"UninstallString"=%q`, `"C:\Art\unins000.exe" /SILENT`),
		},
		softwareKey + `Microsoft\Windows\CurrentVersion\App Paths\hashcat.exe`: {fmt.Sprintf("@=%q", `C:\Tools\hashcat.exe`)},
		`HKEY_CURRENT_USER\Software\Python\PythonCore\3.10\InstallPath`:        {fmt.Sprintf("@=%q", `C:\Python310\`)},
	})
	found := func(w winePrefix, name, program, version string) {
		w.Helper()
		stdout, _, _ := w.run(`C:\clresolve.exe`, "check", name, "--quick", "--loader", currentLoader, "--json")
		w.contains(strings.ToLower(stdout), `"installed": true`, strings.ToLower(fmt.Sprintf(`"program": %q`, program)), version)
	}
	for name, program := range map[string]string{
		"darktable": `C:\Program Files\darktable\bin\darktable.exe`, "gimp": `C:\Art\bin\gimp-2.10.exe`, "hashcat": `C:\Tools\hashcat.exe`,
	} {
		w.place(program, "")
		found(w, name, program, map[string]string{"gimp": "2.10.38"}[name])
	}

	// python.org's layout, with the Store's stub on PATH and the package installed by `pip install --user`.
	w.windowsEnvironment(`C:\Python310`, "LICENSE.txt")
	w.place(`WindowsApps\python3.exe`, "")
	w.place("script.py", "import pyopencl\r\n")
	roaming := strings.TrimSpace(w.exits(0, "cmd", "/c", "echo %APPDATA%"))
	w.contains(w.exits(3, `C:\clresolve.exe`, "check", `C:\script.py`), `not installed for C:\Python310\python.exe`)
	defer os.RemoveAll(w.file(roaming + `\Python`)) // Other stories' Pythons would find the package.
	w.place(roaming+`\Python\Python310\site-packages\pyopencl-2025.1.dist-info\METADATA`, "Name: pyopencl\nVersion: 2025.1\n")
	for _, path := range []string{`C:\WindowsApps`, `C:\WindowsApps;C:\Python310`} {
		found(w.with("WINEPATH="+path), `C:\script.py`, `C:\Python310\python.exe`, "2025.1")
		found(w.with("WINEPATH="+path), "pyopencl", `C:\Python310\python.exe`, "2025.1")
	}
}

func wine32Bit(w winePrefix) {
	w.place("old32.exe", w.as32Bit(w.compile("old.exe", rig.Testdata("holder", "holder.c"), w.file(currentLoader))))
	check := func(code int, want manifest.Code, says string) {
		w.Helper()
		w.contains(w.finding(w.ask(code, "check", `C:\old32.exe`), want).Summary, "32-bit program", says)
	}
	check(3, manifest.CodeLoaderMissing, "SysWOW64")
	w.place(`windows\syswow64\opencl.dll`, w.as32Bit(w.file(currentLoader)))
	check(3, manifest.CodeDriverMissing, "no 32-bit driver")
	w.place(`Drivers\x86.dll`, w.as32Bit(w.file(w.driver("Healthy"))))
	w.setKeys(map[string][]string{wowKey: {enabled(`C:\Drivers\x86.dll`)}})
	check(7, manifest.CodeNeedUnknown, `would be given C:\Drivers\x86.dll`)
}

func wineHistory(w winePrefix) {
	const class, id = `{4d36e968-e325-11ce-bfc1-08002be10318}`, `PCI\VEN_10DE&DEV_2503&SUBSYS_00000000&REV_A1`
	const system, device = `HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\`, `HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Enum\` + id + `\1`
	library := w.driver("nvopencl64", "platform=NVIDIA CUDA", "vendor_id=0x10de")
	w.setKeys(map[string][]string{
		khronosKey: {enabled(library)},
		device: {
			`"Class"="Display"`, `"ClassGUID"="` + class + `"`, `"Service"="nvlddmkm"`, fmt.Sprintf(`"Driver"=%q`, class+`\0042`),
			"\n[" + device + `\Properties\{83da6326-97a6-4088-9453-a1923f573b29}\0064]`, "@=hex(ffff0010):00,60,f3,a2,2f,fd,da,01",
		},
		system + `Control\Class\` + class + `\0042`: {`"DriverVersion"="32.0.15.6094"`, `"DriverDate"="8-14-2024"`},
		system + `Services\BOINC`:                   {`"ObjectName"=".\\boinc_master"`, `"Start"=dword:00000002`},
		system + `Services\Render`:                  {`"ObjectName"="LAB\\marguerite"`, fmt.Sprintf(`"ImagePath"=%q`, `"C:\CURRENT\render.exe" -d`)},
	})
	for i, inf := range []string{"06/25/2024, 32.0.15.5612\nDEV_2503", "01/02/2023,31.0.15.999\nDEV_2503", "08/14/2024,32.0.15.6094\nDEV_2503", "07/07/2024,32.0.15.6000\nDEV_1111"} {
		w.place(fmt.Sprintf(`windows\system32\driverstore\filerepository\nv_dispi.inf_amd64_%d\nv_dispi.inf`, i),
			"[Version]\r\nClass = Display\r\nDriverVer = "+strings.Replace(inf, "\n", "\r\n%GPU% = Section, PCI\\VEN_10DE&", 1))
	}
	event := func(data, program, module string) string {
		fields := []string{program, "1", "0", "x.dll", "1", "0", "c0000005", "0", "0x1", "0x1", `C:\` + program, module}
		return "<Event><System><TimeCreated SystemTime='2024-09-05T10:00:00.1Z'/></System><EventData>" + data + strings.Join(fields, "</Data>"+data) + "</Data><Data/></EventData></Event>\n"
	}
	w.place("events.xml", event("<Data Name='X'>", "darktable.exe", strings.ToUpper(library))+event("<Data>", "game.exe", `C:\Drivers\nvoglv64.dll`)+
		event("<Data>", "python.exe", `C:\Drivers\nvcompiler64.dll`))
	w.compile(`windows\system32\wevtapi.dll`, "-shared", rig.Testdata("wine", "events.c"))

	r := w.with("WINEDLLOVERRIDES=winedbg.exe=;*opencl,opencl=n,b;*wevtapi=n").ask(0, "check", "--app", `C:\current`, "--bug-report", `C:\history.md`)
	crashed := fmt.Sprint(w.finding(r, manifest.CodeDriverKnownBad))
	w.contains(crashed, "darktable.exe crash in it on 2024-09-05", "python.exe, exception c0000005", "Roll Back Driver",
		"32.0.15.6094 of 2024-08-14 was installed on 2024-09-02", "still has 32.0.15.5612 of 2024-06-25")
	w.contains(fmt.Sprint(r.Findings), "BOINC is installed as a Windows service")
	posted := w.read(w.file("history.md"))
	if w.contains(posted, `"Render"`); strings.Contains(crashed, "game.exe") || strings.Contains(posted, "marguerite") {
		w.Errorf("got %s\n%s", crashed, posted)
	}
}
