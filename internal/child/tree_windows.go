package child

import (
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Tree is a child and its descendants: a job object, which Windows ends when our handle to it closes, however we die.
type Tree struct {
	job   job
	child *os.Process
}

// Start starts cmd in a new job, which dies when this process does. The caller waits for cmd and kills the tree.
//
// A mark is for a child that runs drivers. If it crashes, it dies at once and shows no dialog.
func Start(cmd *exec.Cmd, mark string) (*Tree, error) {
	limits := uint32(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if mark != "" {
		limits |= windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	}
	j, err := newJob(limits)
	if err != nil {
		return nil, err
	}
	if attr := attributes(cmd); !attr.HideWindow {
		attr.CreationFlags |= windows.CREATE_NO_WINDOW
	}
	if err := cmd.Start(); err != nil {
		j.close()
		return nil, err
	}
	_ = cmd.Process.WithHandle(func(process uintptr) { j.add(windows.Handle(process)) })
	return &Tree{j, cmd.Process}, nil
}

// shareConsole lets Ctrl-C reach a command, which CREATE_NO_WINDOW would give a console of its own. If this process
// has none to share, the new one is hidden.
func shareConsole(cmd *exec.Cmd) { attributes(cmd).HideWindow = true }

// Inherit passes a file to a command that has not started yet, and returns the handle that it has there.
func Inherit(cmd *exec.Cmd, file *os.File) (uintptr, error) {
	handle := file.Fd()
	err := windows.SetHandleInformation(windows.Handle(handle), windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT)
	if attr := attributes(cmd); err == nil {
		attr.AdditionalInheritedHandles = append(attr.AdditionalInheritedHandles, syscall.Handle(handle))
	}
	return handle, err
}

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}

// Kill ends the whole tree.
func (t *Tree) Kill() {
	_ = windows.TerminateJobObject(windows.Handle(t.job), 1)
	_ = t.child.Kill() // It may not have been let into the job.
	t.job.close()
}

// ExitOrphan ends this process, whose job ends the rest. ExitProcess would wait for a hung DLL.
func ExitOrphan(string) { _ = windows.TerminateProcess(windows.CurrentProcess(), 2) }

// ProcessorTime returns how long the child itself has computed, or 0 if Windows does not say.
func (t *Tree) ProcessorTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = t.child.WithHandle(func(process uintptr) {
		_ = windows.GetProcessTimes(windows.Handle(process), &created, &exited, &kernel, &user)
	})
	return (time.Duration(user.HighDateTime)<<32 | time.Duration(user.LowDateTime)) * 100
}

// RunInPlace runs the user's own command as nearly as Windows allows to Unix's exec: killing this process kills the
// command too, but if the command ends by itself, whatever it has started lives on.
func RunInPlace(cmd *exec.Cmd) error {
	const mayLeave = windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	if j, err := newJob(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | mayLeave); err == nil {
		defer func() { _ = j.setLimits(mayLeave) }()
		// Joining first puts the command in the job from its start.
		j.add(windows.CurrentProcess())
	}
	return cmd.Run()
}

type job windows.Handle

func newJob(limits uint32) (job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	j := job(handle)
	if err := j.setLimits(limits); err != nil {
		j.close()
		return 0, err
	}
	return j, nil
}

func (j job) setLimits(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(windows.Handle(j), windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// add puts a process in the job. A job that our own caller made may forbid that, which is no reason to fail.
func (j job) add(process windows.Handle) {
	_ = windows.AssignProcessToJobObject(windows.Handle(j), process)
}

func (j job) close() { _ = windows.CloseHandle(windows.Handle(j)) }

// Waits returns nothing, as Windows does not say.
func (t *Tree) Waits() Waits { return Waits{} }
