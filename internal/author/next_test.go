package author

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestNextKeepsWhatWasWrittenByHand(t *testing.T) {
	dir, client := t.TempDir(), newClient(t)
	first, second := rig.Write(t, filepath.Join(dir, "p-1.1.0-a.cl"), "first"), rig.Write(t, filepath.Join(dir, "p-1.1.0-b.cl"), "the second")
	fill := strings.NewReplacer("OLD", digest("old"), "AAA", digest("first"), "BBB", digest("the second"), "VERSION", "«1.0.0|1.1.0»").Replace
	const top = "schema: 1\nname: p\nversion: VERSION # mine\nopencl: {double: true} # since 1.0.0\n"
	// Text before | and after it, between « and », is the old and the new.
	for name, c := range map[string]struct {
		text, version string
		builds        []string
	}{
		"version alone": {top + "artifacts:\n- id: a\n  opencl: {work_group: 256}\n  url: p-VERSION-a.cl\n  sha256: «OLD|AAA»\n  size: «9|5»\n" +
			"  mirrors: ['http://11.0.0.1/vVERSION/p-VERSION-a.cl']\n  paths:\n    bin: [p-VERSION/bin, p-VERSION]\n", "1.1.0", nil},
		"by name":          {top + "artifacts:\n- {id: x, url: p-VERSION-b.cl, sha256: «OLD|BBB»}\n- {id: y, url: p-VERSION-a.cl, sha256: «OLD|AAA»}\n", "", []string{first, second}},
		"by system":        {top + "artifacts:\n- id: x\n  url: «first.bin|p-1.1.0-a.cl»\n  sha256: «OLD|AAA»\n", "", []string{first}},
		"not uploaded yet": {top + "artifacts:\n- id: x\n  url: https://example.org/vVERSION/p-VERSION-a.cl\n  sha256: «OLD|AAA»\n", "", []string{first}},
		"yanked":           {top + "«yanked: wrong on AMD\n|»summary: s\n", "1.1.0", nil},
		"json":             {`{"schema":1,"name":"p","version":"VERSION","yanked":«"wrong"|false»,"artifacts":[{"id":"a","url":"p-VERSION-a.cl","sha256":"«OLD|AAA»"}]}`, "v1.1", nil},
		"added": {top + "artifacts:\n«|- id: any-2\n  # No program in it links or names OpenCL, so it is taken to use OpenCL through another package.\n" +
			"  url: p-1.1.0-b.cl\n  sha256: BBB\n  size: 10\n»- {id: x, os: linux, url: p-VERSION-a.cl, sha256: «OLD|AAA»}\n", "", []string{first, second}},
	} {
		var before, after string
		for i, part := range strings.Split(strings.ReplaceAll(fill(c.text), "»", "«"), "«") {
			old, replacement := part, part
			if i%2 == 1 {
				old, replacement, _ = strings.Cut(part, "|")
			}
			before, after = before+old, after+replacement
		}
		for _, ending := range []string{"\n", "\r\n"} {
			path := rig.Write(t, filepath.Join(dir, "clresolve.yaml"), strings.ReplaceAll(before, "\n", ending))
			release, err := Next(t.Context(), path, InitOptions{Client: client, Version: c.version, Artifacts: c.builds})
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if want := strings.ReplaceAll(after, "\n", ending); string(release.Text) != want {
				t.Errorf("%s: got\n%s\nwant\n%s", name, release.Text, want)
			}
		}
	}
}

