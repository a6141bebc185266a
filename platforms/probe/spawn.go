package probe

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/clresolve/clresolve/internal/child"
	"github.com/clresolve/clresolve/internal/environ"
	"github.com/clresolve/clresolve/internal/source/redact"
	"github.com/clresolve/clresolve/internal/vmlimit"
	"github.com/clresolve/clresolve/platforms"
)

const (
	// killTimeout is how long to wait for a killed child to exit. One that is stuck in a kernel module may never do so.
	killTimeout = 2 * time.Second
	// outputKept is how much of the end of a child's output is kept as evidence.
	outputKept = 2000
	maxEvent   = 16 << 20
	// A test kernel gets up to maxExtensions more deadlines while its process computes for 1/busyShare of each.
	maxExtensions = 2
	busyShare     = 10
)

// childResult is everything that one child reported.
type childResult struct {
	listing
	loader platforms.Loader
	tests  map[deviceKey]platforms.Outcome
	// withheld is whether it ran without the job's Without.
	withheld bool
	// starved is whether it was given up for want of the machine's time, which says nothing of its driver.
	starved bool

	// What the child was last known to be doing.
	call    string
	listed  bool
	testing *deviceKey
	ended   bool
}

// deadlines bound a child's listing and each of its test kernels.
type deadlines struct {
	listing, test time.Duration
	// onListed, if set, is called as soon as the listing has come.
	onListed func()
}

// do has the child run a job, and leaves no process behind. A crash, a hang or a cancelled context is not an error: it
// becomes the outcome of the listing, or of the test that was running.
func (c *process) do(ctx context.Context, j job, limits deadlines) *childResult {
	j.Channel = c.channel
	go func() { _ = json.NewEncoder(c.stdin).Encode(j) }() // A child that is gone already shows as a crash.
	t := &childResult{tests: map[deviceKey]platforms.Outcome{}}
	limit := limits.listing
	clock := startDeadline(c.tree, limit)
	defer clock.stop()
	fault := platforms.Outcome{State: platforms.StateHung}
	extensions, usedBefore := 0, time.Duration(0)
	for waiting := true; waiting && !t.ended; {
		select {
		case e := <-c.events:
			t.record(e)
			if e.Listing != nil || e.Testing != nil {
				limit, extensions, usedBefore = limits.test, 0, c.tree.ProcessorTime()
				clock.restart(limit)
			}
			if e.Listing != nil && limits.onListed != nil {
				limits.onListed()
			}
		case <-c.exited:
			fault.State, waiting = platforms.StateCrashed, false
		case <-clock.timer.C:
			if !clock.hasPassed() {
				t.starved = clock.isStarved()
				waiting = !t.starved
				continue
			}
			// A compiler on a busy machine is slow, not hung. maxExtensions still stops one that loops for ever.
			used := c.tree.ProcessorTime()
			if waiting = t.testing != nil && extensions < maxExtensions && used-usedBefore > limits.test/busyShare; waiting {
				extensions, usedBefore, limit = extensions+1, used, limit+limits.test
				clock.restart(limits.test)
			}
		case <-ctx.Done():
			waiting = false
		}
	}
	fault.Output = c.finish(t.record)
	fault.Call, fault.Detail = t.call, fmt.Sprintf("no answer within %s", limit)
	if fault.State == platforms.StateCrashed {
		fault.Detail, fault.Output = describeDeath(c.cmd.ProcessState, fault.Output)
	}
	switch {
	case !t.listed:
		t.Outcome = fault
	case t.testing != nil:
		t.tests[*t.testing] = fault
	case t.Outcome.State != platforms.StateOK || len(t.Devices) == 0:
		t.Outcome.Output = fault.Output // Drivers often print why they have nothing to show.
	}
	return t
}

