package child

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/clresolve/clresolve/internal/source/redact"
)

// outputLimit is how much is kept of the start of a program's output, and how much of the end.
const outputLimit = 4 << 20

// CombinedOutput is Run for a program whose two streams are read as one, whether or not it succeeds.
func CombinedOutput(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	var output boundedBuffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, &output, &output, 200*time.Millisecond
	if err := runKilledWithParent(cmd); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return redact.Output(string(output), cmd.Environ()), fmt.Errorf("%s failed (%w)", filepath.Base(program), err)
	}
	return redact.Output(string(output), cmd.Environ()), nil
}

// boundedBuffer drops the middle of an output that grows too long.
type boundedBuffer []byte

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if *b = append(*b, p...); len(*b) > 3*outputLimit {
		*b = append((*b)[:outputLimit], (*b)[len(*b)-outputLimit:]...)
	}
	return len(p), nil
}
