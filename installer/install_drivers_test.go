//go:build linux

package installer

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/installer/fetch"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/platforms/probe"
	"github.com/clresolve/clresolve/testdata/rig"
)

// realMachine makes calls probe this computer, with just these drivers registered.
func (w *world) realMachine(libraries ...string) {
	rig.Loader(w)
	vendors := w.TempDir()
	for i, library := range libraries {
		rig.Write(w, filepath.Join(vendors, fmt.Sprint(i, ".icd")), library+"\n")
	}
	w.Setenv("OCL_ICD_VENDORS", vendors)
	w.Machine = nil
}

const provides = "provides: {icd: lib/libsoft.so, version: '3.0', double: true, device: cpu}"

func (w *world) driverFiles(settings ...string) files {
	library := rig.FakeDriver(w, filepath.Join(w.TempDir(), "libsoft.so"), append(settings, "platform=Soft", "type=cpu", "extensions=cl_khr_fp64")...)
	return files{"lib/libsoft.so": read(w.T, library), "lib/libsoft.so.conf": read(w.T, library+".conf")}
}

// softPlugin can use no driver that the computer running the test may have.
const softPlugin = "opencl: {double: true, deny: [{platform: Portable}, {platform: rusticl}, {platform: Intel}, {platform: NVIDIA}, {platform: AMD}]}"

func (w *world) installWithRuntime(plugins ...string) (*Result, error) {
	return w.open().Install(w.Context(), plugins, "", Options{
		Settings: Settings{Indexes: w.Indexes}, Machine: w.Machine, WithRuntime: true,
		Probe: probe.Options{Quick: true}, Fetch: fetch.Options{CacheDir: w.Cache},
	})
}

func TestRuntimeComesAndGoesWithTheNeed(t *testing.T) {
	w := newWorld(t)
	w.realMachine()
	w.publishFiles("soft 1.0.0", w.driverFiles(), provides)
	w.publish("alpha 1.0.0", softPlugin)
	w.publish("plain 1.0.0")
	w.refuses("", "alpha", "install", "alpha")

	result, err := w.installWithRuntime("alpha")
	noError(t, err)
	device := result.Machine.Device(w.pkg("alpha").Device)
	if device == nil || device.Platform != "Soft" || device.Selftest.State != platforms.StateOK || w.pkg("soft").Wanted || len(w.state().drivers()) != 1 {
		t.Fatalf("alpha is on %+v in %+v", device, w.state())
	}
	if w.must("install", "alpha").Changed {
		t.Error("a repeat without the flag changed the prefix")
	}
	w.must("install", "plain")
	w.refuses(manifest.CodeVersionConflict, "needed by alpha", "remove", "soft")

	noError(t, os.RemoveAll(w.pkg("soft").Path))
	w.must("install")
	w.must("verify")
	w.publishFiles("soft 1.1.0", w.driverFiles("driver=1.1"), provides)
	w.must("upgrade")
	w.has("alpha 1.0.0, plain 1.0.0, soft 1.1.0")
	w.publishFiles("soft 1.2.0", w.driverFiles("result=stale"), provides)
	w.refuses(manifest.CodeSelftestFailed, "soft 1.2.0", "upgrade")
	w.must("remove", "alpha")
	w.has("plain 1.0.0")
	w.must("rollback")

	w.realMachine(rig.FakeDriver(t, filepath.Join(w.root, "libcard.so"), "platform=Card", "type=gpu", "extensions=cl_khr_fp64"))
	w.must("install")
	w.has("alpha 1.0.0, plain 1.0.0")
}

func TestRuntimeMustPassTheKernelEvenWhenQuick(t *testing.T) {
	for _, fault := range []string{"result=stale", "fault=segv", "decline=1"} {
		w := newWorld(t)
		w.realMachine()
		w.publishFiles("soft 1.0.0", w.driverFiles(fault), provides)
		w.publish("alpha 1.0.0", softPlugin)
		if result, err := w.installWithRuntime("alpha"); codeOf(err) != manifest.CodeSelftestFailed || result.Machine == nil {
			t.Errorf("%s: got %v", fault, err)
		}
		w.unchanged("", filepath.Dir(w.Prefix))
	}
}

func TestImageKeepsItsRuntime(t *testing.T) {
	w := newWorld(t)
	w.publishFiles("soft 1.0.0", files{"lib/libsoft.so": "never loaded"}, provides)
	w.publish("alpha 1.0.0", softPlugin)
	w.publish("plain 1.0.0")
	_, err := w.installWithRuntime("alpha")
	noError(t, err)
	w.must("install", "plain")
	w.must("remove", "plain")
	w.has("alpha 1.0.0, soft 1.0.0")
}

func TestLibraryThatCouldNotLoadIsRefused(t *testing.T) {
	w := newWorld(t)
	w.realMachine()
	build := func(name, source string, args ...string) string {
		output := filepath.Join(w.root, name)
		cmd := exec.Command(rig.Tool(t, "gcc"), append([]string{"-shared", "-fPIC", "-Wl,-soname," + name, "-o", output, "-xc", "-", "-xnone"}, args...)...)
		cmd.Stdin = strings.NewReader(source)
		noError(t, cmd.Run())
		return read(t, output)
	}
	core := files{"lib/libcore.so": build("libcore.so", "int core(void) { return 1; }")}
	user := files{"lib/libuser.so": build("libuser.so", "int core(void); int use(void) { return core(); }", filepath.Join(w.root, "libcore.so"))}
	w.manifest("core 1.0.0", "artifacts: [{id: main, paths: {lib: [lib]}, "+w.file("core.tar.gz", core.tarGz())+"}]")
	w.publishFiles("core 2.0.0", files{"README": "the library has gone"})
	w.publishFiles("user 1.0.0", user)
	w.refuses(manifest.CodeNeedUnmet, "libcore.so", "install", "user")
	w.publishFiles("user 1.0.0", user, "requires: {core: '*'}")
	w.must("install", "user", "core@1")
	w.refuses(manifest.CodeNeedUnmet, "libcore.so", "install", "core@2")
}
