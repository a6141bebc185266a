package probes

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestMain(m *testing.M) {
	probe.Hook()
	os.Exit(m.Run())
}

func TestPolicies(t *testing.T) {
	rig.Loader(t)
	dir := t.TempDir()
	rig.Write(t, filepath.Join(dir, "vendors", "one.icd"), rig.FakeDriver(t, filepath.Join(dir, "libone.so")))
	type ask struct {
		policy         Policy
		quick, newCall bool
	}
	for name, c := range map[string]struct {
		asks   []ask
		probes int
	}{
		"a call probes once":                   {[]ask{{policy: ReadOnly}, {policy: ReadOnly}, {policy: Fresh}}, 1},
		"a launch reuses a fresh answer":       {[]ask{{policy: Fresh}, {policy: Reuse, newCall: true}, {policy: Stored, newCall: true}}, 1},
		"read-only stores nothing":             {[]ask{{policy: ReadOnly}, {policy: Reuse, newCall: true}}, 2},
		"a reused answer is not a fresh one":   {[]ask{{policy: Fresh}, {policy: Reuse, newCall: true}, {policy: ReadOnly}}, 2},
		"a quick answer has no test kernel":    {[]ask{{policy: Fresh, quick: true}, {policy: Reuse, newCall: true}}, 2},
		"a tested answer serves a quick call":  {[]ask{{policy: Fresh}, {policy: Reuse, quick: true, newCall: true}}, 1},
		"a quick probe keeps the test results": {[]ask{{policy: Fresh}, {policy: Fresh, quick: true, newCall: true}, {policy: Reuse, newCall: true}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			options := probe.Options{CacheDir: t.TempDir(), Sysroot: t.TempDir(), Env: []string{"OCL_ICD_VENDORS=" + filepath.Join(dir, "vendors")}}
			probes := 0
			cache := Cache{OnProbe: func() { probes++ }}
			for _, ask := range c.asks {
				if options.Quick = ask.quick; ask.newCall {
					cache.Forget()
				}
				if m, err := cache.For(t.Context(), options, ask.policy); err != nil || len(m.Devices) != 1 {
					t.Fatal(m, err)
				}
			}
			if probes != c.probes {
				t.Errorf("it probed %d times, want %d", probes, c.probes)
			}
		})
	}
}

func TestAFaultIsTrustedForEverLonger(t *testing.T) {
	ago := func(minutes time.Duration) time.Time { return time.Now().Add(-minutes * time.Minute) }
	healthy, empty := &platforms.Machine{Devices: []platforms.Device{{}}}, &platforms.Machine{}
	for name, c := range map[string]struct {
		record
		overdue bool
	}{
		"no fault":                 {record{Machine: healthy, Probed: ago(1000), Since: ago(1000)}, false},
		"a new fault":              {record{Machine: empty, Probed: ago(5), Since: ago(5)}, false},
		"after ten minutes":        {record{Machine: empty, Probed: ago(11), Since: ago(11)}, true},
		"one that lasted an hour":  {record{Machine: empty, Probed: ago(30), Since: ago(90)}, false},
		"hung under less time":     {record{Machine: healthy, Probed: ago(0), Since: ago(0), HungAfter: time.Second}, true},
		"hung under the same time": {record{Machine: healthy, Probed: ago(0), Since: ago(0), HungAfter: time.Minute}, false},
	} {
		if c.isOverdue(time.Minute) != c.overdue {
			t.Errorf("%s: overdue is not %v", name, c.overdue)
		}
	}
}
