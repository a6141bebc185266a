package paste

import (
	"slices"

	"github.com/clresolve/clresolve/manifest"
	"github.com/clresolve/clresolve/platforms"
)

var (
	crashed = lazy(`SIG(?:SEGV|ABRT|ILL|BUS|FPE)\b|(?i:segfault at|segmentation fault|access.violation|0xc0000005|faulting module|problematic frame|dumped core)`)
	// frame matches a library in a stack, as Java, gdb, systemd, Linux, Windows's event log and Visual Studio print it.
	// A list of loaded libraries must not match.
	frame = lazy(`\bC +\[([^\]+]+)\+0x|(?:^#\d+ |^0x\w+ in |^)(?:.*\) )?from (\S+\.so\S*)$|^#\d+ .*\((\S+) \+ 0x|segfault at .* in ([^\s\[]+)\[|(?i:faulting module name: )([^\s,]+)|^([\w.-]+\.dll)!`)
	// otherThread matches where the stacks of threads begin that may only be waiting inside a driver.
	otherThread = lazy(`^Thread \d+ \(|^Stack trace of thread`)
)

// crashIn returns the crash that a text tells of, or nil. blamed is whether it was inside a driver.
func crashIn(lines []string) (_ *clue, blamed bool) {
	at := slices.IndexFunc(lines, crashed().MatchString)
	if at < 0 {
		return nil, false
	}
	sawFrame := false
	for _, line := range lines {
		// systemd lists the thread that crashed first, and gdb the newest.
		if otherThread().MatchString(line) && (sawFrame || line[0] == 'T') {
			break
		}
		match := frame().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		sawFrame = true
		if name := platforms.FamilyOf("", slices.Max(match[1:])).Title(); name != "" {
			return &clue{symptom{
				code: manifest.CodeProgramCrashed, shows: "The program crashed inside " + name + ".",
				cannot: "which release that is, or whether the driver or the program's call was at fault",
			}, line}, true
		}
	}
	if !sawFrame && !slices.ContainsFunc(lines, aboutOpenCL().MatchString) {
		return nil, false
	}
	return &clue{symptom{code: manifest.CodeNeedUnknown, shows: "The program crashed, and no driver is named in its stack.", cannot: "whether OpenCL was to blame"}, lines[at]}, false
}
