// Package procs tells which files the running processes use, as far as the system lets this user see.
package procs

import (
	"os"
	"time"
)

// Process is one running process.
type Process struct {
	Identity
	Parent int
	// Age is known wherever Titled is.
	Age time.Duration
	// Files are its program, its libraries, its open files and its working folder, as far as they are known.
	Files []string
	// Words are its arguments, and its variables as NAME=VALUE.
	Words []string
	// Hidden is true of another person's process, of which nothing else is known.
	Hidden bool
	// Stranger is true of another person's process that can be read, as all can by root.
	Stranger bool
	// Titled is true of one that has written a title over its variables, as setproctitle does. It still has them.
	Titled bool
	// Subshell is true of a fork that has not started another program.
	Subshell bool
	// HasTerminal is known on Linux only.
	HasTerminal bool
}

// Identity tells a process from any other, and holds what its descendants keep even when they are orphaned.
// Only Linux fills it all, and Windows fills none of it.
type Identity struct {
	PID int `json:"pid"`
	// Started is comparable only within one Boot.
	Started uint64 `json:"started"`
	Boot    string `json:"boot,omitempty"`
	// Namespace is the one in which PID and Session count.
	Namespace string `json:"namespace,omitempty"`
	Session   int    `json:"session,omitempty"`
	User      uint32 `json:"user"`
	// Group is the control group: a service, a login or a container.
	Group string `json:"group,omitempty"`
}

// Table holds the running processes by PID.
type Table map[int]Process

// TableOf returns a table of what List returned.
func TableOf(all []Process) Table {
	table := Table{}
	for _, p := range all {
		table[p.PID] = p
	}
	return table
}

// Runs reports whether a process is still there.
func (t Table) Runs(id Identity) bool {
	p, found := t[id.PID]
	return found && p.Started == id.Started && p.Boot == id.Boot
}

// MayDescend reports whether p may be an earlier process itself or one of its descendants. Orphans lose their parent,
// so it goes by start time, session, account and control group.
func (t Table) MayDescend(p Process, from Identity) bool {
	switch {
	case p.Boot != from.Boot || p.Started < from.Started:
		return false
	case p.Namespace == from.Namespace && p.Namespace != t[os.Getpid()].Namespace:
		return true // A container numbers its sessions, accounts and groups in its own way.
	case p.Session == from.Session:
		return true
	case p.Group != from.Group || p.User != from.User && from.User != 0:
		return false
	}
	// A daemon has made its own session. One that an ordinary process leads is another terminal's.
	if leader, found := t[p.Session]; found && p.Session > 0 && !leader.Titled {
		return false
	}
	// A daemon's workers are as old as the daemon. Process 1 is no true parent, as it adopts orphans.
	for steps := len(t); steps > 0 && p.Parent != 1 && t[p.Parent].Titled; steps-- {
		p = t[p.Parent]
	}
	return p.Started >= from.Started
}

// Callers returns the parent of this process and, while that is a subshell, its parents too.
func Callers() (callers []Identity) {
	for p, found := Find(os.Getppid()); found; p, found = Find(p.Parent) {
		if callers = append(callers, p.Identity); !p.Subshell {
			break
		}
	}
	return callers
}