func (t *childResult) record(e event) {
	switch {
	case e.Call != "":
		t.call = e.Call
	case e.Loader != nil:
		t.loader = *e.Loader
	case e.Listing != nil:
		t.listing, t.listed = *e.Listing, true
	case e.Testing != nil:
		t.testing = e.Testing
	case e.Tested != nil && t.testing != nil:
		t.tests[*t.testing], t.testing = *e.Tested, nil
	case e.Withheld:
		t.withheld = true
	case e.End:
		t.ended = true
	}
}

// process is a running probe child with everything that it starts.
type process struct {
	cmd  *exec.Cmd
	tree *child.Tree
	// stdin carries the job and then stays open: the child exits when it closes. channel is the child's descriptor or
	// handle for the pipe of events.
	stdin   io.Writer
	channel uintptr
	// events is never closed; drained is, once both of the child's pipes have been read to their end.
	events          chan event
	exited, drained chan struct{}
	output          child.Output
	pipes           []*os.File
}

// startChild starts a child that waits for its job.
func startChild(env environ.Env) (*process, error) {
	executable, err := ownProgram()
	if err != nil {
		return nil, err
	}
	eventsOut, eventsIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer eventsIn.Close()
	outputOut, outputIn, err := os.Pipe()
	if err != nil {
		eventsOut.Close()
		return nil, err
	}
	defer outputIn.Close()

	c := &process{
		cmd: exec.Command(executable), pipes: []*os.File{eventsOut, outputOut},
		events: make(chan event), exited: make(chan struct{}), drained: make(chan struct{}),
		output: child.Output{Tail: outputKept, Until: tracebackMark},
	}
	mark := childVariable + "=" + rand.Text()
	// Go's preemption signals would interrupt drivers' system calls.
	c.cmd.Env = append(env.List(), mark, "GODEBUG=asyncpreemptoff=1")
	// A child is short-lived, so glibc need not keep handing its compilers' memory back and asking for it again.
	c.cmd.Env = append(c.cmd.Env, "MALLOC_TOP_PAD_=16777216", "MALLOC_TRIM_THRESHOLD_=268435456", "MALLOC_MMAP_THRESHOLD_=33554432")
	if vmlimit.NeedsOneArena() {
		c.cmd.Env = append(c.cmd.Env, vmlimit.ArenaVariable+"=1")
	}
	c.cmd.Stdout, c.cmd.Stderr = outputIn, outputIn
	c.channel, err = child.Inherit(c.cmd, eventsIn)
	if err == nil {
		c.stdin, err = c.cmd.StdinPipe()
	}
	if err == nil {
		// The child loads nothing until it has read its job, so no descendant starts outside the tree.
		c.tree, err = child.Start(c.cmd, mark)
	}
	if err != nil {
		c.closePipes()
		return nil, err
	}
	go func() {
		_ = c.cmd.Wait()
		close(c.exited)
	}()
	go func() {
		var readers sync.WaitGroup
		readers.Go(func() { _, _ = io.Copy(&c.output, outputOut) })
		c.readEvents(eventsOut)
		readers.Wait()
		close(c.drained)
	}()
	return c, nil
}

func (c *process) readEvents(pipe io.Reader) {
	lines := bufio.NewScanner(pipe)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) == nil {
			c.events <- e
		}
	}
}

// finish kills the child's process tree, passes on the events still in the pipe, and returns the end of the output.
func (c *process) finish(record func(event)) string {
	c.tree.Kill()
	defer c.closePipes()
	exited, drained, timeout := c.exited, c.drained, time.After(killTimeout)
	for exited != nil || drained != nil {
		select {
		case e := <-c.events:
			record(e)
		case <-exited:
			exited = nil
		case <-drained:
			drained = nil
		case <-timeout:
			exited, drained = nil, nil
		}
	}
	output := strings.TrimSpace(strings.ToValidUTF8(c.output.String(), ""))
	return redact.Output(output, c.cmd.Env)
}

func (c *process) closePipes() {
	for _, pipe := range c.pipes {
		// On Windows, closing waits for a read that is under way.
		go pipe.Close()
	}
}
