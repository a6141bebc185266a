package selection

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/clresolve/clresolve/internal/profiles"
	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// randomListing has up to four platforms with up to three devices each, twins and empty platforms among them.
func randomListing(r *rand.Rand) (l Listing) {
	for p := range 1 + r.IntN(4) {
		platform := Platform{Name: fmt.Sprintf("Platform %c", 'P'+p), Vendor: "Vendor"}
		for d := range r.IntN(4) {
			platform.Devices = append(platform.Devices, &platforms.Device{
				ID: fmt.Sprint(p, "-", d), Name: []string{"Alpha", "Beta"}[r.IntN(2)], Platform: platform.Name,
				Types: []manifest.DeviceType{[]manifest.DeviceType{manifest.GPU, manifest.CPU}[r.IntN(2)]},
			})
		}
		l = append(l, platform)
	}
	return l
}

func withVariables(name string, variables map[string]string) Chooser {
	return Chooser{Profile: profiles.Named(name), Getenv: func(name string) string { return variables[name] }}
}

func TestANumberedSelectorGivesItsDeviceAndKeepsIt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		l := randomListing(r)
		for _, d := range l.Devices() {
			for _, name := range []string{"pyopencl", "sasmodels", "silx", "gputools", "opencv"} {
				selectors := profiles.Named(name).Software.Selectors
				selector := &selectors[len(selectors)-1]
				variables := Write(selector, l, d)
				user := withVariables(name, variables)
				if got := user.Takes(l).Device(); got != d {
					t.Fatalf("%s under %v takes %v, want %s", name, variables, got, d.ID)
				}
				shuffled := slices.Clone(l)
				r.Shuffle(len(l), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
				changes := user.Keep(selector, shuffled, d)
				if got := user.With(changes).Takes(shuffled).Device(); got != d {
					t.Fatalf("%s under %v, then %v, takes %v, want %s", name, variables, changes, got, d.ID)
				}
			}
		}
	}
}

func TestTakes(t *testing.T) {
	device := func(id, name, platform string, kind manifest.DeviceType, memory manifest.Size) *platforms.Device {
		return &platforms.Device{ID: id, Name: name, Platform: platform, Vendor: platform, Types: []manifest.DeviceType{kind}, Memory: memory, Images: new(true)}
	}
	l := Listing{
		{"Portable", "pocl", []*platforms.Device{device("cpu", "pthread-EPYC", "Portable", manifest.CPU, 64<<30)}},
		{"Intel", "Intel", []*platforms.Device{device("iris", "Iris Xe", "Intel", manifest.GPU, 16<<30)}},
		{"NVIDIA CUDA", "NVIDIA", []*platforms.Device{
			device("small", "GeForce A", "NVIDIA CUDA", manifest.GPU, 4<<30), device("big", "GeForce B", "NVIDIA CUDA", manifest.GPU, 8<<30)}},
	}
	for _, c := range []struct{ name, version, variable, value, settings, want string }{
		{name: "pyopencl", want: "[cpu]"},
		{name: "pyopencl", variable: "PYOPENCL_CTX", value: "cuda:force b", want: "[big]"},
		{name: "pyopencl", variable: "PYOPENCL_CTX", value: "2:1,0", want: "[big]"},
		{name: "pyopencl", variable: "PYOPENCL_CTX", value: "2:0:0", want: "stale"},
		{name: "pyclesperanto-prototype", variable: "PYOPENCL_CTX", value: "0", want: "[iris]"},
		{name: "pyclesperanto", want: "[cpu iris small big]"},
		{name: "clij2", want: "[cpu]"},
		{name: "sasmodels", variable: "SAS_OPENCL", value: "OpenCL", want: "[big]"},
		{name: "sasmodels", variable: "SAS_OPENCL", value: "cuda:1", want: "off"},
		{name: "sasview", want: "[]"},
		{name: "sasview", settings: "SAS_OPENCL = \"None\"\n", want: "off"},
		{name: "sasview", settings: "{\n  \"config_data\": {\n    \"SAS_OPENCL\": \"2:0\"\n  }\n}", want: "[small]"},
		{name: "sasview", variable: "SAS_OPENCL", value: "1", settings: "SAS_OPENCL = \"None\"\n", want: "[iris]"},
		{name: "silx", want: "[iris small big]"},
		{name: "silx", variable: "GPU", value: "False", want: "[cpu]"},
		{name: "silx", variable: "SILX_OPENCL", value: "False", want: "off"},
		{name: "silx", variable: "SILX_OPENCL", value: "false", want: "[iris small big]"},
		{name: "silx", version: "1.1.0", variable: "PYOPENCL_CTX", value: "nvidia", want: "[cpu]"},
		{name: "silx", version: "1.1.0", variable: "PYOPENCL_CTX", value: "2:1", want: "[big]"},
		{name: "silx", version: "3.1.2", variable: "PYOPENCL_CTX", value: "nvidia", want: "[small]"},
		{name: "lightgbm", variable: "BOOST_COMPUTE_DEFAULT_DEVICE", value: "geforce", want: "stale"},
		{name: "gegl", want: "[]"},
		{name: "gegl", variable: "GEGL_USE_OPENCL", value: "yes", want: "[iris]"},
		{name: "opencv", variable: "OPENCV_OPENCL_DEVICE", value: "NVIDIA:dGPU|CPU:1", want: "[big]"},
		{name: "gputools", variable: "gputools_id_platform", value: "1", settings: "\ufeffid_platform = 2\r\n\r\nid_device=1\r\n", want: "[big]"},
		{name: "gimp", settings: "# (use-opencl no)\n(use-opencl yes)\n", want: "[iris]"},
		{name: "plaidml", settings: "{\n  \"PLAIDML_DEVICE_IDS\": [\n    \"opencl_nvidia_geforce_b.0\"\n  ]\n}", want: "[big]"},
		{name: "darktable", settings: "opencl_library=\nclplatform_intel=FALSE\n", want: "[small big]"},
	} {
		user := withVariables(c.name, map[string]string{c.variable: c.value})
		user.Settings.Content = []byte(c.settings)
		if c.version != "" {
			user.Versions = map[string]*semver.Version{c.name: semver.MustParse(c.version)}
		}
		pick, ids := user.Takes(l), []string{}
		for _, d := range pick.Devices {
			ids = append(ids, d.ID)
		}
		got := fmt.Sprint(ids)
		if pick.Stale != nil {
			got = "stale"
		} else if pick.Off != nil && len(ids) == 0 {
			got = "off"
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
