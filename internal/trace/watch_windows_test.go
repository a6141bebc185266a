package trace

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/platforms"
)

// newFolder leaves the folder to go with Wine's prefix, as os.RemoveAll fails under Wine 8.
func newFolder(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "trace-")
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

// fakeDriver returns a copy of the fake driver with these settings. TestWine supplies it, the client and its loader.
func fakeDriver(t *testing.T, settings ...string) string {
	t.Helper()
	image, err := os.ReadFile(os.Getenv("CLRESOLVE_TEST_DRIVER"))
	if err != nil {
		t.Skip("this runs under TestWine")
	}
	library := filepath.Join(newFolder(t), "fake.dll")
	for file, content := range map[string][]byte{library: image, library + ".conf": []byte(strings.Join(settings, "\n"))} {
		if err := os.WriteFile(file, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return library
}

func watchClient(t *testing.T, options Options, variables map[string]string) (*Trace, *Process) {
	t.Helper()
	options.CacheDir = newFolder(t)
	seen, err := Watch(t.Context(), environ.Env(nil).With(variables), options, func(ctx context.Context, env environ.Env) error {
		cmd := exec.CommandContext(ctx, os.Getenv("CLRESOLVE_TEST_CLIENT"), os.Getenv("CLRESOLVE_TEST_LOADER"))
		cmd.Env = env
		return cmd.Run()
	})
	if err != nil || len(seen.Processes) != 1 {
		t.Fatalf("got %+v, %v", seen, err)
	}
	return seen, seen.Processes[0]
}

func TestWindowsRecordsAProgramThatComputes(t *testing.T) {
	driver := fakeDriver(t, "count=2")
	seen, p := watchClient(t, Options{}, map[string]string{"OCL_ICD_FILENAMES": `C:\gone.dll;` + driver})
	if !seen.Computed() || !strings.EqualFold(p.Program, os.Getenv("CLRESOLVE_TEST_CLIENT")) || !strings.EqualFold(p.Loader, os.Getenv("CLRESOLVE_TEST_LOADER")) {
		t.Errorf("got %+v", p)
	}
	if len(p.Drivers) != 2 || !strings.EqualFold(p.Drivers[0].Library, driver) || p.Drivers[1].Library != `C:\gone.dll` || p.Drivers[1].Error == "" {
		t.Errorf("drivers: %+v", p.Drivers)
	}
	if len(p.Devices) != 2 || p.Devices[0].Kernels != 0 || p.Devices[1].Kernels != 1 || len(p.Builds) != 1 || p.Builds[0].Options != "-DONE" {
		t.Errorf("got %+v and %+v", p.Devices, p.Builds)
	}
	if got := p.Variables.Get("OCL_ICD_FILENAMES"); got != `C:\gone.dll;`+driver {
		t.Errorf("a replay would get %q", got)
	}
}

func TestWindowsRecordsWhereAProgramFailed(t *testing.T) {
	for _, c := range []struct {
		settings []string
		state    platforms.State
		call     string
	}{
		{[]string{"result=nobuild"}, platforms.StateFailed, CallBuild},
		{[]string{"fault=segv", "at=kernel"}, platforms.StateCrashed, "clEnqueueNDRangeKernel"},
		{[]string{"fault=thread", "at=build"}, platforms.StateCrashed, CallBuild},
		{[]string{"fault=exit", "at=platforms"}, platforms.StateCrashed, "clGetPlatformIDs"},
		{[]string{"fault=hang", "at=load"}, platforms.StateHung, CallOpen},
	} {
		driver := fakeDriver(t, c.settings...)
		var options Options
		if c.state == platforms.StateHung {
			options.Patience, options.GiveUp = time.Second, 2*time.Second
		}
		_, p := watchClient(t, options, map[string]string{"OCL_ICD_FILENAMES": driver})
		f := p.Fatal()
		if f == nil || f.State != c.state || f.Call != c.call || !strings.EqualFold(f.Driver, driver) || c.call == CallBuild && !strings.Contains(f.Source, "kernel void one") {
			t.Errorf("%q: got %+v among %+v", c.settings, f, p.Failures)
		}
	}
}

func TestWindowsWatchesAndFiltersAtOnce(t *testing.T) {
	twins, hidden := fakeDriver(t, "count=2"), fakeDriver(t, "fault=segv", "at=load")
	filter, err := native.Filter.Place(newFolder(t))
	if err != nil {
		t.Fatal(err)
	}
	variables := native.Rule{Exclusive: true, Device: native.Device{Driver: twins}, Hidden: []string{hidden}}.Variables()
	variables["OCL_ICD_FILENAMES"] = strings.Join([]string{filter, hidden, twins}, ";")
	if seen, p := watchClient(t, Options{}, variables); !seen.Computed() || len(p.Drivers) != 1 || len(p.Devices) != 1 || p.Devices[0].ordinal != 0 {
		t.Errorf("got %+v", p)
	}
}
