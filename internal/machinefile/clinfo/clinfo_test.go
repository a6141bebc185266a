package clinfo_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/clresolve/clresolve/internal/machinefile/clinfo"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/testdata/rig"
)

func Example() {
	m, err := clinfo.Parse([]byte("$ clinfo -l\nPlatform #0: NVIDIA CUDA\n `-- Device #0: NVIDIA T4\n"))
	if err != nil {
		panic(err)
	}
	fmt.Println(m.Devices[0].ID, "version known:", !m.Devices[0].Version.IsZero())
	// Output: nvidia-t4 version known: false
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse(t testing.TB, text string) *platforms.Machine {
	t.Helper()
	m, err := clinfo.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func show(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// samples returns the project's own outputs and, where they are present, the public ones.
func samples(t testing.TB) map[string]string {
	own, _ := filepath.Glob(rig.Testdata("clinfo", "*.txt"))
	public, _ := filepath.Glob(rig.Testdata("..", "..", "shared", "clinfo", "*.txt"))
	texts := map[string]string{}
	for _, path := range append(own, public...) {
		texts[filepath.Base(path)] = strings.ReplaceAll(read(t, path), "\r\n", "\n")
	}
	return texts
}

func TestPublicSamplesMatchTheirLabels(t *testing.T) {
	type device struct {
		Platform, Name, Type, OpenCL string
		FP64                         *bool
	}
	var expected map[string]struct {
		Platforms int
		Devices   []device
	}
	if err := json.Unmarshal([]byte(read(t, rig.Shared(t, "clinfo", "expected.json"))), &expected); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(rig.Shared(t, "clinfo"), "*.txt"))
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			m, want, got := parse(t, read(t, file)), expected[filepath.Base(file)], []device{}
			for _, d := range m.Devices {
				got = append(got, device{d.Platform, d.Name, string(d.Type()), strings.TrimPrefix(d.Version.String(), "0.0"), d.Double})
				if d.Type() != "" && (d.Extensions == nil || d.Memory == 0 || d.Available == nil || d.VendorID == 0) {
					t.Errorf("facts were lost: %s", show(d))
				}
			}
			if len(m.Platforms) != want.Platforms || !reflect.DeepEqual(got, want.Devices) {
				t.Errorf("got %d platforms and %s, want %s", len(m.Platforms), show(got), show(want))
			}
		})
	}
}

func TestH100InEveryLayout(t *testing.T) {
	for _, layout := range []string{"linux", "raw", "json"} {
		data, _ := json.MarshalIndent(parse(t, read(t, rig.Testdata("clinfo", "h100-"+layout+".txt"))), "", "  ")
		rig.Golden(t, rig.Testdata("clinfo", "h100.golden.json"), string(data)+"\n")
	}
}

func eachLine(change func(string) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for line := range strings.Lines(text) {
			out.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return out.String()
	}
}

// wrapLists breaks the long lists, as a terminal does or, between words, as mail does.
func wrapLists(betweenWords bool) func(string) string {
	const width = 100
	return eachLine(func(line string) string {
		var parts []string
		for len(line) > width && (len(parts) > 0 || strings.Contains(line, " cl_")) {
			at := width
			if betweenWords {
				at = max(1, strings.LastIndex(line[:width+1], " "))
			}
			parts, line = append(parts, line[:at]), line[at:]
			if betweenWords {
				line = strings.TrimLeft(line, " ")
			}
		}
		return strings.Join(append(parts, line), "\n")
	})
}

