package platforms_test

import (
	"strings"
	"testing"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

// gpu returns a modelled device of which everything is known.
func gpu(major, minor int, changes ...func(*platforms.Device)) platforms.Device {
	d := platforms.Device{
		Name: "gfx900", Board: "Radeon Vega", Vendor: "Advanced Micro Devices", Platform: "Model", Driver: "/lib/model.so",
		DriverVersion: "31.0.101.5186", Types: []manifest.DeviceType{manifest.GPU}, Version: manifest.APIVersion{Major: major, Minor: minor},
		Double: new(false), Images: new(true), Extensions: []string{"cl_khr_fp16"}, Memory: 2 << 30,
		Allocation: 1 << 30, LocalMemory: 32 << 10, WorkGroup: 256, VersionText: "OpenCL 1.1 Mesa 22.3",
	}
	if major >= 3 {
		d.Features = []string{"__opencl_c_images"}
	}
	for _, change := range changes {
		change(&d)
	}
	return d
}

// outcome sums a fit up: the unmet needs, the unknown ones with a question mark, and whether it needs a switch.
func outcome(fit manifest.Fit) string {
	var words []string
	for _, s := range fit.Unmet {
		words = append(words, string(s.Need))
	}
	for _, s := range fit.Unknown {
		words = append(words, string(s.Need)+"?")
	}
	if fit.Switched {
		words = append(words, "switched")
	}
	return strings.Join(words, " ")
}

func TestMeets(t *testing.T) {
	listed := platforms.Device{Name: "gfx900", Platform: "Model"}
	all20 := func(d *platforms.Device) { d.Features = manifest.Features20() }
	switchable := func(d *platforms.Device) { d.Switchable = []string{"cl_khr_fp64"} }
	barred := func(by platforms.Barrier) platforms.Device {
		return gpu(1, 2, func(d *platforms.Device) { d.Barrier = by })
	}
	for _, test := range []struct {
		needs  string
		device platforms.Device
		want   string
	}{
		{"", listed, ""},
		{"double: false", gpu(1, 2), ""},
		{"device: cpu, version: 2.0, double: true, memory: 3GiB", gpu(1, 2), "device version double memory"},
		{"device: gpu, version: 1.2, double: true, extensions: cl_khr_fp16, features: __opencl_c_pipes, memory: 1GiB", listed,
			"device? version? double? extensions? features? memory?"},
		{"", gpu(1, 2, func(d *platforms.Device) { d.Types[0] = platforms.CustomDevice }), "device"},
		{"memory: 2GiB, extensions: cl_khr_fp16", gpu(1, 2), ""},
		{"double: true", gpu(1, 2, func(d *platforms.Device) { d.Extensions = []string{"cl_amd_fp64"} }), "double"},
		{"double: true", gpu(3, 0, switchable), "switched"},

		{"version: 1.2", gpu(3, 0), ""},
		{"version: 3", gpu(3, 0), ""},
		{"version: '>=1.2, <3'", gpu(3, 0), "version"},
		{"version: 2.0", gpu(2, 0), ""},
		{"version: 2.0", gpu(3, 0), "version"},
		{"version: 2.0", gpu(3, 0, all20), ""},
		{"version: 2.0", gpu(3, 0, func(d *platforms.Device) { d.Features = nil }), "version?"},
		{"version: 2.0, features: __opencl_c_images", gpu(3, 0), ""},
		{"version: 2.0, features: __opencl_c_images", gpu(1, 2), "version"},
		{"version: 2.0, features: __opencl_c_pipes", gpu(3, 0), "features"},

		{"deny: [{platform: MODEL, name: vega}]", gpu(1, 2), "deny"},
		{"deny: [{platform: model, name: fury}]", gpu(1, 2), ""},
		{"deny: [{driver: '<31.0.101.10000'}]", gpu(1, 2), "deny"},
		{"deny: [{driver: '<31.0.101.999'}]", gpu(1, 2), ""},
		{"deny: [{platform: model, driver: '<32'}]", listed, "deny?"},
		{"deny: [{platform: other, vendor: micro}]", listed, ""},

		{"deny: [{version: MESA 22}]", gpu(1, 2), "deny"},
		{"deny: [{version: pocl}]", gpu(1, 2), ""},
		{"deny: [{version: pocl}]", listed, "deny?"},

		{"allocation: 1GiB, local_memory: 32KiB, work_group: 256", gpu(1, 2), ""},
		{"allocation: 1025MiB, local_memory: 33KiB, work_group: 257", gpu(1, 2), "allocation local_memory work_group"},
		{"allocation: 1GiB, local_memory: 32KiB, work_group: 256", listed, "allocation? local_memory? work_group?"},

		{"any: [{double: true}, {extensions: cl_khr_fp16}]", gpu(1, 2), ""},
		{"any: [{double: true}, {extensions: cl_khr_fp16, memory: 3GiB}]", gpu(1, 2), "any"},
		{"any: [{extensions: cl_khr_fp16}], memory: 3GiB", gpu(1, 2), "memory"},
		{"any: [{deny: {platform: model}}, {double: true}]", listed, "any?"},
		{"any: [{double: true}, {device: cpu}]", gpu(3, 0, switchable), "switched"},
		{"any: [{double: true}, {device: gpu}]", gpu(3, 0, switchable), ""},
		{"any: []", listed, ""},

		{"", barred(platforms.BarrierLoader), "reach"},
		{"loader: bundled", barred(platforms.BarrierLoader), ""},
		{"loader: bundled", barred(platforms.BarrierFault), "reach"},
		{"loader: bundled", barred(platforms.BarrierElevated), "reach"},
	} {
		m, err := manifest.Parse([]byte("{schema: 1, name: p, version: 1.0.0, opencl: {"+test.needs+"}}"), "p.yaml")
		if err != nil {
			t.Fatal(err)
		}
		fit := test.device.Meets(m.NeedsOf(nil))
		if got := outcome(fit); got != test.want || fit.OK() != (got == "" || got == "switched") {
			t.Errorf("{%s} on OpenCL %s: got %q (OK is %v), want %q", test.needs, test.device.Version, got, fit.OK(), test.want)
		}
	}
}

func TestHasFeature(t *testing.T) {
	unlisted := func(d *platforms.Device) { d.Features, d.Images = nil, nil }
	for _, test := range []struct {
		feature    string
		device     platforms.Device
		has, known bool
	}{
		{"pipes", gpu(1, 2), false, true},
		{"pipes", gpu(2, 0), true, true},
		{"pipes", gpu(3, 0), false, true},
		{"pipes", gpu(3, 0, unlisted), false, false},
		{"pipes", platforms.Device{}, false, false},
		{"images", gpu(1, 2), true, true},
		{"images", gpu(1, 2, unlisted), false, false},
		{"read_write_images", gpu(1, 2), false, true},
		{"read_write_images", gpu(2, 0), true, true},
		{"read_write_images", gpu(2, 0, unlisted), false, false},
		{"fp64", gpu(1, 2), false, true},
		{"fp64", gpu(3, 0, unlisted, func(d *platforms.Device) { d.Double = new(true) }), true, true},
		{"int64", gpu(1, 2), true, true},
		{"int64", gpu(1, 2, func(d *platforms.Device) { d.Embedded = true }), false, true},
		{"subgroups", gpu(2, 0), false, true},
		{"subgroups", gpu(2, 1), true, true},
	} {
		if has, known := test.device.HasFeature("__opencl_c_" + test.feature); has != test.has || known != test.known {
			t.Errorf("%s on OpenCL %s: got %v, %v; want %v, %v", test.feature, test.device.Version, has, known, test.has, test.known)
		}
	}
}
