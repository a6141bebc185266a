//go:build unix

package child

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Tree is a child and its descendants: a process group, and any that left the group but carry its mark.
type Tree struct {
	child, group int
	mark         string
	guard        *exec.Cmd
}

// Start starts cmd in a new process group, which dies when this process does. The caller waits for cmd and kills the tree.
//
// A mark is for a child that watches for our death itself, and then calls [ExitOrphan]. It is a NAME=VALUE that only
// this child has in its environment. Any other child needs a guard.
func Start(cmd *exec.Cmd, mark string) (*Tree, error) {
	t := &Tree{mark: mark}
	if mark == "" {
		if err := t.startGuard(); err != nil {
			return nil, err
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: t.group}
	if err := cmd.Start(); err != nil {
		if t.guard != nil {
			t.Kill()
		}
		return nil, err
	}
	t.child = cmd.Process.Pid
	if t.guard == nil {
		t.group = t.child
	}
	return t, nil
}

// startGuard starts a shell that leads the group, waits on a pipe from us, and then kills the group. The pipe closes
// however we die. Unlike Linux's parent-death signal, this reaches grandchildren and works on macOS.
func (t *Tree) startGuard() error {
	t.guard = exec.Command("/bin/sh", "-c", "read line; kill -9 0")
	t.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The command holds our end of the pipe until it is waited for.
	if _, err := t.guard.StdinPipe(); err != nil {
		return err
	}
	if err := t.guard.Start(); err != nil {
		return err
	}
	t.group = t.guard.Process.Pid
	return nil
}

// Inherit passes a file to a command that has not started yet, and returns the descriptor that it has there.
func Inherit(cmd *exec.Cmd, file *os.File) (uintptr, error) {
	const lastStandardFile = 2
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	return uintptr(lastStandardFile + len(cmd.ExtraFiles)), nil
}

// Kill ends the whole tree. It uses SIGKILL, because drivers replace signal handlers and swallow SIGTERM.
func (t *Tree) Kill() {
	_ = unix.Kill(-t.group, unix.SIGKILL) // It fails only if all are gone.
	if t.guard != nil {
		_ = t.guard.Wait() // It reports its own kill.
	} else {
		t.killDetached()
	}
}

// ExitOrphan ends this process, which was started with the mark, and every process that it has started.
func ExitOrphan(mark string) {
	self := Tree{group: os.Getpid(), mark: mark}
	self.killDetached()
	self.Kill()
}

// killDetached kills the daemons that a driver started, where there is a /proc. One may fork during the search, so the
// search repeats until it finds no new process.
func (t *Tree) killDetached() {
	killed := map[int]bool{t.group: true}
	for found := true; found; {
		found = false
		processes, _ := os.ReadDir("/proc")
		newest := newestPID()
		for _, process := range processes {
			pid, err := strconv.Atoi(process.Name())
			// Descendants are younger than the group's leader, unless the ids have wrapped round since.
			if err != nil || killed[pid] || pid < t.group && t.group <= newest {
				continue
			}
			if environ, _ := os.ReadFile("/proc/" + process.Name() + "/environ"); bytes.Contains(environ, []byte(t.mark)) {
				_ = unix.Kill(pid, unix.SIGKILL)
				killed[pid], found = true, true
			}
		}
	}
}

// ProcessorTime returns how long the child itself has computed, where there is a /proc, and otherwise 0.
func (t *Tree) ProcessorTime() time.Duration {
	const userField, tick = 11, 10 * time.Millisecond
	return time.Duration(procNumber("/proc/"+strconv.Itoa(t.child)+"/stat", userField)) * tick
}

// procNumber returns one of the numbers in a file of /proc, or 0. The count starts after the program's name, if it has that.
func procNumber(file string, index int) (number int) {
	data, _ := os.ReadFile(file)
	if fields := bytes.Fields(data[bytes.LastIndexByte(data, ')')+1:]); index < len(fields) {
		number, _ = strconv.Atoi(string(fields[index]))
	}
	return number
}

// newestPID returns the id that Linux gave out last, or 0.
func newestPID() (pid int) {
	load, _ := os.ReadFile("/proc/loadavg")
	if fields := bytes.Fields(load); len(fields) > 0 {
		pid, _ = strconv.Atoi(string(fields[len(fields)-1]))
	}
	return pid
}

// KeepArguments has nothing to do, as only Windows reads a command's arguments a second time.
func KeepArguments(*exec.Cmd) error { return nil }

func shareConsole(*exec.Cmd) {}

// Waits returns how the tree has been held up so far.
func (t *Tree) Waits() Waits {
	w := Waits{queued: map[string]time.Duration{}}
	w.add(strconv.Itoa(t.child))
	return w
}

// add looks at a process and its descendants.
func (w *Waits) add(pid string) {
	const majorFaults, runDelay = 9, 1
	w.Faults += procNumber("/proc/"+pid+"/stat", majorFaults)
	threads, _ := filepath.Glob("/proc/" + pid + "/task/*")
	for _, thread := range threads {
		w.queued[thread] = time.Duration(procNumber(thread+"/schedstat", runDelay))
		children, _ := os.ReadFile(thread + "/children")
		for child := range bytes.FieldsSeq(children) {
			w.add(string(child))
		}
	}
}
