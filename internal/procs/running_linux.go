package procs

import (
	"bufio"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const deletedMark = " (deleted)"

// Context is what sets a process apart on Linux, beside its variables.
type Context struct {
	identity Identity
	dir      string
	// uid, gid and groups are numbered as this process sees them.
	uid, gid uint32
	groups   []uint32
	// capabilities are the most that a program which it starts can have.
	capabilities uint64
	noNewRights  bool
}

// Inspect reads a process. One that may not be read is no error.
func Inspect(pid int) (*Running, error) {
	p, found := Find(pid)
	if !found {
		return nil, ErrGone
	}
	r := &Running{PID: pid, Started: time.Now().Add(-age(p.Started)), Context: Context{identity: p.Identity, dir: "/proc/" + strconv.Itoa(pid)}}
	arguments := strings.Split(r.text("cmdline"), "\x00")
	r.Program, r.StartedAs = strings.TrimSpace(r.text("comm")), arguments[0]
	r.Notebook = slices.Contains(arguments, "ipykernel_launcher") || slices.Contains(arguments, "ipykernel")
	r.readStatus()
	// What has a terminal, or shares this process's group, was started by a person, whichever service lets them in.
	if self, _ := Find(os.Getpid()); !p.HasTerminal && self.Group != p.Group {
		r.Unit, r.UserUnit = unitOf(p.Group)
	}

	program, err := os.Readlink(r.dir + "/exe")
	if r.Closed = errors.Is(err, fs.ErrPermission); r.Closed {
		return r, nil
	} else if err != nil {
		return nil, ErrGone // The kernel's own threads have no program either.
	}
	if r.HasOwnSystem() && !r.shares("ns/pid") {
		r.Unit, r.UserUnit = "", false // The unit is that of a container's runtime, whose settings do not reach inside.
	}
	root, _ := os.Readlink(r.dir + "/root")
	inside := func(path string) string { return strings.TrimPrefix(path, strings.TrimSuffix(root, "/")) }
	dir, _ := os.Readlink(r.dir + "/cwd")
	r.Program, r.Dir = inside(strings.TrimSuffix(program, deletedMark)), inside(dir)
	bases := map[string]uint64{}
	for line := range strings.Lines(r.text("maps")) {
		if i := strings.Index(line, " /"); i >= 0 {
			path, replaced := strings.CutSuffix(inside(strings.TrimSpace(line[i:])), deletedMark)
			if _, known := bases[path]; !known {
				start, _, _ := strings.Cut(line, "-")
				bases[path], _ = strconv.ParseUint(start, 16, 64)
				r.Libraries = append(r.Libraries, Library{path, replaced})
			}
		}
	}
	descriptors, _ := filepath.Glob(r.dir + "/fd/*")
	for _, descriptor := range descriptors {
		file, _ := os.Readlink(descriptor)
		r.Open = append(r.Open, inside(file))
	}
	if file, err := elf.Open(r.dir + "/exe"); err == nil {
		r.OtherBits = file.Class != elf.ELFCLASS64
		file.Close()
	}
	r.readVariables(bases)
	r.SandboxApp = r.sandboxApp()
	return r, nil
}

// HasEnded reports whether the process has gone since it was inspected.
func (r *Running) HasEnded() bool {
	p, found := Find(r.PID)
	return !found || p.Started != r.identity.Started
}

// MadeAfter reports whether a file was put in its place after a process had started. Installers keep a file's time of writing.
func MadeAfter(file string, started time.Time) bool {
	var info unix.Stat_t
	return unix.Stat(file, &info) == nil && time.Unix(info.Ctim.Unix()).After(started.Add(2*tick))
}

func (c *Context) text(name string) string { return readText(c.dir + "/" + name) }

func readText(file string) string {
	data, _ := os.ReadFile(file)
	return string(data)
}

func statusOf(dir string) map[string]string {
	status := map[string]string{}
	for line := range strings.Lines(readText(dir + "/status")) {
		key, value, _ := strings.Cut(line, ":")
		status[key] = strings.TrimSpace(value)
	}
	return status
}

func idsIn(text string) (ids []uint32) {
	for word := range strings.FieldsSeq(text) {
		id, _ := strconv.ParseUint(word, 10, 32)
		ids = append(ids, uint32(id))
	}
	return ids
}

func (r *Running) readStatus() {
	const effective, nobody = 1, " 65534 65534" // A process that has just gone must not pass for root's.
	status, own := statusOf(r.dir), statusOf("/proc/self")
	r.uid, r.gid, r.groups = idsIn(status["Uid"] + nobody)[effective], idsIn(status["Gid"] + nobody)[effective], idsIn(status["Groups"])
	set := "CapBnd"
	if r.uid == 0 {
		set = "CapEff" // Root's programs get the whole bounding set.
	}
	r.capabilities, _ = strconv.ParseUint(status[set], 16, 64)
	r.noNewRights, r.Ours = status["NoNewPrivs"] == "1", int(r.uid) == os.Geteuid()
	r.Filtered = status["Seccomp"] != "0" && status["Seccomp_filters"] != own["Seccomp_filters"] || r.text("attr/current") != readText("/proc/self/attr/current")
	r.Account = strconv.FormatUint(uint64(r.uid), 10)
	if account, err := user.LookupId(r.Account); err == nil {
		r.Account = account.Username
	}
}

// groupIn returns a process's control group for a controller of the first version or, for "", in the unified tree.
func groupIn(groups, controller string) (path string, found bool) {
	for line := range strings.Lines(groups) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] == controller {
			return fields[2], true
		}
	}
	return "", false
}

