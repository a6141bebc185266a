package manifest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

const head = "schema: 1\nname: a\nversion: 1.0.0\n"

var digest = strings.Repeat("ab", 32)

// must is for calls that a test relies on but is not about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) *manifest.Manifest {
	return must(manifest.Parse([]byte(text), "clresolve.yaml"))
}

func sample(name string) string { return string(must(os.ReadFile(rig.Testdata("manifests", name)))) }

func samples(pattern string) []string { return must(filepath.Glob(rig.Testdata("manifests", pattern))) }

func wantError(t *testing.T, err error, code manifest.Code, text string) {
	t.Helper()
	failure, ok := errors.AsType[*manifest.Error](err)
	if !ok || failure.Code() != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %s with %q", err, code, text)
	}
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func render(findings []manifest.Finding) string {
	var out strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&out, "%s:%d:%d: %s %s: %s\n", f.File, f.Line, f.Column, f.Severity, f.Code, f.Summary)
	}
	return out.String()
}

func TestEveryKeyIsRead(t *testing.T) {
	for _, name := range []string{"full", "driver"} {
		m := parse(sample("valid/" + name + ".yaml"))
		rig.Golden(t, rig.Testdata("manifests", "valid", name+".json"), string(must(json.MarshalIndent(m, "", "\t")))+"\n")
	}
}

func TestAsPeopleTypeAndSave(t *testing.T) {
	want := manifest.Content(parse(sample("valid/full.yaml")))
	for _, name := range []string{"full.yaml", "typed.yaml", "full.json"} {
		text := sample("valid/" + name)
		for variant, saved := range map[string]string{
			"as is":     text,
			"CRLF":      strings.ReplaceAll(text, "\n", "\r\n"),
			"BOM":       "\uFEFF" + text,
			"UTF-16LE":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
			"UTF-16BE":  must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)),
			"no last":   strings.TrimSpace(text),
			"blanks":    strings.ReplaceAll(text, "\n", "  \n"),
			"gap above": "\n\n" + text,
		} {
			t.Run(name+"/"+variant, func(t *testing.T) { wantEqual(t, manifest.Content(parse(saved)), want) })
		}
	}
}

func TestWhatSurroundsTheKeys(t *testing.T) {
	const text = head + "opencl:\n  double: true\n"
	for _, saved := range []string{
		"%YAML 1.2\n---\n" + text, "---\n---\n" + text + "---\n# The end.\n", strings.ReplaceAll(text, " ", "\u00a0"),
		text + strings.Repeat("# A comment.\n", 60_000), text + "$schema: clresolve.schema.json\n",
	} {
		wantEqual(t, manifest.Content(parse(saved)), manifest.Content(parse(text)))
	}
}

func TestScalarsKeepTheirText(t *testing.T) {
	for _, sum := range []string{strings.Repeat("1", 64), strings.Repeat("0", 64), "1e" + strings.Repeat("0", 61) + "5", "0b" + strings.Repeat("1", 62)} {
		m := parse("schema: 1\nname: 007\nversion: 1.10\nsummary: no\nrequires: {b: 2.10}\nartifacts: [{id: 1.20, glibc: 2.30, url: a, sha256: " + sum + "}]")
		a := m.Artifacts[0]
		wantEqual(t, []string{m.Name, m.Version.String(), m.Summary, m.Requires["b"].String(), a.ID, a.Glibc.String(), a.SHA256},
			[]string{"007", "1.10.0", "no", "2.10", "1.20", ">=2.30", sum})
	}
	wantEqual(t, parse(`{"schema": 1, "name": "a", "version": 1.10}`).Version.String(), "1.10.0")
}

// Other YAML libraries refuse these, and published manifests have them.
func TestYAMLThatMustStayReadable(t *testing.T) {
	m := parse(head + `summary: "a\/b"` + "\nartifacts: [{id: a, url: https://example.org/a.zip?download=1, sha256: " + digest + "}]")
	wantEqual(t, []string{m.Summary, m.Artifacts[0].URL}, []string{"a/b", "https://example.org/a.zip?download=1"})
}

func TestAPluginMayBeCalledXRay(t *testing.T) {
	m := parse(head + "requires: {x-ray: ^1, x-note: see the wiki, x-more: {a: b}}")
	wantEqual(t, m.Requires, map[string]manifest.Range{"x-ray": must(manifest.ParseRange("^1"))})
}

func TestMistakes(t *testing.T) {
	var report strings.Builder
	for _, file := range samples("invalid/*") {
		_, err := manifest.Parse(must(os.ReadFile(file)), filepath.Base(file))
		failure, ok := errors.AsType[*manifest.Error](err)
		if !ok {
			t.Fatalf("%s: got %v", file, err)
		}
		report.WriteString(render(failure.Findings) + "\n")
	}
	rig.Golden(t, rig.Testdata("manifests", "invalid.golden"), report.String())
}