func TestNextNeverPassesAnOldBuildOffAsNew(t *testing.T) {
	for _, c := range []struct{ from, oldFile, to, newFile string }{
		{"1.0.0", "p-1.0.0.cl", "1.1.0", "p-1.1.0.cl"},
		{"1.0.0", "p-1.0-linux.cl", "1.1", "p-1.1-linux.cl"},
		{"1.0.0", "p-1.0-linux.cl", "1.0.1", "p-1.0.1-linux.cl"},
		{"1.0.0", "p-1.0-linux.cl", "1.1.0", "p-1.1.0-linux.cl"},
		{"1.0.1", "p-1.0.1.cl", "1.1", "p-1.1.cl"},
		{"1.0.0-rc.1", "p-1.0.0rc1-linux.cl", "1.0.0", "p-1.0.0-linux.cl"},
		{"1.0.0-rc.1", "p_v1.0-rc1.cl", "1.0.0-rc.2", "p_v1.0-rc2.cl"},
		{"1.0.0", "p-1.0.0.cl", "1.1.0rc1", "p-1.1.0rc1.cl"},
		{"1.2.0", "p-1.2.0-opencl-1.2.cl", "1.3.0", "p-1.3.0-opencl-1.2.cl"},
		{"1.2.0", "p-1.2-cl1.2.cl", "1.3.0", "p-1.3-cl1.2.cl"},
		{"1.0.0", "p.cl", "1.1.0", "p.cl"},
	} {
		dir := t.TempDir()
		oldFile := rig.Write(t, filepath.Join(dir, c.oldFile), "old")
		path := rig.Write(t, filepath.Join(dir, "clresolve.yaml"),
			fmt.Sprintf("schema: 1\nname: p\nversion: %s\nartifacts: [{id: a, url: %s, sha256: %s}]", c.from, c.oldFile, digest("old")))
		next := func(builds ...string) (*Release, error) {
			return Next(t.Context(), path, InitOptions{Client: newClient(t), Version: c.to, Artifacts: builds})
		}
		_, absent := next()
		_, named := next(oldFile)
		_, copied := next(rig.Write(t, filepath.Join(dir, c.newFile), "old"))
		for _, err := range []error{absent, named, copied} {
			if !strings.Contains(fmt.Sprint(err), "no new build for the artifact a") {
				t.Errorf("%v: got %v", c, err)
			}
		}
		rig.Write(t, filepath.Join(dir, c.newFile), "new")
		release, err := next()
		if err != nil {
			t.Errorf("%v: %v", c, err)
		} else if a := parsed(t, dir, release.Text, nil).Artifacts[0]; a.URL != c.newFile || a.SHA256 != digest("new") {
			t.Errorf("%v: got %+v", c, a)
		}
	}
}

func TestOtherVersionIn(t *testing.T) {
	for _, c := range []struct{ version, file, want string }{
		{"1.4.0", "my_p-1.1-linux.zip", "1.1.0"},
		{"1.4.0", "my-p-linux-1.1.0.zip", "1.1.0"},
		{"1.4.0", "my-p-1.4.0rc1.zip", "1.4.0-rc.1"},
		{"1.4.0", "my-p-1.4-cl-1.2.zip", "<nil>"},
		{"1.4.0", "my-p-macos-11.0.zip", "<nil>"},
		{"1.4.0", "fftw-3.3.10.zip", "<nil>"},
		{"1.4.0-nightly.3", "my-p-1.4.0-nightly.3.zip", "<nil>"},
	} {
		got := "<nil>"
		if other := otherVersionIn(c.file, &manifest.Manifest{Name: "my-p", Version: semver.MustParse(c.version)}); other != nil {
			got = other.String()
		}
		if got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestAWheelsKernelsTravelWithItsNeeds(t *testing.T) {
	dir, client := t.TempDir(), newClient(t)
	wheel := func(version, kernel string) []string {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		if err := errors.Join(archive.AddFS(fstest.MapFS{
			"p/napari.yaml": {Data: []byte("name: p\nopencl: {kernels: a.cl}")}, "p/a.cl": {Data: []byte(kernel)},
		}), archive.Close()); err != nil {
			t.Fatal(err)
		}
		return []string{rig.Write(t, filepath.Join(dir, "p-"+version+"-py3-none-any.whl"), packed.String())}
	}
	const first = "// é: \"one\"\n\tkernel void f(void) {}\n"
	path := filepath.Join(dir, "clresolve.yaml")
	text, err := Init(t.Context(), InitOptions{Artifacts: wheel("1.0.0", first), Dest: path})
	equal(t, parsed(t, dir, text, err).Sources["a.cl"], first)

	release, err := Next(t.Context(), rig.Write(t, path, string(text)), InitOptions{Client: client, Artifacts: wheel("1.1.0", "changed")})
	if err != nil || !strings.Contains(fmt.Sprint(release.Changes), "states other needs or kernels") {
		t.Errorf("got %+v, %v", release, err)
	}
}