// unitOf returns the service that a process's control groups belong to, if any.
func unitOf(groups string) (unit string, ofUser bool) {
	path, found := groupIn(groups, "name=systemd")
	if !found {
		path, _ = groupIn(groups, "")
	}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case strings.HasPrefix(name, "user@"):
			ofUser = true
		case strings.HasSuffix(name, ".scope"), ofUser && strings.HasPrefix(name, "app-") && strings.HasSuffix(name, ".service"):
			return "", false // A login, a container, or what a desktop has started.
		case strings.HasSuffix(name, ".service"):
			return name, ofUser
		}
	}
	return "", false
}

func (r *Running) sandboxApp() string {
	if info, err := os.Lstat(r.dir + "/root/.flatpak-info"); err == nil && info.Mode().IsRegular() {
		for line := range strings.Lines(r.text("root/.flatpak-info")) {
			if name, found := strings.CutPrefix(strings.TrimSpace(line), "name="); found {
				return name
			}
		}
	}
	for _, entry := range r.AtStart {
		if name, found := strings.CutPrefix(entry, "SNAP_INSTANCE_NAME="); found && r.HasOwnMounts() {
			return name
		}
	}
	return ""
}

// readVariables takes those that the process has now, where it can: a notebook sets its own, and a server writes a title
// over those that it was started with. bases gives the address at which each file is mapped.
func (r *Running) readVariables(bases map[string]uint64) {
	if block := r.text("environ"); !isOverwritten(block) {
		r.AtStart = append([]string{}, strings.FieldsFunc(block, func(c rune) bool { return c == 0 })...)
	}
	if r.Variables = r.currentVariables(bases); r.Variables == nil {
		r.Variables = r.AtStart
	} else if r.AtStart != nil {
		// The linker read its variables once, at the start.
		ofLinker := func(entry string) bool { return strings.HasPrefix(entry, "LD_") }
		r.Variables = append(slices.DeleteFunc(r.Variables, ofLinker), slices.DeleteFunc(slices.Clone(r.AtStart), func(entry string) bool { return !ofLinker(entry) })...)
	}
}

// currentVariables follows the C library's environ, or returns nil. It takes the right to debug, but stops nothing.
func (r *Running) currentVariables(bases map[string]uint64) []string {
	const mostVariables, longest = 4096, 128 << 10
	memory, err := os.Open(r.dir + "/mem")
	if err != nil || r.OtherBits {
		return nil
	}
	defer memory.Close()
	address := environIn(r.dir+"/exe", bases[r.Program]) // A program that names it has the only copy in use.
	for _, library := range r.Libraries {
		if name := filepath.Base(library.Path); address == 0 && !library.Replaced && (name == "libc.so.6" || strings.HasPrefix(name, "libc-2.")) {
			address = environIn(r.dir+"/root"+library.Path, bases[library.Path])
		}
	}
	at := func(address uint64) io.Reader { return io.NewSectionReader(memory, int64(address), longest) }
	var list uint64
	if binary.Read(at(address), binary.NativeEndian, &list) != nil {
		return nil
	}
	variables := []string{}
	for pointers := at(list); len(variables) < mostVariables; {
		var pointer uint64
		if binary.Read(pointers, binary.NativeEndian, &pointer) != nil {
			return nil
		} else if pointer == 0 {
			return variables
		}
		entry, err := bufio.NewReader(at(pointer)).ReadString(0)
		if err != nil || !strings.Contains(entry, "=") {
			return nil
		}
		variables = append(variables, strings.TrimSuffix(entry, "\x00"))
	}
	return nil
}

// environIn returns the address of environ in a file that is mapped at base, or 0.
func environIn(path string, base uint64) uint64 {
	file, err := elf.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	symbols, _ := file.DynamicSymbols()
	symbol := slices.IndexFunc(symbols, func(s elf.Symbol) bool {
		return (s.Name == "__environ" || s.Name == "environ") && s.Section != elf.SHN_UNDEF
	})
	first := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD })
	if symbol < 0 || first < 0 {
		return 0
	}
	return base + symbols[symbol].Value - (file.Progs[first].Vaddr - file.Progs[first].Off)
}
