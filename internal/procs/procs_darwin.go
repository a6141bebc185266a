package procs

import (
	"strings"

	"golang.org/x/sys/unix"
)

// SeesLibraries is whether Process.Files holds the libraries.
const SeesLibraries = false

// firstPerson is the lowest user id that macOS gives to people.
const firstPerson = 501

// List returns the processes, and whether those are all that can reach a folder.
func List(dir string) (all []Process, complete bool) {
	running, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range running {
		// It holds the number of arguments, then the program's path, the arguments and the variables.
		words, err := unix.SysctlRaw("kern.procargs2", int(p.Proc.P_pid))
		all = append(all, Process{Identity: identify(&p), Words: strings.Split(string(words[min(4, len(words)):]), "\x00"), Hidden: err != nil && isAnotherPerson(p.Eproc.Ucred.Uid)})
	}
	var volume unix.Statfs_t
	return all, err == nil && unix.Statfs(dir, &volume) == nil && volume.Flags&unix.MNT_LOCAL != 0
}

// Find returns a running process, without its files and words.
func Find(pid int) (p Process, found bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid == 0 {
		return p, false
	}
	const startedProgram = 0x4000 // P_EXEC
	return Process{Identity: identify(info), Parent: int(info.Eproc.Ppid), Subshell: info.Proc.P_flag&startedProgram == 0}, true
}

func identify(info *unix.KinfoProc) Identity {
	session, _ := unix.Getsid(int(info.Proc.P_pid))
	return Identity{PID: int(info.Proc.P_pid), Started: uint64(info.Proc.P_starttime.Nano()), Session: session, User: info.Eproc.Ucred.Uid}
}
