package procs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	// capabilitiesVariable tells a copy that has entered a user namespace which capabilities it may keep.
	capabilitiesVariable = "CLRESOLVE_CAPABILITIES"
	// The copy's program is its first inherited file, and the user namespace its second.
	inheritedProgram, inheritedNamespace = "/proc/self/fd/3", "/proc/self/fd/4"
	namespaceDescriptor                  = 4
)

func (c *Context) shares(name string) bool {
	theirs, err := os.Stat(c.dir + "/" + name)
	ours, ourErr := os.Stat("/proc/self/" + name)
	return ourErr != nil || err == nil && os.SameFile(theirs, ours)
}

// HasOwnMounts reports whether the process sees other files than this one does.
func (r *Running) HasOwnMounts() bool { return !r.shares("ns/mnt") || !r.shares("root") }

// HasOwnSystem reports whether it sees another system's files, as in a container.
func (r *Running) HasOwnSystem() bool { return !r.shares("root/usr") }

// HasOurGroups reports whether it has this process's groups and no others.
func (r *Running) HasOurGroups() bool {
	set := func(groups []uint32, gid uint32) []uint32 {
		return slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(groups), gid))))
	}
	return slices.Equal(set(r.groups, r.gid), set(idsIn(statusOf("/proc/self")["Groups"]), uint32(os.Getegid())))
}

// DeviceGroup returns the folder of the control group that decides which devices the process may open. It returns ""
// if that is known to allow what this process's does.
func (r *Running) DeviceGroup() string {
	controller := "devices"
	if _, isApart := groupIn(r.identity.Group, controller); !isApart {
		controller = ""
	}
	theirs, _ := groupIn(r.identity.Group, controller)
	ours, _ := groupIn(readText("/proc/self/cgroup"), controller)
	// Only root can close devices, and does not for logins or for a user's own units.
	if theirs == ours || strings.HasPrefix(theirs, "/user.slice/") && strings.HasPrefix(ours, "/user.slice/") {
		return ""
	}
	return filepath.Join(cgroupRoot, controller) + theirs // One outside this process's view begins with "..", and is not there.
}

// Join moves a process into a control group, unless that is near a limit: the newcomer must not get the others killed.
func Join(group string, pid int) bool {
	for dir := group; strings.HasPrefix(dir, cgroupRoot); dir = filepath.Dir(dir) {
		for controller, needed := range map[string]int64{"memory": 2 << 30, "pids": 512} {
			limit, err := strconv.ParseInt(strings.TrimSpace(readText(dir+"/"+controller+".max")), 10, 64)
			used, _ := strconv.ParseInt(strings.TrimSpace(readText(dir+"/"+controller+".current")), 10, 64)
			if err == nil && limit-used < needed {
				return false
			}
		}
	}
	members, err := os.OpenFile(group+"/cgroup.procs", os.O_WRONLY, 0)
	if err != nil {
		return false
	}
	defer members.Close()
	_, err = members.WriteString(strconv.Itoa(pid))
	return err == nil
}

// StartCopy starts this program with the process's account and no more capabilities than it has and, if inside is set,
// in its namespaces. cmd gives the variables and the standard files. The copy must call [FinishEntering] first.
func (r *Running) StartCopy(cmd *exec.Cmd, inside bool) error {
	program, err := sealedSelf()
	if err != nil {
		return err
	}
	defer program.Close()
	cmd.Path, cmd.Args, cmd.ExtraFiles = inheritedProgram, []string{"clresolve"}, []*os.File{program}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // The process's libraries get no way to this terminal.
	inside = inside && r.HasOwnMounts()
	isRoot := os.Geteuid() == 0
	if inside && !isRoot {
		return r.startThroughOwner(cmd)
	}
	if isRoot && (!r.Ours || !r.HasOurGroups()) {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: r.uid, Gid: r.gid, Groups: r.groups}
	}
	capabilities := r.capabilities
	if !r.shares("ns/user") {
		capabilities = 0 // Its own count only in its user namespace.
	}
	return onSpareThread(func() (err error) {
		if inside {
			err = r.enter()
		}
		if isRoot {
			err = cmp.Or(err, limitCapabilities(capabilities))
		}
		if r.noNewRights {
			err = cmp.Or(err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		}
		if err != nil {
			return err
		}
		return cmd.Start()
	})
}

