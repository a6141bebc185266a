package clinfo

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/platforms"
)

const (
	// buildLogMark heads the log that clinfo prints when its own small kernel does not build.
	buildLogMark = "=== CL_PROGRAM_BUILD_LOG ==="
	// kernelMark is in the error that clinfo prints in place of that kernel's work-group size.
	kernelMark = "getWGsizes"
	// maxMessages bounds the lines of messages, and of each log, that are kept.
	maxMessages = 40
)

var (
	prompt = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\(\S+\) )?(\[?\S+@[^$#]*|~\S* ?|PS \S.*)?[$#%>❯] \S`)
	})
	columnLine   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s+[A-Za-z].*\S {3,}\S|^\[\S+/\S+\]`) })
	errorMessage = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)error|fail|cannot|could not|denied|not found|not detected|warning|mismatch|no supported`)
	})
	// clinfoLine matches clinfo's normal lines that would be mistaken for error messages.
	clinfoLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)error.correction|ERROR: cl|<|\d>|clCreateContext|plaforms>`)
	})
	// crash matches what a shell says of a program that a signal ended.
	crash = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:\S+: |\[\d+\]\s+\d+ )?(segmentation fault|abort(?:ed| trap)?|illegal (?:hardware )?instruction|bus error)(?::? \d+)?\s*(?:\(core dumped\))?\s*(?:\S*clinfo.*)?$`)
	})
	kernelError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(kernelMark + `:\d+: ([a-z ]+?) ?: error (-?\d+)|ERROR: (clBuildProgram|clCreateKernel|clCreateContext)\w*\((-\d+)\)`)
	})
)

// kernelFailure returns how clinfo's own kernel failed, if a line says that it did.
func kernelFailure(line string) (platforms.Outcome, bool) {
	if !strings.Contains(line, kernelMark) && !strings.Contains(line, "ERROR: cl") {
		return platforms.Outcome{}, false
	}
	match := kernelError().FindStringSubmatch(line)
	if match == nil {
		return platforms.Outcome{}, false
	}
	// clinfo carries on after a failed build, so the error that it prints may be for creating the kernel.
	calls := map[string]string{"create context": "clCreateContext", "create program": "clCreateProgramWithSource", "build program": "clBuildProgram", "create kernel": "clCreateKernel"}
	call := cmp.Or(calls[match[1]], match[3])
	return platforms.Outcome{State: platforms.StateFailed, Call: call, Detail: "error " + match[2] + match[4]}, call != ""
}

// messages is what the drivers and the shell printed during one run of clinfo.
type messages struct {
	errorLines []string
	// logs holds the log of each failed build, in order.
	logs []string
	// crash is the shell's message for how clinfo died, or "".
	crash string
}

// readMessages gathers the messages around and inside clinfo's lines, as far as the next prompt on either side.
func readMessages(lines []string) (found messages) {
	start := max(0, slices.IndexFunc(lines, func(line string) bool { _, labelled := parseLine(line); return labelled }))
	for start > 0 && !prompt().MatchString(lines[start]) {
		start--
	}
	for i := start; i < len(lines) && len(found.errorLines) < maxMessages; i++ {
		line := strings.TrimSpace(lines[i])
		switch {
		case i > start && prompt().MatchString(lines[i]) && !strings.Contains(line, "clinfo"):
			return found
		case strings.Contains(line, buildLogMark):
			log := lines[i+1 : min(len(lines), i+1+maxMessages)]
			if end := slices.IndexFunc(log, endsLog); end >= 0 {
				log = log[:end]
			}
			found.logs, i = append(found.logs, strings.TrimSpace(strings.Join(log, "\n"))), i+len(log)
		case line == "" || lines[i][0] == ' ' && columnLine().MatchString(lines[i]):
		case crash().MatchString(line):
			found.crash = strings.ToLower(crash().FindStringSubmatch(line)[1])
		case errorMessage().MatchString(line) && !clinfoLine().MatchString(line):
			found.errorLines = append(found.errorLines, line)
		}
	}
	return found
}

func endsLog(line string) bool {
	_, labelled := parseLine(line)
	return labelled || strings.Contains(line, kernelMark) || strings.Contains(line, buildLogMark) || strings.HasPrefix(line, "```") ||
		columnLine().MatchString(line) || prompt().MatchString(line) || crash().MatchString(line)
}

// addTo records the messages as the probe would have. Logs go to the devices that failed, in order.
func (found messages) addTo(m *platforms.Machine) {
	logs := found.logs
	for i := range m.Devices {
		if test := &m.Devices[i].Selftest; test.Broken() && len(logs) > 0 {
			test.Output, logs = logs[0], logs[1:]
		}
	}
	if m.Loader.Absent() {
		return
	}
	m.Loader.Outcome.Output = strings.Join(found.errorLines, "\n")
	// clinfo describes the loader last, so a crash after that happened at exit and is ignored.
	if found.crash != "" && m.Loader.Name == "" {
		m.Loader.Outcome.State, m.Loader.Outcome.Detail = platforms.StateCrashed, found.crash
	}
}
