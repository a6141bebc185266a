package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/native"
	"github.com/clresolve/clresolve/internal/source/download"
	"github.com/clresolve/clresolve/platforms/probe"
)

const pollEvery = 100 * time.Millisecond

// Options say how to watch.
type Options struct {
	// CacheDir is where the native library is kept. Empty means the user's cache folder.
	CacheDir string
	// For, if not zero, ends the command after that long.
	For time.Duration
	// Patience is how long one call may last before it counts as hung. Zero means [probe.DefaultTimeout].
	Patience time.Duration
	// GiveUp, if not zero, ends the command once one call has lasted that long.
	GiveUp time.Duration
	// OnStall, if set, is told of the first call that outlasts Patience.
	OnStall func(call string)
}

// A Runner runs a command with the variables, and ends it when the context ends. It returns nil or the command's error.
type Runner func(ctx context.Context, env environ.Env) error

// Watch runs a command. The end of the context stops it, and is no error: only a failure to start it is one.
func Watch(ctx context.Context, env environ.Env, options Options, run Runner) (*Trace, error) {
	options.Patience = cmp.Or(options.Patience, probe.DefaultTimeout)
	t, w := &Trace{Processes: []*Process{}}, &watcher{Options: options, since: map[place]time.Time{}}
	watched, err := w.prepare(env)
	defer os.RemoveAll(w.records)
	if err != nil {
		watched, t.Blind, t.Unseen = env, true, err.Error()
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if options.For > 0 {
		defer time.AfterFunc(options.For, stop).Stop()
	}
	started := time.Now()
	var polling sync.WaitGroup
	polling.Go(func() { w.poll(ctx, stop) })
	err = run(ctx, watched)
	t.Stopped, t.Duration = ctx.Err() != nil, time.Since(started)
	stop()
	polling.Wait()

	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		t.setEnding(exit.ProcessState)
	} else if err == nil {
		t.ExitCode = new(0)
	} else if !t.Stopped {
		return nil, err
	}
	w.collect(t)
	t.LeftRunning = len(t.Processes) == 0 && len(running(w.records, true)) > 0
	for _, p := range t.Processes {
		p.Changes = changes(native.Unwatched(watched), p.Variables)
	}
	return t, nil
}

// changes returns what was done to the variables between a command's start and a process's turning to OpenCL.
func changes(start, later environ.Env) map[string]string {
	changed := map[string]string{}
	if later == nil {
		return changed
	}
	// A list that nearly fills its field may have been cut short.
	isWhole := len(strings.Join(start.List(), " ")) < len(record{}.Variables)/2
	for _, variable := range slices.Concat(start.List(), later) {
		name, _, _ := strings.Cut(variable, "=")
		value, isSet := later.Lookup(name)
		if value != start.Get(name) && (isSet || isWhole) && name != "" && !slices.Contains(shellsOwn, name) {
			changed[name] = value
		}
	}
	return changed
}

// shellsOwn are the variables that any shell changes.
var shellsOwn = []string{"_", "SHLVL", "PWD", "OLDPWD"}

// setEnding counts the exit codes by which timeout(1) and shells tell of a program that was ended.
func (t *Trace) setEnding(state *os.ProcessState) {
	signal, fromOutside := signalOf(state)
	if t.Signal = &signal; signal == "" {
		t.Signal, t.ExitCode = nil, new(state.ExitCode())
		fromOutside = slices.Contains([]int{124, 130, 137, 143, 0xC000013A}, *t.ExitCode)
	}
	t.Stopped = t.Stopped || fromOutside
}

// Ending says how the command ended: "exit status 1".
func (t *Trace) Ending() string {
	switch {
	case t.Signal != nil:
		return "signal " + *t.Signal
	case t.ExitCode == nil:
		return "it was stopped"
	case *t.ExitCode > 0xFFFF:
		return fmt.Sprintf("exit status 0x%X", *t.ExitCode)
	}
	return "exit status " + strconv.Itoa(*t.ExitCode)
}

