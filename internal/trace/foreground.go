package trace

import (
	"context"
	"os/exec"
	"time"

	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/native"
)

// graceDelay is how long a command gets to end by itself once it has been asked to.
const graceDelay = 3 * time.Second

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
			for len(running(records, all)) > 0 {
				time.Sleep(pollEvery)
			}
			close(ended)
		}()
		select {
		case <-ended:
			return err
		case <-ctx.Done():
		}
		for _, force := range []bool{false, true} {
			end(cmd.Process, running(records, true), force)
			select {
			case <-ended:
				return err
			case <-time.After(graceDelay):
			}
		}
		return ctx.Err() // It is stuck in a kernel module.
	}
}

// running returns the living processes that have a record or, with all set, that could make one.
func running(records string, all bool) (pids []int) {
	for _, file := range recordFiles(records) {
		if h := read[header](file); h != nil && isAlive(int(h.PID), records) {
			pids = append(pids, int(h.PID))
		}
	}
	if all && records != "" {
		pids = append(pids, descendants(records)...)
	}
	return pids
}
