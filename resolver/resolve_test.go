package resolver

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

func TestVersions(t *testing.T) {
	index := indexOf("lib 1.0.0", "lib 1.1.0", "lib 2.0.0-rc.1", "app 1.0.0 requires: {lib: '>=1'}",
		"eager 1.0.0 requires: {lib: '>=2.0.0-rc.1'}", "rival 1.0.0 conflicts: {lib: '*'}",
		"view 1.0.0 hosts: {napari: '>=0.4'}", "view 2.0.0 hosts: {napari: '>=0.6'}",
		"cl 1.0.0 "+anyDevice, "cl 2.0.0 "+doubles, "fall 1.0.0 "+anyDevice, "fall 2.0.0 "+orPlain)
	host := func(text string) []manifest.Host { return []manifest.Host{must(manifest.ParseHost(text))} }
	given := func(line string) []*manifest.Manifest { return []*manifest.Manifest{parse(line)} }
	for name, test := range map[string]struct {
		request Request
		want    string
	}{
		"nothing":                  {Request{}, "ready: "},
		"newest stable":            {Request{Wants: wants("app")}, "ready: lib 1.1.0, app 1.0.0"},
		"preferred":                {Request{Wants: wants("app"), Prefer: prefer("lib", "1.0.0")}, "ready: lib 1.0.0, app 1.0.0"},
		"wanted twice":             {Request{Wants: wants("lib@>=1", "lib@<1.1")}, "ready: lib 1.0.0"},
		"pre-releases allowed":     {Request{Wants: wants("app"), Prereleases: true}, "ready: lib 2.0.0-rc.1, app 1.0.0"},
		"pre-release preferred":    {Request{Wants: wants("app"), Prefer: prefer("lib", "2.0.0-rc.1")}, "ready: lib 2.0.0-rc.1, app 1.0.0"},
		"pre-release wanted":       {Request{Wants: wants("app", "lib@2.0.0-rc.1")}, "ready: lib 2.0.0-rc.1, app 1.0.0"},
		"pre-release required":     {Request{Wants: wants("app", "eager")}, "ready: lib 2.0.0-rc.1, app 1.0.0, eager 1.0.0"},
		"pre-release given":        {Request{Wants: wants("app"), Given: given("lib 3.0.0-dev")}, "ready: lib 3.0.0-dev, app 1.0.0"},
		"pre-release conflicts":    {Request{Wants: wants("rival", "eager")}, "versions failure: version-conflict"},
		"given shadows the index":  {Request{Wants: wants("app"), Given: given("lib 0.5.0")}, "versions failure: version-conflict"},
		"host not given":           {Request{Wants: wants("view"), Hosts: host("sasview@5.0")}, "ready: view 2.0.0"},
		"old host":                 {Request{Wants: wants("view"), Hosts: host("napari@0.5.1")}, "ready: view 1.0.0"},
		"host pre-release":         {Request{Wants: wants("view"), Hosts: host("napari@0.6.0rc1")}, "ready: view 2.0.0"},
		"older for the machine":    {Request{Wants: wants("cl"), Machine: machine("gpu single")}, "ready: cl 1.0.0 cl gpu"},
		"not older on a doubt":     {Request{Wants: wants("cl"), Machine: machine("gpu listed")}, "unknown failure: need-unknown"},
		"versions before builds":   {Request{Wants: wants("fall"), Machine: machine("gpu single")}, "degraded: fall 2.0.0 plain"},
		"no machine would help it": {Request{Wants: wants("cl", "app", "rival"), Machine: machine()}, "versions failure: version-conflict"},
	} {
		t.Run(name, func(t *testing.T) {
			test.request.Index = index
			expect(t, test.request, test.want)
		})
	}
}

func TestTwoManifestsOfOnePlugin(t *testing.T) {
	one, two := parse("p 1.0.0"), parse("p 2.0.0")
	expect(t, Request{Given: []*manifest.Manifest{one, parse("p 1.0.0")}}, "ready: p 1.0.0")
	two.Origin += ".other"
	_, err := Resolve(Request{Given: []*manifest.Manifest{one, two}})
	if usage := (*manifest.Error)(nil); !errors.As(err, &usage) || usage.Code() != manifest.CodeUsage {
		t.Errorf("got %v, want a usage error", err)
	}
}

