package clinfo_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/clresolve/clresolve/internal/machinefile/clinfo"
	"github.com/clresolve/clresolve/testdata/rig"
)

// The first sample also has "Max work group size (AMD)", which is larger and is not the limit.
func TestLimitsInEachLayout(t *testing.T) {
	for file, want := range map[string]string{
		"amd-ellesmere-same-platform-twice.txt":     "256 65536 7301444403 OpenCL 2.0 AMD-APP (3380.4)",
		"amdlayout-gfx900.txt":                      "256 65536 14588628172 OpenCL 2.0",
		"h100-raw.txt":                              "1024 49152 21254373376 OpenCL 3.0 CUDA",
		"json-intel-neo-arc-a380-rusticl-empty.txt": "1024 65536 3032270848 OpenCL 3.0 NEO",
		"list-nvidia-rtx3070-pocl.txt":              "0 0 0 ",
	} {
		text, err := os.ReadFile(rig.Shared(t, "clinfo", file))
		if err != nil {
			t.Fatal(err)
		}
		m, err := clinfo.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		d := m.Devices[0]
		if got := fmt.Sprintf("%d %d %d %s", d.WorkGroup, d.LocalMemory, d.Allocation, d.VersionText); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}
