package procs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// SeesLibraries is whether Process.Files holds the libraries.
const SeesLibraries = true

// List returns the processes, and whether those are all that can reach a folder.
func List(dir string) (all []Process, complete bool) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, read(filepath.Join("/proc", entry.Name())))
		}
	}
	_, hidesOthers := os.Stat("/proc/1")
	return all, err == nil && (hidesOthers == nil || !IsShared(dir)) && !isOnNetwork(dir)
}

func read(dir string) (p Process) {
	arguments, _ := os.ReadFile(dir + "/cmdline")
	variables, err := os.ReadFile(dir + "/environ")
	p.Words = strings.Split(string(arguments)+string(variables), "\x00")
	if info, statErr := os.Stat(dir); statErr == nil && errors.Is(err, fs.ErrPermission) {
		p.Hidden = isAnotherPerson(info.Sys().(*syscall.Stat_t).Uid)
		return p
	}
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