func TestNewerSchemaIsMerelyUnavailable(t *testing.T) {
	data := must(indexOf("p 1.0.0", "p 2.0.0 summary: future").Marshal(""))
	index := must(manifest.ParseIndex(bytes.Replace(data, []byte(`"summary"`), []byte(`"teleport"`), 1), "/index.json"))
	plan := expect(t, Request{Index: index, Wants: wants("p")}, "ready: p 1.0.0")
	if find(plan.Findings, manifest.CodeSchemaUnsupported, manifest.SeverityWarning) == nil {
		t.Errorf("no word of the newer version: %+v", plan.Findings)
	}
	expect(t, Request{Index: index, Wants: wants("p@2")}, "versions failure: schema-unsupported")
}

const pocl = "pocl 7.1.0 requires: {linker: '*'}, provides: {icd: lib/libpocl.so.2, loader: lib/libOpenCL.so.1, version: '3.0', double: true, device: cpu}, " +
	"artifacts: [{id: x86, os: linux, FILE}]"

func runtimeIndex() *manifest.Index {
	return indexOf(pocl, "linker 1.0.0", "p 1.0.0 "+doubles, "soft 1.0.0 "+orPlain, "gpu 1.0.0 "+gpuOnly, "any 1.0.0 "+anyDevice,
		"kit 1.0.0 requires: {pocl: '*'}, "+doubles, "old 1.0.0 "+anyDevice, "old 2.0.0 "+doubles)
}

func TestRuntime(t *testing.T) {
	const driver = "linker 1.0.0, pocl 7.1.0 x86"
	confirmed := edit(machine("cpu hidden"), func(m *platforms.Machine) {
		noLoader(m)
		m.Entries[0].Route, m.Entries[0].Name = platforms.RoutePrefix, "/prefix/pocl/lib/libpocl.so.2"
	})
	refuted := edit(machine("cpu broken"), func(m *platforms.Machine) { m.Entries = confirmed.Entries })
	for name, test := range map[string]struct {
		wants         string
		machine       *platforms.Machine
		flag          bool
		want, runtime string
	}{
		"saves a failure":         {"p", machine(), true, "needs-run: p 1.0.0 cl, " + driver, "pocl"},
		"saves a fallback":        {"soft", machine(), true, "needs-run: " + driver + ", soft 1.0.0 cl", "pocl"},
		"lends its loader":        {"p", edit(machine(), noLoader), true, "needs-run: p 1.0.0 cl, " + driver, "pocl"},
		"leaves others alone":     {"p any", machine("gpu single"), true, "needs-run: any 1.0.0 cl gpu, p 1.0.0 cl, " + driver, "pocl"},
		"not needed":              {"p", machine("gpu"), true, "ready: p 1.0.0 cl gpu", ""},
		"not for a version":       {"old", machine("gpu single"), true, "ready: old 1.0.0 cl gpu", ""},
		"not on a doubt":          {"p", machine("gpu listed"), true, "unknown failure: need-unknown", ""},
		"not allowed":             {"p", machine(), false, "machine failure: need-unmet", ""},
		"no help":                 {"gpu", machine(), true, "machine failure: need-unmet", ""},
		"not for this system":     {"p", edit(machine(), func(m *platforms.Machine) { m.OS = "windows" }), true, "machine failure: need-unmet", ""},
		"wanted":                  {"p pocl", machine(), false, "needs-run: p 1.0.0 cl, " + driver, "pocl"},
		"required":                {"kit", machine(), false, "needs-run: " + driver + ", kit 1.0.0 cl", "pocl"},
		"installed and confirmed": {"p pocl", confirmed, true, "needs-run: p 1.0.0 cl cpu, " + driver, ""},
		"installed, but broken":   {"p pocl", refuted, true, "machine failure: need-unmet", ""},
	} {
		t.Run(name, func(t *testing.T) {
			request := Request{Index: runtimeIndex(), Wants: wants(strings.Fields(test.wants)...), Machine: test.machine, WithRuntime: test.flag}
			if plan := expect(t, request, test.want); plan != nil && plan.Runtime != test.runtime {
				t.Errorf("runtime is %q, want %q", plan.Runtime, test.runtime)
			}
		})
	}
}

