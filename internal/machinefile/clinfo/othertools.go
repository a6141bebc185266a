package clinfo

import (
	"cmp"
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
}

const (
	otherFormat = "describes OpenCL devices in words of its own, and leaves out much"
	noOpenCL    = "says nothing of OpenCL"
)

var otherTools = []otherTool{
	{"rocminfo", "lists HSA agents, not OpenCL devices", []string{"HSA Agents", "HSA System Attributes", "ROCk module", "ISA Info:"}},
	{"hashcat -I", otherFormat, []string{"hashcat (v", "OpenCL Platform ID #", "Platform ID #1", "Backend Device ID #"}},
	{"darktable-cltest", "shows only the devices that darktable accepts", []string{"[opencl_init]", "[dt_opencl_device_init]"}},
	{"pyclesperanto's cl_info()", otherFormat, []string{"cl_info()", "EXTENSIONS_WITH_VERSION:", "HOST_TIMER_RESOLUTION:", "ADDRESS_BITS:", " - (OpenCL) "}},
	{"CLIJ's clInfo", otherFormat, []string{"Available CL backends", "ClearCLBackend"}},
	{"pyopencl", otherFormat, []string{"<pyopencl.Platform", "<pyopencl.Device"}},
	{"john --list=opencl-devices", otherFormat, []string{"Platform #0 name:"}},
	{"clpeak", "measures speed, and does not describe the devices", []string{"Global memory bandwidth (GBPS)"}},
	{"sycl-ls", "lists SYCL's devices", []string{"[opencl:cpu", "[opencl:gpu", "[level_zero:gpu", "[ext_oneapi_level_zero:"}},
	{"nvidia-smi", noOpenCL, []string{"NVIDIA-SMI ", "NVSMI LOG"}},
	{"CUDA's deviceQuery", noOpenCL, []string{"CUDA Device Query"}},
	{"vulkaninfo", noOpenCL, []string{"Vulkan Instance Version"}},
	{"glxinfo", noOpenCL, []string{"OpenGL renderer string:", "direct rendering:"}},
	{"lspci", noOpenCL, []string{"VGA compatible controller", "3D controller:"}},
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

func (tool otherTool) refusal() error {
	return manifest.Errorf(manifest.CodeUsage, "%w: it is that of %s, which %s", ErrUnrecognized, tool.name, tool.reason).
		WithFix("on that machine, save the output of one of these commands instead", manifest.Own("probe", "--json > machine.json"), manifest.Command{Text: "clinfo > machine.txt"})
}
