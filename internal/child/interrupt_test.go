//go:build unix

package child

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

func TestGracefulCommandClearsUp(t *testing.T) {
	dir := t.TempDir()
	started, undone := filepath.Join(dir, "started"), filepath.Join(dir, "undone")
	if err := syscall.Mkfifo(started, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(started)
		cancel()
	}()
	// A shell cannot trap a signal that was ignored when it started, as SIGINT is in a background job.
	const script = `
import signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    open(sys.argv[1], "w").close()
    time.sleep(60)
finally:
    time.sleep(0.4)
    open(sys.argv[2], "w").close()`
	_, err := Run(ctx, Command{Args: []string{rig.Tool(t, "python3"), "-c", script, started, undone}, Graceful: true})
	if _, missing := os.Stat(undone); !errors.Is(err, context.Canceled) || missing != nil {
		t.Errorf("got %v and %v", err, missing)
	}
}