func TestPastedFormsReadAlike(t *testing.T) {
	gap := regexp.MustCompile(` {2,}`)
	forms := map[string]func(string) string{
		"crlf":      func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"code page": func(s string) string { return "C:\\Users\\Jos\x82>clinfo\n" + s },
		"bom":       func(s string) string { return "\uFEFF" + s },
		"powershell": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
			return s
		},
		"fence":          func(s string) string { return "Name: my laptop\nVersion: 2\n```console\n" + s + "\n```\nVersion: 3\n" },
		"prompt":         func(s string) string { return "\x1b[32mme@box\x1b[0m:~$ clinfo\n" + s + "\nme@box:~$ " },
		"twice":          func(s string) string { return s + "\n" + s + "\n" },
		"quoted":         eachLine(func(line string) string { return "> > " + line }),
		"indented":       eachLine(func(line string) string { return "    " + line }),
		"collapsed":      eachLine(func(line string) string { return strings.Join(strings.Fields(line), " ") }),
		"tabs":           eachLine(func(line string) string { return gap.ReplaceAllString(line, "\t") }),
		"no-break space": eachLine(func(line string) string { return strings.ReplaceAll(line, "  ", "\u00a0 ") }),
		"double-spaced":  eachLine(func(line string) string { return line + "\n" }),
		"terminal wrap":  wrapLists(false),
		"mail wrap":      wrapLists(true),
	}
	for name, text := range samples(t) {
		want := show(parse(t, text))
		for form, change := range forms {
			if form == "twice" && strings.Contains(name, "single-device") {
				continue // Without a count of platforms, that is two devices.
			}
			t.Run(name+"/"+form, func(t *testing.T) {
				if got := show(parse(t, change(text))); got != want {
					t.Errorf("got  %s\nwant %s", got, want)
				}
			})
		}
	}
}

// checkPart fails if a part of a text makes a claim that the whole does not.
func checkPart(t *testing.T, whole *platforms.Machine, part string) {
	t.Helper()
	m, err := clinfo.Parse([]byte(part))
	if err != nil {
		return
	}
	if len(m.Devices) == 0 && len(whole.Devices) > 0 {
		t.Fatalf("no device is claimed by:\n%s", part[max(0, len(part)-300):])
	}
	for i, d := range m.Devices[:min(len(m.Devices), len(whole.Devices))] {
		w := whole.Devices[i]
		if d.Extensions != nil && !slices.Equal(d.Extensions, w.Extensions) || d.Features != nil && !slices.Equal(d.Features, w.Features) ||
			d.Double != nil && *d.Double != *w.Double || cmp.Or(d.Memory, w.Memory) != w.Memory || cmp.Or(d.Version, w.Version) != w.Version {
			t.Fatalf("got  %s\nwant %s\nfrom text ending:\n%s", show(d), show(w), part[max(0, len(part)-300):])
		}
	}
}

func TestPartsClaimNothingFalse(t *testing.T) {
	for name, text := range samples(t) {
		t.Run(name, func(t *testing.T) {
			whole := parse(t, text)
			if strings.HasPrefix(name, "list-") {
				t.Skip("a list has no counts, so a part of it looks whole")
			}
			for end := 1; end < len(text); end += 1 + len(text)/25 {
				checkPart(t, whole, strings.TrimRight(text[:end], " "))
				checkPart(t, whole, text[:strings.LastIndex(text[:end], "\n")+1])
			}
			for _, pattern := range []string{"Device", "(?i)device|platform", "Name|Version", "Device Name|fp64"} {
				keep := regexp.MustCompile(pattern)
				lines := slices.DeleteFunc(strings.SplitAfter(text, "\n"), func(line string) bool { return !keep.MatchString(line) })
				checkPart(t, whole, strings.Join(lines, ""))
			}
		})
	}
}

