package procs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// SeesLibraries is whether Process.Files holds the libraries.
const SeesLibraries = true

// List returns the processes, and whether those are all that can reach a folder.
func List(dir string) (all []Process, complete bool) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, read(pid))
		}
	}
	_, hidesOthers := os.Stat("/proc/1")
	return all, err == nil && (hidesOthers == nil || !IsShared(dir)) && !isOnNetwork(dir)
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// Find returns a running process, without its files and words.
func Find(pid int) (p Process, found bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, _ := os.ReadFile(dir + "/stat")
	// These count from the field after the name, which may itself hold blanks and brackets.
	const state, parent, session, terminal, flags, started = 0, 1, 3, 4, 6, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	info, err := os.Stat(dir)
	if err != nil || len(fields) <= started || fields[state] == "Z" {
		return p, false
	}
	p.PID, p.Boot, p.User = pid, bootID(), info.Sys().(*syscall.Stat_t).Uid
	p.Parent, _ = strconv.Atoi(fields[parent])
	p.Session, _ = strconv.Atoi(fields[session])
	p.Started, _ = strconv.ParseUint(fields[started], 10, 64)
	p.Namespace, _ = os.Readlink(dir + "/ns/pid")
	group, _ := os.ReadFile(dir + "/cgroup")
	const forkedOnly = 0x40 // PF_FORKNOEXEC
	bits, _ := strconv.ParseUint(fields[flags], 10, 64)
	p.Group, p.Subshell, p.HasTerminal = string(group), bits&forkedOnly != 0, fields[terminal] != "0"
	return p, true
}

// tick is the unit of a start time.
const tick = 10 * time.Millisecond

// age returns how long ago a process started.
func age(started uint64) time.Duration {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
	return time.Duration(uptime.Nano()) - time.Duration(started)*tick
}

// isOverwritten reports whether a block of variables holds anything else, such as a title or its padding.
func isOverwritten(variables string) bool {
	return variables != "" && slices.ContainsFunc(strings.Split(strings.TrimSuffix(variables, "\x00"), "\x00"),
		func(entry string) bool { return !strings.Contains(entry, "=") })
}

func read(pid int) Process {
	p, _ := Find(pid)
	dir := "/proc/" + strconv.Itoa(pid)
	arguments, _ := os.ReadFile(dir + "/cmdline")
	variables, err := os.ReadFile(dir + "/environ")
	p.Words = strings.Split(string(arguments)+string(variables), "\x00")
	if errors.Is(err, fs.ErrPermission) {
		p.Hidden = isAnotherPerson(p.User)
		return p
	}
	p.Stranger, p.Titled, p.Age = isAnotherPerson(p.User), isOverwritten(string(variables)), age(p.Started)
	mapped, _ := os.ReadFile(dir + "/maps")
	for line := range strings.Lines(string(mapped)) {
		if i := strings.Index(line, " /"); i >= 0 {
			p.Files = append(p.Files, strings.TrimSpace(line[i:]))
		}
	}
	open, _ := filepath.Glob(dir + "/fd/*")
	for _, link := range append(open, dir+"/cwd") {
		if target, err := os.Readlink(link); err == nil {
			p.Files = append(p.Files, target)
		}
	}
	p.Files = slices.Compact(p.Files)
	return p
}

// firstPerson is the lowest user id that distributions give to people.
const firstPerson = 1000

func isOnNetwork(dir string) bool {
	const lustre, gpfs, beegfs = 0x0bd00bd0, 0x47504653, 0x19830326
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && slices.Contains([]uint32{
		unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_FS_MAGIC, lustre, gpfs, beegfs,
	}, uint32(info.Type))
}