// CouldNotLink reports whether the command ended as one does that lacks a library, or a function of one.
func (t *Trace) CouldNotLink() bool {
	return t.ExitCode != nil && slices.Contains([]int{127, 0xC0000135, 0xC0000139}, *t.ExitCode)
}

type watcher struct {
	Options
	records string
	// since holds when each call that is under way was first seen, and last is when they were last seen.
	since map[place]time.Time
	last  time.Time
}

type place struct {
	record string
	call
}

// prepare makes the folder for the records, and returns the variables under which a program is watched.
func (w *watcher) prepare(env environ.Env) (_ environ.Env, err error) {
	// A confined program, which is worth watching, may have just one place that it can write.
	cache := cmp.Or(w.CacheDir, download.CacheDir())
	for _, folder := range []string{os.TempDir(), cache, "/dev/shm"} {
		if runtime.GOOS == "linux" && strings.ContainsAny(folder, " :") {
			continue // The library may have to lie there too, and LD_PRELOAD could not name it.
		}
		if err = os.MkdirAll(folder, 0o700); err == nil {
			if w.records, err = os.MkdirTemp(folder, "clresolve-trace-"); err == nil {
				break
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("there is no folder to keep the records in: %w", err)
	}
	if !native.Watcher.Exists() {
		return withSystemLog(env, w.records), nil
	}
	library, err := native.Watcher.Place(cache)
	if err != nil {
		scratch, _ := probe.ScratchDir()
		if library, err = native.Watcher.Place(scratch, w.records); err != nil {
			return nil, fmt.Errorf("there is no folder to load the watching library from: %w", err)
		}
	}
	return native.Watched(env, library, w.records), nil
}

// recordFiles returns the records in a folder, oldest first.
func recordFiles(dir string) (files []string) {
	for n := range maxRecords {
		file := filepath.Join(dir, strconv.Itoa(n))
		if _, err := os.Stat(file); err != nil || dir == "" {
			break
		}
		files = append(files, file)
	}
	return files
}

// poll times the calls from outside, so that the program pays for no clock.
func (w *watcher) poll(ctx context.Context, stop func()) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case w.last = <-ticker.C:
		}
		since := map[place]time.Time{}
		for _, file := range recordFiles(w.records) {
			h := read[header](file)
			if h == nil || len(h.underWay()) == 0 {
				continue
			}
			// The calls of a process that has died stay as they were.
			alive := isAlive(int(h.PID), w.records)
			for _, c := range h.underWay() {
				at := place{file, c}
				if since[at] = cmp.Or(w.since[at], w.last); !alive {
					since[at] = since[at].Add(pollEvery)
				}
				waited := w.last.Sub(since[at])
				if w.OnStall != nil && waited >= w.Patience {
					w.OnStall(text(c.Name[:]))
					w.OnStall = nil
				}
				if w.GiveUp > 0 && waited >= w.GiveUp {
					stop()
				}
			}
		}
		w.since = since
	}
}

func (w *watcher) collect(t *Trace) {
	if !native.Watcher.Exists() {
		readSystemLog(t, w.records)
		return
	}
	files := recordFiles(w.records)
	for _, file := range files {
		r := read[record](file)
		if r == nil {
			t.Unseen = "a process could not make its record, perhaps for want of room in " + filepath.Dir(w.records)
			continue
		}
		p := r.process()
		waited := func(c call) time.Duration { return max(0, w.last.Sub(cmp.Or(w.since[place{file, c}], w.last))) }
		if ending := r.ending(p, t, waited, w.Patience); ending != nil {
			p.Failures = append(p.Failures, *ending)
		}
		if r.IsIdle != 0 && p.Fatal() == nil {
			t.Idle = append(t.Idle, p)
		} else if p.Loader != "" || len(p.Failures) > 0 {
			t.Processes = append(t.Processes, p)
		}
	}
	if len(files) == maxRecords {
		t.Unseen = fmt.Sprintf("only the first %d processes that use OpenCL are watched", maxRecords)
	} else if why := blindness(); len(files) == 0 && why != "" {
		t.Blind, t.Unseen = true, why
	}
}
