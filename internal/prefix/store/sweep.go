package store

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/clresolve/clresolve/internal/durable"
)

// SweepResult is what a sweep did about the packages that no generation holds.
type SweepResult struct {
	// Removed are entries of dropped generations whose files have gone.
	Removed []Entry
	// Generations is how many were dropped.
	Generations int
	Bytes       int64
	// Running is how many generations stay because a program that was started with them still runs.
	Running int
	// Unseen is how many stay because a program that cannot be seen from here may use them.
	Unseen int
	// Suspects are the PIDs of those among such programs that run here, but do not show their variables.
	Suspects []int
	// Busy are folders with files that could not be removed yet, such as a DLL in use.
	Busy []string
	// Kept are folders that stay because they hold files that clresolve did not put there.
	Kept []string
}

// Collect drops every generation but the live one and those in use, and the packages that only they held.
// With force it also drops those of which it cannot tell.
func (t *Tx) Collect(force bool) (SweepResult, error) {
	live, err := t.Live()
	if err != nil {
		return SweepResult{}, err
	}
	var dropped []Entry
	var suspects []int
	running, unseen := 0, 0
	usage := sync.OnceValue(t.findUsage)
	numbers := slices.DeleteFunc(t.generationNumbers(), func(number int) bool { return number == live.Number })
	for _, number := range numbers {
		g, unreadable := t.generation(number)
		if unreadable == nil {
			if used, mayBeUsed := usage().of(g, live); used {
				running++
				continue
			} else if mayBeUsed && !force {
				unseen++
				suspects = append(suspects, usage().heirs[number]...)
				continue
			}
		}
		held, err := unlessHeld(t.paths.lease(number), func() error { return durable.Remove(t.paths.generation(number)) })
		switch {
		case err != nil:
			return SweepResult{}, err
		case held:
			running++
		case unreadable == nil:
			dropped = append(dropped, g.Entries...)
		}
		t.step("dropped")
	}
	// A generation must not come back after a power cut once its files have gone.
	durable.SyncDir(t.paths.state())
	swept := t.sweep()
	swept.Generations, swept.Running, swept.Unseen = len(numbers)-running-unseen, running, unseen
	slices.Sort(suspects)
	swept.Suspects = slices.Compact(suspects)
	for _, e := range dropped {
		listed := slices.ContainsFunc(swept.Removed, func(other Entry) bool { return other.Folder == e.Folder })
		if e.Folder != "" && !listed && !exists(t.paths.receipt(e.Folder)) {
			swept.Removed = append(swept.Removed, e)
		}
	}
	return swept, nil
}

// NeedsCleanup reports whether a run is under way, or was killed before it could clear up.
func (s *Store) NeedsCleanup() bool { return exists(s.paths.lock()) || exists(s.paths.scratch()) }

// sweep removes what no generation refers to. What cannot go now keeps its record, so the next sweep tries again.
func (t *Tx) sweep() (swept SweepResult) {
	_ = durable.RemoveAll(t.paths.scratch())
	entries, _ := os.ReadDir(t.paths.state())
	for _, entry := range entries {
		if durable.IsTemp(entry.Name()) {
			_ = durable.Remove(filepath.Join(t.paths.state(), entry.Name()))
		}
	}
	live, held, err := t.referencedFolders()
	if err != nil {
		return swept // With a record unreadable, there is no telling what is still needed.
	}
	_ = durable.Remove(t.paths.firstInstall())
	for _, entry := range entries {
		id, isLease := strings.CutPrefix(entry.Name(), leasePrefix)
		if number, err := strconv.Atoi(id); isLease && err == nil && !exists(t.paths.generation(number)) {
			_ = durable.Remove(t.paths.lease(number))
		}
	}
	t.sweepLaunches()
	t.sweepHooks(live)
	t.syncICDFiles(live)
	for _, folder := range t.ids(claimKind) {
		if exists(t.paths.receipt(folder)) || durable.RemoveAll(t.paths.folder(folder)) == nil {
			_ = durable.Remove(t.paths.record(claimKind, folder))
		}
	}
	for _, folder := range t.ids(receiptKind) {
		if !held[folder] {
			t.discard(folder, &swept)
		}
	}
	return swept
}

// referencedFolders returns the folders that generations refer to, after deleting records that never went live.
func (t *Tx) referencedFolders() (live *Generation, held map[string]bool, err error) {
	at, err := t.readPointer()
	if err != nil {
		return nil, nil, err
	}
	if live, err = t.Live(); err != nil {
		return nil, nil, err
	}
	held = map[string]bool{}
	for _, number := range t.generationNumbers() {
		// Only the folders are read: a long history holds many manifests.
		var g struct {
			Packages []struct{ Folder string }
		}
		if number > at.last {
			err = durable.Remove(t.paths.generation(number))
		} else {
			err = readRecord(t.paths.generation(number), &g)
		}
		if err != nil {
			return nil, nil, err
		}
		for _, e := range g.Packages {
			held[e.Folder] = true
		}
	}
	return live, held, nil
}

func (t *Tx) discard(folder string, swept *SweepResult) {
	receipt, err := t.Receipt(folder)
	if err != nil {
		return
	}
	dir := t.paths.folder(folder)
	freed, err := removeRecorded(dir, receipt.Files)
	swept.Bytes += freed
	if err != nil {
		swept.Busy = append(swept.Busy, dir)
		return
	}
	t.step("emptied")
	if exists(dir) {
		swept.Kept = append(swept.Kept, dir)
	}
	_ = durable.Remove(t.paths.receipt(folder))
}
