package clinfo

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/clresolve/clresolve/manifest"
)

// otherTool is a program whose output people paste in place of clinfo's.
type otherTool struct {
	name string
	// reason says why its output cannot be used.
	reason string
	// marks are parts of lines that only it prints.
	marks []string
	// names is a pattern for the lines in which it names hardware.
	names string
}

const (
	otherFormat = "describes OpenCL devices in words of its own, and leaves out much"
	noOpenCL    = "says nothing of OpenCL"
)

var otherTools = []otherTool{
	{"rocminfo", "lists HSA agents, not OpenCL devices", []string{"HSA Agents", "HSA System Attributes", "ROCk module", "ISA Info:"}, `^(Marketing )?Name: `},
	{"hashcat -I", otherFormat, []string{"hashcat (v", "OpenCL Platform ID #", "Platform ID #1", "Backend Device ID #"}, `Name\.+:|Device #\d+:`},
	{"darktable-cltest", "shows only the devices that darktable accepts", []string{"[opencl_init]", "[dt_opencl_device_init]"}, "DEVICE: |device \\d+.*`"},
	{"pyclesperanto's cl_info()", otherFormat, []string{"cl_info()", "EXTENSIONS_WITH_VERSION:", "HOST_TIMER_RESOLUTION:", "ADDRESS_BITS:", " - (OpenCL) "}, `^\W*NAME:|\(OpenCL\) `},
	{"CLIJ's clInfo", otherFormat, []string{"Available CL backends", "ClearCLBackend"}, `Device: |^\[\d+\] `},
	{"pyopencl", otherFormat, []string{"<pyopencl.Platform", "<pyopencl.Device"}, `<pyopencl\.(Platform|Device)`},
	{"john --list=opencl-devices", otherFormat, []string{"Platform #0 name:"}, `#\d+.* name:`},
	{"clpeak", "measures speed, and does not describe the devices", []string{"Global memory bandwidth (GBPS)"}, `(Platform|Device): `},
	{"sycl-ls", "lists SYCL's devices", []string{"[opencl:cpu", "[opencl:gpu", "[level_zero:gpu", "[ext_oneapi_level_zero:"}, `\[\w+:[cg]pu`},
	{"nvidia-smi", noOpenCL, []string{"NVIDIA-SMI ", "NVSMI LOG"}, `Driver Version|^\| +\d+ +\w.* (On|Off) `},
	{"CUDA's deviceQuery", noOpenCL, []string{"CUDA Device Query"}, `Device \d+: `},
	{"vulkaninfo", noOpenCL, []string{"Vulkan Instance Version"}, `deviceName`},
	{"glxinfo", noOpenCL, []string{"OpenGL renderer string:", "direct rendering:"}, `OpenGL renderer`},
	{"lspci", noOpenCL, []string{"VGA compatible controller", "3D controller:"}, `(VGA compatible|3D|Display) controller`},
}

// stripOtherTools takes out other programs' output, which people often paste beside clinfo's: each from its first
// mark to where clinfo's begins. It returns the first such program, or nil.
func stripOtherTools(lines []string) (kept []string, first *otherTool) {
	text := strings.Join(lines, "\n")
	marks := func(tool otherTool, text string) bool {
		return slices.ContainsFunc(tool.marks, func(mark string) bool { return strings.Contains(text, mark) })
	}
	present := slices.DeleteFunc(slices.Clone(otherTools), func(tool otherTool) bool { return !marks(tool, text) })
	if len(present) == 0 {
		return lines, nil
	}
	foreign := false
	for _, line := range lines {
		if i := slices.IndexFunc(present, func(tool otherTool) bool { return marks(tool, line) }); i >= 0 {
			foreign, first = true, cmp.Or(first, &present[i])
		} else if foreign && resumesClinfo(line) {
			foreign = false
		}
		if !foreign {
			kept = append(kept, line)
		}
	}
	return kept, first
}

// resumesClinfo reports whether a line is clinfo's, or the command that starts it.
func resumesClinfo(line string) bool {
	f, labelled := parseLine(line)
	return labelled && isDistinctive(f) || treeLine().MatchString(line) || strings.Contains(line, `"platforms"`) ||
		strings.Contains(line, "clinfo") || strings.Contains(line, "clGetPlatformIDs(")
}

// refusal quotes the lines that name hardware. No device is made of them, as no need could be judged on it.
func (tool otherTool) refusal(lines []string) error {
	err := manifest.Errorf(manifest.CodeNeedUnknown, "%w: it is that of %s, which %s", ErrUnrecognized, tool.name, tool.reason).
		WithFix("on that computer, run this, and send report.md", manifest.Own("check", "--bug-report", "report.md"))
	names, shown := regexp.MustCompile(tool.names), &err.Findings[0].Evidence
	for _, line := range lines {
		const longest = 200
		if line = strings.Join(strings.Fields(line), " "); len(*shown) < maxMessages && len(line) < longest && names.MatchString(line) {
			*shown = append(*shown, line)
		}
	}
	return err
}