func TestRuntimeOffer(t *testing.T) {
	offers := func(fixes []manifest.Fix, words string) bool {
		return slices.ContainsFunc(fixes, func(f manifest.Fix) bool {
			return strings.Contains(f.Summary, runtimeFlag) && strings.Contains(f.Summary, words)
		})
	}
	failure := func(index *manifest.Index, flag bool, names ...string) (f *Failure) {
		_, err := Resolve(Request{Index: index, Wants: wants(names...), Machine: machine(), WithRuntime: flag})
		if !errors.As(err, &f) {
			t.Fatal(err)
		}
		return f
	}
	if f := failure(runtimeIndex(), false, "p"); !offers(f.Fixes, "pocl 7.1.0") || !offers(f.Findings[0].Fixes, "pocl 7.1.0") {
		t.Errorf("the package is not offered: %+v", f.Fixes)
	}
	if f := failure(indexOf("p 1.0.0 "+doubles), false, "p"); !offers(f.Fixes, "") {
		t.Errorf("the flag is not offered: %+v", f.Fixes)
	}
	if f := failure(runtimeIndex(), false, "gpu"); offers(f.Fixes, "") {
		t.Errorf("a CPU is offered for a GPU plugin: %+v", f.Fixes)
	}
	if f := failure(runtimeIndex(), true, "any", "gpu"); len(f.Refusals) != 1 || f.Refusals[0].Plugin != "gpu" {
		t.Errorf("the wrong plugin is blamed: %v", f)
	}
	plan := must(Resolve(Request{Index: runtimeIndex(), Wants: wants("soft"), Machine: machine()}))
	if !offers(find(plan.Findings, manifest.CodeFallbackChosen, manifest.SeverityWarning).Fixes, "pocl 7.1.0") {
		t.Errorf("the package is not offered for a fallback: %+v", plan.Findings)
	}
}

func TestRuntimeBehindApplesFramework(t *testing.T) {
	const framework = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	plugins := indexOf("p 1.0.0 "+doubles, "soft 1.0.0 "+orPlain, "own 1.0.0 opencl: {double: true, loader: bundled}")
	index := manifest.Layer(plugins, indexOf(strings.Replace(pocl, "os: linux", "os: darwin", 1), "linker 1.0.0"))
	mac := func(loader string) *platforms.Machine {
		return edit(machine("gpu single"), func(m *platforms.Machine) { m.OS, m.Loader.Path = "darwin", loader })
	}
	for _, test := range []struct{ name, loader, want string }{
		{"p", framework, "machine failure: need-unmet"},
		{"p", "", "machine failure: need-unmet"},
		{"soft", framework, "degraded: soft 1.0.0 plain"},
		{"own", framework, "needs-run: own 1.0.0, linker 1.0.0, pocl 7.1.0 x86"},
		{"p", "/env/lib/libOpenCL.1.dylib", "needs-run: p 1.0.0 cl, linker 1.0.0, pocl 7.1.0 x86"},
	} {
		expect(t, Request{Index: index, Wants: wants(test.name), Machine: mac(test.loader), WithRuntime: true}, test.want)
	}
	for _, index := range []*manifest.Index{index, plugins} {
		_, err := Resolve(Request{Index: index, Wants: wants("p"), Machine: mac(framework)})
		if f := (*Failure)(nil); !errors.As(err, &f) || slices.ContainsFunc(f.Fixes, isOffer) {
			t.Errorf("want a failure that offers no driver package, got %+v", f)
		}
	}
}