func TestCausesAreNamed(t *testing.T) {
	repeat := func(n int, line func(i int) string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(line(i))
		}
		return text.String()
	}
	for name, c := range map[string]struct{ text, want string }{
		"empty":            {"# nothing\n", "empty"},
		"list":             {"- a\n", "must be a block of keys"},
		"web page":         {"<!DOCTYPE html>\n<title>Sign in</title>", "web page"},
		"binary":           {"PK\x03\x04\x00\x00", "not text"},
		"Latin-1":          {head + "summary: M\xfcller\n", ":4:11: line 4 is not UTF-8"},
		"Latin-1 and BOM":  {"\ufeff" + head + "# \xa9\n", ":4:3: line 4 is not UTF-8"},
		"Latin-1 JSON":     {"{\"summary\": \"M\xfcller\"}", ":1:15: line 1 is not UTF-8"},
		"no schema":        {"name: a\nversion: 1.0.0\n", `start the file with "schema: 1"`},
		"tab after spaces": {head + "opencl:\n  \tdouble: true\n", "tab"},
		"tab in a list":    {head + "opencl:\n  device:\n\t- gpu\n", "tab"},
		"tab among spaces": {head + "opencl:\n  double: true\n\tmemory: 1GiB\n", "tab"},
		"bare star":        {head + "requires:\n  b: *\n", "in quotes"},
		"bare star inline": {head + "requires: {b: *}\n", "in quotes"},
		"bare >= inline":   {head + "requires: {b: >=1.2}\n", "in quotes"},
		"bare >":           {head + "requires:\n  b: >1.2\n", "in quotes"},
		"bare !=":          {head + "requires:\n  b: !=1.2\n  c: ^1\n", "in quotes"},
		"bare >1":          {head + "requires:\n  b: >1\n", "in quotes"},
		"fence":            {"```yaml\n" + head + "```\n", "Markdown"},
		"JSON comment":     {"// exported\n{\"schema\": 1}", "starts with a comment"},
		"third document":   {head + "---\n---\nopencl: {}\n", "second YAML document"},
		"column":           {head + "opencl:\n  memory: lots   \n", ":5:11: memory"},
		"anchors":          {head + "x-a: " + strings.Repeat("&a ", 20_000) + "b", "anchors"},
		"keys in braces":   {head + "x-a: {" + repeat(5000, func(i int) string { return fmt.Sprintf("k%d,", i) }) + "}", "more keys"},
		"no driver":        {head + "provides: {icd: a.so, version: 3, device: cpu}", "needs an artifact"},
		"own alias":        {head + "x-a: &a [*a]\n", "no anchor"},
		"merged word":      {head + "x-a: &a b\nopencl: {<<: *a}\n", "can be merged"},
		"size":             {head + "#" + strings.Repeat("a", manifest.MaxSize), "1 MiB"},
		"brackets":         {head + "x-a: " + strings.Repeat("[", 500_000), "nesting"},
		"fewer brackets":   {head + "x-a: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "nesting"},
		"hidden brackets":  {head + "x-a: " + strings.Repeat(`["]",`, 20_000), "nesting"},
		"dashes":           {head + "x-a:\n" + strings.Repeat("- ", 400_000), "nesting"},
		"indents":          {head + repeat(1000, func(i int) string { return strings.Repeat(" ", i) + "x-a:\n" }), "nesting"},
		"JSON nesting":     {strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000), "nesting"},
		"aliased nesting":  {head + "x-0: &a0 a\n" + repeat(40, func(i int) string { return fmt.Sprintf("x-%d: &a%[1]d [*a%d]\n", i+1, i) }), "nesting"},
		"alias bomb":       {head + "x-0: &a0 a\n" + repeat(25, func(i int) string { return fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i) }), "aliases"},
		"keys":             {head + repeat(5000, func(i int) string { return fmt.Sprintf("x-%d: 1\n", i) }), "more keys"},
		"JSON keys":        {"{" + repeat(5000, func(i int) string { return fmt.Sprintf(`"x-%d":1,`, i) }) + `"a":1}`, "more keys"},
		"long key":         {head + "x-" + strings.Repeat("a", 1000) + ": 1", "key is longer"},
		"values":           {head + "x-a: [" + strings.Repeat("a,", 60_000) + "a]", "limit of"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := manifest.Parse([]byte(c.text), "clresolve.yaml")
			wantError(t, err, manifest.CodeManifestInvalid, c.want)
		})
	}
}

func TestInvalidBytesInIndexesAndKernels(t *testing.T) {
	index := func(summary string) []byte {
		return []byte(`{"schema":1,"wants":[],"plugins":{` + "\n" + `"a":{"1.0.0":{"schema":1,"name":"a","version":"1.0.0","summary":"` + summary + `"}}}}`)
	}
	_, err := manifest.ParseIndex(index("M\xfcller"), "index.json")
	wantError(t, err, manifest.CodeManifestInvalid, "line 2 is not UTF-8")
	_, err = manifest.ParseLock(index("M\xfcller"), "lock.json")
	wantError(t, err, manifest.CodeManifestInvalid, "line 2 is not UTF-8")

	// U+FFFD is valid text, and published indexes hold it.
	release := must(manifest.ParseIndex(index("M\ufffdller"), "index.json")).Releases("a")[0]
	wantEqual(t, must(release.Manifest()).Summary, "M\ufffdller")

	folder := fstest.MapFS{"a.cl": {Data: []byte("#include \"b.h\"\n")}, "b.h": {Data: []byte("\n// \xa9\n")}}
	_, err = manifest.ParseFS([]byte(head+"opencl: {kernels: a.cl}"), "clresolve.yaml", folder)
	wantError(t, err, manifest.CodeManifestInvalid, "b.h: line 2 is not UTF-8")
}

