package store

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/clresolve/clresolve/internal/durable"
	"github.com/clresolve/clresolve/internal/procs"
)

// launch records a process that was given a generation's variables. It stands in where the system does not show them:
// in a shell that set them after it started, and in a process that has written a title over them.
type launch struct {
	header
	procs.Identity
	// Shell is true of a caller of `env`, which counts while it runs. Any other stands for its descendants too.
	Shell bool `json:"shell,omitempty"`
}

// RecordLaunch notes that this process hands out a generation's variables, and that the shells take them.
// It does nothing where it may not write: a launch matters more than its record.
func (s *Store) RecordLaunch(generation int, shells []procs.Identity) {
	self, found := procs.Find(os.Getpid())
	if !found {
		return
	}
	// The first launch of a session stands for the later ones.
	session := self.Identity
	session.PID, session.Started = 0, 0
	s.writeLaunch(generation, session, launch{Identity: self.Identity})
	for _, shell := range shells {
		s.writeLaunch(generation, shell, launch{Identity: shell, Shell: true})
	}
}

func (s *Store) writeLaunch(generation int, key procs.Identity, l launch) {
	path := s.paths.record(launchKind, fmt.Sprintf("%d-%s", generation, shortHash(fmt.Sprint(key))))
	var earlier launch
	if readRecord(path, &earlier) == nil && earlier.Started <= l.Started {
		return
	}
	l.setFormat()
	data, _ := json.Marshal(l) // It is plain data.
	// It is not flushed to disk, as no process outlives a power cut.
	_ = os.Remove(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return
	}
	_ = file.Chmod(0o644) // Whoever runs gc must be able to read it.
	_, _ = file.Write(data)
	_ = file.Close()
	const pruneEvery = 64 // Listing the processes is too slow for every launch.
	if len(s.ids(launchKind))%pruneEvery == 0 {
		s.pruneLaunches()
	}
}

// launches returns the records by id.
func (s *Store) launches() map[string]launch {
	all := map[string]launch{}
	for _, id := range s.ids(launchKind) {
		var l launch
		if readRecord(s.paths.record(launchKind, id), &l) == nil {
			all[id] = l
		}
	}
	return all
}

func generationOfLaunch(id string) int {
	text, _, _ := strings.Cut(id, "-")
	number, _ := strconv.Atoi(text)
	return number
}

// heirs returns the processes that may have a launch's variables.
func (l launch) heirs(running procs.Table) (heirs []procs.Process) {
	if l.Shell {
		if running.Runs(l.Identity) {
			heirs = append(heirs, running[l.PID])
		}
		return heirs
	}
	for _, p := range running {
		if running.MayDescend(p, l.Identity) {
			heirs = append(heirs, p)
		}
	}
	return heirs
}

// pruneLaunches removes the records that no process has inherited from.
func (s *Store) pruneLaunches() {
	launches := s.launches() // These come first, so that the list has the processes of them all.
	all, _ := procs.List(s.paths.packages())
	running := procs.TableOf(all)
	self := running[os.Getpid()]
	for id, l := range launches {
		outOfSight := l.Boot == self.Boot && l.Namespace != self.Namespace // It is another container's.
		if !outOfSight && len(l.heirs(running)) == 0 {
			_ = durable.Remove(s.paths.record(launchKind, id))
		}
	}
}

// sweepLaunches removes the records of generations that have gone.
func (t *Tx) sweepLaunches() {
	for _, id := range t.ids(launchKind) {
		if !exists(t.paths.generation(generationOfLaunch(id))) {
			_ = durable.Remove(t.paths.record(launchKind, id))
		}
	}
}