func TestLayouts(t *testing.T) {
	const head = "Number of platforms  1\n  Platform Name  P\nNumber of devices  1\n  Device Name  D\n"
	for name, c := range map[string]struct{ text, want string }{
		"box tree":          {"Platform #0: A\n ├─ Device #0: x\n └─ Device #1: y\nPlatform #1: B\n", `"id":"a-y"`},
		"raw list":          {"0: A\n0.0: x\n1: B\n1.0: y\n", `"id":"b-y"`},
		"list above full":   {"Platform #0: P\n `-- Device #0: D\n" + head + "  Device Type  GPU\n", `"types":["gpu"]`},
		"signed bus":        {head + "  Device Topology (AMD)  PCI-E, 0000:ffffffc1:00.0\n", `"pci":"0000:c1:00.0"`},
		"short address":     {head + "  Device Topology (AMD)  PCI-E, 03:00.0\n", `"pci":"0000:03:00.0"`},
		"AMD's address":     {head + "  Device Topology:  PCI[ B#-63, D#0, F#0 ]\n", `"pci":"0000:c1:00.0"`},
		"NVIDIA's slot":     {head + "  Device Topology (NV)  PCI-E, 0000:00:00.6\n", `"pci":"0000:00:06.0"`},
		"simulator":         {head + "  Device Type  Default, CPU, GPU, Accelerator\n", `"types":["gpu","accelerator","cpu"]`},
		"partial doubles":   {head + "  Device Extensions  cl_amd_fp64\n", `"double":false`},
		"broken list":       {head + "  Device Extensions  cl_khr_icd cl_khr_f\np64\n", `"family":"p","visible"`},
		"elided features":   {head + "  Device OpenCL C features  __opencl_c_int64\n....\n  Address bits  64\n", `"family":"p","visible"`},
		"old AMD":           {"Device Type:\tCL_DEVICE_TYPE_GPU\nDevice ID:\t4318\nName:\tD\x00\n", `"name":"D","vendor_id":4318`},
		"no last newline":   {"Device Type: CL_DEVICE_TYPE_GPU\nExtensions: cl_khr_icd ", `"extensions":["cl_khr_icd"]`},
		"failed query":      {head + "  Device Extensions  <get CL_DEVICE_EXTENSIONS : error -30>\n", `"family":"p","visible"`},
		"no compiler":       {head + "  Compiler Available  No\n", `"compiler":false`},
		"offline devices":   {head + "Number of offline devices (AMD)  1\n  Device Name  Tahiti\n", `"devices":1,`},
		"counted, unshown":  {strings.Replace(head, "devices  1", "devices  2", 1), `"name":"Device not shown in the text"`},
		"grepped":           {"  Device Name                                     D\n    Device Name                                   D\n", `"devices":1,`},
		"loader's exports":  {head + "  ICD loader Profile  OpenCL 2.2\n\tNOTE:\tyour OpenCL library declares to support OpenCL 2.2,\n\t\tbut it seems to support up to OpenCL 2.1 only.\n", `"api":"2.1"`},
		"Apple":             {strings.Replace(head, "Name  P", "Name  Apple", 1), `"os":"darwin","loader"`},
		"PoCL's target":     {head + "  Device Version  OpenCL 3.0 PoCL HSTR: cpu-aarch64-unknown-linux-gnu\n", `"os":"linux","arch":"arm64"`},
		"AMD, no platform":  {"terminate called\nERROR: clGetPlatformIDs(-1001)\n", `{"state":"ok"}}}`},
		"JSON, no platform": {`{ "platforms" : [ ] }`, `{"state":"ok"}}}`},
		"no loader":         {"clinfo: error while loading shared libraries: libOpenCL.so.1: cannot open", `"state":"missing"`},
		"chatter in JSON": {`{"platforms":[{"CL_PLATFORM_NAME":"P"}],"devices":[{"online":[` + "\nlibmali says hello\n" +
			`{"CL_DEVICE_NAME":"D"}]}]}`, `"id":"p-d"`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := show(parse(t, c.text)); !strings.Contains(got, c.want) {
				t.Errorf("%s lacks %s", got, c.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text string
		code manifest.Code
		want string
	}{
		{"", manifest.CodeUsage, "empty"},
		{"bash: clinfo: command not found\n", manifest.CodeUsage, "not clinfo's"},
		{"Name: x\nVersion: 1.2\nVendor: y\n", manifest.CodeUsage, "not clinfo's"},
		{"Device Name is what I want\nNumber of platforms is high\n", manifest.CodeUsage, "not clinfo's"},
		{`{"platforms": ["linux"]}`, manifest.CodeUsage, "not clinfo's"},
		{"0: zero\n1: one\n", manifest.CodeUsage, "not clinfo's"},
		{"\x7fELF\x00\x00", manifest.CodeUsage, "not clinfo's"},
		{strings.Repeat("\n", 200_000), manifest.CodeUsage, "lines"},
		{"Number of platforms 1 Platform Name P", manifest.CodeUsage, "run together"},
		{"Number of platforms  0\nNumber of platforms  1\n  Platform Name  P\n  Device Name  D\n", manifest.CodeUsage, "2 runs"},
		{"Number of platforms  2000000000\n", manifest.CodeUsage, "more than"},
		{strings.Repeat(" ", clinfo.MaxSize+1), manifest.CodeUsage, "larger than"},
		{"Number of platforms  1\n  Platform Name  P\n\n", manifest.CodeNeedUnknown, "lists no device"},
	} {
		_, err := clinfo.Parse([]byte(c.text))
		if failure, ok := errors.AsType[*manifest.Error](err); !ok || failure.Code() != c.code || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s with %q", c.text, err, c.code, c.want)
		}
	}
}

func TestLocalClinfoAgreesWithItself(t *testing.T) {
	tool := rig.Tool(t, "clinfo")
	pocl := rig.File(t, "/etc/OpenCL/vendors/pocl.icd")
	run := func(args ...string) *platforms.Machine {
		command := exec.Command(tool, args...)
		// PoCL's memory follows what is free, unless it is given a limit.
		command.Env = append(os.Environ(), "OCL_ICD_VENDORS="+pocl, "POCL_MEMORY_LIMIT=1")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return parse(t, string(output))
	}
	want := run()
	if len(want.Devices) == 0 || !*want.Devices[0].Double || want.OS != "linux" {
		t.Fatalf("PoCL was not read: %s", show(want))
	}
	for _, flag := range []string{"--raw", "--json"} {
		if got := run(flag); show(got) != show(want) {
			t.Errorf("%s gives\n%s, want\n%s", flag, show(got), show(want))
		}
	}
	for _, args := range [][]string{{"-l"}, {"--raw", "-l"}} {
		if got := run(args...); len(got.Devices) != len(want.Devices) || got.Devices[0].Name != want.Devices[0].Name {
			t.Errorf("%s gives %s", args, show(got))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, layout := range []string{"linux", "raw", "json"} {
		f.Add([]byte(read(f, rig.Testdata("clinfo", "h100-"+layout+".txt"))))
	}
	f.Add([]byte("Platform #0: A\n `-- Device #0: x\n0: A\n0.0: x\n"))
	f.Add([]byte("Number of platforms: 1\nPlatform Name: A\nNumber of devices: 2\nDevice Type: CL_DEVICE_TYPE_GPU\nName: x\nExtensions: cl_a cl_\nb cl_c cl_d\n"))
	f.Add([]byte(`{"platforms":[{"CL_PLATFORM_NAME":"P"}],"devices":[{"online":[{"CL_DEVICE_NAME":"D"}]},{"online":[]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := clinfo.Parse(data)
		if err != nil {
			if _, ok := errors.AsType[*manifest.Error](err); !ok {
				t.Fatalf("untyped error %v", err)
			}
			return
		}
		seen := map[string]bool{"": true}
		for _, d := range m.Devices {
			if seen[d.ID] {
				t.Fatalf("id %q is empty or taken", d.ID)
			}
			seen[d.ID] = true
		}
	})
}

func BenchmarkParse(b *testing.B) {
	data := []byte(read(b, rig.Testdata("clinfo", "h100-linux.txt")))
	for b.Loop() {
		if _, err := clinfo.Parse(data); err != nil {
			b.Fatal(err)
		}
	}
}
