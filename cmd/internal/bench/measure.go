package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// gnuTime reports a command's peak memory. Asking the kernel from here would not do: a child's peak starts
// at its parent's, and this process holds whole workloads.
const gnuTime = "/usr/bin/time"

// contender is one command and, once it has raced, its figures.
type contender struct {
	label string
	args  []string
	// prepare is a shell command that runs, untimed, before each run.
	prepare string
	// check judges the output of a run, so that a command cannot win by doing the wrong thing.
	check func(output string) error

	times []time.Duration
	// peak is the resident memory of the largest process, in MiB.
	peak float64
}

func prints(want string) func(string) error {
	return func(output string) error {
		if !strings.Contains(output, want) {
			return fmt.Errorf("it did not print %q:\n%s", want, output)
		}
		return nil
	}
}

func (c *contender) median() time.Duration {
	sorted := slices.Sorted(slices.Values(c.times))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// execute runs a command in a home of its own. Its output goes to a file, so that no reader competes with it.
func (b *bench) execute(args ...string) (output string, took time.Duration, _ error) {
	log, err := os.Create(b.path("output"))
	if err != nil {
		return "", 0, err
	}
	defer log.Close()
	cmd := exec.CommandContext(b.ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, log, log
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "LANG=C.UTF-8"}
	start := time.Now()
	failure := cmd.Run()
	took = time.Since(start)
	data, err := os.ReadFile(log.Name())
	if failure != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), failure, data)
	}
	return string(data), took, err
}

func (b *bench) output(args ...string) (string, error) {
	output, _, err := b.execute(args...)
	return output, err
}

// once runs a contender, under a wrapper if one is given.
func (b *bench) once(c *contender, wrapper ...string) (time.Duration, error) {
	if c.prepare != "" {
		if _, err := b.output("sh", "-ec", c.prepare); err != nil {
			return 0, err
		}
	}
	output, took, err := b.execute(append(wrapper, c.args...)...)
	if err != nil {
		return 0, err
	}
	if err := c.check(output); err != nil {
		return 0, fmt.Errorf("%s: %w", c.label, err)
	}
	return took, nil
}

// weigh runs a contender once for its peak memory, and returns how long that took.
func (b *bench) weigh(c *contender) (time.Duration, error) {
	took, err := b.once(c, gnuTime, "-f", "%M", "-o", "peak")
	if err != nil {
		return 0, err
	}
	text, err := os.ReadFile(b.path("peak"))
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	c.peak = kibibytes / 1024
	return took, err
}

// race gives each contender one run for its memory, which also warms the caches, and then times them in turns,
// so that a drift in the machine's speed touches all alike.
func (b *bench) race(rounds int, contenders ...*contender) error {
	for _, c := range contenders {
		if _, err := b.weigh(c); err != nil {
			return err
		}
	}
	for range cmp.Or(b.rounds, rounds) {
		for _, c := range contenders {
			took, err := b.once(c)
			if err != nil {
				return err
			}
			c.times = append(c.times, took)
		}
	}
	return nil
}

// target is what a row must show. A zero field sets no limit.
type target struct {
	// ratio is the most time, as a multiple of the other contender's.
	ratio float64
	// memory is the MiB to stay under.
	memory float64
	// time is the duration to stay under.
	time time.Duration
}

// judge returns the target in words and the verdict, both empty if there is no limit.
func (t target) judge(ratio, peak float64, took time.Duration) (words, verdict string) {
	var limits []string
	if t.ratio > 0 {
		limits = append(limits, fmt.Sprintf("≤ %g×", t.ratio))
	}
	if t.time > 0 {
		limits = append(limits, fmt.Sprintf("< %g s", t.time.Seconds()))
	}
	if t.memory > 0 {
		limits = append(limits, fmt.Sprintf("< %.0f MiB", t.memory))
	}
	switch words = strings.Join(limits, ", "); {
	case words == "":
		return "", ""
	case t.ratio > 0 && ratio > t.ratio, t.memory > 0 && peak >= t.memory, t.time > 0 && took >= t.time:
		return words, missed
	}
	return words, "yes"
}

const missed = "**no**"

func (b *bench) row(ours, theirs *contender, t target) {
	ratio := float64(ours.median()) / float64(theirs.median())
	words, verdict := t.judge(ratio, ours.peak, ours.median())
	b.missed = b.missed || verdict == missed
	fmt.Printf("| %s | %s | %.2f× | %s | %s |\n", ours.cells(), theirs.cells(), ratio, words, verdict)
}

func (c *contender) cells() string {
	decimals := 0
	if c.median() < 20*time.Millisecond {
		decimals = 1
	}
	return fmt.Sprintf("%s | %.*f ms | %.0f MiB", c.label, decimals, c.median().Seconds()*1000, c.peak)
}