func TestPosition(t *testing.T) {
	m := parse(sample("valid/full.yaml"))
	for path, want := range map[string][2]int{
		"artifacts/0/sha256": {26, 5}, "artifacts/2": {36, 5}, "artifacts/2/size": {36, 5},
		"opencl/device/1": {11, 17}, "artifacts/9/id": {18, 1}, "absent": {1, 1},
	} {
		line, column := m.Position(strings.Split(path, "/")...)
		wantEqual(t, [2]int{line, column}, want)
	}
	line, column := new(manifest.Manifest).Position("name")
	wantEqual(t, line+column, 0)
}

func TestRead(t *testing.T) {
	dir := t.TempDir()
	_, err := manifest.Read(dir)
	wantError(t, err, manifest.CodeUsage, "holds no clresolve.yaml")
	_, err = manifest.Read(filepath.Join(dir, "absent.yaml"))
	wantError(t, err, manifest.CodeUsage, "absent.yaml")

	const napari = "name: napari-Denoise\ncontributions: {commands: [{id: a.b}]}\n"
	for text, want := range map[string]string{napari: "states no needs", napari + "opencl: {doubel: true}": `"double"`} {
		_, err = manifest.Read(rig.Write(t, filepath.Join(dir, "napari.yaml"), text))
		wantError(t, err, manifest.CodeManifestInvalid, want)
	}
	for extra, version := range map[string]string{"": "0.0.0", "version: 0.3.1.dev2\n": "0.3.1"} {
		rig.Write(t, filepath.Join(dir, "napari.yaml"), napari+extra+"opencl: {double: true}")
		m := must(manifest.Read(dir))
		wantEqual(t, []any{m.Name, m.Version.String(), m.OpenCL.WantsDouble()}, []any{"napari-denoise", version, true})
	}

	file := rig.Write(t, filepath.Join(dir, "clresolve.yml"), head)
	t.Chdir(dir)
	wantEqual(t, must(manifest.Read(".")).Origin, file)
}

func TestUnmarshalValidates(t *testing.T) {
	var record struct {
		Manifest *manifest.Manifest
		Needs    []*manifest.Needs
		Memory   []manifest.Size
	}
	err := json.Unmarshal([]byte(`{"Manifest": {"schema": 1, "name": "../a", "version": "1.0.0"}}`), &record)
	wantError(t, err, manifest.CodeManifestInvalid, "not a valid name")

	err = json.Unmarshal([]byte(`{"Needs": ["none", {"loader": "bundled"}, null], "Memory": [5, "1 KiB"]}`), &record)
	wantEqual(t, err, nil)
	wantEqual(t, record.Needs, []*manifest.Needs{{None: true}, {Loader: manifest.LoaderNeed{Bundled: true}}, nil})
	wantEqual(t, record.Memory, []manifest.Size{5, 1024})
}

// FuzzParse checks that any input gives either findings with positions, or a manifest that survives JSON.
func FuzzParse(f *testing.F) {
	for _, file := range samples("*/*") {
		f.Add(must(os.ReadFile(file)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := manifest.Parse(data, "clresolve.yaml")
		if err != nil {
			failure, ok := errors.AsType[*manifest.Error](err)
			if !ok {
				t.Fatalf("untyped error %v", err)
			}
			for _, finding := range failure.Findings {
				if finding.Line < 1 || finding.Column < 1 {
					t.Errorf("no position: %+v", finding)
				}
			}
			return
		}
		manifest.Lint(m)
		written := must(json.Marshal(m))
		var decoded manifest.Manifest
		wantEqual(t, json.Unmarshal(written, &decoded), nil)
		wantEqual(t, decoded, manifest.Content(m))
		wantEqual(t, manifest.Content(parse(string(written))), manifest.Content(m))
	})
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	var manual string
	for _, page := range []string{"reference/manifest.md", "contributing/indexes.md", "reference/kernels.md"} {
		manual += string(must(os.ReadFile(rig.Testdata("..", "docs", page))))
	}
	var names []string
	for _, fenced := range strings.Split(manual, "```") {
		if text, ok := strings.CutPrefix(fenced, "yaml"); ok {
			wantEqual(t, render(manifest.Lint(parse(text))), "")
			names = append(names, parse(text).Name)
		} else if text, ok := strings.CutPrefix(fenced, "json"); ok {
			names = append(names, contents(must(manifest.ParseIndex([]byte(text), "index.json"))))
		}
	}
	wantEqual(t, names, []string{"denoise3d", "reduce", "pocl", "clcore 2.1.0, clcore 2.0.0", "scale"})
}