// sealedSelf returns this program as a file in memory. The process may not be able to see the real file, and must not be
// able to write it.
func sealedSelf() (*os.File, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	const flags = unix.MFD_CLOEXEC | unix.MFD_ALLOW_SEALING
	descriptor, err := unix.MemfdCreate("clresolve", flags|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // Linux knows that flag from 6.3.
		descriptor, err = unix.MemfdCreate("clresolve", flags)
	}
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(descriptor), "clresolve")
	if _, err = io.Copy(file, self); err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SEAL|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_WRITE)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// onSpareThread runs work on a thread that ends with it.
func onSpareThread(work func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			result <- work()
			return
		}
		defer runtime.UnlockOSThread() // The main thread cannot end. While it is held, the next goroutine gets another.
		result <- onSpareThread(work)
	}()
	return <-result
}

// enter moves the calling thread into the process's namespaces and its root. All are opened first, as /proc then changes.
func (c *Context) enter() error {
	var places []*os.File
	for _, name := range []string{"root", "ns/ipc", "ns/net", "ns/pid", "ns/mnt"} {
		if name != "root" && c.shares(name) {
			continue
		}
		place, err := os.Open(c.dir + "/" + name)
		if err != nil {
			return err
		}
		defer place.Close()
		places = append(places, place)
	}
	err := unix.Unshare(unix.CLONE_FS)
	for _, namespace := range places[1:] {
		if err == nil {
			err = unix.Setns(int(namespace.Fd()), 0)
		}
	}
	if err == nil {
		err = unix.Fchdir(int(places[0].Fd()))
	}
	if err == nil {
		err = unix.Chroot(".")
	}
	return os.NewSyscallError("setns", err)
}

// limitCapabilities bounds what the calling thread's programs can have.
func limitCapabilities(keep uint64) error {
	for capability := range uintptr(64) {
		if held, _ := unix.PrctlRetInt(unix.PR_CAPBSET_READ, capability, 0, 0, 0); held == 1 && keep&(1<<capability) == 0 {
			if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
				return os.NewSyscallError("prctl", err)
			}
		}
	}
	return nil
}

// startThroughOwner enters a sandbox that the user has made, such as a Flatpak's, through the user namespace that owns
// its mounts. No process with threads may join one, so util-linux's nsenter does it.
func (r *Running) startThroughOwner(cmd *exec.Cmd) error {
	mounts, err := os.Open(r.dir + "/ns/mnt")
	if err != nil {
		return err
	}
	defer mounts.Close()
	descriptor, err := unix.IoctlRetInt(int(mounts.Fd()), unix.NS_GET_USERNS)
	if err != nil {
		return os.NewSyscallError("ioctl", err)
	}
	owner := os.NewFile(uintptr(descriptor), "user namespace")
	defer owner.Close()
	theirs, _ := owner.Stat()
	if ours, _ := os.Stat("/proc/self/ns/user"); os.SameFile(theirs, ours) {
		return os.ErrPermission // Root made those mounts.
	}
	if cmd.Path, err = exec.LookPath("nsenter"); err != nil {
		return err
	}
	cmd.Args = []string{"nsenter", "--preserve-credentials", "--target", strconv.Itoa(r.PID), "--user=" + inheritedNamespace, "--mount", "--root"}
	if !r.shares("ns/pid") {
		cmd.Args = append(cmd.Args, "--pid")
	}
	cmd.Args, cmd.ExtraFiles = append(cmd.Args, inheritedProgram), append(cmd.ExtraFiles, owner)
	cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%x", capabilitiesVariable, r.capabilities))
	return cmd.Start()
}

// FinishEntering gives up the capabilities that joining a user namespace has given a copy, by starting it again.
func FinishEntering() error {
	keep, err := strconv.ParseUint(os.Getenv(capabilitiesVariable), 16, 64)
	if err == nil {
		syscall.CloseOnExec(namespaceDescriptor)
	}
	if err != nil || os.Geteuid() != 0 {
		return nil
	}
	runtime.LockOSThread()
	if err := cmp.Or(os.Unsetenv(capabilitiesVariable), limitCapabilities(keep)); err != nil {
		return err
	}
	return syscall.Exec(inheritedProgram, os.Args, os.Environ())
}
