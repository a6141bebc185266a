package clinfo_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/clresolve/clresolve/internal/machinefile/clinfo"
	"github.com/clresolve/clresolve/platforms"
	"github.com/clresolve/clresolve/testdata/rig"
)

const oneDevice = `Number of platforms                               1
  Platform Name                                   Portable Computing Language
Number of devices                                 1
  Device Name                                     cpu-znver5
  Device Type                                     CPU
`

func TestOtherToolsAreRefusedByName(t *testing.T) {
	rocminfo, err := os.ReadFile(rig.Testdata("cases", "pastes", "rocminfo.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"rocminfo":         string(rocminfo),
		"hashcat -I":       "OpenCL Platform ID #1\n  Name....: NVIDIA CUDA\n\n  Backend Device ID #1\n    Type...........: GPU\n",
		"darktable-cltest": "[opencl_init] found 1 platform\n[dt_opencl_device_init]\n   DEVICE VERSION:           OpenCL 3.0 CUDA\n",
		"cl_info()":        "NVIDIA CUDA\nHOST_TIMER_RESOLUTION:0\nNAME:NVIDIA CUDA\nVERSION:OpenCL 3.0 CUDA\n",
		"names no OpenCL":  "Some tool 1.0\n  Name:                Widget\n  Device Type:         GPU\n  Version:             OpenCL 3.0\n",
	} {
		if _, err := clinfo.Parse([]byte(text)); !errors.Is(err, clinfo.ErrUnrecognized) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
		if name == "names no OpenCL" {
			continue
		}
		for _, both := range []string{text + "\n" + oneDevice, oneDevice + "\n" + text} {
			if m, err := clinfo.Parse([]byte(both)); err != nil || len(m.Devices) != 1 || m.Devices[0].Name != "cpu-znver5" {
				t.Errorf("clinfo beside %s: got %+v, %v", name, m, err)
			}
		}
	}
}

func TestCommentedPasteIsRead(t *testing.T) {
	for _, mark := range []string{"# ", "#> ", "// "} {
		m, err := clinfo.Parse([]byte(mark + strings.ReplaceAll(oneDevice, "\n", "\n"+mark)))
		if err != nil || len(m.Devices) != 1 || m.Devices[0].Name != "cpu-znver5" {
			t.Errorf("%q: got %+v, %v", mark, m, err)
		}
	}
}

func TestMessagesAreEvidence(t *testing.T) {
	const log, failure = "=== CL_PROGRAM_BUILD_LOG ===\nerror: unknown target CPU 'generic'\n", "  Preferred work group size multiple (kernel)     <getWGsizes:1504: create kernel : error -45>\n"
	for name, c := range map[string]struct {
		text string
		// log is the device's, state the loader's, and printed the drivers' other messages.
		log     string
		state   platforms.State
		printed string
	}{
		"log in place":            {oneDevice + log + failure, "error: unknown target CPU 'generic'", platforms.StateOK, ""},
		"log printed first":       {log + oneDevice + failure, "error: unknown target CPU 'generic'", platforms.StateOK, ""},
		"log alone":               {oneDevice + log, "error: unknown target CPU 'generic'", platforms.StateOK, ""},
		"warning":                 {"$ clinfo\nWARNING: Small BAR detected\nNumber of platforms   0\n", "", platforms.StateOK, "WARNING: Small BAR detected"},
		"crash after a device":    {oneDevice + "Segmentation fault (core dumped)\n", "", platforms.StateCrashed, ""},
		"crash at once":           {"$ clinfo\nLLVM ERROR: inconsistency\nAborted (core dumped)\n", "", platforms.StateCrashed, "LLVM ERROR: inconsistency"},
		"another program's crash": {oneDevice + "$ ./mine\nerror: no luck\nSegmentation fault\n", "", platforms.StateOK, ""},
	} {
		m, err := clinfo.Parse([]byte(c.text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var test platforms.Outcome
		if len(m.Devices) > 0 {
			test = m.Devices[0].Selftest
		}
		if test.Output != c.log || test.Broken() != (c.log != "") || m.Loader.Outcome.State != c.state || m.Loader.Outcome.Output != c.printed {
			t.Errorf("%s: the kernel %+v, the loader %+v", name, test, m.Loader.Outcome)
		}
	}
}
