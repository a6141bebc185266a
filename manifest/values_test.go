package manifest_test

import (
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
)

func TestRequirementsAndHosts(t *testing.T) {
	for text, want := range map[string]string{"Denoise3D": "denoise3d", "a@==1.2.0": "a@=1.2.0", "a @ >=1, <2": "a@>=1, <2"} {
		wantEqual(t, must(manifest.ParseRequirement(text)).String(), want)
	}
	for text, want := range map[string]string{
		"a@~=1.2": `">=1.2, <2"`, "a@~=1.2.3": `">=1.2.3, <1.3"`, "a@>=1.0rc1": `">=1.0.0-rc.1"`, "a@2.1.0b2": `"2.1.0-beta.2"`,
		"a>=1.2": `"a@>=1.2"`, "a@": "not a version range", "a b": "not a valid name", "@1": "not a valid name",
	} {
		_, err := manifest.ParseRequirement(text)
		wantError(t, err, manifest.CodeUsage, want)
	}
	for text, want := range map[string]string{
		"0.6.0rc1": "0.6.0", "0.5.7.dev3+gabc": "0.5.7", "v1.2": "1.2.0", "1!2024.02.7.1": "2024.2.7", "1.0.0-rc.1": "1.0.0",
	} {
		wantEqual(t, must(manifest.ParseHost("Napari@"+text)).String(), "napari@"+want)
	}
	for _, text := range []string{"napari", "napari@", "napari@latest"} {
		_, err := manifest.ParseHost(text)
		wantError(t, err, manifest.CodeUsage, text)
	}
}

func TestRanges(t *testing.T) {
	for _, c := range []struct {
		text, version string
		want          bool
	}{
		{"==1.2.0", "1.2.0", true}, {"==1.2.*", "1.3.0", false}, {"^2.1", "2.10.0", true}, {"^2.1", "3.0.0", false},
		{">=1", "2.0.0-rc.1", false}, {">=2.0.0-rc.1", "2.0.0-rc.2", true}, {"<1 || >=3", "3.0.0", true},
	} {
		if got := must(manifest.ParseRange(c.text)).Contains(semver.MustParse(c.version)); got != c.want {
			t.Errorf("%s in %s is %v", c.version, c.text, got)
		}
	}
	wantEqual(t, manifest.Range{}.Contains(semver.MustParse("1.0.0-rc.1")), false)
	for text, want := range map[string]string{"1.2": "1.2", "v2": "2.0", ">1.2": "2.0", "<2": "1.0", "=1.3": "0.0"} {
		wantEqual(t, must(manifest.ParseFloor(text)).OldestAPI().String(), want)
	}
	wantEqual(t, must(manifest.ParseAPIVersion("OpenCL C 1.2 CUDA")), manifest.APIVersion{Major: 1, Minor: 2})
}

func TestDriverRanges(t *testing.T) {
	for _, c := range []struct {
		text, driver string
		want         bool
	}{
		{"<31.0.101.5186", "31.0.101.999", true}, {"<31.0.101.5186", "31.0.101.5186", false},
		{"<=535", "535.104.05", true}, {">535", "535.104.05", false}, {"!=23.1", "23.1.4", false},
		{">=31.0.101, <32 || 27.20", "27.20.100.8681", true}, {">=31.0.101, <32 || 27.20", "32.0", false},
		{"^23.1", "23.9", true}, {"~23.1", "23.2", false}, {"23.x", "23.2", true},
		{">=3000", "3513.0 (HSA1.1,LC)", true}, {"2.1", "r32p1 2.1", true}, {"<100", "unknown", false},
	} {
		if got := must(manifest.ParseDriverRange(c.text)).Contains(c.driver); got != c.want {
			t.Errorf("%s in %s is %v", c.driver, c.text, got)
		}
	}
	for _, text := range []string{"", "<", "1 ||", "1.2beta"} {
		if _, err := manifest.ParseDriverRange(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]manifest.Size{"2GiB": 2 << 30, "2 GB": 2e9, "2g": 2 << 30, "1.5 MiB": 3 << 19, "1_000": 1000, "7 bytes": 7} {
		wantEqual(t, must(manifest.ParseSize(text)), want)
	}
	for _, text := range []string{"", "GB", "-1", "1.5", "1,5 GB", "2 GBs", "99999999 TiB"} {
		_, err := manifest.ParseSize(text)
		wantError(t, err, manifest.CodeUsage, "not a size")
	}
	wantEqual(t, manifest.Size(2<<30-1).String(), "1.99 GiB")
}

func TestNeedsOf(t *testing.T) {
	for _, c := range []struct {
		top, own, want string
		denied         int
		implies20      bool
	}{
		{"{}", "{}", "a working OpenCL device", 0, false},
		{"{double: true}", "none", "no OpenCL", 0, false},
		{"none", "{device: [cpu, accelerator]}", "a CPU or an accelerator with working OpenCL", 0, false},
		{"{double: true, memory: 1GiB, device: gpu}", "{double: false}", "a GPU with 1 GiB of memory", 0, false},
		{"{deny: {name: a}, extensions: e}", "{deny: {name: b}, extensions: [], double: true}", "a device with double precision", 2, false},
		{"{version: 1.2}", "{version: 2.0}", "a device with OpenCL 2.0 or later", 0, true},
		{"{version: 2.0, features: []}", "{}", "a device with OpenCL 2.0 or later", 0, false},
		{"{features: f}", "{version: 2.0}", "a device with OpenCL 2.0 or later and f", 0, true},
	} {
		m := parse(head + "opencl: " + c.top + "\nartifacts: [{id: a, url: a, sha256: " + digest + ", opencl: " + c.own + "}]")
		needs := m.NeedsOf(&m.Artifacts[0])
		wantEqual(t, needs.String(), c.want)
		if needs != nil {
			wantEqual(t, []any{len(needs.Deny), needs.Implies20()}, []any{c.denied, c.implies20})
		}
	}
}
