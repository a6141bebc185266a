package trace

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/binary"
	"github.com/clresolve/clresolve/internal/environ"
)

// macOS has no watching library. Its linker tells which processes map a loader, and its OpenCL can print its own errors.

const (
	systemLog    = "dyld.log"
	maxSystemLog = 16 << 20
)

func withSystemLog(env environ.Env, records string) environ.Env {
	return env.With(map[string]string{"DYLD_PRINT_LIBRARIES": "1", "DYLD_PRINT_TO_FILE": filepath.Join(records, systemLog), "CL_LOG_ERRORS": "stderr"})
}

// readSystemLog reads lines such as "dyld[71]: <UUID> /usr/lib/libSystem.B.dylib". A process's first names its program.
func readSystemLog(t *Trace, records string) {
	t.Blind, t.Unseen = true, "this system shows which libraries a program maps, and none of its OpenCL calls"
	file, err := os.Open(filepath.Join(records, systemLog))
	if err != nil {
		return
	}
	defer file.Close()
	log, _ := io.ReadAll(io.LimitReader(file, maxSystemLog))
	processes := map[int]*Process{}
	for _, line := range regexp.MustCompile(`(?m)^dyld\[(\d+)\]: <[-0-9A-F]+> (/.*)$`).FindAllStringSubmatch(string(log), -1) {
		pid, _ := strconv.Atoi(line[1])
		if processes[pid] == nil {
			processes[pid] = &Process{PID: pid, Program: line[2], Drivers: []Driver{}, Devices: []Device{}, Builds: []Build{}, Failures: []Failure{}, Unopened: []Unopened{}}
		}
		if p := processes[pid]; p.Loader == "" && (strings.HasSuffix(line[2], "/OpenCL") || binary.IsLoaderFile(filepath.Base(line[2]))) {
			p.Loader, t.Processes = line[2], append(t.Processes, p)
		}
	}
}
