//go:build unix

package child

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/clresolve/clresolve/testdata/rig"
)

// holdPipe has a grandchild hold the named pipe open, so that the pipe's end shows its death.
const holdPipe = "(sleep 20; echo survived) > pipe & wait"

func TestMain(m *testing.M) {
	if dir := os.Getenv("CLRESOLVE_TEST_PARENT"); dir != "" {
		_, _ = Run(context.Background(), Command{Args: []string{"sh", "-c", holdPipe}, Dir: dir})
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestGrandchildrenDie(t *testing.T) {
	rig.Long(t, "processes to kill")
	for name, start := range map[string]func(dir string) (stop func()){
		"cancelled": func(dir string) func() {
			ctx, cancel := context.WithCancel(t.Context())
			go func() { _, _ = Run(ctx, Command{Args: []string{"sh", "-c", holdPipe}, Dir: dir}) }()
			return cancel
		},
		"killed": func(dir string) func() {
			self, _ := os.Executable()
			parent := exec.Command(self)
			parent.Env = append(os.Environ(), "CLRESOLVE_TEST_PARENT="+dir)
			if err := parent.Start(); err != nil {
				t.Fatal(err)
			}
			return func() { _, _ = parent.Process.Kill(), parent.Wait() }
		},
	} {
		dir := t.TempDir()
		if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
			t.Fatal(err)
		}
		stop := start(dir)
		pipe, err := os.Open(filepath.Join(dir, "pipe"))
		if err != nil {
			t.Fatal(err)
		}
		stop()
		if said, err := io.ReadAll(pipe); len(said) > 0 || err != nil {
			t.Errorf("%s: the grandchild said %q, %v", name, said, err)
		}
		_ = pipe.Close()
	}
}

func TestErrorsQuoteTheTool(t *testing.T) {
	_, err := Run(t.Context(), Command{Args: []string{"sh", "-c", "echo 'write: No space left on device' >&2; exit 1"}})
	if !errors.Is(err, ErrDiskFull) || !strings.Contains(err.Error(), "write: No space") {
		t.Errorf("got %v", err)
	}
}
