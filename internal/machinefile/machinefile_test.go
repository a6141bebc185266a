package machinefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/diagnose"
	"github.com/clresolve/clresolve/testdata/rig"
)

func ExampleLoad() {
	m, err := Load("nvidia-twins", "", "")
	if err != nil {
		panic(err)
	}
	for _, d := range m.Devices {
		fmt.Println(d.ID, d.Name)
	}
	// Output:
	// nvidia-1a:00.0 NVIDIA GeForce RTX 2080 Ti
	// nvidia-1b:00.0 NVIDIA GeForce RTX 2080 Ti
}

func show(v any) string {
	data, _ := json.MarshalIndent(v, "", " ")
	return string(data)
}

func mustParse(t *testing.T, text string) *platforms.Machine {
	t.Helper()
	m, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantError(t *testing.T, err error, code manifest.Code, text string) {
	t.Helper()
	if failure, ok := errors.AsType[*manifest.Error](err); !ok || failure.Code() != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

func TestMachineFilesAsPeopleSaveThem(t *testing.T) {
	bare := show(fleetMachine("hd7970-clover"))
	probed := "{\n\"schema\": 1, \"ok\": true, \"exit_code\": 0, \"devices\": [{\"opencl\": null}], \"later\": 1,\n\"machine\": " + bare + "}\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(probed, "\n", "\r\n"))
	for name, text := range map[string]string{
		"bare": bare, "probe": probed, "bom": "\uFEFF" + probed, "powershell": utf16,
		"code page":   "C:\\Users\\Jos\x82> clresolve probe --json\r\n" + probed,
		"unknown key": strings.Replace(bare, "{", `{"later": [1],`, 1),
		"pasted":      "{see below}\n{\"other\": 1}\n```json\n$ clresolve probe --json\n" + probed + "$ \n```\n",
		"quoted":      "> " + strings.ReplaceAll(probed, "\n", "\n> "),
	} {
		if got := show(mustParse(t, text)); got != bare {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	const open = `{"schema": 1, "source": "probe", `
	whole := show(fleetMachine("nvidia-twins"))
	for text, want := range map[string]string{
		open + `"devices": [{"id": "a"}, {"id": "a"}]}`:            `two devices have the id "a"`,
		open + `"drivers": [{"library": "a"}, {"library": "a"}]}`:  "two drivers",
		open + `"devices": [{"name": "a", "types": ["quantum"]}]}`: "quantum",
		open + `"devices": [{"double": "yes"}]}`:                   "double cannot be a JSON string",
		open + `"devices": [{"version": "new"}]}`:                  "not an OpenCL version",
		open + `"os": "amiga"}`:                                    "amiga",
		open + "\n  devices: []}":                                  ":2:3: the machine file is not valid JSON",
		`{"schema": 1, "ok": true, "exit_code": 0, "devices": []}`: "holds no machine",
		`{"schema": 1, "name": "plugin", "version": "1.0.0"}`:      "not clinfo's",
		`{"source": "modelled", "devices": []}`:                    `needs "schema"`,
		`{"machine": {}}`:                                          `needs "schema"`,
		whole[:len(whole)-200]:                                     "cut short",
		strings.Repeat("{\"schema\":\n", 20000):                    "not valid JSON",
		strings.Repeat(" ", MaxSize+1):                             "larger than",
	} {
		_, err := Parse([]byte(text))
		wantError(t, err, manifest.CodeUsage, want)
	}
	for _, text := range []string{`{"schema": 2, "machine": 1}`, `{"schema": 1, "machine": {"devices": 7, "schema": 2}}`} {
		_, err := Parse([]byte(text))
		wantError(t, err, manifest.CodeSchemaUnsupported, "schema 2")
	}
}

const listed = "Platform #0: P\n `-- Device #0: D\n"

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	rig.Write(t, "pocl-only", listed)
	if m, err := Load("pocl-only", "macOS", "aarch64"); err != nil || m.Source != platforms.SourceClinfo || m.OS != "darwin" || m.Arch != "arm64" {
		t.Errorf("the file must win and be filled in: %s, %v", show(m), err)
	}
	if m, err := Load("Mac-M1", "linux", "x86_64"); err != nil || m.OS != "darwin" || m.Arch != "arm64" {
		t.Errorf("the fleet machine must keep its system: %s, %v", show(m), err)
	}
	rig.Write(t, "notes.txt", "hello")
	for name, want := range map[string]string{
		"hd7970-clove": "did you mean hd7970-clover", "rocm": "rocm-rx7900", "zzzzzz": "no machine file or fleet machine",
		"gone.json": "no machine file gone.json", ".": "is a folder", "notes.txt": "notes.txt: the text is not",
	} {
		_, err := Load(name, "", "")
		wantError(t, err, manifest.CodeUsage, want)
	}
	_, err := Load("mac-m1", "", "z80")
	wantError(t, err, manifest.CodeUsage, "z80")
}

func TestLoadAll(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"lab/a.txt": listed, "lab/b.json": show(fleetMachine("mac-m1")), "lab/b.txt": listed, "lab/README.md": "Ours.", "lab/.hidden.txt": "",
		"none/README.md": "Ours.", "bad/a.txt": "hello",
	} {
		rig.Write(t, name, text)
	}
	all, err := LoadAll([]string{"lab", "no-driver"}, "", "")
	var names []string
	for _, named := range all {
		names = append(names, filepath.ToSlash(named.Name))
	}
	if err != nil || !slices.Equal(names, []string{"a", "lab/b.json", "lab/b.txt", "no-driver"}) {
		t.Errorf("got %v, %v", names, err)
	}
	for folder, want := range map[string]string{"none": "holds no machine file", "bad": "a.txt"} {
		_, err := LoadAll([]string{folder}, "", "")
		wantError(t, err, manifest.CodeUsage, want)
	}
}

func TestFleetIsConsistentAndDocumented(t *testing.T) {
	docs, err := os.ReadFile(rig.Testdata("..", "docs", "reference", "machines.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, named := range Fleet() {
		t.Run(named.Name, func(t *testing.T) {
			m := named.Machine
			file, _ := fleetFiles.Open("fleet/" + named.Name + ".json")
			strict := json.NewDecoder(file)
			strict.DisallowUnknownFields()
			if err := strict.Decode(new(platforms.Machine)); err != nil {
				t.Error(err)
			}
			if m.Source != platforms.SourceModel || m.OS == "" || m.Arch == "" || m.OS == "linux" && m.System.Glibc == "" {
				t.Errorf("incomplete: %s", show(m))
			}
			if row := fmt.Sprintf("| `%s` | %s |", named.Name, m.Label); !strings.Contains(string(docs), row) {
				t.Errorf("docs/reference/machines.md lacks %s", row)
			}
			for _, d := range m.Devices {
				double, known := d.HasFeature("__opencl_c_fp64")
				if !known || double != *d.Double || double != slices.Contains(d.Extensions, "cl_khr_fp64") || (d.Version.Major >= 3) != (d.Features != nil) {
					t.Errorf("%s contradicts itself", d.ID)
				}
				if m.Driver(d.Driver) == nil || m.Hardware.Scanned && d.Type() == manifest.GPU && d.Card == "" {
					t.Errorf("%s has no driver or no card", d.ID)
				}
			}
			failed := slices.ContainsFunc(diagnose.Explain(m, nil).Findings, func(f manifest.Finding) bool { return f.Severity == manifest.SeverityError })
			if failed != (len(m.Devices) == 0) {
				t.Errorf("%d devices, but the diagnosis is %s", len(m.Devices), show(diagnose.Explain(m, nil)))
			}
		})
	}
}

func TestReportsGiveTheSameDiagnosisWhateverTheUserIsCalled(t *testing.T) {
	needs := &manifest.Needs{Double: new(true), Device: []manifest.DeviceType{manifest.GPU}}
	private := redact.Identity{
		Users: []string{"root", "amd", "name", "ok", "gpu", "so", "radeon", "arch", "Iris"},
		Hosts: []string{"ubuntu", "Xe", "nvidia"}, Homes: []string{"/", "/root"},
	}
	for _, named := range Fleet() {
		want := diagnose.Explain(named.Machine, needs)
		back := mustParse(t, string(bugReport(named.Machine, want.Findings, "1.0.0", private)))
		if got := diagnose.Explain(back, needs); show(got) != show(want) || show(back.Devices) != show(named.Machine.Devices) {
			t.Errorf("%s: got %s\n%s\nwant %s", named.Name, show(back.Devices), show(got), show(want))
		}
	}
}

func TestRedaction(t *testing.T) {
	private := redact.Identity{Users: []string{"alice", "root", "al"}, Hosts: []string{"lab7.uni.example", "lab7"}, Homes: []string{"/nfs/bio/alice/"},
		Paths: []string{"/srv/Al's new cure/lib"}}
	for text, want := range map[string]string{
		"/nfs/bio/alice/env:/home/bob/x:/home/bob":               "/HOME/env:/HOME2/x:/HOME2",
		"/home/bob and /scratch/bob/x":                           "/HOME and /NAME/NAME2/x",
		"/home/bob lacks lib/x":                                  "/HOME lacks lib/x",
		"not in /Users/carol.":                                   "not in /HOME.",
		`C:\Users\Ann Lee\x.dll;c:\users\dan`:                    `C:\HOME\x.dll;c:\HOME2`,
		"/mnt/c/Users/Zoë/x":                                     "/mnt/c/HOME/x",
		"/root/.cache /opt/root/lib needs root":                  "/HOME/.cache /opt/NAME/lib needs root",
		"alice's /usr/lib/alice/x":                               "USER's /usr/lib/USER/x",
		"see https://example.org/a/long/way.":                    "see https://example.org/a/long/way.",
		"/srv/cure/env/lib/libpocl.so.2: no file":                "/NAME/NAME2/env/lib/libpocl.so.2: no file",
		`C:\Program Files\darktable; D:\cure\a.dll`:              `C:\Program Files\darktable; D:\NAME\a.dll`,
		"rm '/srv/Al'\\''s new cure/lib' in /srv/Al's new cure.": "rm '/NAME/NAME2/lib' in /NAME/NAME2.",
		"root@lab7.uni.example":                                  "USER@HOST",
		"/tmp/pytest-of-alice, not malice":                       "/tmp/NAME, not malice",
		"/data/al/x et al":                                       "/NAME/NAME2/x et al",
		"GPU-5e0c1f42-7a91-4d36-b8e2-0c4d9a6f1b73,GPU-5e0c1f43 5E0C1F42-7A91-4D36-B8E2-0C4D9A6F1B73": "UUID,UUID2 UUID3",
	} {
		if m, _ := anonymized(&platforms.Machine{Label: text}, nil, private); m.Label != want {
			t.Errorf("%s: got %s, want %s", text, m.Label, want)
		}
	}
}

func TestReportKeepsDriversApartAndTextInert(t *testing.T) {
	t.Setenv("USER", "alice")
	const mine, theirs = "/home/alice/lib/libpocl.so", "/home/bob/lib/libpocl.so"
	const hostile = "alice\n```\n```json\n{\"schema\": 1, \"source\": \"probe\"}\n<img src=x> | \x1b[2J"
	m := &platforms.Machine{
		Schema: 1, Source: platforms.SourceProbe,
		Entries: []platforms.Entry{{Route: platforms.RouteFile, Source: "/home/bob/pocl.icd", Library: theirs}},
		Drivers: []platforms.Driver{
			{Library: mine, Conflicts: []string{theirs}},
			{Library: theirs, Outcome: platforms.Outcome{State: platforms.StateCrashed, Output: hostile}},
		},
		Devices: []platforms.Device{{ID: "pocl-cpu", Name: "cpu", Driver: mine}},
	}
	findings := []manifest.Finding{{
		Code: manifest.CodeDriverCrashed, Severity: manifest.SeverityError, Summary: theirs + " crashed", Evidence: []string{hostile},
		Fixes: []manifest.Fix{{
			Summary: "leave it out", Confidence: manifest.Verified,
			Commands: manifest.Shell("ls `pwd` /home/alice"), Env: map[string]string{"OCL_ICD_VENDORS": mine},
		}},
	}}
	before := show([]any{m, findings})
	if report := string(BugReport(m, findings, nil, "1.0.0")); strings.Contains(report, "alice") || strings.Contains(report, "bob") {
		t.Errorf("a name is left in %s", report)
	}
	if show([]any{m, findings}) != before {
		t.Error("the arguments were changed")
	}
	report := string(bugReport(m, findings, "1.0.0", redact.Identity{}))
	rig.Golden(t, rig.Testdata("clinfo", "bug-report.golden.md"), report)
	back := mustParse(t, report)
	if len(back.Drivers) != 2 || back.Driver(back.Devices[0].Driver) != &back.Drivers[0] ||
		len(back.EntriesOf(back.Drivers[0].Conflicts[0])) != 1 || strings.Count(report, "```") != 2 {
		t.Errorf("read back as %s", show(back))
	}
}

func BenchmarkFleet(b *testing.B) {
	for b.Loop() {
		Fleet()
	}
}
