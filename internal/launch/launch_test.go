package launch_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/clresolve/clresolve/internal/app"
	"github.com/clresolve/clresolve/internal/launch"
	"github.com/clresolve/clresolve/internal/launch/probes"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/testdata/rig"
)

func TestConcurrentLaunchesShareAWholeVendorsFolder(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"one", "two", "three"} {
		rig.Write(t, filepath.Join(dir, "vendors", name+".icd"), rig.FakeDriver(t, filepath.Join(dir, "lib"+name+".so"), "platform="+name))
	}
	t.Setenv("OCL_ICD_VENDORS", filepath.Join(dir, "vendors"))
	var launches sync.WaitGroup
	for range 8 {
		launches.Go(func() {
			target, err := app.Find(app.Request{DefaultPrefix: filepath.Join(dir, "prefix")})
			if err != nil {
				t.Error(err)
				return
			}
			request := launch.Request{Target: target, Probes: &probes.Cache{}, Probe: probe.Options{CacheDir: filepath.Join(dir, "cache")}}
			environment, err := launch.Prepare(t.Context(), request)
			if err != nil || len(environment.Positions) != 3 || environment.Findings != nil {
				t.Errorf("got %+v, %v", environment, err)
				return
			}
			files, _ := filepath.Glob(environment.Variables["OCL_ICD_VENDORS"] + "*")
			for _, file := range files {
				if content, _ := os.ReadFile(file); len(files) != 3 || !strings.HasSuffix(string(content), ".so\n") {
					t.Errorf("%s, one of %d files, holds %q", file, len(files), content)
				}
			}
		})
	}
	launches.Wait()
}

func TestMain(m *testing.M) {
	probe.Hook()
	m.Run()
}