func TestLock(t *testing.T) {
	index := manifest.Layer(runtimeIndex(), indexOf("dep 1.0.0", "dep 2.0.0-rc.1", "app 1.0.0 requires: {dep: '>=1'}"))
	for name, test := range map[string]struct {
		request  Request
		machines []*platforms.Machine
		want     string
	}{
		"ignores hardware":      {Request{Wants: wants("old"), Machine: machine()}, nil, "old 2.0.0"},
		"each machine's":        {Request{Wants: wants("old")}, []*platforms.Machine{machine("cpu"), machine("gpu single")}, "old 2.0.0, old 1.0.0"},
		"runtime, just in case": {Request{Wants: wants("p"), WithRuntime: true}, nil, "linker 1.0.0, p 1.0.0, pocl 7.1.0"},
		"runtime, needed":       {Request{Wants: wants("p"), WithRuntime: true}, []*platforms.Machine{machine()}, "linker 1.0.0, p 1.0.0, pocl 7.1.0"},
		"given pre-release":     {Request{Given: []*manifest.Manifest{parse("mine 1.0.0-dev " + orPlain)}}, nil, "mine 1.0.0-dev"},
		"allowed pre-release":   {Request{Wants: wants("app"), Prereleases: true}, nil, "app 1.0.0, dep 2.0.0-rc.1"},
	} {
		t.Run(name, func(t *testing.T) {
			test.request.Index = index
			data := must(must(Lock(test.request, test.machines)).Marshal(""))
			lock := must(manifest.ParseLock(data, "/lock.json"))
			var pinned []string
			for _, name := range lock.Index.Names() {
				for _, r := range lock.Index.Releases(name) {
					pinned = append(pinned, title(must(r.Manifest())))
				}
			}
			if got := strings.Join(pinned, ", "); got != test.want {
				t.Errorf("pinned %s, want %s", got, test.want)
			}
			for _, m := range append(test.machines, nil) {
				if _, err := Resolve(Request{Index: lock.Index, Wants: lock.Wants, Machine: m, WithRuntime: test.request.WithRuntime}); err != nil {
					t.Errorf("the lock does not resolve: %v", err)
				}
			}
			slices.Reverse(test.machines)
			if again := must(must(Lock(test.request, test.machines)).Marshal("")); !bytes.Equal(data, again) {
				t.Error("the order of the machines changes the lock")
			}
		})
	}
	_, err := Lock(Request{Index: index, Wants: wants("gpu")}, []*platforms.Machine{machine("gpu"), machine("cpu")})
	if f := (*Failure)(nil); !errors.As(err, &f) || !slices.Contains(f.Findings[0].Evidence, "The machine is number 2.") {
		t.Errorf("the unfit machine is not named: %v", err)
	}
}

func TestLockOfAPrereleaseThatOnlyOneMachineNeeds(t *testing.T) {
	index := indexOf("dep 2.0.0-rc.1", "app 1.0.0", "app 2.0.0 requires: {dep: '>=1'}, opencl: {double: true}")
	strong, weak := machine("gpu"), machine("gpu single")
	written := must(Lock(Request{Index: index, Wants: wants("app"), Prereleases: true}, []*platforms.Machine{strong, weak}))
	lock := must(manifest.ParseLock(must(written.Marshal("")), "/lock.json"))
	expect(t, Request{Index: lock.Index, Wants: lock.Wants, Machine: strong}, "ready: dep 2.0.0-rc.1, app 2.0.0 gpu")
	expect(t, Request{Index: lock.Index, Wants: lock.Wants, Machine: weak}, "ready: app 1.0.0")
	expect(t, Request{Index: index, Wants: wants("app"), Machine: strong}, "ready: app 1.0.0")
}

// The shortcut through a range's turns must agree with testing every version.
func TestRangesAgreeWithSemver(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var manifests []*manifest.Manifest
	for i := range 4 * 4 * 4 * 2 {
		manifests = append(manifests, &manifest.Manifest{Name: "p", Version: semver.New(uint64(i/32), uint64(i/8%4), uint64(i/2%4), []string{"", "rc.1"}[i%2], "")})
	}
	c := must(newCatalog(Request{Index: must(manifest.NewIndex(manifests...))}))
	pick := func(words ...string) string { return words[r.IntN(len(words))] }
	number := func() string { return pick("0", "0", "1", "2", "3", "x", "*") }
	literal := func() string {
		return pick(number(), number()+"."+number(), fmt.Sprintf("%s%s.%s.%s%s", pick("", "v"), number(), number(), number(), pick("", "", "-rc.1", "-0", "+b2")))
	}
	bound := func() string { return pick("", "=", "!=", "<", "<=", ">", ">=", "^", "~", "~>") + literal() }
	for range 2500 {
		versions, err := manifest.ParseRange(pick(bound(), bound()+", "+bound(), bound()+" || "+bound(), literal()+" - "+literal()))
		if err != nil {
			continue
		}
		p := c.pkg("p")
		edge := c.edge(p, versions)
		for i, release := range p.releases {
			if release.version.Prerelease() == "" && edge.Versions.Has(i) != versions.Contains(release.version) ||
				edge.Named.Has(i) && !versions.Contains(release.version) {
				t.Fatalf("%s holds %s: got %t", versions, release.version, edge.Versions.Has(i))
			}
		}
	}
}
