package probe

import (
	"path/filepath"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/testdata/rig"
)

// useFramework makes this machine a Mac, as far as the probe's rules go.
func useFramework(t *testing.T) {
	t.Helper()
	rig.Loader(t)
	path := filepath.Join(t.TempDir(), "OpenCL")
	rig.Run(t, "gcc", "-shared", "-fPIC", "-o", path, rig.Testdata("fakedriver", "framework.c"))
	rig.Write(t, path+".conf", "platform=Apple\ndevice=Apple M1\nplatform_extensions=\nextensions=\n")
	before := framework
	framework = path
	t.Cleanup(func() { framework = before })
}

func TestFrameworkSeesNoICDDriver(t *testing.T) {
	useVendors(t)
	useFramework(t)
	pocl := fake(t, "platform=Portable Computing Language", "type=cpu")
	m := probe(t, Options{Packages: []Package{{ICD: pocl}}})
	if d := device(t, m, "apple-m1"); m.Loader.Own || !d.Visible || d.Selftest.State != platforms.StateOK || !d.Meets(&manifest.Needs{}).OK() {
		t.Errorf("got %+v", d)
	}
	d := device(t, m, "pocl-cpu")
	if d.Visible || d.Barrier != platforms.BarrierLoader || d.Meets(&manifest.Needs{}).OK() {
		t.Errorf("a launch is promised for %+v", d)
	}
	if !d.Meets(&manifest.Needs{Loader: manifest.LoaderNeed{Bundled: true}}).OK() {
		t.Error("a build with its own loader cannot have PoCL")
	}
	view, err := Expose(t.Context(), Options{}, &platforms.Machine{}, nil, t.TempDir())
	if err != nil || view.Confined {
		t.Errorf("the framework's devices are said to be hidden: %+v, %v", view, err)
	}
}

func TestICDLoaderNeedsAWrapperForApplesDevices(t *testing.T) {
	useFramework(t)
	options := Options{Loader: rig.Loader(t)}

	useVendors(t, fake(t, "platform=Portable Computing Language", "type=cpu"))
	m := probe(t, options)
	if d := device(t, m, "apple-m1"); d.Visible || d.Selftest.State != platforms.StateOK || d.Meets(&manifest.Needs{}).OK() {
		t.Errorf("without the wrapper: got %+v", d)
	}
	if !device(t, m, "pocl-cpu-local").Visible || m.Loader.SystemAPI.String() != "1.2" {
		t.Errorf("got %+v", m.Loader)
	}

	useVendors(t, fake(t, "platform=Apple", "device=Apple M1"))
	if m = probe(t, options); len(m.Devices) != 1 || !device(t, m, "apple-m1").Visible {
		t.Errorf("with the wrapper: got %+v", m.Devices)
	}
}

func TestDyldNamesTheMissingLibrary(t *testing.T) {
	detail := "dlopen(/opt/libpocl.dylib, 0x0006): Library not loaded: @rpath/libLLVM-19.dylib\n  Referenced from: /opt/libpocl.dylib"
	if got := withMissingLibrary(platforms.Outcome{State: platforms.StateUnloadable, Detail: detail}, "").Needs; got != "libLLVM-19.dylib" {
		t.Errorf("got %q", got)
	}
}
