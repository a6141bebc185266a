package trace

import (
	"context"
	"os/exec"
	"slices"
	"time"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/native"
)

const (
	// graceDelay is how long a command gets to end once it has been asked to, if it is inside a driver.
	graceDelay = 3 * time.Second
	// savingDelay is how long any other gets, as it may be saving its work.
	savingDelay = 30 * time.Second
)

// Foreground runs the user's own command, on the user's terminal. Like a launcher's, a command's work may go on in
// children after it has exited. It waits for those that have turned to OpenCL, or with all set for every one.
func Foreground(cmd *exec.Cmd, all bool) Runner {
	return func(ctx context.Context, env environ.Env) error {
		cmd.Env = env.List()
		if err := cmd.Start(); err != nil {
			return err
		}
		records := env.Get(native.RecordsVariable)
		var err error
		ended := make(chan struct{})
		go func() {
			err = cmd.Wait()
			// One look can miss a process whose parent forks it and exits meanwhile.
			for range 2 {
				for len(running(records, all)) > 0 {
					time.Sleep(pollEvery)
				}
			}
			close(ended)
		}()
		select {
		case <-ended:
			return err
		case <-ctx.Done():
		}
		endsWithin := func(delay time.Duration) bool {
			select {
			case <-ended:
				return true
			case <-time.After(delay):
				return false
			}
		}
		if asked := end(cmd.Process, running(records, true), false); asked && (endsWithin(graceDelay) || !isInCall(records) && endsWithin(savingDelay)) {
			return err
		}
		if end(cmd.Process, running(records, true), true); endsWithin(graceDelay) {
			return err
		}
		return ctx.Err() // It is stuck in a kernel module.
	}
}

func isInCall(records string) bool {
	return slices.ContainsFunc(recordFiles(records), func(file string) bool {
		h := read[header](file)
		return h != nil && len(h.underWay()) > 0 && isAlive(int(h.PID), records)
	})
}

// running returns the living processes that have a record or, with all set, that could make one.
func running(records string, all bool) (pids []int) {
	for _, file := range recordFiles(records) {
		if h := read[header](file); h != nil && isAlive(int(h.PID), records) && (all || h.IsIdle == 0) {
			pids = append(pids, int(h.PID))
		}
	}
	if all && records != "" {
		pids = append(pids, descendants(records)...)
	}
	return pids
}
